"""A skill's `sentences/en.toml`: its classes of words, its patterns and its intents."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from .said import Said
from .templates import Filled, Template
from .turn import Stakes
from .word_classes import SHARED, Listed, WordClasses, read_sentences

Rank = Literal["own_name", "usual", "late", "last"]


class Intent(Struct, frozen=True, forbid_unknown_fields=True):
    """One thing that can be asked for. docs/reference/built-ins.md explains each field."""

    stakes: Stakes
    sentences: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    unknown_words: int = 0
    sample: str = ""
    handler: str = ""
    given: dict[str, Any] = {}
    rank: Rank = "usual"
    as_question: bool = False
    verbatim: bool = False
    joins: bool = False


class Slots(dict[str, Said]):
    """The words of each slot that was said."""

    def __init__(self, said: Said, filled: Filled, given: dict[str, Any] | None = None) -> None:
        super().__init__((slot.name, said[start:end].trimmed()) for slot, start, end, _ in filled)
        self.typed: dict[str, Any] = {slot.name: value for slot, *_, value in filled if slot.type}
        """The value of each slot that has a type. For a class of words, that is the meaning."""
        self.given = given or {}
        """The intent's `given`, which tells apart the intents that share a handler."""


class _File(Struct, forbid_unknown_fields=True):
    timed: bool = False
    words: dict[str, Listed] = {}
    meanings: dict[str, dict[str, Listed]] = {}
    patterns: dict[str, list[str]] = {}
    intents: dict[str, Intent] = {}


class Grammar(WordClasses):
    def __init__(self, data: dict[str, Any]) -> None:
        file = msgspec.convert(data, _File)
        super().__init__(file.words, file.meanings, SHARED)
        self.intents, self.timed = file.intents, file.timed
        self.patterns = {
            name: [Template(text, self.classes) for text in texts]
            for name, texts in file.patterns.items()
        }

    @classmethod
    def of(cls, folder: Path) -> "Grammar":
        return cls(read_sentences(folder))

    def match(self, pattern: str, said: Said) -> Iterator[Slots]:
        """Each way in which the whole of `said` fits a pattern, with early slots shortest first."""
        for template in self.patterns[pattern]:
            for filled in template.fit(said.words):
                yield Slots(said, filled)

    def first(self, pattern: str, said: Said) -> Slots | None:
        return next(self.match(pattern, said), None)
