"""Codex."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace

from bot.core.loose_json import Loose
from bot.engines.program import (
    TOOL_SECONDS,
    TOOL_SERVER,
    Login,
    Program,
    Setup,
    Transcript,
    Turn,
    json_lines,
    option,
)
from bot.engines.providers import BEARER, OPENAI, ProviderAccount, address_of

API = replace(OPENAI, keys={**OPENAI.keys, "CODEX_API_KEY": BEARER}, cheap_model="gpt-6-luna")
CHATGPT = replace(API, base_url="https://chatgpt.com/backend-api/codex", base_url_variable="CHATGPT_BASE_URL")


def setup(turn: Turn) -> Setup:
    assert turn.route
    settings: dict[str, object] = {
        "model_provider": "ralph",
        "model_providers.ralph.name": "Ralph",
        "model_providers.ralph.base_url": turn.route.url,
        "model_providers.ralph.wire_api": "responses",
        "web_search": "disabled",
        "analytics.enabled": False,
        "check_for_update_on_startup": False,
        "features.unbounded_connection_retries": False,
        "features.plugins": False,
        # Called from its JavaScript tool, a slow tool would have to be polled for.
        "features.code_mode.direct_only_tool_namespaces": [f"mcp__{TOOL_SERVER}"],
        "allow_login_shell": False,  # a login shell would reset PATH
    }
    if turn.call.is_critic:
        settings |= {"project_doc_max_bytes": 0, "skills.include_instructions": False}
    for key, value in turn.servers(tool_timeout_sec=TOOL_SECONDS, required=True).get(TOOL_SERVER, {}).items():
        settings[f"mcp_servers.{TOOL_SERVER}.{key}"] = value
    arguments = [
        # Its own sandbox can't start inside Ralph's.
        *("exec", "--json", "--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check"),
        *option("--model", turn.model),
        *option("resume", turn.resume),
        *(f"--image={path}" for path in turn.images),
        *("--", "-"),
    ]
    toml = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    return Setup(arguments, files={"config.toml": toml})


def read(event: Loose, transcript: Transcript) -> None:
    match event["type"].text:
        case "thread.started":
            transcript.session = event["thread_id"].text
        case "item.started":
            _started(event["item"], transcript)
        case "item.completed":
            _completed(event["item"], transcript)
        case "turn.completed":
            transcript.finished = True
        case "turn.failed":
            transcript.finished = True
            transcript.error = event["error"]["message"].text or "The turn failed."


def _started(item: Loose, transcript: Transcript) -> None:
    match item["type"].text:
        case "command_execution":
            transcript.tool_use("shell", item["command"].text)
        case "file_change":
            transcript.tool_use("edit", " ".join(change["path"].text for change in item["changes"].items))
        case "mcp_tool_call" | "collab_tool_call":
            transcript.tool_use(item["tool"].text, (item["arguments"] or item["prompt"]).shown)


def _completed(item: Loose, transcript: Transcript) -> None:
    match item["type"].text:
        case "agent_message":
            transcript.message(item["text"].text)
        case "reasoning":
            transcript.monitor.say("thinking", item["text"].text)
        case "command_execution" | "file_change" | "mcp_tool_call" | "collab_tool_call":
            output = item["aggregated_output"] or item["result"]["content"] or item["error"] or item["status"]
            transcript.monitor.say("tool_result", output.shown)


def login(saved: Callable[[], Loose], environ: Mapping[str, str]) -> ProviderAccount:
    """The account from what `codex login` saved: the tokens of a ChatGPT plan, or an API key."""

    def headers() -> dict[str, str]:
        if tokens := saved()["tokens"]:
            return {
                BEARER: f"Bearer {tokens['access_token'].text}",
                "chatgpt-account-id": tokens["account_id"].text,
            }
        return {BEARER: f"Bearer {saved()['OPENAI_API_KEY'].text}"}

    provider = CHATGPT if saved()["tokens"] else API
    return ProviderAccount(
        provider, address_of(provider, environ), headers, "Run `codex` once to renew its login, then retry."
    )


PROGRAM = Program(
    title="Codex",
    executable="codex",
    providers=[API],
    setup=setup,
    converse=json_lines(read),
    home_variable="CODEX_HOME",
    has_safe_mode=True,
    steering=[".codex"],
    login=Login(".codex/auth.json", "CODEX_HOME", login),
)
