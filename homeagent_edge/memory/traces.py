"""Recognising a text that holds what is being forgotten, whatever its case, accents or quoting."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct

from . import words

Holds = Callable[[str], bool]
# Led by a plain character, which is searched for many times faster: this reads every stored prompt.
_ESCAPE = re.compile(r"\\(?<!\\\\)\\*+[nrt]")


def _content(text: str) -> list[str]:
    return [words.singular(word) for word in words.split(text) if word not in words.FILLER]


class Trace(Struct, frozen=True):
    words: tuple[str, ...]
    in_a_row: bool = True


def phrase(text: str, most: int | None = None) -> Trace:
    return Trace(tuple(_content(text)[:most]))


def scattered(text: str) -> Trace:
    return Trace(tuple(_content(text)), in_a_row=False)


class Traces:
    def __init__(self, traces: Iterable[Trace]) -> None:
        self._traces = {trace for trace in traces if trace.words}

    def __bool__(self) -> bool:
        return bool(self._traces)

    def held_by(self, text: str) -> bool:
        """JSON is read both ways, as a backslash may start an escape or be part of a password."""
        return self._held_by(text) or ("\\" in text and self._held_by(_ESCAPE.sub(" ", text)))

    def _held_by(self, text: str) -> bool:
        folded = words.fold(text)
        likely = [t for t in self._traces if all(word in folded for word in t.words)]
        if not likely:
            return False
        row = f" {' '.join(_content(text))} "
        return any(
            f" {' '.join(trace.words)} " in row
            if trace.in_a_row
            else all(f" {word} " in row for word in trace.words)
            for trace in likely
        )

    def cut_from(self, text: str) -> str:
        """The text without the sentences that hold them."""
        return "\f".join(map(self._cut_page, text.split("\f")))

    def _cut_page(self, page: str) -> str:
        if not self.held_by(page):
            return page
        # A sentence may run over several lines, and a phrase over several sentences.
        for ends in (r"(?<=[.!?]\s)|(?<=\u3002)|(?<=\n)(?![a-z])", r"(?<=\n\n)"):
            page = "".join(part for part in re.split(ends, page) if not self.held_by(part))
            if not Traces(t for t in self._traces if t.in_a_row).held_by(page):
                return page.strip()
        return ""
