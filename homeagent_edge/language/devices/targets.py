"""Phrases that say which devices are meant."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ..names import head
from ..phrases import NOUNS, Phrase, Phrases, after_articles, at
from ..vocabulary import Words, vocabulary

_WHERE = ("here", "room", "everywhere")
_FLAGS = ("here", "everywhere", "everything", "every", "both", "a")


class Target(Struct, frozen=True):
    """A description that a device must fit in every part. Nothing is looked up yet."""

    name: Words = ()
    words: Words = ()
    """Parts of a name."""
    things: tuple[tuple[str, Words], ...] = ()
    """Each noun's meaning and its words; the last is what the device is."""
    places: tuple[Words, ...] = ()
    flags: frozenset[str] = frozenset()
    """Of `here`, `everywhere`, `everything`, `every`, `both`, `a`, `plural` and `pronoun`, and
    `ambient` for an "it" that may be the room. `outdoors` and `storey` are for "outside" and
    "upstairs" in a home that has no place of that name."""
    excepted: tuple["Target", ...] = ()
    ids: tuple[str, ...] = ()
    """Set once the devices are settled, by an answer or by what "it" means."""

    def has(self, *flags: str) -> bool:
        return not self.flags.isdisjoint(flags)

    @property
    def says_what(self) -> bool:
        return bool(self.name or self.words or self.things or self.ids or self.has("everything"))

    @property
    def says_where(self) -> bool:
        return bool(self.places) or self.has("here", "everywhere")

    @property
    def thing(self) -> str:
        return self.things[-1][0] if self.things else head(self.name, vocabulary())

    def of(self, thing: str, *, plural: bool = True) -> "Target":
        """This place or partial name, with a noun that was left unsaid."""
        flags = self.flags | {"plural"} if plural else self.flags
        return replace(self, things=((thing, ()),), flags=flags)

    def placed_like(self, other: "Target") -> "Target":
        flags = self.flags | (other.flags & {"here", "everywhere"})
        return replace(self, places=other.places, flags=flags)


def is_target(phrase: Phrase) -> bool:
    return phrase.has(*NOUNS, *_WHERE, "everything", "pronoun", "storey", "outdoors", "main")


def parse_target(phrases: Phrases) -> Target | None:
    """One description, or None unless every phrase has a part in it."""
    name: Words = ()
    words: list[str] = []
    things: list[tuple[str, Words]] = []
    places: list[Words] = []
    flags: set[str] = set()
    for index, phrase in enumerate(phrases):
        match _role(phrases, index):
            case None:
                return None
            case "name" if name:
                return None
            case "name":
                name = phrase.words
            case "thing":
                things.append((phrase.roles["thing"], phrase.words))
                flags |= {"plural"} & phrase.roles.keys()
            case "place":
                places.append(phrase.words)
            case "word":
                words += phrase.words
            case "pronoun":
                flags |= {"pronoun", "plural"} & phrase.roles.keys()
            case str(flag) if flag:
                flags.add(flag)
    flags |= {"everywhere"} if "outdoors" in flags and not places else set()
    target = Target(name, tuple(words), tuple(things), tuple(places), frozenset(flags))
    return replace(target, flags=target.flags - {"pronoun"}) if target.says_what else target


def _role(phrases: Phrases, index: int) -> str | None:
    """What one phrase adds to a description: "" for nothing, None if it does not belong."""
    phrase, before, following = phrases[index], at(phrases, index - 1), at(phrases, index + 1)
    if phrase.has("place"):
        alone = phrase.has("name") and not any(p.has("thing") for p in phrases)
        return "name" if alone and not any(p.has("preposition") for p in phrases) else "place"
    if phrase.has("preposition"):
        return "" if is_target(after_articles(phrases, index + 1)) else None
    if phrase.has("room"):
        # "The TV room" is a room that this home does not have.
        elsewhere = before.has(*NOUNS) or before.text in ("that", "their", "your")
        return "" if before.has("place") else None if elsewhere else "here"
    if phrase.has("article") and following.words and not following.has("preposition", "here"):
        return "" if not (following.has("every") and phrase.has("pronoun")) else "pronoun"
    if phrase.has("possessive", "one") and before.has(*NOUNS, "pronoun", "room"):
        return "word" if phrase.has("word") and before.has("thing") and phrase.has("one") else ""
    if phrase.has("number"):
        return "word" if phrase.has("word") and before.has(*NOUNS) else None
    if phrase.has("a") and not following.words:
        return None
    if phrase.has("main") and following.roles.get("thing") == "light" and not phrase.has("name"):
        return "word"
    if phrase.has("outdoors") and not phrase.has(*NOUNS):
        return "outdoors" if any(p.roles.get("thing") == "light" for p in phrases) else None
    in_a_room = following.has("place") or (following.has("name") and len(following.words) > 1)
    if phrase.has("storey") and in_a_room and not phrase.has(*NOUNS):
        return "storey"
    return next((r for r in ("thing", *_FLAGS, "pronoun", "name", "word") if phrase.has(r)), None)


