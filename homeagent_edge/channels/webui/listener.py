"""One port that the server listens on."""

import asyncio
import errno
import os
import socket
import ssl
from collections.abc import Callable

from homeagent_edge.contracts.outbound import OWN_SERVERS
from homeagent_edge.sdk import UnavailableError

HANDSHAKE_SECONDS = 10


class PortListener:
    def __init__(self, server: Callable[[], asyncio.BaseProtocol], host: str) -> None:
        self._server = server
        self._host = host
        self._socket: asyncio.Server | None = None

    @property
    def port(self) -> int | None:
        """The system picks it if 0 was asked for."""
        return int(self._socket.sockets[0].getsockname()[1]) if self._socket else None

    async def open(
        self, port: int, tls: ssl.SSLContext | None = None, option: str = "--port"
    ) -> None:
        """An earlier port is given up only once this one is open."""
        try:
            opened = await asyncio.get_running_loop().create_server(
                self._server,
                self._host,
                port,
                ssl=tls,
                ssl_handshake_timeout=HANDSHAKE_SECONDS if tls else None,
            )
        except (OSError, OverflowError, ValueError) as error:
            raise UnavailableError(_explain(error, self._host, port, option)) from error
        self.close()
        self._socket = opened
        OWN_SERVERS.add(opened)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None


def _explain(error: Exception, host: str, port: int, option: str) -> str:
    code = error.errno if isinstance(error, OSError) else None
    if isinstance(error, OverflowError):
        return f"{port} is not a port: give {option} a number from 1 to 65535"
    if code == errno.EADDRINUSE:
        return (
            f"port {port} is already in use: stop what is using it, or pick another with {option}"
        )
    if code == errno.EACCES:
        return f"this user has no permission to listen on port {port}: use {option} 1024 or above"
    if code in (None, errno.EADDRNOTAVAIL) or isinstance(error, socket.gaierror):
        return f"{host!r} is not an address of this machine: check --host"
    cause = os.strerror(code or 0)
    return f"cannot listen on {host} port {port} ({cause}): check --host, {option}"
