"""How Zigbee2MQTT describes what a device can do."""

from typing import Any

from msgspec import Struct

from homeagent_edge.sdk import InvalidError

Scalar = bool | int | float | str | None


class Expose(Struct, frozen=True, gc=False):
    type: str
    name: str = ""
    """What it means."""
    property: str = ""
    """Its key in payloads."""
    access: int = 0
    endpoint: str | None = None
    category: str | None = None
    description: str | None = None
    unit: str | None = None
    value_on: Scalar = True
    value_off: Scalar = False
    value_min: float | None = None
    value_max: float | None = None
    value_step: float | None = None
    values: tuple[Scalar, ...] = ()
    features: tuple["Expose", ...] = ()
    item_type: "Expose | str | None" = None
    length_min: int | None = None
    length_max: int | None = None


def published(expose: Expose) -> bool:
    return bool(expose.access & 1)


def settable(expose: Expose) -> bool:
    return bool(expose.access & 2)


def gettable(expose: Expose) -> bool:
    return bool(expose.access & 4)


def word(value: object) -> str:
    """Devices differ in letter case, and attribute output loses a value's type."""
    return str(value).lower()


def to_wire(expose: Expose, value: Any) -> Any:
    """`value` in the form that the device takes, or `InvalidError` if it would be refused."""
    name = expose.property or expose.name
    if expose.type == "composite":
        return _composite(expose, value)
    if expose.type == "list":
        return _list(expose, value)
    if expose.type == "numeric":
        return _number(expose, value)
    if expose.type == "text":
        if not isinstance(value, str):
            raise InvalidError(f"{name} must be text")
        return value
    if expose.type == "binary" and isinstance(value, bool):
        return expose.value_on if value else expose.value_off
    allowed = (expose.value_on, expose.value_off) if expose.type == "binary" else expose.values
    for choice in allowed:
        if str(choice) == str(value):
            return choice
    raise InvalidError(f"{name} must be one of {', '.join(map(str, allowed))}")


def _number(expose: Expose, value: Any) -> float:
    name, low, high = expose.property or expose.name, expose.value_min, expose.value_max
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InvalidError(f"{name} must be a number")
    if low is not None and value < low:
        raise InvalidError(f"{name} must be at least {low:g}")
    if high is not None and value > high:
        raise InvalidError(f"{name} must be at most {high:g}")
    number: float = value
    if step := expose.value_step:
        number = round((low or 0) + round((number - (low or 0)) / step) * step, 9)
        if high is not None and number > high:
            number = round(number - step, 9)
    return int(number) if number == int(number) else number


def _composite(expose: Expose, value: Any) -> dict[str, Any]:
    is_color = expose.name in ("color_xy", "color_hs")  # listed as `x_left`, but read as `x`
    parts = {part.name if is_color else part.property: part for part in expose.features}
    if not isinstance(value, dict) or not value or not value.keys() <= parts.keys():
        raise InvalidError(f"{expose.property} must be an object with any of {', '.join(parts)}")
    return {key: to_wire(parts[key], part) for key, part in value.items()}


def _list(expose: Expose, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise InvalidError(f"{expose.property} must be a list")
    if len(value) < (expose.length_min or 0):
        raise InvalidError(f"{expose.property} needs at least {expose.length_min} items")
    if expose.length_max is not None and len(value) > expose.length_max:
        raise InvalidError(f"{expose.property} takes at most {expose.length_max} items")
    item = expose.item_type  # early 1.x gives only the name of a type
    return [to_wire(item, one) for one in value] if isinstance(item, Expose) else value
