"""Finds water valves and water heaters, which definitions list as relays and thermostats."""

import re
from typing import Any

from homeagent_edge.sdk import Kind, Value

from .fields import Field, Number, Percent, Report, number
from .functions import MOTOR_TOLERANCE, Function

_WATERS = re.compile(r"irrigation|watering|sprinkler|water timer|shut-?off")
_HEATS_ROOMS = re.compile(r"radiator|thermostat|heating|\btrv\b|thermal|manifold")
_HEATS_WATER = re.compile(r"water heater|boiler switch")


class _Flowing(Field):
    """`open`, for a valve that takes only a percentage."""

    __slots__ = ()
    type = "boolean"

    def read(self, report: Report) -> Value:
        share = number(report[self.key])
        return None if share is None else share > 0

    def write(self, value: Any) -> dict[str, Any]:
        return super().write(100 if value else 0)


def find_water(function: Function, description: str) -> None:
    fields, share = function.fields, _settable_number(function, "valve_state")
    is_valve = _WATERS.search(description) or (
        "valve" in description and not _HEATS_ROOMS.search(description)
    )
    if function.kind is Kind.SWITCH and _HEATS_WATER.search(description) and not is_valve:
        function.kind = Kind.WATER_HEATER
    elif function.kind is Kind.CLIMATE and function.endpoint == "water":
        function.kind = Kind.WATER_HEATER
        target = fields.get("target_temperature")
        if target and target.expose.value_min == target.expose.value_max:  # only a placeholder
            function.add(Number("target_temperature", target.expose, setting=True))
    elif is_valve and function.kind in (Kind.SWITCH, Kind.COVER) and not function.device_class:
        function.device_class = "valve"  # the hub makes a valve of it, and keeps its `on`
        if aim := _settable_number(function, "raw_position"):
            function.add(position := Percent("position", aim.expose, MOTOR_TOLERANCE))
            position.key = fields.get("position_current", aim).key
    elif is_valve and function.kind is Kind.SENSOR and share:
        function.kind, function.device_class = Kind.VALVE, ""
        function.add(_Flowing("open", share.expose))
        function.add(Percent("position", share.expose, MOTOR_TOLERANCE))


def _settable_number(function: Function, name: str) -> Field | None:
    field = function.fields.get(name)
    return field if field and field.property.settable and field.type == "number" else None
