"""Whether a fact or a sentence answers an English question.

Every word of the question must be accounted for. Likeness of meaning is not enough: "the car
key" is very like "the spare key", and a wrong answer is worse than none.
"""

import itertools
import re
from typing import Literal

from msgspec import Struct

from . import facts, words
from .facts import NOTE, Fact
from .periods import TIME_WORDS
from .statements import LOCATION, PLACE, head, is_first_person

Wanted = Literal["about", "place", "time", "number", "age", "anything", "whether"]

_LEAD = re.compile(r"^(?:do you )?(?:(?:tell|remind) me|know|remember|recall|any idea)? ?")
_ABOUT = re.compile(
    r"(?:what (?:else )?(?:do you (?:know|remember)|(?:did|have) (?:i|we) (?:tell|told|say|said)"
    r"(?: you)?|can you tell me) |anything |everything |what you know )?about (.+)"
    r"|what do you (?:know|remember)()"
)
_KINDS: tuple[tuple[str, Wanted], ...] = (
    (r"where(?:abouts)?\b|(?:in )?(?:which|what) (?:room|place)\b", "place"),
    (r"when\b|(?:at |on )?(?:what|which) (?:time|day|date|month|year)s?\b|how often\b", "time"),
    (r"how (?:many|much|old|long|big|tall|far)\b", "number"),
    (r"(?:is|are|was|were|do|does|did|has|have|can|am)\b", "whether"),
)
_OF_WHAT_SORT = re.compile(
    r"^(?:what|which) (?:size|kind|type|sort|model|make|brand) (?:(?:is|are) (.+)|(.+) (?:is|are))$"
)
_BE = r"(?:'s|'re|s| is| are| was| were)"
_NAMED_THING = re.compile(rf"{_BE} (?!(?:{PLACE}|do|does|did|can|should|to|i|we|allergic)\b)(.+)")
_EARLIER = re.compile(r"\b(?:before|previous(?:ly)?|used? to(?: be)?|old(?= \w+ \w))\b")
_LOOSE = frozenset(
    words.stems(
        "keep put leave left find located stored hidden now currently usually right exactly get"
        " got say said tell know whats wheres whos s"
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
# Followed by a noun, a word only describes something else: "the car key" is no car.
_NO_NOUN = re.compile(r"is|are|should|must|can|.*[^s]s|.*ed|.*\d.*")
_DEFINING = words.stems("quality name")
_AGE = re.compile(r"\bage\b|\bborn\b|s? old\b")
_A_PLACE = rf"(?:{PLACE}|upstairs|downstairs)\b(?! (?:the )?{TIME_WORDS.pattern})"
_PLACE_WORDS = re.compile(rf"\b{_A_PLACE}|\bto the\b", re.I)
_LIES = re.compile(
    r"\b(?:is|are|sits?|lies?|lives?|hangs?|stands?|go(?:es)?|found|located|kept|stored|fitted"
    rf"|mounted|left|put|hidden)(?: just| right| still| now)? {_A_PLACE}",
    re.I,
)
_PLACE_RELATION = re.compile(rf"locat|place|address|\b(?:{PLACE})$")
_NUMBER = re.compile(r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve)\b", re.I)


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
    text = _LEAD.sub("", " ".join(words.fold(text[:500]).split()).rstrip("?.! "))
    text = re.sub(r",? (?:please|again|right now)$", "", text)
    if about := _ABOUT.fullmatch(text):
        topic = about[1] or ""
        return Question("about", topic, frozenset(meaning(topic)), mine=is_first_person(topic))
    wanted: Wanted = "anything"
    # "The filter is a 16x25" answers "what size is the filter".
    text = _OF_WHAT_SORT.sub(lambda found: f"what is {found[1] or found[2]}", text)
    opening = re.match(r"(?:what|who|which)(?=s?\b)", text)
    for pattern, kind in _KINDS:
        if found := re.match(pattern.replace(r"\b", r"(?=s?\b)"), text):
            wanted, opening = kind, found
            break
    topic = text[opening.end() :] if opening else text
    earlier = bool(_EARLIER.search(topic))
    topic = _EARLIER.sub("", topic)
    if wanted == "place" and re.fullmatch(r" (?:did|have) (?:i|we) park(?:ed)?", topic):
        topic = " is the car"
    thing = _NAMED_THING.fullmatch(topic) if opening and wanted != "whether" else None
    if text.startswith("how old"):
        wanted = "age"
    # In "what is Anna allergic to" and "what is the dog called", the last word is no thing.
    if thing and re.search(rf"(?:\b(?:{PLACE}|to|for|of|due|kept)|[a-z]{{3}}(?:ed|ing))$", topic):
        thing = None
    if " due " in topic:  # "when is the car due a service" is about the car
        thing = None
    asked = meaning(topic)
    mine = bool(re.search(r"\b(?:my|mine|am i)\b|\bdo i (?!keep|put|find|get)", topic))
    mine &= not topic.startswith("how do i")
    return Question(
        wanted,
        topic.strip(),
        frozenset(asked - _LOOSE or (asked if thing else ())),
        _head(thing[1]) if thing else "",
        mine,
        earlier,
    )


def is_theirs(fact: Fact, speaker: str) -> bool:
    """Whether "my" may mean this fact's subject: it is the speaker's, or nobody's."""
    whose = fact.speaker or next(iter(re.findall(r"^(.+?)'s ", fact.subject)), "")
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
        return bool(_PLACE_RELATION.search(relation))
    if question.wanted == "time":
        timed = re.search("birthday|date|time|day", f"{fact.subject} {relation}")
        return bool(timed or TIME_WORDS.search(fact.object) or re.match(r"at \d", fact.object))
    if question.wanted == "age":
        return bool(_AGE.search(f"{relation} {fact.object}"))
    return question.wanted != "number" or bool(_NUMBER.search(fact.object))


def answers(question: Question, sentence: str, heading: str = "") -> bool:
    """For plain text. Its `heading` may supply some of the question's words."""
    said = meaning(sentence)
    if not question.words & said or not question.words <= said | meaning(heading):
        return False
    if question.wanted in ("about", "whether"):
        return True
    place = _LIES if question.thing else _PLACE_WORDS
    clue = {"place": place, "time": TIME_WORDS, "number": _NUMBER, "age": _AGE}.get(question.wanted)
    if said <= question.words or (clue and not clue.search(sentence)):
        return False
    if not question.thing:
        return len(question.words) > 1 or not heading
    return any(
        _USUAL.get(words.stem(word), words.stem(word)) == question.thing
        and (
            not word.isalpha()
            or _NO_NOUN.fullmatch(after)
            or (len(question.words) > 1 and (not after or after in words.FILLER))
        )
        for word, after in itertools.pairwise([*words.split(sentence), ""])
    )
