"""Asking about timers, alarms and reminders, and changing or cancelling them."""

from typing import Any

from msgspec.structs import replace

from homeagent_edge.contracts.timers import TIMERS, Timer
from homeagent_edge.language.asking import call
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.names import key_of
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration, parse_time
from homeagent_edge.language.times.timing import Timing
from homeagent_edge.language.turn import Result, Turn, Understood

from .grammar import EN
from .names import running, which_timers
from .setting import set_timer


def timer_list(slots: Slots, turn: Turn) -> Result:
    if EN.find("a", slots.get("timer", Said()).words):
        return None  # "give me a timer"
    if (which := which_timers(slots.get("timer"), turn, asking=True)) is None:
        return None
    which.pop("all", None)
    return _call("timer_list", which, turn, leans="timer" not in slots)


def timer_change(slots: Slots, turn: Turn) -> Result:
    change = dict(slots.given)
    tool = change.pop("tool", "timer_change")
    if "length" in slots:
        if not (length := _seconds(slots["length"] + slots.get("unit", Said()), turn)):
            return None
        change["add_seconds"] *= length
    if (which := which_timers(slots.get("timer"), turn)) is None:
        return None
    if "length" in slots and request(turn).words[0] == "put" and not running(turn):
        return set_timer(Timing(delay=change["add_seconds"]), "", turn, alarm=False)
    return _call(tool, which | change, turn, leans="id" in which)


def _seconds(said: Said, turn: Turn) -> float | None:
    """While the talk is of timers that count minutes, "another 5" needs no unit."""
    words = said.words
    lengths = [timer.seconds for timer in running(turn)] if turn.topic.about == "timer" else []
    if lengths and all(120 <= seconds < 3600 for seconds in lengths) and not parse_duration(words):
        words = (*words, "minutes")
    length = parse_duration(words)
    return length[0] if length and length[1] == len(words) else None


def timer_reset(slots: Slots, turn: Turn) -> Result:
    """As in "make it ten minutes" and "no, 7:30", of the timer just set or the only one."""
    named, value = slots.get("timer", written("it")), slots["value"]
    corrects = "timer" in slots or any(p.has("never_mind", "correcting") for p in turn.phrases)
    which = which_timers(named, turn) if corrects and not EN.find("a", named.words) else None
    found = [t for t in running(turn) if which is not None and _is(t, which)]
    if len(found) != 1:
        return None
    (timer,) = found
    if length := _seconds(value, turn) if timer.seconds else None:
        more: float | None = length - turn.sdk.services.get(TIMERS).seconds_left(timer)
    else:
        more = None if timer.seconds else _shift(timer, value, turn)
    if more is None:
        return None
    if not round(more):
        return _call("timer_list", {"id": timer.id}, turn, leans=True)
    return _call("timer_change", {"id": timer.id, "add_seconds": round(more)}, turn, leans=True)


def _is(timer: Timer, which: dict[str, Any]) -> bool:
    return all(getattr(timer, field, None) == value for field, value in which.items())


def _shift(timer: Timer, said: Said, turn: Turn) -> float | None:
    """The seconds to this time on the timer's own day. With no am or pm, the nearer is meant."""
    clock, found = turn.sdk.clock, parse_time(said.words)
    if not found or found[1] < len(said) or found[0].sun:
        return None
    at, day = found[0], clock.local(timer.due)
    moments = [
        day.replace(hour=minutes // 60, minute=minutes % 60, second=0).timestamp()
        for minutes in ((at.minutes,) if at.sure else (at.minutes, at.minutes + 720))
    ]
    return min((due - timer.due for due in moments if due > clock.time()), key=abs, default=None)


def _call(tool: str, arguments: dict[str, Any], turn: Turn, *, leans: bool) -> Understood:
    timers = turn.sdk.services.get(TIMERS)
    words = set(key_of(arguments.get("name", "")))
    named = [t.id for t in running(turn) if words <= set(key_of(f"{t.name} {t.message}"))]
    about = arguments.get("id", named[0] if words and len(named) == 1 else "")
    plan = replace(call(tool, arguments, "timer", about), needs_context=leans)
    chosen_already = arguments.keys() & {"id", "all", "name", "seconds", "area", "device"}
    if tool == "timer_list" or chosen_already or len(timers.visible_to(turn.origin.actor)) < 2:
        return plan

    def chosen(answer: Turn) -> Result:
        """The tool may ask which one is meant."""
        said = request(answer).trimmed(EN["one"])
        said = said if EN.holds(said.words, "timer") else said + written("timer")
        which = which_timers(said, answer) or {}
        names = {key_of(timer.name) for timer in timers.visible_to(answer.origin.actor)}
        sure = "name" not in which or key_of(which["name"]) in names
        return call(tool, arguments | which) if sure and which.keys() - {"kind"} else None

    return replace(plan, topic=replace(plan.topic, awaits=chosen))
