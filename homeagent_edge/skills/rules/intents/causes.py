"""From the clauses of a sentence to a rule's triggers and conditions."""

from typing import Any

from msgspec.structs import replace

from homeagent_edge.language.devices.events import Test
from homeagent_edge.language.joins.actions import Act
from homeagent_edge.language.times.durations import Time
from homeagent_edge.language.times.moments import at_trigger
from homeagent_edge.language.times.timing import DAYS, Timing

from .clauses import Clause

WINDOWS = {
    "morning": ("05:00", "12:00"),
    "afternoon": ("12:00", "18:00"),
    "evening": ("18:00", "00:00"),
    "night": ("sunset", "sunrise"),
    "daytime": ("sunrise", "sunset"),
}
_LATE, _MORNING = "20:00", "06:00"
_WINDOW = ("after", "before", "days", "repeats", "part")
_REPEATING = {"every_seconds", "offset_minutes", "season"}
_OPPOSITES = {"above": "below", "below": "above", "after": "before", "before": "after"}


def causes_of(
    clauses: list[Clause], found: list[list[Test]], acts: list[Act], clock: Timing | None
) -> dict[str, Any] | None:
    triggers: list[Test] = [at_trigger(clock, clock.at)] if clock and clock.at else []
    if clock and clock.until:
        triggers[0]["until"] = str(clock.until)
    conditions: list[Test] = []
    count = next((i for i, c in enumerate(clauses) if c.joint != "or" and (i or clock)), len(found))
    for clause, each in zip(clauses[:count], found, strict=False):
        timing, event, source = clause.timing, clause.event, clause.source
        each = source.tests if source else each
        if not each or clause.joint == "unless" or (source and source.holds):
            return None
        held = {"for_seconds": timing.length} if timing.length else {}
        triggers += [_on_same_days(test, triggers) | held for test in each]
        # No motion in a room means none at any of its sensors.
        every = event and (event.question.quantifier == "all" or event.negated)
        if len(each) > 1 and (every or (source and source.every)):
            conditions += each
        # "If it is open after a minute" asks whether it has stayed so.
        stays = clause.joint == "if" and event is not None and not event.happens
        if timing.delay and not _add_delay(triggers, timing.delay, stays=stays):
            return None
        if (window := _window(replace(timing, length=0, delay=0))) is None:
            return None
        conditions += [window] if window and window not in conditions else []
    if (others := conditions_of(clauses[count:], found[count:])) is None:
        return None
    conditions += others
    if not _add_timings(acts, triggers, conditions):
        return None
    once = not clock.repeats if clock else clauses[0].joint == "once" or acts[0].once
    once = once and not count * bool(clock) and not triggers[0].keys() & _REPEATING
    rule = {"when": triggers[0], "or_when": triggers[1:], "only_if": conditions, "once": once}
    return {name: value for name, value in rule.items() if value}


def _on_same_days(test: Test, earlier: list[Test]) -> Test:
    """The second time of "at 7am and 7pm on weekdays"."""
    is_time = "at" in test and earlier and "days" in earlier[0]
    return test | {"days": earlier[0]["days"]} if is_time else test


def conditions_of(
    clauses: list[Clause], found: list[list[Test]], *, awaited: bool = False
) -> list[Test] | None:
    """ "Or" binds more tightly than "and". What is `awaited` may be said as a change."""
    groups: list[tuple[bool, list[list[Test]]]] = []
    for clause, each in zip(clauses, found, strict=True):
        if (clause.happens and not awaited) or (parts := _parts(clause, each)) is None:
            return None
        if clause.joint == "or" and groups:
            groups[-1][1].append(parts)
        elif clause.joint == "and" and groups and groups[-1][0]:
            groups[-1][1][-1].extend(parts)  # "unless it is dark and the TV is on"
        else:
            groups.append((clause.joint == "unless", [parts]))
    conditions: list[Test] = []
    for negated, options in groups:
        if not all(options):
            continue  # "every day"
        each = [parts[0] if len(parts) == 1 else {"all_of": parts} for parts in options]
        if negated:
            conditions += [opposite(one) for test in each for one in test.get("any_of", [test])]
        else:
            conditions += options[0] if len(options) == 1 else [{"any_of": each}]
    return conditions


