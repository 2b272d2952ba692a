"""Wyoming's framing: a line of JSON, more JSON, then bytes.

The `wyoming` library trusts the lengths that a peer sends, and waits without limit.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.outbound import OWN_SERVERS
from homeagent_edge.support.errors import InvalidError, UnavailableError
from homeagent_edge.support.parsing import parse_json, parse_value

__all__ = ["MAX_PART", "Connection", "Event", "listen"]

T = TypeVar("T")

MAX_PART = 4 * 1024 * 1024
SEND_SECONDS = 10


class _Header(Struct):
    type: str
    data: dict[str, Any] | None = None
    data_length: int | None = None
    payload_length: int | None = None


class Event(Struct, frozen=True):
    kind: str
    data: dict[str, Any]
    payload: bytes

    def read(self, shape: type[T]) -> T:
        return parse_value(self.data, shape, f"a Wyoming {self.kind}")


class Connection:
    def __init__(self, what: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter):
        self.what, self._reader, self._writer = what, reader, writer

    def post(self, kind: str, payload: bytes = b"", **data: Any) -> None:
        """Send without waiting."""
        if self._writer.is_closing():
            return
        body = msgspec.json.encode(data)
        header = {"type": kind, "data_length": len(body), "payload_length": len(payload) or None}
        self._writer.write(msgspec.json.encode(header) + b"\n" + body + payload)

    async def flush(self) -> None:
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await self._writer.drain()
        except OSError:
            raise UnavailableError(f"{self.what} has stopped reading") from None

    async def receive(self) -> Event:
        what = f"the message of {self.what}"
        try:
            header = parse_json(await self._reader.readuntil(), _Header, what)
            data = header.data or {}
            if more := await self._part(header.data_length):
                data |= parse_json(more, dict[str, Any], what)
            return Event(header.type, data, await self._part(header.payload_length))
        except asyncio.LimitOverrunError:
            raise InvalidError(f"{what} is too long") from None
        except (OSError, asyncio.IncompleteReadError):
            raise UnavailableError(f"{self.what} closed the connection") from None

    async def _part(self, size: int | None) -> bytes:
        if not 0 <= (size or 0) <= MAX_PART:
            raise InvalidError(f"{self.what} announced a message of {size} bytes")
        return await self._reader.readexactly(size or 0)

    async def expect(self, *kinds: str) -> Event:
        while (event := await self.receive()).kind not in kinds:
            if event.kind == "error":
                raise UnavailableError(f"{self.what} failed: {str(event.data.get('text'))[:200]}")
        return event


async def listen(
    host: str,
    port: int,
    serve: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None] | None],
) -> asyncio.Server:
    """Open a port that plugins' HTTP requests cannot reach."""
    OWN_SERVERS.add(server := await asyncio.start_server(serve, host, port))
    return server
