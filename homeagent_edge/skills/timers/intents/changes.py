"""Asking about timers, alarms and reminders, and changing them."""

from datetime import datetime, time
from functools import partial
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from homeagent_edge.contracts.timers import TIMERS
from homeagent_edge.language.asking import ask_when, call
from homeagent_edge.language.devices.resolve import fitting
from homeagent_edge.language.devices.targets import parse_target
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.names import key_of
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration
from homeagent_edge.language.times.timing import DAYS, Timing, take_timing, timing_end
from homeagent_edge.language.turn import Result, Turn, Understood
from homeagent_edge.sdk import ToolCall
from homeagent_edge.text.words import listed

from .describing import Described, describe, is_name, take_when
from .entries import (
    Entry,
    ask_among,
    days_named,
    entries,
    is_own,
    running,
    select,
    set_in_conversation,
)
from .grammar import EN
from .setting import set_timers

_NEAR_MINUTES = 5 * 60


def timer_list(slots: Slots, turn: Turn) -> Result:
    """As in "how long is left?", and "how long on the pasta?" with no word for a timer."""
    said = slots.get("timer")
    if said is None or EN.is_a(said.words, "it"):
        which = which_timers(said, turn) if said else _spoken_of(turn) or {}
        which = which and {key: value for key, value in which.items() if key != "all"}
    else:
        which = _by_label(said.after(EN["the"]), turn, known=True)
    return None if which is None else change_call("timer_list", which, turn, leans=not said)


def timer_read(slots: Slots, turn: Turn) -> Result:
    said = written(slots.given.get("lead", "")) + slots.get("text", Said())
    if "recall" in slots:  # "what did I want to remember?" may be for the memory
        said += written("reminders") + slots.get("rest", Said())
    if not (wanted := describe(said, "asking")) or not _asks(said, wanted, turn):
        return None
    if wanted.noun == "timer" and not wanted.timing.at:
        which = _as_arguments(replace(wanted, every=False), turn)
        return None if which is None else change_call("timer_list", which, turn)
    if (wanted.timing.day or 0) < 0:  # "the alarms that I set yesterday"
        wanted = replace(wanted, timing=Timing())
    if wanted.timing.delay and "next" in said.words:
        wanted = replace(wanted, timing=Timing(within=wanted.timing.delay))
    if (found := select(wanted, turn)) is None or ("recall" in slots and not found):
        return None
    narrowed = wanted.timing.given or wanted.label.words
    if not (found or narrowed) and wanted.noun == "alarm":  # "wake me in an hour" counts down
        found = select(replace(wanted, noun="timer"), turn)
    if found:
        ids = [entry.id for entry in found]
        plan = call("timer_list", {"ids": ids}, "timer", ids[0] if len(ids) == 1 else "")
        return replace(plan, topic=replace(plan.topic, items=tuple(ids), deed=said.text))
    others = [one.title for one in entries(turn) if one.sort == wanted.noun == "alarm"]
    there = f" There {'are' if others[1:] else 'is'} {listed(others, most=5)}." if others else ""
    return Understood(say=none_such(wanted) + there)


def timer_read_any(slots: Slots, turn: Turn) -> Result:
    words = request(turn).words
    changes = any(EN.holds(words, kind) for kind in ("giving", "delete", "not_waking"))
    if changes or not EN.find("reading", words):
        return None
    plan = turn.read(f"what {slots.typed['noun']} are there")
    return plan if plan and plan.calls else None


def _asks(said: Said, wanted: Described, turn: Turn) -> bool:
    words = said.words
    if "," in words and EN.find("reading", words, words.index(",") + 1):
        return not EN.find("start", words)  # "my alarms, what are they?"
    if EN.find("reading", words, timing_end(words)):
        return not (
            EN.find("giving", words) or (words[0] in ("give", "get") and wanted.timing.delay)
        )
    terse = not (wanted.label.words or wanted.timing.at or wanted.timing.delay)
    mine = wanted.every or wanted.order or words[0] == "my" or turn.text.endswith("?")
    bare = terse and mine and not EN.holds(words, "start")
    return bool(bare or (EN.is_a(words[-1:], "status") and not EN.find("start", words)))


def none_such(wanted: Described) -> str:
    one = wanted.label.words or wanted.timing.at
    there = f"is no such {wanted.noun}" if one else f"are no {wanted.noun}s"
    return f"There {there}{' then' * bool(wanted.timing.given and not one)}."


