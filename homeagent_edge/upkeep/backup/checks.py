"""The doctor's check that there is a recent backup, away from the hub's own card."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.contracts.kernel import Finding
from homeagent_edge.support import data_folder

from .retention import last_on_stick

STALE_DAYS = 3


def backups(context: DoctorContext, settings: Mapping[str, Any]) -> Iterator[Finding]:
    if context.database != data_folder.DATABASE:
        yield Finding("backups", "unknown", "A simulated home is not backed up.")
        return
    made = [
        backup for backup in data_folder.backups(context.data / "backups") if backup.path.is_file()
    ]
    advice = "Make one under System, Backups, or with `homeagent backup`."
    if not made:
        yield Finding("backups", "warning", "There is no backup yet.", advice, 10)
    elif (days := (context.now - made[0].created) / 86400) > STALE_DAYS:
        yield Finding("backups", "warning", f"The last backup is {days:.0f} days old.", advice, 15)
    elif not _has_copy_elsewhere(context, made[0], settings.get("copy_to", "")):
        detail = f"The last backup is {made[0].name}, but it is only on the hub's own card."
        advice = "Under System, Backups, choose a USB stick or a folder for copies."
        yield Finding("backups", "warning", detail, advice, 10)
    else:
        yield Finding("backups", "ok", f"The last backup is {made[0].name}.")


def _has_copy_elsewhere(context: DoctorContext, latest: data_folder.Backup, folder: str) -> bool:
    noted = last_on_stick(context.data)
    if noted.exists() and context.now - noted.stat().st_mtime <= STALE_DAYS * 86400:
        return True
    copies = [latest]
    if folder:
        copies += data_folder.backups(Path(folder), f"{data_folder.SUFFIX}.age")
    recent = (copy for copy in copies if context.now - copy.created <= STALE_DAYS * 86400)
    return any(copy.path.stat().st_dev != context.data.stat().st_dev for copy in recent)
