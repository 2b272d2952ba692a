"""Files and programs of the machine, or of a folder that stands in for it."""

import contextlib
import fcntl
import json
import os
import pwd
import stat
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
STATE = "var/lib/homeagent-root"
MAX_BYTES = 32 * 1024 * 1024


class RefusedError(Exception):
    def __init__(self, sentence: str, status: int = 400) -> None:
        super().__init__(sentence)
        self.status = status


def text(request: Json, key: str, default: str | None = None) -> str:
    value = default if request.get(key) is None else request[key]
    if not isinstance(value, str):
        raise RefusedError(f"{key} must be text")
    return value


@dataclass(frozen=True)
class System:
    root: Path

    @property
    def real(self) -> bool:
        return self.root == Path("/")

    def has(self, program: str) -> bool:
        return any((self.root / folder / program).exists() for folder in ("usr/bin", "usr/sbin"))

    def run(self, program: str, *arguments: str, check: bool = True) -> str:
        """Under a stand-in root, only its own programs run, and a missing one does nothing."""
        if not self.real and not self.has(program):
            return ""
        env = {"PATH": f"{self.root / 'usr/bin'}:{self.root / 'usr/sbin'}", "LC_ALL": "C.UTF-8"}
        try:
            done = subprocess.run(
                [program, *arguments], env=env, capture_output=True, timeout=100, check=False
            )
        except subprocess.TimeoutExpired:
            raise RefusedError(f"{program} did not answer", 500) from None
        if check and done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            raise RefusedError(f"{program} failed: {said}", 500)
        return done.stdout.decode(errors="replace")

    def read(self, name: str) -> bytes | None:
        """Never through a link: some of these folders belong to other users."""
        try:
            handle = os.open(self.root / name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except FileNotFoundError:
            return None
        with os.fdopen(handle, "rb") as file:
            found = os.fstat(handle)
            if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_BYTES:
                raise RefusedError(f"/{name} is too large, or is not a plain file", 500)
            return file.read(MAX_BYTES)

    def write(self, name: str, content: bytes, owner: str = "root") -> None:
        """Whole or not at all, and for its owner's eyes only."""
        path = self.root / name
        with contextlib.suppress(OSError, RefusedError):
            if self.read(name) == content:
                return
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.new")
        draft.unlink(missing_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            if self.real:
                user = pwd.getpwnam(owner)
                os.fchown(file.fileno(), user.pw_uid, user.pw_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        _sync(path.parent)

    def remove(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            (self.root / name).unlink()
            _sync((self.root / name).parent)

    def rename(self, name: str, to: str) -> None:
        (self.root / name).replace(self.root / to)
        _sync((self.root / to).parent)

    def load(self, name: str) -> Json:
        """A damaged file is set aside, or it would also block the restore that mends it."""
        path = f"{STATE}/{name}.json"
        with contextlib.suppress(ValueError):
            if isinstance(saved := json.loads(self.read(path) or b"{}"), dict):
                return saved
        self.rename(path, f"{path}.damaged")
        return {}

    def save(self, name: str, value: Json) -> None:
        self.write(f"{STATE}/{name}.json", json.dumps(value, indent=1).encode())

    @contextlib.contextmanager
    def alone(self, area: str) -> Iterator[None]:
        (self.root / STATE).mkdir(parents=True, exist_ok=True, mode=0o700)
        with (self.root / STATE / f"{area}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _sync(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
