"""The replies about signing in, the page, voice, MQTT, MCP and OpenAI's format."""

from docgen.shapes import Media, Named, Shape
from homeagent_edge.channels.mcp.wire import Envelope
from homeagent_edge.channels.voice.engines.selection import Status
from homeagent_edge.channels.voice.sites import SiteInfo
from homeagent_edge.channels.webui.favourites import Choices
from homeagent_edge.contracts.chat import Reply
from homeagent_edge.contracts.devices import Action

from .common import EVENTS, one_of, status
from .upkeep import OFFER, RESTORING

_SERVER = Named(
    "McpServer",
    {
        "name": str,
        "where": str,
        "problem": str | None,
        "tools": [{"name": str, "hub_name": str, "description": str, "allowed": bool}],
    },
)
_BROKER = {"host": str, "port": int, "tls": bool, "user": str | None, "has_password": bool}
_SPOKEN: Shape = {"heard": str, "response": str, "speech": [str], "asks": bool}
_NOT_ASKED = {"conversation": str, "turn": None, "route": one_of("none"), "actions": [Action]}
_SAID = {"role": str, "content": str, "reasoning_content?": str}
_COMPLETION = {
    "id": str,
    "object": str,
    "created": int,
    "model": str,
    "choices": [{"index": int, "message": _SAID, "finish_reason": str}],
    "usage": {
        "prompt_tokens": int,
        "completion_tokens": int,
        "total_tokens": int,
        "prompt_tokens_details": {"cached_tokens": int},
    },
}

REPLIES: dict[str, Shape] = {
    "GET /healthz": status("ok"),
    "POST /login": status("ok"),
    "POST /logout": status("ok"),
    "GET /setup": {
        "state": one_of("open", "needs_code", "needs_link", "closed", "owner_lost", "claimed")
    },
    "POST /setup": status("ok"),
    "GET /setup/restore": OFFER,
    "POST /setup/restore": RESTORING,
    "POST /setup/reset": {"name": str},
    "GET /chat/events": EVENTS,
    "GET /me/home": Choices,
    "PUT /me/home/{id}": Choices,
    "GET /https": {
        "enabled": bool,
        "port": int | None,
        "own_certificate": bool,
        "name": str,
        "fingerprint": str | None,
        "problem": str | None,
    },
    "PUT /https/certificate": status("saved"),
    "DELETE /https/certificate": status("removed"),
    "GET /authority.crt": Media("application/x-x509-ca-cert"),
    "GET /v1/models": {
        "object": str,
        "data": [{"id": str, "object": str, "created": int, "owned_by": str}],
    },
    "POST /v1/chat/completions": (_COMPLETION, EVENTS),
    "POST /mcp": {200: Envelope, 202: (), 400: (Envelope, {"error": str})},
    "GET /mcp/servers": {"servers": [_SERVER]},
    "PUT /mcp/servers/{name}": _SERVER,
    "DELETE /mcp/servers/{name}": {"servers": [_SERVER]},
    "POST /mcp/servers/{name}/refresh": _SERVER,
    "PUT /mcp/servers/{name}/tools/{tool}": _SERVER,
    "GET /mqtt": {"broker": (_BROKER, None)},
    "POST /mqtt/test": {"ok": bool},
    "GET /voice": {
        "can_hear": bool,
        "can_speak": bool,
        "mqtt": bool,
        "wake_word": str,
        "engines": dict[str, Status],
    },
    "POST /voice/prepare": {202: {}},
    "POST /voice/turn": ({...: Reply, **_SPOKEN}, {**_NOT_ASKED, **_SPOKEN}),
    "POST /voice/transcribe": {"heard": str},
    "POST /voice/speak": Media("audio/wav"),
    "GET /voice/sites": {"sites": [SiteInfo]},
    "PATCH /voice/sites/{id}": SiteInfo,
    "DELETE /voice/sites/{id}": SiteInfo,
    "POST /voice/sites/{id}/listen": {202: SiteInfo},
    "POST /voice/sites/{id}/say": {202: SiteInfo},
}
