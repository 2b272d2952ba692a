"""Finds each light, relay, cover, lock, fan or thermostat in a device's definition."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from homeagent_edge.sdk import Kind, Property

from .exposes import Expose, settable, word
from .fields import (
    Bolt,
    Choice,
    Color,
    Field,
    Flag,
    Kelvin,
    Number,
    Opening,
    Percent,
    Speeds,
    Trigger,
)

Features = Mapping[str, Expose]

_COOLING = "occupied_cooling_setpoint"
CLOSED_IS_TRUE = {"true": False, "on": False, "false": True, "off": True}
"""For `open`. A contact's `value_on` says one thing on some sensors and the opposite on others."""
MOTOR_TOLERANCE = 2

_RELAY = re.compile(r"state(_\w+)?")
_BARE_RELAY = re.compile(r"state|(?:state|switch|valve)_?(l?\d+)")
_PREFERENCE = re.compile(r"mode|display|mute|backlight|setting|override|buzzer|^led_|^button_light")


@dataclass(slots=True)
class Function:
    """One entry in the hub's list. Devices of one definition share it."""

    kind: Kind
    endpoint: str | None = None
    fields: dict[str, Field] = field(default_factory=dict)
    device_class: str = ""
    guarded: bool = False
    suffix: str = ""
    """Sets it apart from the device's other functions, in its key and its name."""
    notes: tuple[Property, ...] = ()
    """Properties that tell the hub about the device, and have no key on the wire."""
    actions: tuple[str, ...] = ()

    def add(self, new: Field) -> None:
        self.fields[new.property.name] = new

    def is_usable(self) -> bool:
        return any(not one.property.setting for one in self.fields.values())


def find_functions(exposes: Sequence[Expose], description: str) -> list[Function]:
    functions: list[Function] = []
    claimed: set[str] = set()
    # Where a relay is listed as a light too, the light has more to offer.
    groupings = sorted(_groupings(exposes, description), key=lambda one: one[0] is Kind.SWITCH)
    for kind, endpoint, features in groupings:
        fields = list(_BUILDERS[kind](features))
        if fields and fields[0].expose.property not in claimed:  # some list a relay twice
            claimed.add(fields[0].expose.property)
            functions.append(Function(kind, endpoint, {f.property.name: f for f in fields}))
    return functions


def _groupings(
    exposes: Sequence[Expose], description: str
) -> Iterator[tuple[Kind, str | None, Features]]:
    """The groups of features that the definition declares, or failing that, implies."""
    bare: dict[str | None, dict[str, Expose]] = {}
    for expose in exposes:
        if expose.property:
            bare.setdefault(expose.endpoint, {}).setdefault(expose.name, expose)
    declared = [
        (Kind(expose.type), expose.endpoint, _features(expose, exposes))
        for expose in exposes
        if expose.type in _BUILDERS and not _is_preference(expose)
    ]
    loose = bare.get(None, {})
    if {"target_temperature", "system_mode"} <= loose.keys():
        declared.insert(0, (Kind.CLIMATE, None, dict(loose)))

    # A thermostat's own relay is its power switch, and no device of its own.
    thermostats = {at: features for kind, at, features in declared if kind is Kind.CLIMATE}
    for kind, endpoint, features in declared:
        if kind is Kind.SWITCH and endpoint in thermostats:
            thermostats[endpoint]["state"] = features["state"]
    for kind, endpoint, features in declared:
        if kind is not Kind.SWITCH or endpoint not in thermostats:
            borrowed = _BORROWED.get(kind, "")
            spare = bare.get(endpoint, {}).get(borrowed)
            yield kind, endpoint, ({borrowed: spare} if spare else {}) | features

    kinds = {kind for kind, _, _ in declared}
    for endpoint, features in bare.items():
        if Kind.COVER not in kinds and (_motor(features) or "garage_door_contact" in features):
            yield Kind.COVER, endpoint, features
        elif not kinds:
            yield from _implied(endpoint, features, description)


def _features(group: Expose, exposes: Sequence[Expose]) -> dict[str, Expose]:
    """Some definitions list a feature twice: read-only in its group, and settable beside it."""
    twins = {expose.property: expose for expose in exposes if settable(expose)}
    return {
        feature.name: feature if settable(feature) else twins.get(feature.property, feature)
        for feature in reversed(group.features)
    }


def _is_preference(expose: Expose) -> bool:
    """A `switch` may stand for window detection or a display's backlight."""
    if expose.type != "switch":
        return False
    state = next((feature for feature in expose.features if feature.name == "state"), None)
    if state is None or not _RELAY.fullmatch(state.property):
        return True
    return _PREFERENCE.search(expose.endpoint or "") is not None


