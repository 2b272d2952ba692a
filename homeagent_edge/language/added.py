"""The intents that plugins add with `sdk.intents.add`, and reading by them."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from homeagent_edge.contracts.language import AddedIntent
from homeagent_edge.sdk import ToolCall

from . import templates
from .added_checks import SLOT, SYNTAX, is_anchored
from .added_slots import slot_types
from .asking import confirm
from .devices.commands import is_asking
from .joins.grammar import EN as JOINS
from .likeness import Likeness
from .request import request
from .said import Said, written
from .templates import Check, Choice, Filled, ReadSlot, Slot, Template
from .turn import Turn, Understood

MATCH_SECONDS = 0.05
"""Of processor time, after which a plugin's remaining sentences are not tried."""
MAX_OPENING_WORDS = 2
"""Before the subject of a remark, as in "and then we"."""
_Fit = tuple[float, Said, Filled]
"""A reading, with its cost first."""


class Matcher:
    """One added intent, compiled. It has passed `check_definition`."""

    def __init__(self, intent: AddedIntent) -> None:
        self.intent, definition = intent, intent.definition
        self._types = slot_types(definition.slots)
        self.templates = self._compile(definition.sentences)
        self._examples = self._compile(map(self._with_slots, definition.examples))
        wordings = [*self.templates, *self._examples]
        self._required = set(definition.slots).intersection(
            *({part.name for part in one.parts if isinstance(part, Slot)} for one in wordings)
        )
        self.words = set[str]().union(*(one.words() for one in wordings))

    def _compile(self, texts: Iterable[str]) -> list[Template]:
        compiled = (Template(text, {}, self._types) for text in texts)
        return [template for template in compiled if is_anchored(template.parts)]

    def _with_slots(self, example: str) -> str:
        """A plain sentence as a template: the values in it become their slots."""
        parts: list[str] = []
        for piece in SLOT.split(example):
            if SLOT.fullmatch(piece):
                parts.append(piece)
                continue
            said, start = written(SYNTAX.sub(" ", piece)), 0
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

    def _reader(self, said: Said, turn: Turn) -> ReadSlot:
        return functools.cache(lambda name, start: list(self._types[name].read(said, start, turn)))

    def fits(self, turn: Turn, check: Check) -> Iterator[_Fit]:
        for said in dict.fromkeys((request(turn), written(turn.text).trimmed())):
            read = self._reader(said, turn)
            for filled in (
                way for one in self.templates for way in one.fit(said.words, read, check)
            ):
                yield (
                    sum(end - start for slot, start, end, _ in filled if not slot.type),
                    said,
                    filled,
                )

    def alike(self, turn: Turn, check: Check) -> Iterator[_Fit]:
        if self._examples:
            said = request(turn)
            for cost, filled in self._likeness.readings(
                said.words, self._reader(said, turn), check
            ):
                names = {slot.name for slot, *_ in filled}
                if len(names) == len(filled) and names >= self._required:
                    yield cost, said, filled

    def is_remark(self, said: Said, filled: Filled) -> bool:
        """As "I will make tea" and "so we make tea" are, unless an example starts so."""
        words = said.words
        if self.intent.definition.read_only or self._likeness.may_open_with(words[:2]):
            return False
        first_slot = min((start for _, start, *_ in filled), default=len(words))
        for at in range(min(MAX_OPENING_WORDS + 1, first_slot)):
            if JOINS.find("somebody", words, at) or JOINS.find("own_doing", words, at):
                return not JOINS.find("craving", words, at)
        return False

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


def _in_time(
    matchers: Sequence[Matcher], match: Callable[[Matcher, Check], Iterable[_Fit]]
) -> Iterator[tuple[Matcher, _Fit]]:
    """A plugin whose time is up gives no more readings, even in the middle of one match."""

    def check() -> None:
        if time.thread_time() > until:
            raise TimeoutError

    for _, own in groupby(matchers, lambda matcher: matcher.intent.plugin):
        until = time.thread_time() + MATCH_SECONDS
        with suppress(TimeoutError):
            yield from ((matcher, fit) for matcher in own for fit in match(matcher, check))


def by_template(matchers: Sequence[Matcher], turn: Turn) -> Understood | None:
    """The reading that leaves the fewest words in free text."""
    found = _in_time(matchers, lambda matcher, check: matcher.fits(turn, check))
    if not (best := min(found, key=lambda one: one[1][0], default=None)) or _is_taken_back(turn):
        return None
    matcher, (_, said, filled) = best
    return matcher.plan(said, filled, turn)


def by_likeness(matchers: Sequence[Matcher], turn: Turn) -> Understood | None:
    found = _in_time(matchers, lambda matcher, check: matcher.alike(turn, check))
    if not (best := min(found, key=lambda one: one[1][0], default=None)) or _is_taken_back(turn):
        return None
    matcher, (_, said, filled) = best
    plan = matcher.plan(said, filled, turn)
    if matcher.intent.may("devices.control") or matcher.is_remark(said, filled):
        return confirm(f"Did you mean “{matcher.meant(said, filled)}”?", plan)
    return plan
