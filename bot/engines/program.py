"""What Ralph knows of one agent program. Each module in `programs` fills this in."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.core.spend import Spend
from bot.engines.base import Call, Failure
from bot.engines.child import Child
from bot.engines.loose import Loose
from bot.engines.providers import Account, Provider, Wire
from bot.engines.watch import Watch

PLACEHOLDER_KEY = "the-proxy-adds-the-key"
TOOL_SERVER = "ralph"
TOOL_SECONDS = 24 * 3600
"""What programs are told to allow a tool of the harness."""
SHARED_STEERING = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", ".agents", ".claude", ".mcp.json")
"""Most programs read these beside their own files. Folders have no closing slash, as they may be links."""


@dataclass(frozen=True)
class Route:
    """The way to the model through the proxy, as seen inside the sandbox."""

    url: str
    provider: Provider
    is_subscription: bool


@dataclass(frozen=True)
class Turn:
    """One start of a program."""

    call: Call[Any]
    prompt: str
    model: str | None
    route: Route | None
    """None if the program holds its own credential."""
    folder: Path
    """Where it starts."""
    resume: str | None = None
    images: Sequence[str] = ()
    tool_server: Sequence[str] = ()
    """A command that speaks MCP on its standard streams. Empty if the call has no tools."""

    @property
    def wire(self) -> Wire:
        """For a program that speaks several. Imitations of OpenAI often have only Chat Completions."""
        assert self.route
        wires = self.route.provider.wires
        return wires[0] if (self.model or "").startswith(self.route.provider.family) else wires[-1]

    @property
    def stdio_server(self) -> dict[str, Any]:
        """The tool server, as most programs' settings describe one."""
        return {"command": self.tool_server[0], "args": list(self.tool_server[1:])}

    def servers(self, **settings: object) -> dict[str, Any]:
        return {TOOL_SERVER: self.stdio_server | settings} if self.tool_server else {}


@dataclass(frozen=True)
class Setup:
    arguments: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Written into HOME."""


@dataclass
class Transcript:
    """What a program has reported in one turn."""

    watch: Watch
    session: str = ""
    answer: str = ""
    error: str = ""
    failure: Failure | None = None
    """The error's class, where the program's own events give one."""
    finished: bool = False
    spend: Spend = field(default_factory=Spend)
    """By the program's own account, which counts only where the proxy can't meter."""

    def message(self, text: str) -> None:
        self.watch.say("message", text)
        self.answer = text if text.strip() else self.answer

    def tool_use(self, name: str, arguments: str) -> None:
        self.watch.say("tool_use", arguments, name or "tool")
        self.answer = ""  # whatever it said before going on with its work was not its last word


Reader = Callable[[Loose, Transcript], None]
Conversation = Callable[[Child, Turn, Transcript], Awaitable[None]]


@dataclass(frozen=True, kw_only=True)
class Program:
    title: str
    executable: str | None
    """None if `engine.command` names it."""
    providers: Sequence[Provider] = ()
    setup: Callable[[Turn], Setup]
    converse: Conversation
    answer_tool: str | None = None
    """The tool through which it takes the answer, if `setup` gives it the schema."""
    home_variable: str | None = None
    """Gives it a folder for its files in place of HOME, which calls that run side by side share."""
    steering: Sequence[str] = ()
    has_safe_mode: bool = False
    """Whether `setup` can keep it from loading a tree's files. If not, a critic starts outside the tree."""
    cheap_models: Mapping[str, str] = field(default_factory=dict)
    """By provider."""
    needs_model: bool = False
    needs_key: bool = True
    own_key: str | None = None
    """The variable for the maker's own service, which can't be proxied."""
    login_files: Sequence[str] = ()
    """Where in HOME it keeps its login."""
    proxied_login: Callable[[Path, Mapping[str, str]], Account] | None = None
    """Given the user's HOME and variables. Without this, the login files are copied into the sandbox."""
    node: int = 0
    """The oldest Node.js that can run it, if that is recent enough to matter."""


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def json_lines(read: Reader) -> Conversation:
    """For a program that takes its whole prompt on stdin and prints one event a line."""

    async def converse(child: Child, turn: Turn, transcript: Transcript) -> None:
        child.write(turn.prompt)
        child.end_input()
        async for line in child.lines():
            read(Loose.parse(line), transcript)
            if transcript.finished:
                return

    return converse
