"""Sentences about scenes."""

import functools
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.scenes import SCENES, Scene
from homeagent_edge.language.asking import call, confirm
from homeagent_edge.language.devices.commands import is_asking
from homeagent_edge.language.devices.resolve import AmbiguousError, select
from homeagent_edge.language.devices.targets import parse_targets
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Grammar, Slots
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said
from homeagent_edge.language.skill import Skill
from homeagent_edge.language.turn import Result, Turn, Understood
from homeagent_edge.language.words import listing

EN = Grammar.of(Path(__file__).parent)
_MAX_NAME = 5


class _Placed(Struct, frozen=True):
    scene: Scene
    place: str
    inside: bool
    outside: list[str]
    """The names of the scene's devices that are elsewhere."""


def scene(_: Slots, turn: Turn) -> Result:
    found = None if is_asking(turn.phrases) else _named(request(turn), turn)
    if not found:
        return None
    return replace(call("scene_activate", {"name": found.name}), step={"scene": found.name})


def _named(said: Said, turn: Turn) -> Scene | None:
    """The scene that these words ask for, as in "start the reading scene"."""
    scenes = turn.sdk.services.get(SCENES)
    for slots in _readings("scene_activate", said):
        name = slots["name"]
        taken = name.words in turn.names.named or name.words in turn.names.places
        if (not taken or "scene" in said.words) and (scene := scenes.named(name.text)):
            return scene
    placed = _in_place(said, turn)
    return placed.scene if placed and placed.inside and not placed.outside else None


@functools.lru_cache(maxsize=32)  # every sentence is tried for a scene first
def _readings(frame: str, said: Said) -> list[Slots]:
    return list(EN.match(frame, said))


def _in_place(said: Said, turn: Turn) -> _Placed | None:
    """A scene and a room or floor. The scene may reach beyond that, or miss it."""
    scenes, names = turn.sdk.services.get(SCENES), turn.names
    for slots in _readings("scene_in_place", said):
        where = slots["place"].words
        if where in names.places and (scene := scenes.named(slots["name"].text)):
            place = names.place(where)
            devices = [names.devices[c.device] for c in scene.commands if c.device in names.devices]
            outside = [device.name for device in devices if device.area not in place.areas]
            return _Placed(scene, place.label, len(outside) < len(devices), outside)
    return None


def scene_beyond(slots: Slots, turn: Turn) -> Result:
    if not (placed := _in_place(slots["text"], turn)) or not placed.outside:
        return None
    name = placed.scene.name
    if not placed.inside:
        return Understood(say=f"“{name}” has nothing in {placed.place}, so I changed nothing.")
    question = f"“{name}” also changes {listing(placed.outside)}. Shall I start it?"
    return confirm(question, call("scene_activate", {"name": name}))


def scene_list(slots: Slots, _: Turn) -> Result:
    return call("scene_list", {"name": slots["name"].text} if slots else {})


def scene_save(slots: Slots, turn: Turn) -> Result:
    name, what = slots["name"], slots.get("what", Said())
    if len(name) > _MAX_NAME or EN.holds(name.words, "not_scene"):
        return None
    if request(turn).words[0] == "remember" and what.trimmed(EN["as_it_is"]).words:
        return None
    try:
        scope = _scope(what, turn)
    except (AmbiguousError, CannotError):
        return Understood(say="I can't tell which devices to save. Name a room, or each one.")
    return None if scope is None else call("scene_save", {"name": name.text, **scope})


def scene_delete(slots: Slots, turn: Turn) -> Result:
    name = slots["name"]
    meant = "scene" in request(turn).words or turn.sdk.services.get(SCENES).named(name.text)
    if not meant or "scene" in name.words or EN.is_a(name.words[:1], "the"):
        return None
    return call("scene_delete", {"name": name.text})


def scene_unknown(slots: Slots, turn: Turn) -> Result:
    name = slots["name"]
    if len(name) > 2 or "scene" in name.words or turn.sdk.services.get(SCENES).named(name.text):
        return None
    return Understood(say=f"I have no scene called “{name.text}”.")


def _scope(said: Said, turn: Turn) -> dict[str, Any] | None:
    said = said.trimmed(EN["as_it_is"])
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


SKILL = Skill(EN, [scene, scene_beyond, scene_list, scene_save, scene_delete, scene_unknown])
