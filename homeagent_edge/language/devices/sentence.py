"""A sentence of commands: where one clause ends and the next begins."""

from collections.abc import Sequence
from functools import cached_property

from ..names import Names
from ..phrases import NOUNS, Phrase, Phrases, at, find_phrases, strip_courtesy
from ..vocabulary import Words
from .changes import Change
from .clauses import Command, parse_clause, starts_with_verb
from .fades import with_fades
from .kind_verbs import with_verbs
from .wishes import parse_wish, with_remarks

MAX_PARTS = 12
_Segment = tuple[list[Phrase], list[Phrase]]
_AND = Phrase(("and",), {"and": ""})
_NAMING = ("name", "thing", "place")
_SHUTTING = {"turn", "switch", "shut", "close", "open", "cut", "stop", "kill"}
_IT = ("it", "them")
_CHANGING = ("effect", "level", "look", "unit", "to")


class Sentence(tuple[Phrase, ...]):
    """Phrases that are parsed only once, however often they are said."""

    @cached_property
    def roles(self) -> frozenset[str]:
        return frozenset(role for phrase in self for role in phrase.roles)

    @cached_property
    def commands(self) -> Sequence[Command] | None:
        return None if "barrier" in self.roles else parse_commands(self)


def phrases_in(words: Words, names: Names) -> list[Phrase]:
    return with_verbs(with_fades(_with_water(find_phrases(words, names))), names)


def _with_water(phrases: list[Phrase]) -> list[Phrase]:
    """ "The water" that is turned on or off is its valve, whatever else is named after water."""
    for index, phrase in enumerate(phrases):
        if phrase.words == ("water",) and not phrase.has("name"):
            following = at(phrases, index + 1)
            whole = at(phrases, index - 1).has("article") and (
                following.has("again") or not following.has(*NOUNS, "reading")
            )
            if whole and (following.has("state") or _SHUTTING & {p.words[0] for p in phrases}):
                heats = any(p.text in ("put", "pop", "stick", "boil", "get") for p in phrases)
                phrases[index] = phrase if heats else Phrase(phrase.words, {"thing": "valve"})
    return phrases


def parse_commands(phrases: Phrases, *, remarks: bool = True) -> list[Command] | None:
    """The commands of a sentence in order, or None unless every phrase has a part in one.

    In a rule there are no `remarks`: "and it's cold in here" would be a condition left out.
    """
    if not all(phrase.roles for phrase in phrases):
        return None
    commands: list[Command] = []
    wishes: list[Command] = []
    segments = _segments(strip_courtesy(phrases))
    if len(segments) > MAX_PARTS:
        return None
    for joints, body in segments:
        if any(joint.text == "because" for joint in joints) and not parse_wish(body):
            return None
    for clause in _clauses(segments):
        if wish := parse_wish(clause):
            wishes.append(wish)
        elif command := parse_clause(clause):
            commands.append(command)
        else:
            return None
    if wishes and not remarks:
        return None
    return with_remarks(commands, wishes)


def _segments(phrases: Phrases) -> list[_Segment]:
    """Runs between conjunctions and punctuation, each with the joints that came before it."""
    segments: list[_Segment] = [([], [])]
    for index, phrase in enumerate(phrases):
        joints, body = segments[-1]
        joins = phrase.has("and", "break")
        if phrase.has("except"):
            joins = joins and starts_with_verb(phrases[index + 1 :])
        elif phrase.has("too"):
            joins = joins and not at(phrases, index + 1).has("wish", "effect")
        if joins:
            joint = phrase.only("break" if phrase.has("break") else "and")
            if body:
                segments.append(([joint], []))
            else:
                joints.append(joint)
        elif phrase.has("aside"):
            segments.append(([], []))
        elif body and _starts_anew(body, phrases[index:]):
            segments.append(([], [phrase]))
        else:
            body.append(phrase.without("and"))
    return [
        (joints, body)
        for joints, body in segments
        if not all(p.has("ask") or p.roles.keys() == {"wake"} for p in body)
    ]


def _starts_anew(body: Phrases, rest: Phrases) -> bool:
    """Speech comes with no punctuation: "it's dark turn on the lights", "TV off fan on"."""
    phrase, last = rest[0], body[-1]
    if phrase.has("ask", "want", "plea", "setting", "feel"):
        return not last.has("ask", "want") and not (phrase.has("plea") and last.has("be"))
    if last.has("to", "article", "setting"):
        return False
    complained = any(p.has("wish", "plea", "setting") for p in body) and not starts_with_verb(body)
    if complained and phrase.has("verb") and not _is_switch(phrase) and _has_object(rest):
        return True  # "it's too bright dim the lights"
    if phrase.has("verb") and not phrase.has("effect", "state", "look", "aspect", "name", "place"):
        said = any(p.has("effect", "wish", "plea", "setting", "state") for p in body)
        return said and (not phrase.has(*NOUNS) or (phrase.text == "switch" and _has_object(rest)))
    terse = len(body) > 1 and not any(p.has("verb") and not p.has("effect", *NOUNS) for p in body)
    paired = terse and _is_switch(last) and _is_switch(rest[-1]) and body[-2].has(*_NAMING)
    return paired and phrase.has(*_NAMING)


def _is_switch(phrase: Phrase) -> bool:
    return phrase.roles.get("effect") in ("on", "off")


def _has_object(phrases: Phrases) -> bool:
    following = at(phrases, 1 + _is_switch(at(phrases, 1)))
    return following.has("pronoun", "article", "every", "everything")


def _clauses(segments: list[_Segment]) -> list[list[Phrase]]:
    clauses: list[list[Phrase]] = []
    for index, (joints, body) in enumerate(segments):
        following = segments[index + 1][1] if index + 1 < len(segments) else []
        if clauses and _continues(clauses[-1], body, following):
            clauses[-1] = _joined(clauses[-1], joints, body)
        else:
            clauses.append(body)
    return clauses


def _joined(clause: list[Phrase], joints: list[Phrase], body: list[Phrase]) -> list[Phrase]:
    if starts_with_verb(body) and not starts_with_verb(clause) and not body[0].has("effect"):
        # In "office, turn on the lamp", the room only says where.
        heading = not any(p.has("thing") or (p.has("name") and not p.has("place")) for p in clause)
        return body + clause if heading else body + joints + clause
    return clause + joints + body


def _changes(body: Phrases) -> bool:
    return any(p.has(*_CHANGING) and not p.has("name", "place") for p in body)


def _continues(clause: list[Phrase], body: list[Phrase], following: list[Phrase]) -> bool:
    """Whether `body` belongs to the clause before it."""
    if body[0].has("except", "leave"):
        return True
    if parse_wish(body) or parse_wish(clause) or (so_far := parse_clause(clause)) is None:
        return False
    if not so_far.change.is_complete:
        if not so_far.verb and starts_with_verb(body) and any(p.text in _IT for p in body):
            return False
        return not (so_far.verb and starts_with_verb(body) and not body[0].has("effect"))
    if starts_with_verb(body):
        return False
    if not _changes(body):
        # In "the TV on and the kitchen and hall lights off", the kitchen goes with the hall.
        leans_on = _changes(following) and not starts_with_verb(following)
        return not (leans_on and _changes(clause[-1:]))
    headless = bool(so_far.targets) and not so_far.targets[-1].says_what
    open_ended = so_far.change == Change(step=so_far.change.step, aspect=so_far.change.aspect)
    shares = (headless or open_ended) and not _changes(clause[-1:])
    return shares and parse_clause([*clause, _AND, *body]) is not None
