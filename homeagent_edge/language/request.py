"""A sentence without the courtesies around it, and with its typos put right."""

import functools
from collections.abc import Iterable

from .names import Names
from .said import Said, written
from .spelling import MAX_CORRECTIONS, edits, is_english, is_known, swaps
from .turn import Reader, Turn
from .vocabulary import Words, vocabulary
from .word_classes import SHARED
from .words import BREAKS

_OPENING = frozenset({"filler", "wake", "ask", "also"})
_MAX_COURTESY = 7


def request(turn: Turn) -> Said:
    return _request(turn.text, turn.names, turn.reader)


@functools.lru_cache(maxsize=4)
def _request(text: str, names: Names, reader: Reader) -> Said:
    said = written(text)
    unknown = [w for w in said.words if w.isalpha() and not _is_word(w, names, reader)]
    if 0 < len(unknown) <= MAX_CORRECTIONS:
        words = (_meant(word, reader) if word in unknown else word for word in said.words)
        said = Said(tuple(words), said.sources)
    said = after_courtesy(said).trimmed(SHARED["thanks"])
    addressed = said.words[-2:-1] == (",",) and "wake" in _roles(said.words[-1:])
    return said[:-2].trimmed(SHARED["thanks"]) if addressed else said


def after_courtesy(said: Said) -> Said:
    while size := _courtesy(said.words):
        said = said[size:]
    return said


def _roles(words: Words) -> Iterable[str]:
    return vocabulary().phrases.get(words, {})


def _courtesy(words: Words) -> int:
    if words and (words[0] in BREAKS or words[0] == "and"):
        return 1
    sizes = range(min(len(words) - 1, _MAX_COURTESY), 0, -1)
    return next((size for size in sizes if not _OPENING.isdisjoint(_roles(words[:size]))), 0)


def _is_word(word: str, names: Names, reader: Reader) -> bool:
    # The skills' words come last, since asking for them loads every skill.
    plain = not 3 < len(word) < 16 or is_known(word, names) or is_english(word)
    return plain or word in reader.registry.words


def _meant(word: str, reader: Reader) -> str:
    near = (swaps(word) | edits(word)) & reader.registry.correctable
    return near.pop() if len(near) == 1 else word
