"""Sentences about shopping and to-do lists."""

from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from homeagent_edge.contracts.lists import LISTS

from ..names import key_of
from ..phrases import at
from ..turn import Result, Turn, Understood
from ..words import listing
from .asking import call, confirm, is_off
from .grammar import Slots, grammar
from .said import Said, request, written

_MAX_NAME = 3
_MAX_GOODS = 5
_CHANGES: dict[str, tuple[str, dict[str, Any]]] = {
    "list_tidy": ("list_clear", {"done_only": True}),
    "list_clear": ("list_clear", {}),
    "list_untick": ("list_tick", {"done": False}),
    "list_tick": ("list_tick", {}),
    "list_remove": ("list_remove", {}),
    "list_add": ("list_add", {}),
}


def _list(said: Said, turn: Turn) -> str | None:
    """Its name, or nothing for a plain "the list". None if the words name no list."""
    known = grammar()
    if known.is_a(said.words, "it") and turn.topic.about == "list":
        return turn.topic.which
    said = said.after("the", "a")
    if (usual := known.find("list_name", said.words)) and usual[1] == len(said):
        return usual[0]
    if not said.words or said.words[-1] not in ("list", "lists"):
        return None
    name = said[:-1]
    if (usual := known.find("list_name", name.words)) and usual[1] == len(name):
        return usual[0]
    if len(name) > _MAX_NAME or known.holds(name.words, "not_list"):
        return None
    return name.text or (turn.topic.which if turn.topic.about == "list" else "")


def read_list_question(turn: Turn) -> Result:
    known, said = grammar(), request(turn)
    lists = turn.sdk.services.find(LISTS)
    for slots in known.match("list_holds", said):
        if (name := _list(slots["list"], turn)) is not None:
            if not lists or not (found := lists.named(name or "shopping")):
                return _call("list_read", {"list": name}, turn)
            item = slots["items"].after("a", "some")
            if known.is_a(item.words, "anything"):
                break
            held = [i for i in found.items if not i.done and set(item.words) <= set(key_of(i.text))]
            verdict = f"Yes, {held[0].text} is" if held else f"No, {item.text} is not"
            return Understood(say=f"{verdict} on the {found.name} list.")
    if (usual_name := known.find("list_name", said.words)) and said.words[usual_name[1] :] == (
        "list",
    ):
        return _call("list_read", {"list": usual_name[0]}, turn)
    for frame, usual in (("list_read", ""), ("to_buy", "shopping"), ("to_do", "to-do")):
        for slots in known.match(frame, said):
            if (name := _list(slots["list"], turn) if slots else usual) is not None:
                return _call("list_read", {"list": name}, turn)
    return None


def read_list_change(turn: Turn) -> Result:
    known, said = grammar(), request(turn)
    for deed, (tool, _) in _CHANGES.items():
        for slots in known.match(deed, said):
            if (arguments := _arguments(tool, slots, turn)) is not None:
                return _change(deed, arguments, turn)
    return _follow_up(turn) if turn.topic.about == "list" else None


def _follow_up(turn: Turn) -> Result:
    """ "And eggs" does what was done last, which may have been to take something off."""
    known, deed = grammar(), "list_add"
    slots = known.first("list_more", request(turn))
    if implied := not slots and bool(turn.topic.deed):
        deed = turn.topic.deed
        slots = known.first("list_likewise", written(turn.text).trimmed("thanks"))
        slots = slots if slots and _are_goods(slots["items"], turn) else None
    if not slots or not (items := _items(slots["items"], turn.topic.which)):
        return None
    plan = _change(deed, {"list": turn.topic.which, "items": items}, turn)
    # "And sing" is no shopping.
    plain = request(turn).words[-1] in ("too", "well") or known.holds(
        slots["items"].words, "staple"
    )
    in_doubt = implied and deed == "list_add" and not plain
    return confirm(f"Shall I add {listing(items)} too?", plan) if in_doubt else plan


