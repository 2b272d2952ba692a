"""The tools through which models and the local parser reach devices."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from homeagent_edge.sdk import Origin, Property, Role, Tool, typed_tool
from homeagent_edge.sdk.typed_tools import NoArguments

from .service import Home

_JSON_TYPES = {"boolean": "boolean", "number": "number", "json": "object"}
_UNITS = {"%": "percent", "K": "kelvin", "°C": "Celsius"}


def set_parameters(home: Home) -> dict[str, Any]:
    """What the kinds in this home take. A device's other properties are let through too."""
    properties: dict[str, Any] = {"device": {"type": "string", "description": "name or id"}}
    in_use = {device.kind for device in home.devices()}
    for kind in home.kinds():
        for item in kind.properties if kind.name in in_use else ():
            if item.settable:
                properties.setdefault(item.name, _schema(item))
    if any(device.can_set("pulse") for device in home.devices()):
        properties["pulse"] = {"type": "boolean", "description": "press an opener"}
    if "brightness" in properties:
        properties["transition"] = {"type": "number", "description": "seconds of fade"}
    return {"type": "object", "properties": properties, "required": ["device"]}


def _schema(item: Property) -> dict[str, str]:
    about = "#rrggbb" if item.type == "color" else _UNITS.get(item.unit, item.unit)
    about = about or ", ".join(item.choices)
    schema = {"type": _JSON_TYPES.get(item.type, "string")}
    return schema | {"description": about} if about else schema


class _Search(Struct):
    query: str = ""


class _Why(Struct):
    device: str
    property: str = ""
    to: Annotated[bool, Meta(description="the last change to this value")] | None = None


def set_tool(home: Home, parameters: dict[str, Any]) -> Tool:
    async def change(arguments: dict[str, Any], origin: Origin) -> object:
        device = home.find(arguments["device"], origin.area, origin.actor)
        changes = {name: value for name, value in arguments.items() if name != "device"}
        return await home.set(device.id, changes, origin)

    about = "Change one device. Give only what should change."
    return Tool("device_set", about, change, parameters, parallel_safe=True, no_memory=True)


def device_tools(home: Home) -> list[Tool]:
    async def find(asked: _Search, origin: Origin) -> str:
        viewer = origin.actor
        found = home.lookup.matching(asked.query, viewer) if asked.query else home.devices(viewer)
        return home.lookup.listing(found, "narrow the query")

    async def undo(asked: NoArguments, origin: Origin) -> str:
        return await home.undoer.undo_latest(origin)

    async def why(asked: _Why, origin: Origin) -> str:
        device = home.find(asked.device, origin.area)
        return (await home.why(device, origin.actor, asked.property, asked.to)).text

    return [
        typed_tool(
            "device_find",
            "Look up devices and their state by name, room or kind.",
            find,
            _Search,
            read_only=True,
            parallel_safe=True,
            no_memory=True,
        ),
        typed_tool(
            "device_undo",
            "Undo the last change in this conversation.",
            undo,
            NoArguments,
            no_memory=True,
        ),
        typed_tool(
            "device_why",
            "Say who or which rule last changed a device, and when.",
            why,
            _Why,
            read_only=True,
            parallel_safe=True,
            on_demand=True,
            role=Role.MEMBER,
            no_memory=True,
        ),
    ]
