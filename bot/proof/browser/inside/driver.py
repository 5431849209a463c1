"""Replays checks in Chromium and takes their pictures."""

import asyncio
import itertools
import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Locator, async_playwright

from .records import DEVICES, RESULT_FILE, FilmFrame, Visit
from .relay import join
from .tab import POLL_SECONDS, Step, Stopped, Tab

ACTION_SECONDS = 15
STEP_SECONDS = 45
"""Beyond its patience. Only a page whose script never yields takes so long."""
TALLEST_STILL = 8000
LONGEST_SNAPSHOT = 50_000
BASE_REPEATS, NEW_REPEATS = 1, 6
"""Fewer on the base, where each waits out its patience. Both sides then take about as long."""

_SHOWN = Path(__file__).with_name("shown.js")
_STARTER = Path(__file__).with_name("chromium.sh")
# Only the proxy leads anywhere, and Chromium's own requests don't get it. Autofill's would, as a page's.
_NO_OTHER_WAY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_NOT_PROXIED = "<-loopback>,content-autofill.googleapis.com"


@dataclass
class CaptureJob:
    chromium: str
    headed: bool
    link: str
    out: str
    scheme: str
    host: str
    home: str | None
    """A page to take the app's usual errors from, if that of a check is missing."""
    log_in: list[Step]
    checks: list[dict[str, Any]]
    patience: float
    log_in_patience: float
    page_seconds: float
    is_base: bool
    secrets: list[str]


