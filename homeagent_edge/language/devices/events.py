"""A clause about something that happens or holds, as in "the office drops below 17 degrees".

It is reworded as a question about now, so that one parser serves rules, the past and "why".
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.sdk import Device, Kind

from ..errors import CannotError
from ..said import Said, phrases_of
from ..turn import Turn
from ..vocabulary import Words
from . import facts
from .grammar import EN
from .presses import Press, parse_press, trigger_for
from .queries import Question, parse_question
from .resolve import AmbiguousError, fitting, nothing_fits, without
from .targets import Target

Test = dict[str, Any]
"""A rule's `Reading`, or its `press`."""


class Event(Struct, frozen=True):
    question: Question
    negated: bool = False
    press: Press | None = None
    happens: bool = False
    """It tells of a change ("opens"), and not only of a state ("is open")."""
    reaches: bool = False
    """Its limit may be above or below the present value."""
    sounds: bool = False
    """It "goes off", which for an alarm means that it comes on."""
    fahrenheit: bool = False

    @property
    def is_vague(self) -> bool:
        return not any(t.says_what or t.says_where for t in self.question.targets)

    @property
    def says_how(self) -> bool:
        asked = self.question
        return bool(asked.condition or asked.reading or asked.compare or self.press)

    def about(self, *targets: Target) -> "Event":
        return replace(self, question=replace(self.question, targets=targets))


def parse_event(said: Said, turn: Turn) -> Event | None:
    words = said.trimmed().words
    if EN.first("at_the_door", said) is not None:
        words = ("doorbell", "rings")
    elif through := EN.first("through_a_door", said):
        words = (*through["what"].words, "door", "opens")
    if pressed := parse_press(words, turn.names):
        return Event(Question("whether", pressed[1]), press=pressed[0], happens=True)
    reworded, marks = _as_a_state(words, turn)
    phrases = phrases_of(("is", *reworded), turn.names)
    if not all(phrase.roles for phrase in phrases):
        return None
    if len(phrases) < 2 or any(p.has("verb") and p.text.endswith("ing") for p in phrases):
        return None
    if not (question := parse_question(phrases, marked=True)):
        return None
    rooms = all(target.says_where and not target.says_what for target in question.targets)
    if question.extreme and not question.reading and rooms:
        question = replace(question, reading=("temperature",))
    if question.compare and not question.reading and question.limit:
        of_rooms = not any(t.says_what and t.thing != "sensor" for t in question.targets)
        if question.limit.unit in ("degrees", "fahrenheit") or (
            of_rooms and not question.limit.unit
        ):
            question = replace(question, reading=("temperature",))
    happens, reaches, sounds = (mark in marks for mark in ("HAPPENS", "REACHES", "SOUNDS"))
    return Event(question, "NOT" in marks, None, happens, reaches, sounds, turn.names.fahrenheit)


def _as_a_state(words: Words, turn: Turn) -> tuple[list[str], set[str]]:
    """The words, and the marks that say how they tell of a change."""
    reworded: list[str] = []
    marks: set[str] = set()
    index = EN.skip("did", words)
    doer = EN.find("somebody", words, index)
    if not (doer and EN.find("event", words, index)):
        index = doer[1] if doer and EN.holds(words, "does") else 0
    # "The Hall Motion" is a name, whatever its words might otherwise mean.
    while index < len(words):
        size = _name_at(words, index, turn)
        if size < 2 and (found := EN.find("event", words, index)):
            meant = found[0].split()
            marks.update(word for word in meant if word.isupper())
            reworded += [word for word in meant if not word.isupper()]
            index = found[1]
        else:
            reworded += words[index : index + max(size, 1)]
            index += max(size, 1)
    return reworded, marks


def event_ends(words: Words) -> list[int]:
    """Where each verb such as "opens" ends."""
    return [end for meant, _, end in EN.search("event", words) if "HAPPENS " in meant]


def _name_at(words: Words, start: int, turn: Turn) -> int:
    sizes = range(min(len(words) - start, 6), 0, -1)
    return next((size for size in sizes if words[start : start + size] in turn.names.named), 0)


def tests(event: Event, turn: Turn, area: str | None) -> list[Test]:
    """For each device meant, what to test. Raises `AmbiguousError` or `CannotError`."""
    found = subjects(event, turn, area, lambda device: test_of(event, device) is not None)
    return [test for device in found if (test := test_of(event, device))]


