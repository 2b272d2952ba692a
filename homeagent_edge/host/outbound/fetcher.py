"""HTTP requests for plugins, bounded in time and size."""

import contextlib
import ipaddress
import socket
from functools import partial
from typing import Any

import aiohttp
from yarl import URL

from homeagent_edge.contracts.outbound import OWN_SERVERS, Fetch, Fetched
from homeagent_edge.sdk import (
    BusyError,
    DeniedError,
    InvalidError,
    Sdk,
    TimedOutError,
    TooLargeError,
    UnavailableError,
)
from homeagent_edge.support import network_errors

MAX_BYTES = 5 * 1024 * 1024
MAX_AT_ONCE = 32
MAX_REDIRECTS = 10


class Fetcher:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._running = 0

    async def fetch(self, request: Fetch) -> Fetched:
        if self._running >= MAX_AT_ONCE:
            raise BusyError("too many HTTP requests are under way")
        self._running += 1
        try:
            async with self._sdk.clock.timeout(request.seconds):
                return await self._exchange(request)
        except TimeoutError:
            raise TimedOutError(f"there was no answer within {request.seconds:g} s") from None
        except ValueError as error:
            raise InvalidError(f"that request cannot be sent: {error}") from None
        except aiohttp.TooManyRedirects:
            raise UnavailableError(f"there were more than {MAX_REDIRECTS} redirects") from None
        except (aiohttp.ClientError, OSError) as error:
            raise UnavailableError(f"the request failed: {network_errors.reason(error)}") from None
        finally:
            self._running -= 1

    async def _exchange(self, request: Fetch) -> Fetched:
        if (url := URL(request.url)).scheme not in ("http", "https"):
            raise InvalidError("the URL must start with http:// or https://")
        connector = aiohttp.TCPConnector(
            socket_factory=partial(self._socket, request.public_only), happy_eyeballs_delay=None
        )
        async with (
            aiohttp.ClientSession(connector=connector) as session,
            session.request(
                request.method,
                url,
                params=request.query or None,
                headers=request.headers,
                data=request.body or None,
                max_redirects=MAX_REDIRECTS,
            ) as reply,
        ):
            body = bytearray()
            async for chunk in reply.content.iter_chunked(64 * 1024):
                body += chunk
                if len(body) > MAX_BYTES:
                    raise TooLargeError(f"the reply is larger than {MAX_BYTES >> 20} MiB")
            headers = {
                name.title(): ", ".join(reply.headers.getall(name))
                .encode(errors="replace")
                .decode()
                for name in reply.headers
            }
            return Fetched(reply.status, headers, bytes(body))

    def _socket(self, public_only: bool, target: tuple[Any, ...]) -> socket.socket:
        """Judges the address that is dialled, so no name, spelling or redirect gets round it."""
        family, kind, protocol, _, (host, port, *rest) = target
        address = ipaddress.ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        own = address.is_loopback or address.is_unspecified or _is_own(family, (host, 0, *rest))
        if own and port in self._own_ports():
            raise DeniedError("a plugin cannot reach the hub's own ports")
        if public_only and (own or not address.is_global):
            raise DeniedError(f"{address} is not a public address")
        return socket.socket(family, kind, protocol)

    def _own_ports(self) -> set[int]:
        listening = {bound.getsockname()[1] for server in OWN_SERVERS for bound in server.sockets}
        return listening | {self._sdk.launch.port, self._sdk.launch.plugin_port}


def _is_own(family: int, address: tuple[Any, ...]) -> bool:
    with contextlib.suppress(OSError), socket.socket(family) as probe:
        probe.bind(address)
        return True
    return False
