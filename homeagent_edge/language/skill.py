"""A skill's intents with their handlers, and the readings that they find in a sentence."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from homeagent_edge.sdk import Action

from .grammar import Grammar, Intent, Slots
from .likeness import Likeness
from .said import Said
from .slots import SLOT_TYPES, SlotType
from .templates import Filled, ReadSlot, Template
from .turn import Outcome, Turn, Understood
from .word_classes import words_in

Handler = Callable[[Slots, Turn], Outcome]
"""Plans what a reading asks for, and changes nothing. None lets the next best reading try."""


Offer = Callable[[Turn, Sequence[str], Sequence[Action]], Understood | None]
"""Given the tools that a model used and what they did: a question to follow its reply."""


class Reading(Struct, frozen=True):
    """One way to take a sentence."""

    name: str
    intent: Intent
    handler: Handler
    said: Said
    filled: Filled
    cost: float
    """The less, the better. For a template, the words that are left in slots of free text."""
    timed: bool = False
    """Its skill has a use for a time or a condition in free text."""

    @property
    def slots(self) -> Slots:
        return Slots(self.said, self.filled, self.intent.given)

    @property
    def free_text(self) -> list[tuple[int, int]]:
        return [(start, end) for slot, start, end, _ in self.filled if not slot.type]

    @property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.handler)


class Skill:
    """A handler is found by its function's name: that of the intent, or the intent's `handler`."""

    def __init__(
        self,
        grammar: Grammar,
        handlers: Iterable[Handler],
        types: Mapping[str, SlotType] | None = None,
        offer: Offer | None = None,
    ) -> None:
        self.grammar, self.offer = grammar, offer
        self._types = {**SLOT_TYPES, **(types or {})}
        named = {handler.__name__: handler for handler in handlers}
        intents = grammar.intents
        self._handlers = {name: named[one.handler or name] for name, one in intents.items()}
        self._needs = {name: self._compile(one.needs) for name, one in intents.items()}
        self._templates = [
            (name, template)
            for name, one in intents.items()
            for template in self._compile(one.sentences)
        ]
        self._by_word: dict[str, list[int]] = {}
        """Templates by the words that can start one part that they need. "" is for no such part."""
        for number, (name, template) in enumerate(self._templates):
            needs = template.needs or [n for need in self._needs[name] for n in need.needs]
            # Long words are rare ones, so few templates are ever tried.
            for word in max(needs, key=lambda words: min(map(len, words)), default=[""]):
                self._by_word.setdefault(word, []).append(number)

    def _compile(self, texts: Iterable[str]) -> list[Template]:
        return [Template(text, self.grammar.classes, self._types) for text in texts]

    @cached_property
    def words(self) -> set[str]:
        templates = [template for _, template in self._templates]
        templates += [template for some in self.grammar.patterns.values() for template in some]
        listed = map(words_in, self.grammar.classes.values())
        return set().union(*listed, *(template.words() for template in templates))

    @cached_property
    def _likenesses(self) -> dict[str, Likeness]:
        return {
            name: Likeness(
                [t.parts for t in self._compile(intent.examples)]
                + [t.parts for owner, t in self._templates if owner == name],
                [need.parts for need in self._needs[name]],
                intent.unknown_words,
                acts=intent.stakes != "answers",
            )
            for name, intent in self.grammar.intents.items()
            if intent.examples
        }

    def by_own_name(self, said: Said) -> Iterator[Reading]:
        """Such an intent has no sentences: its handler looks the words up."""
        for name, intent in self.grammar.intents.items():
            if intent.rank == "own_name":
                yield self._reading(name, said, (), 0)

    def by_template(self, said: Said, turn: Turn) -> Iterator[Reading]:
        """In the order of the file."""
        words, read = said.words, self._slot_reader(said, turn)
        for number in sorted({n for word in ("", *words) for n in self._by_word.get(word, ())}):
            name, template = self._templates[number]
            if template.needs or all(need.may_fit(words) for need in self._needs[name]):
                for filled in template.fit(words, read):
                    free = sum(end - start for slot, start, end, _ in filled if not slot.type)
                    yield self._reading(name, said, filled, free)

    def by_likeness(self, said: Said, turn: Turn) -> Iterator[Reading]:
        read = self._slot_reader(said, turn)
        for name, likeness in self._likenesses.items():
            for cost, filled in likeness.readings(said.words, read):
                # A slot that is filled twice would lose one of the two.
                if len({slot.name for slot, *_ in filled}) == len(filled):
                    yield self._reading(name, said, filled, cost)

    def _reading(self, name: str, said: Said, filled: Filled, cost: float) -> Reading:
        intent, timed = self.grammar.intents[name], self.grammar.timed
        return Reading(name, intent, self._handlers[name], said, filled, cost, timed)

    def _slot_reader(self, said: Said, turn: Turn) -> ReadSlot:
        found: dict[tuple[str, int], list[tuple[object, int]]] = {}

        def read(kind: str, start: int) -> list[tuple[object, int]]:
            if (kind, start) not in found:
                found[kind, start] = list(self._types[kind](said, start, turn))
            return found[kind, start]

        return read
