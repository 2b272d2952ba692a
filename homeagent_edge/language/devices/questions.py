"""The reader for questions about the present."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from homeagent_edge.contracts.language import Plan, Unplaced
from homeagent_edge.sdk import Device
from homeagent_edge.text.units import unit_of

from ..errors import CannotError
from ..phrases import strip_courtesy
from ..turn import Topic, Turn, Understood
from ..words import listing
from . import facts
from .queries import Condition, Question, parse_question
from .resolve import Able, describe_place, fitting, label, without
from .targets import Target, parse_targets

_MAX_SAID = 8
_WHAT_DID_IT = re.compile(
    r"\bwhat (?:(?:turned|switched)(?: on| off)?|opened|closed|locked|unlocked) (?:the|my|our) ",
    re.I,
)
"""It asks for a cause, and not for a list of what is on or open."""
_OF_A_DEVICE = frozenset({"brightness", "color", "position", "speed", "target_temperature"})
_PLAYED = (("song",), ("track",), ("music",))
_PLAYING = Condition(("playing",), True, "playing")
Answer = tuple[str, list[Device]]
"""The words, and the devices that "it" or "them" then means."""


def read_question(turn: Turn) -> Plan | Unplaced | None:
    if _WHAT_DID_IT.search(turn.text):
        return None
    marked = any(phrase.text == "?" for phrase in turn.phrases)
    follow_up = _follow_up(turn)
    if not (question := follow_up or parse_question(turn.phrases, marked=marked)):
        return None
    plan = answer_question(question, turn)
    return replace(plan, needs_context=True) if follow_up and isinstance(plan, Plan) else plan


def answer_question(question: Question, turn: Turn) -> Plan | Unplaced | None:
    leans = any(t.has("pronoun") and not t.says_where for t in question.targets)
    # "How warm is it" is of the room, but "what colour is it" of what was last spoken of.
    if question.targets == (Target(),) and not _OF_A_DEVICE.isdisjoint(question.reading):
        leans = bool(turn.topic.devices) and any(p.text == "it" for p in turn.phrases)
    if leans:
        if not turn.topic.devices:
            return None
        question = replace(question, targets=(Target(ids=turn.topic.devices),))
    try:
        answer = _answer(question, turn)
    except CannotError as reason:
        # With no such sensor in the home, a model may know: "what's the speed of light".
        open_ended = question.reading and question.form != "whether"
        if (open_ended or question.rooms) and not question.targets[0].places:
            return Unplaced(str(reason), state_question=True)
        answer = str(reason), []
    if answer is None:
        return None
    topic = Topic(tuple(d.id for d in answer[1]), question.targets[0].thing, question=question)
    return Understood((), answer[0], leans, topic, "answers")


def _follow_up(turn: Turn) -> Question | None:
    """As in "and the office?" asks the last question again."""
    phrases, before = strip_courtesy(turn.phrases), turn.topic.question
    if not before or not phrases or not phrases[0].has("about", "and"):
        return None
    targets = parse_targets([p for p in phrases if not p.has("about", "also")])
    if not targets or not all(t.says_what or t.says_where for t in targets):
        return None
    if thing := turn.topic.thing:
        targets = tuple(t if t.says_what else t.of(thing) for t in targets)
    return replace(before, targets=targets)


def _answer(question: Question, turn: Turn) -> Answer | None:
    if question.compare:
        return _compared(question, turn)
    if question.extreme:
        return _extreme(question, turn) if question.reading and not question.condition else None
    first = question.targets[0]
    if question.form == "which" and first.things[-1:] and first.things[-1][1] in _PLAYED:
        question = replace(question, condition=question.condition or _PLAYING)
    if question.reading[:2] == ("occupancy", "presence") and first.has("everywhere"):
        return None  # "is anyone in the house" is first of all about people
    if question.condition:
        return _states(question, question.condition, turn)
    if question.reading:
        detects = Condition(question.reading, True, "")
        if question.form != "value" and any(
            facts.holder(device, question.reading) for device in _fitting(question, turn)
        ):
            return _states(
                replace(question, quantifier=question.quantifier or "any"), detects, turn
            )
        return None if question.form == "count" else _readings(question, turn)
    return _described(question, turn)


def _described(question: Question, turn: Turn) -> Answer | None:
    """It asks for no state or reading in particular."""
    first = question.targets[0]
    if not all(target.says_what for target in question.targets):
        return None
    if question.rooms:  # "where is the vacuum" asks what it is doing
        roams = _fitting(question, turn, lambda d: _has_tasks(d, turn))
        devices = [turn.names.now(device) for device in roams]
        said = _sentences(devices, lambda d: facts.summary(d, turn.names.fahrenheit))
        return (said, devices) if devices else None
    devices = _subjects(question, turn, lambda device: True)
    if question.form == "count":
        return f"{len(devices)}: {_names(devices)}.", devices
    if question.form == "whether":
        return None
    if (
        question.form == "which"
        and not first.says_where
        and (first.thing == "device" or first.has("everything"))
    ):
        return None  # "which things do I need"
    if question.form == "which" and any(p.text.endswith("have") for p in turn.phrases):
        return f"{_names(devices)}.", devices
    return _sentences(devices, lambda d: facts.summary(d, turn.names.fahrenheit)), devices


def _has_tasks(device: Device, turn: Turn) -> bool:
    return any(isinstance(value, str) for value in turn.names.kinds[device.kind].on.values())


def _fitting(question: Question, turn: Turn, able: Able = lambda device: True) -> list[Device]:
    return [d for target in question.targets for d in fitting(target, turn.names, able)]


def _subjects(question: Question, turn: Turn, able: Able, *, near: bool = False) -> list[Device]:
    """The devices asked about. With `near`, no room means the speaker's if it has any."""
    devices: dict[str, Device] = {}
    for target in question.targets:
        found = fitting(target, turn.names, able)
        local = [device for device in found if turn.area and device.area == turn.area]
        if target.has("here") and not target.places:
            if turn.area is None:
                raise CannotError("I don't know which room you are in. Say its name.")
            found = local
        elif near and not target.says_where and not target.ids:
            found = local or found
        if not found:
            raise CannotError(_nothing(target, turn))
        if target.excepted:
            found = without(target.excepted, found, turn.names, turn.area)
        devices |= {device.id: turn.names.now(device) for device in found}
    if not devices:
        raise CannotError("That leaves no device to ask about.")
    return list(devices.values())


