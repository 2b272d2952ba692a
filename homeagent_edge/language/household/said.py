"""A run of words that still knows how it was written, for names, messages and list items."""

import functools
import re
from collections.abc import Iterable

from msgspec import Struct

from ..names import Names
from ..phrases import Phrase
from ..sentences import phrases_in
from ..spelling import MAX_CORRECTIONS, correct, edits, is_english, is_known
from ..turn import Turn
from ..vocabulary import Words, vocabulary
from ..words import BREAKS, split
from .grammar import grammar

_CHUNK = re.compile(r"(?:[^\s,;:]|[,;:](?=[\d/]))+[,;:]*|[,;:]")
_HALVES = ("1/2", "½")
_QUOTES = ('""', "''", "“”", "\u2018\u2019")
_OPENING = frozenset({"filler", "wake", "ask", "also"})
_MAX_COURTESY = 7


class Said(Struct, frozen=True):
    words: Words = ()
    sources: tuple[tuple[int, str], ...] = ()
    """For each word, the position and the text of what it was written as."""

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, part: slice) -> "Said":
        return Said(self.words[part], self.sources[part])

    def __add__(self, other: "Said") -> "Said":
        return Said(self.words + other.words, self.sources + other.sources)

    def pick(self, indexes: Iterable[int]) -> "Said":
        kept = list(indexes)
        return Said(tuple(self.words[i] for i in kept), tuple(self.sources[i] for i in kept))

    def trimmed(self, *kinds: str) -> "Said":
        """Without punctuation, or words of these classes, at either end."""
        start, end = 0, len(self)
        while start < end and (size := self._edge(kinds, start, end, leading=True)):
            start += size
        while start < end and (size := self._edge(kinds, start, end, leading=False)):
            end -= size
        return self[start:end]

    def _edge(self, kinds: tuple[str, ...], start: int, end: int, *, leading: bool) -> int:
        known, words = grammar(), self.words
        for size in range(min(end - start, 4) if kinds else 0, 0, -1):
            first = start if leading else end - size
            for kind in kinds:
                if words[first] in known.openers(kind) and known.is_a(
                    words[first : first + size], kind
                ):
                    return size
        return int(words[start if leading else end - 1] in BREAKS)

    def after(self, *kinds: str) -> "Said":
        """Without the words of these classes at its start."""
        start = 0
        while start < len(self) and (size := self._edge(kinds, start, len(self), leading=True)):
            start += size
        return self[start:]

    @property
    def verbatim(self) -> str:
        return " ".join(chunk for _, chunk in dict.fromkeys(self.sources))

    @property
    def text(self) -> str:
        """As it was written, less the punctuation and quotation marks around it."""
        text = self.verbatim.strip(" ,.;:!?")
        quoted = len(text) > 1 and text[0] + text[-1] in _QUOTES
        return text[1:-1].strip(" ,.;:") if quoted else text

    def phrases(self, names: Names) -> list[Phrase]:
        return phrases_of(self.words, names)


def phrases_of(words: Words, names: Names) -> list[Phrase]:
    return phrases_in(correct(words, names), names)


@functools.lru_cache(maxsize=32)
def written(text: str) -> Said:
    pairs = [
        (word, (position, chunk))
        for position, chunk in enumerate(_CHUNK.findall(text))
        for word in (("half",) if chunk in _HALVES else split(chunk))
    ]
    return Said(tuple(word for word, _ in pairs), tuple(source for _, source in pairs))


def request(turn: Turn) -> Said:
    """The sentence, without the courtesies around it."""
    return _request(turn.text, turn.names)


@functools.lru_cache(maxsize=1)
def _request(text: str, names: Names) -> Said:
    said = written(text)
    unknown = [w for w in said.words if w.isalpha() and not _is_word(w, names)]
    if 0 < len(unknown) <= MAX_CORRECTIONS:
        said = Said(tuple(_meant(w) if w in unknown else w for w in said.words), said.sources)
    while size := _courtesy(said.words):
        said = said[size:]
    said = said.trimmed("thanks")
    addressed = said.words[-2:-1] == (",",) and "wake" in _roles(said.words[-1:])
    return said[:-2].trimmed("thanks") if addressed else said


def _roles(words: Words) -> Iterable[str]:
    return vocabulary().phrases.get(words, {})


def _courtesy(words: Words) -> int:
    if words and (words[0] in BREAKS or words[0] == "and"):
        return 1
    sizes = range(min(len(words) - 1, _MAX_COURTESY), 0, -1)
    return next((size for size in sizes if not _OPENING.isdisjoint(_roles(words[:size]))), 0)


def _is_word(word: str, names: Names) -> bool:
    known = word in grammar().words or is_known(word, names)
    return known or not 3 < len(word) < 16 or is_english(word)


def _meant(word: str) -> str:
    swaps = {word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)}
    near = (swaps | edits(word)) & grammar().correctable
    return near.pop() if len(near) == 1 else word
