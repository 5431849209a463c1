"""The browser in the loop: an assignment's checks, and what a worker gets in order to look for itself."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.core.browser import Page, RequestedCheck
from bot.core.errors import Halt
from bot.core.events import Event
from bot.engines.install import BROWSER, install, own_program
from bot.loop.assignment import Assignment
from bot.loop.context import RunContext
from bot.proof.browser.checks import checks_for
from bot.proof.browser.dev_server import DevServer
from bot.proof.browser.pictures import export
from bot.proof.browser.runtime import INSTALLER, find_chromium

MOST_FOR_CRITIC = 8

_ABOUT_A_PAGE = re.compile(
    r"\b(browser|ui|visual|page|button|form|css|layout|menu|modal|dialog|theme|screen)s?\b", re.IGNORECASE
)


@dataclass(frozen=True)
class BrowserAccess:
    """What a worker's prompt says about the browser."""

    app: DevServer
    checks: list[RequestedCheck]
    chromium: Path | None
    """Set if the worker has agent-browser."""


def checks_of(run: RunContext, assignment: Assignment) -> list[RequestedCheck]:
    """The browser checks that the assignment must pass."""
    if not assignment.answers_request:
        return []
    tasks, records = assignment.covered(run.state)
    flows = [flow for record in records for flow in record.flows]
    inherited = run.order.browser_checks if assignment.record.proves_whole else []
    return checks_for(run.config.browser, tasks, flows, inherited)


async def browser_access(run: RunContext, assignment: Assignment, role: str) -> BrowserAccess | None:
    if not (assignment.answers_request and (app := await assignment.prover.browser.app())):
        return None
    checks = checks_of(run, assignment)
    is_ui_work = role == "browser" or bool(checks or _ABOUT_A_PAGE.search(assignment.task.title))
    looks = is_ui_work and await _has_tool(run)
    return BrowserAccess(app, checks, find_chromium(run.environment.environ) if looks else None)


async def _has_tool(run: RunContext) -> bool:
    """Whether agent-browser is there. On a runner it is installed at need; elsewhere people install it."""
    if not own_program(BROWSER) and INSTALLER in run.environment.environ:
        run.journal.emit(Event(kind="status", text=f"Installing {BROWSER}."))
        try:
            await asyncio.to_thread(install, BROWSER, run.environment.environ)
        except Halt as failure:
            run.journal.emit(Event(kind="error", text=f"{failure.ending.reason} The agent works without it."))
    return own_program(BROWSER) is not None


async def pictures_for_critic(run: RunContext, pages: Sequence[Page], folder: Path) -> list[Path]:
    stills = [
        picture
        for page in sorted(pages, key=lambda page: page.is_unchanged)
        for picture in page.pictures
        if picture != page.film
    ]
    return await export(run.repository, stills[:MOST_FOR_CRITIC], folder)
