"""Sentences that change a list. Each leaves behind how to undo it."""

from collections.abc import Callable, Sequence

from homeagent_edge.contracts.lists import LISTS, Item, ItemList
from homeagent_edge.language.asking import ask, confirm
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.names import key_of
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.language.words import listing
from homeagent_edge.sdk import ToolCall

from ..service import MAX_AT_ONCE, matching
from .grammar import EN
from .questions import is_ours
from .slots import are_goods, items_in, list_at

_CALLS = {
    "add": ("list_add", {}),
    "remove": ("list_remove", {}),
    "tick": ("list_tick", {}),
    "untick": ("list_tick", {"done": False}),
}


def list_change(slots: Slots, turn: Turn) -> Result:
    deed, name = slots.given["deed"], slots.typed.get("list", "")
    if "items" not in slots or (deed != "add" and not is_ours(slots, turn)):
        return None
    said = slots["items"]
    if EN.is_a(said.words, "vague"):
        plain = "list" in slots or EN.holds(said.words, "list_item")
        return _ask_items(f"What shall I {deed}?", deed, name) if plain else None
    if EN.is_a(said.words, "everything") or not (items := items_in(said, name)):
        return None
    lists = turn.sdk.services.get(LISTS)
    held = [item for one in lists.all() for item in one.items]
    if deed != "add" and said.words in {key_of(item.text) for item in held}:
        items = [said.text]
    # With no list named, only what is on one can be meant.
    if "list" not in slots and not all(matching(held, text) for text in items):
        return None
    others = [one for one in lists.all() if one.items and one.name != "shopping"]
    if deed == "add" and not name and others and not EN.holds(said.words, "staple"):
        return _ask_which("Which list", lambda name: _change(deed, name, items, turn), turn)
    return _change(deed, name, items, turn)


def list_edit(slots: Slots, turn: Turn) -> Result:
    name = slots.typed["list"]
    return _ask_items("What shall I add?", "add", name) if is_ours(slots, turn) else None


def list_replace(slots: Slots, turn: Turn) -> Result:
    name = slots.typed["list"] or "shopping"
    found = turn.sdk.services.get(LISTS).named(name)
    old, new = (items_in(slots[slot], name) for slot in ("items", "others"))
    if not (found and old and new and all(matching(found.items, text) for text in old)):
        return None
    adding, removing = _change("add", name, new, turn), _change("remove", name, old, turn)
    undo = (*(removing.topic.undo or ()), *(adding.topic.undo or ()))
    calls = [*adding.calls, *removing.calls]
    return Understood(calls, needs_context=True, topic=Topic(about="list", which=name, undo=undo))


def list_more(slots: Slots, turn: Turn) -> Result:
    items = items_in(slots["items"], turn.topic.which) if turn.topic.about == "list" else None
    return _change("add", turn.topic.which, items, turn) if items else None


def list_likewise(_: Slots, turn: Turn) -> Result:
    """ "And eggs" does what was done last, which may have been to take something off."""
    deed = turn.topic.deed if turn.topic.about == "list" else ""
    slots = EN.first("likewise", written(turn.text).trimmed(EN["thanks"])) if deed else None
    if not slots or not are_goods(slots["items"], turn):
        return None
    if not (items := items_in(slots["items"], turn.topic.which)):
        return None
    plan = _change(deed, turn.topic.which, items, turn)
    # "And sing" is no shopping.
    plain = request(turn).words[-1] in ("too", "well") or EN.holds(slots["items"].words, "staple")
    return plan if plain or deed != "add" else confirm(f"Shall I add {listing(items)} too?", plan)


def list_need(slots: Slots, turn: Turn) -> Result:
    """With no list named, "we're out of milk" gets an offer."""
    if not are_goods(slots["items"], turn) or not (items := items_in(slots["items"], "shopping")):
        return None
    plan = _change("add", "shopping", items, turn)
    return confirm(f"Shall I add {listing(items)} to the shopping list?", plan)


