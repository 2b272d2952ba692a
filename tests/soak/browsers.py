"""Pages that are open on the hub's event stream."""

import asyncio
import contextlib
import socket

import aiohttp

from tests.support.hub import KEY

EVENTS = "/api/v1/chat/events"


class OpenPage:
    """Reads all that comes, and counts the reports that the hub has got through."""

    def __init__(self, rig):
        self._session = rig.session
        self.reports = 0

    async def run(self):
        while True:
            with contextlib.suppress(aiohttp.ClientError):
                async with self._session.get(EVENTS, timeout=aiohttp.ClientTimeout()) as response:
                    rest = b""
                    async for data in response.content.iter_any():
                        whole, _, rest = (rest + data).rpartition(b"\n\n")
                        self.reports += whole.count(b"event: device_state\n")
            await asyncio.sleep(0.2)


@contextlib.asynccontextmanager
async def frozen_page(port):
    """Opens the stream and reads no more of it than its first bytes."""
    loop = asyncio.get_running_loop()
    with socket.socket() as page:
        page.setblocking(False)
        page.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        await loop.sock_connect(page, ("127.0.0.1", port))
        head = f"GET {EVENTS} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n\r\n"
        await loop.sock_sendall(page, head.encode())
        assert (start := await loop.sock_recv(page, 12)) == b"HTTP/1.1 200", start
        yield
