"""Qwen Code."""

import json

from bot.engines.program import PLACEHOLDER_KEY, TOOL_SECONDS, Program, Setup, Turn, json_lines, option
from bot.engines.programs.claude import read
from bot.engines.providers import DASHSCOPE, OPENAI, OPENROUTER

SETTINGS = {
    "memory": {"enableManagedAutoMemory": False},  # a further request after each turn
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
}


def setup(turn: Turn) -> Setup:
    assert turn.route
    servers = turn.servers(timeout=TOOL_SECONDS * 1000, alwaysLoadTools=True)
    arguments = [
        *("--auth-type", "openai-responses" if turn.route.wire == "responses" else "openai"),
        *("--output-format", "stream-json", "--yolo"),
        *("--mcp-config", json.dumps({"mcpServers": servers})),
        *("--include-directories", str(turn.call.worktree.scratch_inside)),
        *(("--safe-mode",) if turn.call.is_critic else ()),
        *option("--model", turn.model),
        *option("--resume", turn.resume),
    ]
    env = {
        "OPENAI_BASE_URL": turn.route.url,
        "OPENAI_API_KEY": PLACEHOLDER_KEY,
        "QWEN_CODE_MCP_TOOL_IDLE_TIMEOUT_MS": str(TOOL_SECONDS * 1000),
    }
    return Setup(arguments, env, {".qwen/settings.json": json.dumps(SETTINGS)})


PROGRAM = Program(
    title="Qwen Code",
    executable="qwen",
    providers=[DASHSCOPE, OPENAI, OPENROUTER],
    setup=setup,
    converse=json_lines(read),
    has_safe_mode=True,
    steering=[".qwen", "QWEN.md", ".qwenignore", ".env"],
    needs_model=True,
    node=22,
)
