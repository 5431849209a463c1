"""All that goes wrong in the soak, drawn from one seed, and the one address in front of the replicas."""

import asyncio
import itertools
import random
import signal
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from yarl import URL

from benchmarks.replica import Replica
from bot.demo.github import StandIn
from bot.demo.github.common import ErrorResponse
from bot.demo.github.faults import Disconnect
from bot.demo.github.webhooks import Webhook
from bot.server.settings import Timing

GITHUB_ERRORS = 0.05
DOUBLED_WEBHOOKS = 0.2
SECONDS_BETWEEN_BLOWS = (5, 20)
STALL_SECONDS = Timing().lease + 5


class Chaos:
    def __init__(self, github: StandIn, replicas: Sequence[Replica], seed: int) -> None:
        self._github, self._replicas = github, replicas
        self.random = random.Random(seed)
        self.counts: Counter[str] = Counter()
        self.spares_servers = False
        self._ended_cpu_seconds = self._ended_megabytes = 0.0
        github.faults.before("", self._before_request, times=None)
        github.faults.after("", self._after_request, times=None)

    @property
    def cpu_seconds(self) -> float:
        return self._ended_cpu_seconds + sum(each.cpu_seconds for each in self._replicas if each.url)

    @property
    def peak_megabytes(self) -> float:
        return max([self._ended_megabytes, *(each.peak_megabytes for each in self._replicas if each.url)])

    async def balance(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """It has no health check, so a connection that is meant for a dead replica is dropped."""
        try:
            with suppress(ConnectionError):
                if url := self.random.choice(self._replicas).url:
                    answers, requests = await asyncio.open_connection("127.0.0.1", URL(url).port)
                    await asyncio.gather(_pass_on(reader, requests), _pass_on(answers, writer))
        finally:
            writer.close()

    async def jumble_webhooks(self) -> None:
        def jumbled(held: list[Webhook]) -> list[Webhook]:
            copies = [webhook for webhook in held if self.random.random() < DOUBLED_WEBHOOKS]
            self.counts["Webhooks doubled"] += len(copies)
            return self.random.sample([*held, *copies], len(held) + len(copies))

        while True:
            self._github.webhooks.hold()
            await asyncio.sleep(1)
            self._github.webhooks.release(jumbled)

    async def strike_servers(self) -> None:
        for blow in itertools.cycle([self._kill, self._stall, self._kill]):
            await asyncio.sleep(self.random.uniform(*SECONDS_BETWEEN_BLOWS))
            if not self.spares_servers:
                await blow(self.random.choice(self._replicas))

    async def _kill(self, replica: Replica) -> None:
        self.counts["Servers killed"] += 1
        self._ended_cpu_seconds += replica.cpu_seconds
        self._ended_megabytes = self.peak_megabytes
        await replica.kill()
        await replica.start()

    async def _stall(self, replica: Replica) -> None:
        self.counts["Servers frozen past their leases"] += 1
        replica.process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(STALL_SECONDS)
        finally:
            replica.process.send_signal(signal.SIGCONT)

    def _before_request(self) -> None:
        limit = "You have exceeded a secondary rate limit."
        limits = [ErrorResponse(status, limit, headers={"retry-after": "1"}) for status in (403, 429)]
        self._fail_sometimes([ErrorResponse(500, "Server Error"), ErrorResponse(503, "Unavailable"), *limits])

    def _after_request(self) -> None:
        self._fail_sometimes([ErrorResponse(502, "Server Error"), Disconnect()])

    def _fail_sometimes(self, failures: Sequence[Exception]) -> None:
        if self.random.random() < GITHUB_ERRORS / 2:
            self.counts["GitHub errors"] += 1
            raise self.random.choice(failures)


async def _pass_on(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()
