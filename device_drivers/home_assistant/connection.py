"""One connection to Home Assistant's WebSocket API."""

import asyncio
import contextlib
import itertools
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, TypeVar

import aiohttp
import msgspec
from msgspec import Raw, Struct

from homeagent_edge.sdk import DeniedError, HubError, InvalidError, UnavailableError

T = TypeVar("T")

CONNECT_SECONDS = 10
REPLY_SECONDS = 30
HEARTBEAT_SECONDS = 15
MAX_UNSENT_SECONDS = 5
"""After this the connection is given up, so that a command cannot arrive long afterwards."""
MAX_MESSAGE_BYTES = 32 * 1024 * 1024
_NULL = Raw(b"null")


class BadTokenError(DeniedError):
    """Trying again would not help, and Home Assistant may ban an address for it."""


class RefusedError(InvalidError):
    """Home Assistant answered a request with an error."""


class _Error(Struct):
    code: str = ""
    message: str = ""


class _Message(Struct):
    type: str
    id: int = 0
    error: _Error | None = None
    result: Raw = _NULL
    event: Raw = _NULL
    ha_version: str = ""


def decode(data: Raw | str | bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidError(f"Home Assistant sent something unexpected: {error}") from None


class Connection:
    def __init__(self, websocket: aiohttp.ClientWebSocketResponse) -> None:
        self._websocket = websocket
        self.version = ""
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[_Message | None]] = {}
        self._handlers: dict[int, Callable[[Raw], None]] = {}
        self._lost = False

    async def sign_in(self, token: str) -> None:
        if (await self._receive()).type != "auth_required":
            raise InvalidError("what answers at that address is not Home Assistant")
        await self._websocket.send_json({"type": "auth", "access_token": token})
        if (answer := await self._receive()).type != "auth_ok":
            raise BadTokenError(
                "Home Assistant refused the access token. Make a new one in your profile there,"
                " under Security"
            )
        self.version = answer.ha_version[:40]

    async def run(self) -> None:
        """Hand out replies and events until the connection is lost, and raise why."""
        try:
            while True:
                message = await self._receive()
                if message.type == "event" and message.id in self._handlers:
                    self._handlers[message.id](message.event)
                elif (reply := self._replies.get(message.id)) and not reply.done():
                    reply.set_result(message)
                await asyncio.sleep(0)  # a burst that is already buffered must not hold up the hub
        finally:
            self._lost = True
            self._handlers.clear()  # they refer back to this, and hold a copy of every entity
            for reply in self._replies.values():
                if not reply.done():
                    reply.set_result(None)

    async def ask(self, kind: str, shape: type[T], **fields: Any) -> T:
        return decode(await self._request(next(self._ids), kind, fields), shape)

    async def subscribe(self, kind: str, handler: Callable[[Raw], None], **fields: Any) -> None:
        self._handlers[number := next(self._ids)] = handler
        await self._request(number, kind, fields)

    async def call(self, service: str, entity_id: str, data: dict[str, Any]) -> None:
        """`service` is of the entity's own domain."""
        domain, target = entity_id.partition(".")[0], {"entity_id": entity_id}
        await self.ask(
            "call_service", Raw, domain=domain, service=service, target=target, service_data=data
        )

    async def _request(self, number: int, kind: str, fields: dict[str, Any]) -> Raw:
        answer = None
        self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            if not self._lost:
                async with asyncio.timeout(REPLY_SECONDS):
                    await self._websocket.send_json({"id": number, "type": kind, **fields})
                    answer = await self._replies[number]
        except OSError:
            pass  # a time-out is one too
        finally:
            del self._replies[number]
        if answer is None:
            raise UnavailableError("Home Assistant did not answer")
        if answer.error:
            why = answer.error.message or answer.error.code.replace("_", " ")
            raise RefusedError(f"Home Assistant says: {why[:300]}")
        return answer.result

    async def _receive(self) -> _Message:
        message = await self._websocket.receive()
        if message.type is aiohttp.WSMsgType.TEXT:
            return decode(message.data, _Message)
        why = f": {message.data}" if message.type is aiohttp.WSMsgType.ERROR else ""
        raise UnavailableError(f"the connection to Home Assistant was lost{why}")


async def _refuse_redirect(_session: object, _context: object, step: Any) -> None:
    place = step.response.headers.get("Location", "")[:200].removesuffix("/api/websocket")
    raise InvalidError(f"that address leads on to {place}. If that is Home Assistant, give it")


def _explained(error: Exception, address: str) -> HubError:
    if isinstance(error, aiohttp.WSServerHandshakeError):
        if error.status == 403:
            return DeniedError(f"{address} turns the hub away: see ip_bans.yaml in Home Assistant")
        return UnavailableError(
            f"Home Assistant does not answer at {address} (HTTP {error.status})"
        )
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = "its certificate is not trusted, or is for another name"
    elif isinstance(error, aiohttp.ClientConnectorDNSError):
        why = "that name is not known here; try its IP address"
    elif isinstance(error, aiohttp.ClientConnectorError):
        refused = isinstance(error.os_error, ConnectionRefusedError)
        why = "nothing listens on that port" if refused else str(error.os_error)
    else:
        why = str(error)[:200] or "no answer"
    return UnavailableError(f"Home Assistant cannot be reached at {address}: {why}")


@contextlib.asynccontextmanager
async def connect(address: str, token: str) -> AsyncIterator[Connection]:
    """Signed in. The token goes to this address and to no other."""
    tracing = aiohttp.TraceConfig()
    tracing.on_request_redirect.append(_refuse_redirect)
    async with aiohttp.ClientSession(trace_configs=[tracing]) as session:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                websocket = await session.ws_connect(
                    f"{address}/api/websocket",
                    heartbeat=HEARTBEAT_SECONDS,
                    max_msg_size=MAX_MESSAGE_BYTES,
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                )
                if (own := websocket.get_extra_info("socket")) and hasattr(
                    socket, "TCP_USER_TIMEOUT"
                ):
                    own.setsockopt(
                        socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, MAX_UNSENT_SECONDS * 1000
                    )
                connection = Connection(websocket)
                await connection.sign_in(token)
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            raise _explained(error, address) from None
        async with websocket:
            yield connection


async def try_login(addresses: Sequence[str], token: str) -> str:
    """The first address at which the token is accepted."""
    errors = []
    for address in addresses:
        try:
            async with connect(address, token):
                return address
        except BadTokenError as error:
            raise InvalidError(str(error)) from None
        except HubError as error:
            errors.append(error)
    raise UnavailableError(str(errors[0]))
