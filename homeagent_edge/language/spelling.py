"""Corrections for typos and misheard names. In doubt, a word stays as it is, and so unknown."""

import functools
import gzip
import re
import string
from pathlib import Path

from . import numbers
from .names import Names
from .vocabulary import Words, vocabulary
from .words import stem

MAX_CORRECTIONS = 3
_MAX_LETTERS = 20
_DECISIVE = frozenset({"on", "off", "out", "lock", "unlock", "open", "close", "up", "down"})
_DRAWN_OUT = re.compile(r"(.)\1{2,}")
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in [
        ("ight", "ite"),
        ("ph", "f"),
        ("^kn", "n"),
        ("^wr", "r"),
        ("c(?=[eiy])", "s"),
        ("ck|c(?!h)", "k"),
        ("ea|ei|ee", "E"),
        ("aul|awl|all", "Al"),
        ("z", "s"),
        ("(?<=[^aeiou])[ea]l$", "le"),
        (r"([^aeiou])\1", r"\1"),
    ]
]


def correct(words: Words, names: Names) -> Words:
    """The words, with those that can only be a slip for one known word put right."""
    words = _rejoin(words, names)
    unknown = [at for at, word in enumerate(words) if word.isalpha() and not is_known(word, names)]
    if not unknown or len(unknown) > MAX_CORRECTIONS:
        return words
    fixed = list(words)
    for at in reversed(unknown):
        # A person's name is not a typo for another person's.
        if words[at + 1 : at + 2] != ("'s",) and len(words[at]) <= _MAX_LETTERS:
            fixed[at : at + 1] = _in_context(words, at, names) or _meant(words[at], names)
    return tuple(fixed)


def _in_context(words: Words, at: int, names: Names) -> Words:
    """Even a real word lacks a letter, if that begins a name or an order: "gust room"."""
    word, following = words[at], words[at + 1 : at + 2]
    if len(word) < 3 or not following or not is_known(following[0], names):
        return ()
    verbs = ("turn", "switch") if not at else ()
    fits = [
        whole
        for whole in (*_by_shape(names).get((word[0], len(word) + 1), ()), *verbs)
        if len(whole) == len(word) + 1
        and whole[0] == word[0]
        and any(whole[:i] + whole[i + 1 :] == word for i in range(len(whole)))
        and (
            whole in verbs
            or (whole, *following) in names.places
            or (whole, *following) in names.named
        )
    ]
    return tuple(fits) if len(fits) == 1 else ()


def is_known(word: str, names: Names) -> bool:
    return (
        word in names.vocabulary.words
        or (word,) in names.modes
        or word in names.words
        or word in numbers.WORDS
        or stem(word) in names.by_word
        or (word,) in names.readings
        or (word,) in names.prefixes
    )


def _rejoin(words: Words, names: Names) -> Words:
    """Mend a name that was heard as two words, such as "dish washer"."""
    mended: list[str] = []
    for word in words:
        whole = mended[-1] + word if mended else ""
        grammar = (word,) in vocabulary().phrases and tuple(mended[-1:]) in vocabulary().phrases
        if whole in names.words and not grammar and (mended[-1], word) not in names.prefixes:
            mended[-1] = whole
        else:
            mended.append(word)
    return tuple(mended)


def _meant(word: str, names: Names) -> Words:
    if word in names.joined:
        return names.joined[word]
    alike = _by_sound(names).get(_sound(word), [])
    if len(set(alike)) == 1 and len(word) > 3 and _is_noun(alike[0]):
        return (alike[0],)
    if is_english(word):
        return (word,)
    held = {word[:i] + word[i + 1 :] for i in range(1, len(word)) if word[i] == word[i - 1]}
    if _DRAWN_OUT.search(word):
        held = {_DRAWN_OUT.sub(kept, word) for kept in (r"\1", r"\1\1")}
        held = {short for short in held if _is_target(short, names)}
    if len(held) == 1 and _is_target(single := held.pop(), names) and _is_safe(single):
        return (single,)  # a key pressed twice, or held down
    near = {edit for edit in swaps(word) if _is_target(edit, names)}
    sure = is_swap = bool(near)
    if not is_swap:
        near = {edit for edit in edits(word) if _is_target(edit, names)}
        # A dropped letter is likelier than a wrong key, unless the rival would matter.
        longer = {edit for edit in near if len(edit) > len(word)}
        if longer and all(_is_slight(edit, names) for edit in near - longer):
            near = longer
        sure = all(edit[0] == word[0] and (len(edit) > 3 or edit == "the") for edit in near)
    if not sure or len({stem(edit) for edit in near}) != 1:
        return (word,)
    meant = max(near, key=lambda edit: (edit.endswith("s") == word.endswith("s"), edit))
    if not _is_safe(meant) or (_is_decisive(meant) and not (is_swap and len(word) > 3)):
        return (word,)
    return (meant,)


def _is_slight(word: str, names: Names) -> bool:
    return word not in names.words and _is_safe(word) and not _is_decisive(word)


def swaps(word: str) -> set[str]:
    return {word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)}


def edits(word: str) -> set[str]:
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    letters = ("", *string.ascii_lowercase)
    return {a + letter + b[n:] for a, b in cuts for letter in letters for n in (0, 1)}


def _is_target(word: str, names: Names) -> bool:
    return word in names.words or (word,) in names.vocabulary.phrases


def _is_decisive(word: str) -> bool:
    roles = vocabulary().phrases.get((word,), {})
    return roles.get("verb") in _DECISIVE - {"up", "down"} or roles.get("effect") in _DECISIVE


def _is_safe(word: str) -> bool:
    return not vocabulary().phrases.get((word,), {}).keys() & {"barrier", "undo", "yes", "every"}


def _is_noun(word: str) -> bool:
    roles = vocabulary().phrases.get((word,))
    return roles is None or "main" in roles or ("thing" in roles and not _is_decisive(word))


@functools.lru_cache(maxsize=2)
def _by_sound(names: Names) -> dict[str, list[str]]:
    sounds: dict[str, list[str]] = {}
    for word in (*names.words, "light", "lights"):
        sounds.setdefault(_sound(word), []).append(word)
    return sounds


@functools.lru_cache(maxsize=2)
def _by_shape(names: Names) -> dict[tuple[str, int], list[str]]:
    """By first letter and length."""
    shapes: dict[tuple[str, int], list[str]] = {}
    for word in names.words:
        shapes.setdefault((word[:1], len(word)), []).append(word)
    return shapes


@functools.lru_cache(maxsize=4096)
def _sound(word: str) -> str:
    for spelling, sound in _SOUNDS:
        word = spelling.sub(sound, word)
    return word


@functools.cache
def _dictionary() -> bytes:
    return gzip.decompress(Path(__file__).with_name("english.txt.gz").read_bytes())


@functools.lru_cache(maxsize=32)  # several readers ask about the same words
def is_english(word: str) -> bool:
    """Search the sorted lines in place: as a set they would take ten times the memory."""
    lines, wanted = _dictionary(), word.encode()
    low, high = 0, len(lines)
    while low < high:
        start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
        end = lines.index(b"\n", start)
        if lines[start:end] == wanted:
            return True
        low, high = (end + 1, high) if lines[start:end] < wanted else (low, start)
    return False
