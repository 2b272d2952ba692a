"""From the clauses of a sentence to a rule's triggers and conditions."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.language.devices.events import Event, Test
from homeagent_edge.language.joins.actions import Act
from homeagent_edge.language.times.durations import Time
from homeagent_edge.language.times.moments import at_trigger
from homeagent_edge.language.times.timing import DAYS, Timing

WINDOWS = {
    "morning": ("05:00", "12:00"),
    "afternoon": ("12:00", "18:00"),
    "evening": ("18:00", "00:00"),
    "night": ("sunset", "sunrise"),
    "daytime": ("sunrise", "sunset"),
}
_WINDOW = ("after", "before", "days", "repeats", "part")


class Clause(Struct, frozen=True):
    joint: str
    """`when`, `if`, `once`, `and`, `or`, `while` or `unless`."""
    timing: Timing
    event: Event | None
    text: str


def causes_of(
    clauses: list[Clause], found: list[list[Test]], acts: list[Act], clock: Timing | None
) -> dict[str, Any] | None:
    triggers: list[dict[str, Any]] = [at_trigger(clock, clock.at)] if clock and clock.at else []
    conditions: list[dict[str, Any]] = []
    for index, (clause, each) in enumerate(zip(clauses, found, strict=True)):
        timing, event = clause.timing, clause.event
        every = event is not None and event.question.quantifier == "all"
        sets_off = clause.joint == "or" and not conditions
        if not clock and (sets_off or not index):
            if not each or clause.joint in ("while", "unless"):
                return None
            held = {"for_seconds": timing.length} if timing.length else {}
            triggers += [test | held for test in each]
            # No motion in a room means none at any of its sensors.
            if len(each) > 1 and event and (every or event.negated):
                conditions += each
            if timing.delay:
                # "If it is open after a minute" asks whether it has stayed so.
                stays = clause.joint == "if" and event is not None and not event.happens
                if not _add_delay(triggers, timing.delay, stays=stays):
                    return None
            timing = replace(timing, length=0, delay=0)
        elif clause.joint == "or" or not _are_conditions(clause, each):
            return None
        else:
            conditions += [_opposite(test) if clause.joint == "unless" else test for test in each]
        if (window := _window(timing, clause.joint == "unless")) is None:
            return None
        conditions += [window] if window else []
    if not _add_timings(acts, triggers, conditions):
        return None
    once = not clock.repeats if clock else clauses[0].joint == "once" or acts[0].once
    rule = {"when": triggers[0], "or_when": triggers[1:], "only_if": conditions, "once": once}
    return {name: value for name, value in rule.items() if value}


def _are_conditions(clause: Clause, found: list[Test]) -> bool:
    """Conditions must all hold, so "any window is open" can only follow "unless"."""
    if (event := clause.event) is None:
        return True
    if event.press or (event.happens and not event.question.compare):
        return False
    if clause.joint == "unless" and clause.timing.given:
        return False
    every = event.question.quantifier == "all" or event.negated
    every = every or (not event.question.quantifier and event.question.targets[0].has("plural"))
    if any(test.get("property") == "available" for test in found):
        return False
    flags = all(isinstance(test.get("equals", True), bool) for test in found)
    return (flags or clause.joint != "unless") and (
        len(found) == 1 or every != (clause.joint == "unless")
    )


def _opposite(test: Test) -> Test:
    swapped = {{"above": "below", "below": "above"}.get(k, k): v for k, v in test.items()}
    return swapped | {"equals": not test["equals"]} if "equals" in test else swapped


def _add_timings(
    acts: list[Act], triggers: list[dict[str, Any]], conditions: list[dict[str, Any]]
) -> bool:
    """What the actions say of when must be for all of them."""
    for index, act in enumerate(acts):
        timing = replace(act.timing, length=0)
        if timing.given and 0 < index < len(acts) - 1:
            return False
        if timing.delay and (len(acts) > 1 or not _add_delay(triggers, timing.delay)):
            return False
        if (window := _window(replace(timing, delay=0))) is None:
            return False
        conditions += [window] if window else []
    return True


def _add_delay(triggers: list[dict[str, Any]], seconds: float, *, stays: bool = False) -> bool:
    if any(trigger.keys() & {"at", "for_seconds", "delay_seconds"} for trigger in triggers):
        return False
    # "When it closes, off after a minute" waits while the door stays closed.
    for trigger in triggers:
        rests = stays or trigger.get("equals") is False
        trigger["for_seconds" if rests else "delay_seconds"] = seconds
    return True


def _window(timing: Timing, opposite: bool = False) -> dict[str, Any] | None:
    if not timing.only(*_WINDOW):
        return None
    after, before = (time and _edge(time, timing) for time in (timing.after, timing.before))
    if "" in (after, before):
        return None
    if timing.part and not (after or before):
        after, before = WINDOWS[timing.part]
    days = [day for day in DAYS if (day in timing.days) != opposite] if timing.days else []
    if opposite and (after or before):
        if days:
            return None
        after, before = before, after
    window = {"after": after, "before": before, "days": days if len(days) < len(DAYS) else []}
    return {name: value for name, value in window.items() if value}


def _edge(time: Time, timing: Timing) -> str:
    """Empty if it is in doubt."""
    time = timing.settled(time)
    return "" if (time.bare and not time.sure) or (time.sun and time.minutes) else str(time)
