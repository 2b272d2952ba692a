"""Asking about timers, alarms and reminders, and changing or cancelling them."""

from typing import Any

from msgspec.structs import replace

from homeagent_edge.contracts.timers import TIMERS, Timer

from ..names import key_of
from ..turn import Result, Turn, Understood
from .asking import call, is_off
from .durations import parse_duration, parse_time
from .grammar import grammar
from .said import Said, request, written
from .timer_names import running, which_timers
from .timers import set_timer
from .timing import Timing

_CHANGES: dict[str, tuple[str, dict[str, Any]]] = {
    "timer_pause": ("timer_change", {"paused": True}),
    "timer_resume": ("timer_change", {"paused": False}),
    "timer_longer": ("timer_change", {"add_seconds": 1}),
    "timer_shorter": ("timer_change", {"add_seconds": -1}),
    "timer_cancel": ("timer_cancel", {}),
}


def read_timer_question(turn: Turn) -> Result:
    if grammar().first("clock", request(turn)) is not None:
        return None
    for slots in grammar().match("timer_list", request(turn)):
        if grammar().find("a", slots.get("timer", Said()).words):
            continue  # "give me a timer"
        if (which := which_timers(slots.get("timer"), turn, asking=True)) is not None:
            which.pop("all", None)
            return _call("timer_list", which, turn, leans="timer" not in slots)
    return None


def read_timer_change(turn: Turn) -> Result:
    said = request(turn)
    for frame, (tool, usual) in _CHANGES.items():
        for slots in grammar().match(frame, said):
            change = usual
            if "length" in slots:
                if not (length := _seconds(slots["length"], turn)):
                    continue
                change = {"add_seconds": change["add_seconds"] * length}
            if (which := which_timers(slots.get("timer"), turn)) is not None:
                if frame == "timer_longer" and said.words[0] == "put" and not running(turn):
                    return set_timer(Timing(delay=change["add_seconds"]), "", turn, alarm=False)
                return _call(tool, which | change, turn, leans="id" in which)
    return _reset(said, turn)


def _seconds(said: Said, turn: Turn) -> float | None:
    """While the talk is of timers that count minutes, "another 5" needs no unit."""
    words = said.words
    lengths = [timer.seconds for timer in running(turn)] if turn.topic.about == "timer" else []
    if lengths and all(120 <= seconds < 3600 for seconds in lengths) and not parse_duration(words):
        words = (*words, "minutes")
    length = parse_duration(words)
    return length[0] if length and length[1] == len(words) else None


def _reset(said: Said, turn: Turn) -> Result:
    """As in "make it ten minutes" and "no, 7:30", of the timer just set or the only one."""
    timers = turn.sdk.services.find(TIMERS)
    for slots in grammar().match("timer_reset", said) if timers else ():
        named, value = slots.get("timer", written("it")), slots["value"]
        corrects = "timer" in slots or any(p.has("never_mind", "correcting") for p in turn.phrases)
        which = (
            which_timers(named, turn) if corrects and not grammar().find("a", named.words) else None
        )
        found = [t for t in running(turn) if which is not None and _is(t, which)]
        if not timers or len(found) != 1:
            continue
        (timer,) = found
        if length := _seconds(value, turn) if timer.seconds else None:
            more: float | None = length - timers.seconds_left(timer)
        else:
            more = None if timer.seconds else _shift(timer, value, turn)
        if more is not None and not round(more):
            return _call("timer_list", {"id": timer.id}, turn, leans=True)
        if more is not None:
            change = {"id": timer.id, "add_seconds": round(more)}
            return _call("timer_change", change, turn, leans=True)
    return None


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
    if not (timers := turn.sdk.services.find(TIMERS)):
        return is_off("timers")
    words = set(key_of(arguments.get("name", "")))
    named = [t.id for t in running(turn) if words <= set(key_of(f"{t.name} {t.message}"))]
    about = arguments.get("id", named[0] if words and len(named) == 1 else "")
    plan = replace(call(tool, arguments, "timer", about), needs_context=leans)
    chosen_already = arguments.keys() & {"id", "all", "name", "seconds", "area", "device"}
    if tool == "timer_list" or chosen_already or len(timers.visible_to(turn.origin.actor)) < 2:
        return plan

    def chosen(answer: Turn) -> Result:
        """The tool may ask which one is meant."""
        said = request(answer).trimmed("one")
        said = said if grammar().holds(said.words, "timer") else said + written("timer")
        which = which_timers(said, answer) or {}
        names = {key_of(timer.name) for timer in timers.visible_to(answer.origin.actor)}
        sure = "name" not in which or key_of(which["name"]) in names
        return call(tool, arguments | which) if sure and which.keys() - {"kind"} else None

    return replace(plan, topic=replace(plan.topic, awaits=chosen))
