"""The intents that plugins add with `sdk.intents.add`: checking them, and reading by them."""

import functools
import math
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from homeagent_edge.contracts.language import AddedIntent
from homeagent_edge.sdk import InvalidError, ToolCall

from . import templates
from .added_slots import slot_types
from .asking import confirm
from .devices.commands import is_asking
from .joins.grammar import EN as JOINS
from .likeness import Likeness
from .request import request
from .said import Said, written
from .templates import Choice, Filled, ReadSlot, Slot, Template, leaves
from .turn import Turn, Understood

MAX_WORDINGS = 5000
MAX_TEXT_SLOTS = 2
MATCH_SECONDS = 0.05
"""Of processor time, after which a plugin's remaining sentences are not tried."""
_SLOT = re.compile(r"(\{\w+\})")
_SYNTAX = re.compile(r"[()\[\]|;<>{}]")


class Matcher:
    """One added intent, compiled. Raises `InvalidError` for one that cannot work."""

    def __init__(self, intent: AddedIntent) -> None:
        self.intent, definition = intent, intent.definition
        self._types = slot_types(definition.slots)
        self.templates = [self._compile(text) for text in definition.sentences]
        self._examples = [self._compile(self._with_slots(text)) for text in definition.examples]
        wordings = [*self.templates, *self._examples]
        if not wordings:
            raise InvalidError(f"the intent {intent.name} needs sentences or examples")
        self._required = set.intersection(
            *({part.name for part in one.parts if isinstance(part, Slot)} for one in wordings)
        )
        self.words = set[str]().union(*(one.words() for one in wordings))

    def _compile(self, text: str) -> Template:
        def refuse(problem: str) -> InvalidError:
            return InvalidError(f"the sentence “{text[:100]}” {problem}")

        if ";" in text:
            raise refuse("has a ;: write each order of the words as a sentence of its own")
        template = Template(text, {}, self._types)
        slots = [part for part in leaves(template.parts) if isinstance(part, Slot)]
        for slot in slots:
            if slot.name not in self.intent.definition.slots or slot.type not in ("", slot.name):
                raise refuse(f"has the slot {slot.name}, which is not in slots")
        if sum(not slot.type for slot in slots) > MAX_TEXT_SLOTS:
            raise refuse(f"has more than {MAX_TEXT_SLOTS} slots of text")
        if _wordings(template.parts) > MAX_WORDINGS:
            raise refuse(f"can be said in more than {MAX_WORDINGS} ways: split it")
        if not _is_anchored(template.parts):
            raise refuse("needs a word that must be said")
        return template

    def _with_slots(self, example: str) -> str:
        """A plain sentence as a template: the values in it become their slots."""
        parts: list[str] = []
        for piece in _SLOT.split(example):
            if _SLOT.fullmatch(piece):
                parts.append(piece)
                continue
            said, start = written(_SYNTAX.sub(" ", piece)), 0
            while start < len(said):
                found = [
                    (end, f"{{{name}}}")
                    for name, kind in self._types.items()
                    if kind.plain and f"{{{name}}}" not in parts
                    for _, end in kind.plain(said.words, start)
                ]
                start, part = max(found, key=lambda f: f[0], default=(start + 1, said.words[start]))
                parts.append(part)
        return " ".join(parts)

    @functools.cached_property
    def _likeness(self) -> Likeness:
        return Likeness([one.parts for one in (*self._examples, *self.templates)], (), 0, acts=True)

    def reader(self, said: Said, turn: Turn) -> ReadSlot:
        return functools.cache(lambda name, start: list(self._types[name].read(said, start, turn)))

    def alike(self, said: Said, turn: Turn) -> Iterator[tuple[float, Filled]]:
        if self._examples:
            for cost, filled in self._likeness.readings(said.words, self.reader(said, turn)):
                names = {slot.name for slot, *_ in filled}
                if len(names) == len(filled) and names >= self._required:
                    yield cost, filled

    def plan(self, said: Said, filled: Filled, turn: Turn) -> Understood:
        slots = {
            slot.name: value if slot.type else said[start:end].trimmed().text
            for slot, start, end, value in filled
        }
        answers = self.intent.definition.read_only or is_asking(turn.phrases)
        call = ToolCall(self.intent.key, slots)
        return Understood([call], stakes="answers" if answers else "stores")

    def meant(self, said: Said, filled: Filled) -> str:
        """The words to ask back: the first sentence that has a place for what was said."""
        texts = {slot.name: said[start:end].text for slot, start, end, _ in filled}
        fitting = (_worded(one.parts, texts) for one in (*self.templates, *self._examples))
        whole = (words for words in fitting if words and set(texts.values()) <= set(words))
        return " ".join(next(whole, [said.text]))

    @property
    def sample(self) -> str:
        definition = self.intent.definition
        plain = (text for text in definition.examples if "{" not in text)
        values = {name: kind.sample for name, kind in self._types.items() if kind.sample}
        worded = (" ".join(_worded(one.parts, values) or ()) for one in self.templates)
        return definition.sample or next(filter(None, (*plain, *worded)), "")


