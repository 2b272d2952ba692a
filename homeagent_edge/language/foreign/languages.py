"""The other languages on offer, and the words in each that must stop a command."""

import functools
import re
import tomllib
import unicodedata
from pathlib import Path

import msgspec
from msgspec import Struct


class Language(Struct, frozen=True, forbid_unknown_fields=True):
    """The `words.toml` in the folder that has the language's code in home-assistant-intents.

    That package's templates do the parsing. A sentence with a word of `negation`, `later` or
    `question` never acts, even where a template would let the word pass. `orders` only mark a
    sentence as a command for the model.
    """

    name: str
    negation: str
    later: str
    question: str
    orders: str
    spaced: bool = True

    def has(self, listed: str, text: str) -> bool:
        words = "|".join(re.escape(folded(word.strip())) for word in listed.split(","))
        return bool(re.search(rf"\b(?:{words})\b" if self.spaced else words, text))


@functools.cache
def languages() -> dict[str, Language]:
    files = sorted(Path(__file__).parent.glob("*/words.toml"))
    data = {file.parent.name: tomllib.loads(file.read_text("utf-8")) for file in files}
    return msgspec.convert(data, dict[str, Language])


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