def _change(deed: str, arguments: dict[str, Any], turn: Turn) -> Understood:
    tool, extra = _CHANGES[deed]
    plan = _call(tool, arguments | extra, turn)
    topic = replace(plan.topic, deed=deed if "items" in arguments else "")
    return replace(plan, needs_context=True, topic=topic)


def _are_goods(said: Said, turn: Turn) -> bool:
    """Whether these few words can be taken for things to buy, though no list is named."""
    phrases = said.phrases(turn.names)
    homely = any(p.has("barrier", "thing", "number", "aspect", "to", "place") for p in phrases)
    homely = homely or any(p.has("name") and len(p.words) > 1 for p in phrases)
    talk = at(phrases, 0).has("question", "asks", "filler", "aside", "pronoun", "undo", "verb")
    talk = talk or grammar().holds(said.words, "personal") or "list" in said.words
    return len(said) <= _MAX_GOODS and not (homely or talk)


def read_need(turn: Turn) -> Result:
    """With no list named, "we're out of milk" gets an offer."""
    known, said = grammar(), request(turn)
    if (slots := known.first("list_new", said)) and (
        name := _list(slots["list"], turn)
    ) is not None:
        return Understood(
            say=f"Tell me what goes on it: “add ... to the {name or 'packing'} list”."
        )
    slots = known.first("list_need", said)
    if not slots or not _are_goods(slots["items"], turn) or not turn.sdk.services.find(LISTS):
        return None
    if not (items := _items(slots["items"], "shopping")):
        return None
    plan = _change("list_add", {"list": "shopping", "items": items}, turn)
    return confirm(f"Shall I add {listing(items)} to the shopping list?", plan)


def _arguments(tool: str, slots: Slots, turn: Turn) -> dict[str, Any] | None:
    name = _list(slots["list"], turn) if "list" in slots else ""
    if name is None:
        return None
    if "items" not in slots:
        return {"list": name or "shopping"} if name or "list" in slots else None
    if not (items := _items(slots["items"], name)):
        return None
    lists = turn.sdk.services.find(LISTS)
    held = {key_of(item.text) for each in (lists.all() if lists else ()) for item in each.items}
    if tool != "list_add" and slots["items"].words in held:
        items = [slots["items"].text]
    # With no list named, only what is on one can be meant.
    if "list" not in slots and not held.issuperset(map(key_of, items)):
        return None
    return {"list": name, "items": items}


def _items(said: Said, name: str) -> list[str]:
    known = grammar()
    if known.is_a(said.words, "it") or known.holds(said.words[:1], "not_item"):
        return []
    if {("list", "and"), ("list", ",")} & set(pairwise(said.words)):
        return []  # two lists are named
    if name != "to-do" and known.holds(said.words, "proviso"):
        return []
    if slip := next(known.search("slip", said.words), None):  # "milk, sorry, oat milk"
        wrong, right = (_items(part.trimmed(), name) for part in (said[: slip[1]], said[slip[2] :]))
        if wrong and right and name != "to-do":
            return wrong[:-1] + right
    pieces, start = [], 0
    paired = {i for _, a, b in known.search("pair", said.words) for i in range(a, b)}
    for index, word in enumerate(said.words):
        # A task may have an "and" of its own.
        parts = word == "and" and (name != "to-do" or "," in said.words) and index not in paired
        if word == "," or parts:
            pieces.append(said[start:index])
            start = index + 1
    pieces.append(said[start:])
    items = [piece.after("some") for piece in pieces]
    if len(items) > 1 and "," not in said.words:
        items = [item for piece in items for item in _staples(piece)]
    return [item.text for item in items if item.text]


def _staples(said: Said) -> list[Said]:
    """Speech has no commas, so "milk eggs" is two things, if both are everyday ones."""
    found = [said[start:end] for _, start, end in grammar().search("staple", said.words)]
    return found if sum(map(len, found)) == len(said) else [said]


def _call(tool: str, arguments: dict[str, Any], turn: Turn) -> Understood:
    if not turn.sdk.services.find(LISTS):
        return is_off("lists")
    given = {name: value for name, value in arguments.items() if value != ""}
    return call(tool, given, "list", arguments.get("list", ""))
