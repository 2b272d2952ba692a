"""From commands to tool calls."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.sdk import Device, DeviceKind, Kind, ToolCall

from ..errors import CannotError
from ..names import Names
from ..turn import Pending, Topic, Understood
from ..vocabulary import kind_thing
from ..words import listing
from .changes import Change, Settings
from .clauses import Command
from .facts import spoken
from .resolve import Able, AmbiguousError, Selection, fitting, left_out, select
from .settings import kinds_meant, settings_for, settings_for_later
from .targets import Target

_MAX_NAMED = 3
_HERE = Target(flags=frozenset({"here"}))
_ASK_FOR = {"color": "Which colour?", "color_temp": "Warmer or cooler?"}


class Resolved(Struct, frozen=True):
    """What one change to one target comes to, by device id, as things stand now."""

    settings: dict[str, Settings]
    spared: list[Device]
    unable: list[Device]
    reasons: list[str] = []
    """Why some of several were left as they are."""


def resolve(
    change: Change, target: Target, names: Names, area: str | None, *, later: bool = False
) -> Resolved:
    """Raises `AmbiguousError` or `CannotError`. What is for `later` holds in any state."""
    settle = settings_for_later if later else settings_for
    change = replace(
        change, of_heating=target.thing == "heating", of_cooling=target.thing == "cooling"
    )
    outcomes: dict[str, Settings | CannotError | None] = {}

    def able(device: Device) -> bool:
        if device.id in outcomes:
            return outcomes[device.id] is not None
        try:
            outcome = settle(device, change, names) if change.is_complete else {}
        except CannotError as reason:
            outcomes[device.id] = reason
            return True
        outcomes[device.id] = outcome
        return outcome is not None

    selection = select_for(change, target, names, area, able)
    # Members that took a group's place may not be able.
    devices = [device for device in selection.devices if able(device)]
    if change.step and change.aspect != "temperature" and not (change.on or later):
        # "Brighter" means the lights that are on, if any of them can go further.
        devices = [d for d in devices if d.state.get("on") and outcomes[d.id]] or devices
    settings = {d.id: one for d in devices if isinstance(one := outcomes[d.id], dict)}
    refusals = [no for d in devices if isinstance(no := outcomes[d.id], CannotError)]
    if refusals and not settings:
        raise refusals[0]
    return Resolved(settings, selection.spared, selection.unable, [*map(str, refusals)])


def select_for(
    change: Change, target: Target, names: Names, area: str | None, able: Able
) -> Selection:
    if not target.says_what and target.has("every") and not target.says_where:
        target = replace(target, flags=target.flags | {"everything"})
    if not target.says_what:
        target = _implied(change, target, names, area, able)
    if change.locked and target.has("plural") and not target.says_where:
        target = replace(target, flags=target.flags | {"everywhere"})
    if target.has("everything"):
        return select(target, names, lambda d: _is_swept(d, change, names) and able(d), area)
    if target.thing == "device" and not (target.name or target.words or target.ids):
        return select(target, names, lambda d: d.kind != Kind.SIREN and able(d), area)
    selection = _running(change, target, names, area, able) or select(target, names, able, area)
    opens = change.locked is False or change.open or change.step > 0
    guarded = [d for d in selection.devices if d.guarded or d.kind == Kind.LOCK]
    if opens and len(guarded) > 1 and not (target.ids or target.has("every")):
        raise AmbiguousError(guarded)
    return replace(selection, unable=left_out(target, selection.devices, names, able, area))


def _running(
    change: Change, target: Target, names: Names, area: str | None, able: Able
) -> Selection | None:
    """ "Pause" and "louder" mean the speaker that is playing, wherever it is."""
    if change.on or target.says_where or target.ids or target.has("plural", "every", "both"):
        return None
    if change.play and any(device.area == area for device in fitting(target, names, able)):
        return None

    def running(device: Device) -> bool:
        on = names.kinds[device.kind].on
        sent = able(device) and change.said and settings_for(device, change, names)
        starts = sent and (sent == on or "play" in sent)
        return bool(on) and on.items() <= device.state.items() and able(device) and not starts

    several = len(fitting(target, names, able)) > 1 and not (target.name or change.open)
    return (
        select(target, names, running, area)
        if several and fitting(target, names, running)
        else None
    )


def _is_swept(device: Device, change: Change, names: Names) -> bool:
    """Whether "everything" takes in this device."""
    if change.action:
        return False
    if change.locked is not None:
        return change.locked
    if change.open is not None:
        return device.kind == Kind.COVER and not (change.open and device.guarded)
    kind = names.kinds[device.kind]
    return kind.in_everything and not device.guarded and not (change.on and kind.on)


def _implied(change: Change, target: Target, names: Names, area: str | None, able: Able) -> Target:
    """Supply the noun that the change implies: a room that is dimmed means its lights."""
    if kinds := kinds_meant(change, names):
        options = [target.of(kind_thing(kind), plural=target.says_where) for kind in kinds]
        busy = (
            o for o, k in zip(options, kinds, strict=True) if _is_busy(o, names.kinds[k], names)
        )
        return next(busy, next((o for o in options if fitting(o, names, able)), options[0]))
    amount = change.amount and change.amount.of("temperature", names.fahrenheit)
    bare = amount and not change.unit and 5 <= amount.celsius <= 35
    if not change.aspect and (bare or (change.step and not change.unit)):
        raise CannotError("I can't tell whether you mean the lights or the heating.")
    options = [target.of(thing) for thing in change.implied_things()]
    for option in options:
        found = fitting(option, names, able)
        if any(target.places or not area or device.area == area for device in found):
            return option
    central = Target().of("thermostat", plural=False)
    if change.implied_things()[-1] in ("heating", "thermostat") and not target.places:
        return central if fitting(central, names, able) else options[-1].placed_like(_HERE)
    return options[0]


def _is_busy(target: Target, kind: DeviceKind, names: Names) -> bool:
    return bool(kind.on and fitting(target, names, lambda d: kind.on.items() <= d.state.items()))


def plan_commands(
    commands: Sequence[Command],
    names: Names,
    area: str | None,
    *,
    needs_context: bool = False,
    later: bool = False,
) -> Understood:
    """All of the commands or none: if one needs a question back, nothing moves yet."""
    each = (replace(c, targets=(t,)) for c in commands for t in c.targets or [Target()])
    single = tuple(dict.fromkeys(each))
    settings: dict[str, Settings] = {}
    spared: dict[str, str] = {}
    unable: dict[str, str] = {}
    floorless: dict[str, str] = {}
    reasons: list[str] = []
    for index, command in enumerate(single):
        try:
            resolved = resolve(command.change, command.targets[0], names, area, later=later)
            _merge(settings, resolved.settings, names)
        except AmbiguousError as doubt:
            pending = Pending(
                single, index, tuple(device.id for device in doubt.devices), doubt.options
            )
            return Understood((), str(doubt), needs_context, Topic(pending=pending))
        except CannotError as reason:
            nothing = " I changed nothing." if len(single) > 1 else ""
            return Understood((), f"{reason}{nothing}", needs_context)
        if not command.change.is_complete:
            question = _ASK_FOR.get(
                command.change.aspect, f"To what {spoken(command.change.aspect)}?"
            )
            return Understood((), question, needs_context, Topic(pending=Pending(single, index)))
        spared |= {device.id: device.name for device in resolved.spared}
        unable |= {device.id: device.name for device in resolved.unable}
        floorless |= _floorless(command, resolved, names)
        reasons += resolved.reasons
    # A group's command already reaches its members.
    covered = {
        member
        for id_, values in settings.items()
        for member in names.devices[id_].members
        if settings.get(member) == values
    }
    calls = [
        ToolCall("device_set", {"device": id_, **values})
        for id_, values in settings.items()
        if values and id_ not in covered
    ]
    notes = [] if calls or not settings else [_unchanged(single[-1].change, settings, names)]
    if left := [name for id_, name in spared.items() if id_ not in settings]:
        notes.append(f"I left {listing(left)} alone: marked essential.")
    if unable:
        notes.append(f"{_a_few(list(unable.values()))} cannot do that.")
    if left := [name for id_, name in floorless.items() if id_ not in settings]:
        notes.append(f"I left {_a_few(left)} alone: no floor is set. Give one under Rooms.")
    notes += [*dict.fromkeys(reasons)][:_MAX_NAMED]
    last = single[-1]
    same = all(command.change == last.change for command in single)
    ids = tuple(settings if same else resolved.settings)
    topic = Topic(ids, last.targets[0].thing, last.change, moved=bool(calls))
    return Understood(calls, " ".join(notes), needs_context, topic)


def _floorless(command: Command, resolved: Resolved, names: Names) -> dict[str, str]:
    """Devices that a command to a whole floor might have meant, if their floor were known."""
    target = command.targets[0]
    floors = {area.floor for area in names.areas if area.floor}
    whole = len(target.places) == 1 and names.place(target.places[0]).label in floors
    if not whole or target.name or target.ids:
        return {}
    placed = {area.name for area in names.areas if area.floor}
    asked = {names.devices[id_].kind: values for id_, values in resolved.settings.items()}

    def missed(device: Device) -> bool:
        values = asked.get(device.kind)
        differs = bool(values and not values.items() <= device.state.items())
        return differs and device.area not in placed and not device.essential

    anywhere = replace(target, places=())
    return {device.id: device.name for device in fitting(anywhere, names, missed)}


def _a_few(names: list[str]) -> str:
    rest = len(names) - _MAX_NAMED
    return listing([*names[:_MAX_NAMED], f"{rest} others"] if rest > 1 else names)


def _merge(settings: dict[str, Settings], more: dict[str, Settings], names: Names) -> None:
    for id_, values in more.items():
        if (earlier := settings.setdefault(id_, values)) is values:
            continue
        merged = earlier | values
        clash = any(earlier.get(key, value) != value for key, value in values.items())
        if clash or (merged.get("on") is False and len(merged) > 1):
            raise CannotError(f"That asks for two different things from {names.devices[id_].name}.")
        settings[id_] = merged


def _unchanged(change: Change, settings: dict[str, Settings], names: Names) -> str:
    devices = [names.devices[id_] for id_ in settings]
    if all(device.state.get("on") is False for device in devices):
        how = "off"
    elif change.on:
        how = "on"
    elif change.open is not None and not change.adjusts and not change.size:
        how = "already open" if change.open else "already closed"
    else:
        how = f"already at the {'maximum' if change.step > 0 or change.open else 'minimum'}"
    return f"{listing([d.name for d in devices])} {'is' if len(devices) == 1 else 'are'} {how}."
