"""What a change means for one device."""

import colorsys
import math
import secrets
from collections.abc import Callable

from msgspec.structs import replace

from homeagent_edge.contracts.devices import MAX_FADE_SECONDS
from homeagent_edge.contracts.thermostats import TARGET
from homeagent_edge.sdk import Device, Kind
from homeagent_edge.text.units import is_temperature

from ..errors import CannotError
from ..names import Names
from ..numbers import Quantity
from ..vocabulary import STANDARD, kind_thing, vocabulary
from .changes import Change, Settings, can, clamp, number_of
from .climate import climate_settings, degree_settings
from .facts import spoken

PERCENT_STEPS = {"small": 10, "": 25, "large": 40}
KELVIN_STEPS = {"small": 400, "": 800, "large": 1500}
LEVEL_STEPS = {"small": 5, "": 10, "large": 25}
_DIMMED = 30
_ASPECTS = ("", "brightness", "color", "color_temp", "temperature", "speed", "position", "tilt")
"""The grammar's own, which imply lights, the heating, fans and blinds."""
_PERCENT = ("", "percent", "level")


def settings_for(device: Device, change: Change, names: Names) -> Settings | None:
    """What to send: None if the device cannot do it, and empty if there is nothing to do.

    Raises `CannotError` for a value outside the device's range.
    """
    kind = names.kinds[device.kind]
    if change.play:
        return _if_able(device, {"play": change.play})
    idle = "title" in device.properties and not device.state.get("title")
    if "some music" in change.said and idle and can(device, "play"):
        return {"play": "some music"}  # it has nothing to resume
    for verb in kind.verbs if change.said else ():
        if change.said in verb.say:
            return _if_able(device, verb.set)
    if change.said and not (change := replace(change, said="")).is_complete:
        return None
    if change.seconds:
        return _faded(device, change, names)
    if change.locked is not None:
        return {"locked": change.locked} if can(device, "locked") else None
    if change.action == "pulse":
        return {"pulse": True} if device.can_set("pulse") else None
    return _if_able(device, _BY_KIND.get(device.kind, _declared)(device, change, names))


def kinds_meant(change: Change, names: Names) -> list[str]:
    """The kinds that its verb or its aspect belongs to, where that says what it is for."""
    if change.play:
        return [Kind.MEDIA_PLAYER]
    meant = [
        name
        for name, kind in names.kinds.items()
        if kind_thing(name) in names.vocabulary.things
        and (
            any(change.said in verb.say for verb in kind.verbs)
            or (
                change.aspect not in _ASPECTS
                and any(p.name == change.aspect for p in kind.properties)
            )
        )
    ]
    # Words that a standard kind has are never a plugin's, unless its device is named.
    return [name for name in meant if name in STANDARD] or meant


def _if_able(device: Device, settings: Settings | None) -> Settings | None:
    return (
        dict(settings) if settings is not None and all(can(device, n) for n in settings) else None
    )


def _faded(device: Device, change: Change, names: Names) -> Settings | None:
    if not can(device, "brightness") or change.action:
        return None
    if change.seconds > MAX_FADE_SECONDS:
        raise CannotError(f"A fade takes at most {MAX_FADE_SECONDS // 3600} hours.")
    settings = settings_for(device, replace(change, seconds=0), names)
    return settings and {**settings, "transition": change.seconds}


def _declared(device: Device, change: Change, names: Names) -> Settings | None:
    """For a kind that the grammar knows only from its declaration."""
    kind = names.kinds[device.kind]
    level = change.aspect or kind.level
    if level == "temperature" and kind.level and not can(device, TARGET) and not can(device, level):
        level = kind.level if _is_warmth(device, kind.level) else level
    if change.adjusts and not change.mode and level != TARGET and _is_warmth(device, level):
        return degree_settings(device, level, change, names.fahrenheit)
    if change.mode or level in ("temperature", TARGET):
        if change.adjusts or can(device, "mode"):
            return climate_settings(device, change, names)
    elif change.open is not None or (change.adjusts and level in ("position", "tilt")):
        return _cover(device, change, names)
    elif change.adjusts:
        return None if change.look else _level(device, level, change)
    if change.aspect:
        return None
    if change.action == "stop" and kind.off and _if_able(device, kind.off):
        return kind.off
    if can(device, "on") or not kind.on:
        return _power(device, change, names)
    running = kind.on.items() <= device.state.items()
    starts = not running if change.action == "toggle" else change.on
    return None if starts is None else (kind.on if starts else kind.off) or None


def _is_warmth(device: Device, name: str) -> bool:
    return can(device, name) and is_temperature(name, device.properties[name].unit)


