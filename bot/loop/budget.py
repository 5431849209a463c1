"""The caps on money and calls."""

from bot.core.config import Limits
from bot.core.errors import Halt
from bot.core.host import Host
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import Suspension
from bot.core.spend import Spend


class Suspend(Exception):
    """Ends this launch. The run goes on later, from its checkpoint."""

    def __init__(self, wait: Suspension) -> None:
        self.wait = wait


class Budget:
    def __init__(self, limits: Limits, host: Host, spend: Spend) -> None:
        self._limits = limits
        self._host = host
        self._usd_at_daily_cap = float("inf")
        self.spend = spend

    async def reserve_call(self) -> None:
        self.check()
        reported = self.spend
        grant = await self._host.reserve(reported)
        self._usd_at_daily_cap = reported.usd + grant.usd_left_today
        self.check()
        if grant.retry_at is not None:
            raise Suspend(Suspension(reason="call_limit", until=grant.retry_at))
        self.spend += Spend(calls=1)

    def is_spent(self) -> bool:
        return self._cap_reached() is not None

    def check(self) -> None:
        if cap := self._cap_reached():
            key, reason = cap
            raise Halt(
                Outcome.OUT_OF_BUDGET, key, reason, f"Raise limits.{key} in the config, or narrow the task."
            )

    def _cap_reached(self) -> tuple[Reason, str] | None:
        spend, limits = self.spend, self._limits
        if spend.usd >= limits.usd_per_run:
            return (
                Reason.USD_PER_RUN,
                f"The run has spent ${spend.usd:.2f}, and its cap is ${limits.usd_per_run:.2f}.",
            )
        if spend.usd >= self._usd_at_daily_cap:
            return (
                Reason.USD_PER_DAY,
                f"This repository has spent its ${limits.usd_per_day:.2f} for the last 24 hours.",
            )
        if spend.unpriced_tokens >= limits.tokens_per_run:
            return Reason.TOKENS_PER_RUN, (
                f"The model's price is unknown, and the run has used its {limits.tokens_per_run:,} tokens."
            )
        return None
