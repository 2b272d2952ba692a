"""Compares names as they are said: "AC/DC" is "ac dc", and "Radio 4" is "radio four"."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

MAX_MATCHES = 20
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen twenty"
)
_FIGURES = {word: str(number) for number, word in enumerate(_SMALL.split())}
_DECADES = "fifties sixties seventies eighties nineties"
_FIGURES |= {word: f"{number}0s" for number, word in enumerate(_DECADES.split(), 5)}
_ASIDE = re.compile(r"\s*[(\[].*[)\]]$| - .*$")
"""As in "(Remastered)" or " - Live"."""


def spoken(text: str) -> str:
    text = re.sub("['\u2019]", "", text.casefold().replace("&", " and "))
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return " ".join(_FIGURES.get(word, word) for word in re.findall(r"[^\W_]+", text))


def _joined(words: str) -> str:
    return words.removeprefix("the ").replace(" ", "")


class Names:
    """Each way of matching takes `spoken` words, and gives names as written, the best first."""

    def __init__(self, names: Iterable[str]) -> None:
        self._written: dict[str, list[str]] = {}
        self._words: list[tuple[str, str]] = []
        for name in sorted(filter(None, names), key=len):
            words = spoken(name)
            self._words.append((f" {words} ", name))
            plain = _ASIDE.sub("", name)
            for form in {words, words if plain == name else spoken(plain)} - {""}:
                self._written.setdefault(_joined(form), []).append(name)

    def exactly(self, words: str) -> list[str]:
        return self._written.get(_joined(words), [])[:MAX_MATCHES]

    def partly(self, words: str, shortest: int = 4) -> list[str]:
        """Whole words of the name, as "Beethoven" is."""
        part = f" {words.removeprefix('the ')} "
        if len(part.strip()) < shortest and not re.search(r"\d", part):  # "it" fits too many
            return []
        return [name for whole, name in self._words if part in whole][:MAX_MATCHES]

    def nearly(self, words: str) -> list[str]:
        """Misspelt or misheard. A figure is never another figure."""
        wanted, figures = _joined(words), re.findall(r"\d+", words)
        close = difflib.get_close_matches(wanted, self._written, 3, 0.85) if len(wanted) > 4 else []
        alike = (one for one in close if "".join(re.findall(r"\d", one)) == "".join(figures))
        return [name for one in alike for name in self._written[one]][:MAX_MATCHES]
