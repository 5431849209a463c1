"""Runs commands in one worktree's folders."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.core.concurrency import in_thread, uninterrupted, unless
from bot.ecosystems import TOOLING
from bot.sandbox import Mount, ProcessSpec
from bot.sandbox.bridge import Handler, Stream, join, to_socket
from bot.sandbox.caps import Caps
from bot.sandbox.environment import PROXY_VARIABLES
from bot.sandbox.layers import REFUSED_RENAME
from bot.sandbox.process import Process
from bot.sandbox.watchdog import watched
from bot.workspace.context import PROXY_PORT, WorktreeContext
from bot.workspace.folder import Folder
from bot.workspace.output import LOG_HEAD_BYTES, Completed, OutputBuffer
from bot.workspace.overflow import clear_overflow, may_have_overflowed

Command = str | Sequence[str | Path]
"""Text for the shell, or a program and its arguments."""

TIMED_OUT = 124
_SHELL = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"  # people write `source`, as in a workflow
# In a file, since variables would overrule the identity that a test gives to a repository of its own.
_GIT_CONFIG = "[user]\nname = Ralph\nemail = ralph@localhost\n"
_PROGRAMS_IN_HOME = (*TOOLING.programs_in_home, ".local/bin")


class Shell:
    """Ralph sees the folders at `path`, `home` and `scratch`; commands see them at the `inside` paths."""

    def __init__(self, context: WorktreeContext, folder: Path, commit: str, is_layered: bool) -> None:
        self._context = context
        self.commit = commit
        """The commit that was last checked out. A snapshot is the difference from it."""
        self._cap_notices: list[str] = []
        self.sandbox = context.sandbox
        self.folder = folder
        self.path, self.home, self.scratch = folder / "tree", folder / "home", folder / "scratch"
        self._temporary = folder / "tmp"
        self.inside, self.home_inside, self.scratch_inside, self._temporary_inside = (
            self.sandbox.path_inside(folder / name, name) for name in ("tree", "home", "scratch", "tmp")
        )
        self.runs_project = False
        """Whether commands get `secrets` and the tree's own programs. A planner doesn't."""
        self.withholds_secrets = False
        """Whether they go without `secrets` all the same, as a critic's do."""
        self.files, self.home_files, self.scratch_files = map(Folder, (self.path, self.home, self.scratch))
        self._is_layered = is_layered
        self.failed_on_layers = False
        """Whether a command may have failed only because of the layers. Later worktrees have none."""
        self._turn_users = 0
        self._turn_changing = asyncio.Lock()

    def take_cap_notices(self) -> list[str]:
        """The caps that agents and snapshots have hit since the last call, in plain words."""
        notices, self._cap_notices = self._cap_notices, []
        return notices

    def make_folders(self) -> None:
        for folder in (self.path, self.home / ".local/bin", self.scratch, self._temporary):
            folder.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(_GIT_CONFIG)

    @property
    def environment(self) -> dict[str, str]:
        """The variables that every command gets. `secrets` are not among them."""
        search_path = [*(self.home_inside / name for name in _PROGRAMS_IN_HOME), *self._context.search_path]
        if self.runs_project:
            search_path[:0] = (self.inside / name for name in TOOLING.programs_in_tree)
            search_path += (self.inside / name for name in TOOLING.last_programs_in_tree)
        own = {
            "HOME": str(self.home_inside),
            "USER": "ralph",
            "LOGNAME": "ralph",
            "SHELL": _SHELL,
            "TMPDIR": str(self._temporary_inside),
            "RUNNER_TEMP": str(self._temporary_inside),
            "GITHUB_WORKSPACE": str(self.inside),
            "PATH": os.pathsep.join(map(str, search_path)),
            **{name: value.format(home=self.home_inside) for name, value in TOOLING.variables.items()},
        }
        # A recipe can't take away the way out through the proxy, or the folders that keep runs apart.
        fixed = {name: value for name, value in self._context.variables.items() if name in PROXY_VARIABLES}
        return {
            **self._context.variables,
            **self._context.recipe.env,
            **fixed,
            **own,
            **self._context.config.env,
        }

    async def run(
        self,
        command: Command,
        *,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        stdin: bytes | str = b"",
        read_only: bool = False,
        mounts: Sequence[Mount] = (),
        log: Path | None = None,
        learn_hosts: bool = False,
        network: bool = True,
        shared: bool = True,
        reset: bool = True,
        until: asyncio.Future[None] | None = None,
    ) -> Completed:
        """Runs a command to its end, or for `timeout` seconds (by default `limits.gate_timeout`).

        Once `until` is done, the command is ended and counts as having exited with 0.
        `learn_hosts` is for the base commit's own commands: any host that they reach stays open for the run.
        With `network.ports`, this first waits for its turn and runs `commands.reset`. A command that
        needs no such service says `shared=False`; one that needs no network at all, `network=False`.
        """
        handlers = self._services(learn_hosts, shared) if network else {}
        async with AsyncExitStack() as stack:
            if network and shared and self._context.config.network.ports:
                failure = await stack.enter_async_context(self._turn(reset))
                if failure:
                    _write_log(log, failure.output)
                    return failure
            spec = self._process_spec(command, env, read_only, mounts, handlers, merge_stderr=True)
            return await self._complete(spec, timeout, stdin, log, until)

    @asynccontextmanager
    async def spawn(
        self,
        command: Command,
        *,
        env: Mapping[str, str] | None = None,
        read_only: bool = False,
        mounts: Sequence[Mount] = (),
        services: Mapping[int, Path] | None = None,
    ) -> AsyncIterator[Process]:
        """A command with open streams, which are not masked. Leaving the block ends all that it started.

        It takes its turn at `network.ports` when it first connects, so agents that never do run side by side.
        A read-only one can't reach them.
        """
        async with AsyncExitStack() as held:
            taking, taken = asyncio.Lock(), False

            async def in_turn(port: int, client: Stream) -> None:
                nonlocal taken
                async with taking:
                    if not taken:
                        await held.enter_async_context(self._turn(reset=True))
                        taken = True
                await _to_port(port, client)

            handlers = self._services(learn_hosts=False, shared=False)
            handlers |= {port: to_socket(path) for port, path in (services or {}).items()}
            if self.sandbox.private_network and not read_only:
                handlers |= {port: partial(in_turn, port) for port in self._context.config.network.ports}
            spec = self._process_spec(command, env, read_only, mounts, handlers, merge_stderr=False)
            process = None
            try:
                async with self._start(spec) as process:
                    yield process
            finally:
                if process and process.cap:
                    self._cap_notices.append(process.cap)

    @asynccontextmanager
    async def _start(self, spec: ProcessSpec) -> AsyncIterator[Process]:
        """Starts a command under its caps. After the block, `process.cap` says if it hit one."""
        os.utime(self.folder)  # to read the file system's clock, which lags behind `time.time`
        since, process = self.folder.stat().st_mtime, None
        try:
            async with self.sandbox.start(spec) as process, watched(process, spec.caps):
                yield process
        finally:
            if process and may_have_overflowed(process, spec.caps):
                await uninterrupted(self._clear_overflow(process, spec, since))

    async def _clear_overflow(self, process: Process, spec: ProcessSpec, since: float) -> None:
        tracked = {file.path for file in await self._context.repository.files(self.commit)}
        cap = await in_thread(lambda: clear_overflow(process, spec, since, {self.path: tracked}))
        process.cap = cap and self._context.mask(cap)

    def _services(self, learn_hosts: bool, shared: bool = True) -> dict[int, Handler]:
        """The proxy and, with `shared`, `network.ports`. A command on the machine's network needs neither."""
        if not self.sandbox.private_network:
            return {}
        ports = self._context.config.network.ports if shared else []
        proxy = partial(self._context.proxy.handle, learn=learn_hosts)
        return {PROXY_PORT: proxy, **{port: partial(_to_port, port) for port in ports}}

    def _process_spec(
        self,
        command: Command,
        env: Mapping[str, str] | None,
        read_only: bool,
        mounts: Sequence[Mount],
        services: Mapping[int, Handler],
        merge_stderr: bool,
    ) -> ProcessSpec:
        own = [
            Mount(self._temporary, self._temporary_inside, writable=True),
            Mount(self.path, self.inside, writable=not read_only),
            Mount(self.home, self.home_inside, writable=True),
            Mount(self.scratch, self.scratch_inside, writable=True),
        ]
        argv = [_SHELL, "-c", command] if isinstance(command, str) else list(map(str, command))
        for mount in mounts:
            # Mounting would follow a link that an earlier command left on the way to the mount point.
            if self.sandbox.remaps_paths and any(mount.inside.is_relative_to(each.inside) for each in own):
                raise ValueError(f"{mount.inside} is in a folder that commands can write; mount it elsewhere")
        secrets = self._context.secrets if self.runs_project and not self.withholds_secrets else {}
        variables = {**self.environment, **secrets, **(env or {})}
        caps = Caps.of(self._context.config.limits, self.folder)
        mounts = [*own, *self._context.mounts, *mounts]
        return ProcessSpec(caps.around(argv), self.inside, variables, caps, mounts, services, merge_stderr)

    async def _complete(
        self,
        spec: ProcessSpec,
        timeout: float | None = None,
        stdin: bytes | str = b"",
        log: Path | None = None,
        until: asyncio.Future[None] | None = None,
    ) -> Completed:
        output = OutputBuffer(self._context.mask, LOG_HEAD_BYTES if log else 0)
        started, exit_code = time.monotonic(), None
        async with self._start(spec) as process:
            process.send_all(stdin.encode() if isinstance(stdin, str) else stdin)
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    self._context.config.limits.gate_timeout if timeout is None else timeout
                ):
                    ending = _exit_code(process, output)
                    exit_code = await (unless(until, ending) if until else ending) or 0
        seconds = time.monotonic() - started
        if process.cap:
            output.add(f"\n{process.cap}\n".encode(errors="replace"))
        if log:
            _write_log(log, output.log())
        code = TIMED_OUT if exit_code is None else exit_code
        # The exit code doesn't tell, since a test runner that has named its failures ends with 0.
        if self._is_layered and REFUSED_RENAME.search(output.log()):
            self.failed_on_layers = True
        return Completed(code, exit_code is None, seconds, output.tail(), process.cap)

    @asynccontextmanager
    async def _turn(self, reset: bool) -> AsyncIterator[Completed | None]:
        """Holds the shared services, and gives the result of `commands.reset` if that failed.

        Commands of one worktree share its turn: a dev server and the browser that visits it, say.
        """
        failure, counted = None, False
        try:
            async with self._turn_changing:
                if first := not self._turn_users:
                    await self._context.turn.acquire()
                self._turn_users += 1
                counted = True
                if first and reset and (command := self._context.recipe.commands.reset):
                    services = self._services(learn_hosts=False)
                    done = await self._complete(self._process_spec(command, None, False, (), services, True))
                    if not done.ok:
                        text = f"{done.output}\nThe reset command `{command}` failed."
                        failure = replace(done, output=text)
            yield failure
        finally:
            self._turn_users -= counted
            if counted and not self._turn_users:
                self._context.turn.release()


async def _exit_code(process: Process, output: OutputBuffer) -> int:
    while chunk := await process.stdout.read(2**20):
        output.add(chunk)
    return await process.wait()


def _write_log(log: Path | None, text: str) -> None:
    if log:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(text, encoding="utf-8")


async def _to_port(port: int, client: Stream) -> None:
    await join(client, await asyncio.open_connection("localhost", port))
