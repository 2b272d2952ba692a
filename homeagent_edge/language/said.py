"""A run of words that still knows how it was written, for names, messages and list items."""

import functools
import re
from collections.abc import Iterable

from msgspec import Struct

from .devices.sentence import phrases_in
from .names import Names
from .phrases import Phrase
from .spelling import correct
from .templates import Choices, phrases_at
from .vocabulary import Words
from .words import BREAKS, split

_CHUNK = re.compile(r"(?:[^\s,;:]|[,;:](?=[\d/]))+[,;:]*|[,;:]")
_HALVES = ("1/2", "½")
_QUOTES = ('""', "''", "“”", "\u2018\u2019")
_MAX_EDGE = 8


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

    def trimmed(self, *classes: Choices) -> "Said":
        """Without punctuation, or words of these classes, at either end."""
        said = self.after(*classes)
        words, end = said.words, len(said)
        while end:
            starts = range(max(end - _MAX_EDGE, 0), end) if classes else ()
            whole = (at for at in starts if _longest(classes, words[:end], at) == end)
            if (start := next(whole, end - (words[end - 1] in BREAKS))) == end:
                break
            end = start
        return said if end == len(said) else said[:end]

    def after(self, *classes: Choices) -> "Said":
        """Without punctuation, or words of these classes, at its start."""
        words, start = self.words, 0
        while start < len(words):
            end = _longest(classes, words, start) or start + (words[start] in BREAKS)
            if end == start:
                break
            start = end
        return self[start:] if start else self

    @property
    def verbatim(self) -> str:
        text, joins_at = "", -1
        for start, chunk in dict.fromkeys(self.sources):
            text += chunk if start == joins_at or not text else f" {chunk}"
            joins_at = start + len(chunk) if chunk[-1] in ",;:" else -1  # as in "pass,word"
        return text

    @property
    def text(self) -> str:
        """As it was written, less the punctuation and quotation marks around it."""
        text = self.verbatim.strip(" ,.;:!?")
        quoted = len(text) > 1 and text[0] + text[-1] in _QUOTES
        return text[1:-1].strip(" ,.;:") if quoted else text

    def phrases(self, names: Names) -> list[Phrase]:
        return phrases_of(self.words, names)


def _longest(classes: tuple[Choices, ...], words: Words, start: int) -> int:
    """The end of the longest phrase that starts here, or 0."""
    fitting = (choices for choices in classes if words[start] in choices)
    return max((end for c in fitting for _, end in phrases_at(c, words, start)), default=0)


def phrases_of(words: Words, names: Names) -> list[Phrase]:
    return phrases_in(correct(words, names), names)


@functools.lru_cache(maxsize=32)
def written(text: str) -> Said:
    pairs = [
        (word, (chunk.start(), chunk[0]))
        for chunk in _CHUNK.finditer(text)
        for word in (("half",) if chunk[0] in _HALVES else split(chunk[0]))
    ]
    return Said(tuple(word for word, _ in pairs), tuple(source for _, source in pairs))
