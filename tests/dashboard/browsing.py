"""The system's Chromium, through Playwright."""

import os
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from bot.proof.browser.runtime import INSIDE
from tests.support.tools import tool

PATIENCE_MS = 60_000
PHONE = {"width": 360, "height": 740}
LAPTOP = {"width": 1366, "height": 650}
expect.set_options(timeout=PATIENCE_MS)


class Browser:
    def __init__(self, chromium):
        self._chromium = chromium
        self.faults = []
        """Scripts' errors, and whatever the content security policy had to block."""

    async def open(self, url, **options):
        """A page with cookies of its own."""
        page = await self._chromium.new_page(**options)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", self._note)
        await page.goto(url)
        return page

    def _note(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(
            executable_path=INSIDE / "chromium.sh",
            env={**os.environ, "RALPH_CHROMIUM": str(tool("chromium"))},
            args=["--disable-gpu"],
        )
        try:
            yield Browser(launched)
        finally:
            await launched.close()


async def signed_in(browser, ralph, path="/", login="maintainer"):
    """Follows a link to the dashboard, in a browser that is signed in to GitHub."""
    page = await browser.open(ralph.github.sign_in.link(login, ralph.url + path))
    await button(page, "Sign in with GitHub", "link").click()
    await expect(page.get_by_role("heading", name="Sign in to Ralph")).to_have_count(0)
    await page.wait_for_load_state()
    return page


def button(page, name, role="button"):
    return page.get_by_role(role, name=name, exact=True)
