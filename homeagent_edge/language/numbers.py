"""Numbers, in digits or in words."""

import re
from collections.abc import Sequence

from msgspec import Struct

from homeagent_edge.text import units
from homeagent_edge.text.numbers import VALUES

from .errors import CannotError
from .vocabulary import Words

_SPOKEN = ("", "percent", "degrees", "fahrenheit", "kelvin", "level")
_ONE_UNIT = ("power", "energy", "illuminance", "co2")
"""A voltage or a pressure may be in any of several units."""
_LARGE = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000}
_SCALES = (*_LARGE.items(), ("hundred", 100))
WORDS = frozenset([*VALUES, *_LARGE, "hundred", "point", "minus"])
FRACTION_SLASH = "\u2044"
_PARTS = {"half": 2, "halves": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000}
_NTH = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th)")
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
            warmth = units.is_temperature(name, unit) if unit else name.endswith("temperature")
            bare = fahrenheit and not self.unit and warmth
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
    if decimals := _decimals(words, end):
        value, end = value + decimals[0], decimals[1]
    elif tuple(words[end : end + 3]) == ("and", "a", "half"):
        value, end = value + 0.5, end + 3
    if scale := _LARGE.get(_at(words, end)):  # "2.5 million"
        value, end = value * scale, end + 1
    return sign * value, end


def parse_ordinal(words: Words, start: int) -> tuple[int, int] | None:
    from .word_classes import SHARED  # a plain device command never loads these

    if start < len(words) and (digits := _NTH.fullmatch(words[start])):
        return int(digits[1]), start + 1
    tens = {"twenty": 20, "thirty": 30}.get("".join(words[start : start + 1]), 0)
    found = SHARED.find("nth", words, start + bool(tens))
    return (tens + int(found[0]), found[1]) if found else None


def parse_amount(words: Words, start: int = 0) -> tuple[float, int] | None:
    """A number, or what only sums and recipes say: "two and three quarters", "half a dozen"."""
    found = _fraction(words, start) or _decimals(words, start)
    if not found and (found := parse_number(words, start)):
        part = _fraction(words, found[1] + (_at(words, found[1]) == "and"))
        if part and part[0] < 1 and not found[0] % 1:
            found = found[0] + (-part[0] if found[0] < 0 else part[0]), part[1]
    value, end = found or (1, start)
    end += _at(words, end) == "a"
    scale = 12 if _at(words, end) == "dozen" else _LARGE.get(_at(words, end))
    return (value * scale, end + 1) if scale else found


def _fraction(words: Words, start: int) -> tuple[float, int] | None:
    top, index = parse_number(words, start) or (1, start + (_at(words, start) in ("a", "an")))
    word = _at(words, index)
    if word == FRACTION_SLASH:
        bottom = parse_number(words, index + 1)
        return (top / bottom[0], bottom[1]) if bottom and bottom[0] else None
    if word == "half" and top != 1:
        return None  # "2 half" is how "2 1/2" is split
    nth = parse_ordinal((word.removesuffix("s"),), 0)
    parts = _PARTS.get(word) or _PARTS.get(word[:-1]) or (nth[0] if nth and nth[0] > 2 else 0)
    return (top / parts, index + 1) if parts else None


def _decimals(words: Sequence[str], start: int) -> tuple[float, int] | None:
    """As in "point two five" and "point twenty five"."""
    if _at(words, start) != "point":
        return None
    digits, end = "", start + 1
    while found := (0, end + 1) if _at(words, end) == "oh" else _whole(words, end, ()):
        digits, end = f"{digits}{found[0]}", found[1]
    return (float(f".{digits}"), end) if digits else None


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
