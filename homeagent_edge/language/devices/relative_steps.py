"""In a rule, "10% brighter" stays a step, to be taken from the level of the moment."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from homeagent_edge.sdk import Device, Kind

from ..errors import CannotError
from ..names import Names
from .changes import Change, can
from .clauses import Command
from .climate import DEGREE_STEPS
from .planning import select_for
from .resolve import AmbiguousError
from .settings import KELVIN_STEPS, LEVEL_STEPS, PERCENT_STEPS
from .targets import Target

_GRAMMARS_OWN = ("brightness", "speed", "position", "tilt")


def relative_steps(
    commands: Sequence[Command], names: Names, area: str | None, *, by_hand: bool
) -> tuple[list[dict[str, Any]], list[Command], list[Device]]:
    """The steps, the commands that are left to plan, and the devices that cannot take a step.

    A bare "dim the lamp" is a level, unless a button is to do it `by_hand`, again and again.
    """
    steps: list[dict[str, Any]] = []
    rest: list[Command] = []
    unable: list[Device] = []
    for command in commands:
        left = []
        for target in command.targets or [Target()]:
            change = replace(command.change, of_heating=target.thing == "heating")
            found = _steps(change, target, names, area, by_hand)
            steps += found[0]
            unable += found[1]
            left += [] if found[0] else [target]
        if left:
            rest.append(replace(command, targets=tuple(left)) if command.targets else command)
    return steps, rest, unable


def _steps(
    change: Change, target: Target, names: Names, area: str | None, by_hand: bool
) -> tuple[list[dict[str, Any]], list[Device]]:
    def adjust(device: Device) -> dict[str, float]:
        return _adjust(device, change, names, by_hand)

    if change.look or change.mode or change.on is False or change.unit == "level":
        return [], []
    if not (change.step or (change.open is not None and change.size)):
        return [], []
    try:
        selection = select_for(change, target, names, area, lambda device: bool(adjust(device)))
    except (AmbiguousError, CannotError):
        return [], []  # the ordinary plan asks which, or says why not
    devices = [device for device in selection.devices if adjust(device)]
    covered = {member for device in devices for member in device.members}
    also = ({"on": True} if change.on else {}) | (
        {"transition": change.seconds} if change.seconds else {}
    )
    steps = [
        {"device": device.id, "adjust": adjust(device), **({"set": also} if also else {})}
        for device in devices
        if device.id not in covered
    ]
    return steps, selection.unable


def _adjust(device: Device, change: Change, names: Names, by_hand: bool) -> dict[str, float]:
    direction = change.step or (1 if change.open else -1)
    amount, name = change.amount, change.aspect or names.kinds[device.kind].level
    if device.kind == Kind.LIGHT and (
        name in ("temperature", "color_temp") or change.unit == "kelvin"
    ):
        direction *= -1 if name == "temperature" else 1  # a warmer white has fewer kelvin
        name, units, usual = "color_temp", ("", "kelvin"), float(KELVIN_STEPS[change.size])
    elif name in ("temperature", "target_temperature"):
        name, units, usual = "target_temperature", ("", "degrees"), DEGREE_STEPS[change.size]
        if amount and amount.of(name, names.fahrenheit).unit == "fahrenheit":
            return {name: round(direction * amount.value / 1.8, 2)} if can(device, name) else {}
    else:
        units = ("", "percent")
        usual = (PERCENT_STEPS if name in _GRAMMARS_OWN else LEVEL_STEPS)[change.size]
    all_the_way = name in ("brightness", "position") and not (by_hand and name == "brightness")
    if all_the_way and not (amount or change.size or change.further):
        return {}
    if (
        change.unit not in units
        or not can(device, name)
        or (change.open is not None and name != "position")
    ):
        return {}
    size = direction * (amount.value if amount else usual)
    return {name: int(size) if size % 1 == 0 else size}
