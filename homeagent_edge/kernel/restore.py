"""Marks scheduled jobs as stale at the first start after a restore."""

from functools import partial
from pathlib import Path

from apsw import Connection

from homeagent_edge.sdk import parse_json
from homeagent_edge.support import files
from homeagent_edge.support.data_folder import RESTORED

from .jobs import SAVE
from .store import Store


async def adopt_restored(data: Path, store: Store) -> bool:
    """Whether the data has just been restored."""
    if not (marker := data / RESTORED).exists():
        return False
    kept = parse_json(marker.read_bytes(), list[tuple[str, str, str]], RESTORED)
    await store.write(partial(_mark_jobs, kept))
    return True


def finish_adopting(data: Path) -> None:
    """Only once every plugin has seen that it is a restore."""
    with files.explained("finish the restore"):
        files.remove(data / RESTORED)
        files.sync(data)


def _mark_jobs(kept: list[tuple[str, str, str]], db: Connection) -> None:
    db.execute("UPDATE jobs SET job = json_set(job, '$.restored', json('true'))")
    db.executemany(SAVE, kept)
