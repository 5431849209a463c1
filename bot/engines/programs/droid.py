"""Factory Droid."""

import json

from bot.engines.acp_client import over_acp
from bot.engines.program import PLACEHOLDER_KEY, TOOL_SECONDS, Program, Setup, Turn
from bot.engines.providers import ANTHROPIC, OPENAI, OPENROUTER

PROXIED_MODEL = "custom:ralph"
KINDS = {"messages": "anthropic", "responses": "openai", "chat": "generic-chat-completion-api"}


def setup(turn: Turn) -> Setup:
    settings: dict[str, object] = {"cloudSessionSync": False}
    env = {"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"}
    if turn.route:
        model = {"id": PROXIED_MODEL, "model": turn.model, "displayName": turn.model}
        access = {"provider": KINDS[turn.route.wire], "baseUrl": turn.route.url, "apiKey": PLACEHOLDER_KEY}
        settings["customModels"] = [model | access]
        env |= {"FACTORY_API_KEY": PLACEHOLDER_KEY, "FACTORY_AIRGAP_ENABLED": "true"}
    files = {
        ".factory/settings.json": json.dumps(settings),
        ".factory/mcp.json": json.dumps(
            {"mcpServers": turn.servers(type="stdio", timeout=TOOL_SECONDS * 1000)}
        ),
    }
    return Setup(["exec", "--output-format", "acp"], env, files)


PROGRAM = Program(
    title="Droid",
    executable="droid",
    providers=[OPENAI, ANTHROPIC, OPENROUTER],
    setup=setup,
    converse=over_acp(model_option=lambda turn: PROXIED_MODEL if turn.route else turn.model),
    home_variable="FACTORY_HOME_OVERRIDE",
    steering=[".factory", ".agent", "agents.md", "Agents.md", "Claude.md", "DESIGN.md"],
    needs_model=True,
    own_key="FACTORY_API_KEY",
)