def timer_change(slots: Slots, turn: Turn) -> Result:
    change = dict(slots.given)
    if "length" in slots:
        if not (length := seconds_in(slots["length"] + slots.get("unit", Said()), turn)):
            return None
        change["add_seconds"] *= length
        if "timer" not in slots and change["add_seconds"] > 0 and is_ringing(turn):
            return call("timer_snooze", {"seconds": length}, "timer")
    if (which := which_timers(slots.get("timer"), turn)) is None:
        return None
    if "length" in slots and request(turn).words[0] == "put" and not running(turn):
        return set_timers([Timing(delay=change["add_seconds"])], "", turn, alarm=False)
    return change_call("timer_change", which | change, turn, leans="id" in which)


def is_ringing(turn: Turn, noun: str = "") -> bool:
    """For this speaker, who has not turned to another timer since."""
    timers = turn.sdk.services.get(TIMERS)
    kinds = [ring.timer.kind == "reminder" for ring in timers.sounding_for(turn.origin)]
    moved_on = not noun and turn.topic.about == "timer" and not timers.just_rang(turn.origin)
    return not moved_on and any(not noun or kind == (noun == "reminder") for kind in kinds)


def seconds_in(said: Said, turn: Turn) -> float | None:
    """While the talk is of timers that count minutes, "another 5" needs no unit."""
    words = said.words
    lengths = [t.seconds for t in running(turn) if t.seconds and turn.topic.about == "timer"]
    if lengths and all(120 <= seconds < 3600 for seconds in lengths) and not parse_duration(words):
        words = (*words, "minutes")
    length = parse_duration(words)
    return length[0] if length and length[1] == len(words) else None


def timer_reset(slots: Slots, turn: Turn) -> Result:
    """As in "make it ten minutes", "no, 7:30" and "restart the timer"."""
    named = slots.get("timer", written("it"))
    corrects = "timer" in slots or any(p.has("never_mind", "correcting") for p in turn.phrases)
    if not corrects or EN.find("a", named.words):
        return None
    wanted = describe(named)
    if EN.is_a(named.words, "it"):
        which = which_timers(named, turn)
        found = [entry for entry in entries(turn) if {"id": entry.id} == which]
    else:
        found = (select(wanted, turn) if wanted else None) or []
        found = [entry for entry in found if is_own(entry, turn)] or found * (len(named) > 2)

    def go(chosen: list[Entry], _: Turn) -> Result:
        if len(chosen) != 1:
            return None
        old = wanted.timing if wanted else days_spoken_of(turn)
        if wanted and wanted.order == "next" and chosen[0].due:
            day = turn.sdk.clock.local(chosen[0].due)
            old = Timing(date=(day.month, day.day))
        plan = _reset(chosen[0], old, slots.get("value"), turn)
        return replace(plan, needs_context=True) if plan else None

    found = [entry for entry in found if go([entry], turn)]
    return ask_among(found, go) if len(found) > 1 else go(found, turn)


def _reset(entry: Entry, old: Timing, value: Said | None, turn: Turn) -> Understood | None:
    timer = entry.timer
    if timer and timer.seconds:
        length = timer.seconds if value is None else seconds_in(value, turn)
        change = {"id": timer.id, "new_seconds": length}
        return call("timer_change", change, "timer", timer.id) if length else None
    rest, when = take_when(written("for") + (value or Said()))
    if not (when and when.given) or rest.trimmed(EN["naming"]).words or entry.minutes is None:
        return None
    return _move(entry, old, when, turn)


def _move(entry: Entry, old: Timing, when: Timing, turn: Turn) -> Understood | None:
    timer, clock, was = entry.timer, turn.sdk.clock, entry.minutes or 0
    day = when.date_from(clock.local().date())
    if when.delay or when.repeats or when.after or when.before or (when.at and when.at.sun):
        return None
    if not (day or (when.at and when.only("at", "part"))):
        return None  # "next week" and "the evening" name no day and no time
    at = when.settled(when.at) if when.at else None
    # With no am or pm, the nearer is meant.
    both = {at.minutes, at.minutes + 720 * (not at.sure)} if at else {was}
    times = [time(*divmod(m, 60)) for m in sorted(both, key=lambda m: abs(m - was))]
    if day and len(both) > 1 and min(abs(m - was) for m in both) > _NEAR_MINUTES:
        return ask_when("Is that am or pm?", when, partial(_move, entry, old))
    if entry.rule:
        return None if day else _move_rule(entry, old, times[0], turn)
    day = day or clock.local(entry.due).date()
    moments = (datetime.combine(day, one, clock.zone).timestamp() for one in times)
    if not timer or not (due := next((one for one in moments if one > clock.time()), None)):
        return None
    if not (more := round(due - timer.due)):
        return call("timer_list", {"id": timer.id}, "timer", timer.id)
    return call("timer_change", {"id": timer.id, "add_seconds": more}, "timer", timer.id)


