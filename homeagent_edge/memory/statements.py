"""How an English statement becomes facts. One that fits no template is kept whole, as a note."""

from collections.abc import Callable

from msgspec.structs import replace

from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.said import Said
from homeagent_edge.language.words import split

from . import words
from .facts import NOTE, Fact, is_single
from .grammar import EN, by_spaces, has_time, is_time, mentions, time_end
from .people import PERSON

LOCATION = "location"
_MAX_WORDS = 80
_MAX_SUBJECT = 8
_OF_PEOPLE = ("lives in", "works at", "likes", "not likes")
_SINGLE = ("lives in", "works at", "drives", "takes", "costs", "expires", "comes", "starts")


def is_first_person(sentence: str) -> bool:
    return mentions(sentence, "first_person")


def parse(text: str, speaker: str) -> list[Fact]:
    """`speaker` is who "I" is, or empty at a shared speaker. The facts lack owner and time."""
    said = by_spaces(text.replace("\u2019", "'"))
    for joints in ("any_joint", "clear_joint", "full_stop"):
        parts = [_statement(part, speaker) for part in _parts(said, joints)]
        if all(parts):
            return [part for part in parts if part]
    sentence = _sentence(said)
    named = speaker if is_first_person(sentence) else ""
    note = Fact("", sentence, NOTE, "", sentence, speaker=named)
    return [_statement(said, speaker) or note]


def _parts(said: Said, joints: str) -> list[Said]:
    cuts = [(start, end) for _, start, end in EN.search(joints, said.words) if end < len(said)]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(said)]
    return [said[start:end] for start, end in zip(starts, ends, strict=True)]


def _sentence(said: Said) -> str:
    return said.verbatim.removesuffix(".").removesuffix("\u3002").rstrip(";, ")


def _statement(said: Said, speaker: str) -> Fact | None:
    if len(said) > _MAX_WORDS or not (fact := _read(_plain(said))):
        return None
    subject, sentence = split(fact.subject), _sentence(said)
    if EN.find("pronoun", subject) or EN.is_a(subject, "pointing"):
        return None
    if not 0 < len(fact.subject.split()) <= _MAX_SUBJECT:
        return None
    teller = speaker if is_first_person(sentence) else ""
    return replace(fact, subject=_named(fact.subject, speaker), sentence=sentence, speaker=teller)


def _plain(said: Said) -> Said:
    """Without "actually" and "from now on", and with the "is" of "the key's in the shed"."""
    said = said.after(EN["opening"]).trimmed(EN["closing"])
    spelt = (
        "is" if word == "'s" and EN.find("after_is", said.words, index + 1) else word
        for index, word in enumerate(said.words)
    )
    said = Said(tuple(spelt), said.sources)
    if not (slots := EN.first("corrected", said)) or slots["wrong"].verbatim[-1:] not in (",", ";"):
        return said
    return slots["subject"] + Said(("is",), ((0, "is"),)) + slots["value"]


def _read(said: Said) -> Fact | None:
    for pattern, read in _READERS.items():
        for slots in EN.match(pattern, said):
            if all(part.words and _FITS.get(name, bool)(part) for name, part in slots.items()):
                fact = read(slots)
                opposite = f"not {fact.relation}".removeprefix("not not ")
                return replace(fact, relation=opposite, single=False) if "not" in slots else fact
    return None


def _noun(said: Said) -> str:
    """Without a verb that is joined to it, as in "I'm" and "the key's in the shed"."""
    text = said.verbatim.rstrip(",")
    rest, _, ending = text.rpartition("'")
    return rest if rest and ending in ("s", "m", "re", "ve") and said.words[-1] != "'s" else text


def _named(subject: str, speaker: str) -> str:
    first, _, rest = subject.partition(" ")
    if subject.lower() in ("i", "we"):
        return speaker if speaker and subject.lower() == "i" else "the household"
    if rest and first.lower() == "my" and speaker:
        return f"{speaker}'s {rest}"
    return rest if rest and first.lower() in ("my", "the", "our") else subject


def _is_name(text: str) -> bool:
    fits = text[:1].isalpha() and all(c.isalnum() or c in " .-_" for c in text)
    return fits and len(text.split()) <= 2 and not EN.find("not_a_name", split(text))


def _is_full_name(said: Said) -> bool:
    first, *others = _noun(said).split()
    fits = _is_name(first) and not EN.find("place", said.words) and said.words[0] != "not"
    return fits and len(others) <= 2 and all(name[0].isupper() for name in others)