def _level(device: Device, name: str, change: Change) -> Settings | None:
    """A step is a tenth of the range."""
    if not can(device, name) or (item := device.properties[name]).type != "number":
        return None
    said_as = {"": "percent", "%": "percent", "°C": "degrees"}.get(item.unit, item.unit)
    if change.unit not in ("", "level", said_as):
        return None
    low, high = item.minimum or 0, 100 if item.maximum is None else item.maximum
    span = 100 if item.unit == "%" else high - low
    if change.amount and change.unit != "level":
        amount = change.amount.value
    else:
        share = change.amount.value if change.amount else LEVEL_STEPS[change.size]
        amount = max(round(span * share / 100), item.step or 1)
    if not change.step:
        if change.unit == "level":
            return {name: clamp(device, name, amount if item.unit == "%" else low + amount)}
        if not low <= amount <= high:
            raise CannotError(f"The {spoken(name)} of {device.name} goes from {low:g} to {high:g}.")
        return {name: amount}
    if (now := number_of(device, name)) is None:
        raise CannotError(f"I don't know the {spoken(name)} of {device.name}. Say a number.")
    value = min(max(now + change.step * amount, low), high)
    return {name: value} if (value - now) * change.step > 0 else {}


def settings_for_later(device: Device, change: Change, names: Names) -> Settings | None:
    """As `settings_for`, for a time at which the device's state is not known."""
    if change.open is not None and can(device, "pulse") and not can(device, "open"):
        raise CannotError(f"{device.name} has one button for both ways, so I only move it at once.")
    state: Settings = {"on": False, "mode": "off"}
    dims = change.aspect in ("", "brightness") and names.is_a(device, "light")
    if change.step and dims and not change.amount:
        now = number_of(device, "brightness") if device.state.get("on") else None
        dimmed = math.ceil(now / 2) if now and now <= _DIMMED else _DIMMED
        level = Quantity(100 if change.step > 0 else dimmed, "percent")
        change = replace(change, step=0, size="", amount=level)
    elif change.step and (dims or _steps_from_now(device, change)):
        # The step is taken from the present level, and the reply reads back where it leads.
        present = replace(device, state={**device.state, "on": True, "mode": None})
        return settings_for(present, change, names)
    return settings_for(replace(device, state=state), change, names)


def _steps_from_now(device: Device, change: Change) -> bool:
    if device.kind == Kind.FAN:
        return change.aspect != "temperature"
    return device.kind == Kind.CLIMATE or device.kind not in _BY_KIND


def _power(device: Device, change: Change, names: Names) -> Settings | None:
    if change.action == "toggle":
        if not isinstance(on := device.state.get("on"), bool) and can(device, "on"):
            raise CannotError(f"I don't know whether {device.name} is on. Say on or off.")
        return {"on": not on}
    if change.action == "stop":
        return {"on": False}
    if change.open is not None:
        opens = names.is_a(device, "valve") or names.is_a(device, "light")
        return {"on": change.open} if opens else None
    return None if change.on is None else {"on": change.on}


def _switch(device: Device, change: Change, names: Names) -> Settings | None:
    if names.is_a(device, "light"):
        return _light(device, change, names)
    if change.aspect == "temperature" and change.step and not change.amount:
        if names.is_a(device, "heating"):
            return {"on": change.step > 0}
        cools = names.is_a(device, "fan") or names.is_a(device, "cooling")
        return {"on": change.step < 0} if cools else None
    just_up = replace(change, of_heating=False, of_cooling=False) == Change(
        step=1, size=change.size
    )
    if just_up and device.state.get("on") is False:
        # A heater or a fan on a plug can only be turned up from off.
        return {"on": True} if names.is_a(device, "heating") or names.is_a(device, "fan") else None
    return None if change.adjusts or change.aspect else _power(device, change, names)


def _light(device: Device, change: Change, names: Names) -> Settings | None:
    if not change.adjusts:
        return _power(device, change, names)
    if change.aspect not in _ASPECTS[:5] or change.open is not None:
        return None
    is_off = device.state.get("on") is False
    if change.unit == "kelvin" or change.aspect in ("color_temp", "temperature") or change.look:
        settings = _tint(device, change)
    elif change.unit not in _PERCENT or change.mode or change.aspect == "color":
        return None
    elif change.step and is_off and not change.on:
        return {"on": True} if change.step > 0 else {}
    elif not can(device, "brightness") and change.amount == Quantity(100, change.unit):
        return {"on": True}
    else:
        settings = _percent(device, "brightness", change)
    if settings == {"brightness": 0}:
        return {"on": False}
    return {"on": True, **settings} if settings and (is_off or change.on) else settings


