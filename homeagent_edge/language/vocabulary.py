"""The vocabulary file and the kinds' own words, as tables to look phrases up in."""

import copy
import functools
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.standard_kinds import STANDARD_KINDS
from homeagent_edge.sdk import DeviceKind

from .devices.facts import flag_for

Words = tuple[str, ...]
Roles = Mapping[str, str]
"""What a phrase can be, such as `{"verb": "plain", "thing": "switch"}`."""
STANDARD = frozenset(kind.name for kind in STANDARD_KINDS)
_MAY_BE_A_NOUN = frozenset({"thing", "plural", "reading"})


class Thing(Struct, frozen=True, forbid_unknown_fields=True):
    one: str = ""
    many: str = ""
    words_of: str = ""
    """The kind whose nouns it also goes by."""
    kinds: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    parent: str = ""
    local: bool = False
    mass: bool = False
    generic: bool = False
    literal: bool = False
    """Its words are not synonyms: the one spoken must be in the device's name."""


class Template(Struct, frozen=True):
    """One wording of a kind's verb."""

    text: str
    before: Words
    after: Words
    alone: bool
    """It has no place for a device."""
    kinds: tuple[str, ...]


class Vocabulary:
    def __init__(self, data: dict[str, Any]) -> None:
        self.contractions: dict[str, str] = data.pop("contractions")
        self.synonyms = [_phrases(group) for group in data.pop("synonyms")]
        self.changes: dict[str, dict[str, Any]] = data.pop("changes")
        self.blends = {frozenset(pair.split()): to for pair, to in data.pop("blends").items()}
        self.things = msgspec.convert(data.pop("things"), dict[str, Thing])
        self.templates: dict[str, list[Template]] = {}
        """By first word, the longest first."""
        self.phrases: dict[Words, dict[str, str]] = {}
        for role, listed in data.pop("plain").items():
            self._add(_phrases(listed), role, "")
        for role, table in data.items():
            for value, listed in table.items():
                self._add(_phrases(listed), role, value)
        kinds = {kind.name: kind for kind in STANDARD_KINDS}
        for name, thing in self.things.items():
            kind = kinds.get(thing.words_of) or DeviceKind(name)
            many = _phrases(",".join((thing.many, *kind.plurals)))
            self._add([*_phrases(",".join((thing.one, *kind.nouns))), *many], "thing", name)
            self._add(many, "plural", "")
        self._index()

    def including(self, kinds: Iterable[DeviceKind], split: Callable[[str], Words]) -> "Vocabulary":
        """With the words of a home's kinds. Without a player, "play music" is left to the model."""
        known = {thing.words_of for thing in self.things.values()}
        if not (added := [kind for kind in kinds if kind.name not in known]):
            return self
        more = copy.copy(self)
        more.things, more.phrases = dict(self.things), dict(self.phrases)
        templates: dict[tuple[str, bool], Template] = {}
        for kind in added:
            more._add_nouns(kind, split)
            more._add_levels(kind, split)
            more._add_states(kind, split)
            for text in (text for verb in kind.verbs for text in verb.say):
                before, gap, after = text.partition("{}")
                key = text, kind.name in STANDARD
                kinds_of = (*(templates[key].kinds if key in templates else ()), kind.name)
                templates[key] = Template(text, split(before), split(after), not gap, kinds_of)
        more.templates = {}
        for one in sorted(templates.values(), key=lambda t: (-len(t.before + t.after), t.alone)):
            more.templates.setdefault(one.before[0], []).append(one)
        more._index()
        return more

    def _add_nouns(self, kind: DeviceKind, split: Callable[[str], Words]) -> None:
        own = kind_thing(kind.name)
        self.things[own] = Thing(kinds=(kind.name,), named=("switch",))
        for noun in filter(None, map(split, (*kind.nouns, *kind.plurals))):
            roles = self.phrases.get(noun, {})
            if (shared := roles.get("thing", own)) != own:
                thing = self.things[shared]
                self.things[shared] = replace(thing, kinds=(*thing.kinds, kind.name))
            elif roles.keys() <= _MAY_BE_A_NOUN:
                self._add([noun], "thing", own)
                self._add([noun] * (noun in map(split, kind.plurals)), "plural", "")

    def _add_levels(self, kind: DeviceKind, split: Callable[[str], Words]) -> None:
        for item in kind.properties:
            if item.settable and item.type == "number":
                spoken = map(split, (item.name, item.name.removeprefix("target_")))
                self._add([w for w in spoken if self._is_free(w, "reading")], "aspect", item.name)
        for effect, words in (("up", kind.more), ("down", kind.less)):
            free = [phrase for phrase in map(split, words) if self._is_free(phrase)]
            self._add(free, "effect", effect)
            self._add(free, "of", kind.level)

    def _add_states(self, kind: DeviceKind, split: Callable[[str], Words]) -> None:
        for word, state in kind.states.items():
            flag = flag_for(kind.name, state, word)
            others, _, value = (
                self.phrases.get(split(word), {}).get("state", "=true").partition("=")
            )
            if value == "true" and "barrier" not in self.phrases.get(split(word), {}):
                self._add([split(word)], "state", f"{others} {flag}=true".strip())
        running = (w for w, state in kind.states.items() if state == kind.on)
        flag = flag_for(kind.name, kind.on, next(running, "running")) if kind.on else ""
        for words, roles in list(self.phrases.items()) if flag else ():
            others, _, value = roles.get("state", "").partition("=")
            if "running" in others.split():
                self._add([words], "state", f"{others} {flag}={value}")

    def _is_free(self, words: Words, *but: str) -> bool:
        return bool(words) and self.phrases.get(words, {}).keys() <= set(but)

    def _add(self, phrases: Iterable[Words], role: str, value: str) -> None:
        for phrase in filter(None, phrases):
            self.phrases[phrase] = {**self.phrases.get(phrase, {}), role: value}

    def _index(self) -> None:
        templates = [one for some in self.templates.values() for one in some]
        said = (*self.phrases, *(one.before + one.after for one in templates))
        self.words = frozenset(word for phrase in said for word in phrase)
        orders = ("verb", "ask", "want")
        self.openers = {p[0] for p, roles in self.phrases.items() if roles.keys() & orders}
        """The words that an order can start with."""
        self.openers |= self.templates.keys()
        self.prefixes = frozenset(p[:n] for p in self.phrases for n in range(1, len(p)))


def kind_thing(kind: str) -> str:
    """The name under which a kind's own nouns are a thing."""
    return f"kind {kind}"


def _phrases(listed: str) -> list[Words]:
    return [words for phrase in listed.split(",") if (words := tuple(phrase.split()))]


@functools.cache
def vocabulary() -> Vocabulary:
    return Vocabulary(tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8")))
