"""Turns of phrase, reworded as the plain sentences that `idioms.toml` gives for them."""

from collections import defaultdict
from collections.abc import Iterator

from ..names import Names
from ..spelling import is_english, is_known
from .grammar import grammar
from .said import Said

_MAX_WORDS = 30
_MAX_PURPOSE = 6
_NO_PURPOSE = (
    "barrier",
    "name",
    "thing",
    "place",
    "number",
    "except",
    "and",
    "break",
    "hesitation",
)


def rewordings(said: Said, names: Names, *, asking: bool = False) -> Iterator[str]:
    known = grammar()
    for plain in known.idioms(said.words) if len(said) <= _MAX_WORDS else ():
        if asking and not plain.endswith("?"):
            continue
        for slots in known.match(plain, said):
            if "purpose" not in slots or _is_purpose(slots["purpose"], names):
                texts = defaultdict(str, {name: part.text for name, part in slots.items()})
                if "fact" in slots:  # a password may end in "!"
                    texts["fact"] = slots["fact"].verbatim
                yield plain.format_map(texts)


def _is_purpose(said: Said, names: Names) -> bool:
    return len(said) <= _MAX_PURPOSE and is_beside_the_point(said, names)


def is_beside_the_point(said: Said, names: Names) -> bool:
    """Ordinary words that say nothing of the home, a time or a condition."""
    ordinary = all(is_known(word, names) or is_english(word) for word in said.words)
    matters = any(p.has(*_NO_PURPOSE) or p.text in ("in", "at", "by") for p in said.phrases(names))
    return ordinary and not matters
