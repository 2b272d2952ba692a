"""One session with an MCP server: the handshake, then requests matched to their answers."""

import asyncio
import contextlib
import itertools
from pathlib import Path
from typing import Any, TypeVar

from homeagent_edge.sdk import HubError, Sdk, UnavailableError, parse_value

from . import wire
from .servers import Address
from .transports import Http, Program, Transport
from .wire import Envelope, envelope

T = TypeVar("T")

MAX_TOOLS = 100
_MAX_ASIDES = 16


class McpSession:
    _transport: Transport

    def __init__(self, sdk: Sdk) -> None:
        self.lost = ""
        """Why it can no longer be used."""
        self.outdated = True
        """The tools have not been listed since they last changed."""
        self._sdk = sdk
        self._ids = itertools.count(1)
        self._waiting: dict[object, asyncio.Future[Envelope | None]] = {}
        self._asides: set[asyncio.Task[None]] = set()

    @classmethod
    async def open(cls, sdk: Sdk, address: Address, folder: Path, version: str) -> "McpSession":
        self = cls(sdk)
        if address.url:
            self._transport = Http(address, self._receive)
        else:
            self._transport = await Program.start(sdk, address, folder, self._receive, self._lose)
        hello = {
            "protocolVersion": wire.VERSIONS[-1],
            "capabilities": {},
            "clientInfo": {"name": "homeagent-edge", "version": version},
        }
        try:
            agreed = (await self.request("initialize", hello, wire.Greeting)).protocol_version
            if agreed not in wire.VERSIONS:
                raise UnavailableError(f"it speaks revision {agreed[:20]}, which the hub does not")
            self._transport.version = agreed
            await self._transport.send(envelope(method="notifications/initialized"))
        except BaseException:
            await self.close()
            raise
        return self

    async def close(self) -> None:
        self._lose("the connection was closed")
        for aside in self._asides:
            aside.cancel()
        await self._transport.close()

    async def tools(self) -> tuple[wire.RemoteTool, ...]:
        self.outdated = False
        found: dict[str, wire.RemoteTool] = {}
        params: dict[str, Any] = {}
        for _ in range(MAX_TOOLS):
            page = await self.request("tools/list", params, wire.Listing)
            found |= {tool.name: tool for tool in page.tools}
            if len(found) > MAX_TOOLS:
                break
            if not page.next_cursor:
                return tuple(found.values())
            params = {"cursor": page.next_cursor}
        raise UnavailableError(f"it lists more than {MAX_TOOLS} tools or pages of them")

    async def request(self, method: str, params: dict[str, Any], shape: type[T]) -> T:
        if self.lost:
            raise UnavailableError(self.lost)
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            await self._transport.send(envelope(id=number, method=method, params=params))
            arrived = await answer
        except asyncio.CancelledError:
            if method == "tools/call":
                self._aside(
                    envelope(method="notifications/cancelled", params={"requestId": number})
                )
            raise
        finally:
            del self._waiting[number]
        if arrived is None:
            raise UnavailableError(self.lost)
        if arrived.error:
            raise HubError(f"it refused {method}: {arrived.error.message[:500]}")
        return parse_value(arrived.result or {}, shape, f"its answer to {method}")

    def _receive(self, message: Envelope) -> None:
        if message.method is None:
            if (waiting := self._waiting.get(message.id)) and not waiting.done():
                waiting.set_result(message)
        elif message.id is None:
            self.outdated |= message.method == "notifications/tools/list_changed"
        elif message.method == "ping":
            self._aside(envelope(id=message.id, result={}))
        else:  # such as sampling: a server gets no use of the hub's model or its people
            problem = wire.Problem(wire.METHOD_NOT_FOUND, "the hub only calls tools")
            self._aside(envelope(id=message.id, error=problem))

    def _aside(self, message: Envelope) -> None:
        """Send something that nothing waits for."""

        async def send() -> None:
            with contextlib.suppress(HubError, TimeoutError):
                await asyncio.wait_for(self._transport.send(message), 5)

        if not self.lost and len(self._asides) < _MAX_ASIDES:
            self._asides.add(task := self._sdk.spawn(send()))
            task.add_done_callback(self._asides.discard)

    def _lose(self, why: str) -> None:
        self.lost = self.lost or why
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_result(None)