def _implied(
    endpoint: str | None, features: Features, description: str
) -> Iterator[tuple[Kind, str | None, Features]]:
    state = features.get("state")
    if (state and word(state.value_on) == "unlock") or (
        "lock_status" in features and "door lock" in description
    ):
        yield Kind.LOCK, endpoint, features
    elif not features.keys() & {"presence", "occupancy"}:  # theirs switch the radar
        for name, expose in features.items():
            relay = _BARE_RELAY.fullmatch(name)
            if relay and expose.type == "binary" and settable(expose):
                yield Kind.SWITCH, endpoint or relay[1], {"state": expose}


def _motor(features: Features) -> Expose | None:
    state = features.get("state")
    moves = state and settable(state) and {"open", "close"} <= set(map(word, state.values))
    return state if moves else None


def _typed(features: Features, wanted: str, *names: str) -> Expose | None:
    found = (features.get(name) for name in names)
    return next((expose for expose in found if expose and expose.type == wanted), None)


def _switch(features: Features) -> Iterator[Field]:
    if state := _typed(features, "binary", "state"):
        yield Flag("on", state)


def _light(features: Features) -> Iterator[Field]:
    yield from _switch(features)
    if brightness := _typed(features, "numeric", "brightness"):
        yield Percent("brightness", brightness)
    if white := _typed(features, "numeric", "color_temp"):
        yield Kelvin(white)
    if color := _typed(features, "composite", "color_xy", "color_hs"):
        yield Color(color)


def _cover(features: Features) -> Iterator[Field]:
    position = _typed(features, "numeric", "position")
    button = _typed(features, "binary", "trigger", "state")
    if motor := _motor(features):
        yield (opening := Opening(motor, position))
        if "stop" in opening.commands:
            yield Trigger("stop", motor, opening.commands["stop"])
    elif button and settable(button) and (contact := features.get("garage_door_contact")):
        yield Trigger("pulse", button, button.value_on)
        yield Flag("open", contact, CLOSED_IS_TRUE, settable=False)
    if position:
        yield Percent("position", position, MOTOR_TOLERANCE)
    if tilt := _typed(features, "numeric", "tilt"):
        yield Percent("tilt", tilt, MOTOR_TOLERANCE)


def _lock(features: Features) -> Iterator[Field]:
    state = _typed(features, "binary", "state")
    if state and (lock_state := features.get("lock_state")):
        yield Bolt(state, lock_state)
        yield Choice("lock_state", lock_state)
    elif state and settable(state):
        yield Flag("locked", state, reported=False)  # an echo proves nothing
    elif state:
        yield Flag("locked", state, {"lock": True, "unlock": False})
    elif status := features.get("lock_status"):
        yield Flag("locked", status, {"0": True, "1": False}, settable=False)


def _fan(features: Features) -> Iterator[Field]:
    yield from _switch(features)
    mode = _typed(features, "enum", "mode")
    if speed := _typed(features, "numeric", "speed"):
        yield Percent("speed", speed)
    elif mode:
        modes = [str(value) for value in mode.values]
        named: list[str] = [name for name in ("low", "medium", "high") if name in modes]
        if speeds := named or sorted(filter(str.isdecimal, modes), key=int):
            yield Speeds(mode, speeds, "state" in features)
    if mode:
        yield Choice("fan_mode", mode, setting=True)


def _climate(features: Features) -> Iterator[Field]:
    targets = ("occupied_heating_setpoint", "current_heating_setpoint", "target_temperature")
    heating, cooling = _typed(features, "numeric", *targets), _typed(features, "numeric", _COOLING)
    if heating and cooling:
        yield Number("target_low", heating)
        yield Number("target_high", cooling)
        yield Number(_COOLING, cooling, setting=True)  # stored rules name it so
    elif target := heating or cooling:
        yield Number("target_temperature", target)
    if reading := _typed(features, "numeric", "local_temperature", "current_temperature"):
        yield Number("temperature", reading, settable=False)
    if mode := _typed(features, "enum", "system_mode"):
        yield Choice("mode", mode)
    yield from _switch(features)


_BUILDERS: dict[str, Callable[[Features], Iterator[Field]]] = {
    Kind.LIGHT: _light,
    Kind.SWITCH: _switch,
    Kind.COVER: _cover,
    Kind.LOCK: _lock,
    Kind.FAN: _fan,
    Kind.CLIMATE: _climate,
}
_BORROWED = {Kind.LIGHT: "brightness", Kind.CLIMATE: "state"}
"""Features that some definitions list beside their group instead of in it."""
