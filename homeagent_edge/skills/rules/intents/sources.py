"""Clauses that the device grammar cannot read: people, modes, the weather, the hub itself."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from homeagent_edge.contracts.people import HOUSEHOLD_DEVICE, PEOPLE
from homeagent_edge.language.devices.events import Test, parse_event, tests
from homeagent_edge.language.devices.facts import LOW_BATTERY
from homeagent_edge.language.devices.resolve import AmbiguousError, fitting
from homeagent_edge.language.devices.targets import parse_targets
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.names import key_of
from homeagent_edge.language.numbers import parse_number
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.turn import Turn
from homeagent_edge.sdk import Device, Kind

from .grammar import EN
from .plugin_parts import number_in, plugin_part

_NOBODY = "I do not follow who is home yet. Each of you can start by saying “I'm home”."
_WHO = "I do not know which person you are. Give the name, or sign in and say “I'm home” first."
_WHICH_ALARM = "Say “my alarm clock”, or name the device that you mean."
_STORED = {Kind.NUMBER: "value", Kind.COUNTER: "count"}


class Source(Struct, frozen=True):
    tests: list[Test]
    happens: bool = False
    """It tells of a moment, so it cannot be a condition."""
    every: bool = False
    """All the tests must hold, and not just one."""
    holds: bool = False
    """It can only be a condition."""


def parse_source(said: Said, turn: Turn) -> Source | None:
    return next(filter(None, (read(said, turn) for read in _READERS)), None)


def _test(device: str, name: str, **test: Any) -> Test:
    return {"device": device, "property": name, **test}


def _named(said: Said, turn: Turn) -> Device | None:
    return turn.names.only_named(said.words) or turn.names.only_named(said.after(EN["the"]).words)


def _items(said: Said) -> list[Said]:
    """Of "a, b or c"."""
    cuts = [index for index, word in enumerate(said.words) if word in (",", "or", "and")]
    ends = zip([-1, *cuts], [*cuts, len(said)], strict=True)
    return [said[start + 1 : end] for start, end in ends if end > start + 1]


def _hub(said: Said, turn: Turn) -> Source | None:
    for key in ("startup", "webhook"):
        if EN.first(key, said) is not None:
            return Source([{key: True}], happens=True)
    if EN.first("alarm_rings", said) is not None:
        named, panels = turn.names.having(["alarm"]), turn.names.of_kind(Kind.ALARM_PANEL)
        if (named or panels) and {"my", "clock", "wake", "morning"}.isdisjoint(said.words):
            if len(named) > 1 or panels:
                raise CannotError(_WHICH_ALARM)
            return None
        return Source([{"alarm": True}], happens=True)
    for key in ("season_starts", "season_is"):
        for slots in EN.match(key, said):
            return Source([{"season": slots.typed["season"]}], happens=key == "season_starts")
    return None


def _message(said: Said, _: Turn) -> Source | None:
    for key in ("topic", "event"):
        for slots in EN.match(key, said):
            name = slots["name"].text
            if " " in name or not ("/" in name or key in said.words):
                continue
            name = name if key == "topic" else f"plugin.{name.removeprefix('plugin.')}"
            test: Test = {key: name}
            if "value" in slots:
                number, side = number_in(slots["value"]), slots.typed.get("side", "equals")
                if number is None and (side != "equals" or " " in slots["value"].text):
                    continue
                test[side] = slots["value"].text if number is None else number
            return Source([test], happens=True)
    return None


def _people(said: Said, turn: Turn) -> Source | None:
    people = [one for one in turn.names.of_kind(Kind.PERSON) if one.id != HOUSEHOLD_DEVICE]
    empty = EN.first("house_empty", said) is not None
    for slots in EN.match("whereabouts", written("everyone is away") if empty else said):
        who, (verb, state) = slots["who"], slots.typed["where"].split()
        home, happens = state == "home", verb == "goes"
        group = EN.meaning("who", who.words)
        named = [_named(one, turn) for one in _items(who.after(EN["either"]))]
        if not group and not all(one in people for one in named):
            continue
        if group and not people:
            raise CannotError(_NOBODY)
        if group == "me":
            own = turn.sdk.services.get(PEOPLE).of_user(turn.origin.actor.id)
            if not own and (len(people) > 1 or turn.origin.actor.signed_in):
                raise CannotError(_WHO)
            named = [own or people[0]]
        elif group == "anyone" and (happens or not home):
            named = list(people)
        elif group:
            if group == "nobody" and (happens or not home):
                return None
            name = "everyone_home" if group == "everyone" and home else "home"
            value = home and group != "nobody"
            # "Everyone has left" is as much a state as a moment.
            return Source([_test(HOUSEHOLD_DEVICE, name, equals=value)], happens and value)
        each = [_test(one.id, "home", equals=home) for one in named if one]
        return Source(each, happens, every="and" in who.words)
    return None


def _weather(said: Said, turn: Turn) -> Source | None:
    stations = turn.names.of_kind("weather")
    if meant := EN.meaning("weather", said.words):
        name = meant.removeprefix("not ")
        able = [one for one in (*stations, *turn.names.devices.values()) if name in one.properties]
        return Source([_test(able[0].id, name, equals=meant == name)]) if able else None
    slots = EN.first("outside", said) if stations else None
    if not slots or (limit := number_in(slots["value"])) is None:
        return None
    name = "wind_speed" if "wind" in said.words else "outdoor_temperature"
    if name != "wind_speed" and turn.names.fahrenheit:
        limit = round((limit - 32) / 1.8, 2)
    return Source([_test(stations[0].id, name, **{slots.typed["side"]: limit})])


def calendar_called(said: Said, turn: Turn) -> Device | None:
    words = [word for word in said.words if not EN.is_a((word,), "of_calendar")]
    device = _named(written(" ".join([*words, "calendar"])), turn)
    return device if device and device.kind == "calendar" else None


def _calendar(said: Said, turn: Turn) -> Source | None:
    for slots in EN.match("calendar", said) if "calendar" in turn.names.kinds else ():
        if EN.holds(said.words, "appointment") and (device := calendar_called(slots["what"], turn)):
            meant = slots.typed["how"]
            name = meant.removeprefix("not ")
            return Source([_test(device.id, name, equals=name == meant)])
    return None


def _any_device(said: Said, turn: Turn) -> Source | None:
    if EN.first("any_offline", said) is not None:
        return Source([{"any_device": True, "property": "available", "equals": False}], True)
    if (slots := EN.first("any_battery", said)) is None:
        return None
    limit = number_in(slots["value"]) if "value" in slots else LOW_BATTERY
    if limit is None:
        return None
    each: list[Test] = [{"any_device": True, "property": "battery", "below": limit}]
    known = (device.properties for device in turn.names.devices.values())
    if "value" not in slots and any("battery_low" in one and "battery" not in one for one in known):
        each.append({"any_device": True, "property": "battery_low", "equals": True})
    return Source(each)


def _subjects(said: Said, turn: Turn) -> Iterator[tuple[Device, Said]]:
    """Each device that the first words could name, with the words that are left."""
    for end in range(min(len(said) - 1, 6), 0, -1):
        head = said[:end]
        device = _named(head, turn) or _named(head.trimmed(EN["state_of"]), turn)
        if not device and EN.is_a(head.after(EN["the"]).words, "panel"):
            panels = turn.names.of_kind(Kind.ALARM_PANEL)
            device = panels[0] if len(panels) == 1 else None
        if not device and EN.find("link", said.words, end):
            targets = parse_targets(head.phrases(turn.names)) or ()
            named = len(targets) == 1 and targets[0].says_what
            found = fitting(targets[0], turn.names, lambda _: True) if named else []
            device = found[0] if len(found) == 1 else None
        if device:
            yield device, said[end:]


def _state(said: Said, turn: Turn) -> Source | None:
    """One of a device's choices, a word that its kind has for several, or a stored number."""
    if slots := EN.first("in_mode", said):
        if (flag := _named(slots["what"] + written("mode"), turn)) and flag.kind == Kind.FLAG:
            return Source([_test(flag.id, "on", equals="not" not in said.words)])
        found = [
            t for one in turn.names.of_kind(Kind.CHOICE) for t in _values(one, slots["what"], turn)
        ]
        if len(found) == 1 and "not" not in said.words:
            return Source(found)
    for device, rest in _subjects(said, turn):
        own = turn.names.kinds[device.kind].shown
        if EN.is_a(rest.words, "changes") and device.kind in (*_STORED, Kind.CHOICE, Kind.FLAG):
            return Source([_test(device.id, own[0])], happens=True)
        if device.kind == Kind.ALARM_PANEL and EN.is_a(rest.words, "set_off"):
            return Source([_test(device.id, "triggered", equals=True)])
        if not (link := EN.find("link", rest.words)):
            continue
        value = rest[link[1] :]
        if device.kind in _STORED and (number := number_in(value)) is not None:
            return _reaches(turn.names.now(device), number, link[0])
        each = [_values(device, one, turn) for one in _items(value.after(EN["either"]))]
        if each and all(each) and "and" not in value.words:
            found = [test for some in each for test in some]
            if link[0] == "not":
                return Source([{"not": test} for test in found], every=True, holds=True)
            return Source(found)
    return None


