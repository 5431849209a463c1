"""What all worktrees of a run share: the sandbox, the environment and the network."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from bot.core.config import Commands, Config
from bot.core.masking import Mask
from bot.workspace import environment, inside
from bot.workspace.detection import Detection, detect_at
from bot.workspace.git import IDENTITY
from bot.workspace.proxy import Proxy
from bot.workspace.repository import Repository
from bot.workspace.sandbox import PYTHON, SCRIPTS_INSIDE, Bubblewrap, Launcher, Mount, NoSandbox, mounts_of
from bot.workspace.system import system_arguments
from bot.workspace.toolchains import Toolchains

PROXY_PORT = 31280
OBJECTS_INSIDE = Path("/ralph/objects")

_ABSOLUTE_PATH = re.compile(r"(?<![\w.:/}-])/[\w.+@/-]+")
_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".cjs")
_PIP_INPUTS = ("*pyproject.toml", "*setup.py", "*setup.cfg", "*requirements*", "*Pipfile")


class SandboxSpec:
    def __init__(
        self,
        repository: Repository,
        config: Config,
        base: str,
        detection: Detection,
        folder: Path,
        environ: Mapping[str, str],
        mask: Mask,
        find_registries: Callable[[], Awaitable[None]],
    ) -> None:
        self.repository = repository
        self.config = config
        self.commands = detection.commands
        self._detections = {base: detection}
        self.mask = mask
        self.sandboxed = config.sandbox
        self.proxy = Proxy(config.network.allow, environ, find_registries)
        self.turn = asyncio.Lock()
        self.scripts = SCRIPTS_INSIDE if self.sandboxed else inside.FOLDER
        self.objects = OBJECTS_INSIDE if self.sandboxed else repository.folder / "objects"
        self._home = environment.home_of(environ)
        state = Path(environ["RALPH_HOME"]) if environ.get("RALPH_HOME") else folder
        self._private = [path.resolve() for path in (self._home, state, folder, repository.folder)]

        tools = self._toolchains()
        folders = map(Path, environ.get("PATH", os.defpath).split(os.pathsep))
        self.search_path = list(dict.fromkeys(path for path in folders if tools.is_usable(path)))
        inherited = environment.inherited(environ)
        if self.sandboxed:
            network = environment.through_proxy(PROXY_PORT)
        else:
            network = {name: environ[name] for name in environment.PROXY_VARIABLES if name in environ}
        self.variables = inherited | network | IDENTITY
        self.secrets = {name: environ[name] for name in config.secrets if environ.get(name)}

        self.mounts: list[Mount] = []
        self.launcher: Launcher = (
            self._sandbox(tools, inherited, folder / "etc") if self.sandboxed else NoSandbox()
        )

    async def set_up_command(self, commit: str) -> str | None:
        """Detected anew for each commit, since a change can add a project's first dependency."""
        if commit not in self._detections:
            self._detections[commit] = await detect_at(self.repository, commit, self.config.commands)
        return self._detections[commit].commands.setup

    async def needs_set_up(self, set_up_on: str, commit: str) -> bool:
        if commit == set_up_on or not (command := await self.set_up_command(commit)):
            return False
        if command != await self.set_up_command(set_up_on):
            return True
        changes = await self.repository.changes(set_up_on, commit)
        return self._detections[commit].needs_set_up(entry.path for entry in changes)

    async def may_drop_dependency(self, base: str, commit: str) -> bool:
        """pip, unlike other package managers, keeps using what is no longer asked for."""
        counts = await self.repository.git(
            "diff-tree",
            "-r",
            "--numstat",
            base,
            commit,
            "--",
            *_PIP_INPUTS,
            env={"GIT_LITERAL_PATHSPECS": "0"},
        )
        return any(line.split("\t")[1] != "0" for line in counts.split("\n") if line)

    def mounts_for(self, program: Path) -> list[Mount]:
        tools = self._toolchains()
        tools.add_program(program)
        tools.add_program(program.resolve())
        return mounts_of(tools)

    def _toolchains(self) -> Toolchains:
        return Toolchains(self._home, self._private, self.repository.checkout)

    def _sandbox(self, tools: Toolchains, inherited: Mapping[str, str], etc: Path) -> Bubblewrap:
        for folder in (*self.search_path, PYTHON.parent):
            tools.add_programs(folder)
        for program in _named_programs(self.config.commands):
            tools.add_program(program)
        named = [Path(inherited[name]) for name in environment.PATH_VARIABLES if name in inherited]
        for path in named:
            tools.add(path)
        self.mounts = [*mounts_of(tools), Mount(self.repository.folder / "objects", OBJECTS_INSIDE)]
        hidden = [*self._private, *filter(None, [self.repository.checkout])]
        certificates = [
            Path(inherited[name]) for name in environment.CERTIFICATE_VARIABLES if name in inherited
        ]
        return Bubblewrap(
            os.pathsep.join(map(str, self.search_path)), system_arguments(etc, hidden, certificates)
        )


def _named_programs(commands: Commands) -> list[Path]:
    """The programs and scripts that the configured commands call by an absolute path."""
    names = _ABSOLUTE_PATH.findall("\n".join(commands.model_dump(exclude_none=True).values()))
    return [
        Path(name)
        for name in names
        if os.access(name, os.R_OK if name.endswith(_SCRIPT_SUFFIXES) else os.X_OK)
    ]