def _nothing(target: Target, turn: Turn) -> str:
    if (target.name or target.ids) and (found := fitting(target, turn.names, lambda device: True)):
        return f"{found[0].name} does not report that."
    return f"I have no device{describe_place(target, turn.names, turn.area)} that can tell me that."


def _names(devices: list[Device], *, rooms: bool = False) -> str:
    shown = devices[: _MAX_SAID + 1]
    if rooms:
        return listing(list(dict.fromkeys(device.area or device.name for device in devices)))
    return listing([label(d, shown) for d in shown] + [d.name for d in devices[len(shown) :]])


def _are(devices: list[Device], word: str) -> str:
    return f"{_names(devices)} {'is' if len(devices) == 1 else 'are'} {word}."


def _sentences(devices: list[Device], say: Callable[[Device], str]) -> str:
    more = [f"There are {len(devices) - _MAX_SAID} more."] if len(devices) > _MAX_SAID else []
    return " ".join([*map(say, devices[:_MAX_SAID]), *more])


def _states(question: Question, condition: Condition, turn: Turn) -> Answer | None:
    properties = condition.properties
    if question.reading and properties[0] in ("alarm", "on", "running"):
        properties = question.reading
        question = replace(question, quantifier=question.quantifier or "any")
    elif (
        question.reading
        and question.reading != ("battery",)
        and question.reading[0] not in properties
    ):
        return None
    elif properties[0] == "on" and all(t.name or t.thing == "sensor" for t in question.targets):
        properties = (*properties, "alarm")
    if properties[0] == "on" and all(target.thing == "valve" for target in question.targets):
        properties = (*properties, "open")
    if (
        properties == ("battery_low",)
        and question.reading != ("battery",)
        and condition.word == "low"
    ):
        return None
    vague = not any(t.says_what or t.says_where for t in question.targets)
    if vague and not question.reading and question.form == "whether" and not question.quantifier:
        return None

    def able(device: Device) -> bool:
        return facts.holder(device, properties) is not None

    if properties[0] in ("cold", "heat") and not _fitting(question, turn, able):
        asks_room = any(target.says_where for target in question.targets)
        return _readings(replace(question, reading=("temperature",)), turn) if asks_room else None
    near = question.form == "whether" and not question.quantifier
    near = near and all(
        t.things and (not t.has("plural") or t.thing == "light") for t in question.targets
    )
    devices = _subjects(question, turn, able, near=near)
    held = {device.id: facts.holder(device, properties) or "" for device in devices}
    truths = {
        d.id: None if (t := facts.truth(d, held[d.id])) is None else t == condition.value
        for d in devices
    }
    name = held[devices[0].id]
    words = facts.flag_word(name, condition.value), facts.flag_word(name, not condition.value)
    text, meant = _verdict(question, devices, truths, words)
    if len(meant) == 1 and meant[0].state.get("playing") and meant[0].state.get("title"):
        text += f" It is “{meant[0].state['title']}”."
    return text, meant


def _verdict(
    question: Question,
    devices: list[Device],
    truths: dict[str, bool | None],
    words: tuple[str, str],
) -> Answer:
    """Word a yes, a no, a list or a count, and never count the unknown as a no."""
    yes, no, unsure = ([d for d in devices if truths[d.id] is t] for t in (True, False, None))
    if not yes and not no:
        return (facts.unknown(unsure[0]) if len(unsure) == 1 else _doubt(unsure).strip()), unsure
    none = f"None {'that I can see is' if unsure else 'is'} {words[0]}."
    if question.form == "count":
        return f"{len(yes)}{f': {_names(yes)}' if yes else ''}.{_doubt(unsure)}", yes
    if question.form != "whether":
        listed = f"{_names(yes, rooms=True)}." if question.rooms else _are(yes, words[0])
        return (listed if yes else none) + _doubt(unsure), yes
    if question.quantifier == "any" and len(devices) > 1:
        denial = none if unsure else f"No, none is {words[0]}."
        return (f"Yes, {_are(yes, words[0])}" if yes else denial) + _doubt(unsure), yes
    if yes and no and not question.quantifier:
        return f"{_are(yes, words[0])} {_are(no, words[1])}{_doubt(unsure)}", devices
    if no and (question.quantifier == "all" or not unsure):
        return f"No, {_are(no, words[1])}{_doubt(unsure)}", no
    if unsure:
        return _are(yes or no, words[not yes]) + _doubt(unsure), devices
    return f"Yes, {_are(yes, words[0])}", yes


