"""Questions about lists."""

from homeagent_edge.contracts.lists import LISTS
from homeagent_edge.language.asking import call
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said
from homeagent_edge.language.times.timing import NO_TIMING, take_timing, timing_end
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.language.words import listing

from ..service import is_part_of, matching
from .grammar import EN
from .slots import items_in


def is_ours(slots: Slots, turn: Turn) -> bool:
    """ "The wine list" and "a list of planets" may be none of the household's."""
    name, words = slots.typed.get("list"), slots["list"].words if "list" in slots else ()
    return not name or bool(turn.sdk.services.get(LISTS).named(name)) or words[0] in ("my", "our")


def _is_for_later(said: Said) -> bool:
    when = (take_timing(said) or (NO_TIMING,))[0]
    return bool((when.at or when.delay) and EN.find("read", said.words, timing_end(said.words)))


def list_read(slots: Slots, turn: Turn) -> Result:
    name = slots.given.get("list") or slots.typed["list"]
    if not is_ours(slots, turn) or ("list" in slots and "new" in slots["list"].words):
        return None
    words = request(turn).words
    if _is_for_later(request(turn)) or EN.holds(words, "ticked"):
        return None
    if not EN.find("read", words) and any(
        EN.find(verb, words) for verb in ("put", "take", "empty")
    ):
        return None
    return call("list_read", {"list": name} if name else {}, "list", name)


def list_about(slots: Slots, turn: Turn) -> Result:
    """Any other question about a list that exists: it is about one item, or about all of them."""
    name, words = slots.typed["list"], request(turn).words
    exists = turn.sdk.services.get(LISTS).named(name) if name else "my" in slots["list"].words
    pieces = [slots[part] for part in ("text", "rest") if part in slots]
    around = tuple(word for piece in pieces for word in piece.words)
    opens = EN.find("yes_or_no", words) or not {"if", "whether"}.isdisjoint(words)
    opens = opens and not EN.holds(around, "inquiring")
    asks = any(EN.find(kind, words) for kind in ("yes_or_no", "inquiring", "read"))
    asks = asks or words[0] in ("anything", "contents", "items")
    acts = EN.holds(around, "changing") or (
        not (opens or "what" in words) and EN.holds(around, "decisive")
    )
    if not (exists and asks) or acts or EN.holds(around, "if_not"):
        return None
    small = [EN[kind] for kind in ("chatter", "so_far", "item", "added")]
    left = [found for piece in pieces if (found := piece.trimmed(*small)).words]
    if not (opens and left):
        return None if slots.given else list_read(slots, turn)
    slots["items"] = left[0]
    return None if left[1:] else list_holds(slots, turn)


def list_names(_: Slots, turn: Turn) -> Result:
    names = [found.name for found in turn.sdk.services.get(LISTS).all()]
    return Understood(say=f"Your lists are {listing(names, most=20)}.")


def list_holds(slots: Slots, turn: Turn) -> Result:
    name, lists = slots.given.get("list") or slots.typed["list"], turn.sdk.services.get(LISTS)
    if "items" not in slots or not is_ours(slots, turn):
        return None
    item = slots["items"].after(EN["a"], EN["some"], EN["the"], EN["all"])
    found = [lists.named(name)] if name else lists.all()
    if None in found or EN.is_a(item.words, "vague"):
        return list_read(slots, turn)
    listed = any(matching(one.items, item.text) for one in found if one)
    if "list" not in slots and not (listed or EN.is_a(item.words, "staple")):
        return None  # "do I need a visa"
    if not (items := items_in(item, name)) or EN.holds(item.words, "personal"):
        return None
    held = [(one.name, it.text) for one in found if one for it in one.items if not it.done]

    def answer(text: str) -> Understood:
        where, there = next((pair for pair in held if is_part_of(text, pair[1])), (name, ""))
        place = f"the {where} list" if where else "any list"
        say = f"Yes, {there} is on {place}." if there else f"No, {text} is not on {place}."
        return Understood(say=say, topic=Topic(about="list", which=where, items=(there or text,)))

    if len(items) == 1 or any(is_part_of(item.text, text) for _, text in held):
        return answer(item.text)
    say = " ".join(answer(text).say for text in items)
    return Understood(say=say, topic=Topic(about="list", which=name, items=tuple(items)))
