"""Stopping and snoozing what rings, and cancelling, skipping or switching off what is to ring."""

from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from homeagent_edge.contracts.timers import TIMERS
from homeagent_edge.language.asking import ask, call
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.timing import DAYS, Timing
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.sdk import ToolCall
from homeagent_edge.text.words import listed

from ..matching import words_of
from .changes import change_call, days_spoken_of, is_ringing, none_such, which_timers
from .describing import Described, describe, describe_choice
from .entries import Entry, ask_among, days_named, entries, is_own, running, select
from .grammar import EN

_SILENCING = ("cancel", "off", "hush")


def timer_stop(_: Slots, turn: Turn) -> Result:
    return replace(call("timer_stop", {}), needs_context=True) if is_ringing(turn) else None


def timer_snooze(slots: Slots, turn: Turn) -> Result:
    named = slots.get("timer", written("it"))
    wanted = describe(named)
    length = slots.typed.get("duration") or 60 * slots.typed.get("number", 0)
    if not (wanted or EN.is_a(named.words, "it")):
        return None
    if not is_ringing(turn, wanted.noun if wanted else ""):
        if "polite" in slots.given:
            return None
        if length and "timer" in slots and (which := which_timers(named, turn)) is not None:
            return change_call("timer_change", which | {"add_seconds": length}, turn)
    which = _ring(wanted) if wanted else {}
    return call("timer_snooze", which | ({"seconds": length} if length else {}), "timer")


def _ring(wanted: Described) -> dict[str, Any]:
    return {"kind": wanted.noun} | ({"name": wanted.label.text} if wanted.label.words else {})


def _rings_now(wanted: Described, turn: Turn) -> bool:
    rings = turn.sdk.services.get(TIMERS).sounding_for(turn.origin)
    named = any(words_of(wanted.label.text) <= words_of(ring.text.rstrip(".")) for ring in rings)
    return named and is_ringing(turn, wanted.noun) and not (wanted.timing.given or wanted.order)


def timer_cancel(slots: Slots, turn: Turn) -> Result:
    how = slots.given.get("how") or slots.typed["how"]
    said = written(slots.given.get("noun", "")) + slots["timer"] + slots.get("rest", Said())
    if EN.is_a(said.words, "it"):
        return (how in _SILENCING and timer_stop(slots, turn)) or _cancel_it(said, how, turn)
    if said.words[-1] == "one" and turn.topic.about == "timer":
        said = _with_noun(said[:-1], turn)
    wanted = describe(said)
    if not wanted or ("noun" in slots.given and not select(wanted, turn)):
        return None
    if how in _SILENCING and _rings_now(wanted, turn) and (how != "cancel" or not wanted.every):
        return call("timer_stop", _ring(wanted))
    if wanted.noun == "timer" and not wanted.timing.at:
        which = which_timers(said, turn) if how not in ("skip", "on", "pause") else None
        return None if which is None else change_call("timer_cancel", which, turn)
    found = select(wanted, turn)
    return None if found is None else _cancel(found, wanted, how, turn)


def timer_cancel_others(slots: Slots, turn: Turn) -> Result:
    """An exception that fits nothing, or fits several, stops the request."""
    wanted, how = describe(slots["timer"]), slots.typed["how"]
    if not (wanted and wanted.every) or how not in ("cancel", "delete", "off"):
        return None
    kept = describe_choice(slots["kept"], wanted.noun)
    found = [entry for entry in select(wanted, turn) or () if is_own(entry, turn)]
    spared = select(kept, turn, found) if kept and kept.noun == wanted.noun and found else None
    # An exception of one day may be for only a part of a repeating alarm.
    if not (kept and spared) or (spared[1:] and not kept.every) or days_named(kept.timing, turn):
        return None
    others = [e for e in found if e not in spared and not (e.timer and e.timer.ending)]
    if not others:
        return Understood(say=f"There is no other {wanted.noun}.")
    plan = _end(others, wanted.timing, how, turn)
    return replace(plan, say=f"Still set: {listed([entry.title for entry in spared])}.")


def _with_noun(said: Said, turn: Turn) -> Said:
    """ "The pasta one" is of the one sort that has such a thing."""
    each = [said + written(noun) for noun in ("timer", "alarm", "reminder")]
    fits = {e.sort for one in each if (d := describe(one)) for e in select(d, turn) or ()}
    return (
        said + written(fits.pop()) if len(fits) == 1 and not EN.holds(said.words, "order") else said
    )


