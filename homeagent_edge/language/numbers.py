"""Numbers, in digits or in words."""

import re
from collections.abc import Sequence

from msgspec import Struct

from homeagent_edge.text import units
from homeagent_edge.text.numbers import VALUES

from .errors import CannotError

_SPOKEN = ("", "percent", "degrees", "fahrenheit", "kelvin", "level")
_ONE_UNIT = ("power", "energy", "illuminance", "co2")
"""A voltage or a pressure may be in any of several units."""
_SCALES = (("thousand", 1000), ("hundred", 100))
WORDS = frozenset([*VALUES, "hundred", "thousand", "point", "minus"])
_DIGITS = re.compile(r"-?[0-9]{0,9}[.,]?[0-9]{1,9}")


class Quantity(Struct, frozen=True):
    value: float
    unit: str = ""
    """`percent`, `degrees`, `fahrenheit`, `kelvin`, `level` ("half"), a symbol (`kW`), or none."""

    @property
    def celsius(self) -> float:
        return round((self.value - 32) / 1.8, 2) if self.unit == "fahrenheit" else self.value

    def of(self, name: str, fahrenheit: bool, unit: str | None = None) -> "Quantity":
        """As an amount of this property, which is in `unit`. Raises if it cannot be one.

        A bare temperature is in the household's degrees.
        """
        sure = units.unit_of(units.usual_unit(name) if name in _ONE_UNIT else "")
        if self.unit in _SPOKEN and not (self.unit and sure):
            bare = fahrenheit and not self.unit and name.endswith("temperature")
            return Quantity(self.value, "fahrenheit") if bare else self
        said, own = units.unit_of(self.unit), sure if unit is None else units.unit_of(unit)
        if said and own and said.quantity == own.quantity:
            return Quantity(units.convert(self.value, said, own), own.symbol)
        what = name.replace("_", " ")
        if said and said.quantity == name and unit is None:
            raise CannotError(f"Say the {what} as a number alone, in the unit that it is shown in.")
        raise CannotError(f"The {what} is not measured in {self.unit}.")


def parse_number(words: Sequence[str], start: int = 0) -> tuple[float, int] | None:
    """The number that starts at `start`, and the index of the word after it."""
    first = _at(words, start)
    if first.isalpha() and first not in WORDS and first != "a":
        return None
    sign = -1 if _at(words, start) == "minus" else 1
    start += sign < 0
    if _DIGITS.fullmatch(word := _at(words, start)):
        thousands = re.fullmatch(r"\d+,\d{3}", word)
        value, end = float(word.replace(",", "" if thousands else ".")), start + 1
    elif whole := _whole(words, start, _SCALES):
        value, end = whole
    else:
        return None
    if _at(words, end) == "point" and VALUES.get(_at(words, end + 1), 10) < 10:
        value, end = value + VALUES[words[end + 1]] / 10, end + 2
    elif tuple(words[end : end + 3]) == ("and", "a", "half"):
        value, end = value + 0.5, end + 3
    return sign * value, end


def _at(words: Sequence[str], index: int) -> str:
    return words[index] if index < len(words) else ""


def _whole(
    words: Sequence[str], start: int, scales: Sequence[tuple[str, int]]
) -> tuple[int, int] | None:
    if not scales:
        if (value := VALUES.get(_at(words, start))) is None:
            return None
        ones = VALUES.get(_at(words, start + 1), 0)
        return (value + ones, start + 2) if value >= 20 and 0 < ones < 10 else (value, start + 1)
    (name, scale), smaller = scales[0], scales[1:]
    count = _whole(words, start, smaller)
    times, end = count or (1, start + (_at(words, start) == "a"))
    if _at(words, end) != name:
        return count
    rest, end = _whole(words, end + 1 + (_at(words, end + 1) == "and"), smaller) or (0, end + 1)
    return times * scale + rest, end
