"""The small replies that many routes give."""

from typing import Any, Literal, cast

from docgen.shapes import Media, Shape

OBJECT = dict[str, Any]
RESPONSE = {"response": str}
REMOVED = {"removed": str}
EVENTS = Media("text/event-stream")


def one_of(*words: str) -> Shape:
    return cast(Any, Literal)[words]


def status(word: str) -> dict[str, Shape]:
    return {"status": one_of(word)}
