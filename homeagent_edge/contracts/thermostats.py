"""What a thermostat's modes and targets mean. The hub and its language both go by this."""

from collections.abc import Mapping

from homeagent_edge.support.errors import InvalidError

from .devices import Property, State

TARGET, LOW, HIGH = "target_temperature", "target_low", "target_high"
RANGE_MODES = ("heat_cool", "auto")
"""With two targets, it heats to the low one and cools to the high one."""
COOLING_MODES = ("cool", "dry")
GAP = 1
"""Degrees between the targets when one moves the other, so that heating and cooling take turns."""


def within(limits: Property, value: float) -> float:
    value = value if limits.minimum is None else max(value, limits.minimum)
    return value if limits.maximum is None else min(value, limits.maximum)


def in_order(
    targets: Mapping[str, float], state: State, properties: Mapping[str, Property]
) -> dict[str, float]:
    """`targets`, led by the other one if that must make way. Devices refuse crossed targets."""
    low, high = (targets.get(name, state.get(name)) for name in (LOW, HIGH))
    if not (targets and isinstance(low, int | float) and isinstance(high, int | float)):
        return dict(targets)
    moved: dict[str, float] = {}
    if low >= high and HIGH not in targets and properties[HIGH].settable:
        moved[HIGH] = high = within(properties[HIGH], round(low + GAP, 2))
    elif low >= high and LOW not in targets and properties[LOW].settable:
        moved[LOW] = low = within(properties[LOW], round(high - GAP, 2))
    if low > high:
        raise InvalidError("the heating target cannot be above the cooling target")
    both = moved | dict(targets)
    rises = isinstance(before := state.get(LOW), int | float) and low > before
    first = next(iter(moved), HIGH if rises else LOW)
    return dict(sorted(both.items(), key=lambda item: item[0] != first))
