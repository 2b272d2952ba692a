"""Sentences about modes. Turning a flag on and off is the device grammar's."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from homeagent_edge.contracts.units import degrees
from homeagent_edge.language.asking import call
from homeagent_edge.language.devices.commands import is_asking
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Grammar, Slots
from homeagent_edge.language.names import key_of
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said
from homeagent_edge.language.skill import Skill
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.language.vocabulary import Words
from homeagent_edge.language.words import stem
from homeagent_edge.sdk import Device, ToolCall
from homeagent_edge.text.words import listed

from .definition import MAX_OPTIONS, PROPERTY

EN = Grammar.of(Path(__file__).parent)
_MAX_NAME = 5
_SLOT_KINDS = {
    "any": tuple(PROPERTY),
    "amount": ("number", "counter"),
    **{kind: (kind,) for kind in ("flag", "choice", "counter")},
}


def _mode_slot(
    kinds: tuple[str, ...], said: Said, start: int, turn: Turn
) -> Iterator[tuple[Device, int]]:
    """A counter goes by its name with or without the word: "the coffee counter" is Coffees."""
    first = EN.skip("the", said.words, start)
    for end in range(min(first + _MAX_NAME + 3, len(said)), first, -1):
        words = said.words[first:end]
        found = [turn.names.devices[id_] for id_ in turn.names.named.get(words, ())]
        if not found and "counter" in kinds and words not in turn.names.places:
            counters = turn.names.of_kind("counter")
            found = [one for one in counters if _counted(key_of(one.name)) == _counted(words)]
        if len(found) == 1 and found[0].kind in kinds:
            yield found[0], end


def _counted(words: Words) -> Words:
    bare = words[:-1] if words[1:] and words[-1] in ("counter", "count", "tally") else words
    return tuple(map(stem, bare))


def _options(device: Device) -> dict[Words, str]:
    item = device.properties.get("option")
    return {key_of(option): option for option in (item.choices if item else ())}


def _known_option(said: Said, start: int, turn: Turn) -> Iterator[tuple[str, int]]:
    for words in {words for device in turn.names.of_kind("choice") for words in _options(device)}:
        if words and said.words[start : start + len(words)] == words:
            yield "", start + len(words)


def _option_of(device: Device, said: Said) -> str | None:
    options, words = _options(device), said.words
    return options.get(words) or options.get(words[:-1] if words[-1:] == ("mode",) else ())


def _meant(slots: Slots, turn: Turn) -> Device | None:
    """The mode that is named, or else the only one with that option."""
    if "mode" in slots:
        return turn.names.now(slots.typed["mode"])
    found = [one for one in turn.names.of_kind("choice") if _option_of(one, slots["option"])]
    taken = (*slots["option"].words, "mode") in turn.names.named
    return found[0] if len(found) == 1 and not taken else None


def _titled(said: Said) -> str:
    return " ".join(
        word if word[1:] != word[1:].lower() else word.capitalize() for word in said.text.split()
    )


def _is_name(said: Said) -> bool:
    edges = [said.words[:1], *[said.words[-1:]] * (said.words[-1:] != ("mode",))]
    odd = EN.holds(said.words, "joint") or EN.holds(said.words, "when")
    odd = odd or any(EN.is_a(edge, "not_name") for edge in edges)
    return 0 < len(said) <= _MAX_NAME and not odd


def mode_create(slots: Slots, _: Turn) -> Result:
    kind, name = slots.given["kind"], slots["name"].after(EN["the"])
    if "noun" in slots:
        if slots.typed["noun"] != ("counter" if kind == "counter" else "flag"):
            return None
        if EN.holds(name.words, "not_name"):
            return None
        name += slots["noun"]
    if not _is_name(name) or EN.holds(name.words, "offering"):
        return None
    mode: dict[str, Any] = {"name": _titled(name), "kind": kind}
    mode |= {key: slots.typed[key] for key in ("minimum", "maximum", "value") if key in slots}
    if kind == "choice":
        if not (options := _split(slots["options"])):
            return None
        mode["options"] = options
    return call("mode_create", mode)


def _split(said: Said) -> list[str] | None:
    """With no commas, as in speech, each word before the "and" is an option."""
    parts, start = [], 0
    for _, begin, end in EN.search("separator", said.words):
        if begin >= start:
            parts.append(said[start:begin])
            start = end
    parts.append(said[start:])
    if "," not in said.words and len(parts) == 2 and len(parts[1]) == 1:
        parts[:1] = [parts[0][at : at + 1] for at in range(len(parts[0]))]
    fit = len(parts) > 1 and all(0 < len(part) <= 3 for part in parts)
    return [part.text for part in parts] if fit else None


def mode_delete(slots: Slots, _: Turn) -> Result:
    return call("mode_delete", {"mode": slots.typed["mode"].id})


def mode_rename(slots: Slots, _: Turn) -> Result:
    change = {"mode": slots.typed["mode"].id, "change": {"name": _titled(slots["name"])}}
    return call("mode_change", change) if _is_name(slots["name"]) else None


def mode_options(slots: Slots, _: Turn) -> Result:
    device, said = slots.typed["mode"], slots["option"]
    if device.kind != "choice" or not _is_name(said):
        return None
    options = [*_options(device).values()]
    if slots.given["adds"]:
        options.append(said.text)
    else:
        options.remove(_required_option(device, said))
    return call("mode_change", {"mode": device.id, "change": {"options": options}})


def _required_option(device: Device, said: Said) -> str:
    if not (option := _option_of(device, said)):
        known = listed([*_options(device).values()], "or", most=MAX_OPTIONS)
        raise CannotError(f"{device.name} can be {known}.")
    return option


def mode_set(slots: Slots, turn: Turn) -> Result:
    if not (device := _meant(slots, turn)):
        return None
    value: Any = slots.typed.get("value", slots.given.get("value"))
    if "option" in slots:
        if len(slots["option"]) > 1 and not _option_of(device, slots["option"]):
            return None  # it may end in a time, or in another request
        value = _required_option(device, slots["option"])
    elif _is_fahrenheit(device, turn):
        value = round((value - 32) / 1.8, 2)
    changes = {PROPERTY[device.kind]: value}
    return Understood(
        [ToolCall("device_set", {"device": device.id, **changes})],
        topic=Topic((device.id,), moved=True),
        step={"device": device.id, "set": changes},
    )


def _is_fahrenheit(device: Device, turn: Turn) -> bool:
    return turn.names.fahrenheit and device.properties[PROPERTY[device.kind]].unit == "°C"


def mode_add(slots: Slots, turn: Turn) -> Result:
    device = slots.typed["mode"]
    name = PROPERTY[device.kind]
    amount = slots.typed.get("value", device.properties[name].step or 1) * slots.given["sign"]
    if device.kind == "counter" and amount % 1:
        raise CannotError(f"{device.name} counts in whole numbers.")
    if "value" in slots and _is_fahrenheit(device, turn):
        amount = round(amount / 1.8, 2)
    return Understood(
        [ToolCall("mode_add", {"mode": device.id, "amount": amount})],
        topic=Topic((device.id,), moved=True),
        step={"device": device.id, "adjust": {name: amount}},
    )


def _value(device: Device, turn: Turn) -> str:
    value, item = device.state.get(name := PROPERTY[device.kind]), device.properties.get(name)
    if value is None or not item or not device.available:
        return f"{device.name} is not known"
    if isinstance(value, bool | str):
        return f"{device.name} is {value if isinstance(value, str) else ('off', 'on')[value]}"
    if item.unit == "°C" and isinstance(value, int | float):
        return f"{device.name} is at {degrees(value, turn.names.fahrenheit)}"
    return f"{device.name} is at {value} {item.unit}".strip()


def mode_value(slots: Slots, turn: Turn) -> Result:
    if not (device := _meant(slots, turn)):
        return None
    lead, value = "", device.state.get(PROPERTY[device.kind])
    if slots.given.get("whether") and value is not None and device.available:
        asked = _option_of(device, slots["option"]) if "option" in slots else True
        lead = "Yes, " if value == asked else "No, "
    return Understood(say=f"{lead}{_value(device, turn)}.", topic=Topic((device.id,)))


def mode_list(slots: Slots, turn: Turn) -> Result:
    if not (modes := [turn.names.now(one) for one in turn.names.of_kind(*PROPERTY)]):
        hint = Understood(say="There are none yet. Try “create a guest mode”.")
        return None if slots.given else hint
    if slots.given.get("on"):
        modes = [one for one in modes if one.kind == "choice" or one.state.get("on")]
    told = listed([_value(one, turn) for one in modes], most=20)
    return Understood(say=f"{told or 'No mode is on'}.")


def named_mode(_: Slots, turn: Turn) -> Result:
    """Read before the device grammar, which would take some for a light's or a thermostat's."""
    allowed = ("answers",) if is_asking(turn.phrases) else ("answers", "moves")
    for reading in SKILL.by_template(request(turn), turn):
        slots, stakes = reading.slots, reading.intent.stakes
        if stakes in allowed and ("mode" in slots or reading.handler is mode_list):
            try:
                plan = reading.handler(slots, turn)
            except CannotError as reason:
                return Understood(say=f"{reason} I changed nothing.")
            if isinstance(plan, Understood):
                return plan
    return None


SKILL = Skill(
    EN,
    [
        *(mode_create, mode_delete, mode_rename, mode_options),
        *(mode_set, mode_add, mode_value, mode_list, named_mode),
    ],
    {"known": _known_option}
    | {name: partial(_mode_slot, kinds) for name, kinds in _SLOT_KINDS.items()},
)
