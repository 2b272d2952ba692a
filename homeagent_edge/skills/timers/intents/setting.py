"""Setting timers, alarms and reminders."""

import re

from msgspec.structs import replace

from homeagent_edge.contracts.timers import ALARM_LEAD
from homeagent_edge.language.asking import ask, ask_when, call, confirm
from homeagent_edge.language.devices.changes import Change
from homeagent_edge.language.devices.clauses import Command
from homeagent_edge.language.devices.targets import parse_targets
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import Act, parse_acts
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration, parse_time
from homeagent_edge.language.times.moments import start_of, when_clear
from homeagent_edge.language.times.timing import NO_TIMING, Timing, timing_end, whole_timing
from homeagent_edge.language.turn import Result, Turn, Understood

from .grammar import EN
from .later import schedule
from .names import describe_timer, is_name, take_length

_PRIVATELY = re.compile(r"(?i)(?:privately|secretly|in private|in secret),? (?:to |that |about )?")
_NOT_PRIVATE = "I set nothing, as others could hear it. A reminder is private if you are signed in."


def wake(slots: Slots, turn: Turn) -> Result:
    rest, when = take_length(slots.get("when", Said()), clock=True)
    if not when or rest.trimmed(EN["naming"]).words:
        return None
    early = when.at and not when.part
    return set_timer(replace(when, part="morning") if early else when, "", turn, alarm=True)


def alert(slots: Slots, turn: Turn) -> Result:
    rest, when = take_length(slots["when"], clock=True)
    if not (when and (when.at or when.delay)) or rest.trimmed(EN["naming"]).words:
        return None
    return set_timer(when, "", turn, alarm=True)


def timer_unitless(slots: Slots, turn: Turn) -> Result:
    plan = _new_timer(request(turn) + written("minutes"), turn)
    if not isinstance(plan, Understood) or not plan.calls:
        return None
    return confirm(f"Do you mean {slots['number'].text} minutes?", plan)


def timer_named(slots: Slots, turn: Turn) -> Result:
    name = slots.get("name", Said()).after(EN["the"])
    if not is_name(name, turn):
        return None
    return set_timer(Timing(delay=slots.typed["duration"]), name.text, turn, alarm=False)


def sleep_timer(slots: Slots, turn: Turn) -> Result:
    if not (targets := parse_targets(slots["what"].phrases(turn.names))):
        return None
    off = Command(Change(on=False), targets, verb=True)
    return schedule([Act(Timing(delay=slots.typed["duration"]), (off,))], turn)


def timer_set(slots: Slots, turn: Turn) -> Result:
    return _new_timer(slots["text"], turn)


def _new_timer(said: Said, turn: Turn) -> Result:
    verb = EN.skip("start", said.words)
    described = describe_timer(said[verb:], turn)
    if not described or described.every or described.noun == "reminder":
        return None
    timing, label = described.timing, described.label
    if not verb and (not timing.given or len(label) > 2 or said.words[0] in ("the", "my")):
        return None
    # "A timer for 1:30" may be a length.
    vague = timing.at and (timing.at.bare or not timing.at.sure) and timing.only("at")
    if vague and described.noun == "timer" and "at" not in said.words:
        return None
    if label.words and (acts := parse_acts(label, turn)) and acts[0].commands:
        plain = timing.given and all(not act.timing.given for act in acts)
        return schedule([replace(act, timing=timing) for act in acts], turn) if plain else None
    alarm = described.noun == "alarm"
    if label.words and (not is_name(label, turn) or (alarm and not timing.given)):
        return None
    return set_timer(timing, label.text, turn, alarm)


def set_timer(timing: Timing, name: str, turn: Turn, alarm: bool) -> Result:
    def go(timing: Timing, turn: Turn) -> Result:
        if timing.length or timing.until:
            return None
        if timing.repeats or (timing.at and timing.at.sun):
            message = ALARM_LEAD + f"{name} alarm".strip()
            return schedule([Act(timing, step={"message": message})], turn)
        if (start := start_of(timing, turn)) is None:
            return Understood(say="That time has gone by, so I set nothing.")
        return call("timer_set", start | ({"name": name} if name else {}), "timer")

    def answered(timing: Timing, turn: Turn) -> Result:
        length = Timing(delay=timing.length) if timing.only("length") else timing
        return when_clear(length, turn, go)

    if not timing.given:
        question = "For what time?" if alarm else "For how long?"
        return ask_when(question, timing, answered, ("", "in", "at") if alarm else ("", "in"))
    return when_clear(timing, turn, go)


def remind(slots: Slots, turn: Turn) -> Result:
    body = slots.get("whose", Said()) + slots.get("text", Said())
    if body.words[:1] == ("for",) and (parse_time(body.words, 1) or parse_duration(body.words, 1)):
        body = written("in" if parse_duration(body.words, 1) else "at") + body[1:]
    body = body[1:] if body.words[:1] == ("for",) and timing_end(body.words, 1) > 1 else body
    start = timing_end(body.words)
    first, text = slots.get("timing", Said()) + body[:start], body[start:].trimmed()
    timing = whole_timing(first) or (None if first.words else NO_TIMING)
    if timing is None or (EN.find("wondering", text.words) and text.words[:2] != ("not", "to")):
        return None
    for end in range(1, len(text)):
        if timing_end(text.words, end) == len(text) and not timing.delay:
            if EN.is_a(text.words[end - 1 : end], "dangling"):
                break  # "a table for 7pm"
            if _names_a_day(timing) and _names_a_day(whole_timing(text[end:]) or NO_TIMING):
                break  # "on Friday about the party on Saturday"
            whole = whole_timing(first + text[end:])
            # What follows a full time belongs to the message, as does "for ten minutes".
            if whole and not whole.length and not (timing.at and not whole.repeats):
                timing, text = whole, text[:end]
                break
    if EN.holds(text.words, "when") and not timing.given:
        return None
    return _remind(timing, text[EN.skip("reminding", text.words) :].text, turn)


def _names_a_day(timing: Timing) -> bool:
    return bool(timing.days or timing.date) or timing.day is not None


def _remind(timing: Timing, message: str, turn: Turn) -> Result:
    if not message:
        return ask(
            "What should I remind you of?",
            lambda answer: _remind(timing, request(answer).after(EN["reminding"]).text, answer),
        )
    if not timing.given:
        return ask_when("When?", timing, lambda when, answer: _remind(when, message, answer))
    if secret := _PRIVATELY.match(message):
        if not turn.origin.actor.signed_in:
            return Understood(say=_NOT_PRIVATE)
        message = message[secret.end() :]
    return schedule([Act(timing, step={"message": message})], turn)