def _reaches(device: Device, number: float, link: str) -> Source:
    """A count that is to reach 5 has done so at 5, and also if it leaps to 6."""
    name = _STORED[Kind(device.kind)]
    now, step = device.state.get(name), device.properties[name].step
    test = _test(device.id, name, equals=number)
    if link == "not":
        return Source([{"not": test}], holds=True)
    if link == "reaches" and step and number and isinstance(now, int | float) and now != number:
        limit = {"above": number - step} if now < number else {"below": number + step}
        return Source([_test(device.id, name, **limit)])
    return Source([test])


def _values(device: Device, said: Said, turn: Turn) -> list[Test]:
    if device.kind != Kind.CHOICE and said.words in (("on",), ("off",)):
        return []
    if device.kind == Kind.FLAG and (meant := EN.meaning("flag_is", said.words)):
        return [_test(device.id, "on", equals=meant == "on")]
    bare = said.trimmed(EN["around_choice"]).words
    for name, item in device.properties.items():
        for choice in item.choices if item.reported else ():
            if key_of(choice) in (said.words, bare) and not item.setting:
                return [_test(device.id, name, equals=choice)]
    state = turn.names.kinds[device.kind].states.get(" ".join(said.words), {})
    return [
        _test(device.id, name, equals=value)
        for name, values in state.items()
        if isinstance(values, list) and name in device.properties
        for value in values
        if value in device.properties[name].choices
    ]


