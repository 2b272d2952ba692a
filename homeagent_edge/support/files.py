"""File changes that survive a power cut. All of these block."""

import contextlib
import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from .errors import ConflictError, StorageError


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_tree(folder: Path) -> None:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                sync(path)
        sync(Path(parent))
    sync(folder.parent)


def move(source: Path, target: Path) -> None:
    source.rename(target)
    for folder in {target.parent, source.parent}:
        sync(folder)


def save(path: Path, content: bytes, mode: int = 0o666) -> None:
    draft = path.with_name(f".{path.name}.new")
    draft.touch(mode)
    draft.write_bytes(content)
    sync(draft)
    move(draft, path)


def replace_file(path: Path, content: bytes) -> None:
    """`save` for a file that only its owner may read, with an error that is worded for people."""
    try:
        save(path, content, mode=0o600)
    except OSError as error:
        raise StorageError(f"cannot save {path.name}: {error.strerror}") from None


def remove(path: Path) -> None:
    """A file, a link or a tree, if it is there. Tools such as Go leave read-only folders."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for parent, folders, _ in os.walk(path):
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                folder.chmod(stat.S_IRWXU)
    shutil.rmtree(path)


@contextlib.contextmanager
def locked(path: Path, taken: str) -> Iterator[None]:
    """Raises `ConflictError(taken)` if another holds it. The lock ends with its process."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(taken) from None
        yield


@contextlib.contextmanager
def explained(doing: str) -> Iterator[None]:
    """Turn a disk's error into one for people, as in "cannot save the backup: ..."."""
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if isinstance(error.filename, str | Path) else ""
        raise StorageError(f"cannot {doing}: {error.strerror or error}{where}") from None
