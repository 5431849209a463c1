"""Fetches an issue's images, from GitHub's own hosts alone and never with a token."""

import re
from html.parser import HTMLParser

import aiohttp
from yarl import URL

from bot.core.wire import MAX_IMAGE_BYTES
from bot.github.repository import GitHubRepository

MAX_IMAGES = 10
MAX_TOTAL_BYTES = 30 * 2**20
MAX_REDIRECTS = 3
TIMEOUT = aiohttp.ClientTimeout(total=15)

_KINDS = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF.{4}WEBP",
}
_ATTACHMENT_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_GITHUB_COM_HOSTS = re.compile(r"[\w-]+\.githubusercontent\.com|github-production-[\w-]+\.s3\.amazonaws\.com")


class _Images(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: dict[str, str] = {}
        """What marks each image in the issue's Markdown, and where GitHub serves it."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if tag == "img" and (source := values.get("src")):
            written = values.get("data-canonical-src") or source
            attachment = _ATTACHMENT_ID.search(written.partition("?")[0])
            self.found.setdefault(attachment[0] if attachment else written, source)


async def read_images(repo: GitHubRepository, number: int, frozen_body: str) -> dict[str, bytes]:
    """The issue's images by file name, in order, less any that was added after the text was frozen."""
    if "![" not in frozen_body and "<img" not in frozen_body.lower():
        return {}
    page = _Images()
    page.feed(await repo.issues.body_html(number))
    sources = [source for mark, source in page.found.items() if mark in frozen_body]
    images: dict[str, bytes] = {}
    for position, source in enumerate(sources[:MAX_IMAGES], start=1):
        room = min(MAX_IMAGE_BYTES, MAX_TOTAL_BYTES - sum(map(len, images.values())))
        try:
            content = await _download(
                repo.api.session, URL(source, encoded=True), URL(repo.api.api_url), room
            )
        except (aiohttp.ClientError, TimeoutError, ValueError):
            continue
        if kind := next((kind for kind, magic in _KINDS.items() if re.match(magic, content, re.S)), None):
            images[f"image-{position}.{kind}"] = content
    return images


def is_githubs(url: URL, api: URL) -> bool:
    """Whether an address is GitHub's. An issue can name any, even one in the server's own network."""
    if (url.scheme, url.port) != (api.scheme, api.port) or not url.host or not api.host:
        return False
    site = api.host.removeprefix("api.")
    if site == "github.com" and _GITHUB_COM_HOSTS.fullmatch(url.host):
        return True
    if site.endswith(".ghe.com") and url.host.endswith(f".{site}"):
        return True
    return url.host in (site, f"media.{site}")


async def _download(session: aiohttp.ClientSession, url: URL, api: URL, room: int) -> bytes:
    """An image's bytes. Empty if it is not GitHub's, not there or too large."""
    for _ in range(MAX_REDIRECTS + 1):
        if not is_githubs(url, api):
            break
        async with session.get(
            url, allow_redirects=False, timeout=TIMEOUT, raise_for_status=True
        ) as response:
            if location := response.headers.get("Location"):
                url = url.join(URL(location, encoded=True))
                continue
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > room:
                    return b""
            return bytes(content)
    return b""
