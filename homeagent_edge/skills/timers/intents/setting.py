"""Setting timers and alarms."""

from collections.abc import Sequence
from datetime import timedelta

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
from homeagent_edge.language.times.durations import Time
from homeagent_edge.language.times.moments import start_of, when_clear
from homeagent_edge.language.times.timing import NO_TIMING, Timing
from homeagent_edge.language.turn import Result, Turn, Understood
from homeagent_edge.text.times import length_in_words

from .describing import (
    UNREAD_DAY,
    Described,
    describe,
    is_name,
    refuse_other_zones,
    repeats_oddly,
    take_when,
    unread_days,
)
from .entries import running
from .grammar import EN
from .later import schedule
from .several import share, split_times

_IN_A_NAME = ("to", "my", "a", "go")
_RATHER_LATER = timedelta(hours=3)
"""A second alarm more often follows the first than comes before it."""


def wake(slots: Slots, turn: Turn) -> Result:
    """With `timed`, it is a call at a time, which need not be in the morning."""
    said, more = split_times(slots.get("timing", Said()) + slots.get("when", Said()))
    rest, when = take_when(written("for") + said)
    if not when or rest.trimmed(EN["naming"], EN["setting"]).words:
        return None
    timed = slots.given.get("timed")
    if (timed and not (when.at or when.delay)) or not (timings := share([when, *more])):
        return None
    return set_timers(timings if timed else [*map(_early, timings)], "", turn, alarm=True)


def _early(timing: Timing) -> Timing:
    early = timing.at and timing.at.minutes >= 60 and not timing.part  # twelve is rather noon
    return replace(timing, part="morning") if early else timing


def timer_unitless(slots: Slots, turn: Turn) -> Result:
    plan = _new_timer(request(turn) + written("minutes"), turn)
    if not isinstance(plan, Understood) or not plan.calls:
        return None
    return confirm(f"Do you mean {slots['number'].text} minutes?", plan)


def timer_another(slots: Slots, turn: Turn) -> Result:
    """ "And another at 7:15" is at the 7:15 that is nearest to the alarm just set."""
    made = [one for one in running(turn) if one.maker.id == turn.topic.turn]
    rest, when = take_when(written("for") + slots["when"])
    if not (made and when) or made[-1].kind != "timer" or rest.trimmed(EN["naming"]).words:
        return None
    if made[-1].seconds:
        return set_timers([when], "", turn, alarm=False) if when.only("delay") else None
    if not (when.at and when.only("at", "part")) or when.at.sun:
        return None
    first, at = turn.sdk.clock.local(made[-1].due), when.settled(when.at)
    midnight = first.replace(hour=0, minute=0)
    fitting = range(at.minutes - 1440, 2 * 1440, 1440 if at.sure else 720)
    moments = (midnight + timedelta(minutes=minutes) for minutes in fitting)
    ahead = (one for one in moments if one.timestamp() > turn.sdk.clock.time())
    then = min(ahead, key=lambda one: abs(one - first - _RATHER_LATER))
    time = Time(then.hour * 60 + then.minute)
    timing = Timing(at=time, date=(then.month, then.day), year=then.year)
    return set_timers([timing], "", turn, alarm=True)


def timer_named(slots: Slots, turn: Turn) -> Result:
    name = slots.get("name", Said()).after(EN["the"])
    if not is_name(name, turn):
        return None
    return set_timers([Timing(delay=slots.typed["duration"])], name.text, turn, alarm=False)


def timer_asked(slots: Slots, turn: Turn) -> Result:
    """ "How do I set an alarm?" gets the question that "set an alarm" gets."""
    return turn.read(f"set a {slots.typed.get('noun', 'timer')}")


def sleep_timer(slots: Slots, turn: Turn) -> Result:
    if not (targets := parse_targets(slots["what"].phrases(turn.names))):
        return None
    off = Command(Change(on=False), targets, verb=True)
    return schedule([Act(Timing(delay=slots.typed["duration"]), (off,))], turn)


def timer_set(slots: Slots, turn: Turn) -> Result:
    aside = slots.get("aside", Said()).words
    if repeats_oddly(turn):
        return None
    if "alarm" in slots["text"].words:
        refuse_other_zones(turn)
    if EN.holds(aside, "when") or EN.holds(aside, "joint" if "so" in slots else "unsure"):
        return None
    if "so" in slots and EN.find("waking", aside) and take_when(slots["text"])[0] == slots["text"]:
        return None  # "so I wake up at 7" has the time
    return _new_timer(slots.get("verb", Said()) + slots["text"], turn)


