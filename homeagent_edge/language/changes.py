"""What a command asks for, and what that means for one device."""

import colorsys
import math
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.units import degrees
from homeagent_edge.sdk import Device, Kind, Value

from .names import Names
from .numbers import Quantity
from .resolve import CannotError

Settings = dict[str, Value]
_PERCENT_STEPS = {"small": 10, "": 25, "large": 40}
_DEGREE_STEPS = {"small": 0.5, "": 1, "large": 3}
_KELVIN_STEPS = {"small": 400, "": 800, "large": 1500}
_DIMMED = 30
_PERCENT = ("", "percent", "level")
_DEGREES = ("", "degrees", "fahrenheit")


class Change(Struct, frozen=True, omit_defaults=True):
    on: bool | None = None
    open: bool | None = None
    locked: bool | None = None
    action: str = ""
    """`stop`, `toggle` or `pulse`."""
    aspect: str = ""
    """`brightness`, `color`, `color_temp`, `temperature`, `speed`, `position` or `tilt`."""
    amount: Quantity | None = None
    step: int = 0
    """1 for up and -1 for down. With an `amount`, that is by how much."""
    size: str = ""
    further: int = 0
    """1 for a bare "more" and -1 for "less": the conversation says of what."""
    look: str = ""
    """A colour as `#rrggbb`, or a white in kelvin."""
    mode: str = ""
    of_heating: bool = False
    """Said of "the heating", so a thermostat that also cools must not."""

    @property
    def adjusts(self) -> bool:
        return bool(self.amount or self.step or self.look or self.mode or self.further)

    @property
    def is_complete(self) -> bool:
        switches = (self.on, self.open, self.locked) != (None, None, None)
        return switches or self.adjusts or bool(self.action)

    @property
    def unit(self) -> str:
        return self.amount.unit if self.amount else ""

    def implied_things(self) -> tuple[str, ...]:
        """What is meant where only a room is named, best first."""
        if self.locked is not None:
            return ("lock",)
        if self.open is not None or self.aspect in ("position", "tilt") or self.action == "stop":
            return ("cover", "garage")
        if self.aspect == "speed":
            return ("fan",)
        warmth = self.aspect == "temperature" and not self.look and self.unit != "kelvin"
        if warmth and self.step:
            return ("heating",) if self.step > 0 else ("cooling", "fan", "heating")
        if warmth or self.mode or self.unit in ("degrees", "fahrenheit"):
            return ("thermostat",)
        return ("light",)


def settings_for(device: Device, change: Change, names: Names) -> Settings | None:
    """What to send: None if the device cannot do it, and empty if there is nothing to do.

    Raises `CannotError` for a value outside the device's range.
    """
    if change.locked is not None:
        return {"locked": change.locked} if _can(device, "locked") else None
    if change.action == "pulse":
        return {"pulse": True} if device.can_set("pulse") else None
    settings = _BY_KIND.get(device.kind, _switch)(device, change, names)
    return settings if settings is None or all(_can(device, key) for key in settings) else None


def settings_for_later(device: Device, change: Change, names: Names) -> Settings | None:
    """As `settings_for`, for a time at which the device's state is not known."""
    if change.open is not None and _can(device, "pulse") and not _can(device, "open"):
        raise CannotError(f"{device.name} has one button for both ways, so I only move it at once.")
    state: Settings = {"on": False, "mode": "off"}
    dims = change.aspect in ("", "brightness") and names.is_a(device, "light")
    if change.step and dims and not change.amount:
        now = _number(device, "brightness") if device.state.get("on") else None
        dimmed = math.ceil(now / 2) if now and now <= _DIMMED else _DIMMED
        level = Quantity(100 if change.step > 0 else dimmed, "percent")
        change = replace(change, step=0, size="", amount=level)
    elif change.step and (dims or device.kind is Kind.CLIMATE or _is_speed(device, change)):
        # The step is taken from the present level, and the reply reads back where it leads.
        present = replace(device, state={**device.state, "on": True, "mode": None})
        return settings_for(present, change, names)
    return settings_for(replace(device, state=state), change, names)


def _is_speed(device: Device, change: Change) -> bool:
    return device.kind is Kind.FAN and change.aspect != "temperature"


