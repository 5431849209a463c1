"""Whether GitHub and the runners can call the server."""

import asyncio
from ipaddress import ip_address
from typing import Literal

import aiohttp
from yarl import URL

from bot.core.checkup import Diagnosis

SUBJECT = "Address"
PROBE_SECONDS = 5
_PRIVATE_NAMES = (".local", ".localdomain", ".internal", ".lan", ".home", ".corp", ".home.arpa")
_PUBLISH = (
    "Put the server behind an HTTPS proxy or a tunnel, set `RALPH_URL` to that address, and start it again."
)


def obstacle(ralph_url: str | None, github_url: str) -> Diagnosis | None:
    """Why GitHub can't call this address, if its form shows that. An Enterprise Server may be nearby."""
    if not ralph_url:
        return Diagnosis(
            SUBJECT, "fault", "`RALPH_URL` is not set, so GitHub has no address to call.", _PUBLISH
        )
    own, github = URL(ralph_url), str(URL(github_url).host)
    scope, is_hosted = _scope(str(own.host)), github == "github.com" or github.endswith(".ghe.com")
    if scope == "machine" != _scope(github):
        cause = "means this machine only, so GitHub can't reach it"
    elif scope == "network" and is_hosted:
        cause = "is on a private network, so GitHub can't reach it"
    elif own.host == "smee.io":
        cause = "relays only webhooks, and the runners must call the server too"
    elif own.scheme != "https" and is_hosted:
        cause = "is not HTTPS, so code and tokens would cross the internet unencrypted"
    else:
        return None
    return Diagnosis(SUBJECT, "fault", f"`{ralph_url}` {cause}.", _PUBLISH)


async def check_address(session: aiohttp.ClientSession, ralph_url: str | None, github_url: str) -> Diagnosis:
    """Calls the server's own address. No answer is only a warning, since some networks can't do that."""
    if found := obstacle(ralph_url, github_url):
        return found
    url = f"{ralph_url}/healthz"
    try:
        async with asyncio.timeout(PROBE_SECONDS), session.get(url, allow_redirects=False) as response:
            if (response.status, await response.content.read(3)) == (200, b"ok"):
                return Diagnosis(SUBJECT, "ok", f"A Ralph server answers at `{ralph_url}`.")
        cause = f"Something other than a healthy Ralph answers `{url}`, with status {response.status}."
    except aiohttp.ClientSSLError:
        cause = f"`{url}` has no certificate that this machine trusts."
    except (aiohttp.ClientError, TimeoutError, UnicodeError):
        cause = f"This machine gets no answer from `{url}`."
    fix = (
        "Check the name, the certificate, and that the proxy forwards to the running server. "
        "If the address works from outside your network, all is well."
    )
    return Diagnosis(SUBJECT, "warning", cause, fix)


def _scope(host: str) -> Literal["machine", "network", "internet"]:
    host = host.lower().rstrip(".")
    try:
        address = ip_address(host)
    except ValueError:
        if f".{host}".endswith(".localhost"):
            return "machine"
        return "network" if "." not in host or host.endswith(_PRIVATE_NAMES) else "internet"
    if address.is_loopback or address.is_unspecified:
        return "machine"
    return "internet" if address.is_global else "network"
