"""The other languages on offer, and the words in each that must stop a command."""

import functools
import re
import tomllib
import unicodedata
from pathlib import Path

import msgspec
from msgspec import Struct


class Tongue(Struct, frozen=True, forbid_unknown_fields=True):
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
def tongues() -> dict[str, Tongue]:
    data = tomllib.loads(Path(__file__).with_name("languages.toml").read_text("utf-8"))
    return msgspec.convert(data, dict[str, Tongue])


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