def _fact(
    subject: str, relation: str, value: str, single: bool, of: str = "", to: str = ""
) -> Fact:
    return Fact("", subject, relation, value, "", 0, single, 1, of, to)


def _person(name: str) -> str:
    return PERSON if _is_name(name) else ""


def _subject(slots: Slots) -> str:
    said = slots.get("subject") or slots.get("own") or slots.get("thing")
    return _noun(said) if said else "the car"  # "I parked on level 3"


def _placed(slots: Slots) -> Fact:
    where = slots.get("where") or slots["to"]
    after = EN.skip("place", where.words) or int(where.words[0] == "to")
    if is_time(split(where.verbatim), after):
        return _is(_subject(slots), _sentence(where))
    place = where[EN.skip("before_place", where.words, after) :] or where
    return _fact(_subject(slots), LOCATION, _sentence(place), True, "", "place")


def _tie(slots: Slots) -> Fact:
    whose = _noun(slots["whose"]).removesuffix("'s")
    whose = {"my": "I", "our": "we"}.get(whose.lower(), whose)
    tie, name = " ".join(slots["tie"].words), slots.get("name") or slots["proper"]
    single = is_single(tie) and slots.typed["tie"] == "one"
    return _fact(whose, tie, _noun(name).removesuffix("."), single, _person(whose), PERSON)


def _is(subject: str, value: str) -> Fact:
    has_one_value = mentions(subject, "has_one_value")
    said = by_spaces(subject)
    if has_one_value and (new := EN.first("new", said)):  # but "the new car" is another car
        said = said[: len(said) - len(new["rest"]) - 1] + new["rest"]
        subject = said.verbatim
    if (owned := EN.first("owned", said)) and EN.holds(owned["part"].words, "personal"):
        whose = _noun(owned["owner"]) if "owner" in owned else "I"
        return _fact(whose, owned["part"].verbatim.lower(), value, True, _person(whose))
    years, _, unit = value.partition(" ")
    own_age = not unit and subject.lower() == "i"
    if years.isdigit() and (own_age or unit in ("year old", "years old")):
        return _fact(subject, "age", value, True, _person(subject))
    # "The car is electric" does not undo "the car is red", but a new password undoes the old.
    exact = any(c.isdigit() or c.isupper() for c in value) or has_time(value)
    single = has_one_value or (exact and not value.startswith(("a ", "an ")))
    return _fact(subject, "is" if single else "quality", value, single)


def _does(slots: Slots) -> Fact:
    subject, relation, value = _subject(slots), slots.typed["relation"], _sentence(slots["value"])
    if "moved" in slots["relation"].words and time_end(split(value)):
        return _is(subject, f"on {value}")
    single = relation in _SINGLE and not (relation == "takes" and _is_name(subject))
    return _fact(subject, relation, value, single, _person(subject) * (relation in _OF_PEOPLE))


def _allergic(slots: Slots) -> Fact:
    subject = _subject(slots)
    return _fact(subject, "allergic to", _sentence(slots["value"]), False, _person(subject))


_READERS: dict[str, Callable[[Slots], Fact]] = {
    "put": _placed,
    "tie": _tie,
    "called": lambda slots: _fact(_subject(slots), "name", _sentence(slots["value"]), True),
    "allergic": _allergic,
    "lies": _placed,
    "goes_out": lambda slots: _fact(_subject(slots), "goes out", _sentence(slots["when"]), True),
    "is": lambda slots: _is(_subject(slots), _sentence(slots["value"])),
    "does": _does,
}
"""By the name of a pattern, in the order in which they are tried."""
_FITS: dict[str, Callable[[Said], object]] = {
    "who": lambda said: len(said) == 1,
    "own": lambda said: EN.find("own", said.words),
    "thing": lambda said: EN.find("own", said.words) and not EN.find("kin", said.words, 1),
    "where": lambda said: (
        0 < EN.skip("place", said.words) < len(said) or EN.is_a(said.words, "roomless")
    ),
    "to": lambda said: said.words[0] == "to" and len(said) > 1,
    "when": lambda said: said.words[0] in ("on", "every") and len(said) > 1,
    "whose": lambda said: said.words in (("my",), ("our",)) or said.words[-1] == "'s",
    "name": _is_full_name,
    "proper": lambda said: _is_full_name(said) and said.verbatim[0].isupper(),
}
"""What a slot of each name must hold."""


def head(name: str) -> str:
    """The word that says what a thing is: "key" in "the spare key for the shed"."""
    said = by_spaces(name)
    end = next((start for _, start, _ in EN.search("after_head", said.words) if start), len(said))
    return (words.stems(said[:end].verbatim) or [""])[-1]
