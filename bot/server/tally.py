"""What this process has counted since it started."""

from collections import Counter
from dataclasses import dataclass, field

WEBHOOK_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 10.0, float("inf"))


@dataclass
class Tally:
    webhooks: Counter[str] = field(default_factory=Counter)
    """By the status of their answer."""
    webhooks_within: Counter[float] = field(default_factory=Counter)
    webhook_seconds: float = 0
    github_requests: Counter[str] = field(default_factory=Counter)
    """By status, which is 0 if there was no answer."""
    incidents: Counter[str] = field(default_factory=Counter)

    def webhook(self, status: int, seconds: float) -> None:
        self.webhooks[str(status)] += 1
        self.webhooks_within.update(bound for bound in WEBHOOK_BUCKETS if seconds <= bound)
        self.webhook_seconds += seconds