def _can(device: Device, name: str) -> bool:
    return device.can_set(name) and not device.properties[name].setting


def _power(device: Device, change: Change, names: Names) -> Settings | None:
    if change.action == "toggle":
        if not isinstance(on := device.state.get("on"), bool) and _can(device, "on"):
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
    just_up = change == Change(step=1, size=change.size, of_heating=change.of_heating)
    if just_up and device.state.get("on") is False:
        # A heater or a fan on a plug can only be turned up from off.
        return {"on": True} if names.is_a(device, "heating") or names.is_a(device, "fan") else None
    return None if change.adjusts or change.aspect else _power(device, change, names)


def _light(device: Device, change: Change, names: Names) -> Settings | None:
    if not change.adjusts:
        return _power(device, change, names)
    if change.aspect in ("speed", "position", "tilt") or change.open is not None:
        return None
    is_off = device.state.get("on") is False
    if change.unit == "kelvin" or change.aspect in ("color_temp", "temperature") or change.look:
        settings = _tint(device, change)
    elif change.unit not in _PERCENT or change.mode or change.aspect == "color":
        return None
    elif change.step and is_off and not change.on:
        return {"on": True} if change.step > 0 else {}
    elif not _can(device, "brightness") and change.amount == Quantity(100, change.unit):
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
        size = change.amount.value if change.amount else _KELVIN_STEPS[change.size]
        # A warmer light has a lower colour temperature.
        direction = -change.step if change.aspect == "temperature" else change.step
        kelvin = (_number(device, "color_temp") or 3500) + direction * size
    else:
        return None
    if not _can(device, "color_temp"):
        return {"color": _white(kelvin), **level} if change.look else None
    return {"color_temp": round(_clamp(device, "color_temp", kelvin)), **level}


def _white(kelvin: float) -> str:
    """For a lamp that has colours but no whites."""
    return "#ff9329" if kelvin < 2300 else "#ffc58f" if kelvin < 3200 else "#ffffff"


def paler(color: str) -> str:
    hue, _, saturation = colorsys.rgb_to_hls(*(byte / 255 for byte in bytes.fromhex(color[1:])))
    return "#" + bytes(round(255 * c) for c in colorsys.hls_to_rgb(hue, 0.75, saturation)).hex()


def _percent(device: Device, name: str, change: Change, floor: int = 1) -> Settings | None:
    if not _can(device, name) or change.unit not in _PERCENT:
        return None
    amount = change.amount.value if change.amount else _PERCENT_STEPS[change.size]
    if not 0 <= amount <= 100:
        raise CannotError(f"The {name} goes from 0 to 100%.")
    if not change.step:
        lowest = change.amount == Quantity(1, "level")
        value = floor if lowest else amount
        return {name: round(_clamp(device, name, value)) if value else 0}
    now = _number(device, name)
    if now is None:
        raise CannotError(f"I don't know the {name} of {device.name}. Say a percentage.")
    if change.unit == "level":
        amount *= now / 100
    step = max(amount, device.properties[name].step or 0)
    value = round(_clamp(device, name, min(max(now + change.step * step, floor), 100)))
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
    if settings == {"speed": 0} and _can(device, "on"):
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
        if _can(device, "open"):
            return {"open": opening}
        if _can(device, "pulse"):
            return _press(device, opening)
        return {"position" if _can(device, "position") else "tilt": 100 * opening}
    if change.amount and not change.step and change.open is False and change.unit == "level":
        change = Change(amount=Quantity(100 - change.amount.value), aspect=change.aspect)
    elif not change.amount:
        change = Change(step=1 if opening else -1, size=change.size, aspect=change.aspect)
    only_tilts = not (_can(device, "position") or _can(device, "open"))
    return _percent(
        device, change.aspect or ("tilt" if only_tilts else "position"), change, floor=0
    )


def _press(device: Device, opening: bool) -> Settings:
    """An opener's one button reverses the door, so the door's position must be known."""
    if not isinstance(is_open := device.state.get("open"), bool):
        raise CannotError(f'I don\'t know if {device.name} is open. Say "trigger {device.name}".')
    return {} if is_open == opening else {"pulse": True}


