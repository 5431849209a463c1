"""Copilot CLI."""

import json

from bot.engines.acp_client import over_acp
from bot.engines.program import PLACEHOLDER_KEY, TOOL_SECONDS, Program, Setup, Turn, option
from bot.engines.providers import ANTHROPIC, OPENAI, OPENROUTER


def setup(turn: Turn) -> Setup:
    servers = turn.servers(type="local", tools=["*"], timeout=TOOL_SECONDS * 1000)
    arguments = [
        *("--acp", "--no-auto-update", "--no-ask-user", "--disable-builtin-mcps", "--allow-all"),
        *("--additional-mcp-config", json.dumps({"mcpServers": servers})),
        *option("--model", turn.model),
    ]
    env = {}
    if turn.route:
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": turn.route.url,
            "COPILOT_PROVIDER_API_KEY": PLACEHOLDER_KEY,
            "COPILOT_PROVIDER_TYPE": "anthropic" if turn.route.wire == "messages" else "openai",
            "COPILOT_PROVIDER_WIRE_API": "responses" if turn.route.wire == "responses" else "completions",
        }
    return Setup(arguments, env)


PROGRAM = Program(
    title="Copilot CLI",
    executable="copilot",
    providers=[OPENAI, ANTHROPIC, OPENROUTER],
    setup=setup,
    converse=over_acp(attaches_images=True),
    steering=[
        "GEMINI.md",
        *(f"**/.github/{name}" for name in ("copilot", "copilot-instructions.md", "instructions", "agents")),
        *(f"**/.github/{name}" for name in ("skills", "hooks", "extensions", "mcp.json", "lsp.json")),
    ],
    needs_model=True,
    own_key="COPILOT_GITHUB_TOKEN",
)
