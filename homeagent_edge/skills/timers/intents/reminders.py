"""Setting reminders."""

from collections.abc import Callable, Iterable

from homeagent_edge.contracts.lists import LISTS
from homeagent_edge.language.asking import ask, ask_when, call
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import Act
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration, parse_time
from homeagent_edge.language.times.timing import NO_TIMING, Timing, timing_end, whole_timing
from homeagent_edge.language.turn import Result, Turn, Understood

from .describing import describe, refuse_other_zones, repeats_oddly
from .grammar import EN
from .later import schedule, take_condition
from .several import share, split_times

_NOT_PRIVATE = "I set nothing, as others could hear it. A reminder is private if you are signed in."


def remind(slots: Slots, turn: Turn) -> Result:
    if repeats_oddly(turn):
        return None
    refuse_other_zones(turn)
    body = slots.get("whose", Said()) + slots.get("text", Said())
    if "subject" in slots:  # "the rent is due, remind me on Friday" and "a dentist reminder at 5"
        if EN.holds(slots["subject"].words, "no_subject") or not whole_timing(_led(body)):
            return None
        body += written("that") + slots["subject"]
    secret = "privately" in slots
    return _read(slots.get("timing", Said()), body, turn, secret, slots.given.get("timed", False))


def _led(body: Said) -> Said:
    """Without the "for" of "a reminder for 5 pm"."""
    if body.words[:1] != ("for",):
        return body
    if parse_duration(body.words, 1):
        return written("in") + body[1:]
    if timing_end(body.words, 1) > 1:
        return body[1:]
    return written("at") + body[1:] if parse_time(body.words, 1) else body


def _read(lead: Said, body: Said, turn: Turn, secret: bool, timed: bool = False) -> Result:
    body = _led(body.after(EN["vaguely"]))
    if plan := _at_several_times(lead, body, turn, secret):
        return plan
    start = timing_end(body.words)
    first, text = lead + body[:start], body[start:].trimmed()
    timing = whole_timing(first) or (None if first.words else NO_TIMING)
    if hidden := EN.find("privately", text.words):
        secret, text = True, text[hidden[1] :].trimmed()
    wonders = EN.find("wondering", text.words, text.words[:1] == ("of",))
    if timing is None or (wonders and text.words[:2] != ("not", "to")):
        return None
    if (bound := EN.find("bounding", text.words)) and timing_end(text.words, bound[1]) > bound[1]:
        return None  # "every day, starting Monday"
    text, condition = take_condition(text)
    lead_timing, (timing, text) = timing, _with_ending(timing, first, text)
    if timing is lead_timing:
        timing, condition = _with_ending(timing, first, condition)
    text += condition
    if len(plain := text.trimmed(EN["privately"])) < len(text):
        secret, text = True, plain
    listing = describe(text, "asking")
    unclear = timed or EN.holds(text.words, "when") or (listing and not listing.label.words)
    if (unclear and not timing.given) or EN.holds(text.words, "another_reminder"):
        return None
    if text.words[-1:] in (("and",), ("or",)):
        return None
    if secret and not turn.origin.actor.signed_in:
        return Understood(say=_NOT_PRIVATE)
    text = text[EN.skip("reminding", text.words) :]
    return _remind(timing, Said() if EN.is_a(text.words, "something") else text, turn, secret)


def _at_several_times(lead: Said, body: Said, turn: Turn, secret: bool) -> Result:
    """As in "at 8 am and 8 pm to eat", or "to eat every day at 8 am and 8 pm"."""
    cut = min(EN.starts("reminding", body.words), default=0)
    said, more = split_times(body[:cut] or body)
    timing, text = (
        (whole_timing(said), body[cut:]) if cut else _with_ending(NO_TIMING, Said(), said)
    )
    text = text[EN.skip("reminding", text.words) :]
    if lead.words or secret or not (more and timing and timing.at and text.words):
        return None
    if EN.holds(text.words, "privately") or not (timings := share([timing, *more])):
        return None
    return _schedule(text, timings, turn)


def _with_ending(timing: Timing, first: Said, text: Said) -> tuple[Timing, Said]:
    """Words about when at the end are the reminder's, unless they belong to its message."""
    for end in range(1, len(text)):
        if timing_end(text.words, end) == len(text) and not timing.delay:
            dangles = EN.is_a(text.words[end - 1 : end], "dangling")
            if dangles or EN.first("in_advance", text[:end]):
                break  # "a table for 7pm", and "an hour before the match at 7pm"
            narrows = timing.repeats and (EN.find("before_day", text.words, end) or ("",))[0]
            named = _names_a_day(timing) and _names_a_day(whole_timing(text[end:]) or NO_TIMING)
            if named and narrows != "except":
                break  # "on Friday about the party on Saturday"
            whole = whole_timing(first + text[end:])
            # What follows a full time belongs to the message, as does "for ten minutes".
            if whole and not whole.length and not (timing.at and not whole.repeats):
                return whole, text[:end]
    return timing, text


def _names_a_day(timing: Timing) -> bool:
    return bool(timing.days or timing.date) or timing.day is not None


def _remind(timing: Timing, text: Said, turn: Turn, secret: bool) -> Result:
    if not text.words:

        def told(answer: Turn) -> Result:
            said = request(answer).after(EN["reminding"])
            whole = (timing, said) if timing.given else _with_ending(timing, Said(), said)
            return _remind(*whole, answer, secret)

        return ask("What should I remind you of?", told)
    if timing.given:
        if timing.only("span", "months"):  # "next week"
            return ask_when("On which day, and at what time?", timing, _with(text), ("", "on"))
        return _with(text)(timing, turn)
    plain = ask_when("When?", timing, _with(text))
    if secret or not (turn.sdk.services.find(LISTS) and (read_time := plain.topic.awaits)):
        return plain

    def read(answer: Turn) -> Result:
        if EN.is_a(request(answer).words, "any_time"):
            return call("list_add", {"list": "to-do", "items": [text.text]})
        return read_time(answer)

    return ask("When? Or shall I put it on the to-do list?", read)


def _with(text: Said) -> Callable[[Timing, Turn], Result]:
    return lambda timing, turn: _schedule(text, [timing], turn)


def _schedule(text: Said, timings: Iterable[Timing], turn: Turn) -> Result:
    text, condition = take_condition(text)
    return schedule([Act(one, step={"message": text.text}) for one in timings], turn, condition)
