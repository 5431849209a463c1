"""OpenCode."""

import json
from typing import Any

from bot.core.loose_json import Loose
from bot.core.spend import Spend
from bot.engines.program import (
    PLACEHOLDER_KEY,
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
from bot.engines.providers import ANTHROPIC, DASHSCOPE, GOOGLE, OPENAI, OPENROUTER
from bot.engines.refusals import classify

# For each wire format: the library that OpenCode speaks it with, and what that expects the address to end in.
LIBRARIES = {
    "messages": ("@ai-sdk/anthropic", "/v1"),
    "responses": ("@ai-sdk/openai", ""),
    "chat": ("@ai-sdk/openai-compatible", ""),
    "gemini": ("@ai-sdk/google", "/v1beta"),
}
# It fetches its plugin library at each start, unless these files say that it has it.
NO_DOWNLOAD = {
    ".config/opencode/node_modules/.keep": "",
    ".config/opencode/package-lock.json": json.dumps(
        {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    ),
}


def setup(turn: Turn) -> Setup:
    model = turn.model
    config: dict[str, Any] = {"snapshot": False, "share": "disabled"}
    if route := turn.route:
        library, version = LIBRARIES[route.wire]
        options = {"baseURL": route.url + version, "apiKey": PLACEHOLDER_KEY}
        # Under the provider's own name, so that OpenCode uses what it knows of the model.
        config["provider"] = {
            route.provider.name: {"npm": library, "options": options, "models": {model: {}}}
        }
        config["small_model"] = model = f"{route.provider.name}/{model}"
    if turn.tool_server:
        server = {"type": "local", "command": turn.tool_server, "timeout": TOOL_SECONDS * 1000}
        config["mcp"] = {TOOL_SERVER: server}
    if turn.call.read_only:
        config["permission"] = {"edit": "deny"}
    switches = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"]
    return Setup(
        [
            *("run", "--format", "json", "--auto", "--thinking", "--title", "Ralph"),
            *option("--model", model),
            *option("--session", turn.resume),
        ],
        {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}
        | {f"OPENCODE_DISABLE_{name}": "1" for name in switches},
        NO_DOWNLOAD,
    )


def read(event: Loose, transcript: Transcript) -> None:
    transcript.session = event["sessionID"].text or transcript.session
    part = event["part"]
    match event["type"].text:
        case "step_start":  # it goes on after summarising a conversation that had grown too long
            transcript.finished, transcript.error, transcript.failure = False, "", None
        case "text":
            transcript.message(part["text"].text)
        case "reasoning":
            transcript.monitor.say("thinking", part["text"].text)
        case "tool_use":  # printed only when the tool has finished
            state = part["state"]
            transcript.tool_use(part["tool"].text, state["input"].shown)
            transcript.monitor.say("tool_result", (state["output"] or state["error"]).shown)
        case "step_finish":
            transcript.spend += _spend(part)
            # Some servers also say "stop" after a tool call, with no text yet.
            transcript.finished = part["reason"].text == "stop" and bool(transcript.answer)
        case "error":
            data = event["error"]["data"]
            transcript.error = data["message"].text or event["error"].shown or "It failed."
            if status := data["statusCode"].amount:
                headers = {name: str(value) for name, value in data["responseHeaders"].fields.items()}
                body = Loose.parse(data["responseBody"].text)
                renewal = "Check the key that `engine.secrets` names, or log in to OpenCode again."
                transcript.failure = classify(int(status), headers, body, renewal)


def _spend(part: Loose) -> Spend:
    tokens, usd = part["tokens"], part["cost"].amount or 0
    sent = int(
        sum(n.amount or 0 for n in (tokens["input"], tokens["cache"]["read"], tokens["cache"]["write"]))
    )
    received = int(sum(tokens[kind].amount or 0 for kind in ("output", "reasoning")))
    # It reports an unknown price as 0.
    return Spend(
        usd=usd, input_tokens=sent, output_tokens=received, unpriced_tokens=0 if usd else sent + received
    )


PROGRAM = Program(
    title="OpenCode",
    executable="opencode",
    providers=[OPENAI, ANTHROPIC, GOOGLE, OPENROUTER, DASHSCOPE],
    setup=setup,
    converse=json_lines(read, has_final_event=False),
    steering=[".opencode", "opencode.json", "opencode.jsonc", "CONTEXT.md"],
    needs_model=True,
    own_key="OPENCODE_API_KEY",
    login=Login(".local/share/opencode/auth.json"),
)
