"""Lengths of time and times of day. Each parser gives a value and the index after it."""

import re

from msgspec import Struct

from ..numbers import parse_number
from ..vocabulary import Words
from ..word_classes import SHARED

_DIGITAL = re.compile(r"([0-9]{1,2})[:.]([0-5][0-9])")
_RUN_ON = re.compile(r"(1[0-2]|[1-9])([0-5][0-9])")  # "630 am"
_MILITARY = re.compile(r"([01][0-9]|2[0-3])([0-5][0-9]) (?:hours|hrs)")


class Time(Struct, frozen=True):
    minutes: int = 0
    """Since midnight or, with `sun`, after that."""
    sun: str = ""
    sure: bool = True
    """False if it could as well be twelve hours later."""
    bare: bool = False
    """It was only a number, which need not be a time at all."""

    def __str__(self) -> str:
        return self.sun or f"{self.minutes // 60:02}:{self.minutes % 60:02}"


def parse_duration(words: Words, start: int = 0) -> tuple[float, int] | None:
    """In seconds, as in "an hour and a half" or "1 hour, 15 minutes"."""
    total, end, last = 0.0, start, float("inf")
    while (term := _term(words, start)) and term[1] < last:
        count, last, end = term
        if (part := SHARED.find("and_part", words, end)) and not _term(words, end + 1):
            count, end = count + float(part[0]), part[1]
        total += count * last
        start = end + (words[end : end + 1] == (",",))
        start += words[start : start + 1] == ("and",)
    minutes = parse_whole(words, end, 59) if last == 3600 else None
    if minutes and minutes[1] == len(words) and minutes[0] >= 10:  # "one hour fifteen"
        total, end = total + 60 * minutes[0], minutes[1]
    return (total, end) if total > 0 else None


def _term(words: Words, start: int) -> tuple[float, float, int] | None:
    count = parse_number(words, start)
    if (worded := SHARED.find("count", words, start)) and (not count or worded[1] > count[1]):
        count = float(worded[0]), worded[1]
    if not count or count[0] < 0 or _MILITARY.fullmatch(" ".join(words[start : start + 2])):
        return None
    if part := SHARED.find("and_part", words, count[1]):
        count = count[0] + float(part[0]), part[1]
    if not (unit := SHARED.find("seconds", words, SHARED.skip("more", words, count[1]))):
        return None
    # "In a second" only means soon.
    vague = words[start : count[1]] == ("a",) and unit[0] == "1"
    return None if vague else (count[0], float(unit[0]), unit[1])


def parse_time(words: Words, start: int = 0) -> tuple[Time, int] | None:
    if named := SHARED.find("moment", words, start):
        return (Time(int(named[0])) if named[0].isdigit() else Time(sun=named[0])), named[1]
    if not (face := _face(words, start)):
        return None
    hour, minute, after = face
    end = SHARED.skip("oclock", words, after)
    if half := SHARED.find("half", words, end):
        minutes = (hour % 12 + int(half[0])) * 60 + minute
        return (Time(minutes % 1440), half[1]) if hour <= 12 or half[0] == "12" else None
    sure = not 1 <= hour <= 12 or words[start].startswith("0")
    bare = end == start + 1 and not minute and ":" not in words[start]
    minutes = (hour * 60 + minute) % (1440 if sure else 720)
    return Time(minutes, sure=sure, bare=bare), end


def _face(words: Words, start: int) -> tuple[int, int, int] | None:
    """The hour, the minutes past it, and the end."""
    if start < len(words) and (digits := _DIGITAL.fullmatch(words[start])):
        return (int(digits[1]), int(digits[2]), start + 1) if int(digits[1]) < 24 else None
    if military := _MILITARY.fullmatch(" ".join(words[start : start + 2])):
        return int(military[1]), int(military[2]), start + 2
    run_on = _RUN_ON.fullmatch(words[start]) if SHARED.find("half", words, start + 1) else None
    if run_on:
        return int(run_on[1]), int(run_on[2]), start + 1
    if (part := SHARED.find("past", words, start)) and (hour := parse_whole(words, part[1], 12)):
        return hour[0], int(part[0]), hour[1]
    hundred = parse_whole(words[: start + 1], start, 23)
    if hundred and words[start + 1 : start + 2] == ("hundred",):  # "six hundred am"
        half = SHARED.find("half", words, start + 2)
        return (hundred[0], 0, start + 2) if half else None
    if not (first := parse_whole(words, start, 59)):
        return None
    number, end = first
    unit = words[end : end + 1] in (("minutes",), ("minute",))
    link = SHARED.find("towards", words, end + unit)
    usual = link and number in (5, 10, 20, 25) and (link[0] == "1" or not words[start].isdigit())
    leads = usual or (unit and link and link[0] == "1")
    if link and leads and (hour := parse_whole(words, link[1], 12)):
        return hour[0], number * int(link[0]), hour[1]
    if number > 23:
        return None
    padded = words[end : end + 1] in (("oh",), ("o",), ("zero",))
    minute = parse_whole(words, end + padded, 59)
    if minute and (padded or minute[0] >= 10 or re.fullmatch("0[1-9]", words[end])):
        return number, minute[0], minute[1]
    return number, 0, end + (words[end : end + 1] == ("00",))


def parse_whole(words: Words, start: int, most: int) -> tuple[int, int] | None:
    number = parse_number(words, start)
    if not number or number[0] % 1 or not 0 <= number[0] <= most:
        return None
    return int(number[0]), number[1]
