"""Thermostats, water heaters and humidifiers."""

import math
import re
from collections.abc import Sequence

from homeagent_edge.sdk import InvalidError, Kind, Property, State

from .entity import Entity, Publication, Sender, amount, number, words
from .options import Options
from .simple_platforms import VALUE

_CLIMATE_MODES = ("auto", "off", "cool", "heat", "dry", "fan_only")
_HEATER_MODES = ("eco", "electric", "gas", "heat_pump", "high_demand", "performance", "off")
_TARGET = {"target_temperature": "temperature"}
_RANGE = {"target_low": "temperature_low", "target_high": "temperature_high"}
_HOTTER_THAN_A_ROOM = re.compile(r"boiler|sauna|water|flow|dhw|kettle|oven|tank", re.IGNORECASE)


class _Controls:
    """Adds properties that each have their own topics. They are sent in the order of adding."""

    def __init__(self, entity: Entity, options: Options) -> None:
        self._entity, self._options = entity, options
        self._senders: dict[str, Sender] = {}
        entity.write = self._write

    def reading(self, name: str, unit: str) -> None:
        if self._listen(name, f"current_{name}"):
            self._entity.properties.append(Property(name, "number", unit=unit))

    def target(
        self, name: str, stem: str, unit: str, limits: tuple[float, float], step: float
    ) -> None:
        send, reported = self._sender(stem), self._listen(name, f"{stem}_state")
        if send:
            shape = int if unit == "%" else float
            self._senders[name] = lambda value: send(shape(round(amount(value), 2)))
        if send or reported:
            low, high = limits
            item = Property(
                name, "number", bool(send), reported, False, unit, low, high, step, 0.05
            )
            self._entity.properties.append(item)

    def power(self, send: Sender, reported: bool) -> None:
        on, off = self._options.text("payload_on", "ON"), self._options.text("payload_off", "OFF")
        self._senders["on"] = lambda value: send(on if value else off)
        self._entity.properties.append(Property("on", "boolean", True, reported))

    def mode(self, modes: Sequence[str], *, tells_power: bool = False) -> None:
        known = words("mode", {one: one for one in modes})

        def read(text: str) -> State:
            if (state := known(text)) and tells_power:
                return {**state, "on": state["mode"] and state["mode"] != "off"}
            return state

        templates = ("mode_state_template", *VALUE)
        reported = self._entity.listen(self._options, "mode_state_topic", templates, read)
        if send := self._sender("mode"):
            self._senders["mode"] = send
        if send or reported:
            item = Property("mode", "choice", bool(send), reported, choices=tuple(modes))
            self._entity.properties.append(item)

    def _sender(self, stem: str) -> Sender | None:
        keys = f"{stem}_command_topic", f"{stem}_command_template"
        return self._entity.sender(self._options, *keys)

    def _listen(self, name: str, stem: str) -> bool:
        templates = (f"{stem}_template", *VALUE)
        return self._entity.listen(
            self._options, f"{stem}_topic", templates, lambda text: {name: number(text)}
        )

    def _write(self, changes: State) -> list[Publication]:
        return [send(changes[name]) for name, send in self._senders.items() if name in changes]


def _in_fahrenheit(entity: Entity, options: Options) -> bool:
    """With no unit stated, it has the household's, unless its limits are plainly the other's."""
    if stated := options.text("temperature_unit").lstrip("°").upper():
        if stated not in ("C", "F"):
            raise InvalidError("temperature_unit must be C or F")
        return stated == "F"
    low, high = options.number("min_temp", 0), options.number("max_temp", 0)
    heats_water = entity.kind is Kind.WATER_HEATER
    if entity.home.in_fahrenheit:
        return not 0 < high <= (90 if heats_water else 45)
    if heats_water:
        return high > 100
    hot = _HOTTER_THAN_A_ROOM.search(f"{entity.home.device_name} {entity.name}")
    return 40 <= low <= 65 and 85 <= high <= 99 and not hot


def _heats(
    entity: Entity,
    options: Options,
    modes: Sequence[str],
    targets: dict[str, str],
    usual_limits: dict[str, tuple[float, float]],
) -> _Controls:
    controls, modes = _Controls(entity, options), options.choices("modes") or modes
    unit = "°F" if _in_fahrenheit(entity, options) else "°C"
    low, high = usual_limits[unit]
    limits = options.number("min_temp", low), options.number("max_temp", high)
    if limits[0] > limits[1]:
        raise InvalidError(f"min_temp ({limits[0]:g}) is above max_temp ({limits[1]:g})")
    step = max(options.number("temp_step", 1 if unit == "°F" else 0.5), 0.01)
    if unit == "°F":  # steps count from the minimum, and one of 44.6 would make 71.6 of 72
        limits = math.ceil(round(limits[0] / step, 6)) * step, limits[1]
    power = entity.sender(options, "power_command_topic", "power_command_template")
    tells_power = bool(power and "off" in modes and options.topic("mode_state_topic"))
    controls.reading("temperature", unit)
    if power:
        controls.power(power, tells_power)
    controls.mode(modes, tells_power=tells_power)
    for name, stem in targets.items():
        controls.target(name, stem, unit, limits, step)
    return controls


def climate(entity: Entity, options: Options) -> None:
    entity.kind = Kind.CLIMATE
    limits: dict[str, tuple[float, float]] = {"°C": (7, 35), "°F": (45, 95)}
    _heats(entity, options, _CLIMATE_MODES, _TARGET | _RANGE, limits).reading("humidity", "%")


def water_heater(entity: Entity, options: Options) -> None:
    entity.kind = Kind.WATER_HEATER
    _heats(entity, options, _HEATER_MODES, _TARGET, {"°C": (43.5, 60), "°F": (110, 140)})


def humidifier(entity: Entity, options: Options) -> None:
    limits = options.number("min_humidity", 0), options.number("max_humidity", 100)
    if not 0 <= limits[0] < limits[1] <= 100:
        raise InvalidError("min_humidity must be below max_humidity, and both from 0 to 100")
    entity.kind, controls = Kind.HUMIDIFIER, _Controls(entity, options)
    meanings = {options.text("payload_on", "ON"): True, options.text("payload_off", "OFF"): False}
    templates = ("state_value_template", *VALUE)
    reported = entity.listen(options, "state_topic", templates, words("on", meanings))
    controls.power(entity.main_sender(options), reported)
    if modes := options.choices("modes"):
        controls.mode(modes)
    controls.target("target_humidity", "target_humidity", "%", limits, 1)
    controls.reading("humidity", "%")
