"""The ways in which a provider would go online for the agent, past the sandbox's list of allowed hosts."""

import re
from typing import Any

from bot.core.loose_json import Loose

TOOL = re.compile(r"(\w+:)?web_(search|fetch)|mcp(_toolset)?$|url_?context|google_?search", re.IGNORECASE)
OPTIONS = ("mcp_servers", "web_search_options", "plugins", "enable_search")

_HOLD_PARTS = ("messages", "input", "contents", "system", "content", "output", "parts", "source")


def offline(payload: Loose) -> dict[str, Any]:
    """The request's fields, without the tools and options that make the provider go online."""
    fields = {key: value for key, value in _less_tools(payload).items() if key not in OPTIONS}
    if items := payload["input"].items:  # Codex declares its tools in one of these
        fields["input"] = [_less_tools(item) if item.fields else item.value for item in items]
    if payload["model"].text.endswith(":online"):
        fields["model"] = payload["model"].text.removesuffix(":online")
    return fields


def goes_online(payload: Loose) -> bool:
    """Whether the conversation defines a tool that goes online, or gives an image or a document by URL.

    The arguments of a tool call may name any address.
    """
    parts = [payload]
    while parts:
        part = parts.pop()
        places = (
            *(part["source"]["url"], part["image_url"], part["image_url"]["url"], part["file_url"]),
            *(part["file"]["file_data"], part["fileData"]["fileUri"], part["file_data"]["file_uri"]),
        )
        if any(place.text.lstrip().lower().startswith(("http:", "https:")) for place in places):
            return True
        if _is_hosted(part["tool"]["definition"]):
            return True
        if part["type"].text != "tool_use":
            for inner in (part[key] for key in _HOLD_PARTS):
                parts += [inner] if inner.fields else inner.items
    return False


def _less_tools(holder: Loose) -> dict[str, Any]:
    if not (tools := holder["tools"].items):
        return holder.fields
    return holder.fields | {"tools": [tool.value for tool in tools if not _is_hosted(tool)]}


def _is_hosted(tool: Loose) -> bool:
    return any(map(TOOL.match, [tool["type"].text, *tool.fields]))
