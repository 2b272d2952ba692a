"""Starts the driver, and shows owners the ports and what comes out of them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from homeagent_edge.sdk import BusyError, ConflictError, Plugin, Request, Response, Sdk

from . import ports
from .configs import Baud, Framing, Speed, Text
from .connection import Connection
from .driver import SerialDriver
from .lines import Noise, named_values

ROUTE = "/api/v1/drivers/serial"
MAX_PREVIEWS = 4
BACKLOG = 100
HEARTBEAT_SECONDS = 5


class _Options(Struct):
    port: Text
    baud: Baud | None = None
    framing: Framing | None = None
    seconds: Annotated[float, Meta(gt=0, le=600)] = 120


class _Preview:
    """Keeps the newest lines for a reader that may be slower than the port."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.events: asyncio.Queue[dict[str, object]] = asyncio.Queue(BACKLOG)

    def hear(self, line: str | Noise) -> None:
        if isinstance(line, Noise):
            self._offer({"noise": line.reason})
        else:
            self._offer({"line": line, "values": named_values(line)})

    def port_changed(self) -> None:
        self._offer({"problem": self._connection.problem})

    def _offer(self, event: dict[str, object]) -> None:
        if self.events.full():
            self.events.get_nowait()
        self.events.put_nowait(event)


class SerialPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk, self._driver, self._previews = sdk, SerialDriver(sdk), 0
        await sdk.devices.add_driver(self._driver)
        sdk.routes.add("GET", f"{ROUTE}/ports", self._ports)
        # Not GET: opening a port can reset a board, which a mere link must not do.
        sdk.routes.add("POST", f"{ROUTE}/preview", self._preview)

    async def _ports(self, _request: Request) -> object:
        """The serial ports."""
        return {"ports": self._driver.overview()}

    async def _preview(self, request: Request) -> Response:
        """A port's lines, as server-sent events."""
        options = request.json(_Options)
        port = ports.stable_name(self._sdk, options.port)
        in_use = self._driver.speed_in_use(port)
        usual = in_use or Speed(9600, "8N1")
        speed = Speed(options.baud or usual.baud, options.framing or usual.framing)
        if in_use and speed != in_use:
            raise ConflictError(f"a device uses {port} at {in_use}")
        if self._previews >= MAX_PREVIEWS:
            raise BusyError(f"at most {MAX_PREVIEWS} previews can be open")
        await self._driver.probe(port, speed)
        stream = self._stream(port, speed, options.seconds)
        return Response(stream, content_type="text/event-stream")

    async def _stream(self, port: str, speed: Speed, seconds: float) -> AsyncIterator[bytes]:
        # Joining happens here, since a stream that is never started is never cleaned up either.
        clock, driver = self._sdk.clock, self._driver
        connection = await driver.connect(port, driver.speed_in_use(port) or speed)
        connection.listeners.append(preview := _Preview(connection))
        self._previews += 1
        try:
            ends, chunk = clock.monotonic() + seconds, b": listening\n\n"
            while (left := ends - clock.monotonic()) > 0:
                yield chunk
                chunk = b": listening\n\n"
                with contextlib.suppress(TimeoutError):
                    async with clock.timeout(min(left, HEARTBEAT_SECONDS)):
                        chunk = b"data: %s\n\n" % msgspec.json.encode(await preview.events.get())
        finally:
            self._previews -= 1
            await driver.leave(connection, preview)