def _cancel_it(said: Said, how: str, turn: Turn) -> Result:
    if (which := which_timers(said, turn)) is None:
        return None
    meant = [one for one in entries(turn) if one.id in which.get("ids", [which.get("id")])]
    if any(entry.rule for entry in meant):
        if meant[1:] and not all(is_own(entry, turn) for entry in meant):
            return None

        def go(chosen: list[Entry], _: Turn) -> Result:
            return _end(chosen, days_spoken_of(turn), "delete" if how == "cancel" else how, turn)

        return ask_among(meant, go) if meant[1:] and not which["all"] else go(meant, turn)
    ends = how in (*_SILENCING, "delete")
    return change_call("timer_cancel", which, turn, leans=True) if ends else None


def _cancel(found: list[Entry], wanted: Described, how: str, turn: Turn) -> Result:
    timing = wanted.timing
    if how in ("on", "pause"):  # what does not repeat is paused as a timer is
        found = [e for e in found if e.rule and e.rule.definition.paused == (how == "on")]
        if not found:
            return None
    # Someone else's must be named.
    named = bool(wanted.label.words or timing.at)
    own = [entry for entry in found if is_own(entry, turn)] or found * named
    vague = not (timing.given or wanted.label.words or wanted.order or wanted.every)
    if vague and how in (*_SILENCING, "delete"):
        once = [entry for entry in own if entry.timer]
        if len(once) == 1 or not own or turn.sdk.services.get(TIMERS).just_rang(turn.origin):
            # The tool knows what has just rung. One alarm may have been set by its length.
            loose = wanted.noun == "alarm" and not found and running(turn)
            return change_call("timer_cancel", {"kind": "timer" if loose else wanted.noun}, turn)
    others = [entry.title for entry in found if entry not in own]
    if not own:
        theirs = f"I changed nothing: someone else set {listed(others)}." if others else ""
        return Understood(say=theirs or none_such(wanted))
    if wanted.every:
        plan = _end(own, timing, how, turn)
        return replace(plan, say=f"Still set: {listed(others)}.") if others else plan
    if how == "skip" and not timing.given:
        own = own[:1]
    if wanted.order == "next" and how != "on":
        how = "skip"

    def go(chosen: list[Entry], _: Turn) -> Result:
        unsure = how == "hush" or (vague and how == "cancel")
        if unsure and len(chosen) == 1 and chosen[0].rule:
            return _ask_how(chosen[0], turn)
        return _end(chosen, timing, how, turn)

    return ask_among(own, go) if len(own) > 1 else go(own, turn)


def _ask_how(entry: Entry, turn: Turn) -> Understood:
    def read(answer: Turn) -> Result:
        said = request(answer).words
        meant = {meaning for meaning, *_ in EN.search("for_how_long", said)}
        sure = len(meant) == 1 and len(said) < 6 and not EN.holds(said, "unsure")
        return _end([entry], Timing(), meant.pop(), turn) if sure else None

    return ask(f"Shall I skip the next one, or delete {entry.title}?", read)


def _end(chosen: list[Entry], timing: Timing, how: str, turn: Turn) -> Understood:
    ids = [entry.id for entry in chosen if entry.timer]
    calls = [ToolCall("timer_cancel", {"ids": ids, "all": True})] * bool(ids)
    for entry in chosen:
        if entry.rule:
            change = _rule_change(entry, timing, how, turn)
            calls.append(
                ToolCall("rule_change" if change else "rule_delete", {"rule": entry.id} | change)
            )
    return Understood(calls, topic=Topic(about="timer", which=chosen[0].id, deed=turn.text))


def _rule_change(entry: Entry, timing: Timing, how: str, turn: Turn) -> dict[str, Any]:
    """No more than was named goes: "tomorrow's alarm" leaves the other days. Empty to delete."""
    assert entry.rule
    definition, clock = entry.rule.definition, turn.sdk.clock
    if how == "on":
        return {"paused": False}
    left = [day for day in entry.days if day not in (timing.days or DAYS)]
    days = days_named(timing, turn)
    weekly = timing.only("days", "at", "part", "after", "before")
    if how == "skip" or (days is not None and (left or not weekly)):
        if days is None or (weekly and entry.due and not left):
            days = [clock.local(entry.due).date()] if entry.due else []
        ringing = (day for day in days if DAYS[day.weekday()] in (entry.days or DAYS))
        ahead = {day for day in (*definition.skip_dates, *ringing) if day >= clock.local().date()}
        return {"skip_dates": [str(day) for day in sorted(ahead)]}
    if left:
        return {"when": to_builtins(definition.when) | {"days": left}}
    return {"paused": True} if how in ("off", "hush", "pause") else {}


def stopwatch(slots: Slots, turn: Turn) -> Result:
    return call("stopwatch", {"action": slots.given.get("action") or slots.typed["action"]})
