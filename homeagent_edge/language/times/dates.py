"""Dates, as in "the third of March", "March 3, 2028" and "2028-03-03"."""

import re
from typing import Any

from ..numbers import parse_number, parse_ordinal
from ..vocabulary import Words
from ..word_classes import SHARED
from .durations import parse_whole

_FIGURES = re.compile(r"([0-9]{4}) ([0-9]{1,2}) ([0-9]{1,2})|([0-9]{1,2}) ([0-9]{1,2}) ([0-9]{4})")


def parse_date(words: Words, start: int) -> tuple[dict[str, Any], int] | None:
    """The fields of a `Timing`, and the index after them."""
    index = SHARED.skip("before_date", words, start)
    if figures := _FIGURES.fullmatch(" ".join(words[index : index + 3])):
        return _from_figures([int(part) for part in figures.groups() if part], index + 3)
    if month := SHARED.find("month", words, index):
        index = SHARED.skip("before_date", words, month[1])
    nth = parse_ordinal(words, index)
    if not (day := nth or parse_whole(words, index, 31)) or not 1 <= day[0] <= 31:
        return None
    end = day[1]
    if not month and (month := SHARED.find("month", words, SHARED.skip("of", words, end))):
        end = month[1]
    if month:
        fields: dict[str, Any] = {"date": (int(month[0]), day[0])}
        year = _year(words, SHARED.skip("before_year", words, end))
        return (fields | {"year": year[0]}, year[1]) if year else (fields, end)
    # "The 2nd floor" and "the second" are no dates.
    if nth and SHARED.find("cycle", words, end):
        return {"date": (0, day[0])}, end
    plain = nth and index > start and (day[0] > 4 or not words[index].isalpha())
    if plain and (end == len(words) or SHARED.find("after_date", words, end)):
        return {"date": (0, day[0])}, end
    which = SHARED.find("which_month", words, end) if nth else None
    return ({"date": (0, day[0]), "span": which[0]}, which[1]) if which else None


def _from_figures(parts: list[int], end: int) -> tuple[dict[str, Any], int] | None:
    """None for 3/4/2028, which is in March or in April, depending on who says it."""
    if parts[0] > 31:
        year, month, day = parts
    else:
        year, (month, day) = parts[2], sorted(parts[:2])
        if month < day <= 12:
            return None
    sound = 1 <= month <= 12 and 1 <= day <= 31 and year >= 1000
    return ({"date": (month, day), "year": year}, end) if sound else None


def _year(words: Words, start: int) -> tuple[int, int] | None:
    if not (number := parse_number(words, start)) or number[0] % 1:
        return None
    year, end = int(number[0]), number[1]
    rest = parse_whole(words, end, 99) if year in (19, 20) and words[start].isalpha() else None
    if rest and rest[0] >= 10:  # "twenty twenty eight"
        year, end = year * 100 + rest[0], rest[1]
    return (year, end) if 1500 <= year < 3000 else None
