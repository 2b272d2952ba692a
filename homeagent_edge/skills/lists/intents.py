"""Sentences about shopping and to-do lists."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from homeagent_edge.contracts.lists import LISTS
from homeagent_edge.language.asking import call, confirm
from homeagent_edge.language.grammar import Grammar, Slots
from homeagent_edge.language.names import key_of
from homeagent_edge.language.phrases import at
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.skill import Skill
from homeagent_edge.language.turn import Result, Turn, Understood
from homeagent_edge.language.words import listing

_MAX_NAME = 3
_MAX_GOODS = 5
_DEEDS: dict[str, tuple[str, dict[str, Any]]] = {
    "tidy": ("list_clear", {"done_only": True}),
    "clear": ("list_clear", {}),
    "untick": ("list_tick", {"done": False}),
    "tick": ("list_tick", {}),
    "remove": ("list_remove", {}),
    "add": ("list_add", {}),
}
EN = Grammar.of(Path(__file__).parent)


def _list(said: Said, turn: Turn) -> str | None:
    """Its name, or nothing for a plain "the list". None if the words name no list."""
    if EN.is_a(said.words, "it") and turn.topic.about == "list":
        return turn.topic.which
    said = said.after(EN["the"], EN["a"])
    if (usual := EN.find("list_name", said.words)) and usual[1] == len(said):
        return usual[0]
    if not said.words or said.words[-1] not in ("list", "lists"):
        return None
    name = said[:-1]
    if (usual := EN.find("list_name", name.words)) and usual[1] == len(name):
        return usual[0]
    if len(name) > _MAX_NAME or EN.holds(name.words, "not_list"):
        return None
    return name.text or (turn.topic.which if turn.topic.about == "list" else "")


def list_holds(slots: Slots, turn: Turn) -> Result:
    if (name := _list(slots["list"], turn)) is None:
        return None
    found = turn.sdk.services.get(LISTS).named(name or "shopping")
    item = slots["items"].after(EN["a"], EN["some"])
    if not found or EN.is_a(item.words, "anything"):
        return _call("list_read", {"list": name})
    held = [i for i in found.items if not i.done and set(item.words) <= set(key_of(i.text))]
    verdict = f"Yes, {held[0].text} is" if held else f"No, {item.text} is not"
    return Understood(say=f"{verdict} on the {found.name} list.")


def list_read(slots: Slots, turn: Turn) -> Result:
    usual = slots.typed.get("usual") or slots.given.get("list")
    name = usual or _list(slots["list"], turn)
    return None if name is None else _call("list_read", {"list": name})


def list_change(slots: Slots, turn: Turn) -> Result:
    deed = slots.given["deed"]
    arguments = _arguments(_DEEDS[deed][0], slots, turn)
    return None if arguments is None else _change(deed, arguments)


def list_more(slots: Slots, turn: Turn) -> Result:
    items = _items(slots["items"], turn.topic.which) if turn.topic.about == "list" else None
    return _change("add", {"list": turn.topic.which, "items": items}) if items else None


def list_likewise(_: Slots, turn: Turn) -> Result:
    """ "And eggs" does what was done last, which may have been to take something off."""
    deed = turn.topic.deed if turn.topic.about == "list" else ""
    slots = EN.first("likewise", written(turn.text).trimmed(EN["thanks"])) if deed else None
    if not slots or not _are_goods(slots["items"], turn):
        return None
    if not (items := _items(slots["items"], turn.topic.which)):
        return None
    plan = _change(deed, {"list": turn.topic.which, "items": items})
    # "And sing" is no shopping.
    plain = request(turn).words[-1] in ("too", "well") or EN.holds(slots["items"].words, "staple")
    return (
        confirm(f"Shall I add {listing(items)} too?", plan) if deed == "add" and not plain else plan
    )


def _change(deed: str, arguments: dict[str, Any]) -> Understood:
    tool, extra = _DEEDS[deed]
    plan = _call(tool, arguments | extra)
    topic = replace(plan.topic, deed=deed if "items" in arguments else "")
    return replace(plan, needs_context=True, topic=topic)


def _are_goods(said: Said, turn: Turn) -> bool:
    """Whether these few words can be taken for things to buy, though no list is named."""
    phrases = said.phrases(turn.names)
    homely = any(p.has("barrier", "thing", "number", "aspect", "to", "place") for p in phrases)
    homely = homely or any(p.has("name") and len(p.words) > 1 for p in phrases)
    talk = at(phrases, 0).has("question", "asks", "filler", "aside", "pronoun", "undo", "verb")
    talk = talk or EN.holds(said.words, "personal") or "list" in said.words
    return len(said) <= _MAX_GOODS and not (homely or talk)


def list_new(slots: Slots, turn: Turn) -> Result:
    if (name := _list(slots["list"], turn)) is None:
        return None
    return Understood(say=f"Tell me what goes on it: “add ... to the {name or 'packing'} list”.")


def list_need(slots: Slots, turn: Turn) -> Result:
    """With no list named, "we're out of milk" gets an offer."""
    if not _are_goods(slots["items"], turn) or not (items := _items(slots["items"], "shopping")):
        return None
    plan = _change("add", {"list": "shopping", "items": items})
    return confirm(f"Shall I add {listing(items)} to the shopping list?", plan)


def _arguments(tool: str, slots: Slots, turn: Turn) -> dict[str, Any] | None:
    name = _list(slots["list"], turn) if "list" in slots else ""
    if name is None:
        return None
    if "items" not in slots:
        return {"list": name or "shopping"} if name or "list" in slots else None
    if not (items := _items(slots["items"], name)):
        return None
    held = {key_of(item.text) for each in turn.sdk.services.get(LISTS).all() for item in each.items}
    if tool != "list_add" and slots["items"].words in held:
        items = [slots["items"].text]
    # With no list named, only what is on one can be meant.
    if "list" not in slots and not held.issuperset(map(key_of, items)):
        return None
    return {"list": name, "items": items}


def _items(said: Said, name: str) -> list[str]:
    if EN.is_a(said.words, "it") or EN.holds(said.words[:1], "not_item"):
        return []
    if {("list", "and"), ("list", ",")} & set(pairwise(said.words)):
        return []  # two lists are named
    if name != "to-do" and EN.holds(said.words, "proviso"):
        return []
    if slip := next(EN.search("slip", said.words), None):  # "milk, sorry, oat milk"
        wrong, right = (_items(part.trimmed(), name) for part in (said[: slip[1]], said[slip[2] :]))
        if wrong and right and name != "to-do":
            return wrong[:-1] + right
    pieces, start = [], 0
    paired = {i for _, a, b in EN.search("pair", said.words) for i in range(a, b)}
    for index, word in enumerate(said.words):
        # A task may have an "and" of its own.
        parts = word == "and" and (name != "to-do" or "," in said.words) and index not in paired
        if word == "," or parts:
            pieces.append(said[start:index])
            start = index + 1
    pieces.append(said[start:])
    items = [piece.after(EN["some"]) for piece in pieces]
    if len(items) > 1 and "," not in said.words:
        items = [item for piece in items for item in _staples(piece)]
    return [item.text for item in items if item.text]


def _staples(said: Said) -> list[Said]:
    """Speech has no commas, so "milk eggs" is two things, if both are everyday ones."""
    found = [said[start:end] for _, start, end in EN.search("staple", said.words)]
    return found if sum(map(len, found)) == len(said) else [said]


def _call(tool: str, arguments: dict[str, Any]) -> Understood:
    given = {name: value for name, value in arguments.items() if value != ""}
    return call(tool, given, "list", arguments.get("list", ""))


SKILL = Skill(
    EN, [list_holds, list_read, list_change, list_more, list_likewise, list_new, list_need]
)