def _tint(device: Device, change: Change) -> Settings | None:
    dims = change.look and (change.amount or change.step) and change.unit in _PERCENT
    level = _percent(device, "brightness", change) if dims else {}
    if level is None or (not dims and change.unit not in ("", "kelvin")):
        return None
    if change.look.startswith("#"):
        return {"color": change.look, **level}
    if change.look:
        kelvin = float(change.look)
    elif change.amount and not change.step:
        kelvin = change.amount.value
        if not 1000 <= kelvin <= 12000:
            return None
    elif change.step:
        size = change.amount.value if change.amount else KELVIN_STEPS[change.size]
        # A warmer light has a lower colour temperature.
        direction = -change.step if change.aspect == "temperature" else change.step
        kelvin = (number_of(device, "color_temp") or 3500) + direction * size
    else:
        return None
    if not can(device, "color_temp"):
        return {"color": _white(kelvin), **level} if change.look else None
    return {"color_temp": round(clamp(device, "color_temp", kelvin)), **level}


def _white(kelvin: float) -> str:
    """For a lamp that has colours but no whites."""
    return "#ff9329" if kelvin < 2300 else "#ffc58f" if kelvin < 3200 else "#ffffff"


def any_color() -> str:
    looks = {roles.get("look", "") for roles in vocabulary().phrases.values()}
    return secrets.choice([look for look in looks if look.startswith("#")])


def paler(color: str) -> str:
    hue, _, saturation = colorsys.rgb_to_hls(*(byte / 255 for byte in bytes.fromhex(color[1:])))
    return "#" + bytes(round(255 * c) for c in colorsys.hls_to_rgb(hue, 0.75, saturation)).hex()


def _percent(device: Device, name: str, change: Change, floor: int = 1) -> Settings | None:
    if not can(device, name) or change.unit not in _PERCENT:
        return None
    amount = change.amount.value if change.amount else PERCENT_STEPS[change.size]
    if not 0 <= amount <= 100:
        raise CannotError(f"The {name} goes from 0 to 100%.")
    if not change.step:
        lowest = change.amount == Quantity(1, "level")
        value = floor if lowest else amount
        return {name: round(clamp(device, name, value)) if value else 0}
    now = number_of(device, name)
    if now is None:
        raise CannotError(f"I don't know the {name} of {device.name}. Say a percentage.")
    if change.unit == "level":
        amount *= now / 100
    step = max(amount, device.properties[name].step or 0)
    value = round(clamp(device, name, min(max(now + change.step * step, floor), 100)))
    return {name: value} if (value - now) * change.step > 0 else {}


def _fan(device: Device, change: Change, names: Names) -> Settings | None:
    if not change.adjusts or change.aspect == "temperature":
        return _switch(device, change, names)
    if change.aspect not in ("", "speed") or change.look or change.mode:
        return None
    is_off = device.state.get("on") is False
    if change.step and is_off:
        return {"on": True} if change.step > 0 else {}
    settings = _percent(device, "speed", change)
    if settings == {"speed": 0} and can(device, "on"):
        return {"on": False}
    return {"on": True, **settings} if settings and is_off else settings


def _cover(device: Device, change: Change, names: Names) -> Settings | None:
    if change.action == "stop":
        return {"stop": True}
    unfit = change.on is not None or change.look or change.mode or change.action
    if unfit or change.aspect not in ("", "position", "tilt"):
        return None
    opening = change.step > 0 if change.open is None else change.open
    if not (change.amount or change.size or change.further or change.aspect == "tilt"):
        if can(device, "open"):
            return {"open": opening}
        if can(device, "pulse"):
            return _press(device, opening)
        return {"position" if can(device, "position") else "tilt": 100 * opening}
    if change.amount and not change.step and change.open is False and change.unit == "level":
        change = Change(amount=Quantity(100 - change.amount.value), aspect=change.aspect)
    elif not change.amount:
        change = Change(step=1 if opening else -1, size=change.size, aspect=change.aspect)
    only_tilts = not (can(device, "position") or can(device, "open"))
    return _percent(
        device, change.aspect or ("tilt" if only_tilts else "position"), change, floor=0
    )


def _press(device: Device, opening: bool) -> Settings:
    """An opener's one button reverses the door, so the door's position must be known."""
    if not isinstance(is_open := device.state.get("open"), bool):
        raise CannotError(f'I don\'t know if {device.name} is open. Say "trigger {device.name}".')
    return {} if is_open == opening else {"pulse": True}


_BY_KIND: dict[str, Callable[[Device, Change, Names], Settings | None]] = {
    Kind.SWITCH: _switch,
    Kind.SENSOR: _switch,
    Kind.BUTTON: _switch,
    Kind.LIGHT: _light,
    Kind.FAN: _fan,
    Kind.COVER: _cover,
    Kind.CLIMATE: climate_settings,
}