def _parts(clause: Clause, found: list[Test]) -> list[Test] | None:
    """Conditions that all hold when the clause does."""
    timing, found = clause.timing, clause.source.tests if clause.source else found
    if any("press" in test or test.get("property") == "available" for test in found):
        return None
    if timing.length and found:
        found = [test | {"for_seconds": timing.length} for test in found]
        timing = replace(timing, length=0)
    if timing.at and timing.at.sun and not (found or timing.at.minutes):
        timing = replace(timing, at=None, part="night" if timing.at.sun == "sunset" else "daytime")
    if (window := _window(timing)) is None:
        return None
    parts = found if len(found) < 2 or clause.is_of_all else [{"any_of": found}]
    return [*parts, window] if window else list(parts)


def opposite(test: Test) -> Test:
    keys = test.keys() - {"device", "property"}
    if keys == {"equals"} and isinstance(test["equals"], bool):
        return test | {"equals": not test["equals"]}
    if keys == {"days"}:
        return {"days": [day for day in DAYS if day not in test["days"]]}
    if keys and (keys <= {"after", "before"} or keys in ({"above"}, {"below"})):
        return {_OPPOSITES.get(key, key): value for key, value in test.items()}
    return dict(test["not"]) if keys == {"not"} else {"not": test}


def _add_timings(
    acts: list[Act], triggers: list[dict[str, Any]], conditions: list[dict[str, Any]]
) -> bool:
    """What the actions say of when must be for all of them."""
    for index, act in enumerate(acts):
        timing = replace(act.timing, length=0)
        if timing.given and 0 < index < len(acts) - 1:
            return False
        for_all = len(acts) == 1 or act.leads
        if timing.delay and not (for_all and _add_delay(triggers, timing.delay)):
            return False
        if (window := _window(replace(timing, delay=0))) is None:
            return False
        conditions += [window] if window else []
    return True


def _add_delay(triggers: list[dict[str, Any]], seconds: float, *, stays: bool = False) -> bool:
    on_devices = all(trigger.keys() & {"device", "any_device"} for trigger in triggers)
    if not on_devices or any(t.keys() & {"for_seconds", "delay_seconds"} for t in triggers):
        return False
    # "When it closes, off after a minute" waits while the door stays closed.
    for trigger in triggers:
        rests = stays or trigger.get("equals") is False
        trigger["for_seconds" if rests else "delay_seconds"] = seconds
    return True


def _window(timing: Timing) -> dict[str, Any] | None:
    if not timing.only(*_WINDOW):
        return None
    after, before = (time and _edge(time, timing) for time in (timing.after, timing.before))
    if "" in (after, before):
        return None
    if _is_misread(timing):
        return None
    if timing.part and not (after or before):
        after, before = WINDOWS[timing.part]
    elif after and after[0].isdigit() and not before and not "05:00" <= after < _LATE:
        before = _MORNING  # "after 11pm" does not end at midnight
    days = [day for day in DAYS if day in timing.days]
    window = {"after": after, "before": before, "days": days if len(days) < len(DAYS) else []}
    return {name: value for name, value in window.items() if value}


def _is_misread(timing: Timing) -> bool:
    """In "between 11 and 6 at night", the part of the day is true of one end only."""
    start, end = timing.after, timing.before
    if not (timing.part and start and end) or start.sun or end.sun or (start.sure and end.sure):
        return False
    return (timing.settled(end).minutes - timing.settled(start).minutes) % 1440 > 720


def _edge(time: Time, timing: Timing) -> str:
    """Empty if it is in doubt."""
    time = timing.settled(time)
    return "" if (time.bare and not time.sure) or (time.sun and time.minutes) else str(time)