class Driver:
    def __init__(self, job: CaptureJob, browser: Browser, proxy: str) -> None:
        self._job = job
        self._browser = browser
        self._proxy = proxy
        self._files = (f"{number}.png" for number in itertools.count())
        self._tab: Tab | None = None
        """One that is logged in and has only been looked at, so that the next page can use it."""

    async def visit_all(self) -> list[Visit]:
        visits = [await self._repeated(check) for check in self._job.checks]
        if self._job.home and (missing := [visit for visit in visits if visit.trouble == "http"]):
            usual = await self._visit({"steps": [{"goto": self._job.home}], "pictured": False})
            for visit in missing:
                visit.errors += usual.errors
        return visits

    async def _repeated(self, check: dict[str, Any]) -> Visit:
        """A result that could become evidence is tried again. A flow may leave data, so it can't be here."""
        visit, is_base = await self._visit(check), self._job.is_base
        if check["is_repeated"] and visit.trouble in (("step", "http") if is_base else (None,)):
            for _ in range(BASE_REPEATS if is_base else NEW_REPEATS):
                again = await self._visit(check | {"pictured": False})
                if again.trouble != visit.trouble:
                    visit.is_steady = False
                    break
        return visit

    async def _visit(self, check: dict[str, Any]) -> Visit:
        visit = Visit()
        try:
            tab, self._tab = self._tab or await self._logged_in_tab(), None
        except Stopped as stop:
            return Visit(trouble="log_in", detail=stop.detail)
        tab.errors.clear()
        tab.patience = self._job.patience
        await tab.resize("desktop")
        try:
            await self._replay(tab, check, visit)
        except Stopped as stop:
            visit.trouble, visit.detail = stop.trouble, stop.detail
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(STEP_SECONDS):
                await self._look(tab, check, visit)
                self._tab = None if check.get("is_flow") else tab
        if not self._tab:
            await tab.page.context.close()
        return visit

    async def _logged_in_tab(self) -> Tab:
        job, (width, height) = self._job, DEVICES["desktop"]
        context = await self._browser.new_context(
            viewport={"width": width, "height": height},
            proxy={"server": self._proxy, "bypass": _NOT_PROXIED},
            ignore_https_errors=job.scheme == "https",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        context.set_default_timeout(ACTION_SECONDS * 1000)
        page = await context.new_page()
        port = int((await app_socket()).stem)
        address = job.host if (job.scheme, port) in (("http", 80), ("https", 443)) else f"{job.host}:{port}"
        tab = Tab(page, f"{job.scheme}://{address}", job.log_in_patience)
        for number, step in enumerate(job.log_in, 1):
            try:
                await self._take(tab, step, lands_on=None, visit=Visit())
            except Stopped as stop:
                await context.close()
                raise Stopped("log_in", f"Step {number} of `browser.setup` failed. {stop.detail}") from None
        return tab

    async def _replay(self, tab: Tab, check: dict[str, Any], visit: Visit) -> None:
        films = not self._job.is_base and check["pictured"] and check.get("is_flow", False)
        for visit.step, step in enumerate(check["steps"]):
            lands_on = (check.get("lands_on") if visit.step == 0 else None) or step.get("goto")
            await self._take(tab, step, lands_on, visit, films)

    async def _take(
        self, tab: Tab, step: Step, lands_on: str | None, visit: Visit, films: bool = False
    ) -> None:
        async def film(element: Locator | None = None) -> None:
            if films:
                target = await tab.box_of(element) if element else None
                visit.frames.append(FilmFrame(await self._picture(tab, whole=False), visit.step, target))

        visit.waits.append(0)
        seconds = self._job.page_seconds if "goto" in step else tab.patience + STEP_SECONDS
        try:
            async with asyncio.timeout(seconds):
                if "goto" in step:
                    await tab.open(step["goto"], lands_on)
                    return await film()
                try:
                    element = await tab.find(step)
                finally:
                    visit.waits[-1] = tab.waited
                if "fill" not in step:
                    await film(element)
                if "click" in step or "fill" in step:
                    await tab.act(step, element)
                    await film(element if "fill" in step else None)
        except TimeoutError:
            raise Stopped("step", f"The page did not respond in {seconds:.0f} s.") from None
        except Error as error:
            raise Stopped("step", _cause(error)) from None

    async def _look(self, tab: Tab, check: dict[str, Any], visit: Visit) -> None:
        """A page that is not the one asked for gets no picture, even if it came while they were taken."""
        visit.errors = list(tab.errors)
        try:
            if visit.trouble != "step" or not tab.page.url.startswith(("about:", "chrome-error:")):
                tab.check_place(has_failed=visit.trouble == "step")
            visit.snapshot = (await tab.page.locator("body").aria_snapshot())[:LONGEST_SNAPSHOT]
            if not check["pictured"] or tab.page.url.startswith(("about:", "chrome-error:")):
                return
            await tab.let_go()
            stills = {}
            for device in DEVICES:
                await tab.resize(device)
                stills[device] = await self._picture(tab, whole=True)
            tab.check_place()
            visit.stills, visit.errors = stills, list(tab.errors)
        except Stopped as stop:
            visit.trouble, visit.detail, visit.frames = stop.trouble, stop.detail, []

    async def _picture(self, tab: Tab, *, whole: bool) -> str:
        file, page = next(self._files), tab.page
        assert page.viewport_size
        await page.screenshot(
            path=Path(self._job.out, file),
            full_page=whole,
            clip={"x": 0, "y": 0, "width": page.viewport_size["width"], "height": TALLEST_STILL},
            animations="disabled",
            mask=await self._showing_secrets(tab),
            mask_color="#57606a",
        )
        return file

    async def _showing_secrets(self, tab: Tab) -> list[Locator]:
        if not self._job.secrets:
            return []
        secret = re.compile("|".join(map(re.escape, self._job.secrets)))
        covered = [frame.get_by_text(secret) for frame in tab.page.frames]
        fields = await tab.page.locator("input:visible, textarea:visible").all()
        return covered + [field for field in fields if secret.search(await field.input_value())]


def _cause(error: Error) -> str:
    """Playwright's first line, and what it last saw in the way."""
    first, *log = error.message.splitlines()
    obstacles = [line.strip(" -") for line in log if re.search(r"intercepts|element is not", line)]
    return " ".join([first.partition(": ")[2] or first, *obstacles[-1:]])[:1000]


async def app_socket() -> Path:
    """Ralph ends this process if the app never gets that far."""
    while not (found := next(Path().glob("*.sock"), None)):
        await asyncio.sleep(POLL_SECONDS)
    return found


async def _forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        await join((reader, writer), await asyncio.open_unix_connection(await app_socket()))
    except OSError:
        writer.close()


async def run(job: CaptureJob) -> None:
    os.chdir(job.link)  # a socket's path must be short
    forwarder = await asyncio.start_server(_forward, "127.0.0.1", 0)
    proxy = f"socks5://127.0.0.1:{forwarder.sockets[0].getsockname()[1]}"
    playwright = await async_playwright().start()
    await playwright.selectors.register("shown", path=_SHOWN, content_script=True)
    flags = [_NO_OTHER_WAY, *([] if job.headed else ["--disable-gpu"])]
    browser = await playwright.chromium.launch(
        executable_path=_STARTER,
        env={**os.environ, "RALPH_CHROMIUM": job.chromium},
        headless=not job.headed,
        args=flags,
    )
    visits = await Driver(job, browser, proxy).visit_all()
    Path(job.out, RESULT_FILE).write_text(json.dumps([asdict(visit) for visit in visits]))


def main() -> None:
    asyncio.new_event_loop().run_until_complete(run(CaptureJob(**json.load(sys.stdin))))
    os._exit(0)  # Ralph ends all that this process started, which is quicker than closing it
