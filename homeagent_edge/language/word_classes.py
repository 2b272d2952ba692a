"""Classes of words from a sentences file, and finding their phrases among a sentence's words."""

import tomllib
from collections import ChainMap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .templates import Choices, expand, phrases_at
from .vocabulary import Words

Listed = str | list[str]
"""Phrases with commas between them, or in a list. Each may have `(a|b)` and `[optional]` parts."""


class WordClasses:
    def __init__(
        self,
        words: Mapping[str, Listed],
        meanings: Mapping[str, Mapping[str, Listed]],
        shared: "WordClasses | None" = None,
    ) -> None:
        tables = {name: {"": listed} for name, listed in words.items()} | dict(meanings)
        self.own = {name: _choices(table) for name, table in tables.items()}
        self.classes = dict(ChainMap(self.own, shared.own if shared else {}))

    def __getitem__(self, name: str) -> Choices:
        return self.classes[name]

    def find(self, name: str, words: Words, start: int = 0) -> tuple[str, int] | None:
        """The meaning and the end of the longest phrase of this class at `start`."""
        choices = self.classes[name]
        if start >= len(words) or words[start] not in choices:
            return None
        return next(iter(phrases_at(choices, words, start)), None)

    def skip(self, name: str, words: Words, start: int = 0) -> int:
        found = self.find(name, words, start)
        return found[1] if found else start

    def is_a(self, words: Words, name: str) -> bool:
        return bool(words) and self.skip(name, words) == len(words)

    def meaning(self, name: str, words: Words) -> str:
        """Empty unless all of the words are one phrase of this class."""
        meaning, end = self.find(name, words) or ("", 0)
        return meaning if end == len(words) else ""

    def starts(self, name: str, words: Words) -> list[int]:
        return [start for _, start, _ in self.search(name, words)]

    def search(self, name: str, words: Words) -> Iterator[tuple[str, int, int]]:
        """The meaning, start and end of each phrase of this class."""
        choices, end = self.classes[name], 0
        for start, word in enumerate(words):
            if start >= end and word in choices and (found := self.find(name, words, start)):
                meaning, end = found
                yield meaning, start, end

    def holds(self, words: Words, name: str) -> bool:
        return any(self.search(name, words))


def words_in(choices: Choices) -> set[str]:
    return {word for runs in choices.values() for run, _ in runs for word in run}


def _choices(table: Mapping[str, Listed]) -> Choices:
    runs = [
        (run, meaning)
        for meaning, listed in table.items()
        for phrase in (listed.split(",") if isinstance(listed, str) else listed)
        for run in expand(phrase)
        if run
    ]
    choices: dict[str, list[tuple[Words, str]]] = {}
    for run, meaning in sorted(runs, key=lambda pair: -len(pair[0])):
        choices.setdefault(run[0], []).append((run, meaning))
    return choices


def read_sentences(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / "sentences" / "en.toml").read_text("utf-8"))


SHARED = WordClasses(**read_sentences(Path(__file__).parent))
"""The classes that every sentences file may use: small words, and those of times."""