def _move_rule(entry: Entry, old: Timing, at: time, turn: Turn) -> Understood | None:
    """No more than was named moves: "Friday's alarm" leaves the other days."""
    assert entry.rule
    definition, days = entry.rule.definition, days_named(old, turn)
    if set(entry.days) <= set(old.days or DAYS) and (old.days or days is None):
        trigger = to_builtins(replace(definition.when, at=f"{at:%H:%M}"))
        return call("rule_change", {"rule": entry.id, "when": trigger}, "timer", entry.id)
    if not days or days[1:] or entry.sort != "alarm":
        return None
    moment = datetime.combine(days[0], at, turn.sdk.clock.zone)
    if moment.timestamp() <= turn.sdk.clock.time():
        return None
    skipped = [str(day) for day in sorted({*definition.skip_dates, *days})]
    once = call("timer_set", {"at": f"{moment:%Y-%m-%dT%H:%M}"}, "timer")
    skip = ToolCall("rule_change", {"rule": entry.id, "skip_dates": skipped})
    return replace(once, calls=[*once.calls, skip])


def which_timers(said: Said | None, turn: Turn) -> dict[str, Any] | None:
    """As the tools take it."""
    if said is None or EN.is_a(said.words, "it"):
        which = _spoken_of(turn, several=said is not None and said.words == ("them",))
        return {} if which is None and said is None and running(turn) else which
    if not (wanted := describe(said)):
        return None
    if wanted.noun == "timer" and not wanted.timing.at:
        return _as_arguments(wanted, turn)
    if not (wanted.timing.given or wanted.label.words or wanted.order):
        return {"kind": wanted.noun} | ({"all": True} if wanted.every else {})
    ids = [entry.id for entry in select(wanted, turn) or () if entry.timer]
    return {"ids": ids, "all": wanted.every} if ids else None


def days_spoken_of(turn: Turn) -> Timing:
    """After "what is my alarm on Friday?", "it" is that day's alone."""
    return (take_timing(written(turn.topic.deed)) or (Timing(),))[0]


def _spoken_of(turn: Turn, *, several: bool = False) -> dict[str, Any] | None:
    """The one that "it" is, or the `several` that "them" may be."""
    if turn.topic.about != "timer":
        return None
    if turn.sdk.services.get(TIMERS).just_rang(turn.origin):
        return {}  # the one that has rung, and no other
    mine = [timer.id for timer in set_in_conversation(turn)]
    made = filter(turn.topic.is_new, mine)
    if len(read_out := turn.topic.items) > 1:
        return {"ids": list(read_out), "all": several}
    if several and len(mine) > 1:
        return {"ids": mine, "all": False}
    # After "there is no such timer", "it" is not some other one.
    return {"id": one} if (one := turn.topic.which or max(made, default="")) else None


def _as_arguments(wanted: Described, turn: Turn) -> dict[str, Any] | None:
    timing = wanted.timing
    named = _by_label(wanted.label, turn) if wanted.label.words else {}
    if named is None or not (timing.only("delay") or timing == Timing(day=0)):
        return None
    every = {"all": True} if wanted.every else {}
    return every | named | ({"seconds": timing.delay} if timing.delay else {})


def _by_label(label: Said, turn: Turn, *, known: bool = False) -> dict[str, Any] | None:
    """A timer's own name comes before a room's or a device's."""
    timers = running(turn)
    if label.words and any(
        set(label.words) <= set(key_of(f"{t.name} {t.message}")) for t in timers
    ):
        return {"name": label.text}
    target = parse_target(label.phrases(turn.names))
    if target and len(target.places) == 1 and not target.says_what and not known:
        return {"area": turn.names.place(target.places[0]).label}
    if target and target.says_what:
        timed = {action.device for timer in timers for action in timer.actions}
        if len(found := fitting(target, turn.names, lambda device: device.id in timed)) == 1:
            return {"device": found[0].id}
    return {"name": label.text} if not known and is_name(label, turn) else None


def change_call(tool: str, which: dict[str, Any], turn: Turn, *, leans: bool = False) -> Understood:
    """Where several timers fit, the tool asks which, and the answer is read here."""
    ids = turn.sdk.services.get(TIMERS).choices(which, turn.origin)
    plan = call(tool, which, "timer", ids[0] if len(ids) == 1 else "")
    if len(ids) > 1 and (tool == "timer_list" or which.get("all")):
        plan = replace(plan, topic=replace(plan.topic, items=tuple(ids)))
    elif len(ids) > 1:

        def go(chosen: list[Entry], _: Turn) -> Result:
            return call(tool, which | {"ids": [entry.id for entry in chosen], "all": True})

        known = {entry.id: entry for entry in entries(turn)}
        awaits = ask_among([known[id_] for id_ in ids], go).topic.awaits
        plan = replace(plan, topic=replace(plan.topic, awaits=awaits))
    return replace(plan, needs_context=leans)
