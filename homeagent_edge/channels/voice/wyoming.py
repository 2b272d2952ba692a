"""Wyoming's framing: a line of JSON, more JSON, then bytes.

The `wyoming` library trusts the lengths that a peer sends, and waits without limit.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from homeagent_edge.sdk import InvalidError, UnavailableError, parse_json, parse_value

from .settings import Address
from .wav import Format, Sound

T = TypeVar("T")

MAX_PART = 4 * 1024 * 1024
CONNECT_SECONDS = 5
SEND_SECONDS = 10
CHUNK_FRAMES = 1024


class _Header(Struct):
    type: str
    data: dict[str, Any] | None = None
    data_length: int | None = None
    payload_length: int | None = None


class _Form(Struct):
    rate: int
    width: int
    channels: int


class Event(Struct, frozen=True):
    kind: str
    data: dict[str, Any]
    payload: bytes

    def read(self, shape: type[T]) -> T:
        return parse_value(self.data, shape, f"a Wyoming {self.kind}")

    def sound(self) -> Sound:
        form = self.read(_Form)
        return Sound(self.payload, Format(form.rate, form.width, form.channels))


def fields(form: Format) -> dict[str, Any]:
    return {"rate": form.rate, "width": form.width, "channels": form.channels}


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
            raise UnavailableError(f"{self.what} has stopped taking audio") from None

    async def send_sound(self, sound: Sound) -> None:
        form, step = fields(sound.format), CHUNK_FRAMES * sound.format.frame
        self.post("audio-start", **form)
        for at in range(0, len(sound.data), step):
            self.post("audio-chunk", sound.data[at : at + step], **form)
            await self.flush()
        self.post("audio-stop")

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


@asynccontextmanager
async def connect(address: Address, role: str) -> AsyncIterator[Connection]:
    what = f"the {role} at {address}"
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            reader, writer = await asyncio.open_connection(address.host, address.port)
    except OSError as error:
        raise UnavailableError(f"{what} cannot be reached: {str(error) or 'no answer'}") from None
    try:
        yield Connection(what, reader, writer)
    finally:
        writer.transport.abort()  # closing would wait for a peer that may be gone
