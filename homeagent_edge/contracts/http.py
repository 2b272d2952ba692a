"""Routes, free of any web framework: the same handler serves HTTP and the terminal's socket."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from typing import Self, TypeVar

import msgspec
from msgspec import Struct

from homeagent_edge.support.errors import TooLargeError
from homeagent_edge.support.parsing import BODY, parse_json, parse_value

from .identity import Actor, Origin, Role

T = TypeVar("T")

MAX_BODY_BYTES = 1024 * 1024

HOOKS = "/hooks/"
"""Routes under this take no credentials: the handler must check a secret in the path."""
HOOK_CALLER = Actor("hook", "a secret address", Role.GUEST)


class Request(Struct, frozen=True):
    method: str
    path: str
    """Still percent-encoded, so that a `/` inside a name is not a separator."""
    actor: Actor
    channel: str
    query: Mapping[str, str] = {}
    headers: Mapping[str, str] = {}
    """Names are in lower case. Credentials are left out."""
    params: Mapping[str, str] = {}
    """The `{name}` parts of the route, decoded."""
    body: bytes = b""
    chunks: AsyncIterator[bytes] | None = None
    """On a streamed route, in place of `body`. Use `pieces`, which covers both."""

    async def pieces(self) -> AsyncGenerator[bytes, None]:
        if self.chunks:
            async for chunk in self.chunks:
                yield chunk
        elif self.body:
            yield self.body

    async def whole(self, limit: int = MAX_BODY_BYTES) -> bytes:
        """For a streamed route that has been sent something small."""
        body = bytearray()
        async for piece in self.pieces():
            if len(body := body + piece) > limit:
                raise TooLargeError(f"the request body is too large: the limit is {limit:,} bytes")
        return bytes(body)

    def json(self, shape: type[T]) -> T:
        return parse_json(self.body or b"{}", shape, BODY)

    def options(self, shape: type[T]) -> T:
        """The query string as a struct. Blank values count as absent."""
        given = {name: value for name, value in self.query.items() if value}
        return parse_value(given, shape, "the query", strict=False)

    def origin(self) -> Origin:
        return Origin(self.actor, self.channel)


class Response(Struct, frozen=True):
    body: bytes | AsyncIterator[bytes]
    status: int = 200
    content_type: str = "application/json"
    headers: Mapping[str, str] = {}

    @classmethod
    def json(cls, value: object, status: int = 200) -> Self:
        return cls(msgspec.json.encode(value), status)


RouteHandler = Callable[[Request], Awaitable[object]]
"""Returns a `Response` or JSON data, or raises `HubError`."""
