"""A scripted model on loopback, for running real agent programs with no provider and no cost.

It speaks Anthropic Messages, OpenAI Responses, Chat Completions and Gemini. Every answer is
1,000 fresh and 200 cached input tokens, and 50 output tokens.
"""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import uuid4

from aiohttp import web

Json = dict[str, Any]

KEY = "scripted-model-key-0123456789"
SHELL_TOOLS: dict[str, Callable[[str], Json | str]] = {
    "Bash": lambda command: {"command": command},
    "bash": lambda command: {"command": command, "description": "Run a command"},
    "run_shell_command": lambda command: {"command": command},
    "exec_command": lambda command: {"cmd": command},
    "exec": lambda command: f"text(await tools.exec_command({json.dumps({'cmd': command})}))",
    "Execute": lambda command: {
        "command": command,
        "summary": "Run a command",
        "riskLevel": "low",
        "riskLevelReason": "It is scripted",
    },
}


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class FinalAnswer:
    """The final JSON, given in the way that the program asks for it."""

    value: Json


@dataclass(frozen=True)
class ShellToolCall:
    """A command, run through whichever shell tool the program offers."""

    command: str


@dataclass(frozen=True)
class Use:
    """A call of the offered tool whose name ends with `tool`."""

    tool: str
    arguments: Json | str


@dataclass(frozen=True)
class ModelError:
    status: int
    error: Json
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelRequest:
    path: str
    headers: Mapping[str, str]
    text: str
    tools: list[str]


Move = Say | FinalAnswer | ShellToolCall | Use | ModelError
Step = Move | Callable[[ModelRequest], Awaitable[Move]]


class ScriptedModel:
    """A model server that follows a script: each request that offers tools takes the next step.

    The last step repeats. Given a mapping, a request follows the first script whose key is in its body.
    """

    def __init__(self, script: Sequence[Step] | Mapping[str, Sequence[Step]] = (), key: str = KEY) -> None:
        self.key = key
        self.url = ""
        self.load(script)

    def load(self, script: Sequence[Step] | Mapping[str, Sequence[Step]]) -> None:
        scripts = script if isinstance(script, Mapping) else {"": script}
        self._scripts = {marker: list(steps) for marker, steps in scripts.items()}
        self.requests: list[ModelRequest] = []

    @property
    def environ(self) -> dict[str, str]:
        """The variables that point any engine here."""
        return {
            **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), self.key),
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), self.url),
            "OPENAI_BASE_URL": f"{self.url}/v1",
        }

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=2**27)
        app.router.add_post("/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def _handle(self, http: web.Request) -> web.Response:
        body = await http.json()
        tools = [name for holder in (body, *body.get("input", ())) for name in _tool_names(holder)]
        request = ModelRequest(http.path, http.headers.copy(), await http.text(), tools)
        self.requests.append(request)
        if not {self.key, f"Bearer {self.key}"} & set(http.headers.values()):
            return _refusal(ModelError(401, {"type": "authentication_error", "message": "Invalid API key"}))
        if re.search("count_?tokens", http.path, re.IGNORECASE):
            return web.json_response({"input_tokens": 1200, "totalTokens": 1200})
        wire = next((wire for end, wire in WIRES.items() if http.path.endswith(end)), None)
        if wire is None:
            return _refusal(ModelError(404, {"type": "not_found_error", "message": "No such route"}))

        if wire is _chat and "max_tokens" in body and body.get("model", "").startswith(("gpt-5", "gpt-6")):
            message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return _refusal(ModelError(400, {"type": "invalid_request_error", "message": message}))

        move = await self._next_move(request)
        if isinstance(move, ModelError):
            return _refusal(move)
        whole, events = wire(move, body.get("model", ""))
        if not (body.get("stream") or "stream" in http.path):
            return _compressed(web.json_response(whole))
        frames = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in events
        ]
        frames += ["data: [DONE]\n\n"] if wire is _chat else []
        response = _compressed(web.Response(text="".join(frames), content_type="text/event-stream"))
        response.enable_chunked_encoding()
        return response

    async def _next_move(self, request: ModelRequest) -> Say | Use | ModelError:
        if not request.tools:  # a title, a summary or the like
            return Say("{}")
        steps = next((steps for marker, steps in self._scripts.items() if marker in request.text), None)
        if not steps:
            return ModelError(
                400, {"type": "invalid_request_error", "message": "No script fits this request"}
            )
        step = steps.pop(0) if len(steps) > 1 else steps[0]
        move = await step(request) if callable(step) else step
        match move:
            case FinalAnswer(value) if "StructuredOutput" in request.tools:
                return Use("StructuredOutput", value)
            case FinalAnswer(value):
                return Say(json.dumps(value))
            case ShellToolCall(command):
                offered = {name.rpartition(".")[2] for name in request.tools}
                tool = next((name for name in SHELL_TOOLS if name in offered), "Bash")
                return Use(tool, SHELL_TOOLS[tool](command))
            case Use(tool, arguments):
                return Use(next((name for name in request.tools if name.endswith(tool)), tool), arguments)
        return move


