"""What each route's handler declares.

Its docstring is the summary, and perhaps a paragraph more. The types that it gives to
`request.json` and `request.options` are the body and the query. Its replies are in `replies`.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from homeagent_edge.app import Hub
from homeagent_edge.channels.voice import routes as voice_routes
from homeagent_edge.channels.webui.https import Https
from homeagent_edge.channels.webui.site import Dispatcher
from homeagent_edge.contracts.http import HOOKS, MAX_BODY_BYTES
from homeagent_edge.host.discovery import load

from .owners import owner_of
from .replies import REPLIES
from .schemas import Schema, Schemas
from .shapes import Media, Shape
from .source import names_in

# Where the body or the query is read somewhere other than in the handler itself.
_BODIES: dict[str, Shape] = {
    r"POST /mcp": "homeagent_edge.channels.mcp.wire:Envelope",
    r"POST .*/models/sources/.*/test": "homeagent_edge.agent.models.sources:SourceForm",
    r"POST /api/v1/update": "homeagent_edge.upkeep.update.plugin:_Link",
    r"P\w+ /api/v1/drivers/esphome/devices.*": "device_drivers.esphome.configs:Config",
    r"P\w+ /api/v1/drivers/gpio/devices.*": "device_drivers.gpio.configs:Shape",
    r"P\w+ /api/v1/drivers/serial/devices.*": "device_drivers.serial.configs:SerialConfig",
    r"P\w+ .*/mqtt_discovery/devices.*": "device_drivers.mqtt_discovery.manual_devices:Described",
    r"P\w+ /api/v1/rules(/{id})?": "homeagent_edge.contracts.rules:Definition",
    r"P\w+ /api/v1/watches.*": "homeagent_edge.skills.rules.watches:Watch",
    r"POST /api/v1/plugins": "homeagent_edge.contracts.packages:InstallRequest",
    r"POST /api/v1/login": "homeagent_edge.channels.webui.site:Login",
    r"POST /api/v1/setup": "homeagent_edge.channels.webui.site:FirstOwner",
    r"POST /api/v1/setup/reset": "homeagent_edge.channels.webui.site:NewPassword",
}
_QUERIES: dict[str, Shape] = {
    r"GET .*/history/(points|summary|last_change)": "homeagent_edge.skills.history.routes:_One",
    r"POST .*/restore": {"name?": str, "stick?": str},
}
_HEADERS = {
    "GET /api/v1/chat/events": ("Last-Event-ID",),
    "POST /api/v1/backups/restore": ("X-Passphrase",),
    "POST /api/v1/setup/restore": ("X-Passphrase", "X-Setup-Code"),
}
# The body is a file, or may be.
_FILES = {
    r"POST /api/v1/voice/(turn|transcribe)": "audio/wav",
    r"POST /api/v1/memory/import": "application/jsonl",
    r"POST /api/v1/(plugins|update|knowledge/upload|\w+/restore)": "application/octet-stream",
}


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    owner: str
    role: str | None
    """None where it takes no credentials."""
    summary: str
    details: str
    body: Shape
    query: Shape
    headers: tuple[str, ...]
    replies: dict[int | str, Shape]
    source: str

    def query_keys(self, schemas: Schemas) -> Iterator[tuple[str, bool, Schema]]:
        """Each with whether it is required."""
        query = schemas.resolved(schemas.of(self.query)) if self.query else {}
        for name, schema in query.get("properties", {}).items():
            # Memory's routes share one class, of which each reads a few keys.
            if self.owner != "memory" or re.search(rf"\.{name}\b", self.source):
                yield name, name in query["required"], schema


def _function(handler: Callable[..., Any]) -> Any:
    if not isinstance(handler, partial):
        return handler
    if handler.func.__qualname__ == "VoicePlugin._route":  # it imports its handlers late
        return getattr(voice_routes, handler.args[0])
    return handler.func


def _read_with(reader: str, route: str, function: Any, listed: dict[str, Shape]) -> Shape:
    for pattern, entry in listed.items():
        if re.fullmatch(pattern, route):
            return load(entry) if isinstance(entry, str) else entry
    if found := re.search(rf"request\.{reader}\(([\w.\[\], |]+)\)", inspect.getsource(function)):
        own = {"self": getattr(function, "__self__", None)}
        return eval(found[1], names_in(function.__module__) | own)
    return None


def _body(route: str, function: Any) -> Shape:
    form = _read_with("json", route, function, _BODIES)
    files = [Media(kind) for pattern, kind in _FILES.items() if re.fullmatch(pattern, route)]
    return tuple(filter(None, (form, *files))) if files else form


def _query(route: str, function: Any) -> Shape:
    texts = re.findall(r'request\.query\.get\("(\w+)"', inspect.getsource(function))
    return _read_with("options", route, function, _QUERIES) or {f"{key}?": str for key in texts}


def _replies(route: str) -> dict[int | str, Shape]:
    if (reply := REPLIES.get(route.replace(" /api/v1", " "))) is None:
        raise SystemExit(f"Describe the reply of {route} in docgen/replies")
    by_status = isinstance(reply, dict) and any(isinstance(key, int) for key in reply)
    return dict(reply) if by_status else {200: reply}


def _operation(method: str, path: str, handler: Any, role: str | None, limit: int) -> Operation:
    route, function = f"{method} {path}", _function(handler)
    summary, _, details = (inspect.getdoc(function) or "").partition("\n\n")
    if not summary:
        raise SystemExit(f"{function.__qualname__} needs a docstring, as the summary of {route}")
    if limit != MAX_BODY_BYTES:
        power = (limit.bit_length() - 1) // 10
        details += f" The body may have {limit / 1024**power:.3g} {' KMG'[power]}iB."
    driver = re.match(r"/api/v1/drivers/(\w+)", path)
    return Operation(
        method,
        path,
        driver[1] if driver else owner_of(function.__module__),
        None if path.startswith(HOOKS) else role,
        " ".join(summary.split()).removesuffix("."),
        " ".join(details.split()),
        _body(route, function),
        _query(route, function),
        _HEADERS.get(route, ()),
        _replies(route),
        inspect.getsource(function),
    )


def operations(hub: Hub) -> list[Operation]:
    table = hub.kernel.router.routes()
    found = [_operation(m, path, it.handler, it.role.value, it.max_body) for m, path, it in table]
    https: Https = next(it.handler for _, path, it in table if path == "/api/v1/https").__self__  # type: ignore[attr-defined]
    for (method, path), handler in Dispatcher(https._sdk, https).open.items():
        found.append(_operation(method, path, handler, None, MAX_BODY_BYTES))
    if gone := REPLIES.keys() - {f"{it.method} {it.path.removeprefix('/api/v1')}" for it in found}:
        raise SystemExit(f"docgen/replies describes what is no route: {', '.join(sorted(gone))}")
    order = "GET", "POST", "PUT", "PATCH", "DELETE"
    return sorted(found, key=lambda it: (it.path, order.index(it.method)))
