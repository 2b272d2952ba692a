"""A short way to write the shape of JSON that has no class of its own.

| Written | Means |
|---|---|
| `str`, `Device`, `list[int]` | That type, as msgspec encodes it |
| `{"a": int, "b?": str}` | An object. `b` may be absent |
| `{...: Scene, "a": int}` | An object with a class's fields, and more |
| `[shape]` | A list |
| `(shape, shape)` | Either |
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Shape = Any


@dataclass(frozen=True)
class Named:
    """A shape that several replies share."""

    name: str
    shape: Shape


@dataclass(frozen=True)
class ByName:
    """An object with any keys."""

    shape: Shape


@dataclass(frozen=True)
class Media:
    """A body that is not JSON."""

    type: str


def types_in(shape: Shape) -> Iterator[Any]:
    match shape:
        case dict():
            yield from types_in([*shape.values()])
        case list() | tuple():
            for item in shape:
                yield from types_in(item)
        case Named(_, inner) | ByName(inner):
            yield from types_in(inner)
        case Media():
            pass
        case _:
            yield shape