def _climate(device: Device, change: Change, names: Names) -> Settings | None:
    modes = device.properties["mode"].choices if _can(device, "mode") else ()
    if change.mode:
        return {"mode": change.mode} if change.mode in modes and not change.amount else None
    if change.aspect not in ("", "temperature") or change.look or change.unit not in _DEGREES:
        return None
    is_off = device.state.get("mode") == "off" or device.state.get("on") is False
    cools_instead = change.of_heating and not is_off and device.state.get("mode") == "cool"
    start = _start(device, change, names, modes)
    if not change.adjusts:
        if change.on:
            running = device.state.get("mode") not in (None, "off") and not cools_instead
            return {} if start and running and "on" not in start else start
        if change.on is None:
            return None
        return {"mode": "off"} if "off" in modes else {"on": False}
    if not _can(device, "target_temperature"):
        return None
    if cools_instead:
        raise CannotError(f"{device.name} is cooling, not heating. Say its name to adjust it.")
    cooler = change.step < 0 and change.aspect == "temperature" and not change.of_heating
    wakes = is_off and (change.on or change.step > 0 or (cooler and "cool" in modes))
    if wakes and cooler and "heat" in modes and not change.amount:
        # The target that it shows while off may be the heating's, far below the cooling's.
        return start
    amount = change.amount and change.amount.of("temperature", names.fahrenheit)
    settings = _degrees(device, replace(change, amount=amount), names.fahrenheit)
    return settings | start if wakes and start else settings


def _start(device: Device, change: Change, names: Names, modes: Sequence[str]) -> Settings | None:
    """What switches a thermostat on. None if it would only do the opposite of what is asked."""
    if change.of_heating or (change.aspect == "temperature" and change.step):
        heats = change.of_heating or change.step > 0
        wanted, opposite = ("heat", "cool") if heats else ("cool", "heat")
    else:
        wanted, opposite = "heat" if names.is_a(device, "heating") else "cool", ""
    if opposite in modes and wanted not in modes:
        return None
    mode = next((mode for mode in (wanted, "auto", "heat") if mode in modes), None)
    if mode is None:
        return {"on": True}
    if not _can(device, "on"):
        return {"mode": mode}
    keeps_mode = device.state.get("mode") not in ("off", opposite)
    return {"on": True} if keeps_mode else {"on": True, "mode": mode}


def _degrees(device: Device, change: Change, fahrenheit: bool) -> Settings:
    limits = device.properties["target_temperature"]
    if change.amount and not change.step:
        value = change.amount.celsius
        if change.unit == "fahrenheit":
            value = round(value / limits.step) * limits.step if limits.step else round(value, 2)
        if value != _clamp(device, "target_temperature", value):
            low, high = (
                degrees(n, fahrenheit) if n is not None else "any"
                for n in (limits.minimum, limits.maximum)
            )
            raise CannotError(f"{device.name} goes from {low.split()[0]} to {high}.")
        return {"target_temperature": value}
    if (now := _number(device, "target_temperature")) is None:
        raise CannotError(f"I don't know what {device.name} is set to. Say a temperature.")
    size = change.amount.value if change.amount else _DEGREE_STEPS[change.size]
    size /= 1.8 if change.unit == "fahrenheit" else 1
    if limits.step:
        size = max(round(size / limits.step), 1) * limits.step
    wanted = round(now + change.step * size, 2)
    value = _clamp(device, "target_temperature", wanted)
    if (value - wanted) * change.step > 0:
        raise CannotError(f"{device.name} is set outside its own limits. Say a temperature.")
    return {"target_temperature": value} if (value - now) * change.step > 0 else {}


def _number(device: Device, name: str) -> float | None:
    value = device.state.get(name)
    return value if isinstance(value, int | float) else None


def _clamp(device: Device, name: str, value: float) -> float:
    limits = device.properties[name]
    value = value if limits.minimum is None else max(value, limits.minimum)
    return value if limits.maximum is None else min(value, limits.maximum)


_BY_KIND: dict[Kind, Callable[[Device, Change, Names], Settings | None]] = {
    Kind.LIGHT: _light,
    Kind.FAN: _fan,
    Kind.COVER: _cover,
    Kind.CLIMATE: _climate,
}
