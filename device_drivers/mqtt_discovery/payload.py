"""What a template is given and gives, shared by the plain templates and by Jinja."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from homeagent_edge.sdk import InvalidError, parse_json

Template = Callable[["Payload", Mapping[str, object]], str]
"""Gives "" where the payload does not hold the value. Raises `InvalidError`."""

MISSING: Any = object()


class RunawayError(InvalidError):
    """A template took too long, or made too much."""


class Payload:
    """A message, or the value of a command. It is parsed once, however many entities read it."""

    def __init__(self, value: object) -> None:
        self.value = value

    @cached_property
    def json(self) -> Any:
        try:
            return parse_json(self.value, Any) if isinstance(self.value, str) else MISSING
        except InvalidError:
            return MISSING

    def fields(self) -> Iterator[str]:
        """Those of its JSON that hold a value, as in `AM2301.Humidity`."""

        def within(value: object, path: str) -> Iterator[str]:
            if isinstance(value, dict):
                for name, inner in value.items():
                    yield from within(inner, f"{path}.{name}" if path else name)
            elif path:
                yield path

        return within(self.json, "")
