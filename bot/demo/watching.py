"""`ralph demo --open`: the run in the dashboard, signed in as the maintainer."""

import asyncio
import signal

from rich.console import Console
from yarl import URL

from bot.dashboard.browser import open_in_browser
from bot.demo.github.common import MAINTAINER
from bot.demo.stage import Stage


async def open_first_run(stage: Stage) -> None:
    run = await stage.github.until(lambda: stage.run, timeout=float("inf"))
    open_in_browser(signed_in_link(stage, f"/runs/{run.id}"))


async def stay_open(stage: Stage, console: Console) -> None:
    """Until Ctrl-C. Runs that are started in the dashboard meanwhile get a runner too."""
    told = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, told.set)
    link = signed_in_link(stage, "/")
    invitation = f"The dashboard stays open until Ctrl-C. If no browser has opened it: {link}"
    console.print(invitation, soft_wrap=True, markup=False)
    await told.wait()


def signed_in_link(stage: Stage, path: str) -> str:
    sign_in = URL(f"{stage.server.url}/auth/sign-in").with_query(next=path)
    return stage.github.sign_in.link(MAINTAINER, str(sign_in))
