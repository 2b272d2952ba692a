"""The grammar file: classes of words, tables of meanings, and frames made of both."""

import functools
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from ..vocabulary import Words
from ..words import BREAKS

if TYPE_CHECKING:
    from .said import Said

_MAX_READINGS = 300
Slots = dict[str, "Said"]
_Choices = dict[str, list[tuple[Words, str]]]
"""By first word, longest first: phrases and their meanings."""


class _Part(Struct, frozen=True):
    slot: str
    choices: _Choices
    optional: bool


class Grammar:
    def __init__(self, data: dict[str, Any], idioms: dict[str, list[str]]) -> None:
        self._tables = {name: _choices({"": listed}) for name, listed in data.pop("words").items()}
        self._tables["joint"][","] = [((",",), "")]
        frames = data.pop("frames") | idioms
        self._tables |= {name: _choices(table) for name, table in data.items()}
        self._frames = {
            name: [self._frame(frame) for frame in listed] for name, listed in frames.items()
        }
        self._idioms: dict[str, set[tuple[int, str]]] = {}
        """By a word that they need. Long words are rare ones, so few idioms are ever tried."""
        for idiom in enumerate(idioms):
            for _, needed in self._frames[idiom[1]]:
                for word in max(needed, key=lambda words: min(map(len, words))):
                    self._idioms.setdefault(word, set()).add(idiom)
        tables = [*self._tables.values()]
        tables += [part.choices for each in self._frames.values() for f, _ in each for part in f]
        self.words = {w for t in tables for found in t.values() for run, _ in found for w in run}
        self.correctable = set(self._tables["correctable"])

    def _frame(self, text: str) -> tuple[list[_Part], list[frozenset[str]]]:
        """Its parts, and for each that must be there, the words that it can start with."""
        parts = [self._part(part) for part in text.split()]
        return parts, [
            frozenset(part.choices) for part in parts if part.choices and not part.optional
        ]

    def _part(self, text: str) -> _Part:
        name = text.removesuffix("?")
        if name.startswith("{"):
            slot, _, kind = name[1:-1].partition(":")
            return _Part(slot, self._tables[kind] if kind else {}, name != text)
        choices = self._tables[name[1:-1]] if name[0] == "<" else _choices({"": name}, "|")
        return _Part("", choices, name != text)

    def find(self, kind: str, words: Words, start: int = 0) -> tuple[str, int] | None:
        """The meaning and the end of the longest phrase of this class at `start`."""
        if start < len(words) and (runs := self._tables[kind].get(words[start])):
            for run, meaning in runs:
                if words[start : start + len(run)] == run:
                    return meaning, start + len(run)
        return None

    def idioms(self, words: Words) -> list[str]:
        """The plain wordings whose frames may fit, in the order of the file."""
        found = {idiom for word in words for idiom in self._idioms.get(word, ())}
        return [plain for _, plain in sorted(found)]

    def openers(self, kind: str) -> Collection[str]:
        return self._tables[kind]

    def skip(self, kind: str, words: Words, start: int = 0) -> int:
        found = self.find(kind, words, start)
        return found[1] if found else start

    def is_a(self, words: Words, kind: str) -> bool:
        return bool(words) and self.skip(kind, words) == len(words)

    def search(self, kind: str, words: Words) -> Iterator[tuple[str, int, int]]:
        """The meaning, start and end of each phrase of this class."""
        end = 0
        for start, word in enumerate(words):
            fits = start >= end and word in self._tables[kind]
            if fits and (found := self.find(kind, words, start)):
                meaning, end = found
                yield meaning, start, end

    def holds(self, words: Words, kind: str) -> bool:
        return any(self.search(kind, words))

    def match(self, name: str, said: "Said") -> Iterator[Slots]:
        """Each way in which the whole of `said` fits a frame, with early slots shortest first."""
        for frame, needed in self._frames[name]:
            for part in needed:
                if part.isdisjoint(said.words):
                    break
            else:
                for spans in _fit(frame, said.words):
                    yield {slot: said[start:end].trimmed() for slot, start, end in spans}

    def first(self, name: str, said: "Said") -> Slots | None:
        return next(self.match(name, said), None)


_Spans = tuple[tuple[str, int, int], ...]


def _fit(frame: list[_Part], words: Words) -> list[_Spans]:
    states: list[tuple[int, _Spans]] = [(0, ())]
    for part in frame:
        following = []
        for position, spans in states[:_MAX_READINGS]:
            start = position
            while start < len(words) and words[start] in BREAKS:
                start += 1
            if start < len(words) and part.choices:
                for run, _ in part.choices.get(words[start], ()):
                    if words[start : (end := start + len(run))] == run:
                        span = ((part.slot, start, end),) if part.slot else ()
                        following.append((end, spans + span))
            if part.optional:
                following.append((position, spans))
            if start < len(words) and not part.choices:
                ends = range(len(words) if part is frame[-1] else start + 1, len(words) + 1)
                following += [(end, (*spans, (part.slot, start, end))) for end in ends]
        if not (states := following):
            break
    return [spans for position, spans in states if position == len(words)]


def _choices(table: dict[str, str], separator: str = ",") -> _Choices:
    runs = [
        (run, meaning)
        for meaning, listed in table.items()
        for phrase in listed.split(separator)
        if (run := tuple(phrase.split()))
    ]
    choices: _Choices = {}
    for run, meaning in sorted(runs, key=lambda pair: -len(pair[0])):
        choices.setdefault(run[0], []).append((run, meaning))
    return choices


@functools.cache
def grammar() -> Grammar:
    files = (Path(__file__).with_name(name) for name in ("grammar.toml", "idioms.toml"))
    return Grammar(*(tomllib.loads(file.read_text("utf-8")) for file in files))
