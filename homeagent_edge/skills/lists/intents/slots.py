"""Which list is meant, and where one item ends and the next begins."""

from collections.abc import Iterator

from homeagent_edge.contracts.lists import LISTS
from homeagent_edge.language.names import key_of
from homeagent_edge.language.phrases import at
from homeagent_edge.language.said import Said
from homeagent_edge.language.turn import Turn
from homeagent_edge.language.vocabulary import Words

from .grammar import EN

_MAX_NAME = 4
_MAX_GOODS = 5
_NOUNS = ("list", "lists", "checklist")


def list_at(said: Said, start: int, turn: Turn) -> Iterator[tuple[str, int]]:
    """The slot type `list`. Its value is a name, or nothing for a plain "the list"."""
    words = said.words
    last = turn.topic.which if turn.topic.about == "list" else ""
    if turn.topic.about == "list" and (it := EN.find("it", words, start)):
        yield last, it[1]
    first = max(EN.skip("the", words, start), EN.skip("a", words, start))
    for one in turn.sdk.services.get(LISTS).all():
        if words[first : (end := first + len(key_of(one.name)) + 1)] == (*key_of(one.name), "list"):
            yield one.name, end
    first = EN.skip("current", words, first)
    usual = EN.find("usual", words, first)
    if usual and words[usual[1] : usual[1] + 1] not in (("list",), ("lists",)):
        yield from [usual] * (first > start or words[start] == "groceries")
    for noun in range(first + 1, min(first + _MAX_NAME + 1, len(words))):
        if words[noun] in _NOUNS and (name := _name(said[first:noun], turn, own=first > start)):
            yield name, noun + 1
    # In "the wine list", the last word alone is no list.
    alone = first > start or not start or _is_lead(words[start - 1])
    if alone and first < len(words) and words[first] in _NOUNS:
        yield from _from_the_noun(said, first, last, turn)


def _is_lead(word: str) -> bool:
    classes = ("not_list", "off", "onto", "read", "empty", "make", "decisive", "current")
    return any(word in EN[name] for name in classes) or word in ("empty", "blank", "fresh", ",")


def _from_the_noun(said: Said, noun: int, last: str, turn: Turn) -> Iterator[tuple[str, int]]:
    """As in "list of chores", or a plain "list"."""
    words = said.words
    if words[noun + 1 :] == ("to", "do"):
        yield "to-do", len(words)
    if called := EN.find("called", words, noun + 1):
        for end in range(min(called[1] + _MAX_NAME + 3, len(words)), called[1], -1):
            if name := _name(said[called[1] : end].after(EN["the"]), turn, own=False):
                yield name, end
    named = words[noun + 1 : -1][:1] in (("of",), ("called",), ("named",), ("titled",))
    if words[noun] != "lists" and not named:
        yield last, noun + 1


def _name(said: Said, turn: Turn, *, own: bool = True) -> str:
    """ "My party shopping list" is one of its `own`, and "add cheese shopping list" names none."""
    if usual := EN.meaning("usual", said.words):
        return usual
    if found := turn.sdk.services.get(LISTS).named(said.text) if said.words else None:
        return found.name
    if EN.is_a(said.words, "shop"):
        return "shopping"
    # "My spring cleaning to do list" is the spring cleaning list.
    for _, start, end in EN.search("usual", said.words):
        if end == len(said) and own and "do" in said.words[start:]:
            return _name(said[:start], turn)
    purpose = said.words[-2:-1] == ("to",) and not EN.holds(said.words[-1:], "not_list")
    words = said.words[:-2] if purpose else said.words  # "books to read"
    if not 0 < len(words) <= _MAX_NAME:
        return ""
    odd = any(EN.holds(words, name) for name in ("not_list", "so_far", "joint"))
    return "" if odd or (not own and EN.holds(said.words, "usual")) else said.text


def items_in(said: Said, name: str) -> list[str]:
    """None of them, if the words are no clean list of things."""
    words = (said := said.after(EN["naming_an_item"])).words
    if name == "shopping" and len(words) > 1 and words[0] == "buy":
        words = (said := said[1:]).words
    if not words or EN.is_a(words, "vague") or EN.find("not_item", words):
        return []
    if EN.holds(words, "about_a_list"):
        return []
    if not set(_NOUNS).isdisjoint(words) or words[-1] in EN["unfinished"]:
        return []  # a part of a list's name, or of a question
    if name != "to-do" and (EN.holds(words, "of_a_request") or EN.holds(words, "proviso")):
        return []
    if slip := next(EN.search("slip", words), None):  # "milk, sorry, oat milk"
        wrong, right = (items_in(x.trimmed(), name) for x in (said[: slip[1]], said[slip[2] :]))
        if wrong and right and name != "to-do":
            return wrong[:-1] + right
    pieces, start = [], 0
    paired = {i for _, a, b in EN.search("pair", words) for i in range(a, b)}
    ends = {
        index: end
        for _, index, end in EN.search("as_well", words)
        if index not in paired
        if name != "to-do" or "," in words or (_is_task(words[:index]) and _is_task(words[end:]))
    }
    for index, word in enumerate(words):
        following = ends.get(index, index + 1)
        if (word == "," or index in ends) and not _share_a_noun(
            said[start:index], said[following:]
        ):
            pieces.append(said[start:index])
            start = following
    items = [
        piece.after(EN["some"]).trimmed(EN["thanks"], EN["after_an_item"])
        for piece in (*pieces, said[start:])
    ]
    if len(items) > 1 and "," not in words:
        items = [item for piece in items for item in _staples(piece)]
    return [item.text for item in items if item.text]


def _share_a_noun(piece: Said, rest: Said) -> bool:
    """As in "red and green peppers", but not "red, green and blue" or "decaf and milk"."""
    if not (EN.holds(piece.words, "sort") and EN.find("sort", rest.words)):
        return False
    noun = len(rest) - len(rest.after(EN["sort"], EN["as_well"]))
    described = noun < len(rest) and rest.words[noun - 1] not in (",", "and")
    return described and not piece.after(EN["some"], EN["a"], EN["sort"]).words


def _is_task(words: Words) -> bool:
    """A whole one, since a task may have an "and" of its own."""
    verb = EN.skip("doing", words)
    return EN.is_a(words, "chore") or (0 < verb < len(words) and not EN.holds(words, "it"))


def _staples(said: Said) -> list[Said]:
    """Speech has no commas, so "milk eggs" is two things, if both are everyday ones."""
    found = [said[start:end] for _, start, end in EN.search("staple", said.words)]
    return found if sum(map(len, found)) == len(said) else [said]


def are_goods(said: Said, turn: Turn) -> bool:
    """Whether these few words can be taken for things to buy, though no list is named."""
    phrases = said.phrases(turn.names)
    homely = any(p.has("barrier", "thing", "number", "aspect", "to", "place") for p in phrases)
    homely = homely or any(p.has("name") and len(p.words) > 1 for p in phrases)
    talk = at(phrases, 0).has("question", "asks", "filler", "aside", "pronoun", "undo", "verb")
    talk = talk or EN.holds(said.words, "personal") or "list" in said.words
    talk = talk or said.words[-1] in EN["not_goods"] or "help" in said.words
    most = _MAX_GOODS * (1 + said.words.count("and"))
    return len(said) <= most and not (homely or talk)
