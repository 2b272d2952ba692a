"""One property of a serial device: read from the wire, and written to it."""

import re

from homeagent_edge.sdk import InvalidError, Property, Value

from .configs import Field, Type

PLACE = "{value}"
MAX_TEXT = 200

_MOMENTARY = ("pulse", "stop")
_PERCENT = ("brightness", "position", "tilt", "speed", "humidity", "battery")
_UNITS = dict.fromkeys(_PERCENT, "%") | {"color_temp": "K"}
_UNITS |= dict.fromkeys(("temperature", "target_temperature"), "°C")
_TYPES: dict[str, Type] = dict.fromkeys(_UNITS, "number")
_TYPES.update(dict.fromkeys(("on", "open", "locked", "occupancy", *_MOMENTARY), "boolean"))
_WORDS = dict.fromkeys(("1", "true", "on", "high", "yes"), True)
_WORDS |= dict.fromkeys(("0", "false", "off", "low", "no"), False)
_NUMBER = re.compile(
    r"([-+]?(?:\d++(?:[.,]\d*+)?|\.\d++)(?:[eE][-+]?\d++)?) ?((?:[^\W\d]|[%°/])*+)"
)
_DEGREES = re.compile(r"(?:[°º]|deg)?([cf])", re.IGNORECASE)
_UNKNOWN = ("nan", "null", "none", "inf", "-inf", "ovf")
_PLAIN = re.compile(r"[A-Za-z0-9._-]")


def _degrees(unit: str) -> str:
    """C or F for a temperature's unit, however it is written."""
    return match[1].upper() if (match := _DEGREES.fullmatch(unit)) else ""


def _converted(value: float, source: str, target: str, digits: int) -> float:
    if source == target:
        return value
    return round(value * 1.8 + 32 if target == "F" else (value - 32) / 1.8, digits)


class WireField:
    def __init__(self, name: str, field: Field, *, acknowledged: bool) -> None:
        """`acknowledged` says that the device answers each command."""
        self.name, self.key, self._field = name, field.key or name, field
        self.type = field.type or ("choice" if field.choices else _TYPES.get(name, "number"))
        self.read_from_lines = field.reported and name not in _MOMENTARY
        self.told_by_reply = acknowledged and not field.reported and name not in _MOMENTARY
        self._check()
        unit = field.unit or _UNITS.get(name, "")
        self._degrees = self._degrees_on_wire = _degrees(unit)
        low, high = (0, 100) if name in _PERCENT else (None, None)
        slack = 0.05 if self._degrees and field.command else 0  # for a change of scale
        self.property = Property(
            name,
            self.type,
            settable=field.command is not None,
            reported=self.read_from_lines or self.told_by_reply,
            unit=unit,
            minimum=low if field.minimum is None else field.minimum,
            maximum=high if field.maximum is None else field.maximum,
            tolerance=(0 if field.scale == 1 else field.scale * 0.51) + slack,
            choices=field.choices,
        )

    def _check(self) -> None:
        name, field = self.name, self._field
        if self.type != _TYPES.get(name, self.type):
            raise InvalidError(f"{name} is always a {_TYPES[name]}")
        if (self.type == "choice") != bool(field.choices):
            raise InvalidError(f"{name} needs both the type choice and choices, or neither")
        if field.true.casefold() == field.false.casefold():
            raise InvalidError(f"true and false of {name} must differ")
        if None not in (field.minimum, field.maximum) and (field.minimum or 0) > (
            field.maximum or 0
        ):
            raise InvalidError(f"the minimum of {name} is above its maximum")
        if field.command is None and not self.read_from_lines:
            raise InvalidError(f"{name} needs a command, as it is not reported")
        if field.command and PLACE not in field.command and name not in _MOMENTARY:
            raise InvalidError(f"the command of {name} needs {PLACE} where the value goes")

    def read(self, raw: object) -> Value:
        """Raises `ValueError` for what cannot be this property's value."""
        if isinstance(raw, list):
            raise ValueError(raw)
        text, field = str(raw).strip(), self._field
        if self.type == "text":
            return None if raw is None else text[:MAX_TEXT]
        words: dict[str, Value] = dict.fromkeys(_UNKNOWN)
        if self.type == "boolean":
            words |= _WORDS | {field.true.casefold(): True, field.false.casefold(): False}
        words |= {choice.casefold(): choice for choice in field.choices}
        if text.casefold() in words:
            return words[text.casefold()]
        if self.type != "number" or not (match := _NUMBER.fullmatch(text)):
            raise ValueError(raw)
        if self._degrees:  # a line that names its scale knows better than the description
            self._degrees_on_wire = _degrees(match[2]) or self._degrees_on_wire
        number = float(match[1].replace(",", ".")) * field.scale
        return self._in_range(_converted(number, self._degrees_on_wire, self._degrees, 2))

    def _in_range(self, number: float) -> float:
        item = self.property
        low = -1e15 if item.minimum is None else item.minimum
        high = 1e15 if item.maximum is None else item.maximum
        if not low - item.tolerance <= number <= high + item.tolerance:
            raise ValueError(number)
        number = round(min(max(number, low), high), 6)
        return int(number) if number == int(number) else number

    def command(self, value: Value) -> str:
        """The hub has checked the value's type and range; only text could hold anything else."""
        field = self._field
        if isinstance(value, bool):
            text = field.true if value else field.false
        elif isinstance(value, int | float):
            value = _converted(value, self._degrees, self._degrees_on_wire, 1)
            number = value if field.scale == 1 else round(value / field.scale)
            text = f"{number:.6f}".rstrip("0").rstrip(".")
        else:
            text = str(value)
            if self.type == "text":
                self._check_text(text)
        return (field.command or "").replace(PLACE, text)

    def _check_text(self, text: str) -> None:
        if len(text) > MAX_TEXT:
            raise InvalidError(f"{self.name} takes at most {MAX_TEXT} characters")
        for character in text:
            if not (_PLAIN.match(character) or character in (self._field.allow or "")):
                raise InvalidError(
                    f"{self.name} may not hold {character!r}, which could start another command"
                )