def _wordings(parts: templates.Sequence) -> int:
    return math.prod(sum(map(_wordings, p.options)) for p in parts if isinstance(p, Choice))


def _is_anchored(parts: templates.Sequence) -> bool:
    """Free text alone would hear everything that the hub does not understand."""
    return any(
        all(map(_is_anchored, part.options))
        if isinstance(part, Choice)
        else not isinstance(part, Slot) or part.type
        for part in parts
    )


def _worded(parts: templates.Sequence, texts: dict[str, str]) -> list[str] | None:
    """The first wording whose slots are all in `texts`."""
    words: list[str] = []
    for part in parts:
        if isinstance(part, Choice):
            options = (_worded(option, texts) for option in part.options)
            more = next((option for option in options if option is not None), None)
        elif isinstance(part, Slot):
            more = [texts[part.name]] if part.name in texts else None
        else:
            more = [str(part)]
        if more is None:
            return None
        words += more
    return words


def _is_taken_back(turn: Turn) -> bool:
    return JOINS.first("taken_back", request(turn)) is not None


def by_template(matchers: Sequence[Matcher], turn: Turn) -> Understood | None:
    """The reading that leaves the fewest words in free text."""
    found: list[tuple[int, Matcher, Said, Filled]] = []
    spent: Counter[str] = Counter()
    for said in dict.fromkeys((request(turn), written(turn.text).trimmed())) if matchers else ():
        for matcher in matchers:
            read, plugin = matcher.reader(said, turn), matcher.intent.plugin
            for template in matcher.templates:
                if spent[plugin] > MATCH_SECONDS * 1e9:
                    break
                began = time.thread_time_ns()
                for filled in template.fit(said.words, read):
                    free = sum(end - start for slot, start, end, _ in filled if not slot.type)
                    found.append((free, matcher, said, filled))
                spent[plugin] += time.thread_time_ns() - began
    if not found or _is_taken_back(turn):
        return None
    _, matcher, said, filled = min(found, key=lambda one: one[0])
    return matcher.plan(said, filled, turn)


def by_likeness(matchers: Sequence[Matcher], turn: Turn) -> Understood | None:
    found: list[tuple[float, Matcher, Filled]] = []
    spent: Counter[str] = Counter()
    said = request(turn)
    for matcher in matchers:
        if spent[matcher.intent.plugin] <= MATCH_SECONDS * 1e9:
            began = time.thread_time_ns()
            found += [(cost, matcher, filled) for cost, filled in matcher.alike(said, turn)]
            spent[matcher.intent.plugin] += time.thread_time_ns() - began
    if not found or _is_taken_back(turn):
        return None
    _, matcher, filled = min(found, key=lambda one: one[0])
    plan = matcher.plan(said, filled, turn)
    if matcher.intent.may("devices.control"):
        return confirm(f"Did you mean “{matcher.meant(said, filled)}”?", plan)
    return plan