async def hang(request: ModelRequest) -> Move:
    """A step that never answers."""
    return await asyncio.Future[Move]()


def _tool_names(holder: Any, prefix: str = "") -> Iterator[str]:
    if not isinstance(holder, dict):
        return
    for tool in holder.get("tools") or holder.get("functionDeclarations") or ():
        if "tools" in tool or "functionDeclarations" in tool:
            yield from _tool_names(tool, f"{tool['name']}." if "name" in tool else "")
        else:
            yield prefix + (tool.get("function", tool).get("name") or tool.get("type", ""))


def _refusal(refusal: ModelError) -> web.Response:
    body = {"type": "error", "error": refusal.error}
    return _compressed(web.json_response(body, status=refusal.status, headers=refusal.headers))


def _compressed(response: web.Response) -> web.Response:
    """Compresses the response for a client that accepts it, as providers do."""
    response.enable_compression()
    return response


def _messages(move: Say | Use, model: str) -> tuple[Json, list[Json]]:
    block: Json
    if isinstance(move, Say):
        block, empty = {"type": "text", "text": move.text}, Json(text="")
        delta = {"type": "text_delta", "text": move.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": move.tool, "input": move.arguments}
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 200, "output_tokens": 1}
    opening = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    stop = {"stop_reason": "end_turn" if isinstance(move, Say) else "tool_use"}
    return opening | stop | {"content": [block], "usage": usage | {"output_tokens": 50}}, [
        {"type": "message_start", "message": opening | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 50}},
        {"type": "message_stop"},
    ]


def _responses(move: Say | Use, model: str) -> tuple[Json, list[Json]]:
    item: Json = {"id": f"item_{uuid4().hex}", "status": "completed"}
    place, deltas = {"item_id": item["id"], "output_index": 0, "content_index": 0}, []
    if isinstance(move, Say):
        content = [{"type": "output_text", "text": move.text, "annotations": []}]
        item |= {"type": "message", "role": "assistant", "content": content}
        deltas.append({"type": "response.output_text.delta", "delta": move.text, **place})
    else:
        namespace, _, name = move.tool.rpartition(".")
        item |= {"call_id": f"call_{uuid4().hex}", "name": name} | (
            {"namespace": namespace} if namespace else {}
        )
        if isinstance(move.arguments, str):
            item |= {"type": "custom_tool_call", "input": move.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(move.arguments)}
            deltas.append(
                {"type": "response.function_call_arguments.delta", "delta": item["arguments"], **place}
            )
    usage = {"input_tokens": 1200, "output_tokens": 50, "total_tokens": 1250}
    details = {
        "input_tokens_details": {"cached_tokens": 200},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    opening = {"id": f"resp_{uuid4().hex}", "object": "response", "created_at": 0, "model": model}
    whole = opening | {"status": "completed", "output": [item], "usage": usage | details}
    return whole, [
        {"type": "response.created", "response": opening | {"status": "in_progress", "output": []}},
        {
            "type": "response.output_item.added",
            "output_index": 0,
            "item": item | {"content": [], "arguments": ""},
        },
        *deltas,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def _chat(move: Say | Use, model: str) -> tuple[Json, list[Json]]:
    message: Json = {"role": "assistant"}
    if isinstance(move, Say):
        message["content"] = move.text
    else:
        function = {"name": move.tool, "arguments": json.dumps(move.arguments)}
        message["tool_calls"] = [{"index": 0, "id": uuid4().hex, "type": "function", "function": function}]
    stop = {"index": 0, "finish_reason": "stop" if isinstance(move, Say) else "tool_calls"}
    counts = {"prompt_tokens": 1200, "completion_tokens": 50, "total_tokens": 1250}
    usage = {"usage": counts | {"prompt_tokens_details": {"cached_tokens": 200}}}
    chunk: Json = {"id": uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": model}
    return chunk | usage | {"object": "chat.completion", "choices": [stop | {"message": message}]}, [
        chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        chunk | {"choices": [stop | {"delta": {}}]},
        chunk | usage | {"choices": []},
    ]


def _gemini(move: Say | Use, model: str) -> tuple[Json, list[Json]]:
    part: Json = (
        {"text": move.text}
        if isinstance(move, Say)
        else {"functionCall": {"name": move.tool, "args": move.arguments}}
    )
    whole = {
        "candidates": [{"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": [part]}}],
        "usageMetadata": {
            "promptTokenCount": 1200,
            "cachedContentTokenCount": 200,
            "candidatesTokenCount": 50,
        },
    }
    return whole, [whole]


WIRES = {"/messages": _messages, "/responses": _responses, "/completions": _chat, "enerateContent": _gemini}
