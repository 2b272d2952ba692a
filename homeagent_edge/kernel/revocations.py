"""Records revoked credentials outside the database, so that no restore brings one back."""

import asyncio
import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path

from homeagent_edge.support import data_folder, files

MAX_KEPT = 20_000
_FILE = ".upkeep/revoked"


def _mark(credential: str) -> str:
    return hashlib.sha256(credential.encode()).hexdigest()[:32]


class Revocations:
    def __init__(self, data: Path | None) -> None:
        """The demo gives no `data`, and keeps nothing."""
        self._data = data
        self._writing = asyncio.Lock()

    async def add(self, credentials: Iterable[str]) -> None:
        """Each is a key's digest or a password's hash. A full disk must not stop a removal."""
        if self._data and (marks := list(map(_mark, credentials))):
            async with self._writing:
                with contextlib.suppress(OSError):
                    await asyncio.to_thread(self._append, self._data, marks)

    async def among(self, credentials: Iterable[str]) -> list[str]:
        revoked = set(await asyncio.to_thread(self._read))
        return [credential for credential in credentials if _mark(credential) in revoked]

    def _read(self) -> list[str]:
        with contextlib.suppress(FileNotFoundError):
            return (self._data / _FILE).read_text("ascii", "replace").split() if self._data else []
        return []

    def _append(self, data: Path, marks: list[str]) -> None:
        data_folder.workshop(data)
        files.save(
            data / _FILE, "\n".join([*self._read(), *marks][-MAX_KEPT:]).encode(), mode=0o600
        )
