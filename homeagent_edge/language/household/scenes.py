"""Sentences about scenes."""

import functools
from typing import Any

from msgspec import Struct

from homeagent_edge.contracts.scenes import SCENES, Scene

from ..resolve import AmbiguousError, CannotError, select
from ..targets import parse_targets
from ..turn import Result, Turn, Understood
from ..words import listing
from .asking import call, confirm, is_off
from .grammar import Slots, grammar
from .said import Said, request

_MAX_NAME = 5


class _Placed(Struct, frozen=True):
    scene: Scene
    place: str
    inside: bool
    outside: list[str]
    """The names of the scene's devices that are elsewhere."""


def scene_named(said: Said, turn: Turn) -> Scene | None:
    """The scene that these words ask for, as in "start the reading scene"."""
    scenes = turn.sdk.services.find(SCENES)
    if not scenes or not scenes.all():
        return None
    for slots in _readings("scene_activate", said):
        name = slots["name"]
        taken = name.words in turn.names.named or name.words in turn.names.places
        if (not taken or "scene" in said.words) and (scene := scenes.named(name.text)):
            return scene
    placed = _in_place(said, turn)
    return placed.scene if placed and placed.inside and not placed.outside else None


@functools.lru_cache(maxsize=32)  # every sentence is tried for a scene first
def _readings(frame: str, said: Said) -> list[Slots]:
    return list(grammar().match(frame, said))


def _in_place(said: Said, turn: Turn) -> _Placed | None:
    """A scene and a room or floor. The scene may reach beyond that, or miss it."""
    scenes, names = turn.sdk.services.find(SCENES), turn.names
    for slots in _readings("scene_in_place", said):
        where = slots["place"].words
        if scenes and where in names.places and (scene := scenes.named(slots["name"].text)):
            place = names.place(where)
            devices = [names.devices[c.device] for c in scene.commands if c.device in names.devices]
            outside = [device.name for device in devices if device.area not in place.areas]
            return _Placed(scene, place.label, len(outside) < len(devices), outside)
    return None


def _ask_beyond(placed: _Placed) -> Understood:
    name = placed.scene.name
    if not placed.inside:
        return Understood(say=f"“{name}” has nothing in {placed.place}, so I changed nothing.")
    question = f"“{name}” also changes {listing(placed.outside)}. Shall I start it?"
    return confirm(question, call("scene_activate", {"name": name}))


def read_scene_question(turn: Turn) -> Result:
    if (slots := grammar().first("scene_list", request(turn))) is None:
        return None
    return _call("scene_list", {"name": slots["name"].text} if slots else {}, turn)


def read_scene_change(turn: Turn) -> Result:
    known, said = grammar(), request(turn)
    if (placed := _in_place(said, turn)) and placed.outside:
        return _ask_beyond(placed)
    for slots in known.match("scene_save", said):
        name = slots["name"]
        if len(name) > _MAX_NAME or known.holds(name.words, "not_scene"):
            continue
        if said.words[0] == "remember" and slots.get("what", Said()).trimmed("as_it_is").words:
            continue
        try:
            if (scope := _scope(slots.get("what", Said()), turn)) is not None:
                return _call("scene_save", {"name": name.text, **scope}, turn)
        except (AmbiguousError, CannotError):
            return Understood(say="I can't tell which devices to save. Name a room, or each one.")
    scenes = turn.sdk.services.find(SCENES)
    for slots in known.match("scene_delete", said):
        name = slots["name"]
        meant = "scene" in said.words or (scenes and scenes.named(name.text))
        if meant and "scene" not in name.words and not known.is_a(name.words[:1], "the"):
            return _call("scene_delete", {"name": name.text}, turn)
    for slots in known.match("scene_activate", said) if "scene" in said.words else ():
        name = slots["name"]
        if known.find("activate", said.words) and len(name) <= 2 and "scene" not in name.words:
            if scenes and not scenes.named(name.text):
                return Understood(say=f"I have no scene called “{name.text}”.")
            return None if scenes else is_off("scenes")
    return None


def _scope(said: Said, turn: Turn) -> dict[str, Any] | None:
    said = said.trimmed("as_it_is")
    targets = parse_targets(said.phrases(turn.names))
    if targets is None:
        return None
    targets = tuple(t for t in targets if t.says_what or t.places or t.has("everywhere"))
    if not targets:
        return {}
    if len(targets) == 1 and not (targets[0].things or targets[0].name or targets[0].excepted):
        places = [turn.names.place(words).areas for words in targets[0].places]
        if not places and not targets[0].words and not targets[0].has("here"):
            return {"everywhere": True}
        if len(places) == 1 and len(places[0]) == 1 and not targets[0].words:
            return {"area": min(places[0])}
    found = [
        device.id
        for target in targets
        for device in select(
            target if target.says_what else target.of("light"),
            turn.names,
            lambda device: any(map(device.can_set, device.properties)),
            turn.area,
        ).devices
    ]
    return {"devices": found}


def _call(tool: str, arguments: dict[str, Any], turn: Turn) -> Understood:
    return call(tool, arguments) if turn.sdk.services.find(SCENES) else is_off("scenes")
