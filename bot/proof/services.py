"""The services that tests can't reach, such as a database, and what a person can do about that."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from bot.core.config import CONFIG_PATH, WORKFLOW_PATH
from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.services import CiService, listing
from bot.ecosystems.finding.workflows import declared_services, is_read
from bot.ecosystems.project import ProjectFiles
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side
from bot.workspace import Workspace

CONNECT_SECONDS = 5

# How clients word a connection that nothing answers. A match adds advice and doubt, and never excuses.
NO_ANSWER = re.compile(
    r"connection refused|ECONNREFUSED|(could not|can't|cannot|failed to) connect|connection to server"
    r"|network is unreachable|ENETUNREACH|name or service not known|failure in name resolution"
    r"|ENOTFOUND|EAI_AGAIN",
    re.IGNORECASE,
)
# The sandbox takes a connection to an open port, and drops it when nothing listens outside.
_DROPPED = re.compile(
    r"connection (was )?(reset|closed|terminated|lost)|(closed the|lost|bad|invalid) connection|broken pipe"
    r"|ECONNRESET|EPIPE|socket (hang up|closed)|\bEOF|link failure|gone away",
    re.IGNORECASE,
)
_ANY_SERVICE = (
    "If a test needs a service, such as a database, start it and list its port under `network.ports` "
    f"in {CONFIG_PATH}."
)


class AbsentService(NamedTuple):
    port: int
    is_listed: bool
    """Whether it is in `network.ports`. Nothing listens there, then."""
    declared: CiService | None

    def __str__(self) -> str:
        return str(self.declared or f"the service on port {self.port}")

    def is_named_in(self, text: str) -> bool:
        return bool(re.search(rf"\b{self.port}\b", text) or (self.declared and self.declared.title in text))


class ServiceMissing(Halt):
    """The base's set-up or tests need a service that they can't reach."""

    def __init__(self, absent: Sequence[AbsentService], command: str, log: str) -> None:
        self.is_listed = any(each.is_listed for each in absent)
        """Whether the config opens its port, so that tests are not meant to run without it."""
        why = "nothing listens there" if self.is_listed else "can't reach that"
        reason = f"`{command}` needs {listing(absent)}, and {why}."
        super().__init__(Outcome.BLOCKED, Reason.SERVICE_MISSING, reason, advice(absent), log)


async def absent_services(workspace: Workspace, base: Side) -> list[AbsentService]:
    """The services of CI that the config doesn't open, and the open ports where nothing listens.

    Only the latter are tried, since the user has agreed to no other.
    """
    texts = {path: await base.read(path) or "" for path in await base.entries() if is_read(path)}
    contents = {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
    services = declared_services(
        ProjectFiles(frozenset(contents), contents), workspace.detection.job
    ).services
    declared, listed = {each.port: each for each in services}, workspace.config.network.ports
    silent = [AbsentService(port, True, declared.get(port)) for port in listed if not await _listens(port)]
    return silent + [AbsentService(each.port, False, each) for each in services if each.port not in listed]


def refuse_set_up_without(absent: Sequence[AbsentService], command: str, log: str) -> None:
    """Raises `ServiceMissing` if a set-up that failed names one of these. It connects to much else."""
    lines = "\n".join(line for line in log.splitlines() if NO_ANSWER.search(line) or _DROPPED.search(line))
    if needed := [each for each in absent if each.is_named_in(lines)]:
        raise ServiceMissing(needed, command, log)


def warning_without(absent: Sequence[AbsentService], run: CommandRun) -> str | None:
    """What to tell a person if some of the base's tests fail for want of these services.

    Raises `ServiceMissing` if the config opens the port, or if no more tests pass than fail in that way.
    """
    is_listed = any(each.is_listed for each in absent)
    errors = [
        case.message
        for case in run.cases.values()
        if case.is_red and (NO_ANSWER.search(case.message) or (is_listed and _DROPPED.search(case.message)))
    ]
    if not (absent and errors):
        return None
    needed = [each for each in absent if any(map(each.is_named_in, errors))] or absent
    if any(each.is_listed for each in needed) or len(errors) >= len(run.passed):
        raise ServiceMissing(needed, run.command, run.log)
    return f"Some tests can't connect, and may need {listing(needed)}. {advice(needed)}"


def advice(absent: Sequence[AbsentService]) -> str:
    """What would let tests reach these services."""
    if not absent:
        return _ANY_SERVICE
    steps = [
        f"Start {each}" + (f", for example with `{each.declared.docker_command}`." if each.declared else ".")
        for each in absent
    ]
    if closed := [each.port for each in absent if not each.is_listed]:
        steps.append(
            f"Put `network: {{ports: {closed}}}` in {CONFIG_PATH}, or let `ralph init` write the settings."
        )
    return " ".join([*steps, f"On GitHub, `services` in {WORKFLOW_PATH} does the starting."])


async def _listens(port: int) -> bool:
    with suppress(OSError):  # a timeout is one too
        async with asyncio.timeout(CONNECT_SECONDS):
            _, writer = await asyncio.open_connection("localhost", port)
        writer.close()
        return True
    return False
