"""From bytes to lines, and from a line to named values. All of it takes linear time."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from homeagent_edge.sdk import InvalidError, parse_json

MAX_LINE = 1024
_END = re.compile(rb"[\r\n]")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
# A comma parts two pairs, unless it is a decimal one.
_PAIR = re.compile(
    r"""(?<![\w.-])([\w.-]++)\ *+[=:]\ *+(?![\w.-]++=)
    (?:"([^"]*+)"|((?:[^\s,;]|(?<=\d),(?=\d++(?![\w.-]*+[=:])))++))""",
    re.VERBOSE,
)
_PLACE = re.compile(r"\{([\w.-]*)\}")


class Noise(Struct, frozen=True):
    reason: str


class Splitter:
    def __init__(self) -> None:
        self._held = b""
        self._skipping = False

    def skip_line(self) -> None:
        self._held, self._skipping = b"", True

    def feed(self, data: bytes) -> Iterator[str | Noise]:
        *whole, self._held = _END.split(self._held + data)
        for line in whole:
            if self._skipping:
                self._skipping = False
            elif line.strip():
                yield _decode(line)
        if len(self._held) > MAX_LINE:
            yield _decode(self._held)
            self.skip_line()


def _decode(line: bytes) -> str | Noise:
    if len(line) > MAX_LINE:
        return Noise(f"longer than {MAX_LINE} bytes")
    try:
        text = line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return Noise("not text")
    return Noise("not text") if _CONTROL.search(text) else text.strip()


def named_values(line: str) -> dict[str, Any]:
    """Those of a JSON object, with nested keys as `outer.inner`, or of `key=value` pairs."""
    if line.startswith("{") or line.endswith("}"):
        try:
            return dict(_flatten(parse_json(line, dict[str, Any])))
        except InvalidError:
            return {}
    return {match[1]: match[3] or match[2] for match in _PAIR.finditer(line)}


def _flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


class Pattern:
    """A whole line with `{name}` where a value stands and `{}` for what does not matter.

    Not a regular expression: one of those can stall the hub on an unlucky line.
    """

    def __init__(self, text: str) -> None:
        pieces = _PLACE.split(" ".join(text.split()))
        self._texts, self.names = pieces[::2], pieces[1::2]
        if "(?P<" in text or "(?<" in text:
            raise InvalidError(
                "a pattern is not a regular expression: write it like T={temperature}"
            )
        if not all(self._texts[1:-1]):
            raise InvalidError(f"the pattern {text} needs something between its values")
        self.anonymous = not any(character.isalpha() for character in "".join(self._texts))
        """Nothing in a line of this pattern says what it is about."""

    def read(self, line: str) -> dict[str, str] | None:
        line, first, last = " ".join(line.split()), self._texts[0], self._texts[-1]
        if not self.names:
            return {} if line == first else None
        if not (line.startswith(first) and line[len(first) :].endswith(last)):
            return None
        rest, values = line[len(first) : len(line) - len(last)], []
        for between in self._texts[1:-1]:
            value, found, rest = rest.lstrip().partition(between)
            if not found:
                return None
            values.append(value)
        return {n: v.strip() for n, v in zip(self.names, [*values, rest], strict=True) if n}
