"""What this process has counted since it started."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

WEBHOOK_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 10.0, float("inf"))


@dataclass
class Tally:
    webhooks: Counter[str] = field(default_factory=Counter)
    """By the status of their answer."""
    webhooks_by_bucket: list[int] = field(default_factory=lambda: [0] * len(WEBHOOK_BUCKETS))
    webhook_seconds: float = 0
    github_requests: Counter[str] = field(default_factory=Counter)
    """By status, which is 0 if there was no answer."""
    incidents: Counter[str] = field(default_factory=Counter)

    def webhook(self, status: int, seconds: float) -> None:
        self.webhooks[str(status)] += 1
        self.webhooks_by_bucket[bisect_left(WEBHOOK_BUCKETS, seconds)] += 1
        self.webhook_seconds += seconds
