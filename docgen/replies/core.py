"""The replies about accounts, approvals, settings and the hub's state."""

from typing import Any

from docgen.shapes import ByName, Named, Shape
from homeagent_edge.contracts.identity import Role
from homeagent_edge.contracts.kernel import Approval, Notice
from homeagent_edge.contracts.manifest import Screen
from homeagent_edge.kernel.audit import AuditEntry
from homeagent_edge.kernel.auth import Key

from .common import OBJECT, one_of, status

_USER_KEYS = {"id": str, "name": str, "role": Role, "has_password": bool}
_USER = Named("User", _USER_KEYS)
_SETTING = {
    "type": one_of("boolean", "number", "string", "select", "multiselect"),
    "label": str,
    "description": str,
    "default": Any,
    "options": list[Any],
    "minimum": float | None,
    "maximum": float | None,
    "secret": bool,
    "fixed_by": str | None,
    # An installed plugin's setting has these too.
    "position?": int,
    "section?": str,
    "placeholder?": str,
    "required?": bool,
    "option_labels?": OBJECT,
}
# Each is there while its built-in runs.
_SECTIONS = {
    "agent?": {"tool_calls": dict[str, int]},
    "appliance?": {"available": bool, "reason": str | None},
    "doctor?": {"safe_mode": bool},
    "healthcheck?": {"ok": bool, "checked_at": float | None},
    "memory": {
        "pending": int,
        "vectors": bool,
        "search?": str,
        "model?": str,
        "worker?": int | None,
        "cleaner_cache?": dict[str, float | None],
        "embedding_cache?": dict[str, float | None],
    },
    "models?": {"source": str | None, "tokens_today": int, "daily_tokens": int},
    "mqtt?": {"configured": bool, "connected": bool},
    "pluginmgr?": {"port": int | None},
    "webui?": {"address": str},
}

REPLIES: dict[str, Shape] = {
    "GET /me": _USER_KEYS | {"units": str, "time_zone": str | None, "utc_offset": str},
    "PATCH /me": _USER,
    "GET /users": {"users": [_USER]},
    "POST /users": {201: _USER},
    "PATCH /users/{id}": _USER,
    "DELETE /users/{id}": status("removed"),
    "GET /keys": {"keys": [Key]},
    "POST /keys": {201: {...: Key, "key": str}},
    "DELETE /keys/{id}": status("revoked"),
    "GET /pin": {"set": bool},
    "PUT /pin": {"set": bool},
    "GET /approvals": {"approvals": [Approval]},
    # If it is approved, whatever the request itself would have been answered with.
    "POST /approvals/{id}": (status("declined"), Any),
    "GET /audit": {"entries": [AuditEntry]},
    "DELETE /notices/{id}": status("dismissed"),
    "POST /clock/trust": {"time": str},
    "GET /status": {
        **status("running"),
        "uptime": int,
        "startedAt": str,
        "agents": int,
        "version": str,
        "sdk_version": str,
        "commit": str,
        "build_time": str,
        "demo": bool,
        "screens": [Screen],
        "notices": [Notice],
        **_SECTIONS,
    },
    "GET /settings": {
        "settings": OBJECT,
        "meta": ByName(_SETTING),
        "plugins": [str],
        "plugin_meta": ByName({"version": str, "description": str}),
        "disabled_plugins": [str],
    },
    "PUT /settings": status("ok"),
}
