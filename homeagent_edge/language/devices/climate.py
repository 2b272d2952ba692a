"""What a change means for a thermostat or a water heater."""

from msgspec.structs import replace

from homeagent_edge.contracts.thermostats import HIGH, LOW, RANGE_MODES, TARGET, in_order
from homeagent_edge.contracts.units import degrees
from homeagent_edge.sdk import Device, InvalidError

from ..errors import CannotError
from ..names import Names
from .changes import Change, Settings, can, clamp, number_of

DEGREE_STEPS = {"small": 0.5, "": 1, "large": 3}
_DEGREES = ("", "degrees", "fahrenheit")
_OPPOSITE = {"heat": "cool", "cool": "heat"}
_TARGET_OF = {"heat": LOW, "cool": HIGH}


def climate_settings(device: Device, change: Change, names: Names) -> Settings | None:
    modes = _modes(device)
    if change.mode and change.amount:
        return _in_mode_at(device, change, names) if change.mode in modes else None
    if change.mode:
        return _in_mode(device, change.mode) if change.mode in modes else None
    if change.job in modes and _OPPOSITE[change.job] in modes:
        does_other = _is_off(device) or device.state.get("mode") not in (change.job, *RANGE_MODES)
        if does_other:
            return _in_mode_at(device, replace(change, mode=change.job), names)
    if change.aspect not in ("", "temperature") or change.look or change.unit not in _DEGREES:
        return None
    if change.adjusts:
        return _adjust(device, change, names) if can(device, TARGET) else None
    on = False if change.action == "stop" else change.on
    if change.action == "toggle" and isinstance(device.state.get("on"), bool):
        on = _is_off(device)
    if on:
        job = _job_named(change)
        does_opposite = job and device.state.get("mode") == _OPPOSITE[job]
        running = device.state.get("mode") is not None and not _is_off(device)
        start = _start(device, job, names)
        return {} if start and running and not does_opposite else start
    if on is None:
        return None
    return {"mode": "off"} if "off" in modes else {"on": False}


def _modes(device: Device) -> tuple[str, ...]:
    return device.properties["mode"].choices if can(device, "mode") else ()


def _is_off(device: Device) -> bool:
    return device.state.get("mode") == "off" or device.state.get("on") is False


def _in_mode(device: Device, mode: str) -> Settings:
    """Some have a power switch beside their mode."""
    needs_power = can(device, "on") and device.state.get("on") is not True
    by_mode = device.state.get("mode") in (None, "off") and "off" in _modes(device)
    return {"on": True, "mode": mode} if needs_power and not by_mode else {"mode": mode}


def _in_mode_at(device: Device, change: Change, names: Names) -> Settings | None:
    """As in "cool at 22"."""
    if change.step or change.unit not in _DEGREES or not can(device, TARGET):
        return None
    start = _in_mode(device, change.mode)
    job = change.mode if change.mode in _OPPOSITE else ""
    return _set(device, _targets(device, change, job, change.mode), change, names) | start


def _start(device: Device, job: str, names: Names) -> Settings | None:
    """What switches it on to `heat`, to `cool` or as it was. None if it would do the opposite."""
    modes = _modes(device)
    is_cooler = names.is_a(device, "cooling") and not names.is_a(device, "heating")
    if not job and is_cooler and "cool" in modes and not device.state.get("last_mode"):
        job = "cool"
    if job in modes and _OPPOSITE[job] in modes:
        return _in_mode(device, job)
    if job and job not in modes and ("cool" in modes or is_cooler) != (job == "cool"):
        return None
    if job == "cool" and "heat" in modes:
        return None
    if job in modes and device.state.get("mode") in ("fan_only", "dry"):
        return _in_mode(device, job)
    if can(device, "on"):
        return {"on": True}  # the hub knows its last mode, and which modes obey the target
    mode = next((mode for mode in (job, "heat", "auto") if mode in modes), None)
    return {"mode": mode} if mode else None


