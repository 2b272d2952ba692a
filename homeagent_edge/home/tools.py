"""The tools through which models and the local parser reach devices."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from homeagent_edge.sdk import Origin, Role, Tool, typed_tool
from homeagent_edge.sdk.typed_tools import NoArguments

from .service import Home

_FLAG = {"type": "boolean"}
_PERCENT = {"type": "number", "description": "percent"}
# Written out, since it also takes whatever other properties a device has.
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


class _Search(Struct):
    query: str = ""


class _Why(Struct):
    device: str
    property: str = ""
    to: Annotated[bool, Meta(description="the last change to this value")] | None = None


def device_tools(home: Home) -> list[Tool]:
    async def find(asked: _Search, origin: Origin) -> str:
        found = home.lookup.matching(asked.query) if asked.query else home.devices()
        return home.lookup.listing(found, "narrow the query")

    async def change(arguments: dict[str, Any], origin: Origin) -> object:
        device = home.find(arguments["device"], origin.area)
        changes = {name: value for name, value in arguments.items() if name != "device"}
        return await home.set(device.id, changes, origin)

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
        Tool(
            "device_set",
            "Change one device. Give only what should change.",
            change,
            _SET_PARAMETERS,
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
