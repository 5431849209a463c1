"""Cursor. It talks only to its maker's service, so it holds its own key."""

from bot.engines.acp_client import over_acp
from bot.engines.program import Program, Setup, option

PROGRAM = Program(
    title="Cursor",
    executable="cursor-agent",
    setup=lambda turn: Setup([*option("--model", turn.model), "acp"]),
    converse=over_acp(offers_tools=True),
    steering=[".cursor", ".cursorrules", ".cursorignore"],
    own_key="CURSOR_API_KEY",
    login_files=[".config/cursor/auth.json"],
)
