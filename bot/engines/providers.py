"""Model providers: where they are, which routes an agent may use, and which variables hold their keys."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason

Wire = Literal["messages", "responses", "chat", "gemini"]

BEARER = "authorization"
SUBSCRIPTION_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    base_url_variable: str
    keys: Mapping[str, str]
    """Each variable that can hold the key, with the header that carries it."""
    wires: tuple[Wire, ...]
    model: str
    """The model for programs that have no default of their own."""
    cheap_model: str
    """The model for trivial tasks."""
    family: tuple[str, ...] = ()
    """How the names of its models begin."""


ANTHROPIC = Provider(
    "anthropic",
    "https://api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    {"ANTHROPIC_API_KEY": "x-api-key", "ANTHROPIC_AUTH_TOKEN": BEARER},
    ("messages",),
    "claude-sonnet-5",
    "claude-haiku-4-5",
    ("claude",),
)
OPENAI = Provider(
    "openai",
    "https://api.openai.com/v1",
    "OPENAI_BASE_URL",
    {"OPENAI_API_KEY": BEARER},
    ("responses", "chat"),
    "gpt-5.5",
    "gpt-5.6-luna",
    ("gpt",),
)
GOOGLE = Provider(
    "google",
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    {"GEMINI_API_KEY": "x-goog-api-key"},
    ("gemini",),
    "gemini-3.8-flash",
    "gemini-3.5-flash-lite",
    ("gemini",),
)
DASHSCOPE = Provider(
    "dashscope",
    "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    "DASHSCOPE_BASE_URL",
    {"DASHSCOPE_API_KEY": BEARER},
    ("chat",),
    "qwen3-coder-plus",
    "qwen3-coder-flash",
)
OPENROUTER = Provider(
    "openrouter",
    "https://openrouter.ai/api/v1",
    "OPENROUTER_BASE_URL",
    {"OPENROUTER_API_KEY": BEARER},
    ("chat",),
    "anthropic/claude-sonnet-5",
    "anthropic/claude-haiku-4.5",
)


@dataclass(frozen=True)
class ProviderAccount:
    """What the proxy needs in order to reach a provider."""

    provider: Provider
    base_url: str
    headers: Callable[[], Mapping[str, str]]
    """Gives the credential's headers anew for each request, since a login can be renewed."""
    renewal: str
    """What to do when the provider refuses the key."""
    is_subscription: bool = False

    @property
    def secrets(self) -> list[str]:
        return [value.removeprefix("Bearer ") for value in self.headers().values()]

    @property
    def is_at_usual_address(self) -> bool:
        return self.base_url.rstrip("/") == self.provider.base_url

    def wire(self, model: str | None) -> Wire:
        """The wire format to use for a model. Imitations of OpenAI often have only Chat Completions."""
        is_genuine = self.is_at_usual_address or (model or "").startswith(self.provider.family)
        return self.provider.wires[0 if is_genuine else -1]


def split_model(providers: Sequence[Provider], model: str | None) -> tuple[Provider | None, str | None]:
    """Splits a name like `anthropic/claude-sonnet-5` into a provider and one of its models."""
    prefix, _, name = (model or "").partition("/")
    named = next((provider for provider in providers if provider.name == prefix.lower()), None)
    return (named, name) if named and name and len(providers) > 1 else (None, model)


def candidates(
    providers: Sequence[Provider], model: str | None, environ: Mapping[str, str], base_url: str | None
) -> list[Provider]:
    """The providers that could serve the model. Any model may be behind a custom address."""
    if named := split_model(providers, model)[0]:
        return [named]
    makers = [provider for provider in providers if (model or "").lower().startswith(provider.family)]
    if not makers:
        return list(providers)
    return makers + [
        each for each in providers if each not in makers and (base_url or environ.get(each.base_url_variable))
    ]


def find_account(
    providers: Sequence[Provider], environ: Mapping[str, str], base_url: str | None
) -> ProviderAccount | None:
    for provider in providers:
        for variable, header in provider.keys.items():
            if key := environ.get(variable, "").strip():
                return _keyed(provider, variable, header, key, address_of(provider, environ, base_url))
    return None


def _keyed(provider: Provider, variable: str, header: str, key: str, base_url: str) -> ProviderAccount:
    if not (key.isascii() and key.isprintable()):
        raise Halt(
            Outcome.BLOCKED,
            Reason.BAD_KEY,
            f"{variable} has a line break or another character that no key has.",
            "Set it to the key alone.",
        )
    if key.startswith("sk-ant-oat") and variable != SUBSCRIPTION_TOKEN:
        raise Halt(
            Outcome.BLOCKED,
            Reason.BAD_KEY,
            f"{variable} holds the token of a Claude subscription, which is no API key.",
            f"Move it to {SUBSCRIPTION_TOKEN}. Only the `claude` engine can use it.",
        )
    return ProviderAccount(
        provider,
        base_url,
        lambda: {header: f"Bearer {key}" if header == BEARER else key},
        f"Put a valid key in {variable} (on GitHub, the Actions secret of that name), then retry.",
        is_subscription=variable == SUBSCRIPTION_TOKEN,
    )


def address_of(provider: Provider, environ: Mapping[str, str], configured: str | None = None) -> str:
    url = (configured or environ.get(provider.base_url_variable, "")).strip() or provider.base_url
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        is_plain = is_plain and not parts.username and not parts.fragment
    except ValueError:
        is_plain = False
    if not is_plain:
        raise Halt(
            Outcome.BLOCKED,
            Reason.BAD_BASE_URL,
            f"{'engine.base_url' if configured else provider.base_url_variable} is not a usable address.",
            f"Write it like {provider.base_url}, with no user name or password in it.",
        )
    return url
