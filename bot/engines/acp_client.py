"""One turn with an agent that speaks the Agent Client Protocol.

Messages are read loosely, not through the protocol's models: real agents send some that those reject.
"""

import base64
import json
import mimetypes
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from bot.core.loose_json import Loose
from bot.core.spend import Spend
from bot.engines.base import Failure
from bot.engines.child import Child
from bot.engines.lines import tail
from bot.engines.program import TOOL_SERVER, Conversation, Transcript, Turn

AUTHENTICATION_REQUIRED = -32000
LONGEST_MESSAGE = 2**20


class Updates:
    """Turns `session/update` notifications into events. Text comes in pieces, which are joined first."""

    def __init__(self, transcript: Transcript) -> None:
        self.is_history = True
        """Whether the updates are old ones, which the agent replays while it loads a session."""
        self._transcript = transcript
        self._kind = ""
        self._pieces: list[str] = []
        self._size = 0
        self._cost_before = 0.0

    def read(self, update: Loose) -> None:
        kind = update["sessionUpdate"].text
        if kind == "usage_update" and update["cost"]["currency"].text == "USD":
            self._read_cost(update["cost"]["amount"].amount or 0)
        if self.is_history:
            return
        if kind in ("agent_message_chunk", "agent_thought_chunk"):
            if kind != self._kind or self._size > LONGEST_MESSAGE:
                self.flush()
            self._kind = kind
            if text := update["content"]["text"].text:
                self._pieces.append(text)
                self._size += len(text)
        elif kind in ("tool_call", "tool_call_update"):
            self.flush()
            if kind == "tool_call":
                arguments = f"{update['title'].text} {update['rawInput'].shown}"
                self._transcript.tool_use(update["kind"].text, arguments.strip())
            if update["status"].text in ("completed", "failed"):
                texts = [block["content"]["text"].text for block in update["content"].items]
                raw = update["rawOutput"]
                output = "".join(texts) or (raw["content"] or raw or update["status"]).shown
                self._transcript.monitor.say("tool_result", output)

    def flush(self) -> None:
        text, self._pieces, self._size = "".join(self._pieces), [], 0
        if self._kind == "agent_message_chunk":
            self._transcript.message(text)
        else:
            self._transcript.monitor.say("thinking", text)

    def _read_cost(self, total: float) -> None:
        """Adds what has been spent since the last report. `total` is the session's running total."""
        if not self.is_history and total > self._cost_before:
            self._transcript.spend += Spend(usd=total - self._cost_before)
        self._cost_before = max(total, self._cost_before)


class _Pipes:
    """The connection's transport. It skips whatever else the program prints."""

    def __init__(self, child: Child, updates: Updates) -> None:
        self._child = child
        self._lines = child.lines()
        self._updates = updates

    async def send(self, message: dict[str, Any]) -> None:
        self._child.write(json.dumps(message) + "\n")

    async def receive(self) -> dict[str, Any] | None:
        async for line in self._lines:
            message = Loose.parse(line)
            if message["method"].text == "session/update":
                self._updates.read(message["params"]["update"])
            elif isinstance(message["id"].value, int | str):
                return message.fields
        return None

    async def close(self) -> None:
        self._child.end_input()


async def _serve(replies: Mapping[str, object], method: str, params: Any, is_notification: bool) -> object:
    """Answers the agent's requests. Every permission is granted, since the sandbox is the boundary."""
    if method in replies:
        return replies[method]
    if method != "session/request_permission":
        raise RequestError.method_not_found(method)
    options = {option["kind"].text: option["optionId"].text for option in Loose(params)["options"].items}
    chosen = options.get("allow_once") or options.get("allow_always")
    return {"outcome": {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}}


def over_acp(
    model_option: Callable[[Turn], str | None] = lambda turn: None,
    offers_tools: bool = False,
    attaches_images: bool = False,
    replies: Mapping[str, object] | None = None,
) -> Conversation:
    """Makes the `Conversation` of a program that speaks the protocol.

    `model_option` and `offers_tools` are for programs that can't be told these things at their start.
    `attaches_images` is for one whose own tools don't get an image to the model.
    `replies` answers the requests that a program adds to the protocol.
    """

    async def converse(child: Child, turn: Turn, transcript: Transcript) -> None:
        updates = Updates(transcript)
        async with Connection(partial(_serve, replies or {}), _Pipes(child, updates)) as agent:
            try:
                session = {"sessionId": await _open_session(agent, turn, offers_tools)}
                if model := model_option(turn):
                    await _choose_model(agent, session, model)
                transcript.session, updates.is_history = session["sessionId"], False
                prompt = [{"type": "text", "text": turn.prompt}]
                if attaches_images and turn.images:
                    prompt += map(_image_block, turn.call.images)
                result = Loose(await agent.send_request("session/prompt", {**session, "prompt": prompt}))
            except RequestError as error:
                _read_error(error, transcript)
                return
            except ConnectionError:
                return
            finally:
                updates.flush()
            transcript.finished = True
            if (reason := result["stopReason"].text) != "end_turn":
                transcript.error = f"It stopped with the reason `{reason}`."

    return converse


def _image_block(image: Path) -> dict[str, str]:
    kind = mimetypes.guess_type(image)[0] or "image/png"
    return {"type": "image", "mimeType": kind, "data": base64.b64encode(image.read_bytes()).decode()}


async def _open_session(agent: Connection, turn: Turn, offers_tools: bool) -> str:
    await agent.send_request("initialize", {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}})
    servers = (
        [{"name": TOOL_SERVER, "env": [], **turn.stdio_server}] if offers_tools and turn.tool_server else []
    )
    place = {"cwd": str(turn.folder), "mcpServers": servers}
    if turn.resume:
        await agent.send_request("session/load", {**place, "sessionId": turn.resume})
        return turn.resume
    return Loose(await agent.send_request("session/new", place))["sessionId"].text


async def _choose_model(agent: Connection, session: dict[str, str], model: str) -> None:
    with suppress(RequestError):
        await agent.send_request(
            "session/set_config_option", {**session, "configId": "model", "value": model}
        )
        return
    await agent.send_request("session/set_model", {**session, "modelId": model})  # the older way


def _read_error(error: RequestError, transcript: Transcript) -> None:
    transcript.error = tail(f"{error} {Loose(error.data).shown}".strip(), 2000) or "It failed."
    if error.code in (AUTHENTICATION_REQUIRED, 401):
        transcript.failure = Failure(
            kind="bad_key",
            message=f"The agent has no key or login that works ({transcript.error}).",
            fix="Check the key that `engine.secrets` names, or log in again.",
        )