def _new_timer(whole: Said, turn: Turn) -> Result:
    said, more = split_times(whole)
    wanted = describe(said, "setting")
    if not wanted or wanted.noun == "reminder" or wanted.order or EN.holds(said.words, "told"):
        return None
    timing, label, alarm = wanted.timing, wanted.label, wanted.noun == "alarm"
    opening = take_when(said)[0].words
    if not (EN.find("start", opening) or EN.holds(said.words, "ought")):
        terse = len(said) == 1 or (timing.given and len(label) < 3)
        if not terse or EN.find("the", opening) or EN.find("somebody", opening):
            return None
    if ((wanted.every and not more) or "repeat" in said.words) and not timing.repeats:
        return None
    if timing.only("at", "part") and any(unread_days(said)):
        return Understood(say=UNREAD_DAY)
    at = timing.at if not alarm and timing.only("at") and "at" not in said.words else None
    if at and (at.bare or not at.sure):  # "a timer for 1:30"
        return None if at.bare else _ask_length(at, label.text, turn)
    if EN.find("joint", label.words):
        return None  # another request follows
    if label.words and (acts := parse_acts(label, turn)) and acts[0].commands:
        clear = timing.given and not more and all(not act.timing.given for act in acts)
        return schedule([replace(act, timing=timing) for act in acts], turn) if clear else None
    if not (_is_well_named(wanted, turn) and (timings := share([timing, *more]))):
        return None
    waking = EN.holds(said.words, "waking")
    return set_timers([*map(_early, timings)] if waking else timings, label.text, turn, alarm)


def _is_well_named(wanted: Described, turn: Turn) -> bool:
    """ "Set the burglar alarm" is no wish to be woken, and "to unlock the shed" is no name."""
    label = wanted.label
    if label.words and wanted.noun == "alarm" and not (wanted.timing.given or wanted.introduced):
        return False
    plain = label.pick(n for n, word in enumerate(label.words) if word not in _IN_A_NAME)
    return is_name(plain, turn) and not EN.find("switching", label.words)


def _ask_length(at: Time, name: str, turn: Turn) -> Result:
    short = (at.minutes // 60 or 12) * 60 + at.minutes % 60

    def read(answer: Turn) -> Result:
        said = request(answer).trimmed(EN["one"])
        rest, when = take_when(said)
        unit = EN.meaning("short_or_long", said.words)
        length = short * int(unit) if unit else when.delay if when and not rest.words else 0
        return set_timers([Timing(delay=length)], name, turn, alarm=False) if length else None

    return ask(f"Is that {length_in_words(short)}, or {length_in_words(short * 60)}?", read)


def set_timers(timings: Sequence[Timing], name: str, turn: Turn, alarm: bool) -> Result:
    def go(timing: Timing, turn: Turn) -> Result:
        plan = _set(timing, name, turn)
        if len(timings) == 1 or not (isinstance(plan, Understood) and plan.calls):
            return plan
        return _after(plan, set_timers(timings[1:], name, turn, alarm))

    def answered(timing: Timing, turn: Turn) -> Result:
        length = Timing(delay=timing.length) if timing.only("length") else timing
        return when_clear(length, turn, go)

    if timings[0] == NO_TIMING:
        question = "For what time?" if alarm else "For how long?"
        return ask_when(question, NO_TIMING, answered, ("", "in", "at") if alarm else ("", "in"))
    return when_clear(timings[0], turn, go)


def _after(first: Understood, rest: Result) -> Result:
    """Nothing is set until all of them are clear."""
    if isinstance(rest, Understood) and (awaits := rest.topic.awaits):
        return ask(rest.say, lambda answer: _after(first, awaits(answer)))
    if isinstance(rest, Understood) and rest.calls:
        return replace(rest, calls=[*first.calls, *rest.calls])
    return rest


def _set(timing: Timing, name: str, turn: Turn) -> Result:
    if timing.length or timing.until:
        return None
    if timing.repeats or (timing.at and timing.at.sun):
        message = ALARM_LEAD + f"{name} alarm".strip()
        return schedule([Act(timing, step={"message": message})], turn)
    if (start := start_of(timing, turn)) is None:
        return Understood(say="That time has gone by, so I set nothing.")
    return call("timer_set", start | ({"name": name} if name else {}), "timer")
