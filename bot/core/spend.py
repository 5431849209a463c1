"""What model calls have cost."""

from bot.core.model import Model


class Spend(Model):
    calls: int = 0
    """Engine calls, each of which may make many model requests."""
    usd: float = 0
    """The part of the cost that is known."""
    input_tokens: int = 0
    output_tokens: int = 0
    unpriced_tokens: int = 0
    """Tokens of models whose price is unknown."""
    unmetered_calls: int = 0
    """Calls that reported neither tokens nor a price."""

    @property
    def cost_usd(self) -> float | None:
        """The whole cost, or None if any part of it is unknown."""
        return None if self.unpriced_tokens or self.unmetered_calls else round(self.usd, 6)

    def beyond(self, other: "Spend") -> "Spend":
        return Spend(**{name: max(0, value - getattr(other, name)) for name, value in self})

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(**{name: value + getattr(other, name) for name, value in self})
