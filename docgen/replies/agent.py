"""The replies about turns, tools and models."""

from typing import Any

from docgen.shapes import Named, Shape
from homeagent_edge.agent.models.routes import _Trial
from homeagent_edge.agent.models.token_usage import Day
from homeagent_edge.agent.turn_log import StoredRequest, TurnRecord
from homeagent_edge.contracts.chat import ChannelInfo, Reply
from homeagent_edge.contracts.devices import Action

from .common import OBJECT, one_of, status

_MESSAGE = {
    "role": one_of("user", "assistant"),
    "time": str,
    "turn": str,
    "content": str,
    "route?": str,
    "actions?": [Action],
    "undone?": [str],
    "follow_up?": bool,
}
_TURN = {"id": str, "time": float, "channel": str, "route": str, "text": str, "response": str}
_TOOL = {
    "name": str,
    "description": str,
    "parameters": OBJECT,
    "read_only": bool,
    "needs_approval": bool,
    "no_memory": bool,
    "plugin": str,
}
_SOURCE = Named(
    "ModelSource",
    {
        "name": str,
        "url": str,
        "api": one_of("openai", "anthropic"),
        "model": str,
        "free": bool,
        "has_key": bool,
        "fixed": bool,
        "model_in_use": str | None,
        "problem": str | None,
    },
)
_SOURCES = {"sources": [_SOURCE]}

REPLIES: dict[str, Shape] = {
    "POST /chat": {...: Reply, "deduplicated?": bool},
    "POST /chat/interrupt": status("interrupted"),
    "GET /chat/history": {"messages": [_MESSAGE], "total": int, "offset": int, "has_more": bool},
    "GET /turns": {"turns": [_TURN]},
    "GET /turns/{id}": {...: TurnRecord, "id": str, "requests": [StoredRequest]},
    "GET /tools": {"tools": [_TOOL]},
    "POST /tools/{name}": {"result": Any},
    "GET /channels": {"channels": [ChannelInfo]},
    "GET /models/sources": _SOURCES,
    "PUT /models/sources/{name}": _SOURCE,
    "DELETE /models/sources/{name}": _SOURCES,
    "POST /models/sources/{name}/test": _Trial,
    "PUT /models/order": _SOURCES,
    "GET /models/usage": {
        "daily_tokens": int,
        "tokens_today": int,
        "all_tokens_today": int,
        "days": [{...: Day, "date": str}],
    },
}
