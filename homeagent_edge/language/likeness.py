"""Recognises a wording that nobody listed, by its likeness to an intent's sentences and examples.

From those, an intent learns which parts follow which. A sentence is then read as the cheapest path
through such parts, so the same pass cuts its slots. A word that the intent has never seen ends the
path, unless it is a filler: that is what keeps other sentences out.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from .templates import (
    Check,
    Choice,
    Choices,
    Class,
    ClassSlot,
    Filled,
    ReadSlot,
    Sequence,
    Slot,
    leaves,
    phrases_at,
)
from .vocabulary import Words
from .word_classes import SHARED
from .words import BREAKS, stem

MAX_WORDS = 40
_BEAM = 24
_START, _END = "^", "$"
# What each step costs. A pair of parts that has been seen together is free.
_NEW_PAIR = 1.0
_FILLER = 0.5
_UNKNOWN = 2.0
_TEXT_WORD = 0.2
_ODD_EDGE = 1.5
"""For free text that starts or ends in a word such as "to" or "it"."""
_ALLOWED, _ALLOWED_A_WORD = 2.0, 0.45

Token = str | Slot
"""A word, the name of a class, or a slot."""


_FILLERS = frozenset(SHARED["filler"])
"""These may be passed over."""
_STRICT = frozenset(SHARED["strict"])
"""These can reverse a sentence, so they count only between parts seen with them."""
_ACTING = frozenset(SHARED["decisive"])
"""These ask for a change, so they are never passed over."""
_EDGES = frozenset(SHARED["edge"])


class _Path(Struct, frozen=True):
    cost: float
    last: Token
    met: int
    """A bit for each of the intent's needs."""
    unknown: int
    filled: Filled
    text: tuple[int, int] | None = None
    """Where its one slot of free text starts and ends."""


