"""The workflow files that a repository installs, and what the server relies on in its own."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files

from bot.core.config import CONFIG_PATH, Config
from bot.core.errors import InputError
from bot.core.services import NO_SERVICES, DeclaredServices
from bot.core.workflow_steps import Toolchain

ACTION_FOLDER = ".github/actions/ralph"
PROVE_ACTION_FOLDER = ".github/actions/prove"
MODEL_KEYS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "OPENAI_API_KEY",
    "CODEX_API_KEY",
    "GEMINI_API_KEY",
    "DASHSCOPE_API_KEY",
    "OPENROUTER_API_KEY",
    "FACTORY_API_KEY",
    "CURSOR_API_KEY",
    "OPENCODE_API_KEY",
    "COPILOT_GITHUB_TOKEN",
)

_ACTION = re.compile(r"(?P<repository>[\w.-]+/[\w.-]+)(?P<folder>(/[\w.-]+)*)@(?P<ref>[\w./+-]+)", re.ASCII)
_SERVER = re.compile(r"https?://[^\s{}?#]+")


def run_title(launch: str) -> str:
    """The `display_title` of the Actions run that serves a launch."""
    return f"Ralph {launch}"


def action_reference(action: str) -> str:
    """The `uses:` value for RALPH_ACTION, which may leave out the action's folder."""
    found = _ACTION.fullmatch(action.strip())
    if not found:
        raise InputError(
            f"RALPH_ACTION is {action!r}. Set it to OWNER/REPOSITORY@COMMIT, your copy of Ralph on GitHub."
        )
    return f"{found['repository']}{found['folder'] or '/' + ACTION_FOLDER}@{found['ref']}"


def prove_action_reference(action: str) -> str:
    """The `uses:` value of the action that needs no server. Its folder is beside the other's."""
    path, _, ref = action_reference(action).partition("@")
    return f"{posixpath.dirname(path)}/{posixpath.basename(PROVE_ACTION_FOLDER)}@{ref}"


def secret_names(config: Config) -> list[str]:
    """The names of the secrets that the config expects the workflow to hand on."""
    return list(dict.fromkeys([*config.secrets, *(name for each in config.engines for name in each.secrets)]))


def secret_line(name: str) -> str:
    return f"{name}: ${{{{ secrets.{name} }}}}"


def server_value(server_url: str) -> str:
    """The action's `server:` input, as YAML."""
    server = server_url.strip().rstrip("/")
    if not _SERVER.fullmatch(server):
        raise InputError(
            f"RALPH_URL is {server_url!r}. Set it to the server's public address, from https:// on."
        )
    return json.dumps(server)


def render_workflow(
    action: str,
    server_url: str,
    secrets: Iterable[str] = (),
    toolchains: Iterable[Toolchain] = (),
    services: DeclaredServices = NO_SERVICES,
) -> str:
    """The workflow file's text. `secrets` are the `secret_names` of the repository's config."""
    names = dict.fromkeys([*MODEL_KEYS, *secrets])
    values = {
        "run_name": run_title("${{ inputs.launch }}"),
        "action": action_reference(action),
        "server": server_value(server_url),
        "secrets": "\n".join(f"          {secret_line(name)}" for name in names),
    }
    return _filled("workflow.yml", values, toolchains, services)


def render_prove_workflow(
    action: str, toolchains: Iterable[Toolchain] = (), services: DeclaredServices = NO_SERVICES
) -> str:
    """The text of the workflow that proves pull requests with no App."""
    return _filled("prove_workflow.yml", {"action": prove_action_reference(action)}, toolchains, services)


def _filled(
    name: str, own: dict[str, str], toolchains: Iterable[Toolchain], services: DeclaredServices
) -> str:
    values = own | {
        "services": "".join(f"\n    {line}" for line in _service_lines(services)),
        "steps": "".join(f"\n      {line}" for toolchain in toolchains for line in toolchain.step),
    }
    template = files("bot.core").joinpath(name).read_text(encoding="utf-8")
    return re.sub(r"@(\w+)@", lambda slot: values[slot[1]], template)


def _service_lines(declared: DeclaredServices) -> Iterator[str]:
    if declared.services:
        yield f"# These are from your CI. Tests reach them if {CONFIG_PATH} has:"
        yield from (f"#   {key}: {json.dumps(value)}" for key, value in declared.config.items())
        yield "services:"
        yield from (f"  {line}" for service in declared.services for line in service.as_yaml())
