"""Updates the OpenAPI description from the routes: `python -m tests.channels.webui.openapi`.

Paths, roles, queries and request bodies come from the running code. Summaries are written by hand
in the file itself, and are kept.
"""

import asyncio
import inspect
import json
import re
import sys
import tempfile
from pathlib import Path

import msgspec

from homeagent_edge import __version__
from homeagent_edge.channels.webui import page, site
from homeagent_edge.host.discovery import load
from homeagent_edge.sdk import Action, Area, Reply
from tests.support.hub import RunningHub

FILE = page.FOLDER / "openapi.json"

# These take no credentials, so the server answers them before the route table is asked.
OPEN = {
    ("GET", "/healthz"): None,
    ("POST", "/api/v1/login"): site.Login,
    ("POST", "/api/v1/logout"): None,
    ("GET", "/api/v1/setup"): None,
    ("POST", "/api/v1/setup"): site.FirstOwner,
    ("GET", "/api/v1/setup/restore"): None,
    ("POST", "/api/v1/setup/restore"): None,
    ("POST", "/api/v1/setup/reset"): site.NewPassword,
    ("GET", "/authority.crt"): None,
}
# Where the body or the query is read somewhere other than in the handler itself.
BODIES = {
    r"POST /api/v1/update": "homeagent_edge.upkeep.update.plugin:_Link",
    r"P\w+ /api/v1/drivers/esphome/devices.*": "device_drivers.esphome.configs:Config",
    r"P\w+ /api/v1/drivers/gpio/devices.*": "device_drivers.gpio.configs:Shape",
    r"P\w+ /api/v1/drivers/serial/devices.*": "device_drivers.serial.configs:SerialConfig",
    r"P\w+ .*/mqtt_discovery/devices.*": "device_drivers.mqtt_discovery.manual_devices:Described",
    r"P\w+ /api/v1/rules(/{id})?": "homeagent_edge.contracts.rules:Definition",
    r"P\w+ /api/v1/watches.*": "homeagent_edge.skills.rules.watches:Watch",
    r"POST /api/v1/plugins": "homeagent_edge.contracts.packages:InstallRequest",
    r"POST /api/v1/voice/(speak|.*/say)": "homeagent_edge.channels.voice.routes:_Speech",
    r"POST /api/v1/voice/.*/listen": "homeagent_edge.channels.voice.routes:_Prompt",
    r"PATCH /api/v1/voice/sites/.*": "homeagent_edge.channels.voice.routes:_Change",
}
QUERIES = {
    r"GET .*/history/(points|summary|last_change)": "homeagent_edge.skills.history.routes:_One",
    r"POST /api/v1/voice/turn": "homeagent_edge.channels.voice.routes:_Speaker",
}
REPLIES = {
    ("POST", "/api/v1/chat"): Reply,
    ("POST", "/api/v1/devices/{id}/set"): Action,
    ("PUT", "/api/v1/areas/{name}"): Area,
}


def _shape(route_name, handler, reader, listed):
    """The type that a handler gives to `request.json` or `request.options`."""
    for pattern, entry in listed.items():
        if re.fullmatch(pattern, route_name):
            return load(entry)
    handler = getattr(handler, "func", handler)  # of a partial
    source = inspect.getsource(handler)
    if found := re.search(rf"request\.{reader}\(([\w.\[\], |]+)\)", source):
        names = vars(sys.modules[handler.__module__]) | {"self": getattr(handler, "__self__", None)}
        return eval(found[1], names)
    return None


def _inline(shape):
    """One schema with no references, since plugins' private type names clash and may change."""
    (root,), parts = msgspec.json.schema_components([shape], ref_template="{name}")

    def expanded(node, seen=()):
        if isinstance(node, list):
            return [expanded(item, seen) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(name := node.get("$ref"), str):
            whole = {} if name in seen else {k: v for k, v in parts[name].items() if k != "title"}
            return expanded(whole, (*seen, name))
        # A discriminator names its choices by reference.
        return {key: expanded(value, seen) for key, value in node.items() if key != "discriminator"}

    return expanded(root)


def _json(shape):
    return {"content": {"application/json": {"schema": _inline(shape)}}}


def _operation(method, path, role, body, query):
    names = re.findall(r"{(\w+)}", path)
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in names
    ]
    if query:
        schema = _inline(query)
        parameters += [
            {"name": name, "in": "query", "required": name in schema["required"], "schema": value}
            for name, value in schema["properties"].items()
        ]
    reply = REPLIES.get((method, path))
    return {
        **({"x-least-role": role} if role else {"security": []}),
        **({"parameters": parameters} if parameters else {}),
        **({"requestBody": _json(body)} if body else {}),
        "responses": {
            "2XX": {"description": "Done", **(_json(reply) if reply else {})},
            "default": {"$ref": "#/components/responses/Error"},
        },
    }


def describe(hub):
    known = json.loads(FILE.read_text())["paths"] if FILE.exists() else {}
    operations = {key: _operation(*key, None, body, None) for key, body in OPEN.items()}
    for method, path, route in hub.hub.kernel.router.routes():
        body = _shape(f"{method} {path}", route.handler, "json", BODIES)
        query = _shape(f"{method} {path}", route.handler, "options", QUERIES)
        role = None if path.startswith(site.HOOKS) else route.role.value
        operations[method, path] = _operation(method, path, role, body, query)
    paths = {}
    for method, path in sorted(operations, key=lambda key: key[::-1]):
        summary = known.get(path, {}).get(method.lower(), {}).get("summary", "")
        paths.setdefault(path, {})[method.lower()] = {"summary": summary} | operations[method, path]
    error = {"type": "object", "properties": {"error": {"type": "string"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "HomeAgent Edge", "version": __version__},
        "security": [{"key": []}, {"session": []}],
        "components": {
            "securitySchemes": {
                "key": {"type": "http", "scheme": "bearer"},
                "session": {"type": "apiKey", "in": "cookie", "name": "homeagent_session"},
            },
            "responses": {
                "Error": {
                    "description": "The cause, in words",
                    "content": {"application/json": {"schema": error}},
                }
            },
        },
        "paths": paths,
    }


def write(description):
    """An operation to a line, so that a change is easy to read."""
    paths = ",\n".join(
        f"{json.dumps(path)}: {{\n"
        + ",\n".join(f"  {json.dumps(m)}: {json.dumps(o)}" for m, o in operations.items())
        + "}"
        for path, operations in description["paths"].items()
    )
    head = json.dumps({key: value for key, value in description.items() if key != "paths"})
    FILE.write_text(f'{head[:-1]}, "paths": {{\n{paths}\n}}}}\n')


async def main():
    with tempfile.TemporaryDirectory() as folder:
        await (hub := RunningHub(Path(folder) / "data")).start()
        try:
            write(describe(hub))
        finally:
            await hub.stop()


if __name__ == "__main__":
    asyncio.run(main())