def parse_targets(phrases: Phrases) -> tuple[Target, ...] | None:
    """A list such as "the kitchen and hall lights except the lamp"."""
    cut = next((i for i, p in enumerate(phrases) if p.has("except", "leave")), len(phrases))
    targets = _parse_list(phrases[:cut])
    if targets is None or cut == len(phrases):
        return targets
    # "The one in the hall" is of the sort that was just named.
    noun = next((p for p in reversed(phrases[:cut]) if p.has("thing")), None)
    rest = [
        noun if noun and p.has("one") and phrases[index].has("article") else p
        for index, p in enumerate(phrases[cut + 1 :], cut)
    ]
    excepted = _parse_list(rest, share=False)
    if not excepted or not all(t.says_what or t.says_where or t.has("pronoun") for t in excepted):
        return None
    if phrases[cut].words[0] == "all":
        targets = tuple(replace(t, flags=t.flags | {"every"}) for t in targets or [Target()])
    return tuple(replace(target, excepted=excepted) for target in targets) or None


def _pieces(phrases: Phrases) -> Iterator[tuple[bool, list[Phrase]]]:
    """Runs between "and" and commas, each with whether only a comma came before it."""
    piece: list[Phrase] = []
    comma = True
    for index, phrase in enumerate(phrases):
        if piece and _is_next_item(phrases, index):
            yield comma, piece
            piece, comma = [], False
        if not phrase.has("and", "break"):
            piece.append(phrase)
            continue
        if piece:
            yield comma, piece
            piece, comma = [], True
        comma = comma and phrase.has("break")
    if piece:
        yield comma, piece


def _is_next_item(phrases: Phrases, index: int) -> bool:
    """Spoken lists have no commas: "the kettle the TV and ...", "the hall porch and ..."."""
    phrase, before = phrases[index], at(phrases, index - 1)
    if not any(p.text == "and" for p in phrases[index:]):
        return False
    if phrase.roles.get("place") == before.roles.get("place") == "room":
        return at(phrases, index + 1).has("and", "place")
    return before.has("name", "thing") and (
        phrase.text == "the"
        or (phrase.has("name") and before.has("name") and not phrase.has("thing", "place"))
    )


def _parse_list(phrases: Phrases, *, share: bool = True) -> tuple[Target, ...] | None:
    pieces: list[list[Phrase]] = []
    targets: list[Target] = []
    for comma, piece in _pieces(phrases):
        if (target := parse_target(piece)) is None:
            return None
        if share and comma and targets and _completes(targets[-1], target):
            piece = pieces.pop() + piece
            targets.pop()
            if (target := parse_target(piece)) is None:
                return None
        pieces.append(piece)
        targets.append(target)
    if len(targets) == 2 and pieces[0][0].has("both") and not targets[0].has("plural"):
        targets[0] = replace(targets[0], flags=targets[0].flags - {"both"})  # "both A and B"
    if share:
        _share_places(targets, pieces)
    # A room among exceptions is spared whole: in doubt, less is changed.
    return tuple(_with_noun(targets, i) if share or t.words else t for i, t in enumerate(targets))


def _completes(first: Target, second: Target) -> bool:
    """Whether two pieces are one description, as "the lights, in the kitchen" is."""
    return any(
        a.says_where and not a.says_what and b.things and not b.says_where
        for a, b in ((first, second), (second, first))
    )


def _share_places(targets: list[Target], pieces: list[list[Phrase]]) -> None:
    """As in "the lamp and fan in the office", and "the office lamp and fan"."""
    for index, target in enumerate(targets):
        if not target.things or target.says_where or target.name or target.has("every"):
            continue
        called = pieces[index][-1].has("name")
        last = targets[-1]
        if last.says_what and any(p.has("preposition", "here", "adverb") for p in pieces[-1]):
            targets[index] = target.placed_like(last)
        elif index and not called and not pieces[index][0].has("article"):
            before = targets[index - 1]
            targets[index] = target.placed_like(before)
            if not before.places and len(before.name) > 1 and before.thing:
                targets[index] = replace(target, words=before.name[:-1] + target.words)


def _with_noun(targets: list[Target], index: int) -> Target:
    """As in "the kitchen and hall lights": a place or part of a name borrows the next noun."""
    target = targets[index]
    if target.things or target.name or not (target.words or target.says_where):
        return target
    following = targets[index + 1 :]
    for other in following if target.words else (*following, *reversed(targets[:index])):
        if other.has("everything") and not target.words:
            return replace(target, flags=target.flags | {"everything"})
        if other.thing and (other.says_where or other.words or other.name):
            return target.of(other.thing, plural=not target.words)
    return target
