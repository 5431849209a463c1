"""How many webhooks `ralph serve` stores a second, and whether all are on disk after `kill -9`.

It gets signed copies of GitHub's example payloads. Its GitHub never answers, so that the work which follows
a webhook waits, and intake alone is measured.
"""

import asyncio
import hmac
import json
import socket
import statistics
import tempfile
import time
import uuid
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from benchmarks.replica import Replica
from benchmarks.table import Row, show
from bot.demo.github import StandIn
from bot.store.database import open_database
from bot.store.tables import requests
from tests.support.tools import tool

CONNECTIONS = 32
DELIVERIES = 1_000
ROUNDS = 3
ISSUES = 200
OTHERS = [
    ("check_run", "created"),
    ("check_run", "completed"),
    ("check_suite", "completed"),
    ("workflow_run", "requested"),
    ("workflow_run", "completed"),
    ("push", None),
    ("pull_request", "synchronize"),
    ("issues", "opened"),
    ("issue_comment", "created"),
]
"""What the App also hears from a busy repository."""

Message = tuple[bytes, bytes]
"""What comes before and after the delivery id."""


def mixes(secret: str) -> dict[str, list[Message]]:
    examples = {kind["name"]: kind["examples"] for kind in json.loads(tool("webhook-examples").read_bytes())}

    def example(event: str, action: str | None) -> dict[str, Any]:
        return next(each for each in examples[event] if each.get("action") == action)

    def signed(event: str, payload: dict[str, Any]) -> Message:
        body = json.dumps(payload | {"installation": {"id": 1}}, separators=(",", ":")).encode()
        head = (
            "POST /webhook HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\nX-GitHub-Event: {event}\r\n"
            f"X-Hub-Signature-256: sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}\r\n"
        )
        return f"{head}X-GitHub-Delivery: ".encode(), b"\r\n\r\n" + body

    label = example("issues", "labeled")
    label["label"]["name"] = "ralph"
    labels = [
        signed("issues", label | {"issue": label["issue"] | {"number": 100 + n}}) for n in range(ISSUES)
    ]
    others = [signed(event, example(event, action)) for event, action in OTHERS]
    return {"Labels": labels, "One label in ten": [each for label in labels for each in (label, *others)]}


async def send(url: str, messages: Iterator[bytes]) -> None:
    """A client library would be slower than the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
    for message in messages:
        writer.write(message)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        assert head.startswith(b"http/1.1 20"), head
        if b"chunked" in head:
            await reader.readuntil(b"0\r\n\r\n")
        else:
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
    writer.close()


async def play(server: Replica, mix: list[Message]) -> tuple[float, float]:
    """Deliveries a second, and microseconds of the server's CPU for each."""
    messages = iter([str(uuid.uuid4()).encode().join(each) for each in islice(cycle(mix), DELIVERIES)])
    started, cpu = time.perf_counter(), server.cpu_seconds
    async with asyncio.timeout(120):
        await asyncio.gather(*(send(server.url, messages) for _ in range(CONNECTIONS)))
    return DELIVERIES / (time.perf_counter() - started), (server.cpu_seconds - cpu) / DELIVERIES * 1e6


async def measure(folder: Path, silent_url: str) -> list[Row]:
    async with (
        StandIn(folder / "github") as github,
        Replica(github, folder, {"GITHUB_API_URL": silent_url}) as ralph,
    ):
        rows: list[Row] = []
        for name, mix in mixes(github.app.webhook_secret).items():
            # The first round only warms it up.
            rounds = [await play(ralph, mix) for _ in range(1 + ROUNDS)][1:]
            rate, cpu = map(statistics.median, zip(*rounds, strict=True))
            rows.append((f"{name}: deliveries a second", "", f"{rate:.0f}, at {cpu:.0f} µs of CPU each"))
    async with open_database(home=folder / "home") as database:
        stored = await database.read(lambda db: db.scalar(select(func.count()).select_from(requests)))
    labels = (1 + ROUNDS) * (DELIVERIES + DELIVERIES // 10)
    return [*rows, ("Labels on disk after kill -9", str(labels), str(stored))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        show("Intake", asyncio.run(measure(Path(scratch), address)))
