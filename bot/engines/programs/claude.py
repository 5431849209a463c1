"""Claude Code."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from uuid import uuid4

from bot.core.loose_json import Loose
from bot.engines.child import Child
from bot.engines.program import (
    MESSAGE,
    PLACEHOLDER_KEY,
    TOOL_SECONDS,
    Login,
    Program,
    Setup,
    Transcript,
    Turn,
    option,
)
from bot.engines.providers import ANTHROPIC, BEARER, SUBSCRIPTION_TOKEN, ProviderAccount, address_of

PROVIDER = replace(
    ANTHROPIC, keys={**ANTHROPIC.keys, SUBSCRIPTION_TOKEN: BEARER}, cheap_model="claude-haiku-5-5"
)
ANSWER_TOOL = "StructuredOutput"
# The proxy allows no search. Work in a further worktree, or scheduled for later, would be lost.
UNUSABLE_TOOLS = (
    "WebSearch",
    "EnterWorktree",
    "ExitWorktree",
    "CronCreate",
    "CronDelete",
    "CronList",
    "ScheduleWakeup",
    "Monitor",
    "Workflow",
)
WRITING_TOOLS = ("Write", "Edit", "NotebookEdit")
# Or it asks Anthropic about each host before it fetches a page, which the sandbox doesn't allow.
SETTINGS = {"skipWebFetchPreflight": True}


def setup(turn: Turn) -> Setup:
    assert turn.route
    call = turn.call
    arguments = [
        *("--print", "--verbose", "--dangerously-skip-permissions"),
        *("--input-format", "stream-json", "--output-format", "stream-json", "--replay-user-messages"),
        *("--json-schema", json.dumps(call.answer.model_json_schema())),
        *("--mcp-config", json.dumps({"mcpServers": turn.servers()})),
        *(("--setting-sources", "user", "--strict-mcp-config") if call.is_critic else ()),
        *(
            "--disallowed-tools",
            ",".join(UNUSABLE_TOOLS + WRITING_TOOLS if call.read_only else UNUSABLE_TOOLS),
        ),
        *("--settings", json.dumps(SETTINGS)),
        *option("--model", turn.model),
        *option("--resume", turn.resume),
    ]
    env = {
        "ANTHROPIC_BASE_URL": turn.route.url,
        SUBSCRIPTION_TOKEN if turn.route.is_subscription else "ANTHROPIC_API_KEY": PLACEHOLDER_KEY,
        "IS_SANDBOX": "1",  # or it refuses to skip permissions as root
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # they would outlive the result
        "ENABLE_TOOL_SEARCH": "false",  # or Ralph's tools are hidden until it searches for them
        "MCP_TOOL_TIMEOUT": str(TOOL_SECONDS * 1000),
        "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": str(TOOL_SECONDS * 1000),
    }
    return Setup(arguments, env)


def read(event: Loose, transcript: Transcript) -> None:
    """Adds one event to the transcript. Qwen Code's events have the same shape."""
    kind = event["type"].text
    if kind == "system" and event["subtype"].text == "init":
        transcript.session = event["session_id"].text
    elif kind in ("assistant", "user") and not event["is_api_error_message"]:
        for block in event["message"]["content"].items:
            _read_block(block, transcript, kind)
    elif kind == "result":
        transcript.finished = True
        structured = event["structured_output"]
        transcript.answer = json.dumps(structured.value) if structured else event["result"].text
        if event["is_error"]:  # the subtype can be "success" all the same
            errors = " ".join(error.text for error in event["errors"].items)
            transcript.error = (
                event["result"].text or event["error"]["message"].text or errors or "It failed."
            )


def _read_block(block: Loose, transcript: Transcript, author: str) -> None:
    match block["type"].text:
        case "text" if author == "assistant":
            transcript.message(block["text"].text)
        case "thinking":
            transcript.monitor.say("thinking", block["thinking"].text)
        case "tool_use" if block["name"].text == ANSWER_TOOL:
            transcript.answer_call = block["id"].text
        case "tool_use":
            transcript.tool_use(block["name"].text, block["input"].shown)
        case "tool_result" if block["is_error"] or block["tool_use_id"].text != transcript.answer_call:
            transcript.monitor.say("tool_result", block["content"].shown)


async def converse(child: Child, turn: Turn, transcript: Transcript) -> None:
    """Sends the prompt, and people's messages as they come. The program echoes each that it reads."""
    queue = turn.call.messages or asyncio.Queue()
    untaken: dict[str, str] = {}

    def send(text: str, uuid: str) -> None:
        line = {"type": "user", "uuid": uuid, "message": {"role": "user", "content": text}}
        child.write(json.dumps(line) + "\n")

    async def forward() -> None:
        while True:
            text, uuid = await queue.get(), str(uuid4())
            untaken[uuid] = text
            send(MESSAGE.format(text), uuid)

    send(turn.prompt, str(uuid4()))
    forwarding = asyncio.create_task(forward())
    try:
        async for line in child.lines():
            event = Loose.parse(line)
            if event["uuid"].text in untaken:
                transcript.taken_messages.append(untaken.pop(event["uuid"].text))
            read(event, transcript)
            if transcript.finished:
                if transcript.error or not untaken:
                    return
                transcript.finished = False  # a message came too late for this turn, and starts another
    finally:
        forwarding.cancel()
        for text in [*untaken.values(), *(queue.get_nowait() for _ in range(queue.qsize()))]:
            queue.put_nowait(text)


def login(saved: Callable[[], Loose], environ: Mapping[str, str]) -> ProviderAccount:
    return ProviderAccount(
        PROVIDER,
        address_of(PROVIDER, environ),
        lambda: {BEARER: f"Bearer {saved()['claudeAiOauth']['accessToken'].text}"},
        "Run `claude` once to renew its login, then retry.",
        is_subscription=True,
    )


PROGRAM = Program(
    title="Claude Code",
    executable="claude",
    providers=[PROVIDER],
    setup=setup,
    converse=converse,
    answer_tool=ANSWER_TOOL,
    has_safe_mode=True,
    steering=["CLAUDE.local.md", ".claude-plugin"],
    takes_messages=True,
    login=Login(".claude/.credentials.json", "CLAUDE_CONFIG_DIR", login),
)
