"""Cursor. It talks only to its maker's service, so it holds its own key."""

import json

from bot.engines.acp_client import over_acp
from bot.engines.program import Login, Program, Setup, Turn, option

# Its documented settings for working through a proxy, as it must in the sandbox.
SETTINGS = {
    "version": 1,
    "editor": {"vimMode": False},
    "permissions": {"allow": [], "deny": []},
    "network": {"useHttp1ForAgent": True},
}
# It waits for the reply to each of these.
REPLIES = {
    "cursor/ask_question": {"outcome": {"outcome": "skipped", "reason": "Nobody is here to ask."}},
    "cursor/create_plan": {"outcome": {"outcome": "accepted"}},
}


def setup(turn: Turn) -> Setup:
    return Setup(
        [*option("--model", turn.model), "acp"],
        {"NODE_USE_ENV_PROXY": "1"},
        {".cursor/cli-config.json": json.dumps(SETTINGS)},
    )


PROGRAM = Program(
    title="Cursor",
    executable="cursor-agent",
    setup=setup,
    converse=over_acp(offers_tools=True, replies=REPLIES),
    steering=[".cursor", ".cursorrules", ".cursorignore"],
    needs_its_folder=True,
    own_key="CURSOR_API_KEY",
    login=Login(".config/cursor/auth.json"),
)
