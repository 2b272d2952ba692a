"""Text to words, and words to text."""

import re
import unicodedata
from functools import partial

from homeagent_edge.text.words import listed

from .vocabulary import Words, vocabulary

BREAKS = frozenset(",.;:!?")
_TOKEN = re.compile(
    r"""\d+:\d\d | (?<![\w%°])-?\d*\.\d+ | (?<![\w%°])-\d+ | \d+(?:,\d+)? (?!\d|(?:st|nd|rd|th)\b)
      | [^\W_]+ (?:'[^\W_]+ | (?<=\d)\.\d+)* | [^\s_"'()/\-]""",
    re.VERBOSE,
)
_PLAIN = str.maketrans("\u2018\u2019`\u201c\u201d\u2013\u2014\u00ba\u2212", "'''\"\",,°-")
_DOTTED = re.compile(r"\b([a-z])\.([a-z])\b\.?")


def fold(text: str) -> str:
    """Without letter case, accents or invisible marks."""
    if text.isascii():
        return text.lower().replace("`", "'")
    parts = unicodedata.normalize("NFKD", text.translate(_PLAIN).casefold())
    return "".join(c for c in parts if unicodedata.category(c) not in ("Mn", "Cf"))


def split(text: str) -> Words:
    """Words, numbers and punctuation. A symbol with no known meaning is a word of its own."""
    contractions = vocabulary().contractions
    words: list[str] = []
    for word in _TOKEN.findall(_DOTTED.sub(r"\1\2", fold(text))):
        if word in contractions:
            words += contractions[word].split()
        elif word.endswith("'s"):
            words += word[:-2], "'s"
        else:
            words.append(word.replace("'", ""))
    return tuple(words)


def stem(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and word[-2] != "s" else word


listing = partial(listed, most=8)
