"""What is sent to an OpenAI-compatible server."""

import re
from typing import Any

from homeagent_edge.contracts.models import ChatMessage
from homeagent_edge.sdk import ToolCall

from .reply_stream import as_text
from .request import CACHED, ModelRequest, Quirk, tool_name, tool_schema

# Google's documented value for a call that Gemini did not make itself.
_STAND_IN = {"google": {"thought_signature": "skip_thought_signature_validator"}}
# From version 3 on, Google warns that a low temperature makes Gemini loop and answer worse.
_OWN_TEMPERATURE = re.compile(r"gemini-(?![12]\b)", re.IGNORECASE)


def headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def body(ask: ModelRequest) -> dict[str, Any]:
    ids = ask.call_ids()
    messages = [_message(ask, message, ids) for message in ask.prompt.messages]
    if system := ask.prompt.system:
        # Claude behind a gateway such as OpenRouter caches only what is marked.
        marked = [{"type": "text", "text": system, **CACHED}]
        content = marked if "anthropic/" in ask.model else system
        messages.insert(0, {"role": "system", "content": content})
    request: dict[str, Any] = {"model": ask.model, "stream": True}
    if Quirk.NO_STREAM_OPTIONS not in ask.quirks:
        request["stream_options"] = {"include_usage": True}
    if Quirk.NO_TOKEN_LIMIT not in ask.quirks:
        renamed = Quirk.MAX_COMPLETION_TOKENS in ask.quirks
        request["max_completion_tokens" if renamed else "max_tokens"] = ask.reply_tokens
    if Quirk.NO_TEMPERATURE not in ask.quirks and not _OWN_TEMPERATURE.search(ask.model):
        request["temperature"] = ask.temperature
    if ask.prompt.tools:
        if Quirk.NO_REASONING in ask.quirks:
            request["reasoning_effort"] = "none"
        request["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool_schema(tool.parameters),
                },
            }
            for tool in ask.prompt.tools
        ]
    return request | {"messages": messages}


def _message(ask: ModelRequest, message: ChatMessage, ids: dict[str, str]) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        sent["tool_call_id"] = ids.get(message.call_id, message.call_id)
    elif message.role == "assistant":
        if Quirk.BLANK_REASONING in ask.quirks:
            sent["reasoning_content"] = ""
        sent |= ask.opaque(message)
        if calls := [_call(ask, call, ids) for call in message.tool_calls]:
            if Quirk.STAND_IN_SIGNATURE in ask.quirks:
                calls[0].setdefault("extra_content", _STAND_IN)
            sent["tool_calls"] = calls
    elif message.images:
        text = [{"type": "text", "text": message.content}] if message.content else []
        images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
        sent["content"] = [*text, *images]
    return sent


def _call(ask: ModelRequest, call: ToolCall, ids: dict[str, str]) -> dict[str, Any]:
    opaque = ask.opaque(call)
    function = {"name": tool_name(call), "arguments": as_text(call.arguments)}
    function |= opaque.get("function", {})
    return {"id": ids[call.id], "type": "function", **opaque, "function": function}
