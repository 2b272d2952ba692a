"""Sentence templates in hassil's syntax, and fitting words to them.

`(a|b)` is a choice, `[a]` is optional, `(a;b)` is in any order, and `<name>` is a class of words.
`{slot}` is free text, unless a type of that name exists; `{type:slot}` names the two apart, and
there the type may be a class.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import permutations

from msgspec import Struct

from homeagent_edge.sdk import InvalidError

from .vocabulary import Words, vocabulary
from .words import BREAKS, split

MAX_WAYS = 300
MAX_IN_ANY_ORDER = 4
MAX_DEPTH = 10
_PART = re.compile(r"<\w+>|\{\w+(?::\w+)?\}|[()\[\]|;]|[^()\[\]|;<>{}]+|.")
_ENDING = re.compile(r"(\w+)(?:\[(\w+(?:\|\w+)*)\]|\((\w+(?:\|\w+)+)\))")
_CLOSERS = {"(": ")", "[": "]"}

Choices = Mapping[str, list[tuple[Words, str]]]
"""A class of words. By first word, longest first: its phrases and their meanings."""


class Class(Struct, frozen=True):
    name: str
    choices: Choices


class Slot(Struct, frozen=True):
    name: str
    type: str
    """Empty for free text, and `<name>` for a class of words."""


class ClassSlot(Struct, frozen=True):
    """A slot whose value is the meaning of a phrase of a class."""

    slot: Slot
    choices: Choices


class Choice(Struct, frozen=True):
    options: tuple["Sequence", ...]


Part = str | Class | ClassSlot | Slot | Choice
Sequence = tuple[Part, ...]
Filled = tuple[tuple[Slot, int, int, object], ...]
"""Each slot that was said, with its start, its end and its value."""
ReadSlot = Callable[[str, int], Iterable[tuple[object, int]]]
"""Given a type and a start: each value that begins there, with its end."""
Check = Callable[[], None]
"""Called all through a match, which it can end by raising."""


def _no_types(kind: str, start: int) -> Iterable[tuple[object, int]]:
    return ()


class Template:
    def __init__(
        self, text: str, classes: Mapping[str, Choices], types: Container[str] = ()
    ) -> None:
        self.text = text
        self.parts = parse(text, classes, types)
        self.needs = sorted(filter(None, map(_openers, self.parts)), key=len)
        """For each part that must be said, the words that it can start with."""

    def words(self) -> set[str]:
        """Those that it has outside any class."""
        return {part for part in leaves(self.parts) if isinstance(part, str)}

    def may_fit(self, words: Words) -> bool:
        for needed in self.needs:  # noqa: SIM110  # a hot call, and a loop is quickest
            if needed.isdisjoint(words):
                return False
        return True

    def fit(
        self, words: Words, read: ReadSlot = _no_types, check: Check | None = None
    ) -> list[Filled]:
        """Each way in which all of the words fit, with early slots shortest first."""
        if not self.may_fit(words):
            return []
        ways = _follow(self.parts, [(0, ())], words, read, check, last=True)
        return [filled for end, filled in ways if end == len(words)]


def leaves(parts: Sequence) -> Iterator[str | Class | ClassSlot | Slot]:
    for part in parts:
        if isinstance(part, Choice):
            yield from (leaf for option in part.options for leaf in leaves(option))
        else:
            yield part


def expand(phrase: str) -> list[Words]:
    """Each wording of a phrase that has no slot or class."""
    if "(" not in phrase and "[" not in phrase:
        return [_words(phrase)]
    return _wordings(parse(phrase, {}, ()))


def _wordings(parts: Sequence) -> list[Words]:
    found: list[Words] = [()]
    for part in parts:
        options = part.options if isinstance(part, Choice) else None
        ends = [end for one in options for end in _wordings(one)] if options else [(str(part),)]
        found = [start + end for start in found for end in ends]
    return found


def _words(text: str) -> Words:
    """As `split` gives them, which most words need not go through."""
    contractions = vocabulary().contractions
    words: list[str] = []
    for word in text.split():
        plain = word.isascii() and word.isalpha() and word not in contractions
        words += [word.lower()] if plain or word == "'s" else split(word)
    return tuple(words)


def parse(
    text: str,
    classes: Mapping[str, Choices],
    types: Container[str],
    words: Callable[[str], Iterable[str]] = _words,
) -> Sequence:
    return _Parser(text, classes, types, words).whole()


class _Parser:
    def __init__(
        self,
        text: str,
        classes: Mapping[str, Choices],
        types: Container[str],
        words: Callable[[str], Iterable[str]],
    ) -> None:
        self._text, self._classes, self._types, self._words = text, classes, types, words
        self._rest: Iterator[str] = iter(_PART.findall(_ENDING.sub(_with_endings, text)))

    def whole(self) -> Sequence:
        options = self._options("", 0)
        return options[0] if len(options) == 1 else (Choice(options),)

    def _options(self, closer: str, depth: int) -> tuple[Sequence, ...]:
        if depth > MAX_DEPTH:
            raise self._error(f"is nested more than {MAX_DEPTH} deep")
        options: list[list[Part]] = [[]]
        joints = set()
        for token in self._rest:
            if token == closer:
                break
            if token in "|;":
                joints.add(token)
                options.append([])
            else:
                options[-1] += self._parts(token, depth)
        else:
            if closer:
                raise self._error(f"lacks a {closer}")
        if ";" not in joints:
            return tuple(map(tuple, options))
        if "|" in joints or len(options) > MAX_IN_ANY_ORDER:
            raise self._error(f"may put at most {MAX_IN_ANY_ORDER} parts in any order, with no |")
        return tuple(tuple(p for part in order for p in part) for order in permutations(options))

    def _parts(self, token: str, depth: int) -> Sequence:
        if token in _CLOSERS:
            options = self._options(_CLOSERS[token], depth + 1)
            return (Choice((*options, ()) if token == "[" else options),)
        if token in ")]<>{}":
            raise self._error(f"has a stray {token}")
        if token[0] == "{":
            kind, _, name = token[1:-1].rpartition(":")
            if (kind or name) in self._types:
                return (Slot(name, kind or name),)
            if kind and kind not in self._classes:
                raise self._error(f"has a slot of the unknown type {kind}")
            return (
                ClassSlot(Slot(name, f"<{kind}>"), self._classes[kind]) if kind else Slot(name, ""),
            )
        if token[0] == "<":
            if token[1:-1] not in self._classes:
                raise self._error(f"has the unknown class {token}")
            return (Class(token, self._classes[token[1:-1]]),)
        return tuple(word for word in self._words(token) if word not in BREAKS)

    def _error(self, problem: str) -> InvalidError:
        return InvalidError(f"the sentence “{self._text[:100]}” {problem}")


def _with_endings(found: re.Match[str]) -> str:
    """As in `light[s]`."""
    stem, optional, required = found.groups()
    endings = (f"|{optional}" if optional else required).split("|")
    return f"({'|'.join(stem + ending for ending in endings)})"


def _openers(part: Part) -> frozenset[str]:
    """Empty if it need not be said, or may start with any word."""
    if isinstance(part, Choice):
        each = [max(map(_openers, option), key=bool, default=None) for option in part.options]
        return frozenset().union(*filter(None, each)) if all(each) else frozenset()
    if isinstance(part, Class | ClassSlot):
        return frozenset(part.choices)
    return frozenset([part] if isinstance(part, str) else ())


_Ways = list[tuple[int, Filled]]


def _follow(
    parts: Sequence, ways: _Ways, words: Words, read: ReadSlot, check: Check | None, *, last: bool
) -> _Ways:
    if check:
        check()
    for number, part in enumerate(parts, 1):
        final = last and number == len(parts)
        if isinstance(part, Choice):
            ways = [
                further
                for way in ways
                for option in part.options
                for further in _follow(option, [way], words, read, check, last=final)
            ]
        else:
            ways = [further for way in ways for further in _step(part, way, words, read, final)]
        if not (ways := ways[:MAX_WAYS]):
            break
    return ways


def _step(
    part: str | Class | ClassSlot | Slot,
    way: tuple[int, Filled],
    words: Words,
    read: ReadSlot,
    final: bool,
) -> _Ways:
    start, filled = way
    while start < len(words) and words[start] in BREAKS:
        start += 1
    if start == len(words):
        return []
    if isinstance(part, str):
        return [(start + 1, filled)] if words[start] == part else []
    if isinstance(part, Class):
        return [(end, filled) for _, end in phrases_at(part.choices, words, start)]
    if isinstance(part, ClassSlot):
        meant = phrases_at(part.choices, words, start)
        return [(end, (*filled, (part.slot, start, end, meaning))) for meaning, end in meant]
    ends = range(len(words) if final else start + 1, len(words) + 1)
    values = read(part.type, start) if part.type else ((None, end) for end in ends)
    return [(end, (*filled, (part, start, end, value))) for value, end in values]


def phrases_at(choices: Choices, words: Words, start: int) -> list[tuple[str, int]]:
    """The meaning and the end of each phrase of a class that starts here, longest first."""
    return [
        (meaning, start + len(run))
        for run, meaning in (choices.get(words[start], ()) if start < len(words) else ())
        if words[start : start + len(run)] == run
    ]
