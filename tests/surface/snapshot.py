"""The whole public surface as lines. `released.txt` holds those that have been promised."""

import json
import re
from pathlib import Path

import click
import msgspec

from homeagent_edge.hmapdev.project import Options
from homeagent_edge.sdk import Role
from homeagent_edge.sdk._hub.installed import BASELINE, GRANTABLE, InstalledManifest
from homeagent_plugin.calls import CALLS
from tests.surface import product
from tests.surface.lines import BY_NAME, Input, line
from tests.surface.python_names import python_lines

FILE = Path(__file__).with_name("released.txt")
STREAMS = {"/api/v1/chat/events"}


def released():
    return [text for text in FILE.read_text().splitlines() if not text.startswith("#")]


def _choices(schema, parts):
    if reference := schema.get("$ref"):
        return _choices(parts[reference.rpartition("/")[2]], parts)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return [choice for option in options for choice in _choices(option, parts)]
    return [schema]


def _types(schema):
    if "enum" in schema:
        return {json.dumps(value) for value in schema["enum"]}
    kind = schema.get("type", [])
    kinds = {kind} if isinstance(kind, str) else set(kind)
    return kinds | {"integer"} if "number" in kinds else kinds


def fields(*schemas, parts=None, prefix=""):
    """The fields of JSON schemas, nested ones as `outer.inner` or `list[].inner`."""
    choices = [choice for schema in schemas for choice in _choices(schema, parts)]
    objects = [choice for choice in choices if "properties" in choice]
    for key in dict.fromkeys(key for it in objects for key in it["properties"]):
        inner = [it["properties"][key] for it in objects if key in it["properties"]]
        types = {kind for it in inner for one in _choices(it, parts) for kind in _types(one)}
        needed = all(key in it.get("required", ()) for it in objects)
        yield Input(prefix + key, "|".join(sorted(types)), "" if needed else "...")
        yield from fields(*inner, parts=parts, prefix=f"{prefix}{key}.")
    if items := [it["items"] for it in choices if isinstance(it.get("items"), dict)]:
        yield from fields(*items, parts=parts, prefix=prefix.removesuffix(".") + "[].")


def _schema(holder):
    return holder.get("content", {}).get("application/json", {}).get("schema", {})


async def _routes(hub):
    for (method, path), route in product.routes().items():
        query = [it for it in route.get("parameters", ()) if it["in"] == "query"]
        inputs = [Input(f"?{it['name']}", default="" if it["required"] else "...") for it in query]
        inputs += fields(_schema(route.get("requestBody", {})))
        least = Role(route.get("x-least-role", "guest"))
        traits = [role.value for role in Role if role.covers(least)]
        traits += [] if "x-least-role" in route else ["anyone"]
        reply = [it.name for it in fields(_schema(route["responses"]["2XX"]))]
        if method == "GET" and "{" not in path and path not in STREAMS:
            status, body = await hub.request("GET", f"/../..{path}")
            reply += list(body) if status == 200 and isinstance(body, dict) else []
            if path == "/api/v1/devices":
                reply += [f"devices[].{key}" for key in body["devices"][0]]
        name = f"{method} {re.sub(r'{.*?}', '{}', path)}"
        yield line(name, [BY_NAME, *inputs] if inputs else [], traits + [f".{it}" for it in reply])


def _flag_default(option):
    if option.required:
        return ""
    return repr(option.default) if type(option.default) in (int, str) else "..."


def _commands():
    for name, command in product.commands().items():
        arguments = [it for it in command.params if isinstance(it, click.Argument)]
        inputs = [Input(it.name, default="" if it.required else "...") for it in arguments]
        inputs += [BY_NAME] + [
            Input(flag, "flag" if it.is_flag else "value", _flag_default(it))
            for flag, it in product.flags(command).items()
        ]
        yield line(f"command {name.replace(' ', '.')}", inputs if inputs != [BY_NAME] else [])


def _for_plugins():
    for call in CALLS:
        defaults = {key: json.dumps(value) for key, value in call.defaults.items()}
        inputs = [Input(key, default=defaults.get(key, "")) for key in call.params]
        traits = {"method": call.method, "needs": call.permission, "gives": call.result}
        yield line(f"call {call.name}", inputs, [f"{k}:{v or '-'}" for k, v in traits.items()])
    for name in BASELINE | GRANTABLE:
        yield line(f"permission {name}", traits=["baseline" if name in BASELINE else ""])
    for name, shape in (("plugin.json", InstalledManifest), ("plg.json", Options)):
        schema = msgspec.json.schema(shape)
        yield line(f"file {name}", [BY_NAME, *fields(schema, parts=schema["$defs"])])


async def current(hub):
    """`hub` runs every built-in, and has a device."""
    lines = [*python_lines(hub.sdk), *_for_plugins(), *_commands()]
    lines += [text async for text in _routes(hub)]
    lines += [f"variable {name}" for name in product.variables()]
    lines += [f"topic {name}" for name in product.topics()]
    for name in product.STREAMED_EVENTS | product.PLUGIN_EVENTS:
        audiences = {"stream": product.STREAMED_EVENTS, "plugins": product.PLUGIN_EVENTS}
        lines.append(line(f"event {name}", traits=[k for k, v in audiences.items() if name in v]))
    for key, meta in (await hub.api("GET", "/settings"))["meta"].items():
        lines.append(line(f"setting {key}", traits=[meta["type"], *meta["options"]]))
    for tool in (await hub.api("GET", "/tools"))["tools"]:
        inputs = list(fields(tool["parameters"], parts=tool["parameters"].get("$defs")))
        lines.append(line(f"tool {tool['name']}", [BY_NAME, *inputs] if inputs else []))
    return sorted(lines, key=lambda text: (text.split()[0] * text[0].islower(), text.split()[1]))
