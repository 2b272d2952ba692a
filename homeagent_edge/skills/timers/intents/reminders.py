"""Setting reminders."""

from collections.abc import Callable, Iterable

from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.contracts.lists import LISTS
from homeagent_edge.language.asking import ask, ask_when, call
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import Act
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration, parse_time
from homeagent_edge.language.times.timing import (
    NO_TIMING,
    Timing,
    has_timing,
    timing_end,
    whole_timing,
)
from homeagent_edge.language.turn import Result, Turn, Understood

from .describing import UNREAD_DAY, describe, refuse_other_zones, repeats_oddly, unread_days
from .grammar import EN
from .later import schedule, take_condition
from .several import share, split_times

_NOT_PRIVATE = "I set nothing, as others could hear it. A reminder is private if you are signed in."
_NOT_PLAIN = ("when", "doubting", "remind_me", "timer", "further")
_TWO_TIMES = "I heard more than one time, so I set nothing. Say one reminder, with its time first."
_ODD_REPEAT = "I set nothing. A reminder can repeat each day, on days of the week, or on a date."


def remind(slots: Slots, turn: Turn) -> Result:
    if repeats_oddly(turn):
        return Unplaced(_ODD_REPEAT)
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
    if plan := _at_several_times(lead, body, turn, secret) or _two(lead + body, turn, secret):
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
    goes_on = not timing.given and _ends_before_and(text)
    if goes_on or text.words[-1:] in (("and",), ("or",)):
        return None
    leads = bool(lead_timing.at or lead_timing.delay)
    if timing.given and _has_a_rival_time(text, timing, leads=leads):
        return Understood(say=_TWO_TIMES)
    closes = timing.given and not (leads or _names_a_day(timing))
    if any(not start or (closes and end == len(text)) for start, end in unread_days(text)):
        return Understood(say=UNREAD_DAY)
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
    if EN.holds(body.words[len(said) : cut or None], "timer"):
        return None  # "and set an alarm for 7" is another request
    if EN.holds(text.words, "privately") or not (timings := share([timing, *more])):
        return None
    return _schedule(text, timings, turn)


def _two(said: Said, turn: Turn, secret: bool) -> Result:
    """As in "to call Bo at 5 and to feed the cat at 6": both times lead, or both close."""
    if secret or said.words.count("and") != 1 or EN.holds(said.words, "privately"):
        return None
    cut = said.words.index("and")
    halves, timings, texts = (said[:cut].trimmed(), said[cut + 1 :]), [], []
    starts = [timing_end(half.words) for half in halves]
    for half, start in zip(halves, starts, strict=True):
        first = half[:start]
        timing, text = _with_ending(whole_timing(first) or NO_TIMING, first, half[start:])
        text = text.after(EN["reminding"])
        unclear = any(EN.holds(text.words, kind) for kind in _NOT_PLAIN) or has_timing(text.words)
        if (
            unclear
            or not ((timing.at or timing.delay) and text.words)
            or EN.find("switching", half.words, start)
        ):
            return None
        timings.append(timing)
        texts.append(text.text)
    if bool(starts[0]) != bool(starts[1]) or not (shared := share(timings)):
        return None
    return schedule([Act(t, step={"message": m}) for t, m in zip(shared, texts, strict=True)], turn)


def _has_a_rival_time(text: Said, timing: Timing, *, leads: bool) -> bool:
    """Whether the message has words about when that may be meant for the reminder itself."""
    words, dayless = text.words, not _names_a_day(timing)
    if words[:1] == ("to",) and parse_time(words, 1):
        return True  # "at 5 to 6"
    for start in range(len(words)):
        after = EN.skip("doubting", words, start)
        other = whole_timing(text[after : (end := timing_end(words, after))]) or NO_TIMING
        if after > start and (other.at or other.delay):
            return True  # "and at 6 to eat"
        if leads or after > start or not start < end < len(words):
            continue
        own = EN.is_a(words[start - 1 : start], "dangling") or words[end - 1].endswith("s")
        day = dayless and _names_a_day(other) and not own  # "to call tomorrow about the party"
        if day or words[start] == "at" or EN.find("doubting", text[end:].trimmed().words):
            return True
    return False


def _ends_before_and(text: Said) -> bool:
    """As in "to call Bo at 5 and turn on the light", which is two requests."""
    cut = text.words.index("and") if "and" in text.words else 0
    return _with_ending(NO_TIMING, Said(), text[:cut].trimmed())[0].at is not None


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
