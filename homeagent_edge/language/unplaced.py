"""What can still be said of a sentence that was not understood in full."""

from collections.abc import Container
from itertools import groupby

from homeagent_edge.contracts.language import Unplaced

from .devices.clauses import starts_with_verb
from .phrases import Phrases, at, strip_courtesy
from .words import listing

UNCHANGED = "OK, I changed nothing."
REASONS = {
    "negation": "I am not sure what you want and what you don't, so I changed nothing.",
    "condition": "I did not follow that condition, so I changed nothing.",
    "time": "I did not follow what should happen when, so I changed nothing.",
}
_HOW_TO_ASK = "I can tell you how a device or a room is, when it changed, and why."
_UNPLACED = {"adverb", "wake", "gadget"}
_GOES_ON = ("barrier", "and", "break", "except", "ask", "want", "instead")
_HOME = ("name", "thing", "place", "everything")


def describe_unplaced(phrases: Phrases, known: Container[str] = ()) -> Unplaced:
    """`known` are words that have no role in a command, but a meaning elsewhere."""
    marked = any(phrase.text == "?" for phrase in phrases)
    phrases = strip_courtesy(phrases)
    barriers = {phrase.roles["barrier"] for phrase in phrases if phrase.has("barrier")}
    first = at(phrases, 0)
    asks = first.has("question", "asks", "about") or first.words[:1] == ("how",)
    asks = asks and not starts_with_verb(phrases)
    orders = any(_is_order(phrases, index) for index in range(len(phrases)))
    if (asks and not orders) or (marked and not asks and not _has(phrases, "ask", "want")):
        if not _is_about_home(phrases):
            return Unplaced()
        past = " about the past" if "past" in barriers else ""
        return Unplaced(f"I did not follow that question{past}. {_HOW_TO_ASK}", True)
    if first.has("dont") and at(phrases, 1).has("verb") and not _has(phrases[2:], *_GOES_ON):
        return Unplaced(UNCHANGED)
    concerns = _has(phrases, *_HOME) and _has(phrases, "verb", "effect", "state", "aspect")
    command = orders and (_has(phrases, *_HOME) or _switches(phrases))
    command = command or (concerns and not barriers.isdisjoint({"condition", "time"}))
    told = barriers & {"past", "report"} and "condition" not in barriers
    told = told and not first.has("barrier")  # "tell me", "remind me"
    if told and not orders and not _has(phrases, "ask", "want") and _has(phrases, *_HOME):
        return Unplaced("I took that as a remark, so I changed nothing.")
    if not command and not (concerns and "negation" in barriers):
        named = starts_with_verb(phrases) and first.has("verb") and at(phrases, 1).text == "the"
        return Unplaced(_unknown(phrases, known) if named else "")
    command = command and barriers.isdisjoint({"past", "report"}) and not first.has("dont")
    return Unplaced(_reason(phrases, barriers, known), command=command)


def _has(phrases: Phrases, *roles: str) -> bool:
    return any(phrase.has(*roles) for phrase in phrases)


def _is_about_home(phrases: Phrases) -> bool:
    """As in "is it on" is about the home, and "what is on my playlist" is not."""
    vague = _has(phrases, "pronoun") or all(phrase.roles for phrase in phrases)
    described = _has(phrases, "effect", "state", "aspect", "here", "wish")
    return _has(phrases, *_HOME, "reading") or (vague and described)


def _is_order(phrases: Phrases, index: int) -> bool:
    """Whether a clause starts here, and like an order."""
    phrase = phrases[index]
    if index and not at(phrases, index - 1).has("and", "break"):
        return False
    if starts_with_verb(phrases[index : index + 4]) and not phrase.has("effect", "state"):
        return True
    return phrase.has("verb") and (not index or at(phrases, index + 1).has("article", "pronoun"))


def _switches(phrases: Phrases) -> bool:
    """Whether the verb is one for devices, though no known device is named."""
    if any(p.roles.get("verb") in ("lock", "unlock", "dimmer", "brighter") for p in phrases):
        return True
    turns = any(phrase.text in ("turn", "switch") for phrase in phrases)
    return turns and any(phrase.roles.get("effect") in ("on", "off") for phrase in phrases)


def _reason(phrases: Phrases, barriers: set[str], known: Container[str]) -> str:
    kind = next((kind for kind in REASONS if kind in barriers), "")
    if kind == "negation":
        return REASONS[kind]
    start = next((i for i, phrase in enumerate(phrases) if phrase.has("subordinate")), len(phrases))
    ends = (i for i in range(start + 3, len(phrases)) if _starts_order(phrases, i))
    end = next(ends, len(phrases))
    unknown = _unknown([*phrases[:start], *phrases[end:]], known if kind else ())
    # A clause about the home may have been understood, with the fault elsewhere.
    strange = _unknown(phrases[start:end], known) or not _has(phrases[start:end], *_HOME, "reading")
    if not unknown and strange and end > start + 1:
        clause = " ".join(p.text for p in phrases[start:end]).replace(" 's", "'s")
        return f'I did not follow "{clause[:80]}", so I changed nothing.'
    return unknown or REASONS.get(kind, "I did not follow all of that, so I changed nothing.")


def _starts_order(phrases: Phrases, index: int) -> bool:
    following = at(phrases, index + 1)
    acts = phrases[index].has("verb") and following.has("article", "effect", "every", "everything")
    return acts or phrases[index].has("break")


def _unknown(phrases: Phrases, known: Container[str]) -> str:
    words = [phrase for phrase in phrases if phrase.text not in ("i", "you", "we", "me")]
    runs = groupby(words, lambda p: p.roles.keys() <= _UNPLACED and p.text not in known)
    strange = [f'"{" ".join(p.text for p in run)[:40]}"' for is_new, run in runs if is_new]
    return f"I don't know {listing(strange[:3], 'or')}, so I changed nothing." if strange else ""
