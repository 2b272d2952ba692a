"""Request bodies, read within limits of size and time."""

import asyncio
import zlib
from collections.abc import AsyncIterator

from aiohttp import HttpVersion11
from aiohttp.http_exceptions import HttpProcessingError
from aiohttp.web_protocol import RequestPayloadError
from aiohttp.web_request import BaseRequest

from homeagent_edge.sdk import InvalidError, TooLargeError

READ_SECONDS = 30
SLOWEST_BYTES_PER_SECOND = 64 * 1024
"""What has arrived earns more time at this rate, so a large upload can finish over Wi-Fi."""


class SlowBodyError(InvalidError):
    status = 408


class EncodingError(InvalidError):
    status = 415


async def read_body(request: BaseRequest, limit: int) -> bytes:
    """`limit` holds for the bytes sent, and again for what they unpack to."""
    if not request.body_exists:
        return b""
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise EncodingError("the request body must be plain, gzip or deflate")
    if request.content.is_eof() and not request.content.exception():  # it has all arrived
        _check_size(len(body := request.content.read_nowait()), limit)
    else:
        body = b"".join([chunk async for chunk in _receive(request, limit)])
    return body if encoding == "identity" else _unpack(body, encoding, limit)


async def stream_body(request: BaseRequest, limit: int) -> AsyncIterator[bytes]:
    if "Content-Encoding" in request.headers:
        raise EncodingError("an upload must be sent as it is, with no Content-Encoding")
    async for chunk in _receive(request, limit):
        yield chunk


async def _receive(request: BaseRequest, limit: int) -> AsyncIterator[bytes]:
    _check_size(request.content_length or 0, limit)
    expects = request.headers.get("Expect", "").lower() == "100-continue"
    if expects and request.version == HttpVersion11 and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    size, deadline = 0, asyncio.get_running_loop().time() + READ_SECONDS
    while True:
        try:
            async with asyncio.timeout_at(deadline + size / SLOWEST_BYTES_PER_SECOND):
                chunk = await request.content.readany()
        except TimeoutError:
            raise SlowBodyError("the request body took too long to arrive") from None
        except (ConnectionError, HttpProcessingError, RequestPayloadError):
            raise InvalidError("the request body was cut short or badly framed") from None
        if not chunk:
            return
        _check_size(size := size + len(chunk), limit)
        yield chunk


def _unpack(body: bytes, encoding: str, limit: int) -> bytes:
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # 32: a gzip or a zlib header
    try:
        plain = unpacker.decompress(body, limit + 1)
    except zlib.error:
        plain = b""
    _check_size(len(plain), limit)
    if not unpacker.eof or unpacker.unused_data:
        raise InvalidError(f"the request body is not valid {encoding} data")
    return plain


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"the request body is too large: the limit here is {limit:,} bytes")
