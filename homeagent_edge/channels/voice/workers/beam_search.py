"""A beam search that spends its width on the words which the hub knows.

The lexicon decides only which readings are followed. Their costs stay the model's own, and the
model's favourite is always followed, so free speech comes through.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .whisper_encoder import Floats

UNKNOWN_WORD, KNOWN_PAIR = 3.0, -1.5
"""Added to a reading's cost when the beam is chosen."""
_WORD = re.compile(r"[^\s!-$&(-/:-@]+")


class Breadth(NamedTuple):
    readings: int
    margin: float
    """How much more than the best a reading may cost."""
    pull: float
    """How strongly the lexicon counts."""


QUICK, THOROUGH = Breadth(5, 4.5, 1), Breadth(12, 9, 2)


class Hypothesis(NamedTuple):
    cost: float = 0
    """The negative logarithm of its probability."""
    tokens: tuple[int, ...] = ()
    spelling: str = ""
    cached: tuple[int, ...] = ()
    """The decoder's cache entries that lead up to it."""


def _starts(word: str) -> list[str]:
    return [word[:end] for end in range(1, len(word) + 1)]


class Lexicon:
    def __init__(self, phrases: str) -> None:
        lines = [_WORD.findall(line) for line in phrases.lower().splitlines()]
        # A word that is over ends in a space, so one set serves for whole words and their starts.
        self._known = {start for line in lines for word in line for start in _starts(f"{word} ")}
        self._after: dict[str, set[str]] = defaultdict(set)
        for before, word in {pair for line in lines for pair in pairwise(line)}:
            self._after[before].update(_starts(f"{word} "))

    def bias(self, words: Sequence[str], *, open_ended: bool) -> float:
        total = 0.0
        for number, (before, word) in enumerate(pairwise(("", *words)), 1):
            start = word if open_ended and number == len(words) else f"{word} "
            if start in self._after.get(before, ()):
                total += KNOWN_PAIR
            elif self._known and start not in self._known and not word[0].isdigit():
                total += UNKNOWN_WORD
        return total


class Search:
    def __init__(
        self, lexicon: Lexicon, spell: Callable[[int], str], end: int, breadth: Breadth
    ) -> None:
        self._lexicon, self._spell, self._end, self._breadth = lexicon, spell, end, breadth
        self._finished: dict[object, Hypothesis] = {}
        self._cheapest: dict[object, float] = {}

    def finished(self) -> list[Hypothesis]:
        return sorted(self._finished.values())

    def extend(self, live: Sequence[Hypothesis], logits: Floats) -> list[Hypothesis]:
        """The readings to go on with, each one token longer. Letter case makes no new reading."""
        longer: dict[tuple[tuple[str, ...], bool], Hypothesis] = {}
        for one in sorted(self._steps(live, logits)):
            words = tuple(_WORD.findall(one.spelling))
            if one.tokens[-1] == self._end:
                # The model may write a sentence twice, which would pass for a longer one.
                if len(words) < 6 or words != words[: len(words) // 2] * 2:
                    _merge(self._finished, words, one)
            elif not self._starts_over(words, one.cost):
                _merge(longer, (words, one.spelling.endswith(words[-1:])), one)
        most, margin, pull = self._breadth
        limit = min((one.cost for one in self._finished.values()), default=math.inf) + margin
        ranked = sorted(
            (one.cost + pull * self._lexicon.bias(key[0], open_ended=key[1]), one)
            for key, one in longer.items()
            # A comma leaves the same words a step behind.
            if one.cost < limit and (one.cost < self._cheapest.get(key, math.inf) or not key[1])
        )
        self._cheapest |= {key: one.cost for key, one in longer.items()}
        kept = [one for score, one in ranked[:most] if score < ranked[0][0] + margin]
        favourite = min((one for _, one in ranked), default=None)
        return [*kept, favourite] if favourite and favourite not in kept else kept

    def _starts_over(self, words: tuple[str, ...], cost: float) -> bool:
        """After a likelier end, the model tends to begin again, which would fill the beam."""
        again = (at for at in range(1, len(words)) if words[at] == words[0])
        ends = (self._finished.get(words[:at]) for at in again)
        return any(end and end.cost < cost for end in ends)

    def _steps(self, live: Sequence[Hypothesis], logits: Floats) -> Iterator[Hypothesis]:
        most, margin, _ = self._breadth
        for one, row in zip(live, logits, strict=True):
            likely = np.flatnonzero(row > row.max() - margin - 6)  # the rest add up to little
            costs = row.max() - row[likely]
            costs += np.log(np.exp(-costs).sum())
            goes_on = None
            for at in np.argsort(costs)[: 3 * most].tolist():
                token = int(likely[at])
                piece = " " if token == self._end else self._spell(token)
                is_word = bool(_WORD.search(piece))
                goes_on = is_word if goes_on is None else goes_on
                # An early end is always cheap, and would leave half an order.
                if is_word or not goes_on or piece in (",", "-"):
                    cost, spelling = one.cost + float(costs[at]), one.spelling + piece.lower()
                    yield Hypothesis(cost, (*one.tokens, token), spelling, one.cached)


def _merge(readings: dict[Any, Hypothesis], key: object, new: Hypothesis) -> None:
    """Two ways to write the same words are as likely as both together."""
    if old := readings.get(key):
        new = min(old, new)._replace(cost=-float(np.logaddexp(-old.cost, -new.cost)))
    readings[key] = new
