"""Gives each reading one unit for good, whatever its driver says now or later.

Temperature, power and energy are always in °C, W and kWh. Anything else keeps the unit in which
the hub first showed it, so that stored rules and history never change their meaning.
"""

from typing import NamedTuple

from msgspec import structs

from homeagent_edge.sdk import DeviceInfo, Property, State, Value
from homeagent_edge.text import units
from homeagent_edge.text.units import Unit

from .base import Adapter, Context

_ROUNDING = 0.011
"""A temperature that was converted may be this far from the one that was asked for."""
_MAX_VALUE = 1e100


class _Conversion(NamedTuple):
    given: Property
    source: Unit
    target: Unit
    difference: bool

    def to_hub(self, value: float) -> float:
        return units.convert(value, self.source, self.target, difference=self.difference)

    def to_driver(self, value: float) -> float:
        item = self.given
        sent = units.convert(value, self.target, self.source, difference=self.difference)
        if item.step:
            base = item.minimum or 0
            sent = round(base + round((sent - base) / item.step) * item.step, 9)
        elif self.source.symbol == "°F":
            sent = round(sent, 1)
        sent = sent if item.minimum is None else max(sent, item.minimum)
        sent = sent if item.maximum is None else min(sent, item.maximum)
        return int(sent) if sent == int(sent) else sent

    def shown(self) -> Property:
        item, scale = self.given, self.source.size / self.target.size
        slack = _ROUNDING if self.source.quantity == "temperature" else 0
        return structs.replace(
            item,
            unit=self.target.symbol,
            minimum=None if item.minimum is None else self.to_hub(item.minimum),
            maximum=None if item.maximum is None else self.to_hub(item.maximum),
            step=item.step and float(f"{item.step * scale:.12g}"),
            tolerance=item.tolerance * scale + slack,
        )


class _Units(Adapter):
    def __init__(self, info: DeviceInfo, conversions: dict[str, _Conversion]) -> None:
        self.info, self._conversions = info, conversions

    def report(self, state: State, live: bool) -> State:
        converted: dict[str, Value] = {
            name: conversion.to_hub(value) if abs(value) < _MAX_VALUE else None
            for name, conversion in self._conversions.items()
            if isinstance(value := state.get(name), int | float)
        }
        return {**state, **converted} if converted else state

    def command(self, changes: State) -> State:
        return dict(changes) | {
            name: conversion.to_driver(value)
            for name, conversion in self._conversions.items()
            if isinstance(value := changes.get(name), int | float)
        }


def _household_unit(name: str, given: Unit, before: str, info: DeviceInfo) -> Unit:
    if given.symbol == "K" and ("temp" not in name or "colo" in name or units.is_difference(name)):
        return given
    symbol = units.ONLY_UNITS.get(given.quantity, "")
    if not symbol and (known := units.unit_of(before)) and known.quantity == given.quantity:
        return known
    # A battery's millivolts and the bar or psi of a tyre or a boiler are what people expect.
    if name.startswith("voltage") and any(item.name == "power" for item in info.properties):
        symbol = symbol or "V"
    elif name.startswith("current"):
        symbol = symbol or "A"
    elif "pressure" in name and given.symbol not in ("bar", "psi") and "blood" not in name:
        symbol = symbol or "hPa"
    usual = units.unit_of(symbol)
    return usual if usual and usual.quantity == given.quantity else given


def adapt(info: DeviceInfo, context: Context) -> Adapter | None:
    before = {item.name: item.unit for item in context.before.properties} if context.before else {}
    conversions: dict[str, _Conversion] = {}
    shown = []
    for item in info.properties:
        name = item.name
        given = units.unit_of(item.unit or units.usual_unit(name))
        if given is None or item.type != "number":
            shown.append(item)
        elif (target := _household_unit(name, given, before.get(name, ""), info)) != given:
            conversions[name] = _Conversion(item, given, target, units.is_difference(name))
            shown.append(conversions[name].shown())
        else:
            same = item.unit == given.symbol  # devices of one model share their properties
            shown.append(item if same else structs.replace(item, unit=given.symbol))
    if tuple(shown) == info.properties:
        return None
    return _Units(structs.replace(info, properties=tuple(shown)), conversions)
