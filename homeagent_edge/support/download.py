"""The one downloader: reads a URL or a file a piece at a time, within limits of size and time."""

import asyncio
import contextlib
import os
import stat
from collections.abc import AsyncGenerator, Callable
from pathlib import Path

import aiohttp
from yarl import URL

from . import files
from .clock import Clock
from .errors import HubError, InvalidError, TooLargeError
from .network_errors import reason

CHUNK_BYTES = 256 * 1024
MAX_REDIRECTS = 10
STALL_SECONDS = 30
SLOWEST_BYTES_PER_SECOND = 16 * 1024
"""What has arrived earns more time at this rate, so a slow line finishes and a trickle does not."""

Chunks = AsyncGenerator[tuple[bytes, int | None], None]
"""Each piece, with the size of the whole where that is known."""


class UnreadableError(HubError):
    """Status 500, as in the original."""

    def __init__(self, message: str, answered: int = 0) -> None:
        super().__init__(message)
        self.answered = answered
        """The server's HTTP status, if that was the trouble."""


def web_url(text: str) -> URL:
    try:
        url = URL(text.strip())
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    except ValueError:
        pass
    raise InvalidError("a URL must be well formed, and start with http:// or https://")


def shown(url: URL) -> str:
    """Without a password, or a query that may hold a token."""
    return str(url.with_user(None).with_query(None).with_fragment(None))


async def from_url(
    url: URL, visit: Callable[[URL], None] = lambda url: None, skip: int = 0
) -> Chunks:
    """From byte `skip` on. `visit` sees each address before it is asked, and may raise."""
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={skip}-"} if skip else {})
    try:
        async with aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(), trust_env=True
        ) as session:
            for _ in range(MAX_REDIRECTS + 1):
                visit(url)
                async with session.get(url, headers=headers, allow_redirects=False) as response:
                    if 300 <= response.status < 400 and "Location" in response.headers:
                        url = _redirected(url, response.headers["Location"])
                        continue
                    if (status := response.status) not in (200, 206 if skip else 200):
                        raise UnreadableError(f"{shown(url)} answered HTTP {status}", status)
                    repeated = skip if status == 200 else 0  # it does not know ranges
                    async for chunk in response.content.iter_chunked(CHUNK_BYTES):
                        yield chunk[repeated:], None if skip else response.content_length
                        repeated = max(repeated - len(chunk), 0)
                    return
    except aiohttp.ClientConnectorError as error:
        raise UnreadableError(f"cannot download {shown(url)}: {reason(error)}") from None
    except (aiohttp.ClientError, OSError, ValueError):
        raise UnreadableError(f"the download of {shown(url)} broke off") from None
    raise UnreadableError(f"{shown(url)} redirects more than {MAX_REDIRECTS} times")


def _redirected(url: URL, location: str) -> URL:
    target = url.join(URL(location, encoded=True))  # a signed link must stay as it is
    if target.scheme not in ("https", url.scheme):
        raise UnreadableError(f"{shown(url)} redirects to {target.scheme}, which is less safe")
    return target


async def from_file(path: Path) -> Chunks:
    try:
        # Opening a pipe would otherwise wait for ever.
        descriptor = await asyncio.to_thread(os.open, path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            if not stat.S_ISREG((facts := os.fstat(descriptor)).st_mode):
                raise UnreadableError(f"{path} is not a file")
            while chunk := await asyncio.to_thread(os.read, descriptor, CHUNK_BYTES):
                yield chunk, facts.st_size
        finally:
            os.close(descriptor)
    except OSError as error:
        raise UnreadableError(f"the hub cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise InvalidError("that is not a usable path") from None


async def bounded(
    chunks: Chunks, limit: int, clock: Clock, what: str, stall: float = STALL_SECONDS
) -> Chunks:
    size, began = 0, clock.monotonic()
    async with contextlib.aclosing(chunks):
        while True:
            earned = began + stall + size / SLOWEST_BYTES_PER_SECOND - clock.monotonic()
            try:
                async with clock.timeout(min(stall, earned)):
                    piece = await anext(chunks, None)
            except TimeoutError:
                raise UnreadableError(f"{what} took too long to arrive") from None
            if piece is None:
                return
            size += len(piece[0])
            if max(size, piece[1] or 0) > limit:
                raise TooLargeError(f"{what} is too large: the limit is {limit:,} bytes")
            yield piece


async def append(chunks: Chunks, path: Path, progress: Callable[[int], None] | None = None) -> None:
    """`progress` is told the file's size."""
    with files.explained(f"write to {path.parent}"), path.open("ab") as file:
        async with contextlib.aclosing(chunks):
            async for chunk, _ in chunks:
                await asyncio.to_thread(file.write, chunk)
                if progress:
                    progress(file.tell())
