"""What a change means for a thermostat."""

from collections.abc import Sequence

from msgspec.structs import replace

from homeagent_edge.contracts.units import degrees
from homeagent_edge.sdk import Device

from .changes import Change, Settings, can, clamp, number_of
from .names import Names
from .resolve import CannotError

_DEGREE_STEPS = {"small": 0.5, "": 1, "large": 3}
_DEGREES = ("", "degrees", "fahrenheit")


def climate_settings(device: Device, change: Change, names: Names) -> Settings | None:
    modes = device.properties["mode"].choices if can(device, "mode") else ()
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
    if not can(device, "target_temperature"):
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
    if not can(device, "on"):
        return {"mode": mode}
    keeps_mode = device.state.get("mode") not in ("off", opposite)
    return {"on": True} if keeps_mode else {"on": True, "mode": mode}


def _degrees(device: Device, change: Change, fahrenheit: bool) -> Settings:
    limits = device.properties["target_temperature"]
    if change.amount and not change.step:
        value = change.amount.celsius
        if change.unit == "fahrenheit":
            value = round(value / limits.step) * limits.step if limits.step else round(value, 2)
        if value != clamp(device, "target_temperature", value):
            low, high = (
                degrees(n, fahrenheit) if n is not None else "any"
                for n in (limits.minimum, limits.maximum)
            )
            raise CannotError(f"{device.name} goes from {low.split()[0]} to {high}.")
        return {"target_temperature": value}
    if (now := number_of(device, "target_temperature")) is None:
        raise CannotError(f"I don't know what {device.name} is set to. Say a temperature.")
    size = change.amount.value if change.amount else _DEGREE_STEPS[change.size]
    size /= 1.8 if change.unit == "fahrenheit" else 1
    if limits.step:
        size = max(round(size / limits.step), 1) * limits.step
    wanted = round(now + change.step * size, 2)
    value = clamp(device, "target_temperature", wanted)
    if (value - wanted) * change.step > 0:
        raise CannotError(f"{device.name} is set outside its own limits. Say a temperature.")
    return {"target_temperature": value} if (value - now) * change.step > 0 else {}
