"""Questions about the past, and about why things are as they are."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.history import HISTORY, PRESS, READ_BY, History
from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.language.devices import facts
from homeagent_edge.language.devices.events import (
    Event,
    Test,
    measure_of,
    parse_event,
    subjects,
    test_of,
)
from homeagent_edge.language.devices.queries import Condition, Question
from homeagent_edge.language.devices.resolve import AmbiguousError
from homeagent_edge.language.devices.targets import Target, parse_targets
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.periods import Period, period_of
from homeagent_edge.language.times.timing import NO_TIMING, Timing
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.sdk import Device, ToolCall

from . import recalling
from .grammar import EN, take_when

_MAX_SAID = 6
_ABOUT = "past reading"
_IN_USE = Condition(("on", "open"), True, "used")
_CHANGES = ("opened", "closed", "locked", "unlocked")
"""In "what unlocked the door", the lead holds the verb."""


class _Asked(Struct, frozen=True):
    form: str
    """`when`, `long`, `often`, `whether`, `which` or `value`."""
    event: Event
    label: str = ""
    """The period, in the speaker's words."""
    average: bool = False
    period: Period | None = None


async def past(slots: Slots, turn: Turn) -> Result:
    timing, label, rest = take_when(slots["text"])
    form, start = EN.find("past_question", rest.words) or ("value", 0)
    tensed = EN.holds(rest.words, "was")
    body = rest[start : len(rest) - (form == "long" and rest.words[-1:] == ("for",))]
    average = EN.holds(body.words, "average")
    if not (event := _event(body, turn)):
        return None
    if not event.says_how and form == "when" and EN.holds(body.words, "used"):
        event = replace(event, question=replace(event.question, condition=_IN_USE))
    summed = average or event.question.extreme or EN.holds(rest.words, "how_much")
    if not (tensed or _is_past(timing) or (timing.given and summed) or average):
        return None
    if not start and not (summed or (timing.given and event.question.reading)):
        return None
    about = _with_topic(event, turn)
    return await _answer(_Asked(form, about, label, average), timing, turn) if about else None


async def past_extreme(slots: Slots, turn: Turn) -> Result:
    """As in "what was yesterday's high"."""
    targets = parse_targets(slots.get("where", Said()).phrases(turn.names))
    if "timing" not in slots or targets is None:
        return None
    timing, label, _ = take_when(slots["timing"])
    extreme = slots.typed["extreme"]
    question = Question("value", targets or (Target(),), None, ("temperature",), extreme)
    return await _answer(_Asked("value", Event(question), label), timing, turn)


async def last_opened(slots: Slots, turn: Turn) -> Result:
    if not (targets := parse_targets(slots["what"].phrases(turn.names))):
        return None
    event = Event(Question("whether", targets, Condition(("open",), True, "open")), happens=True)
    return await _answer(_Asked("when", event), NO_TIMING, turn)


def _event(body: Said, turn: Turn) -> Event | None:
    try:
        return parse_event(body, turn)
    except CannotError:  # a unit that does not fit its reading
        return None


def _is_past(timing: Timing) -> bool:
    ended = timing.span.startswith("last") or (timing.day or 0) < 0
    return bool(timing.ago or timing.within or timing.since or ended)


def _with_topic(event: Event, turn: Turn) -> Event | None:
    if not event.is_vague or event.question.reading or event.question.quantifier:
        return event
    return event.about(Target(ids=turn.topic.devices)) if turn.topic.devices else None


def _devices(event: Event, turn: Turn, able: Callable[[Device], bool]) -> list[Device] | Unplaced:
    try:
        return subjects(event, turn, turn.area, able)
    except AmbiguousError as doubt:
        return list(doubt.devices)
    except CannotError as reason:
        return Unplaced(str(reason), state_question=True)


async def _answer(asked: _Asked, timing: Timing, turn: Turn) -> Result:
    asked = replace(asked, period=period_of(timing, turn.sdk.clock) if timing.given else None)
    event, question = asked.event, asked.event.question
    if timing.given and not asked.period:
        return None
    if asked.form == "which" or question.rooms:
        event = replace(event, question=replace(question, quantifier="any"))
    measured = bool(question.reading) and not (question.condition or question.compare)
    measured = measured and any(measure_of(question, d) for d in turn.names.devices.values())
    if question.compare or (question.rooms and measured) or not event.says_how:
        return None

    def able(device: Device) -> bool:
        return bool(measure_of(question, device) if measured else test_of(event, device))

    if isinstance(devices := _devices(event, turn, able), Unplaced):
        return devices
    history = turn.sdk.services.get(HISTORY)
    if not may_see(turn.origin.actor, None, READ_BY):
        return Understood(say="Only a member may ask what has happened in the home.")
    say = await (_numbers if measured else _states)(asked, devices, history, turn)
    topic = Topic(tuple(device.id for device in devices), question.targets[0].thing)
    if measured:
        deed = " ".join(["mean" if asked.average else question.extreme, *question.reading])
        topic = replace(topic, about=_ABOUT, which=asked.label, deed=deed)
    leans = bool(question.targets[0].ids)
    return Understood((), say, leans, topic, "answers") if say else None


async def past_again(slots: Slots, turn: Turn) -> Result:
    """As in "and the highest?", after a question about a reading."""
    goes_on = "summary" in slots or turn.phrases[0].has("and", "about")
    if turn.topic.about != _ABOUT or not goes_on:
        return None
    timing, label, _ = take_when(slots.get("timing") or written(turn.topic.which))
    wanted, *reading = turn.topic.deed.split(" ")
    wanted = slots.typed.get("summary", wanted)
    targets = parse_targets(slots.get("area", Said()).phrases(turn.names))
    targets = targets or (Target(ids=turn.topic.devices),)
    question = Question("value", targets, None, tuple(reading), "" if wanted == "mean" else wanted)
    return await _answer(_Asked("value", Event(question), label, wanted == "mean"), timing, turn)


