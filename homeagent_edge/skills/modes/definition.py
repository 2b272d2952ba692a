"""What a mode is, which ones are valid, and the device that stands for one."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, structs

from homeagent_edge.sdk import DeviceInfo, InvalidError, Property, State
from homeagent_edge.text import names
from homeagent_edge.text.words import listed

MAX_OPTIONS = 50
PROPERTY = {"flag": "on", "choice": "option", "number": "value", "counter": "count"}

Amount = Annotated[float, Meta(ge=-1e12, le=1e12)]
Step = Annotated[float, Meta(ge=1e-6, le=1e12)]
Unit = Annotated[str, Meta(max_length=20)]
Options = Annotated[tuple[str, ...], Meta(max_length=MAX_OPTIONS)]


class Mode(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    kind: Literal["flag", "choice", "number", "counter"] = "flag"
    options: Options = ()
    minimum: Amount | None = None
    maximum: Amount | None = None
    step: Step | None = None
    unit: Unit = ""
    value: bool | Amount | str | None = None
    """A new one is by default off, at its first option, or as near to 0 as it can be."""


class Change(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: str | UnsetType = UNSET
    options: Options | UnsetType = UNSET
    minimum: Amount | UnsetType | None = UNSET
    maximum: Amount | UnsetType | None = UNSET
    step: Step | UnsetType | None = UNSET
    unit: Unit | UnsetType = UNSET

    def applied(self, mode: Mode) -> Mode:
        given = {name: value for name, value in structs.asdict(self).items() if value is not UNSET}
        return structs.replace(mode, **given)


def checked(mode: Mode) -> Mode:
    """Tidied, and with a value."""
    options = tuple(names.checked(option, "an option") for option in mode.options)
    name = names.checked(mode.name, "a mode's name")
    mode = structs.replace(mode, name=name, options=options, unit=names.tidy(mode.unit))
    if options and mode.kind != "choice":
        raise InvalidError(f"a {mode.kind} has no options: only a choice does")
    ranged = mode.unit or any(one is not None for one in (mode.minimum, mode.maximum, mode.step))
    if ranged and mode.kind != "number":
        raise InvalidError(f"a {mode.kind} has no range, step or unit: only a number does")
    if mode.kind == "flag":
        if not isinstance(mode.value, bool | None):
            raise InvalidError(f"{name} must be true or false")
        return structs.replace(mode, value=bool(mode.value))
    return structs.replace(mode, value=_option(mode) if mode.kind == "choice" else _amount(mode))


def _option(mode: Mode) -> str:
    by_words = {names.fold(option): option for option in mode.options}
    if len(by_words) < max(len(mode.options), 2):
        raise InvalidError("a choice needs two or more options, all different")
    if mode.value is None:
        return mode.options[0]
    if not (option := by_words.get(names.fold(str(mode.value)))):
        raise InvalidError(
            f"{mode.name} is set to {str(mode.value)[:100]}, which is not among"
            f" {listed(mode.options)}: set it to one of those first"
        )
    return option


def _amount(mode: Mode) -> float:
    item = _property(mode)
    low = -1e15 if item.minimum is None else item.minimum
    high = 1e15 if item.maximum is None else item.maximum
    if low >= high:
        raise InvalidError("the minimum must be below the maximum")
    value = min(max(0, low), high) if mode.value is None else mode.value
    if isinstance(value, bool | str) or (mode.kind == "counter" and value % 1):
        raise InvalidError(f"{mode.name} must be a {'whole ' * (mode.kind == 'counter')}number")
    if not low <= value <= high:
        limit = f"below its minimum, {low:g}" if value < low else f"above its maximum, {high:g}"
        raise InvalidError(f"{mode.name} would be {value:g}, which is {limit}")
    return int(value) if value == int(value) else value


def _property(mode: Mode) -> Property:
    name = PROPERTY[mode.kind]
    if mode.kind == "flag":
        return Property(name, "boolean", settable=True)
    if mode.kind == "choice":
        return Property(name, "choice", settable=True, choices=mode.options)
    if mode.kind == "counter":
        return Property(name, "number", settable=True, minimum=0, step=1)
    low, high = mode.minimum, mode.maximum
    return Property(name, "number", True, unit=mode.unit, minimum=low, maximum=high, step=mode.step)


def device_of(key: str, mode: Mode) -> DeviceInfo:
    return DeviceInfo(key, mode.name, mode.kind, f"mode:{key}", (_property(mode),))


def state_of(mode: Mode) -> State:
    return {PROPERTY[mode.kind]: mode.value}
