"""Gemini CLI."""

import json

from bot.engines.acp_client import over_acp
from bot.engines.program import PLACEHOLDER_KEY, TOOL_SECONDS, Login, Program, Setup, Turn, option
from bot.engines.providers import GOOGLE


def setup(turn: Turn) -> Setup:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key" if turn.route else "oauth-personal"}},
        "tools": {"exclude": ["google_web_search", "web_fetch"]},  # the proxy allows neither
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "context": {"includeDirectories": [str(turn.call.worktree.scratch_inside)]},
        "mcpServers": turn.servers(timeout=TOOL_SECONDS * 1000),
    }
    # From a folder that it doesn't trust, it loads no settings, hooks or instructions.
    env = {
        "GEMINI_CLI_TRUST_WORKSPACE": json.dumps(not turn.call.is_critic),
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    if turn.route:
        env |= {"GOOGLE_GEMINI_BASE_URL": turn.route.url, "GEMINI_API_KEY": PLACEHOLDER_KEY}
    return Setup(
        ["--acp", *option("--model", turn.model)], env, {".gemini/settings.json": json.dumps(settings)}
    )


PROGRAM = Program(
    title="Gemini CLI",
    executable="gemini",
    providers=[GOOGLE],
    setup=setup,
    converse=over_acp(),
    home_variable="GEMINI_CLI_HOME",
    has_safe_mode=True,
    steering=[".gemini", "GEMINI.md", ".geminiignore", ".env"],
    needs_model=True,
    login=Login(".gemini/oauth_creds.json"),
    node=20,
)
