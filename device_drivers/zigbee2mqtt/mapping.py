"""From a definition's `exposes` to the hub's entries. The model's name plays no part."""

import re
from collections.abc import Iterator, Sequence

from homeagent_edge.sdk import Kind, Property

from .exposes import Expose, published, settable, word
from .fields import TRANSITION, Field, Flag, Number, plain
from .functions import CLOSED_IS_TRUE, Function, find_functions
from .sirens import find_siren
from .water import find_water

_SECRET = re.compile(r"pin_?code|passw|(user|admin|action)_code|^unlock_door", re.IGNORECASE)
_OPENS_A_WAY_IN = re.compile(r"garage|\bgate\b|intercom|\b(door|smart|digital) ?lock\b")
_BUTTON = re.compile(r"button|remote|switch|knob|dial|cube|dimmer|fob|scene|doorbell")
_HOUSEHOLD_NAMES = frozenset(
    {"on", "open", "locked", "occupancy", "brightness", "position", "tilt", "speed", "color"}
    | {"color_temp", "target_temperature", "mode", "stop", "pulse", "device"}
    | {"target_low", "target_high"}
)
_IGNORES_TARGET = re.compile(r"`heat` mode[^.]*(continuous|not regulate)")
_NUMBERS = {"local_temperature": "temperature", "illuminance_lux": "illuminance"}
_PRESENT = {"none": False, "absence": False, "presence": True, "move": True}
_ALWAYS_READINGS = ("battery", "battery_low", "temperature", "humidity", "power", "energy")
_SENSES = {
    "smoke": "smoke",
    "gas": "gas",
    "carbon_monoxide": "carbon_monoxide",
    "water_leak": "leak",
    "open": "contact",
    "occupancy": "motion",
    "vibration": "vibration",
    "temperature": "temperature",
    "humidity": "humidity",
    "illuminance": "illuminance",
}
_CLASSES = {
    Kind.SWITCH: {"plug": r"plug\b|socket|outlet"},
    Kind.COVER: {
        "garage": "garage",
        "gate": r"\bgate\b",
        "window": "window (opener|drive|pusher)",
        "blind": "blind|shade",
        "curtain": "curtain",
        "shutter": "shutter",
    },
}


def map_definition(
    exposes: Sequence[Expose], description: str, *, fades: bool
) -> tuple[Function, ...]:
    """One function or more. The first carries whatever belongs to the device as a whole."""
    description = description.lower()
    functions = find_functions(exposes, description) or [Function(Kind.SENSOR)]
    functions.sort(key=lambda function: function.kind is not Kind.LOCK)
    _add_the_rest(functions, exposes)
    for function in functions:
        _classify(function, description)
        if fades and function.kind is Kind.LIGHT and "brightness" in function.fields:
            function.add(TRANSITION)
        if _heat_ignores_target(function):
            function.notes = (Property("unregulated_mode", "choice", choices=("heat",)),)
    functions[0].actions = _actions(exposes)
    find_siren(functions, description)
    # Any relay or setting of such a device might work its door.
    guarded = _OPENS_A_WAY_IN.search(description) or any(
        function.kind is Kind.LOCK or "pulse" in function.fields for function in functions
    )
    for function in functions:
        can_act = any(field.property.settable for field in function.fields.values())
        function.guarded = bool(guarded) and can_act
    _tell_apart(functions)
    for function in functions:  # last, as keys are made from the kinds that are declared
        find_water(function, description)
    return tuple(functions)


def _actions(exposes: Sequence[Expose]) -> tuple[str, ...]:
    """Only the key `action` makes a press, and always on the device's first entry."""
    declared = (one.values for one in _leaves(exposes) if one.property == "action")
    return tuple(
        dict.fromkeys(str(v) for values in declared for v in values if v not in ("", None))
    )


