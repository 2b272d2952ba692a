"""Basic commands in other languages, matched by hassil and turned into the same commands."""

import re
import unicodedata
from typing import Any

import msgspec

from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.sdk import Device, Kind

from ..devices.changes import Change
from ..devices.clauses import Command
from ..devices.targets import Target
from ..names import Names, key_of
from ..numbers import Quantity
from ..unplaced import REASONS
from ..vocabulary import vocabulary
from .languages import folded, languages

MAX_CHARS = 200
_HERE = "\0here"
_SWITCHES = {"HassTurnOn": True, "HassTurnOff": False}
_INTENTS = (
    *_SWITCHES,
    *("HassLightSet", "HassSetPosition", "HassFanSetSpeed", "HassClimateSetTemperature"),
)
_AMOUNTS = {
    ("HassLightSet", "brightness"): ("brightness", "percent"),
    ("HassLightSet", "temperature"): ("color_temp", "kelvin"),
    ("HassSetPosition", "position"): ("position", "percent"),
    ("HassFanSetSpeed", "percentage"): ("speed", "percent"),
    ("HassClimateSetTemperature", "temperature"): ("temperature", "degrees"),
}
_WHICH = frozenset({"name", "area", "floor", "domain", "device_class"})
_THINGS = {"shade": "blind"}


class Grammar:
    """Making one and `parse` both block. Making one raises ImportError without the extra."""

    def __init__(self, code: str) -> None:
        from hassil import Intents
        from home_assistant_intents import get_intents

        data = get_intents(code) or {}
        data["intents"] = {name: data["intents"][name] for name in _INTENTS}
        self._intents = Intents.from_dict(data)
        self._language = languages()[code]

    def parse(self, text: str, mentioned: "Mentioned") -> Command | Unplaced:
        language, rest = self._language, mentioned.rest
        orders = language.has(language.orders, rest)
        if language.has(language.question, rest) or ("?" in rest and not orders):
            return Unplaced(state_question=not orders or rest != folded(text))
        if language.has(language.negation, rest):
            return Unplaced(REASONS["negation"] if orders else "")
        if language.has(language.later, rest):
            return Unplaced(REASONS["time"] if orders else "", command=orders)
        command = self._match(text, mentioned) if len(text) <= MAX_CHARS else None
        return command or Unplaced(command=orders)

    def _match(self, text: str, mentioned: "Mentioned") -> Command | None:
        from hassil import TextSlotList, recognize_all

        names = [(label, label, {"domain": domain}) for label, domain in mentioned.devices]
        lists: dict[str, Any] = {
            "name": TextSlotList.from_tuples(names, allow_template=False),
            "area": TextSlotList.from_strings(mentioned.areas, allow_template=False),
            "floor": TextSlotList.from_strings(mentioned.floors, allow_template=False),
        }
        here = {"area": {"value": _HERE, "text": _HERE}}
        text = unicodedata.normalize("NFKC", text)
        readings: list[tuple[tuple[int, bool], Command | None]] = []
        for result in recognize_all(text, self._intents, lists, intent_context=here):
            slots = {name: entity.value for name, entity in result.entities.items()}
            domain = slots.get("domain") or result.context.get("domain", "")
            narrowness = len(slots.get("name", "")), "area" in slots or "floor" in slots
            readings.append((narrowness, _command(result.intent.name, slots, domain)))
        best = max((narrowness for narrowness, _ in readings), default=None)
        commands = [command for narrowness, command in readings if narrowness == best]
        changes = {command and command.change for command in commands}
        return commands[0] if len(changes) == 1 else None


class Mentioned:
    """The home's names that occur in a sentence. Matching only these keeps hassil quick."""

    def __init__(self, text: str, names: Names) -> None:
        self.rest = folded(text)
        squeezed = self.rest.replace(" ", "")

        def occurs(label: str) -> bool:
            return bool(key_of(label)) if folded(label).replace(" ", "") in squeezed else False

        self.devices = {
            (label, _domain(device))
            for device in names.devices.values()
            for label in (device.name, *device.aliases)
            if occurs(label)
        }
        self.areas = {n for area in names.areas for n in (area.name, *area.aliases) if occurs(n)}
        self.floors = {area.floor for area in names.areas if area.floor and occurs(area.floor)}
        labels = [*(label for label, _ in self.devices), *self.areas, *self.floors]
        # Only long names are taken out, lest a short one swallow a negation.
        for label in sorted(labels, key=len, reverse=True):
            word = re.escape(folded(label))
            if len(label) > 1:
                self.rest = re.sub(rf"(?<![a-z]){word}(?![a-z])", " ", self.rest)


def _domain(device: Device) -> str:
    return "sensor" if device.kind == Kind.BUTTON else device.kind


def _command(intent: str, slots: dict[str, Any], domain: str) -> Command | None:
    """None unless every slot has a meaning here."""
    change = _change(intent, {k: v for k, v in slots.items() if k not in _WHICH}, domain)
    if change is None:
        return None
    places = tuple(key_of(slots[k]) for k in ("area", "floor") if slots.get(k, _HERE) != _HERE)
    if "name" in slots:
        return Command(change, (Target(name=key_of(slots["name"]), places=places),))
    thing = slots.get("device_class") or domain or change.implied_things()[0]
    if (
        not isinstance(thing, str)
        or (thing := _THINGS.get(thing, thing)) not in vocabulary().things
    ):
        return None
    # Only the templates for "all the lights" have neither a room nor the speaker's.
    everywhere = thing == "light" and not slots.keys() & {"area", "floor"}
    target = Target(places=places, flags=frozenset({"every"} if everywhere else ()))
    return Command(change, (target.of(thing, plural=thing not in ("garage", "thermostat")),))


def _change(intent: str, values: dict[str, Any], domain: str) -> Change | None:
    if intent in _SWITCHES:
        field = {"cover": "open", "lock": "locked"}.get(domain, "on")
        return None if values else msgspec.convert({field: _SWITCHES[intent]}, Change)
    if len(values) != 1:
        return None
    ((slot, value),) = values.items()
    if slot == "color":
        look = vocabulary().phrases.get((str(value),), {}).get("look")
        return Change(look=look) if look else None
    if (intent, slot) not in _AMOUNTS:
        return None
    aspect, unit = _AMOUNTS[intent, slot]
    return Change(aspect=aspect, amount=Quantity(float(value), unit))
