"""One HTTP exchange with a source, bounded in time and size. Nothing stays open after it."""

import asyncio
import re
import socket
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from os import strerror

import aiohttp
from yarl import URL

from homeagent_edge.sdk import Sdk

from . import failures, settings
from .failures import SourceError

CONNECT_SECONDS = 10
MAX_STREAM_BYTES = 16 * 1024 * 1024
MAX_EVENT_BYTES = 2 * 1024 * 1024
MAX_ERROR_BYTES = 16 * 1024
_PIECE_BYTES = 4096


class Watchdog:
    """Ends an exchange that is silent for too long, or takes too long in all."""

    def __init__(self, sdk: Sdk) -> None:
        self._clock = sdk.clock
        self._stall = sdk.settings.get(settings.STALL_SECONDS)
        self._total = sdk.settings.get(settings.TOTAL_SECONDS)
        self._began = self._heard = sdk.clock.monotonic()

    def feed(self) -> None:
        self._heard = self._clock.monotonic()

    async def watch(self, limit: asyncio.Timeout) -> None:
        while (left := self._due() - self._clock.monotonic()) > 0:
            await self._clock.sleep(left)
        limit.reschedule(0)

    def error(self) -> SourceError:
        if self._due() == self._began + self._total:
            return SourceError(f"took longer than {self._total} s", "down")
        return SourceError(f"was silent for {self._stall} s", "down")

    def _due(self) -> float:
        return min(self._heard + self._stall, self._began + self._total)


@asynccontextmanager
async def exchange(
    sdk: Sdk,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None = None,
    on_sent: Callable[[], None] = lambda: None,
) -> AsyncIterator[AsyncIterator[bytes]]:
    """POST `body`, or else GET, and give the reply's bytes as they come. Raises `SourceError`."""

    async def sent(*_: object) -> None:
        on_sent()

    trace = aiohttp.TraceConfig()
    trace.on_request_headers_sent.append(sent)
    watchdog = Watchdog(sdk)
    timeout = aiohttp.ClientTimeout(connect=CONNECT_SECONDS)
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity", **headers}
    method = "GET" if body is None else "POST"
    try:
        async with asyncio.timeout(None) as limit:
            watching = sdk.spawn(watchdog.watch(limit))
            try:
                async with (
                    aiohttp.ClientSession(timeout=timeout, trace_configs=[trace]) as session,
                    # A redirect would take the key and the prompt where no owner chose to.
                    session.request(
                        method, url, data=body, headers=headers, allow_redirects=False
                    ) as response,
                ):
                    if response.status >= 300:
                        raise await _refusal(response, sdk.clock.time())
                    yield _chunks(response, watchdog)
            finally:
                watching.cancel()
    except (aiohttp.ClientError, OSError) as error:
        if limit.expired():
            raise watchdog.error() from None
        raise _from_network(error, URL(url).authority) from None


async def _refusal(response: aiohttp.ClientResponse, now: float) -> SourceError:
    body = b""
    while len(body) < MAX_ERROR_BYTES and (chunk := await response.content.read(MAX_ERROR_BYTES)):
        body += chunk
    return failures.from_status(response.status, response.headers, body, now)


async def _chunks(response: aiohttp.ClientResponse, watchdog: Watchdog) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.content.iter_chunked(16 * 1024):
        watchdog.feed()
        size += len(chunk)
        _bound(size, MAX_STREAM_BYTES)
        yield chunk
        # A fast server always has more ready, and must not keep the loop from the rest of the hub.
        await asyncio.sleep(0)


async def read_all(chunks: AsyncIterator[bytes], start: bytes = b"") -> bytes:
    body = bytearray(start)
    async for chunk in chunks:
        body += chunk
        _bound(len(body), MAX_EVENT_BYTES)
    return bytes(body)


async def events(chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
    """The data of each server-sent event, or the one document of a server that does not stream.

    The first byte decides, because servers label both wrongly.
    """
    start = b""
    while not start.removeprefix(b"\xef\xbb\xbf"[: len(start)]).strip():
        if not (chunk := await anext(chunks, b"")):
            return
        start = start[:3] + chunk
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"<"):
        raise SourceError("sent a web page, not a model's reply; check its URL", "refused")
    if start.startswith((b"{", b"[")):
        yield await read_all(chunks, start)
        return
    data = bytearray()
    async for line in _lines(chunks, start):
        field, _, value = line.partition(b":")
        if field == b"data":
            data += value + b"\n"
            _bound(len(data), MAX_EVENT_BYTES)
        elif field == b"error":  # llama.cpp's own addition
            yield b'{"error":%b}' % value
        elif not line and data.strip():
            yield bytes(data).strip()
            data.clear()
    if data.strip():
        yield bytes(data).strip()


async def _lines(chunks: AsyncIterator[bytes], chunk: bytes) -> AsyncIterator[bytes]:
    """An unfinished line stays in pieces: copying it ever larger would leave the heap grown."""
    pieces: list[bytes] = []
    size = 0
    while chunk:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join([*pieces, end]).rstrip(b"\r")
            pieces, size = [], 0
        size += len(rest)
        if pieces and len(pieces[-1]) < _PIECE_BYTES:  # tiny ones would cost more than they hold
            rest = pieces.pop() + rest
        pieces.append(rest)
        _bound(size, MAX_EVENT_BYTES)
        chunk = await anext(chunks, b"")
    yield b"".join(pieces)


def _bound(size: int, limit: int) -> None:
    if size > limit:
        raise SourceError(f"sent more than {limit // 1024**2} MiB in one reply", "refused")


def _from_network(error: Exception, place: str) -> SourceError:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "")
        hint = "; is the hub's clock right?" if re.search("yet valid|expired", reason) else ""
        return SourceError(f"has a certificate that is not trusted ({reason}{hint})", "down")
    if isinstance(error, aiohttp.ClientSSLError):
        return SourceError(f"does not speak TLS at {place}; should the URL be http://?", "down")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return SourceError(f"cannot be reached at {place} (no answer)", "down")
    if isinstance(error, aiohttp.ClientConnectorError):
        unknown = isinstance(error.os_error, socket.gaierror)
        reason = "name not found" if unknown else strerror(error.errno or 0).lower()
        return SourceError(f"cannot be reached at {place} ({reason})", "down")
    if isinstance(error, aiohttp.ClientResponseError):
        return SourceError(f"does not speak HTTP at {place}", "down")
    return failures.broke_off()
