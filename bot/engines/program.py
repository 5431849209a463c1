"""What Ralph knows of one agent program. Each module in `programs` fills this in."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.core.loose_json import Loose
from bot.core.spend import Spend
from bot.engines.answers import closing_object
from bot.engines.base import Call, Failure
from bot.engines.child import Child
from bot.engines.monitor import CallMonitor
from bot.engines.providers import Provider, ProviderAccount, Wire

PLACEHOLDER_KEY = "the-proxy-adds-the-key"
MESSAGE = "A message from the person who started this task:\n{}"
TOOL_SERVER = "ralph"
TOOL_SECONDS = 24 * 3600
"""How long programs are told to wait for one of Ralph's tools."""
SHARED_STEERING = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", ".agents", ".claude", ".mcp.json")
"""Instructions that most programs read. Folders have no closing slash, as they may be links."""


@dataclass(frozen=True)
class ModelRoute:
    """The way to the model through the proxy, as seen inside the sandbox."""

    url: str
    provider: Provider
    wire: Wire
    is_subscription: bool


@dataclass(frozen=True)
class Turn:
    """One start of a program."""

    call: Call[Any]
    prompt: str
    model: str | None
    folder: Path
    """The program's working folder."""
    images: Sequence[str] = ()
    route: ModelRoute | None = None
    """The way through the proxy. None if the program holds its own credential."""
    resume: str | None = None
    tool_server: Sequence[str] = ()
    """A command that speaks MCP on its standard streams. Empty if the call has no tools."""

    @property
    def stdio_server(self) -> dict[str, Any]:
        """The tool server, as most programs' settings describe one."""
        return {"command": self.tool_server[0], "args": list(self.tool_server[1:])}

    def servers(self, **settings: object) -> dict[str, Any]:
        return {TOOL_SERVER: self.stdio_server | settings} if self.tool_server else {}


@dataclass(frozen=True)
class Setup:
    """What a program is started with."""

    arguments: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Files to write into HOME, by path."""


@dataclass
class Transcript:
    """What a program has reported in one turn."""

    monitor: CallMonitor
    session: str = ""
    answer: str = ""
    answer_call: str | None = None
    """The id of its call of `Program.answer_tool`, which is not shown as work."""
    error: str = ""
    failure: Failure | None = None
    """The error's class, where the program's own events give one."""
    finished: bool = False
    has_used_tool: bool = False
    taken_messages: list[str] = field(default_factory=list)
    """People's messages that the program read while it ran."""
    spend: Spend = field(default_factory=Spend)
    """The spend that the program reports. It counts only where the proxy can't meter."""

    def message(self, text: str) -> None:
        self.monitor.say("message", text)
        self.answer = text if text.strip() else self.answer

    def tool_use(self, name: str, arguments: str) -> None:
        self.monitor.say("tool_use", arguments, name or "tool")
        self.has_used_tool = True
        self.answer = ""  # whatever it said before going on with its work was not its last word


Reader = Callable[[Loose, Transcript], None]
Conversation = Callable[[Child, Turn, Transcript], Coroutine[Any, Any, None]]


@dataclass(frozen=True)
class Login:
    """Where a program keeps its login, and how Ralph uses it."""

    file: str
    """The login's path within HOME."""
    folder_variable: str = ""
    """The variable with which users move that file to another folder."""
    account: Callable[[Callable[[], Loose], Mapping[str, str]], ProviderAccount] | None = None
    """Makes an account from the file and the user's variables. If None, the sandbox gets the file."""


@dataclass(frozen=True, kw_only=True)
class Program:
    title: str
    executable: str | None
    """The program's name. None if `engine.command` names it."""
    providers: Sequence[Provider] = ()
    setup: Callable[[Turn], Setup]
    converse: Conversation
    answer_tool: str | None = None
    """The tool through which it takes the answer, if `setup` gives it the schema."""
    home_variable: str | None = None
    """The variable that gives it a folder in place of HOME, which parallel calls share."""
    steering: Sequence[str] = ()
    has_safe_mode: bool = False
    """Whether `setup` can keep it from loading a tree's files. If not, a critic starts outside the tree."""
    takes_messages: bool = False
    """Whether `converse` hands it people's messages. If not, it is stopped and resumed with them."""
    needs_its_folder: bool = False
    """Whether it is a script that runs the files beside it."""
    needs_model: bool = False
    needs_key: bool = True
    own_key: str | None = None
    """The variable for the maker's own service, which can't be proxied."""
    login: Login | None = None
    node: int = 18
    """The oldest Node.js that can run it, if it is a script."""


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def json_lines(read: Reader, has_final_event: bool = True) -> Conversation:
    """The `Conversation` of a program that takes its prompt on stdin and prints one event a line.

    One with no final event has finished when it gives its answer, or else when it exits.
    """

    async def converse(child: Child, turn: Turn, transcript: Transcript) -> None:
        child.write(turn.prompt)
        child.end_input()
        async for line in child.lines():
            read(Loose.parse(line), transcript)
            if transcript.finished and (has_final_event or closing_object(transcript.answer)):
                return

    return converse
