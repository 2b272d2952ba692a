"""Whether a fact or a sentence answers an English question.

Every word of the question must be accounted for. Likeness of meaning is not enough: "the car
key" is very like "the spare key", and a wrong answer is worse than none.
"""

import itertools
from typing import Literal, cast

from msgspec import Struct

from homeagent_edge.language.said import Said
from homeagent_edge.language.words import split

from . import facts, words
from .facts import NOTE, Fact
from .grammar import EN, by_spaces, has_time, mentions, starts_with_place
from .statements import LOCATION, head, is_first_person

Wanted = Literal["about", "place", "time", "number", "age", "anything", "whether"]

_LOOSE = frozenset(
    words.stems(
        "keep put leave left find located stored hidden now currently usually right exactly get"
        " got say said tell know whats wheres whens whos s"
    )
)
_ALIKE = [
    words.stems(group)
    for group in (
        "password passcode passphrase",
        "code combination pin",
        "wifi wireless wlan",
        "phone telephone mobile cell",
        "spare extra",
        "like love enjoy prefer",
        "hate dislike",
        "name called named",
        "mum mom mother",
        "dad father",
        "bin trash rubbish garbage",
        "tv television telly",
        "fridge refrigerator",
        "sofa couch",
        "torch flashlight",
        "bike bicycle",
        "allergic allergy allergies",
    )
]
_USUAL = {word: group[0] for group in _ALIKE for word in group}
_DEFINING = words.stems("quality name")


def meaning(text: str) -> set[str]:
    return {_USUAL.get(word, word) for word in words.stems(text)}


def _head(name: str) -> str:
    return _USUAL.get(head(name), head(name))


class Question(Struct, frozen=True):
    wanted: Wanted
    topic: str
    words: frozenset[str]
    thing: str = ""
    """In "where is the spare key", the word "key": the answer must be about a key."""
    mine: bool = False
    earlier: bool = False

    def match(self) -> str:
        """For the keyword index: any of its words, or of those that mean the same."""
        alike = [word for group in _ALIKE if group[0] in self.words for word in group]
        plain = [word for word in words.terms(self.topic) if words.stem(word) not in _LOOSE]
        return " OR ".join([*(f'"{w}"' for w in plain), *(f'"{w[:5]}"*' for w in alike)])


def read(text: str) -> Question:
    said = by_spaces(words.fold(text[:500]).rstrip("?.! "))
    said = said[EN.skip("before_question", said.words) :].trimmed(EN["after_question"])
    if (about := EN.first("about", said)) is not None:
        topic = about.get("topic", Said()).text
        return Question("about", topic, frozenset(meaning(topic)), mine=is_first_person(topic))
    if sort := EN.first("sort", said):  # "the filter is a 16x25" answers "what size is the filter"
        said = by_spaces(f"what is {sort['thing'].text}")
    wanted, start = EN.find("wanted", said.words) or ("anything", 0)
    rest = _without_earlier(said[start:])
    earlier = len(rest) < len(said) - start
    if wanted == "place" and EN.first("parked", rest) is not None:
        rest = by_spaces("is the car")
    thing = _thing(rest) if start and wanted != "whether" else ""
    asked = meaning(rest.text)
    mine = EN.holds(rest.words, "mine") and rest.words[:3] != ("how", "do", "i")
    if EN.holds(rest.words, "not_mine"):
        mine = mine and "my" in rest.words
    wording = frozenset(asked - _LOOSE or (asked if thing else ()))
    return Question(cast(Wanted, wanted), rest.text, wording, _head(thing), mine, earlier)


def _without_earlier(said: Said) -> Said:
    """ "The old code" is an earlier one, and "how old" asks for none."""
    taken = {at for _, start, end in EN.search("earlier", said.words) for at in range(start, end)}
    taken |= {at for at, word in enumerate(said.words[:-2]) if word == "old"}
    return said.pick(at for at in range(len(said)) if at not in taken)


def _thing(said: Said) -> str:
    """None is named in "what is Anna allergic to" or "when is the car due a service"."""
    if not (slots := EN.first("thing", said)) or "due" in (named := slots["thing"].words):
        return ""
    if EN.find("place", named) or EN.find("not_a_thing", named):
        return ""
    last = named[-1]
    is_verb = last[3:].endswith(("ed", "ing"))  # "bed" and "ring" are not
    is_link = EN.is_a((last,), "place") or EN.is_a((last,), "after_no_thing")
    return "" if is_verb or is_link else slots["thing"].text


