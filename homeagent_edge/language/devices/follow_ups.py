"""What a command leaves to the conversation: "it", "the hall too", "a bit more"."""

from msgspec.structs import replace

from ..errors import CannotError
from ..turn import Turn
from .changes import Change
from .clauses import Command
from .settings import kinds_meant, settings_for
from .targets import Target


def _is_it(target: Target) -> bool:
    return target.has("pronoun") and not target.says_where


def is_vague(command: Command) -> bool:
    """Whether it has "it" for a target, or none at all."""
    bare = not any(t.says_what or t.says_where or t.has("every") for t in command.targets)
    return bare or any(map(_is_it, command.targets))


def leans_on_topic(command: Command) -> bool:
    targets = [t for target in command.targets for t in (target, *target.excepted)]
    return is_vague(command) or any(t.has("pronoun") and not t.has("ambient") for t in targets)


def repeated(command: Command, turn: Turn, *, joined: bool) -> Command | None:
    """A clause with no change of its own takes the last one. `joined` is for a leading "and"."""
    before, change = turn.topic.change, command.change
    if before is None:
        return None
    if change.further:
        opened = before.open is not None and not before.amount
        direction = before.step or (opened and (1 if before.open else -1))
        size = change.size or ("small" if opened else "")
        again = Change(step=direction * change.further, aspect=before.aspect, size=size)
        return replace(command, change=again) if direction else None
    if change != Change() or not (command.also or joined) or before.locked is False:
        return None
    if not command.targets:
        return replace(command, change=before) if before.step else None
    targets = [_of_the_topic(target, turn, before) for target in command.targets]
    found = tuple(target for target in targets if target)
    return replace(command, change=before, targets=found) if len(found) == len(targets) else None


def _of_the_topic(target: Target, turn: Turn, change: Change) -> Target | None:
    """A bare room means the same sort of device as before, if that sort is known."""
    if target.things or target.name or target.has("everything") or _is_it(target):
        return target
    implied = change.implied_things()[0]
    thing = turn.topic.thing or (implied if _all_are(turn, implied) else "")
    return target.of(thing, plural=not target.words) if thing else None


def _all_are(turn: Turn, thing: str) -> bool:
    ids = turn.topic.devices
    return bool(ids) and turn.names.by_thing.get(thing, set()).issuperset(ids)


def after(earlier: Command, command: Command) -> Command:
    """Within one sentence, "it" is what the clause before was about."""
    lights = all(target.thing in ("light", "lamp") for target in earlier.targets)
    ambient = any(target.has("ambient") for target in command.targets)
    if (ambient and not (lights and command.change.aspect == "brightness")) or (
        command.change.locked and not command.targets
    ):
        return replace(command, targets=())
    targets: list[Target] = []
    for target in command.targets or [Target()]:
        targets += [target] if target.says_what or target.says_where else earlier.targets
    # "Turn it on and dim it" must dim a light that is still off.
    on = True if earlier.change.on and command.change.step else command.change.on
    return replace(command, change=replace(command.change, on=on), targets=tuple(targets))


def with_topic(command: Command, turn: Turn) -> Command | None:
    """Fill in "it". With no topic, only a change that says what it is for can go ahead."""
    change, ids = command.change, turn.topic.devices
    pointed = any(t.has("pronoun") and not t.has("ambient") for t in command.targets)
    if is_vague(command) and not pointed and not _follows(command, turn):
        tints = change.look.startswith("#") and command.verb
        says_what = change.aspect or tints or change.locked or change.said or change.play
        stands_alone = change.on is not False and says_what
        return replace(command, targets=()) if stands_alone else None
    if not ids and not turn.topic.about and is_vague(command):
        ids = _playing(change, turn)
    if any(target.has("plural", "both") for target in command.targets):
        ids = tuple(dict.fromkeys(turn.topic.earlier + ids))
    if not ids or (len(ids) != 2 and any(t.has("both") for t in command.targets)):
        return None
    targets: list[Target] = []
    for target in command.targets or [Target()]:
        excepted = tuple(replace(t, ids=ids) if _is_it(t) else t for t in target.excepted)
        if target.has("pronoun") and target.says_where:
            filled = _of_the_topic(target, turn, change)
        elif target.says_what or target.says_where or (target.has("every") and not _is_it(target)):
            filled = target
        else:
            filled = replace(target, ids=ids)
        if filled is None:
            return None
        targets.append(replace(filled, excepted=excepted))
    return replace(command, targets=tuple(targets))


def _playing(change: Change, turn: Turn) -> tuple[str, ...]:
    """Out of the blue, the "it" of "turn it down" and "pause it" is the music."""
    if not (change.said or change.aspect == "volume" or (change.step and not change.aspect)):
        return ()
    playing = [d for d in turn.names.devices.values() if d.state.get("playing")]
    near = [device for device in playing if device.area == turn.area] or playing
    return (near[0].id,) if len(near) == 1 else ()


def _follows(command: Command, turn: Turn) -> bool:
    """Whether a command with no target, or a "make it ...", goes on with the topic."""
    change, before = command.change, turn.topic.change or Change()
    devices = [device for id_ in turn.topic.devices if (device := turn.names.devices.get(id_))]
    if not devices or (change.locked and not command.targets):
        return False
    if change.action == "stop":
        return all(d.can_set("stop") or turn.names.kinds[d.kind].off for d in devices)
    if not (change.aspect or change.look or change.said or change.play):
        return True
    if _all_are(turn, "light") and not kinds_meant(change, turn.names):
        # "Warmer" is about the room, unless the talk was of the light's colour.
        tinted = before.look or before.aspect in ("color_temp", "temperature")
        return bool(tinted) or change.implied_things() == ("light",)
    try:
        return any(settings_for(device, change, turn.names) is not None for device in devices)
    except CannotError:
        return True
