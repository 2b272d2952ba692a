"""Opens the broker's socket in a thread, since paho blocks, and explains a failure."""

import asyncio
import contextlib
import os
import socket
import ssl
import threading

from paho.mqtt.client import Client

from homeagent_edge.sdk import HubError, UnavailableError

from .address import Address, tls_context

CONNECT_SECONDS = 4
KEEPALIVE_SECONDS = 15


async def dial(paho: Client, address: Address) -> socket.socket:
    """Connect and send the greeting, or raise `HubError`."""
    loop = asyncio.get_running_loop()
    outcome: asyncio.Future[Exception | None] = loop.create_future()

    def finish(error: Exception | None) -> None:
        if not outcome.done():
            outcome.set_result(error)
        elif abandoned := paho.socket():
            abandoned.close()

    def work() -> None:
        error = None
        try:
            _connect(paho, address)
        except Exception as caught:
            error = caught
        with contextlib.suppress(RuntimeError):  # the loop has closed meanwhile
            loop.call_soon_threadsafe(finish, error)

    # Not the loop's executor: a name lookup that hangs would hold up the hub's exit.
    threading.Thread(target=work, name="mqtt-dial", daemon=True).start()
    if error := await outcome:
        raise error if isinstance(error, HubError) else UnavailableError(_explain(error, address))
    if not isinstance(opened := paho.socket(), socket.socket):
        raise UnavailableError(f"the MQTT broker at {address} hung up")
    return opened


def _connect(paho: Client, address: Address) -> None:
    if address.tls:
        paho.tls_set_context(tls_context(address.ca_file))
    if address.user:
        paho.username_pw_set(address.user, address.password or None)
    paho.connect_timeout = CONNECT_SECONDS
    paho.connect(address.host, address.port, KEEPALIVE_SECONDS)


def _explain(error: Exception, address: Address) -> str:
    broker = f"the MQTT broker at {address}"
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = error.verify_message.rstrip(".")
        dated = "expired" in cause or "not yet valid" in cause
        advice = "the hub's clock" if dated else "the host name and the CA file"
        return f"the certificate of {broker} is not trusted ({cause}): check {advice}"
    if isinstance(error, ssl.SSLError) or (address.tls and type(error) is ConnectionResetError):
        return f"{broker} did not complete the TLS handshake: check that this port is for mqtts://"
    if isinstance(error, socket.gaierror):
        return f"cannot reach {broker}: its name was not found"
    if isinstance(error, TimeoutError):
        return f"cannot reach {broker}: no answer in {CONNECT_SECONDS} s"
    if isinstance(error, OSError) and error.errno:
        return f"cannot reach {broker}: {os.strerror(error.errno).lower()}"
    return f"cannot reach {broker}: {error}"
