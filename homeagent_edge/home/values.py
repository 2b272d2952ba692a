"""Checking a command against what a device can do, and a report against a command."""

import re
from collections.abc import Iterable
from typing import Any

from homeagent_edge.contracts.devices import MAX_FADE_SECONDS, SWITCH_ON
from homeagent_edge.sdk import Device, DeviceKind, InvalidError, Property, State, Value
from homeagent_edge.sdk.color import is_white

_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_MAX_TEXT = 1000
_ANY_WHITE = range(1000, 20001)
_FADE = Property("transition", "number", unit="s", minimum=0, maximum=MAX_FADE_SECONDS)


def checked(device: Device, kind: DeviceKind, changes: State) -> dict[str, Any]:
    """The command as it will be sent, or an error that says what is wrong with it."""
    wanted = {name: value for name, value in changes.items() if value is not None}
    fade = wanted.pop("transition", None) if device.can_set("brightness") else None
    if not wanted or any(not device.can_set(name) for name in wanted):
        raise InvalidError(_cannot(device, [name for name in wanted if not device.can_set(name)]))
    command = {
        name: _value(device, device.properties[name], value) for name, value in wanted.items()
    }
    momentary = [p.name for p in kind.properties if p.type == "boolean" and not p.reported]
    for name in ("stop", "pulse", *momentary):
        if command.get(name) is False:
            raise InvalidError(f"{name} of {device.name} can only be true")
    for level in ("brightness", "speed"):
        if command.get(level) == 0 and device.can_set("on"):
            if command.get("on"):
                raise InvalidError(f"on is true but {level} is 0, which means off")
            command["on"] = False
    if command.get("on") is False:  # many lamps switch on when given a level or a colour
        for name in SWITCH_ON:
            command.pop(name, None)
    if {"open", "position"} <= command.keys() and command.pop("open") != bool(command["position"]):
        raise InvalidError("open and position contradict each other")
    if len(command) > 1 and "stop" in command:
        raise InvalidError("stop cannot be combined with anything else")
    if fade is not None and (seconds := _value(device, _FADE, fade)):
        command["transition"] = seconds
    return command


def _cannot(device: Device, unknown: list[str]) -> str:
    settable = sorted(
        (p for p in device.properties.values() if p.settable), key=lambda p: p.setting
    )
    if not settable:
        return f"{device.name} only reports; it cannot be told anything"
    problem = f"has no {unknown[0][:50]} to set" if unknown else "was given nothing to set"
    return f"{device.name} {problem}; it takes {', '.join(p.name for p in settable[:12])}"


def _value(device: Device, item: Property, value: Value) -> Any:
    what = f"{item.name} of {device.name}"
    match item.type:
        case "boolean" if not isinstance(value, bool):
            raise InvalidError(f"{what} must be true or false")
        case "number":
            return _number(what, item, value)
        case "choice" if value not in item.choices:
            raise InvalidError(f"{what} must be one of: {', '.join(item.choices)}")
        case "color" if not (isinstance(value, str) and _COLOR.fullmatch(value)):
            raise InvalidError(f"{what} must be written like #ff8800")
        case "text" if not (isinstance(value, str) and len(value) <= _MAX_TEXT):
            raise InvalidError(f"{what} must be text of at most {_MAX_TEXT} characters")
    return value


def _number(what: str, item: Property, value: Value) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InvalidError(f"{what} must be a number")
    low = -1e15 if item.minimum is None else item.minimum
    high = 1e15 if item.maximum is None else item.maximum
    if item.name == "color_temp" and _ANY_WHITE.start <= value < _ANY_WHITE.stop:
        value = min(max(value, low), high)  # nobody knows their bulb's range; give its nearest
    if not low <= value <= high:
        raise InvalidError(f"{what} must be from {low:g} to {high:g} {item.unit}".strip())
    base = item.minimum or 0
    if item.step and abs(value - base) < item.step * 1e15:  # or it is too fine to matter
        value = min(round(base + round((value - base) / item.step) * item.step, 6), high)
    return int(value) if value == int(value) else value


def lasting(command: State) -> dict[str, Any]:
    """Without `transition`, which says how to get there and is no part of the state."""
    return {name: value for name, value in command.items() if name != "transition"}


def satisfies(item: Property | None, wanted: Value, reported: Value) -> bool:
    if item is None:  # the driver has described the device anew since the command
        return False
    if item.type == "number" and isinstance(wanted, int | float):
        return isinstance(reported, int | float) and abs(wanted - reported) <= item.tolerance
    if item.type == "color" and isinstance(wanted, str):
        if not (isinstance(reported, str) and _COLOR.fullmatch(reported)):
            return False
        pairs = zip(bytes.fromhex(wanted[1:]), bytes.fromhex(reported[1:]), strict=True)
        return all(abs(one - other) <= item.tolerance for one, other in pairs)
    if isinstance(wanted, dict) and isinstance(reported, dict):
        return all(reported.get(name) == value for name, value in wanted.items())
    return wanted == reported


def conflict(first: State, second: State) -> bool:
    """Whether two commands want the same thing set differently."""
    one, other = ({"on": True, **it} if it.keys() & SWITCH_ON else it for it in (first, second))
    return any(one[name] != other[name] for name in one.keys() & other.keys())


def restoring(device: Device, kind: DeviceKind, command: State) -> dict[str, Any]:
    """The command that would bring back the present state, as far as that is known."""
    state = device.state
    switches_on = command.keys() & {"on", *SWITCH_ON}
    if switches_on and state.get("on") is False and device.can_set("on"):
        return {"on": False}
    if "play" in command and state.get("playing") is False and device.can_set("playing"):
        return present(device, {"playing", *command} - {"play"})
    if "open" in command and device.can_set("position") and state.get("position") is not None:
        return {"position": state["position"]}
    return commanding(kind, present(device, command))


def commanding(kind: DeviceKind, state: dict[str, Any]) -> dict[str, Any]:
    """What leads to this state: a vacuum gets to be docked by being sent home."""
    for verb in kind.verbs:
        if verb.ends and verb.ends.items() <= state.items():
            return {name: state[name] for name in state.keys() - verb.ends.keys()} | verb.set
    return state


def present(device: Device, names: Iterable[str]) -> dict[str, Any]:
    """The known values of these properties. A lamp shows either its colour or its white."""
    state, wanted = device.state, list(names)
    color = state.get("color")
    if {"color", "color_temp"} & {*wanted} and device.can_set("color") and isinstance(color, str):
        white = _COLOR.fullmatch(color) and is_white(color) and state.get("color_temp") is not None
        shown = "color_temp" if white and device.can_set("color_temp") else "color"
        wanted = [shown if name in ("color", "color_temp") else name for name in wanted]
    return {name: state[name] for name in wanted if state.get(name) is not None}


def changes_nothing(command: State, before: State) -> bool:
    """`before` is what `restoring` gave for the command."""
    if command.keys() == {"open"} and "position" in before:
        return before["position"] == (100 if command["open"] else 0)
    return command == before