def _adjust(device: Device, change: Change, names: Names) -> Settings | None:
    is_off, mode = _is_off(device), device.state.get("mode")
    named = _job_named(change)
    if named and not is_off and mode == _OPPOSITE[named] and not _has_one_each(device):
        raise CannotError(f"{device.name} is {mode}ing, not {named}ing. Say its name to adjust it.")
    job = named or _job_of_a_step(device, change, names)
    towards_job = change.step > 0 if job != "cool" else change.step < 0
    start = (_start(device, job, names) if is_off and (change.on or towards_job) else None) or {}
    meant = named or change.job or (job if start else "")
    targets = _targets(device, change, meant, start.get("mode", mode))
    if start.get("mode") == "cool" and targets == [TARGET] and not change.amount:
        return start  # the one target that it shows may be the heating's, far below the cooling's
    return _set(device, targets, change, names) | start


def _set(device: Device, targets: list[str], change: Change, names: Names) -> Settings:
    if change.amount:
        change = replace(change, amount=change.amount.of("temperature", names.fahrenheit))
    settings: dict[str, float] = {}
    for name in targets:
        settings |= _degrees(device, name, change, names.fahrenheit)
    if TARGET not in targets:
        try:
            settings = in_order(settings, device.state, device.properties)
        except InvalidError:
            raise CannotError(f"{device.name} cannot heat to more than it cools to.") from None
    return {**settings}


def _job_named(change: Change) -> str:
    return "heat" if change.of_heating else "cool" if change.of_cooling else ""


def _has_one_each(device: Device) -> bool:
    """A target for heating and one for cooling. If it shows neither, a third serves both modes."""
    if not (can(device, LOW) and can(device, HIGH)):
        return False
    return device.state.get(TARGET) in (None, device.state.get(LOW), device.state.get(HIGH))


def _job_of_a_step(device: Device, change: Change, names: Names) -> str:
    if change.step > 0 and (change.aspect or names.is_a(device, "heating")):
        return "heat"
    return "cool" if change.step < 0 and change.aspect else ""


def _targets(device: Device, change: Change, job: str, mode: object) -> list[str]:
    """Those that a change is about, given the mode that the thermostat will be in."""
    if not (can(device, LOW) and can(device, HIGH)):
        return [TARGET]
    if mode == "off":
        mode = device.state.get("last_mode")
    if mode not in RANGE_MODES and "mode" in device.properties:
        is_shown = job == mode == device.state.get("mode")
        return [_TARGET_OF[job] if job and not is_shown and _has_one_each(device) else TARGET]
    if job:
        return [_TARGET_OF[job]]
    if change.step:
        return [LOW, HIGH]
    high = number_of(device, HIGH)
    return [HIGH if high is not None and high == number_of(device, TARGET) else LOW]


def degree_settings(device: Device, name: str, change: Change, fahrenheit: bool) -> Settings | None:
    """For any other temperature that a kind lets people set."""
    if change.look or change.unit not in _DEGREES:
        return None
    amount = change.amount and change.amount.of("temperature", fahrenheit)
    return {**_degrees(device, name, replace(change, amount=amount), fahrenheit)}


def _degrees(device: Device, name: str, change: Change, fahrenheit: bool) -> dict[str, float]:
    limits = device.properties[name]
    if change.amount and not change.step:
        value = change.amount.celsius
        if change.unit == "fahrenheit":
            value = round(value / limits.step) * limits.step if limits.step else round(value, 2)
        if value != clamp(device, name, value):
            low, high = (
                degrees(n, fahrenheit) if n is not None else "any"
                for n in (limits.minimum, limits.maximum)
            )
            raise CannotError(f"{device.name} goes from {low.split()[0]} to {high}.")
        return {name: value}
    if (now := number_of(device, name)) is None:
        raise CannotError(f"I don't know what {device.name} is set to. Say a temperature.")
    size = change.amount.value if change.amount else DEGREE_STEPS[change.size]
    size /= 1.8 if change.unit == "fahrenheit" else 1
    if limits.step:
        size = max(round(size / limits.step), 1) * limits.step
    wanted = round(now + change.step * size, 2)
    value = clamp(device, name, wanted)
    if (value - wanted) * change.step > 0:
        raise CannotError(f"{device.name} is set outside its own limits. Say a temperature.")
    return {name: value} if (value - now) * change.step > 0 else {}
