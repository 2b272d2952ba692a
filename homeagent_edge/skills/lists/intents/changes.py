"""Sentences that change a list."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from homeagent_edge.contracts.lists import LISTS
from homeagent_edge.language.asking import ask, call, confirm
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.names import key_of
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.language.words import listing
from homeagent_edge.sdk import ToolCall

from ..service import matching
from .grammar import EN
from .questions import is_ours, list_read
from .slots import are_goods, items_in, list_at

_CALLS = {
    "add": ("list_add", {}),
    "remove": ("list_remove", {}),
    "tick": ("list_tick", {}),
    "untick": ("list_tick", {"done": False}),
}


def list_change(slots: Slots, turn: Turn) -> Result:
    deed, name = slots.given["deed"], slots.typed.get("list", slots.given.get("list", ""))
    if "items" not in slots or (deed != "add" and not is_ours(slots, turn)):
        return None
    said = slots["items"]
    if said.words[:2] in (("to", "see"), ("to", "know")):
        return None
    if turn.topic.about == "list" and turn.topic.items and EN.is_a(said.words, "it"):
        return _change(deed, name or turn.topic.which, list(turn.topic.items))
    if EN.is_a(said.words, "vague"):
        plain = "list" in slots or EN.holds(said.words, "list_item")
        return _ask_items(f"What shall I {deed}?", deed, name) if plain else None
    lists = turn.sdk.services.get(LISTS)
    if EN.is_a(said.words, "everything"):
        whole = lists.named(name) if name and deed in ("tick", "untick") else None
        return _change(deed, name, [i.text for i in whole.items]) if whole and whole.items else None
    if not (items := items_in(said, name)):
        return None
    held = [item for one in lists.all() for item in one.items]
    if deed != "add" and said.words in {key_of(item.text) for item in held}:
        items = [said.text]
    if not name and turn.depth and turn.topic.about == "list" and _are_plain_goods(said, turn):
        name = turn.topic.which  # "add corn to the shopping list and remove wine"
    # With no list named, only what is on one can be meant.
    if not (name or "list" in slots) and not all(matching(held, text) for text in items):
        return None
    others = [one for one in lists.all() if one.items and one.name != "shopping"]
    if deed == "add" and not name and others and not EN.holds(said.words, "staple"):
        return _ask_which("Which list", lambda name: _change(deed, name, items), turn)
    return _change(deed, name, items)


def _are_plain_goods(said: Said, turn: Turn) -> bool:
    return are_goods(said, turn) and not EN.holds(said.after(EN["the"]).words, "not_list")


def list_edit(slots: Slots, turn: Turn) -> Result:
    name = slots.typed.get("list", "")
    return _ask_items("What shall I add?", "add", name) if is_ours(slots, turn) else None


def list_replace(slots: Slots, turn: Turn) -> Result:
    name = slots.typed["list"] or "shopping"
    found = turn.sdk.services.get(LISTS).named(name)
    old, new = (items_in(slots[slot], name) for slot in ("items", "others"))
    if not (found and old and new and all(matching(found.items, text) for text in old)):
        return None
    return _swap(name, new, name, old)


def _swap(name: str, items: list[str], source: str, old: Sequence[str]) -> Understood:
    """In one call, so that nothing is taken off if the adding is refused."""
    arguments = {"list": name, "items": items, "old": {"list": source, "items": [*old]}}
    return replace(_change("add", name, items), calls=[ToolCall("list_replace", arguments)])


def list_move(slots: Slots, turn: Turn) -> Result:
    said, goal, source = slots["items"], slots.typed["list"], slots.typed.get("source")
    lists = turn.sdk.services.get(LISTS)
    it = turn.topic.about == "list" and EN.is_a(said.words, "it")
    items = list(turn.topic.items) if it else items_in(said, goal)
    holders = [
        one
        for one in ([lists.named(source)] if source else lists.all())
        if one and one != lists.named(goal) and all(matching(one.items, text) for text in items)
    ]
    if not (goal and items and len(holders) == 1):
        return None
    texts = [item.text for text in items for item in matching(holders[0].items, text)]
    plan = _swap(goal, texts, holders[0].name, texts)
    return replace(plan, topic=replace(plan.topic, deed=""))  # nothing new, so none to correct


def list_correct(_: Slots, turn: Turn) -> Result:
    """After "add apples", "no, pears". Any word may follow a "no", so all but staples are asked."""
    topic = turn.topic
    if (topic.about, topic.deed, len(topic.items)) != ("list", "add", 1):
        return None
    said, name = written(turn.text).trimmed(EN["thanks"]), topic.which or "shopping"
    slots = EN.first("correction", said)
    if not slots or not _are_plain_goods(slots["items"], turn):
        return None
    items = items_in(slots["items"], name)
    if not items or ("no", slots["items"].words[0]) in pairwise(said.words):
        return None  # "no bananas" asks for none
    held = one.items if (one := turn.sdk.services.get(LISTS).named(name)) else ()
    if not any(topic.is_new(item.id) for item in matching(held, topic.items[0])):
        return None  # it was there before
    plan = _swap(name, items, name, topic.items)
    question = f"Shall I put {listing(items)} in place of {topic.items[0]}?"
    return plan if EN.is_a(slots["items"].words, "staple") else confirm(question, plan)


def list_more(slots: Slots, turn: Turn) -> Result:
    said, topic = slots["items"], turn.topic
    items = [*topic.items] if EN.is_a(said.words, "it") else items_in(said, topic.which)
    return _change("add", topic.which, items) if items and topic.about == "list" else None


def list_likewise(_: Slots, turn: Turn) -> Result:
    """ "And eggs" does what was done last, which may have been to take something off."""
    deed = turn.topic.deed if turn.topic.about == "list" else ""
    slots = EN.first("likewise", written(turn.text).trimmed(EN["thanks"])) if deed else None
    if not slots or not are_goods(slots["items"], turn):
        return None
    if not (items := items_in(slots["items"], turn.topic.which)):
        return None
    plan = _change(deed, turn.topic.which, items)
    # "And sing" is no shopping.
    plain = request(turn).words[-1] in ("too", "well") or EN.holds(slots["items"].words, "staple")
    return plan if plain or deed != "add" else confirm(f"Shall I add {listing(items)} too?", plan)


def list_need(slots: Slots, turn: Turn) -> Result:
    """With no list named, "we're out of milk" gets an offer."""
    if not are_goods(slots["items"], turn) or not (items := items_in(slots["items"], "shopping")):
        return None
    plan = _change("add", "shopping", items)
    return confirm(f"Shall I add {listing(items)} to the shopping list?", plan)


def list_new(slots: Slots, turn: Turn) -> Result:
    """A list exists once something is on it."""

    def first_items(name: str) -> Understood:
        return _ask_items(f"What shall I put on the {name} list?", "add", name)

    if _is_it(slots) or (request(turn).words[0] == "open" and "new" not in request(turn).words):
        return None
    if "items" in slots:
        name = slots.typed["list"]
        items = items_in(slots["items"], name)
        return _change("add", name, items) if name and items else None
    if "list" in slots and slots["list"].words[0] == "my" and request(turn).words[0] == "i":
        return list_read(slots, turn)  # "I want my list"
    if "name" in slots:
        return first_items(slots["name"].text)
    if (name := slots.typed.get("list")) and name != turn.topic.which:
        return first_items(name)
    return _ask_text("What shall the list be called?", lambda said, _: first_items(said.text))


def list_clear(slots: Slots, turn: Turn) -> Result:
    def clear(name: str) -> Understood:
        plan = call("list_clear", {"list": name, **slots.given}, "list", name)
        return replace(plan, needs_context=True)

    words = request(turn).words
    if not is_ours(slots, turn) or EN.holds(words, "partly"):
        return None
    if _is_it(slots) and (turn.topic.items or "one" in words) and "empty" not in words:
        return None  # after "add milk", "delete it" is not said of the whole list
    name = slots.typed.get("list")
    return clear(name) if name else _ask_which("Which list shall I empty", clear, turn)


def _is_it(slots: Slots) -> bool:
    return "list" in slots and EN.is_a(slots["list"].words, "it")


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
        return _change(deed, name, items) if items else None

    return _ask_text(question, go)


def _change(deed: str, name: str, items: list[str]) -> Understood:
    tool, extra = _CALLS[deed]
    arguments = ({"list": name} if name else {}) | {"items": items} | extra
    topic = Topic(about="list", which=name, items=tuple(items), deed=deed)
    return Understood([ToolCall(tool, arguments)], needs_context=True, topic=topic)
