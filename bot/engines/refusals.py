"""Classing a provider's errors, from its status, headers and body alone."""

import re
import time
from collections.abc import Mapping

from bot.core.loose_json import Loose
from bot.engines.base import Failure
from bot.engines.lines import head

LONGEST_RETRY = 60
"""The longest wait in seconds for a rate limit. A longer one is a usage limit, which frees the runner."""

BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|invalid_api_key|authentication_error")
NO_CREDIT = re.compile(
    r"insufficient_quota|billing_(error|hard_limit)|credit.balance.(is too low|exhausted)|usage_not_included"
    r"|spend_limit_(reached|exceeded)|specified (workspace )?API usage limits|Arrearage|FreeTierOnly"
    r"|credits are depleted|spending cap|limit: 0\b"
)
THROTTLED = re.compile(r"#token-limit|Allocated quota exceeded")
"""DashScope's limit on tokens per minute, which it calls `insufficient_quota`."""
BAD_MODEL = re.compile(
    r"model_not_found|access (to )?model|(invalid|not a valid|unknown|unsupported) model"
    r"|model is not supported when using",
    re.IGNORECASE,
)
TOO_LONG = re.compile(
    r"context_length_exceeded|prompt is too long|request_too_large|maximum context length"
    r"|exceeds the (context window|maximum number of tokens)"
)


def classify(status: int, headers: Mapping[str, str], body: Loose, renewal: str) -> Failure:
    """The failure that an error response means. `status` is 200 for an error in the middle of a stream."""
    error = (body.items or [body])[0]
    error = error["error"] or error
    # The refusal of a malformed request may go on to quote it, and so the files that the agent has read.
    whole = error.shown[: 600 if status in (400, 422) else 10_000]
    said = f"{status}: {head(error['message'].text or whole, 500)}".removeprefix("200: ").rstrip(": ")

    if status == 402 or (NO_CREDIT.search(whole) and not THROTTLED.search(whole)):
        return Failure(
            kind="no_credit",
            message=f"The model provider says that the account is out of credit ({said}).",
            fix="Add credit or raise the account's spending limit, then retry.",
        )
    if status == 404 or BAD_MODEL.search(whole):
        return Failure(
            kind="bad_model",
            message=f"The model provider has no such model for this account ({said}).",
            fix="Check `engine.model` and the provider's address, then retry.",
        )
    if status in (401, 403) or BAD_KEY.search(whole):
        return Failure(kind="bad_key", message=f"The model provider refused the key ({said}).", fix=renewal)
    if status == 429 or "rate_limit" in whole or "usage_limit_reached" in whole:
        return _limit(headers, error, said)
    if status == 413 or TOO_LONG.search(whole):
        return Failure(
            kind="context_too_long",
            message=f"The conversation is too long for the model ({said}).",
            fix="Split the task, or choose a model with a larger context.",
        )
    if 300 <= status < 500 and status not in (408, 409):
        return Failure(
            kind="crashed",
            message=f"The model provider refused the request ({said}).",
            fix="Check `engine.model` and the provider's address.",
        )
    return Failure(
        kind="overloaded",
        message=f"The model provider is overloaded or failing ({said}).",
        fix="Retry later.",
    )


def _limit(headers: Mapping[str, str], error: Loose, said: str) -> Failure:
    def header(name: str) -> float | None:
        return Loose.parse(headers.get(name, "")).amount

    delays = [Loose.parse(each["retryDelay"].text.rstrip("s")).amount for each in error["details"].items]
    wait = error["resets_in_seconds"].amount or header("retry-after") or next(filter(None, delays), None)
    is_long = (wait or 0) > LONGEST_RETRY
    # Google asks for a retry within a minute even when the day's requests are used up.
    is_daily = "PerDay" in error["details"].shown
    after_wait = time.time() + wait if wait and (is_long or not is_daily) else None
    if (
        headers.get("anthropic-ratelimit-unified-status") == "rejected"
        or error["type"].text == "usage_limit_reached"
        or is_long
        or is_daily
    ):
        return Failure(
            kind="usage_limit",
            message=f"The account's usage limit is reached ({said}).",
            fix="Wait for the limit to reset, or use another key.",
            reset_at=header("anthropic-ratelimit-unified-reset") or error["resets_at"].amount or after_wait,
        )
    return Failure(
        kind="rate_limit",
        message=f"The model provider is limiting the rate of requests ({said}).",
        fix="Retry later, or lower `limits.max_parallel`.",
        reset_at=after_wait,
    )
