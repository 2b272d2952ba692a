"""Locks the data folder, so that only one hub uses it at a time."""

import fcntl
import os
from pathlib import Path

from homeagent_edge.contracts.events import Undo
from homeagent_edge.support.errors import ConflictError, StorageError


def hold(folder: Path) -> Undo:
    """Create the folder and lock it. The system drops the lock if the process dies."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(folder / "hub.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StorageError(f"cannot write to the data folder {folder}: {error.strerror}") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise ConflictError(
            f"another hub is already running on {folder}; stop it, or choose another --data-dir"
        ) from None
    return lambda: os.close(lock)
