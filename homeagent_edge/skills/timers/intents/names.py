"""The words that describe a timer, and the running timers that they fit."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.rules import RULES
from homeagent_edge.contracts.timers import ALARM_LEAD, TIMERS, Timer
from homeagent_edge.language.devices.resolve import fitting
from homeagent_edge.language.devices.targets import parse_target
from homeagent_edge.language.names import key_of
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration, parse_time
from homeagent_edge.language.times.moments import start_of
from homeagent_edge.language.times.timing import NO_TIMING, Timing, take_timing
from homeagent_edge.language.turn import Turn

from .grammar import EN

_MAX_NAME = 5


class Described(Struct, frozen=True):
    """As in "all my timers", "a 5 minute timer for the rice" or "the 7 am alarm"."""

    noun: str
    every: bool
    timing: Timing
    label: Said


def describe_timer(said: Said, turn: Turn) -> Described | None:
    if not (found := next(EN.search("timer", said.words), None)):
        return None
    noun, start, end = found
    every = EN.holds(said.words[:start], "all") or said.words[end - 1].endswith("s")
    before, after = said[:start], said[end:]
    if not parse_duration(before.words):
        before = before.after(EN["all"], EN["the"], EN["a"])
    timing, labels = NO_TIMING, []
    for side in (before, after):
        side, more = take_length(side, clock=noun != "reminder")
        if more is None or more.given.keys() & timing.given.keys():
            return None
        timing = replace(timing, **more.given)
        labels.append(side.after(EN["naming"], EN["the"]).trimmed(EN["naming"]))
    if labels[0].words and (labels[1].words or not is_name(labels[0], turn)):
        return None
    return Described(noun, every, timing, labels[0] + labels[1])


def take_length(said: Said, *, clock: bool) -> tuple[Said, Timing | None]:
    """A timer's length or time needs no "in" or "at" before it."""
    words = said.words
    for start in range(len(said)):
        if length := parse_duration(words, start):
            end = EN.skip("after_length", words, length[1])
            return said[:start].trimmed(EN["naming"]) + said[end:], Timing(delay=length[0])
    for start in range(len(said) if clock else 0):
        if words[start - 1 : start] in ((), ("for",)) and parse_time(words, start):
            said = said[: max(start - 1, 0)] + written("at") + said[start:]
            break
    taken = take_timing(said) if clock else (NO_TIMING, said)
    return (taken[1], taken[0]) if taken else (said, None)


def is_name(said: Said, turn: Turn) -> bool:
    phrases = said.phrases(turn.names)
    stray = any(
        p.has("question", "asks", "a", "and", "except", "break", "be", "number")
        or p.roles.get("barrier") in ("negation", "condition", "past", "report")
        for p in phrases
        if not p.has("name", "place")
    )
    return len(said) <= _MAX_NAME and not stray and not EN.holds(said.words, "not_name")


def running(turn: Turn) -> list[Timer]:
    service = turn.sdk.services.find(TIMERS)
    return service.visible_to(turn.origin.actor) if service else []


def which_timers(said: Said | None, turn: Turn, *, asking: bool = False) -> dict[str, Any] | None:
    timers = running(turn)
    if said is None or EN.is_a(said.words, "it"):
        mine = [timer.id for timer in timers if timer.maker.thread == turn.origin.thread]
        service = turn.sdk.services.find(TIMERS)
        if turn.topic.about == "timer" and service and service.just_rang(turn.origin):
            return {}  # "it" is the one that has rung, and no other
        if turn.topic.about == "timer" and (turn.topic.which or mine):
            return {"id": turn.topic.which or max(mine)}
        return {} if said is None and (asking or timers) else None
    if not (described := describe_timer(said, turn)):
        return _by_label(said.after(EN["the"]), timers, turn, known=True) if asking else None
    # "The alarm code" and "the smoke alarm" are no timers.
    label = set(described.label.words)
    strange = described.noun == "alarm" and label and not described.every
    if strange and not any(label <= set(key_of(name)) for name in _alarm_names(timers, turn)):
        return None
    which: dict[str, Any] = {"all": True} if described.every else {}
    if described.noun == "reminder" or (described.noun == "alarm" and not described.label.words):
        # One alarm may have been set by its length, and is then stored as any timer is.
        loose = described.noun == "alarm" and not described.every
        which["kind"] = "timer" if loose else described.noun
    if described.timing.at:
        return _due_at(described.timing, timers, turn)
    if not described.timing.only("delay"):
        return None
    if described.timing.delay:
        which["seconds"] = described.timing.delay
    named = _by_label(described.label, timers, turn) if label else {}
    return None if named is None else which | named


def _alarm_names(timers: list[Timer], turn: Turn) -> list[str]:
    """One that repeats is a rule, which says its name."""
    rules = turn.sdk.services.find(RULES)
    said = (
        [rule.definition.then[0].message for rule in rules.visible_to(turn.origin.actor)]
        if rules
        else []
    )
    repeating = [text.removeprefix(ALARM_LEAD) for text in said if text.startswith(ALARM_LEAD)]
    return [*(timer.name for timer in timers), *repeating]


def _due_at(timing: Timing, timers: list[Timer], turn: Turn) -> dict[str, Any] | None:
    due = (start_of(timing, turn) or {}).get("at")
    local = turn.sdk.clock.local
    found = [t.id for t in timers if local(t.due).strftime("%Y-%m-%dT%H:%M") == due]
    return {"id": found[0]} if len(found) == 1 else {"name": str(timing.at)}


def _by_label(
    label: Said, timers: list[Timer], turn: Turn, *, known: bool = False
) -> dict[str, Any] | None:
    """A timer's own name comes before a room's or a device's."""
    if any(set(label.words) <= set(key_of(f"{t.name} {t.message}")) for t in timers):
        return {"name": label.text}
    target = parse_target(label.phrases(turn.names))
    if target and len(target.places) == 1 and not target.says_what and not known:
        return {"area": turn.names.place(target.places[0]).label}
    if target and target.says_what:
        timed = {action.device for timer in timers for action in timer.actions}
        if len(found := fitting(target, turn.names, lambda device: device.id in timed)) == 1:
            return {"device": found[0].id}
    return {"name": label.text} if not known and is_name(label, turn) else None