def subjects(
    event: Event, turn: Turn, area: str | None, able: Callable[[Device], bool]
) -> list[Device]:
    question, names = event.question, turn.names
    devices: dict[str, Device] = {}
    for target in question.targets:
        found = fitting(target, names, able)
        # A door's own sensor tells more than its lock or its opener does.
        if not target.has("plural") and not question.quantifier:
            found = [d for d in found if d.id in names.named.get(target.name, ())] or found
        near = [device for device in found if area and device.area == area]
        several = question.quantifier or target.has("plural", "a", "everywhere")
        if target.has("here") and not target.places:
            found = [device for device in found if turn.area and device.area == turn.area]
        elif not (target.says_where or target.ids or (several and target.says_what)):
            everywhere = question.reading and question.reading[0] in _ALARMS
            found = found if everywhere else near or found
        if not found:
            raise CannotError(_nothing(target, turn))
        if target.excepted:
            found = without(target.excepted, found, names, turn.area)
        one_room = len({device.area for device in found}) == 1
        sensed = not target.says_what and (one_room or not _is_measured(question))
        lights = one_room and target.things and target.thing == "light"
        if len(found) > 1 and not (several or target.ids or sensed or lights):
            raise AmbiguousError(found)
        devices |= {device.id: device for device in found}
    if not devices:
        raise CannotError("That leaves no device to watch.")
    return list(devices.values())


_ALARMS = ("water_leak", "smoke", "gas", "carbon_monoxide", "battery")


def _is_measured(question: Question) -> bool:
    return not question.reading or question.reading[0] not in _ALARMS


def _nothing(target: Target, turn: Turn) -> str:
    if found := fitting(target, turn.names, lambda device: True) if target.name else []:
        return f"{found[0].name} does not report that."
    return nothing_fits(target, turn.names, turn.area) if target.things else _NO_SENSOR


_NO_SENSOR = "I found no device that can tell me that."


def measure_of(question: Question, device: Device) -> str | None:
    """The number of this device's that the question is about."""
    name = facts.reading_of(device, question.reading)
    if name is None or not (question.targets[0].says_what or facts.is_of_the_room(device, name)):
        return None
    return name if device.properties[name].type == "number" else None


def test_of(event: Event, device: Device) -> Test | None:
    question = event.question
    if event.press:
        return trigger_for(event.press, device)
    if question.extreme:
        return None
    if question.compare:
        return None if event.negated or question.condition else _limit(event, device)
    condition = question.condition
    properties, value = (condition.properties, condition.value) if condition else ((), True)
    if question.reading and (not condition or properties[0] in ("alarm", "on")):
        properties = question.reading
    elif question.reading not in ((), ("battery",)) and question.reading[0] not in properties:
        return None
    elif properties[:1] == ("on",) and device.kind == Kind.SENSOR and question.targets[0].name:
        properties = ("alarm",)
    if not (name := facts.holder(device, properties)):
        return None
    if event.sounds and name in ("alarm", *_ALARMS):
        value = True
    if name == "available" and value != event.negated:
        return None  # nothing runs on a reconnection
    return _flag(device, name, value != event.negated)


def _flag(device: Device, name: str, value: bool) -> Test | None:
    test: Test = {"device": device.id}
    if not (held := facts.test_for(name, value)):
        return None
    if held[0] in device.properties or name == "available":
        return test | {"property": held[0], "equals": held[1]}
    if name == "battery_low":
        return test | {"property": "battery", "below" if value else "above": facts.LOW_BATTERY}
    if name == "open":
        return test | {"property": "position", "above" if value else "equals": 0}
    return None if value else test | {"property": "mode", "equals": "off"}


def _own_measure(question: Question, device: Device) -> str | None:
    """What Kitchen Temperature is named after, or the one number that a counter has."""
    numbers = [name for name, item in device.properties.items() if item.type == "number"]
    named = [name for name in numbers if name in question.targets[0].name]
    found = named or (numbers if device.kind in (Kind.NUMBER, Kind.COUNTER) else [])
    return found[0] if len(found) == 1 else None


def _limit(event: Event, device: Device) -> Test | None:
    question = event.question
    name = measure_of(question, device) if question.reading else _own_measure(question, device)
    if not (question.limit and name):
        return None
    amount = question.limit.of(name, event.fahrenheit, device.properties[name].unit or None)
    if amount.unit in ("degrees", "fahrenheit") and "temp" not in name:
        return None
    side, limit = question.compare, round(amount.celsius, 2)
    if event.reaches:
        if not isinstance(now := device.state.get(name), int | float):
            return None
        side = side if question.inclusive else "above" if now < limit else "below"
    limit = round(question.strict_limit(limit), 2)
    return {"device": device.id, "property": name, side: int(limit) if limit % 1 == 0 else limit}
