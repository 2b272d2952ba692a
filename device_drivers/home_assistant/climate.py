"""Thermostats, water heaters and humidifiers. The hub converts their degrees."""

import math
from collections.abc import Iterable

from homeagent_edge.sdk import InvalidError, Kind, Property, State

from .domain import Call, Domain, amount, choice, flag, is_on, power, setters
from .states import EntityState

_HUMIDITY = Property("humidity", "number", unit="%")


def _target(name: str, state: EntityState, degrees: str) -> Property:
    step = max(state.number("target_temp_step") or (1 if degrees == "°F" else 0.5), 0.01)
    lowest = state.number("min_temp")
    # The hub counts steps from the minimum, which may have been converted to something like 44.6.
    lowest = None if lowest is None else round(math.ceil(round(lowest / step, 6)) * step, 6)
    limits = (lowest, state.number("max_temp"), step, step / 2)
    return Property(name, "number", True, True, False, degrees, *limits)


class Climate(Domain):
    kind = Kind.CLIMATE
    TARGET, RANGE, FAN, PRESETS = 1, 2, 8, 16

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        yield Property("temperature", "number", unit=degrees)
        yield choice("mode", state.texts("hvac_modes"))
        if state.has(self.TARGET):
            yield _target("target_temperature", state, degrees)
        # In `auto` the hub would go by a range, which Home Assistant keeps for `heat_cool`.
        in_use = "heat_cool" in state.texts("hvac_modes") or not state.has(self.TARGET)
        if state.has(self.RANGE) and in_use:
            yield from (_target(name, state, degrees) for name in ("target_low", "target_high"))
        if state.has(self.FAN):
            yield choice("fan_mode", state.texts("fan_modes"))
        if state.has(self.PRESETS):
            yield choice("preset", state.texts("preset_modes"))
        yield _HUMIDITY if "current_humidity" in state.attributes else None
        yield Property("running_state", "text", setting=True)

    def read(self, state: EntityState) -> State:
        return {
            "mode": state.known,
            "temperature": state.number("current_temperature"),
            "humidity": state.number("current_humidity"),
            "target_temperature": state.number("temperature"),
            "target_low": state.number("target_temp_low"),
            "target_high": state.number("target_temp_high"),
            "fan_mode": state.text("fan_mode") or None,
            "preset": state.text("preset_mode") or None,
            "running_state": state.text("hvac_action") or None,
        }

    def write(self, state: EntityState, changes: State) -> list[Call]:
        """The mode goes first, by itself: many thermostats ignore one that comes with a target."""
        calls = setters(
            changes,
            mode=("set_hvac_mode", "hvac_mode"),
            preset=("set_preset_mode", "preset_mode"),
            fan_mode=("set_fan_mode", "fan_mode"),
            target_temperature=("set_temperature", "temperature"),
        )
        if changes.keys() & {"target_low", "target_high"}:  # it takes only both ends together
            ends = {
                f"target_temp_{end}": changes.get(
                    f"target_{end}", state.number(f"target_temp_{end}")
                )
                for end in ("low", "high")
            }
            if None in ends.values():
                raise InvalidError("it needs both ends of its range, as it tells neither just now")
            calls.append(("set_temperature", ends))
        return calls


class WaterHeater(Domain):
    kind = Kind.WATER_HEATER
    TARGET, MODES, POWER = 1, 2, 8

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        modes = state.texts("operation_list") if state.has(self.MODES) else ()
        yield Property("temperature", "number", unit=degrees)
        yield choice("mode", modes)
        if state.has(self.TARGET):
            yield _target("target_temperature", state, degrees)
        if state.has(self.POWER) and "off" not in modes:  # else the hub switches it by its mode
            yield flag("on")

    def read(self, state: EntityState) -> State:
        return {
            "on": is_on(state),
            "mode": state.known,
            "temperature": state.number("current_temperature"),
            "target_temperature": state.number("temperature"),
        }

    def write(self, state: EntityState, changes: State) -> list[Call]:
        return power(changes) + setters(
            changes,
            mode=("set_operation_mode", "operation_mode"),
            target_temperature=("set_temperature", "temperature"),
        )


class Humidifier(Domain):
    kind = Kind.HUMIDIFIER

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        limits = (state.number("min_humidity") or 0, state.number("max_humidity") or 100)
        yield flag("on")
        yield Property("target_humidity", "number", True, True, False, "%", *limits, tolerance=0.5)
        yield _HUMIDITY if "current_humidity" in state.attributes else None
        yield choice("mode", state.texts("available_modes"))

    def read(self, state: EntityState) -> State:
        return {
            "on": is_on(state),
            "target_humidity": state.number("humidity"),
            "humidity": state.number("current_humidity"),
            "mode": state.text("mode") or None,
        }

    def write(self, state: EntityState, changes: State) -> list[Call]:
        calls = power(changes) + setters(changes, mode=("set_mode", "mode"))
        if "target_humidity" in changes:
            calls.append(("set_humidity", {"humidity": round(amount(changes["target_humidity"]))}))
        return calls