def _doubt(devices: list[Device]) -> str:
    gone = [device for device in devices if not device.available]
    silent = [device for device in devices if device.available]
    text = f" {_are(gone, 'out of reach')}" if gone else ""
    return text + (f" I have no report from {_names(silent)}." if silent else "")


def _measured(question: Question, turn: Turn, *, near: bool) -> list[tuple[Device, str]]:
    def able(device: Device) -> bool:
        name = facts.reading_of(device, question.reading)
        return bool(name and (question.targets[0].says_what or facts.is_of_the_room(device, name)))

    devices = _subjects(question, turn, able, near=near)
    return [(device, facts.reading_of(device, question.reading) or "") for device in devices]


def _readings(question: Question, turn: Turn) -> Answer | None:
    first = question.targets[0]
    if question.reading == ("target_temperature",) and first.says_what:  # "what is it set to"
        kinds = (turn.names.kinds[device.kind] for device in _fitting(question, turn))
        levels = [name for kind in kinds for name in (kind.level, "option", "armed") if name]
        question = replace(question, reading=(*question.reading, *dict.fromkeys(levels)))
    if question.reading[0] in ("power", "energy") and not (first.says_what or first.places):
        return None  # the whole home's use is no reading of any one device
    if all(target.name for target in question.targets):
        alike = [
            n for d in _fitting(question, turn) for n in facts.readings_like(d, question.reading[0])
        ]
        question = replace(question, reading=(*question.reading, *alike))
    near = not question.quantifier and not any(t.has("plural") for t in question.targets)
    measured = _measured(question, turn, near=near)
    names = {device.id: name for device, name in measured}

    def say(device: Device) -> str:
        name = names[device.id]
        if not device.available or device.state.get(name) is None:
            return facts.unknown(device)
        if name in ("brightness", "speed") and device.state.get("on") is False:
            return f"{device.name} is off."
        if question.reading[0] == "target_temperature" and name != "brightness":
            return f"{device.name} is set to {facts.amount(device, name, turn.names.fahrenheit)}."
        what = facts.spoken(name)
        by_room = (
            device.area
            and not question.targets[0].says_what
            and name in ("temperature", "humidity")
        )
        alone = sum(other.area == device.area for other, _ in measured) == 1
        where = f"in {device.area}" if by_room and alone else f"of {device.name}"
        return f"The {what} {where} is {facts.amount(device, name, turn.names.fahrenheit)}."

    devices = [device for device, _ in measured]
    return _sentences(devices, say), devices


def _number(device: Device, name: str) -> float | None:
    value = device.state.get(name)
    return value if device.available and isinstance(value, int | float) else None


def _extreme(question: Question, turn: Turn) -> Answer:
    measured = _measured(question, turn, near=False)
    known = [(n, d, name) for d, name in measured if (n := _number(d, name)) is not None]
    doubt = _doubt([device for device, name in measured if _number(device, name) is None])
    if not known:
        return doubt.strip(), []
    best = (max if question.extreme == "most" else min)(number for number, _, _ in known)
    winners = [device for number, device, _ in known if number == best]
    name = facts.reading_of(winners[0], question.reading) or ""
    value = facts.amount(winners[0], name, turn.names.fahrenheit)
    rooms = question.rooms or (
        question.reading[0] in ("temperature", "humidity") and not question.targets[0].says_what
    )
    return f"{_names(winners, rooms=rooms)}, at {value}.{doubt}", winners


def _compared(question: Question, turn: Turn) -> Answer | None:
    limit = question.limit
    if limit and not question.reading and limit.unit in ("degrees", "fahrenheit"):
        question = replace(question, reading=("temperature",))
    if not limit or not question.reading or question.condition or question.extreme:
        return None
    measured = _measured(
        question, turn, near=question.form == "whether" and not question.quantifier
    )
    sign = 1 if question.compare == "above" else -1
    truths: dict[str, bool | None] = {}
    for device, name in measured:
        bound = limit.of(name, turn.names.fahrenheit, device.properties[name].unit or None).celsius
        bound = question.strict_limit(bound)
        truths[device.id] = None if (n := _number(device, name)) is None else sign * (n - bound) > 0
    side = ("at least" if sign > 0 else "at most") if question.inclusive else question.compare
    word = f"{side} {limit.value:g}" + f" {limit.unit}" * bool(unit_of(limit.unit))
    return _verdict(question, [device for device, _ in measured], truths, (word, f"not {word}"))
