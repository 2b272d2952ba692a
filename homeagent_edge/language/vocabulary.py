"""The vocabulary file, as tables to look phrases up in."""

import functools
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

Words = tuple[str, ...]
Roles = Mapping[str, str]
"""What a phrase can be, such as `{"verb": "plain", "thing": "switch"}`."""


class Thing(Struct, frozen=True, forbid_unknown_fields=True):
    one: str
    many: str = ""
    kinds: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    parent: str = ""
    local: bool = False
    mass: bool = False
    generic: bool = False
    literal: bool = False
    """Its words are not synonyms: the one spoken must be in the device's name."""


class Vocabulary:
    def __init__(self, data: dict[str, Any]) -> None:
        self.contractions: dict[str, str] = data.pop("contractions")
        self.synonyms = [_phrases(group) for group in data.pop("synonyms")]
        self.changes: dict[str, dict[str, Any]] = data.pop("changes")
        self.blends = {frozenset(pair.split()): to for pair, to in data.pop("blends").items()}
        self.things = msgspec.convert(data.pop("things"), dict[str, Thing])
        self.phrases: dict[Words, dict[str, str]] = {}
        for role, listed in data.pop("plain").items():
            self._add(listed, role, "")
        for role, table in data.items():
            for value, listed in table.items():
                self._add(listed, role, value)
        for name, thing in self.things.items():
            self._add(f"{thing.one}, {thing.many}", "thing", name)
            self._add(thing.many, "plural", "")
        self.words = frozenset(word for phrase in self.phrases for word in phrase)
        orders = ("verb", "ask", "want")
        self.openers = {p[0] for p, roles in self.phrases.items() if roles.keys() & orders}
        """The words that an order can start with."""
        self.prefixes = frozenset(p[:n] for p in self.phrases for n in range(1, len(p)))

    def _add(self, listed: str, role: str, value: str) -> None:
        for phrase in _phrases(listed):
            self.phrases.setdefault(phrase, {})[role] = value


def _phrases(listed: str) -> list[Words]:
    return [words for phrase in listed.split(",") if (words := tuple(phrase.split()))]


@functools.cache
def vocabulary() -> Vocabulary:
    return Vocabulary(tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8")))
