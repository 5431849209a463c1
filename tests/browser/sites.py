"""Small apps, and a way to put a change to one before the real browser."""

from contextlib import asynccontextmanager

from bot.core.browser import BrowserCheck, RequestedCheck
from bot.core.config import Config
from bot.core.masking import Mask
from bot.proof.pipeline import Candidate
from bot.proof.prover import Prover
from bot.workspace import Repository, Workspace
from tests.support.agents import environment
from tests.support.repos import change, make_repo
from tests.support.tools import tool


def html(body, script=""):
    return f"<!doctype html><meta charset=utf-8><title>Shop</title><body>{body}<script>{script}</script>"


SITE = {"index.html": html("<h1>Shop</h1><p>Welcome.</p>"), "about.html": html("<h1>About</h1>")}
QUICK = {"element_timeout": 0.5}


def asked(url="/", *elements, by="task", pictured=False, **more):
    return RequestedCheck(
        check=BrowserCheck(url=url, elements=elements, **more), source=by, pictured=pictured
    )


class App:
    def __init__(self, prover, workspace, logs):
        self.prover, self.workspace, self.repository, self.logs = (
            prover,
            workspace,
            workspace.repository,
            logs,
        )

    async def prove(self, files, *checks):
        return await self.prover.prove(
            Candidate(await change(self.repository, self.workspace.base, files), checks)
        )

    def starts(self, side):
        return len(list(self.logs.glob(f"dev-server-{side}-*")))

    async def picture(self, picture):
        return next(iter([content async for _, content in self.repository.blobs([picture.sha])]))


@asynccontextmanager
async def app(folder, files=SITE, browser=None, environ=None, **config):
    tool("bwrap"), tool("chromium")
    repository = await Repository.from_checkout(make_repo(folder / "checkout", files), folder / "repository")
    settings = Config.model_validate({"browser": QUICK | (browser or {}), **config})
    environ = {**environment(), **(environ or {})}
    async with (
        Workspace(repository, "HEAD", settings, folder / "work", environ, Mask()) as workspace,
        Prover(
            workspace, base=workspace.base, start=workspace.base, mask=Mask(), emit=id, logs=folder / "logs"
        ) as prover,
    ):
        yield App(prover, workspace, folder / "logs")


def step(proof, name="browser"):
    return next(each for each in proof.steps if each.name == name)


def by_title(proof):
    return {page.asked.check.title: page for page in proof.pages}