def _or_today(asked: _Asked, turn: Turn) -> tuple[Period, str]:
    today = period_of(Timing(day=0), turn.sdk.clock) or Period(0, 0)
    return (asked.period, asked.label) if asked.period else (today, "today")


async def _numbers(asked: _Asked, devices: list[Device], history: History, turn: Turn) -> str:
    question = asked.event.question
    if asked.form in ("long", "often") or (asked.form == "when" and not question.extreme):
        return ""
    period, label = _or_today(asked, turn)
    wanted = "mean" if asked.average else question.extreme
    said = []
    for device in devices[:_MAX_SAID]:
        alone = sum(other.area == device.area for other in devices) == 1
        by_room = device.area and alone and not question.targets[0].says_what
        where = f"in {device.area}" if by_room else f"of {device.name}"
        series = recalling.Series(history, turn, device, measure_of(question, device) or "")
        said.append(await series.numbers(period, label, wanted, where))
    return _joined(said, len(devices))


async def _states(asked: _Asked, devices: list[Device], history: History, turn: Turn) -> str:
    each: list[tuple[recalling.Series, bool | None]] = []
    for device in devices:
        test = test_of(asked.event, device) or {}
        value = test.get("equals") if "press" not in test else None
        if test.get("property") == "available" or not ("press" in test or isinstance(value, bool)):
            return ""
        name = str(test.get("property", PRESS))
        series = recalling.Series(history, turn, turn.names.now(device), name)
        each.append((series, value if isinstance(value, bool) else None))
    if asked.form == "when" or (asked.form == "long" and not asked.period):
        lasts = [await s.last(value, asked.period, asked.label, asked.form) for s, value in each]
        lasts.sort(key=lambda last: -last[0])
        return _joined([say for time, say in lasts if time or not lasts[0][0]], 0)
    period, label = _or_today(asked, turn)
    happens = asked.event.happens
    found = [await s.during(value, period, label, asked.form, happens) for s, value in each]
    if asked.form in ("long", "often"):
        return _joined([say for _, say in found], len(found))
    held = [say for truth, say in found if truth]
    unknown = [say for truth, say in found if truth is None]
    said = [*held, *unknown] or [say for _, say in found]
    if not held and not unknown and len(found) > 2:
        said = [f"I saw that of none of the {len(found)} devices {label}."]
    sure = asked.form == "whether" and asked.event.question.quantifier != "all"
    verdict = "" if not sure else "Yes. " if held else "" if unknown else "No. "
    return verdict + _joined(said, len(said))


def _joined(said: Sequence[str], total: int) -> str:
    more = max(total, len(said)) - _MAX_SAID
    return " ".join([*said[:_MAX_SAID], *([f"There are {more} more."] if more > 0 else [])])


def why(slots: Slots, turn: Turn) -> Result:
    said = slots["text"]
    if not (start := EN.skip("why", said.words)):
        return None
    body = said[start:].trimmed(EN["why_idle"])
    if not body.words or EN.is_a(body.words, "happened"):
        ids = turn.topic.devices[:_MAX_SAID]
        calls = [ToolCall("device_why", {"device": id_}) for id_ in ids]
        return Understood(calls, needs_context=True, topic=turn.topic) if calls else None
    last = said.words[start - 1]
    if last in _CHANGES:
        body = said[start - 1 :].trimmed(EN["why_idle"])
    return _why(body, turn, deed=last in ("who", "turned", "switched", *_CHANGES))


def _asked_of(event: Event, device: Device) -> Test:
    """A thermostat is switched on and off by its mode."""
    test, mode = test_of(event, device) or {}, device.properties.get("mode")
    switched = event.question.condition and test.get("property", "on") == "on"
    return {"property": "mode"} if switched and mode and "off" in mode.choices else test


def _why(body: Said, turn: Turn, *, deed: bool) -> Result:
    if not (event := _event(body, turn)) or not (about := _with_topic(event, turn)):
        return None
    question = about.question
    if question.condition and question.condition.properties == ("available",):
        return None
    if question.compare or question.extreme or (question.reading and not question.condition):
        return None

    def able(device: Device) -> bool:
        acts = any(map(device.can_set, device.properties))
        if not (state := question.condition):
            return acts
        return bool(test_of(about, device) or facts.holder(device, state.properties))

    if isinstance(devices := _devices(about, turn, able), Unplaced):
        return devices
    otherwise = []
    if condition := question.condition:
        # Of several, the question is about those that are so.
        held = {d.id: facts.holder(d, condition.properties) or "" for d in devices}
        so = [d for d in devices if facts.truth(d, held[d.id]) == condition.value]
        if not so:
            otherwise = [facts.summary(turn.names.now(d), turn.names.fahrenheit) for d in devices]
        devices = so or devices
    calls = []
    for device in devices[:_MAX_SAID]:
        test = _asked_of(about, device)
        arguments: dict[str, object] = {"device": device.id}
        if name := test.get("property"):
            arguments["property"] = name
        if otherwise and (deed or about.happens) and isinstance(test.get("equals"), bool):
            arguments["to"] = test["equals"]  # "who unlocked it" is asked once it is locked again
        calls.append(ToolCall("device_why", arguments))
    topic = Topic(tuple(device.id for device in devices), question.targets[0].thing)
    return Understood(calls, " ".join(otherwise[:_MAX_SAID]), about is not event, topic)
