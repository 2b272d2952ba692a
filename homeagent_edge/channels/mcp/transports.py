"""The two MCP transports: a child's standard streams, and streamable HTTP.

Both hand every message that arrives to `receive`, and raise `UnavailableError`.
"""

import asyncio
import contextlib
import os
import signal
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Protocol

import aiohttp
import msgspec

from homeagent_edge.sdk import InvalidError, Sdk, UnavailableError, parse_json
from homeagent_edge.support import network_errors

from .servers import Address
from .wire import MAX_MESSAGE_BYTES, Envelope

Receive = Callable[[Envelope], None]

_INHERITED = ("PATH", "HOME", "LANG", "TZ")
_TOO_LONG = f"it sent a message of over {MAX_MESSAGE_BYTES // 1024**2} MiB"
_CLOSE_SECONDS = 2


class ExpiredError(UnavailableError):
    """The server no longer knows the session, so it did not run the request."""


class Transport(Protocol):
    version: str

    async def send(self, message: Envelope) -> None: ...

    async def close(self) -> None: ...


class Program:
    version = ""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._last_words = b""
        self._tasks: list[asyncio.Task[None]] = []

    @classmethod
    async def start(
        cls, sdk: Sdk, address: Address, folder: Path, receive: Receive, lost: Callable[[str], None]
    ) -> "Program":
        # The hub's own environment holds its keys.
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | address.env
        pipe = asyncio.subprocess.PIPE
        try:
            await asyncio.to_thread(folder.mkdir, exist_ok=True)
            process = await asyncio.create_subprocess_exec(
                address.command,
                *address.args,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=env,
                cwd=folder,
                limit=MAX_MESSAGE_BYTES,
                start_new_session=True,
            )
        except OSError as error:
            raise UnavailableError(f"{address.command} cannot be run: {error.strerror}") from None
        program = cls(process)
        program._tasks = [sdk.spawn(program._overhear()), sdk.spawn(program._read(receive, lost))]
        return program

    async def send(self, message: Envelope) -> None:
        assert self._process.stdin
        self._process.stdin.write(msgspec.json.encode(message) + b"\n")
        with contextlib.suppress(ConnectionError):  # the reader tells of the exit, with its cause
            await self._process.stdin.drain()

    async def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _CLOSE_SECONDS)
        finally:
            # Launchers such as npx leave the real server as their child.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            for task in self._tasks:
                task.cancel()

    async def _read(self, receive: Receive, lost: Callable[[str], None]) -> None:
        assert self._process.stdout
        try:
            async for line in self._process.stdout:
                with contextlib.suppress(InvalidError):  # some print a banner there
                    receive(parse_json(line, Envelope))
                await asyncio.sleep(0)  # a flood must not keep the loop to itself
        except ValueError:
            lost(_TOO_LONG)
            return
        await asyncio.wait(self._tasks[:1], timeout=1)
        said = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
        lost(f"it exited: {said}" if said else "it exited")

    async def _overhear(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(64 * 1024):
            self._last_words = (self._last_words + chunk)[-300:]


class Http:
    version = ""

    def __init__(self, address: Address, receive: Receive) -> None:
        self._address = address
        self._receive = receive
        self._session_id = ""
        self._client = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(connect=10), auto_decompress=False
        )

    async def send(self, message: Envelope) -> None:
        """For a request, this returns once its answer has been received."""
        try:
            async with self._request("POST", msgspec.json.encode(message)) as response:
                if response.status == 404 and self._session_id:
                    raise ExpiredError("it has ended the session")
                if response.status >= 300:
                    raise UnavailableError(f"it answered HTTP {response.status} {response.reason}")
                self._session_id = response.headers.get("Mcp-Session-Id", self._session_id)
                if message.id is None or message.method is None:
                    return
                async for data in _messages(response):
                    self._receive(arrived := parse_json(data, Envelope, "its answer"))
                    if arrived.id == message.id and arrived.method is None:
                        return
        except (aiohttp.ClientError, OSError) as error:
            raise UnavailableError(
                f"it cannot be reached: {network_errors.reason(error)}"
            ) from None
        raise UnavailableError("it hung up without an answer")

    async def close(self) -> None:
        try:
            if self._session_id:
                with contextlib.suppress(aiohttp.ClientError, OSError):
                    async with asyncio.timeout(_CLOSE_SECONDS), self._request("DELETE"):
                        pass
        finally:
            await self._client.close()

    def _request(
        self, method: str, body: bytes | None = None
    ) -> contextlib.AbstractAsyncContextManager[aiohttp.ClientResponse]:
        ours = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "Accept-Encoding": "identity",
            "Mcp-Session-Id": self._session_id,
            "MCP-Protocol-Version": self.version,
        }
        headers = self._address.headers | {name: value for name, value in ours.items() if value}
        # A redirect would take the key where no owner chose to.
        return self._client.request(
            method, self._address.url, data=body, headers=headers, allow_redirects=False
        )


async def _messages(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """The data of each server-sent event, or else the whole body."""
    streamed = response.content_type == "text/event-stream"
    rest = b""
    async for chunk in response.content.iter_chunked(64 * 1024):
        rest += chunk
        if streamed:
            *events, rest = rest.replace(b"\r\n", b"\n").split(b"\n\n")
            for event in events:
                lines = [line[5:] for line in event.split(b"\n") if line.startswith(b"data:")]
                if data := b"\n".join(lines).strip():
                    yield data
        if len(rest) > MAX_MESSAGE_BYTES:
            raise UnavailableError(_TOO_LONG)
        await asyncio.sleep(0)
    if not streamed:
        yield rest
