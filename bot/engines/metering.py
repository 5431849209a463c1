"""Reading the tokens and the price of one model request from its response."""

from typing import Any

import genai_prices

from bot.core.spend import Spend
from bot.engines.lines import LONGEST_LINE, Lines
from bot.engines.loose import Loose
from bot.engines.providers import Wire

BYTES_PER_TOKEN = 4
# Whose shape of usage each wire format has, in the terms of genai-prices.
SHAPES: dict[Wire, tuple[str, str]] = {
    "messages": ("anthropic", "default"),
    "responses": ("openai", "responses"),
    "chat": ("openai", "chat"),
    "gemini": ("google", "default"),
}


class Meter:
    def __init__(self, wire: Wire, model: str, provider: str, *, streamed: bool, request_bytes: int) -> None:
        self.error = Loose()
        """An error that came in the middle of the response."""
        self._wire = wire
        self._asked = self._served = model
        self._provider = provider
        self._lines = Lines() if streamed else None
        self._whole = bytearray()
        self._usage: dict[str, Any] = {}
        self._request_bytes = request_bytes

    def feed(self, chunk: bytes) -> None:
        if self._lines is None:
            self._whole += chunk[: LONGEST_LINE - len(self._whole)]
            return
        for line in self._lines.feed(chunk):
            if line.startswith(b"data:"):
                self._read(Loose.parse(line[5:]))

    def _read(self, event: Loose) -> None:
        body = Loose(event["message"].fields or event["response"].fields or event.value)
        self.error = body["error"] or (event if event["type"].text == "error" else self.error)
        self._served = body["model"].text or body["modelVersion"].text or self._served
        # Counts are running totals, and a later event may leave some of them out.
        usage = (body["usage"] or body["usageMetadata"]).fields
        self._usage |= {key: value for key, value in usage.items() if value is not None}

    def close(self) -> Spend:
        self.feed(b"")
        whole = Loose.parse(bytes(self._whole))
        for event in whole.items or [whole]:
            self._read(event)
        usage = self._tokens()
        if usage is None:
            # Estimated, so that the cap on tokens binds a server that reports none.
            return Spend(unpriced_tokens=0 if self.error else self._request_bytes // BYTES_PER_TOKEN + 1)
        sent, received = int(usage.input_tokens or 0), int(usage.output_tokens or 0)
        usd = self._price(usage)
        return Spend(
            usd=usd or 0,
            input_tokens=sent,
            output_tokens=received,
            unpriced_tokens=sent + received if usd is None else 0,
        )

    def _tokens(self) -> genai_prices.Usage | None:
        maker, flavour = SHAPES[self._wire]
        data = {"usage": self._usage, "usageMetadata": self._usage}
        try:
            usage = genai_prices.extract_usage(data, provider_id=maker, api_flavor=flavour).usage
        except (ValueError, LookupError):
            return None
        return usage if usage.input_tokens or usage.output_tokens else None

    def _price(self, usage: genai_prices.Usage) -> float | None:
        for model in (self._served, self._asked):
            for provider in (self._provider, None):
                try:
                    return float(genai_prices.calc_price(usage, model, provider_id=provider).total_price)
                except (ValueError, LookupError):
                    continue
        return None
