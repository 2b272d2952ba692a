"""Sound over Wyoming, and connecting to a server or a satellite."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from msgspec import Struct

from homeagent_edge.sdk import UnavailableError, wyoming
from homeagent_edge.sdk.wyoming import Event
from homeagent_edge.support import network_errors

from .settings import Address
from .wav import Format, Sound

CONNECT_SECONDS = 5
CHUNK_FRAMES = 1024


class _Form(Struct):
    rate: int
    width: int
    channels: int


def sound_of(event: Event) -> Sound:
    form = event.read(_Form)
    return Sound(event.payload, Format(form.rate, form.width, form.channels))


def fields(form: Format) -> dict[str, Any]:
    return {"rate": form.rate, "width": form.width, "channels": form.channels}


class Connection(wyoming.Connection):
    async def send_sound(self, sound: Sound) -> None:
        form, step = fields(sound.format), CHUNK_FRAMES * sound.format.frame
        self.post("audio-start", **form)
        for at in range(0, len(sound.data), step):
            self.post("audio-chunk", sound.data[at : at + step], **form)
            await self.flush()
        self.post("audio-stop")


@asynccontextmanager
async def connect(address: Address, role: str) -> AsyncIterator[Connection]:
    what = f"the {role} at {address}"
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            reader, writer = await asyncio.open_connection(address.host, address.port)
    except OSError as error:
        raise UnavailableError(
            f"{what} cannot be reached: {network_errors.reason(error)}"
        ) from None
    try:
        yield Connection(what, reader, writer)
    finally:
        writer.transport.abort()  # closing would wait for a peer that may be gone
