"""A field ties one household property to one key on the wire, and converts both ways."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from homeagent_edge.sdk import Property, Value, color

from .exposes import Expose, gettable, published, settable, to_wire, word

Report = Mapping[str, Any]
Type = Literal["boolean", "number", "text", "choice", "color", "json"]

MAX_NUMBER = 1e15
WHITEST_MIREDS, WARMEST_MIREDS = 100, 1000
"""Some definitions claim ranges that no lamp has."""


def number(raw: object) -> float | None:
    if isinstance(raw, str):
        try:
            raw = float(raw)
        except ValueError:
            return None
    if type(raw) is float or type(raw) is int:
        return raw if -MAX_NUMBER < raw < MAX_NUMBER else None
    return None


class Field:
    """A composite or a list, as it is. Subclasses convert."""

    __slots__ = ("expose", "key", "property")
    type: ClassVar[Type] = "json"
    coarse: ClassVar[bool] = False
    """The wire cannot carry every value, so the nearest one stands for what was asked."""

    def __init__(self, name: str, expose: Expose, **details: Any) -> None:
        self.expose, self.key = expose, expose.property
        usual: dict[str, Any] = {"settable": settable(expose), "reported": published(expose)}
        self.property = Property(name, self.type, **usual | details)

    def read(self, report: Report) -> Value:
        """The value in a report that has `key`. Whatever makes no sense is unknown."""
        raw = report[self.key]
        return raw if isinstance(raw, dict | list) else None

    def write(self, value: Any) -> dict[str, Any]:
        return {self.expose.property: to_wire(self.expose, value)}

    def question(self) -> str | None:
        """The key that asks for it in a `/get`."""
        return self.expose.property if gettable(self.expose) else None


class Text(Field):
    __slots__ = ()
    type: ClassVar[Type] = "text"

    def read(self, report: Report) -> Value:
        raw = report[self.key]
        return None if raw is None or isinstance(raw, dict | list) else str(raw)


class Choice(Text):
    __slots__ = ()
    type = "choice"

    def __init__(self, name: str, expose: Expose, **details: Any) -> None:
        choices = tuple(dict.fromkeys(map(str, expose.values)))
        super().__init__(name, expose, choices=choices, **details)


class Flag(Field):
    __slots__ = ("meanings",)
    type = "boolean"

    def __init__(
        self, name: str, expose: Expose, meanings: Mapping[str, bool] | None = None, **details: Any
    ) -> None:
        super().__init__(name, expose, **details)
        self.meanings = meanings or {word(expose.value_on): True, word(expose.value_off): False}

    def read(self, report: Report) -> Value:
        return self.meanings.get(word(report[self.key]))


class Bolt(Flag):
    """Set through `state`, which may only echo the request, and read from `lock_state`."""

    __slots__ = ()

    def __init__(self, state: Expose, lock_state: Expose) -> None:
        super().__init__("locked", state, {"locked": True, "unlocked": False}, reported=True)
        self.key = lock_state.property


class Trigger(Field):
    """Does something once when set to true."""

    __slots__ = ("command",)
    type = "boolean"

    def __init__(self, name: str, expose: Expose, command: object) -> None:
        super().__init__(name, expose, reported=False)
        self.command = command

    def write(self, value: Any) -> dict[str, Any]:
        return {self.key: self.command}


class Opening(Field):
    """Set through a cover's `state`. Where there is a position, only that tells the truth."""

    __slots__ = ("by_position", "commands")
    type = "boolean"

    def __init__(self, state: Expose, position: Expose | None) -> None:
        source = position if position and published(position) else state
        super().__init__("open", state, reported=published(source))
        self.commands = {word(value): value for value in state.values}
        self.key, self.by_position = source.property, source is position

    def read(self, report: Report) -> Value:
        if self.by_position:
            position = number(report[self.key])
            return None if position is None else position > 0
        return {"open": True, "close": False, "closed": False}.get(word(report[self.key]))

    def write(self, value: Any) -> dict[str, Any]:
        return {self.expose.property: self.commands["open" if value else "close"]}


class Number(Field):
    __slots__ = ()
    type = "number"

    def __init__(self, name: str, expose: Expose, **details: Any) -> None:
        if settable(expose):
            details |= {"minimum": expose.value_min, "maximum": expose.value_max}
            details |= {"step": expose.value_step, "tolerance": (expose.value_step or 0) / 2}
        super().__init__(name, expose, unit=expose.unit or "", **details)

    def read(self, report: Report) -> Value:
        return number(report[self.key])


