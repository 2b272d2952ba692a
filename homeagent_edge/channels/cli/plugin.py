"""Serves the terminal's socket. Whoever can open it can read the database, so is the owner."""

import asyncio
import contextlib
import socket
from pathlib import Path

import msgspec

from homeagent_edge.contracts.kernel import AUTH, ROUTER
from homeagent_edge.sdk import (
    BusyError,
    Event,
    HubError,
    InvalidError,
    Plugin,
    Request,
    Response,
    Sdk,
    TooLargeError,
    UnavailableError,
    parse_json,
)

from .wire import (
    COMMIT,
    FOLLOW_UPS,
    LINK,
    MAX_REQUEST_BYTES,
    SOCKET_NAME,
    Answer,
    Call,
    line,
    socket_address,
)

CHANNEL = "cli"
MAX_CONNECTIONS = 32
IDLE_SECONDS = 60
MAX_UNSENT_BYTES = 256 * 1024


class CliPlugin(Plugin):
    _server: asyncio.Server | None = None

    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._auth = sdk.services.get(AUTH)
        self._open: set[asyncio.StreamWriter] = set()
        self._answering: set[asyncio.StreamWriter] = set()
        self._server = await asyncio.start_unix_server(
            self._serve, sock=_bind(sdk.launch.data_dir), limit=MAX_REQUEST_BYTES
        )

    async def stop(self) -> None:
        """A request under way gets its answer: it may be the one that is stopping us."""
        if server := self._server:
            self._server = None
            server.close()
            for writer in self._open - self._answering:
                writer.close()
            with contextlib.suppress(OSError):
                (self._sdk.launch.data_dir / SOCKET_NAME).unlink()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._open.add(writer)
        try:
            if len(self._open) > MAX_CONNECTIONS:
                raise BusyError(f"{MAX_CONNECTIONS} terminal connections are open: close one")
            while self._server and (raw := await _read_line(reader)):
                await self._take(raw, reader, writer)
                await asyncio.wait_for(writer.drain(), IDLE_SECONDS)
        except HubError as error:
            writer.write(_line(_refusal(error)))
        except (ConnectionError, TimeoutError):
            writer.transport.abort()
        finally:
            self._open.discard(writer)
            writer.close()

    async def _take(
        self, raw: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        try:
            call = parse_json(raw, Call, "the request")
            if not self._sdk.ready:
                raise UnavailableError("the hub is starting or stopping: try again in a moment")
            if call.path == FOLLOW_UPS:
                await self._follow(call.query.get("conversation", "default"), reader, writer)
                return
            self._answering.add(writer)
            writer.write(_line(await self._answer(call)))
        except HubError as error:
            writer.write(_line(_refusal(error)))
        finally:
            self._answering.discard(writer)

    async def _answer(self, call: Call) -> Response:
        if (call.method, call.path) == ("POST", LINK):
            return Response.json({"code": self._auth.new_link()})
        if (call.method, call.path) == ("POST", COMMIT):
            await self._sdk.database.commit()
            return Response.json({"status": "ok"})

        async def read_body(limit: int) -> bytes:
            if len(call.body) > limit:
                raise TooLargeError(f"the request is too large: the limit here is {limit:,} bytes")
            return bytes(call.body)

        request = Request(call.method, call.path, self._auth.owner(), CHANNEL, call.query)
        return await self._sdk.services.get(ROUTER).dispatch(request, read_body)

    async def _follow(
        self, conversation: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Pass on later news of a conversation until the client hangs up."""
        wanted = {"follow_up": True, "channel": CHANNEL, "conversation": conversation}

        def forward(event: Event) -> None:
            if writer.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
                writer.transport.abort()
            elif all(event.payload.get(key) == value for key, value in wanted.items()):
                writer.write(_line(Response.json({"response": event.payload["content"]})))

        unsubscribe = self._sdk.events.subscribe("agent_output", forward)
        try:
            writer.write(_line(Response.json({"status": "ok"})))
            await reader.read(1)
        finally:
            unsubscribe()


def _bind(data_dir: Path) -> socket.socket:
    path = data_dir / SOCKET_NAME
    listener = socket.socket(socket.AF_UNIX)
    try:
        # This hub holds the folder's lock, so a socket found here was left by a crash.
        if path.is_socket():
            path.unlink()
        elif path.exists():
            raise FileExistsError(0, "something that is not a socket has that name")
        with socket_address(data_dir) as address:
            listener.bind(address)
        path.chmod(0o600)  # nobody can connect before it listens
    except OSError as error:
        listener.close()
        raise UnavailableError(
            f"cannot make the socket {path}: {error.strerror or error}"
        ) from None
    return listener


async def _read_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await asyncio.wait_for(reader.readline(), IDLE_SECONDS)
    except ValueError:
        raise TooLargeError(f"the request is over {MAX_REQUEST_BYTES:,} bytes long") from None


def _refusal(error: HubError) -> Response:
    return Response.json({"error": str(error)}, error.status)


def _line(response: Response) -> bytes:
    if not isinstance(response.body, bytes) or response.content_type != "application/json":
        raise InvalidError("that route does not answer in JSON, so it is served over HTTP only")
    return line(Answer(response.status, msgspec.Raw(response.body or b"null")))