def list_new(slots: Slots, turn: Turn) -> Result:
    """A list exists once something is on it."""

    def first_items(name: str) -> Understood:
        return _ask_items(f"What shall I put on the {name} list?", "add", name)

    if request(turn).words[0] == "open" and "new" not in request(turn).words:
        return None
    if "items" in slots:
        name = slots.typed["list"]
        items = items_in(slots["items"], name)
        return _change("add", name, items, turn) if name and items else None
    if (name := slots.typed["list"]) and name != turn.topic.which:
        return first_items(name)
    return _ask_text("What shall the list be called?", lambda said, _: first_items(said.text))


def list_clear(slots: Slots, turn: Turn) -> Result:
    lists, done_only = turn.sdk.services.get(LISTS), slots.given.get("done_only", False)

    def clear(name: str) -> Understood:
        found = lists.named(name) or ItemList(name)
        undo = _putting_back(found.name, [i for i in found.items if i.done or not done_only])
        arguments = {"list": name} | ({"done_only": True} if done_only else {})
        topic = Topic(about="list", which=name, undo=undo)
        return Understood([ToolCall("list_clear", arguments)], needs_context=True, topic=topic)

    if not is_ours(slots, turn):
        return None
    name = slots.typed.get("list")
    return clear(name) if name else _ask_which("Which list shall I empty", clear, turn)


def _ask_which(question: str, go: Callable[[str], Result], turn: Turn) -> Understood:
    lists = turn.sdk.services.get(LISTS)

    def chosen(answer: Turn) -> Result:
        said = request(answer).trimmed(EN["one"])
        named = (n for n, end in list_at(said, 0, answer) if end == len(said))
        found = lists.named(next(named, said.text)) if said.words else None
        return go(found.name) if found else None

    return ask(f"{question}: {listing([one.name for one in lists.all()], 'or')}?", chosen)


def _ask_text(question: str, go: Callable[[Said, Turn], Result]) -> Understood:
    """An answer that is a request of its own is taken as that."""

    def read(answer: Turn) -> Result:
        said = request(answer)
        return None if not said.words or answer.read(said.text) else go(said, answer)

    return ask(question, read)


def _ask_items(question: str, deed: str, name: str) -> Understood:
    def go(said: Said, answer: Turn) -> Result:
        is_talk = name != "to-do" and EN.holds(said.words, "personal")
        items = [] if is_talk else items_in(said, name)
        return _change(deed, name, items, answer) if items else None

    return _ask_text(question, go)


def _change(deed: str, name: str, items: list[str], turn: Turn) -> Understood:
    tool, extra = _CALLS[deed]
    arguments = ({"list": name} if name else {}) | {"items": items} | extra
    topic = Topic(about="list", which=name, deed=deed, undo=_undoing(deed, name, items, turn))
    return Understood([ToolCall(tool, arguments)], needs_context=True, topic=topic)


def _undoing(deed: str, name: str, items: list[str], turn: Turn) -> tuple[ToolCall, ...]:
    lists = turn.sdk.services.get(LISTS)
    if deed == "add":
        found = lists.named(name := name or "shopping")
        open_items = {key_of(i.text) for i in found.items if not i.done} if found else set()
        new = [text for text in items if key_of(text) not in open_items]
        return (ToolCall("list_remove", {"list": name, "items": new}),) if new else ()
    calls: list[ToolCall] = []
    for one in filter(None, [lists.named(name)] if name else lists.all()):
        touched = [item for text in items for item in matching(one.items, text)]
        calls += _putting_back(one.name, touched)
    return tuple(calls)


def _putting_back(name: str, items: Sequence[Item]) -> tuple[ToolCall, ...]:
    """Adding an item that is ticked off unticks it."""
    texts = {"list_add": [i.text for i in items], "list_tick": [i.text for i in items if i.done]}
    return tuple(
        ToolCall(tool, {"list": name, "items": some[start : start + MAX_AT_ONCE]})
        for tool, some in texts.items()
        for start in range(0, len(some), MAX_AT_ONCE)
    )
