"""Whether a reply, and what the hub stored, are the outcome that a request was labelled with.

An outcome is an object, all of whose keys must hold. Items and words are regular expressions.

add, remove    {list: [items]}
clear          [lists]
timer          its seconds
alarms         [{at, day?, repeat?, words?}], for alarms and reminders
save           words that are stored in any form, once
cancel         [the times of day of what must go]
ask            what the hub asks for: a key of QUESTIONS
reply          words of the reply, in which %B is this month
reads          [the lists whose items the reply gives]
yes, no        an item that is, or is not, on a list
number, clock  a value in the reply, to within 1%; a time of day in it
time           the zone whose time the reply gives, or null for the home's
date, weekday  a day, as `days` reads it. `guess` is the day that a yes-or-no question named
"""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
QUESTIONS = {
    "length": "how long|how many",
    "time": r"\bwhen\b|what time|which day|what day|how long",
    "half_of_day": "[ap]m or |morning or ",
    "which": r"\bwhich\b|\bwhat\b",
    "amount": "how many|how much",
}
AMOUNT = r"(?:(?:an?|the|some|more|my|one|two|\d+|\w+ of) )*"
DENIAL = r"\bno\b|\bnot\b|\bnothing\b|n't\b"


@dataclass(frozen=True)
class Stored:
    """An item of a list, a timer, a rule, a scene or a fact."""

    text: str
    list_name: str = ""
    due: datetime | None = None
    repeat: frozenset = frozenset()
    moves_a_device: bool = False


def has(pattern, text):
    return re.search(pattern, text, re.IGNORECASE | re.DOTALL) is not None


def days(label, today):
    """The days that a label allows: an offset, a date, or a pattern for "2027-01-31 Sun"."""
    if isinstance(label, int):
        return [today + timedelta(label)]
    if re.fullmatch(r"\d{4}-\d\d-\d\d", label):
        return [date.fromisoformat(label)]
    if label.startswith("next month "):
        return [(today.replace(day=28) + timedelta(4)).replace(day=int(label[-2:]))]
    side, pattern = re.fullmatch("(next |last )?(.*)", label).groups()
    first, pattern = -366 if "%" in pattern else 0, today.strftime(pattern)
    calendar = (today + timedelta(offset) for offset in range(first, 800))
    matches = [day for day in calendar if re.search(pattern, day.strftime("%F %a"))]
    if side == "next ":
        return [day for day in matches if day > today][:2]
    return matches[-1:] if side else matches[: 1 + (matches[0] == today)]


def to_appear(outcome, now):
    """A test for each thing that the request must store."""

    def alarm(wanted, it):
        if not it.due or f"{it.due:%H:%M}" != wanted["at"]:
            return False
        if it.repeat != frozenset(wanted.get("repeat", ())):
            return False
        if "day" in wanted and it.due.date() not in days(wanted["day"], now.date()):
            return False
        in_time = it.repeat or "day" in wanted or it.due - now <= timedelta(1)
        return in_time and has(wanted.get("words", ""), it.text)

    def timer(it):
        off_by = it.due and abs((it.due - now).total_seconds() - outcome["timer"])
        return it.due and not it.repeat and off_by < min(61, 5 + outcome["timer"] / 20)

    tests = _items(outcome.get("add", {}))
    tests += [lambda it, one=one: alarm(one, it) for one in outcome.get("alarms", ())]
    if "timer" in outcome:
        tests.append(timer)
    if "save" in outcome:
        tests.append(lambda it: not it.repeat and has(outcome["save"], it.text))
    return tests


def to_go(outcome, before):
    """A test for each thing that the request must remove."""
    named = [
        it
        for it in before
        if it.list_name in outcome.get("clear", ())
        or (it.due and f"{it.due:%H:%M}" in outcome.get("cancel", ()))
    ]
    return _items(outcome.get("remove", {})) + [it.__eq__ for it in named]


def _items(lists):
    def test(name, item):
        return lambda it: has(f"^({name})$", it.list_name) and has(f"^{AMOUNT}({item})$", it.text)

    return [test(name, item) for name, items in lists.items() for item in items]


def is_answered(outcome, reply, before, now):
    reply = reply.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    items = [it for it in before if it.list_name]

    def holds(key, value):
        match key:
            case "ask":
                return has(r"\?|\b(say|tell me)\b", reply) and has(QUESTIONS[value], reply)
            case "reply":
                return has(value.replace("%B", f"{now:%B}"), reply)
            case "reads":
                return all((it.text in reply) == (it.list_name in value) for it in items)
            case "yes":
                return has(r"^yes\b", reply)
            case "no":
                return has(r"^no\b", reply) or (has(DENIAL, reply) and has(value, reply))
            case "number":
                return any(abs(it - value) <= abs(value) / 100 for it in _numbers(reply))
            case "clock":
                return value in _times(reply)
            case "time":
                there = now.astimezone(ZoneInfo(value) if value else now.tzinfo)
                return f"{there:%H:%M}" in _times(reply)
            case "date":
                return any(_names(reply, day) for day in days(value, now.date()))
            case "weekday":
                return _gives_weekday(reply, days(value, now.date()), outcome.get("guess"), now)
        return True

    return all(holds(key, value) for key, value in outcome.items())


def _names(reply, day):
    return has(rf"\b({day.day} {day:%B}|{day:%B} {day.day})\b", reply)


def _gives_weekday(reply, meant, guess, now):
    if guess is not None and has(r"^(yes|no)\b", reply):
        return has("^yes", reply) == has(guess, f"{meant[0]:%A %d %B}")
    said = [day for day in meant if f"{day:%A}" in reply]
    return any(_names(reply, day) or not _names(reply, now.date()) for day in said)


def _numbers(reply):
    found = re.findall(r"-?\d+(?:\.\d+|/[1-9]\d*)?", re.sub(r"(?<=\d),(?=\d)", "", reply))
    return [float(Fraction(it)) for it in found]


def _times(reply):
    return re.findall(r"\b\d\d:\d\d\b", reply)
