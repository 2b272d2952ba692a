"""The protocol's messages, as far as tools need them."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct

T = TypeVar("T")

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""The revisions that open with `initialize`. Newer clients and servers fall back to these."""
MAX_MESSAGE_BYTES = 2 * 1024 * 1024

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602


class Problem(Struct, frozen=True):
    code: int
    message: str


class Envelope(Struct, frozen=True, omit_defaults=True):
    """A request has `method` and `id`, a notification only `method`, an answer only `id`."""

    jsonrpc: str
    id: int | str | None = None
    method: str | None = None
    params: dict[str, Any] | None = None
    result: dict[str, Any] | None = None
    error: Problem | None = None


def envelope(**fields: Any) -> Envelope:
    return Envelope("2.0", **fields)


class Hints(Struct, frozen=True, rename="camel"):
    read_only_hint: bool | None = None


class RemoteTool(Struct, frozen=True, rename="camel"):
    name: str
    description: str | None = None
    input_schema: dict[str, Any] = msgspec.field(default_factory=lambda: {"type": "object"})
    annotations: Hints | None = None


class Greeting(Struct, frozen=True, rename="camel"):
    protocol_version: str


class Listing(Struct, frozen=True, rename="camel"):
    tools: list[RemoteTool]
    next_cursor: str | None = None


class Call(Struct, frozen=True):
    name: str
    arguments: dict[str, Any] | None = None


class Resource(Struct, frozen=True):
    uri: str = ""
    text: str | None = None


class Content(Struct, frozen=True, omit_defaults=True):
    type: str
    text: str | None = None
    uri: str | None = None
    resource: Resource | None = None

    def as_text(self) -> str:
        if self.resource:
            return self.resource.text or self.resource.uri
        return self.text if self.text is not None else self.uri or f"[{self.type} left out]"


class Outcome(Struct, frozen=True, rename="camel"):
    content: list[Content] = []
    structured_content: Any = None
    is_error: bool | None = None
