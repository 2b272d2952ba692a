"""The protocol of the terminal's socket: its path, and one JSON object to a line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

SOCKET_NAME = "cli.sock"
MAX_REQUEST_BYTES = 2 * 1024 * 1024

LINK = "/link"
"""Only on the socket: over HTTP it would let any owner's key sign in as the first owner."""
FOLLOW_UPS = "/follow-ups"
"""Only on the socket: after the first answer, one more for each follow-up in `conversation`."""
COMMIT = "/commit"
"""Only on the socket: write out what is deferred, for a backup that another process makes."""

_MAX_ADDRESS_BYTES = 103


class Call(Struct, frozen=True):
    method: str
    path: str
    query: dict[str, str] = {}
    body: msgspec.Raw = msgspec.field(default_factory=lambda: msgspec.Raw(b"{}"))


class Answer(Struct, frozen=True):
    status: int
    body: msgspec.Raw


def line(message: Call | Answer) -> bytes:
    # A line break in JSON is only ever spacing, which a route may have put in its reply.
    return msgspec.json.encode(message).replace(b"\n", b" ") + b"\n"


@contextmanager
def socket_address(data_dir: Path) -> Iterator[str]:
    """An address holds about 100 bytes, so a longer path is reached through its open folder."""
    path = str(data_dir / SOCKET_NAME)
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES or not Path("/proc/self/fd").is_dir():
        yield path
        return
    folder = os.open(data_dir, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_NAME}"
    finally:
        os.close(folder)
