"""The tools through which models and the local parser reach devices."""

from typing import Any

from ..sdk import Origin, Role, Tool
from .service import Home

_FLAG = {"type": "boolean"}
_PERCENT = {"type": "number", "description": "percent"}
_SET_PARAMETERS = {
    "type": "object",
    "properties": {
        "device": {"type": "string", "description": "name or id"},
        "on": _FLAG,
        "brightness": _PERCENT,
        "color": {"type": "string", "description": "#rrggbb"},
        "color_temp": {"type": "number", "description": "kelvin"},
        "open": _FLAG,
        "position": _PERCENT,
        "stop": _FLAG,
        "locked": _FLAG,
        "pulse": {"type": "boolean", "description": "press an opener"},
        "speed": _PERCENT,
        "target_temperature": {"type": "number", "description": "Celsius"},
        "mode": {"type": "string"},
    },
    "required": ["device"],
}
_WHY_PARAMETERS = {
    "type": "object",
    "properties": {
        "device": {"type": "string"},
        "property": {"type": "string"},
        "to": {"type": "boolean", "description": "the last change to this value"},
    },
    "required": ["device"],
}


def device_tools(home: Home) -> list[Tool]:
    async def find(arguments: dict[str, Any], origin: Origin) -> str:
        query = arguments.get("query")
        found = home.lookup.matching(query) if query else home.devices()
        return home.lookup.listing(found, "narrow the query")

    async def change(arguments: dict[str, Any], origin: Origin) -> object:
        device = home.find(arguments["device"], origin.area)
        changes = {name: value for name, value in arguments.items() if name != "device"}
        return await home.set(device.id, changes, origin)

    async def undo(arguments: dict[str, Any], origin: Origin) -> str:
        return await home.undoer.undo_latest(origin)

    async def why(arguments: dict[str, Any], origin: Origin) -> str:
        device = home.find(arguments["device"], origin.area)
        name, to = arguments.get("property", ""), arguments.get("to")
        return (await home.why(device, origin.actor, name, to)).text

    query = {"type": "object", "properties": {"query": {"type": "string"}}}
    return [
        Tool(
            "device_find",
            "Look up devices and their state by name, room or kind.",
            find,
            query,
            read_only=True,
            parallel_safe=True,
            no_memory=True,
        ),
        Tool(
            "device_set",
            "Change one device. Give only what should change.",
            change,
            _SET_PARAMETERS,
            parallel_safe=True,
            no_memory=True,
        ),
        Tool("device_undo", "Undo the last change in this conversation.", undo, no_memory=True),
        Tool(
            "device_why",
            "Say who or which rule last changed a device, and when.",
            why,
            _WHY_PARAMETERS,
            read_only=True,
            parallel_safe=True,
            on_demand=True,
            role=Role.MEMBER,
            no_memory=True,
        ),
    ]