class Likeness:
    """One intent's."""

    def __init__(
        self, examples: Iterable[Sequence], needs: Iterable[Sequence], unknown: int, *, acts: bool
    ) -> None:
        self._acts = acts
        self._may_pass = unknown
        self._classes: dict[str, Choices] = {}
        self._pairs: set[tuple[Token, Token]] = set()
        for parts in examples:
            self._pairs.update((last, _END) for last in self._learn(parts, {_START}))
        self._tokens = {token for pair in self._pairs for token in pair}
        self._slots = [token for token in self._tokens if isinstance(token, Slot)]
        self._slots.sort(key=lambda slot: (slot.name, slot.type))
        self._needs = [set(self._tokens_of(parts)) for parts in needs] or [self._key_words()]
        self._openers = [self._openers_of(need) for need in self._needs]
        self._by_word: dict[str, list[str]] = {}
        for name, choices in self._classes.items():
            for word in choices if name in self._tokens else ():
                self._by_word.setdefault(word, []).append(name)

    def _learn(self, parts: Sequence, before: set[Token]) -> set[Token]:
        """Notes each pair, and gives the tokens that the parts can end in."""
        for part in parts:
            if isinstance(part, Choice):
                before = set().union(*(self._learn(option, before) for option in part.options))
            else:
                (token,) = self._tokens_of((part,))
                self._pairs.update((last, token) for last in before)
                before = {token}
        return before

    def _tokens_of(self, parts: Sequence) -> Iterator[Token]:
        for part in leaves(parts):
            if isinstance(part, Class):
                self._classes[part.name] = part.choices
                yield part.name
            elif isinstance(part, ClassSlot):
                self._classes[part.slot.type] = part.choices
                yield part.slot
            else:
                yield part

    def _key_words(self) -> set[Token]:
        plain = {_START, _END} | _FILLERS | _STRICT | _EDGES
        return {token for token in self._tokens - plain if isinstance(token, str)}

    def _openers_of(self, need: set[Token]) -> set[str] | None:
        """None if it may be met by any word."""
        if any(isinstance(t, Slot) and t.type not in self._classes for t in need):
            return None
        names = (token.type if isinstance(token, Slot) else token for token in need)
        return {word for name in names for word in self._classes.get(name, [name])}

    def may_fit(self, words: Words) -> bool:
        return all(found is None or not found.isdisjoint(words) for found in self._openers)

    def may_open_with(self, words: Words) -> bool:
        return self._pairs.issuperset(pairwise((_START, *words)))

    def readings(
        self, words: Words, read: ReadSlot, check: Check | None = None
    ) -> list[tuple[float, Filled]]:
        """Each with its cost, the cheapest first."""
        if len(words) > MAX_WORDS or not self.may_fit(words):
            return []
        limit = _ALLOWED + _ALLOWED_A_WORD * len(words)
        paths: list[dict[object, _Path]] = [{} for _ in range(len(words) + 1)]

        def keep(end: int, path: _Path) -> None:
            key = path.last, path.met, path.unknown, path.text, len(path.filled)
            if path.cost <= limit and (key not in paths[end] or path.cost < paths[end][key].cost):
                paths[end][key] = path

        keep(0, _Path(0, _START, 0, 0, ()))
        for start in range(len(words)):
            if check:
                check()
            arcs = list(self._arcs(words, start, read)) if paths[start] else []
            for path in sorted(paths[start].values(), key=lambda path: path.cost)[:_BEAM]:
                self._extend(path, words, start, arcs, keep)
        whole = (1 << len(self._needs)) - 1
        ends = [
            (p.cost + self._cost(p.last, _END), p) for p in paths[-1].values() if p.met == whole
        ]
        ends.sort(key=lambda end: end[0])
        return [(cost, path.filled) for cost, path in ends if cost <= limit]

    def _arcs(
        self, words: Words, start: int, read: ReadSlot
    ) -> Iterator[tuple[Token, int, object]]:
        word = words[start]
        if word in self._tokens or (word := stem(word)) in self._tokens:
            yield word, start + 1, None
        for name in self._by_word.get(words[start], ()):
            yield from (
                (name, end, None) for _, end in phrases_at(self._classes[name], words, start)
            )
        for slot in self._slots:
            if choices := self._classes.get(slot.type):
                yield from ((slot, end, meant) for meant, end in phrases_at(choices, words, start))
            elif slot.type:
                yield from ((slot, end, value) for value, end in read(slot.type, start))

    def _extend(
        self,
        path: _Path,
        words: Words,
        start: int,
        arcs: list[tuple[Token, int, object]],
        keep: Callable[[int, _Path], None],
    ) -> None:
        word, (cost, last, met, unknown, filled, text) = words[start], _fields(path)
        if word in BREAKS:
            return keep(start + 1, path)
        for token, end, value in arcs:
            more = ((token, start, end, value),) if isinstance(token, Slot) else ()
            further = cost + self._cost(last, token), token, met | self._meets(token)
            keep(end, _Path(*further, unknown, filled + more, text))
        if last not in _STRICT and word not in _STRICT:
            if word in _FILLERS:
                keep(start + 1, _Path(cost + _FILLER, last, met, unknown, filled, text))
            elif unknown < self._may_pass and word not in _ACTING:
                keep(start + 1, _Path(cost + _UNKNOWN, last, met, unknown + 1, filled, text))
        for slot in () if text else self._slots:
            for end, own in () if slot.type else self._texts(words, start):
                further = cost + own + self._cost(last, slot), slot, met | self._meets(slot)
                keep(
                    end, _Path(*further, unknown, (*filled, (slot, start, end, None)), (start, end))
                )
        return None

    def _texts(self, words: Words, start: int) -> Iterator[tuple[int, float]]:
        """Each end that free text can have, with its cost."""
        for end in range(start + 1, len(words) + 1):
            if not start and words[end - 1] in _STRICT:
                return  # "don't" or "should I", before the words that would act
            if words[end - 1] not in BREAKS:
                odd = (words[start] in _EDGES) + (words[end - 1] in _EDGES)
                yield end, (end - start) * _TEXT_WORD + odd * _ODD_EDGE

    def _cost(self, last: Token, token: Token) -> float:
        if (last, token) in self._pairs:
            return 0
        # Free text is cut only where an example cuts it.
        at_text = any(isinstance(one, Slot) and not one.type for one in (last, token))
        # What stores or moves must also start and end as some example does.
        at_edge = self._acts and (last == _START or token == _END)
        strict = last in _STRICT or token in _STRICT
        return float("inf") if at_text or at_edge or strict else _NEW_PAIR

    def _meets(self, token: Token) -> int:
        return sum(1 << number for number, need in enumerate(self._needs) if token in need)


def _fields(path: _Path) -> tuple[float, Token, int, int, Filled, tuple[int, int] | None]:
    return path.cost, path.last, path.met, path.unknown, path.filled, path.text
