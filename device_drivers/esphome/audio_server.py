"""Serves one answer to a satellite, which can only fetch its audio over plain HTTP.

It has a port of its own for the length of that answer, since the page may be off or HTTPS only.
"""

import asyncio
import contextlib
import secrets
import socket
from collections.abc import AsyncIterator

from aiohttp import web

from homeagent_edge.sdk import UnavailableError

from .audio_formats import Flac, Wav


class Clip:
    def __init__(self, encoder: Wav | Flac) -> None:
        self.url = ""
        self.fetched = asyncio.Event()
        self._encoder = encoder
        self._path = f"/{secrets.token_hex(16)}.{encoder.suffix}"
        self._chunks, self._is_whole = [encoder.header()], False
        self._grew = asyncio.Condition()

    async def add(self, pcm: bytes) -> None:
        await self._append(await asyncio.to_thread(self._encoder.encode, pcm))

    async def finish(self) -> None:
        if not self._is_whole:
            self._is_whole = True
            await self._append(self._encoder.finish())

    async def _append(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        async with self._grew:
            self._grew.notify_all()

    @contextlib.asynccontextmanager
    async def served(self, satellite: str) -> AsyncIterator[None]:
        """On the address by which the satellite at that IP address reaches the hub."""
        runner = web.ServerRunner(web.Server(self._serve, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        try:
            try:
                host = _own_address(satellite)
                await web.TCPSite(runner, host, 0).start()
            except OSError as error:
                raise UnavailableError(f"the hub cannot serve its answer: {error}") from None
            where = f"[{host}]" if ":" in host else host
            self.url = f"http://{where}:{runner.addresses[0][1]}{self._path}"
            yield
        finally:
            await self.finish()
            await runner.cleanup()

    async def _serve(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method != "GET" or not secrets.compare_digest(
            request.raw_path.encode(errors="replace"), self._path.encode()
        ):
            return web.Response(status=404)
        self.fetched.set()
        response = web.StreamResponse(headers={"Content-Type": f"audio/{self._encoder.suffix}"})
        with contextlib.suppress(ConnectionError):  # someone has said "stop"
            await response.prepare(request)
            sent = 0
            while sent < len(self._chunks) or not self._is_whole:
                async with self._grew:
                    if sent == len(self._chunks) and not self._is_whole:
                        await self._grew.wait()
                for chunk in self._chunks[sent:]:
                    sent += 1
                    await response.write(chunk)
            await response.write_eof()
        return response


def _own_address(peer: str) -> str:
    with socket.socket(
        socket.AF_INET6 if ":" in peer else socket.AF_INET, socket.SOCK_DGRAM
    ) as probe:
        probe.connect((peer, 9))  # this only picks a route: nothing is sent
        return str(probe.getsockname()[0])
