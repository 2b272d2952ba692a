"""Words to phrases: the longest runs that the vocabulary or the home has a meaning for."""

import functools
from collections.abc import Sequence

from msgspec import Struct

from .names import Names
from .numbers import parse_number
from .vocabulary import Roles, Words, vocabulary
from .words import BREAKS, stem

NOUNS = ("name", "thing", "place", "word")
_GRAMMAR = frozenset(
    (
        *("article", "a", "every", "both", "everything", "pronoun", "here", "room", "preposition"),
        *("to", "possessive", "and", "except", "be", "effect", "filler", "undo"),
    )
)


class Phrase(Struct, frozen=True):
    """Roles are the vocabulary's, or `name`, `place`, `word` (part of a name), `number`, `break`.

    A phrase with no role is unknown.
    """

    words: Words
    roles: Roles
    number: float = 0

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def has(self, *roles: str) -> bool:
        for role in roles:  # noqa: SIM110  # the parser's hottest call, and a loop is quickest
            if role in self.roles:
                return True
        return False

    def only(self, role: str) -> "Phrase":
        return Phrase(self.words, {role: self.roles.get(role, "")}, self.number)

    def without(self, *roles: str) -> "Phrase":
        kept = {role: value for role, value in self.roles.items() if role not in roles}
        return Phrase(self.words, kept, self.number)


NOTHING = Phrase((), {})
Phrases = Sequence[Phrase]


def at(phrases: Phrases, index: int) -> Phrase:
    return phrases[index] if 0 <= index < len(phrases) else NOTHING


def after_articles(phrases: Phrases, index: int) -> Phrase:
    """The first phrase from `index` on that is not "the", "all" or the like."""
    while at(phrases, index).has("article", "a", "every", "both") and index + 1 < len(phrases):
        index += 1
    return at(phrases, index)


def find_phrases(words: Words, names: Names) -> list[Phrase]:
    phrases: list[Phrase] = []
    start = 0
    while start < len(words):
        phrases.append(phrase := _longest(words, start, names))
        start += len(phrase.words)
    for index, phrase in enumerate(phrases):
        if phrase.words == ("on",):
            where = _is_preposition(phrases, index)
            phrases[index] = phrase.only("preposition") if where else phrase.without("preposition")
    return phrases


def _longest(words: Words, start: int, names: Names) -> Phrase:
    best = Phrase(words[start : start + 1], _roles(words[start : start + 1], names))
    prefixes = names.vocabulary.prefixes
    for end in range(start + 2, len(words) + 1):
        before = words[start : end - 1]
        if before not in prefixes and before not in names.prefixes:
            break
        roles = _roles(words[start:end], names)
        if roles and _may_end(roles, words[end : end + 1]):
            best = Phrase(words[start:end], roles)
    if "count" in best.roles and _is_followed(words[start + len(best.words) :][:1], "unit"):
        return Phrase(best.words, {"number": ""}, float(best.roles["count"]))
    if (number := parse_number(words, start)) and number[1] - start >= len(best.words):
        same = best.roles if number[1] - start == len(best.words) else {}
        return Phrase(words[start : number[1]], {**same, "number": ""}, number[0])
    return best


def _may_end(roles: Roles, following: Words) -> bool:
    """ "Put it back" is an undo, and "put it back on" is not. A count needs its unit."""
    if "undo" in roles:
        return not _is_followed(following, "effect", "to", "state")
    return "count" not in roles or _is_followed(following, "unit")


def _is_followed(following: Words, *roles: str) -> bool:
    return not vocabulary().phrases.get(following, {}).keys().isdisjoint(roles)


@functools.lru_cache(maxsize=2)
def _seen(names: Names) -> dict[Words, Roles]:
    return {}


def _roles(words: Words, names: Names) -> Roles:
    """Only listed phrases are kept, so what is kept is bounded."""
    seen = _seen(names)
    if (roles := seen.get(words)) is None:
        roles = _look_up(words, names)
        if words in names.vocabulary.phrases or words in names.named or words in names.places:
            seen[words] = roles
    return roles