def is_theirs(fact: Fact, speaker: str) -> bool:
    """Whether "my" may mean this fact's subject: it is the speaker's, or nobody's."""
    whose = fact.speaker or (fact.subject.partition("'s ")[0] if "'s " in fact.subject else "")
    whose = whose or (fact.subject if fact.subject_type == "person" else "")
    if not speaker:  # nobody knows who is at a shared speaker, and the reply names the teller
        return not whose or is_first_person(fact.sentence)
    return not whose or words.key(whose) == words.key(speaker)


def fit(question: Question, fact: Fact, speaker: str) -> int:
    """0 if the fact is no answer, 1 if it is one, 2 if it is about exactly the thing named."""
    if not question.words <= meaning(f"{fact.text} {fact.speaker}"):
        return 0
    if question.mine and not is_theirs(fact, speaker):
        return 0
    if question.wanted == "about":
        return 1
    if fact.relation == NOTE:
        return int(answers(question, fact.sentence, fact.speaker))
    relation = facts.relation_key(fact.relation)
    if not _has_wanted(question, fact, relation):
        return 0
    subject, value = meaning(fact.subject), meaning(fact.object)
    own = subject | meaning(relation) | {"new"}
    if question.mine:
        subject -= meaning(speaker)
    about_it = _head(fact.subject) in question.words or (question.mine and not subject)
    about_it |= fact.subject == "the household"
    backwards = question.wanted in ("anything", "whether") and bool(value & question.words)
    if question.thing:
        about_it &= question.words <= own and question.thing in (
            _head(fact.subject),
            _head(relation),
        )
        backwards &= question.words <= value and fact.relation not in (LOCATION, "quality")
    elif question.wanted != "whether" and meaning(fact.sentence) <= question.words:
        return 0
    exact = about_it and subject <= question.words
    if question.thing and question.wanted == "anything":
        # "Who is Anna?" is answered better by "Anna is my sister" than by her birthday.
        exact = backwards or (exact and meaning(relation) <= {*question.words, *_DEFINING})
    return 2 if exact else int(about_it or backwards)


def _has_wanted(question: Question, fact: Fact, relation: str) -> bool:
    if question.wanted == "place":
        named = any(part in relation for part in ("locat", "place", "address"))
        return named or EN.is_a(split(relation)[-1:], "place")
    if question.wanted == "time":
        about = f"{fact.subject} {relation}"
        return any(part in about for part in ("date", "time", "day")) or has_time(fact.object)
    told = f"{relation} {fact.object}" if question.wanted == "age" else fact.object
    return _has_clue(question, told)


def _has_clue(question: Question, text: str) -> bool:
    """Whether it holds the sort of thing that is asked for."""
    match question.wanted:
        case "place":
            said = split(text)
            ends = [end for _, _, end in EN.search("lies", said)]
            if question.thing:
                return any(starts_with_place(said[end:]) for end in ends)
            tails = (said[start:] for start in range(len(said)))
            return any(starts_with_place(tail) or tail[:2] == ("to", "the") for tail in tails)
        case "time":
            return has_time(text)
        case "number":
            return any(map(str.isdigit, text)) or mentions(text, "count")
        case "age":
            return mentions(text, "age")
    return True


def _is_no_noun(word: str) -> bool:
    """Followed by a noun, a word only describes something else: "the car key" is no car."""
    is_verb = word.endswith(("s", "ed")) and not word.endswith("ss")
    return is_verb or word in ("are", "should", "must", "can") or any(map(str.isdigit, word))


def answers(question: Question, sentence: str, heading: str = "") -> bool:
    """For plain text. Its `heading` may supply some of the question's words."""
    said = meaning(sentence)
    if not question.words & said or not question.words <= said | meaning(heading):
        return False
    if question.wanted in ("about", "whether"):
        return True
    if said <= question.words or not _has_clue(question, sentence):
        return False
    if not question.thing:
        return len(question.words) > 1 or not heading
    return any(
        _USUAL.get(words.stem(word), words.stem(word)) == question.thing
        and (
            not word.isalpha()
            or _is_no_noun(after)
            or (len(question.words) > 1 and (not after or after in words.FILLER))
        )
        for word, after in itertools.pairwise([*words.split(sentence), ""])
    )
