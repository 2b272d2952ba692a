"""Counts crashes in a row, for safe mode. A full disk must not stop the hub here."""

import contextlib
from pathlib import Path

from homeagent_edge.support.data_folder import boot_id, unfinished_runs, workshop

SAFE_AFTER_CRASHES = 5
SETTLED_SECONDS = 600


def begin_run(data: Path) -> bool:
    """Whether it must be in safe mode. Runs of an earlier boot ended in a power cut."""
    boot, crashes = boot_id(), 0
    with contextlib.suppress(OSError):
        workshop(data)
        with contextlib.suppress(FileNotFoundError):
            crashes = unfinished_runs(data).read_text(errors="replace").split().count(boot)
        unfinished_runs(data).write_text(f"{boot}\n" * min(crashes + 1, 100))
    return crashes >= SAFE_AFTER_CRASHES


def forget(data: Path) -> None:
    with contextlib.suppress(OSError):
        unfinished_runs(data).unlink()
