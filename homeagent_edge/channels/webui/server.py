"""Connections: listening, sending replies and streams, and stopping promptly."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator

from aiohttp.web_protocol import RequestHandler
from aiohttp.web_request import BaseRequest
from aiohttp.web_response import Response as WholeResponse
from aiohttp.web_response import StreamResponse
from aiohttp.web_server import Server

from homeagent_edge.sdk import HubError, Response, Sdk

from .listener import PortListener
from .site import Dispatcher

MAX_CONNECTIONS = 256
IDLE_SECONDS = 75
STALL_SECONDS = 30
STOP_SECONDS = 1

SAFETY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
        "media-src 'self' data: blob:; manifest-src 'self'; worker-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Server": "homeagent",
    "X-Content-Type-Options": "nosniff",
}


class HttpServer(Server):
    """aiohttp's low-level server: the hub has a router of its own."""

    def __init__(self, site: Dispatcher, sdk: Sdk) -> None:
        # aiohttp logs a malformed request by quoting it, credentials and all.
        silent = logging.Logger("aiohttp", logging.CRITICAL)
        super().__init__(
            self._handle,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=IDLE_SECONDS,
            logger=silent,
        )
        self._site = site
        self._sdk = sdk
        self._listeners: list[PortListener] = []
        self._answering: dict[RequestHandler, asyncio.Future[None]] = {}
        self._streams: dict[RequestHandler, asyncio.Task[None]] = {}
        self._stopping = False

    def listener(self) -> PortListener:
        self._listeners.append(listener := PortListener(self, self._sdk.launch.host))
        return listener

    async def stop(self) -> None:
        """Requests under way are not cancelled: one of them may be what is stopping us."""
        self._stopping = True
        for listener in self._listeners:
            listener.close()
        for stream in self._streams.values():
            stream.cancel()
        for connection in self.connections:
            if connection not in self._answering:
                connection.force_close()
        if self._answering:
            await asyncio.wait(self._answering.values(), timeout=STOP_SECONDS)

    def connection_made(self, handler: RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(connections := self.connections) > MAX_CONNECTIONS:
            # The oldest silent one goes, so that idle sockets cannot lock the household out.
            idle = (c for c in connections if c.transport and c not in self._answering)
            next(idle, handler).force_close()

    def connection_lost(self, handler: RequestHandler, exc: BaseException | None = None) -> None:
        super().connection_lost(handler, exc)
        if stream := self._streams.get(handler):
            stream.cancel()

    async def _handle(self, request: BaseRequest) -> StreamResponse:
        connection = request.protocol
        self._answering[connection] = done = asyncio.get_running_loop().create_future()
        try:
            return await self._send(request, await self._answer(request))
        finally:
            del self._answering[connection]
            done.set_result(None)

    async def _answer(self, request: BaseRequest) -> Response:
        try:
            return await self._site.answer(request)
        except HubError as error:
            return Response.json({"error": str(error)}, error.status)
        except Exception:
            self._sdk.log.exception("could not answer a %s request", request.method)
            return Response.json({"error": "something went wrong: see the hub's log"}, 500)

    async def _send(self, request: BaseRequest, answer: Response) -> StreamResponse:
        headers = {**SAFETY_HEADERS, "Content-Type": answer.content_type, **answer.headers}
        if isinstance(answer.body, bytes):
            whole = WholeResponse(body=answer.body, status=answer.status, headers=headers)
            if self._stopping:
                whole.force_close()
            return whole
        response = StreamResponse(status=answer.status, headers=headers)
        response.headers["X-Accel-Buffering"] = "no"
        response.force_close()
        if request.transport and request.method != "HEAD" and not self._stopping:
            stream = self._sdk.spawn(self._stream(request, response, answer.body))
            self._streams[request.protocol] = stream
            try:
                await asyncio.wait([stream])
            finally:
                del self._streams[request.protocol]
        return response

    async def _stream(
        self, request: BaseRequest, response: StreamResponse, chunks: AsyncIterator[bytes]
    ) -> None:
        transport = request.transport
        try:
            await response.prepare(request)
            async for chunk in chunks:
                async with asyncio.timeout(STALL_SECONDS):
                    await response.write(chunk)
        except BaseException as error:
            # A clean end would pass for a whole reply, and would wait for a stalled reader.
            if transport:
                transport.abort()
            if not isinstance(error, ConnectionError | TimeoutError):
                raise
        finally:
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()
