"""Fetches one set of model files: resumed where it broke off, checked, then moved into place."""

import asyncio
import fcntl
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from homeagent_edge.sdk import (
    BusyError,
    Clock,
    HubError,
    NotFoundError,
    TooLargeError,
    UnavailableError,
)
from homeagent_edge.support import download, files
from homeagent_edge.support.child_job import run_job
from homeagent_edge.support.model_files import ModelFiles, RemoteFile

ENDPOINT = "https://huggingface.co"
SILENT_SECONDS = 120
MAX_UNPINNED = 2 * 1024**3
TRIES = 3

Progress = Callable[[int], None]
"""Told how many bytes of the set are here."""


async def pull(weights: ModelFiles, models: Path, endpoint: str, progress: Progress) -> None:
    """Returns once the set is ready, or raises `HubError`."""
    target = weights.folder(models)
    work = target.with_name(f".{target.name}.partial")
    with files.explained(f"write to {models}"):
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.with_name(f".{target.name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BusyError(f"{weights.name} is already being fetched") from None
            if not weights.ready(models):
                await _fetch_all(weights, work / "files", endpoint or ENDPOINT, progress)
                made = await _convert(weights, work) if weights.convert else work / "files"
                await asyncio.to_thread(_put, made, target)


def _put(made: Path, target: Path) -> None:
    files.sync_tree(made)
    made.rename(target)
    shutil.rmtree(made.parent)


async def _fetch_all(weights: ModelFiles, folder: Path, endpoint: str, progress: Progress) -> None:
    await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
    base = f"{endpoint.rstrip('/')}/{weights.repo}/resolve/{weights.revision}"
    before = 0

    def report(size: int) -> None:
        progress(before + size)

    for file in weights.files:
        paths = (file.path,) if file.sha256 else (file.path, *file.or_else)
        for path in paths:
            if await _fetch(f"{base}/{quote(path)}", file, folder / file.name, report):
                break
        else:
            raise NotFoundError(f"{endpoint} has no {' or '.join(paths)} for {weights.repo}")
        before += _size(folder / file.name)
        report(0)


async def _fetch(url: str, file: RemoteFile, path: Path, progress: Progress) -> bool:
    """False if the server does not have it."""
    resume = bool(file.sha256)  # else nothing could tell if two versions were spliced
    for _ in range(TRIES):
        if not resume:
            files.remove(path)
        size, limit, resume = _size(path), file.size or MAX_UNPINNED, False
        try:
            if size < limit:
                chunks = download.from_url(download.web_url(url), skip=size)
                chunks = download.bounded(chunks, limit - size, Clock(), "it", SILENT_SECONDS)
                await download.append(chunks, path, progress)
            if file.sha256 in ("", await asyncio.to_thread(_digest, path)):
                return True
            problem = "its SHA-256 is not the expected one, so it was thrown away"
        except TooLargeError:
            problem = "it is larger than expected"
        except download.UnreadableError as error:
            if error.answered in (401, 403, 404):
                return False
            problem, resume = str(error), bool(file.sha256) and error.answered != 416
    if not resume:
        files.remove(path)
    raise UnavailableError(f"could not fetch {file.name}: {problem}")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _digest(path: Path) -> str:
    with path.open("rb") as saved:
        return hashlib.file_digest(saved, "sha256").hexdigest()


async def _convert(weights: ModelFiles, work: Path) -> Path:
    await asyncio.to_thread(files.remove, made := work / "made")
    made.mkdir()
    try:
        await run_job("it", weights.convert, object, Clock(), source=work / "files", folder=made)
    except HubError as error:
        raise UnavailableError(f"could not convert {weights.name}: {error}") from None
    return made
