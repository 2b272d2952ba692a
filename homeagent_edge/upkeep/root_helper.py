"""The client of the appliance's root helper: one JSON line each way, over its socket."""

import asyncio
import contextlib
from typing import TypeVar

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.settings import Setting
from homeagent_edge.support import network_errors
from homeagent_edge.support.errors import HubError, TimedOutError, UnavailableError
from homeagent_edge.support.parsing import parse_json

T = TypeVar("T")

SOCKET_VARIABLE = "HOMEAGENT_ROOT_SOCKET"
SOCKET = Setting("root_socket", "", "Root helper", env=SOCKET_VARIABLE, env_only=True)
"""The socket of the appliance's helper, which its systemd unit sets."""
CARD_VARIABLE = "HOMEAGENT_CARD_SOCKET"
"""Where a card takes the part of an update that needs root."""
STATE_FILE = "appliance-state.json"
"""In a backup, what lies outside the data folder. In the data folder, it waits to be put back."""

ANSWER_SECONDS = 120
MAX_ANSWER_BYTES = 32 * 1024 * 1024


class _Refusal(Struct):
    error: str | None = None
    status: int = 500


class _Export(Struct):
    state: msgspec.Raw


async def ask(
    socket: str, op: str, shape: type[T], seconds: float = ANSWER_SECONDS, /, **fields: object
) -> T:
    try:
        async with asyncio.timeout(seconds):
            reader, writer = await asyncio.open_unix_connection(socket, limit=MAX_ANSWER_BYTES)
            with contextlib.closing(writer):
                writer.write(msgspec.json.encode({**fields, "op": op}) + b"\n")
                line = await reader.readline()
    except TimeoutError:
        raise TimedOutError("the hub's root helper did not answer") from None
    except (OSError, ValueError) as error:
        raise UnavailableError(
            f"cannot reach the hub's root helper: {network_errors.reason(error)}"
        ) from None
    if not line:
        raise UnavailableError("the hub's root helper ended with no answer")
    if (refusal := parse_json(line, _Refusal, "the root helper's answer")).error:
        failure = HubError(refusal.error)
        failure.status = refusal.status
        raise failure
    return parse_json(line, shape, "the root helper's answer")


def export_state(socket: str) -> bytes:
    """Blocks. The broker's logins and Zigbee2MQTT's data, network key included."""
    return bytes(asyncio.run(ask(socket, "export", _Export)).state)
