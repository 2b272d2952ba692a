"""Sentences about rooms."""

import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from homeagent_edge.language.asking import call, confirm
from homeagent_edge.language.grammar import Grammar, Slots
from homeagent_edge.language.names import Place
from homeagent_edge.language.said import Said
from homeagent_edge.language.skill import Skill
from homeagent_edge.language.turn import Result, Turn, Understood
from homeagent_edge.text import names
from homeagent_edge.text.words import listed

_MAX_NAME = 4
_MAX_LISTED = 30


def _floor(said: Said, start: int, turn: Turn) -> Iterator[tuple[str, int]]:
    """ "Upstairs", "first floor", "level 2", or a floor that the home has."""
    floors = {names.fold(area.floor) for area in turn.names.areas if area.floor}
    for end in range(min(start + _MAX_NAME, len(said)), start, -1):
        part = said[start:end]
        words = part.words
        counted = len(words) == 2 and (
            (EN.is_a(words[1:], "level") and EN.is_a(words[:1], "which_level"))
            or (EN.is_a(words[:1], "level") and words[1].isdigit())
        )
        if counted or EN.is_a(words, "storey") or names.fold(part.text) in floors:
            yield part.text[:1].upper() + part.text[1:], end


EN = Grammar.of(Path(__file__).parent)


def _room(slots: Slots, key: str = "area") -> str | None:
    place: Place = slots.typed[key]
    return place.label if place.is_room else None


def _name(slots: Slots) -> str | None:
    """Speech and thumbs give no capitals."""
    said = slots["name"]
    if len(said) > _MAX_NAME or EN.holds(said.words, "not_name"):
        return None
    return string.capwords(said.text) if said.text.islower() else said.text


def _edit(room: str, **what: Any) -> Understood:
    return call("room_edit", {"room": room, **what})


def room_list(slots: Slots, turn: Turn) -> Result:
    within: Place = slots.typed["area"]
    rooms = [area.name for area in turn.names.areas if area.name in within.areas]
    return None if within.is_room else Understood(say=f"{listed(rooms, most=_MAX_LISTED)}.")


def room_floor_of(slots: Slots, turn: Turn) -> Result:
    if not (room := _room(slots)):
        return None
    floor = next(area.floor for area in turn.names.areas if area.name == room)
    unknown = f"{room} has no floor yet. Say, for example, “{room} is upstairs”."
    return Understood(say=f"The floor of {room} is {floor}." if floor else unknown)


def room_add(slots: Slots, _: Turn) -> Result:
    return _edit(name) if (name := _name(slots)) else None


def room_rename(slots: Slots, turn: Turn) -> Result:
    if not (room := _room(slots)) or not (name := _name(slots)):
        return None
    for other in turn.names.areas:
        if other.name != room and names.fold(other.name) == names.fold(name):
            question = f"There is already a room called {other.name}. Shall I merge {room} into it?"
            return confirm(question, _edit(room, merge_into=other.name))
    return _edit(room, name=name)


def room_merge(slots: Slots, _: Turn) -> Result:
    if not (room := _room(slots)) or not (into := _room(slots, "into")):
        return None
    question = f"Everything in {room} would move to {into}, for good. Shall I merge them?"
    return confirm(question, _edit(room, merge_into=into))


def room_remove(slots: Slots, turn: Turn) -> Result:
    if not (room := _room(slots)):
        return None
    inside = sorted(turn.names.devices[one].name for one in turn.names.within([room]))
    effect = f"{listed(inside)} would be in no room. " if inside else ""
    return confirm(f"{effect}Shall I remove the room {room}?", _edit(room, remove=True))


def room_floor(slots: Slots, _: Turn) -> Result:
    return _edit(room, floor=slots.typed["floor"]) if (room := _room(slots)) else None


def room_floor_named(slots: Slots, _: Turn) -> Result:
    room, floor = _room(slots), _name(slots)
    return _edit(room, floor=floor) if room and floor else None


def room_order(slots: Slots, _: Turn) -> Result:
    if not (room := _room(slots)):
        return None
    if "position" in slots.typed:
        return _edit(room, position=slots.typed["position"])
    return (
        _edit(room, **{slots.typed["where"]: other}) if (other := _room(slots, "other")) else None
    )


def room_device(slots: Slots, turn: Turn) -> Result:
    """ "Move the vacuum to the kitchen" asks for something else, and so does "move the music"."""
    device, room = slots.typed["device"], _room(slots)
    travels = device.kind in ("vacuum", "media_player") and "move" in turn.text.lower().split()
    return _edit(room, add_device=device.id) if room and not travels else None


SKILL = Skill(
    EN,
    [
        room_list,
        room_floor_of,
        room_add,
        room_rename,
        room_merge,
        room_remove,
        room_floor,
        room_floor_named,
        room_order,
        room_device,
    ],
    types={"floor": _floor},
)
