"""Encrypts a backup as it is downloaded. Nothing is written, so a full card can do it."""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator
from typing import IO

from homeagent_edge.sdk import StorageError
from homeagent_edge.support.worker import start_python

_HEADER_BYTES, _CHUNK, _TAG = 166, 64 * 1024, 16
_STALL_SECONDS = 120


def sealed_size(file: IO[bytes]) -> int:
    size = os.fstat(file.fileno()).st_size
    return _HEADER_BYTES + size + _TAG * max(1, -(-size // _CHUNK))


async def sealed(file: IO[bytes], passphrase: str) -> AsyncIterator[bytes]:
    """By a child process, so that the cipher's memory leaves with it. Closes the file."""
    with file:
        child = await start_python(__name__, str(file.fileno()), pass_fds=[file.fileno()])
    assert child.stdin and child.stdout
    try:
        child.stdin.write(passphrase.encode())
        child.stdin.close()
        while piece := await asyncio.wait_for(child.stdout.read(4 * _CHUNK), _STALL_SECONDS):
            yield piece
        if await child.wait():
            raise StorageError("the backup could not be read to its end")
    finally:
        with contextlib.suppress(ProcessLookupError):
            child.kill()
        await child.communicate()


if __name__ == "__main__":
    from .age import seal

    with os.fdopen(int(sys.argv[1]), "rb") as plain:
        seal(plain, sys.stdout.buffer, sys.stdin.buffer.read().decode())
