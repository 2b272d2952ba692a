"""What is sent to Anthropic's Messages API."""

import base64
from typing import Any
from urllib.parse import unquote_to_bytes

from homeagent_edge.contracts.models import ChatMessage

from .request import CACHED, ModelRequest, tool_name, tool_schema

Block = dict[str, Any]


def headers(key: str) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def body(ask: ModelRequest) -> dict[str, Any]:
    request: dict[str, Any] = {"model": ask.model, "stream": True, "max_tokens": ask.reply_tokens}
    if ask.prompt.tools:
        request["tools"] = [
            {
                "name": tool.name,
                "description": tool.description,
                "input_schema": tool_schema(tool.parameters),
            }
            for tool in ask.prompt.tools
        ]
    # The first mark covers the tools and the system text; the second, the turn's next round.
    if ask.prompt.system:
        request["system"] = [{"type": "text", "text": ask.prompt.system, **CACHED}]
    if messages := _messages(ask):
        messages[-1]["content"][-1] |= CACHED
    return request | {"messages": messages}


def _messages(ask: ModelRequest) -> list[dict[str, Any]]:
    ids = ask.call_ids()
    history = ask.prompt.messages
    asked = max((at for at, said in enumerate(history) if said.role == "user"), default=0)
    messages: list[dict[str, Any]] = []
    for at, message in enumerate(history):
        if message.role == "assistant":
            # Thinking is needed only within its turn, and is signed over a history since trimmed.
            layout = ask.opaque(message).get("layout", []) if at > asked else []
            role, blocks = "assistant", _assistant_blocks(message, layout, ids)
        else:
            role, blocks = "user", _user_blocks(message, ids)
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})
    return messages


def _user_blocks(message: ChatMessage, ids: dict[str, str]) -> list[Block]:
    if message.role == "tool":
        call_id = ids.get(message.call_id, message.call_id)
        return [{"type": "tool_result", "tool_use_id": call_id, "content": message.content}]
    return [*({"type": "image", "source": _image(url)} for url in message.images), *_text(message)]


def _assistant_blocks(
    message: ChatMessage, layout: list[Block], ids: dict[str, str]
) -> list[Block]:
    """Thinking goes back where it stood. The rest comes from `message`, which hooks may edit."""
    uses = [
        {"type": "tool_use", "id": ids[call.id], "name": tool_name(call), "input": call.arguments}
        for call in message.tool_calls
    ]
    left = {"text": _text(message), "tool_use": uses}
    blocks = []
    for block in layout:
        if block["type"] not in left:
            blocks.append(dict(block))
        elif left[block["type"]]:
            blocks.append(left[block["type"]].pop(0))
    return blocks + left["text"] + left["tool_use"]


def _text(message: ChatMessage) -> list[Block]:
    """The API refuses a blank block."""
    return [{"type": "text", "text": message.content}] if message.content.strip() else []


def _image(url: str) -> dict[str, str]:
    if not url.startswith("data:"):
        return {"type": "url", "url": url}
    head, _, data = url.removeprefix("data:").partition(",")
    if not head.endswith(";base64"):
        data = base64.b64encode(unquote_to_bytes(data)).decode()
    media_type = head.partition(";")[0].lower().replace("/jpg", "/jpeg")
    return {"type": "base64", "media_type": media_type, "data": data}
