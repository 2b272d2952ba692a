"""The tools through which models and sentences manage rooms."""

from functools import partial
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from homeagent_edge.sdk import Area, ConflictError, DeniedError, Origin, Role, Tool, typed_tool
from homeagent_edge.text import names
from homeagent_edge.text.words import listed

from .area_editor import AreaChange
from .service import Home


class RoomEdit(Struct, forbid_unknown_fields=True):
    """One thing is done: the first that is given after `room`, or else the room is made."""

    room: str
    remove: bool = False
    merge_into: str = ""
    add_device: str = ""
    position: Literal["first", "last"] | None = None
    before: str = ""
    after: str = ""
    name: str | UnsetType = UNSET
    floor: str | UnsetType | None = UNSET


def area_tool(home: Home) -> Tool:
    about = (
        "Make a room, give it a new name or a floor, remove it, merge it into another, move a"
        " device into it, or list it first, last, or before or after another."
    )
    options = {"on_demand": True, "no_memory": True, "role": Role.MEMBER}
    return typed_tool("room_edit", about, partial(_edit, home), RoomEdit, None, **options)


async def _edit(home: Home, asked: RoomEdit, origin: Origin) -> str:
    if not origin.may_act:
        raise DeniedError("this request may not change devices, so it may not change rooms")
    editor = home.area_editor
    if asked.add_device:
        return await _move(home, asked, origin)
    if not (asked.remove or asked.merge_into or asked.position or asked.before or asked.after):
        return await _change(home, asked, origin)
    room = editor.get(asked.room).name
    if asked.remove:
        await editor.remove(room, origin)
        said = f"Removed the room {room}."
    elif asked.merge_into:
        said = f"{room} is now part of {(await editor.merge(room, asked.merge_into, origin)).name}."
    else:
        order = [area.name for area in home.registry.rooms_on_home() if area.name != room]
        beside, after = asked.before or asked.after, bool(asked.after or asked.position == "last")
        if beside and (beside := editor.get(beside).name) == room:
            raise ConflictError(f"{room} cannot be listed next to itself")
        order.insert(order.index(beside) + after if beside else len(order) * after, room)
        await editor.order(order)
        said = f"The rooms are now listed as {listed(order)}."
    home.on_undo(origin, None)
    return said


async def _change(home: Home, asked: RoomEdit, origin: Origin) -> str:
    editor, change = home.area_editor, AreaChange(asked.name, asked.floor)
    old = None if change == AreaChange() else editor.get(asked.room)
    new = await (
        editor.change(old.name, change, origin)
        if old
        else editor.add(AreaChange(asked.room), origin)
    )

    async def undo(by: Origin) -> str:
        used = not old and any(device.area == new.name for device in home.registry.devices())
        if home.area(new.name) != new or used:
            raise ConflictError(f"{new.name} has been changed since, so I left it")
        if not old:
            return f"Removed the room {(await editor.remove(new.name, by)).name}."
        await editor.change(new.name, AreaChange(old.name, old.floor, old.aliases), by)
        return f"{old.name} is back as it was."

    home.on_undo(origin, undo)
    return _told(old, new)


def _told(old: Area | None, new: Area) -> str:
    if not old:
        return f"Added the room {new.name}."
    if old.name == new.name:
        return f"The floor of {new.name} is now {new.floor or 'not set'}."
    also = names.fold(old.name) != names.fold(new.name)
    return f"{old.name} is now called {new.name}." + " It still answers to the old name." * also


async def _move(home: Home, asked: RoomEdit, origin: Origin) -> str:
    device = home.find(asked.add_device, origin.area, origin.actor)
    moved = await home.area_editor.move_device(device.id, asked.room, origin)

    async def undo(by: Origin) -> str:
        await home.area_editor.move_device(device.id, device.area, by)
        return f"{device.name} is back in {device.area or 'no room'}."

    home.on_undo(origin, undo)
    return f"{device.name} is now in {moved.area or 'no room'}."
