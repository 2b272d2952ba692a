"""Finds texts that contain what is being forgotten, whatever their case, accents or quoting."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from . import words

Holds = Callable[[str], bool]
_OVERLAP_CHARS = 2500
"""More than the longest thing that can be forgotten."""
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


def _overlapping(text: str) -> Iterator[str]:
    tail = ""
    for part in words.chunks(text):
        yield tail + part
        tail = part[-_OVERLAP_CHARS:].partition(" ")[2]


class Traces:
    def __init__(self, traces: Iterable[Trace]) -> None:
        self._traces = {trace for trace in traces if trace.words}

    def __bool__(self) -> bool:
        return bool(self._traces)

    def held_by(self, text: str) -> bool:
        """JSON is read both ways, as a backslash may start an escape or be part of a password."""
        return any(
            self._held_by(part) or ("\\" in part and self._held_by(_ESCAPE.sub(" ", part)))
            for part in _overlapping(text)
        )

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
        if len(parts := list(words.chunks(page))) > 1:
            page = "".join(self._cut_part(part) for part in parts)
            if not self._in_a_row().held_by(page):  # else a phrase lies across two parts
                return page.strip()
        return self._cut_part(page).strip()

    def _in_a_row(self) -> "Traces":
        return Traces(trace for trace in self._traces if trace.in_a_row)

    def _cut_part(self, page: str) -> str:
        if not self.held_by(page):
            return page
        # A sentence may run over several lines, and a phrase over several sentences.
        for ends in (r"(?<=[.!?]\s)|(?<=\u3002)|(?<=\n)(?![a-z])", r"(?<=\n\n)"):
            page = "".join(part for part in re.split(ends, page) if not self.held_by(part))
            if not self._in_a_row().held_by(page):
                return page
        return ""