def _look_up(words: Words, names: Names) -> Roles:
    roles = dict(names.vocabulary.phrases.get(words, {}))
    if words[0] in BREAKS:
        return {"break": words[0]}
    if ":" in words[0]:
        return {"barrier": "time"}
    if "barrier" in roles:
        return roles
    if names.fahrenheit and "usual_degrees" in roles:
        roles["unit"] = "fahrenheit"
    if words in names.modes and not roles:
        roles["mode"] = names.modes[words]
    if words in names.readings:
        roles.setdefault("reading", names.readings[words])
    # A device called "Off" or "All" must not change what those words do.
    plain = len(words) > 1 or _GRAMMAR.isdisjoint(roles)
    if words in names.places and plain and "verb" not in roles:
        roles["place"] = "room" if names.places[words].is_room else ""
    if words in names.named and plain:
        roles["name"] = ""
    elif len(words) == 1 and stem(words[0]) in names.by_word and _GRAMMAR.isdisjoint(roles):
        roles["word"] = ""
    return roles


def _is_preposition(phrases: Phrases, index: int) -> bool:
    """Tell the "on" of "the light on the porch" from that of "the light on"."""
    before, noun = at(phrases, index - 1), after_articles(phrases, index + 1)
    leading = at(phrases, index - 2)
    opens = not leading.words or leading.has("and", "break", "filler", "ask", "wake", "aside")
    if before.has("again") or (
        before.has("verb") and (opens or not before.has("thing", "state", "effect"))
    ):
        return False
    if not noun.has(*NOUNS) or noun.has("adverb"):
        return False
    others = sum(phrase.has("effect", "state") for phrase in phrases) > 1
    if not any(
        p.has(*NOUNS, "everything", "pronoun", "aspect", "reading") for p in phrases[:index]
    ):
        # "On the porch, lights off" names a place, but "turn off/on the porch" is muddled.
        return noun.has("place") and others and not before.has("effect")
    if noun is phrases[index + 1]:
        # In "hall on kitchen off", what stands before is whole already.
        whole = before.has("place") or (before.has("name") and not before.has("thing"))
        return noun.has("place") and others and not whole
    return noun.has("place") or not before.has("and", "break")


def strip_courtesy(phrases: Phrases) -> list[Phrase]:
    """Without "please", and without a wake word at either end."""
    kept: list[Phrase] = []
    for index, phrase in enumerate(phrases):
        if not phrase.has("filler") or phrase.has("name") or _takes_back(phrases, index):
            kept.append(phrase)
    while kept and (kept[0].has("break") or _is_wake(kept[0], at(kept, 1))):
        del kept[0]
    while kept and (kept[-1].has("break") or _ends_in_a_call(kept)):
        del kept[-1]
    return kept


def _ends_in_a_call(phrases: Phrases) -> bool:
    """Whether the last word addresses the hub. In "turn on the office computer" it does not."""
    if not phrases[-1].has("wake") or phrases[-1].has(*NOUNS):
        return False
    before = phrases[:-1]
    if not before or before[-1].has("break") or not any(p.has("verb", "place") for p in before):
        return True
    said = ("thing", "name", "pronoun", "everything", "aspect", "reading", "wish", "plea")
    return any(p.has(*said) and not p.has("effect") for p in before[before[0].has("verb") :])


def _takes_back(phrases: Phrases, index: int) -> bool:
    if not phrases[index].has("hesitation") or at(phrases, index + 1).has("and"):
        return False
    return any(p.has(*NOUNS) and not p.has("wake") for p in phrases[:index])


def _is_wake(phrase: Phrase, following: Phrase) -> bool:
    if phrase.has("opener") and not phrase.has("name", "place"):
        return following.has("break", "ask", "aside", "feel")
    if not phrase.has("wake"):
        return False
    if phrase.has("gadget") and following.text in ("on", "off"):
        return False  # "computer off"
    opens = following.has("break", "ask", "want", "question", "verb") and not following.has(
        "effect"
    )
    return opens or not phrase.has(*NOUNS)