def _comparison(said: Said, turn: Turn) -> Source | None:
    """As in "the office is warmer than the bedroom"."""
    for slots in EN.match("comparison", said):
        if any(map(parse_number, ([word] for word in slots["other"].words))):
            return None
        one, other = (_measure(slots[name], turn) for name in ("one", "other"))
        if one and other:
            return Source([one | {"compare": other | {"test": slots.typed["side"]}}])
    return None


def _measure(said: Said, turn: Turn) -> Test | None:
    if (device := _named(said, turn)) and device.kind in _STORED:
        return _test(device.id, _STORED[Kind(device.kind)])
    if EN.is_a(said.words[-1:], "setpoint"):
        said = said[:-1] + written("target temperature")
    event = parse_event(said + written("is above 1"), turn)
    try:
        found = tests(event, turn, turn.area) if event and not event.is_vague else []
    except (AmbiguousError, CannotError):
        return None
    return _test(found[0]["device"], found[0]["property"]) if len(found) == 1 else None


def _plugin(said: Said, turn: Turn) -> Source | None:
    if trigger := plugin_part("trigger", said, turn):
        return Source([trigger], happens=True)
    condition = plugin_part("condition", said, turn)
    return Source([condition], holds=True) if condition else None


_READERS = _hub, _message, _people, _weather, _calendar, _any_device, _state, _comparison, _plugin