def _heat_ignores_target(function: Function) -> bool:
    """On some radiator valves `heat` opens the valve fully, and `auto` goes by the target."""
    fields = function.fields
    if "mode" not in fields or "auto" not in fields["mode"].property.choices:
        return False
    says_so = _IGNORES_TARGET.search(fields["mode"].expose.description or "")
    # Tuya's preset `on` is the same thing as its `heat`, and Eurotronic's `heat` is its boost.
    forced_on = "preset" in fields and {"on", "auto"} <= set(fields["preset"].property.choices)
    boosts = "trv_mode" in fields and fields["trv_mode"].expose.values == (1, 2)
    return bool(says_so or forced_on or boosts)


def _add_the_rest(functions: Sequence[Function], exposes: Sequence[Expose]) -> None:
    taken = {field.expose.property for one in functions for field in one.fields.values()}
    taken |= {field.key for one in functions for field in one.fields.values()}
    by_endpoint = {one.endpoint: one for one in reversed(functions) if one.endpoint}
    leaves = list(_leaves(exposes))
    if any(expose.property == "illuminance_lux" for expose in leaves):
        taken.add("illuminance")  # in 1.x, the raw figure beside the one in lux
    # Those that have a household name already get it first.
    for expose in sorted(leaves, key=lambda one: one.name not in (*_SENSES, "presence")):
        key = expose.property
        detail_of_a_press = expose.name.startswith("action_") and not settable(expose)
        if key in taken or detail_of_a_press or _SECRET.search(key):
            continue
        taken.add(key)
        owner = by_endpoint.get(expose.endpoint or "")
        name = key.removesuffix(f"_{expose.endpoint}") if owner else key
        owner = owner or functions[0]
        if field := _reading(name, expose, owner) or _other(name, expose, owner):
            owner.add(field)


def _leaves(exposes: Sequence[Expose]) -> Iterator[Expose]:
    for expose in exposes:
        for leaf in (expose,) if expose.property else expose.features:
            if leaf.property and (published(leaf) or settable(leaf)):
                yield leaf


def _reading(name: str, expose: Expose, owner: Function) -> Field | None:
    """A reading that the household knows by another name, or the other way round."""
    field: Field | None = None
    if expose.type == "binary" and name in ("contact", "garage_door_contact"):
        field = Flag("open", expose, CLOSED_IS_TRUE, settable=False)
    elif expose.type == "binary" and name in ("occupancy", "presence"):
        field = Flag("occupancy", expose, settable=False)
    elif name in ("state", "presence", "presence_state") and "presence" in map(word, expose.values):
        field = Flag("occupancy", expose, _PRESENT, settable=False)
    elif expose.type == "numeric" and name in _NUMBERS and not settable(expose):
        field = Number(_NUMBERS[name], expose)
    return field if field and field.property.name not in owner.fields else None


def _other(name: str, expose: Expose, owner: Function) -> Field | None:
    if expose.name == "action":  # an event, never state
        return plain("action", expose, settable=False, reported=False)
    aside = expose.category in ("config", "diagnostic") or name == "linkquality"
    setting = settable(expose) or (aside and name not in _ALWAYS_READINGS)
    while name in _HOUSEHOLD_NAMES or name in owner.fields:
        name = f"raw_{name}"
    return plain(name, expose, setting=setting)


def _classify(function: Function, description: str) -> None:
    if function.kind is Kind.SENSOR:
        sense = next((sense for name, sense in _SENSES.items() if name in function.fields), "")
        measures = sense in ("", "temperature", "humidity", "illuminance")
        is_pressed = _BUTTON.search(description) or not (sense or "sensor" in description)
        if "action" in function.fields and measures and is_pressed:
            function.kind = Kind.BUTTON
        else:
            function.device_class = sense
    elif "pulse" in function.fields:
        function.device_class = "garage"
    else:
        patterns = _CLASSES.get(function.kind, {}).items()
        function.device_class = next((c for c, p in patterns if re.search(p, description)), "")


def _tell_apart(functions: Sequence[Function]) -> None:
    if len(functions) == 1:
        return
    used: set[str] = set()
    for number, function in enumerate(functions):
        label = function.endpoint or (function.kind.value if number else "")
        suffix = re.sub(r"[^A-Za-z0-9_.-]", "_", label)
        function.suffix = suffix if suffix not in used else f"{suffix}_{number + 1}"
        used.add(function.suffix)