class Percent(Field):
    __slots__ = ("full",)
    type = "number"

    def __init__(self, name: str, expose: Expose, tolerance: float = 1) -> None:
        super().__init__(name, expose, unit="%", minimum=0, maximum=100, tolerance=tolerance)
        self.full = expose.value_max or 100

    def read(self, report: Report) -> Value:
        if (raw := number(report[self.key])) is None:
            return None
        return min(max(round(raw * 100 / self.full), 1), 100) if raw > 0 else 0

    def write(self, value: Any) -> dict[str, Any]:
        lowest = max(self.expose.value_min or 0, 1 if value else 0)
        return super().write(max(round(value * self.full / 100), lowest))


class Speeds(Field):
    """A fan's few named speeds, slowest first, as percent."""

    __slots__ = ("speeds",)
    type = "number"
    coarse = True

    def __init__(self, expose: Expose, speeds: Sequence[str], has_power: bool) -> None:
        lowest = 0 if has_power or "off" in expose.values else 1
        super().__init__("speed", expose, unit="%", minimum=lowest, maximum=100, tolerance=1)
        self.speeds = speeds

    def read(self, report: Report) -> Value:
        mode = str(report[self.key])
        if mode in self.speeds:
            return round(100 * (self.speeds.index(mode) + 1) / len(self.speeds))
        return 0 if mode == "off" else None

    def write(self, value: Any) -> dict[str, Any]:
        nearest = max(math.floor(value * len(self.speeds) / 100 + 0.5), 1)
        return super().write(self.speeds[nearest - 1] if value else "off")


class Kelvin(Field):
    __slots__ = ("mireds",)
    type = "number"
    coarse = True

    def __init__(self, expose: Expose) -> None:
        low = max(expose.value_min or 153, WHITEST_MIREDS)
        high = max(min(expose.value_max or 500, WARMEST_MIREDS), low)
        self.mireds = (low, high)
        limits = {"minimum": round(1e6 / high), "maximum": round(1e6 / low)}
        half_a_mired = math.ceil(0.5e6 / low**2)
        super().__init__("color_temp", expose, unit="K", tolerance=half_a_mired, **limits)

    def read(self, report: Report) -> Value:
        mireds = number(report[self.key])
        return round(1e6 / mireds) if mireds and 1 <= mireds < 0xFF00 else None

    def write(self, value: Any) -> dict[str, Any]:
        return super().write(min(max(round(1e6 / value), self.mireds[0]), self.mireds[1]))


class Color(Field):
    __slots__ = ()
    type = "color"
    coarse = True

    def __init__(self, expose: Expose) -> None:
        super().__init__("color", expose, tolerance=6)

    def read(self, report: Report) -> Value:
        if not isinstance(raw := report[self.key], dict):
            return None
        x, y, hue, saturation = (number(raw.get(key)) for key in ("x", "y", "hue", "saturation"))
        # The bridge's cache keeps the other notation's last value beside the current one.
        by_hue = report.get(self.key.replace("color", "color_mode", 1)) == "hs"
        if hue is not None and saturation is not None and (by_hue or x is None):
            return color.from_hs(hue, saturation)
        return color.from_xy(x, y) if x is not None and y else None

    def write(self, value: Any) -> dict[str, Any]:
        convert = color.to_xy if self.expose.name == "color_xy" else color.to_hs
        return {self.key: convert(value)}


TRANSITION = Number(
    "transition",
    # Zigbee counts tenths of a second in 16 bits.
    Expose("numeric", "transition", "transition", 2, unit="s", value_min=0, value_max=6553),
    setting=True,
)
"""No expose lists it. It goes with a command to a light, as the seconds to fade for."""

_PLAIN: dict[str, type[Field]] = {
    "binary": Flag,
    "numeric": Number,
    "enum": Choice,
    "text": Text,
    "composite": Field,
    "list": Field,
}


def plain(name: str, expose: Expose, **details: Any) -> Field | None:
    """The field for an expose that needs no conversion, or None if its type is unknown."""
    kind = _PLAIN.get(expose.type)
    return kind(name, expose, **details) if kind else None
