"""The plugin port: the original's API with no key, for programs on this machine."""

import asyncio
import contextlib
import errno
import logging
import os
import re
from urllib.parse import unquote

from aiohttp import HttpVersion11
from aiohttp.http_exceptions import HttpProcessingError
from aiohttp.web_protocol import RequestHandler, RequestPayloadError
from aiohttp.web_request import BaseRequest
from aiohttp.web_response import Response as WebResponse
from aiohttp.web_server import Server
from msgspec import structs

from homeagent_edge.contracts.installed import RUNNERS
from homeagent_edge.contracts.kernel import SECRETS
from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.contracts.packages import KEYLESS
from homeagent_edge.sdk import (
    Actor,
    DeniedError,
    HubError,
    InvalidError,
    Request,
    Response,
    Role,
    Sdk,
    UnavailableError,
)
from homeagent_edge.support import download

from . import port_callers
from .plugin_api import Api, is_json, plain

ADDRESS = "127.0.0.1"
CHANNEL = "plugin-port"
MAX_CONNECTIONS = 32
MAX_JSON_BYTES = 64 * 1024

_CALLER = Actor(CHANNEL, KEYLESS, Role.GUEST)
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
# Sec-Fetch-Mode is not among them, as Node's fetch sends it too.
_BROWSER_HEADERS = ("Origin", "Referer", "Sec-Fetch-Site")


class PluginPort(Server):
    def __init__(self, sdk: Sdk, api: Api) -> None:
        silent = logging.Logger("aiohttp", logging.CRITICAL)
        super().__init__(self._handle, access_log=None, auto_decompress=False, logger=silent)
        self._sdk, self._api = sdk, api
        self._listener: asyncio.Server | None = None
        self._answering: set[RequestHandler] = set()
        self.number: int | None = None

    async def open(self) -> None:
        """A hub works without it, so a port that is taken is only a notice."""
        if self._listener:
            return
        port = self._sdk.launch.plugin_port
        try:
            self._listener = await asyncio.get_running_loop().create_server(self, ADDRESS, port)
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            if error.errno == errno.EADDRINUSE:
                cause = "it is in use, perhaps by another hub"
            self._sdk.status.warn(
                "port",
                f"The plugin port {port} is closed: {cause}. Pick another with --plugin-port. "
                "`homeagent plugin install` and the web API work without it.",
            )
            return
        self.number = self._listener.sockets[0].getsockname()[1]
        self._sdk.status.clear("port")

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = self.number = None
        self._sdk.status.clear("port")
        for connection in self.connections:
            connection.force_close()

    def connection_made(self, handler: RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(self.connections) > MAX_CONNECTIONS:
            idle = (c for c in self.connections if c.transport and c not in self._answering)
            next(idle, handler).force_close()

    async def _handle(self, request: BaseRequest) -> WebResponse:
        self._answering.add(request.protocol)
        try:
            answer = await self._sdk.spawn(self._answer(request))
        finally:
            self._answering.discard(request.protocol)
        assert isinstance(answer.body, bytes)
        headers = {"Content-Type": answer.content_type, "X-Content-Type-Options": "nosniff"}
        return WebResponse(body=answer.body, status=answer.status, headers=headers)

    async def _answer(self, request: BaseRequest) -> Response:
        try:
            # A web page can post to this machine, or point its own name at it.
            from_browser = any(name in request.headers for name in _BROWSER_HEADERS)
            if from_browser or not _OWN_HOST.fullmatch(request.headers.get("Host", "")):
                raise DeniedError("the plugin port is for programs on this machine, not browsers")
            if not self._sdk.ready:
                raise UnavailableError("the hub is starting or stopping: try again in a moment")
            await self._refuse_plugins(request)
            if request.method != "GET":
                self._sdk.services.get(LIFECYCLE).refuse_on_trial()
            return await self._route(request)
        except HubError as error:
            text = self._sdk.services.get(SECRETS).redact(str(error))
            return Response.json({"error": text}, error.status)

    async def _refuse_plugins(self, request: BaseRequest) -> None:
        """One with sockets of its own could otherwise replace or remove the others."""
        runners = self._sdk.services.get(RUNNERS)
        programs = [state.name for state in runners.installed() if state.channel == "proc"]
        if not any("network" in runners.rights(name).granted for name in programs):
            return
        ends = request.get_extra_info("peername"), request.get_extra_info("sockname")
        if not (all(ends) and await asyncio.to_thread(port_callers.is_outsider, *ends)):
            raise DeniedError(
                "the plugin port is not for plugins, or for a caller that cannot be told from one; "
                "use `homeagent plugin` or the web API"
            )

    async def _route(self, raw: BaseRequest) -> Response:
        path = raw.rel_url.raw_path
        headers = {"content-type": raw.headers.get("Content-Type", "")}
        request = Request(raw.method, path, _CALLER, CHANNEL, dict(raw.query), headers)
        match raw.method, path.removesuffix("/").split("/")[1:]:
            case "GET", ["plugins"]:
                return await self._api.listing(request)
            case "POST", ["plugins"] if is_json(headers):
                pieces = download.bounded(
                    _body(raw), MAX_JSON_BYTES, self._sdk.clock, "the request"
                )
                body = b"".join([chunk async for chunk, _ in pieces])
                return await self._api.install(structs.replace(request, body=body))
            case "POST", ["plugins"]:
                async with contextlib.aclosing(_body(raw)) as upload:
                    return await self._api.install(request, upload)
            case "GET" | "DELETE", ["plugins", name]:
                handler = self._api.details if raw.method == "GET" else self._api.remove
                return await handler(structs.replace(request, params={"name": unquote(name)}))
            case _, ["plugins"] | ["plugins", _]:
                return plain("method not allowed", 405)
        return plain("404 page not found", 404)


async def _body(request: BaseRequest) -> download.Chunks:
    yield b"", request.content_length  # so that one too large is refused before it is sent
    expects = request.headers.get("Expect", "").lower() == "100-continue"
    if expects and request.version == HttpVersion11 and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    try:
        while chunk := await request.content.readany():
            yield chunk, request.content_length
    except (ConnectionError, HttpProcessingError, RequestPayloadError):
        raise InvalidError("the request body was cut short or badly framed") from None
