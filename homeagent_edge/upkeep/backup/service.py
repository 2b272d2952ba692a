"""Makes backups each night and on demand, and offers one after damage."""

import asyncio
import contextlib
from datetime import date, timedelta
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.sdk import HubError, InvalidError, Role, Sdk, Setting, StorageError
from homeagent_edge.support import data_folder, files
from homeagent_edge.support.data_folder import Backup
from homeagent_edge.text.words import listed
from homeagent_edge.upkeep import root_helper

from .retention import (
    MANUAL,
    NIGHTLY,
    REPLACED,
    SEALED_SUFFIX,
    BackupStore,
    check_passphrase,
    expired,
    last_on_stick,
)
from .sticks import STICK, Sticks, copies_in

T = TypeVar("T")

HOUR = 3
LOOK_SECONDS = 15 * 60
RETRY_SECONDS = 3 * 3600


def _check_folder(path: str) -> None:
    if path and not Path(path).is_absolute():
        raise InvalidError("give the folder's whole path, such as /media/stick/backups")


EVERY_NIGHT = Setting("nightly", True, "Back up every night", env="HOMEAGENT_NIGHTLY_BACKUP")
NIGHTS = Setting("nights", 7, "Nightly backups to keep", minimum=1, maximum=365)
COPY_TO = Setting(
    "copy_to",
    "",
    "Folder for copies",
    description="On a USB stick or a network drive. Each backup is copied there, encrypted",
    check=_check_folder,
)
"""Give each hub a folder of its own. Copies are kept as long as their backups."""
PASSPHRASE = Setting(
    "passphrase",
    "",
    "Passphrase for copies",
    description="Keep it elsewhere too: without it, no copy can be opened",
    secret=True,
    check=lambda given: check_passphrase(given) if given else None,
)


class _Damage(Struct, frozen=True):
    databases: list[str]
    offer: str | None


class BackupService:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self.store = BackupStore(sdk.launch.data_dir)
        self.sticks = Sticks(sdk)
        self._damage = _Damage([], None)

    async def job(self, name: str, shape: type[T], **arguments: object) -> T:
        from homeagent_edge.support.child_job import run_job

        entry = f"{__package__}.jobs:{name}"
        return await run_job("the backup", entry, shape, self._sdk.clock, **arguments)

    async def make(self, kind: str) -> Backup:
        sdk, now = self._sdk, self._sdk.clock.time()
        await sdk.database.commit()
        with self.store.bench() as bench:
            left_out = await self.job(
                "make",
                list[str],
                data=self.store.data,
                bench=bench,
                now=now,
                root_socket=sdk.settings.get(root_helper.SOCKET),
            )
            backup = await asyncio.to_thread(self.store.keep, bench, kind, now)
            sdk.status.clear("failed", "Backups work again")
            if left_out:
                sdk.status.warn("partial", f"The latest backup lacks {listed(left_out)}.")
            else:
                sdk.status.clear("partial")
            for old in expired(self.store.all(), sdk.settings.get(NIGHTS)):
                if old.name != self._damage.offer:
                    await asyncio.to_thread(self.store.delete, old)
            try:
                await self._copy(backup, bench)
                sdk.status.clear("copy", "Backups are being copied again")
            except HubError as error:
                sdk.status.warn("copy", f"The latest backup was not copied off the hub: {error}.")
        return backup

    async def _copy(self, backup: Backup, bench: Path) -> None:
        try:
            if stick := self._sdk.settings.get(STICK):
                self._sdk.status.clear("stick")
                async with self.sticks.folder(stick, write=True) as mounted:
                    await self._copy_to(mounted, backup, bench)
                with files.explained("note the copy"):
                    await asyncio.to_thread(last_on_stick(self.store.data).touch)
        finally:
            if folder := self._sdk.settings.get(COPY_TO):
                await self._copy_to(Path(folder), backup, bench)

    async def _copy_to(self, folder: Path, backup: Backup, bench: Path) -> None:
        if not (passphrase := self._sdk.settings.get(PASSPHRASE)):
            raise InvalidError("no passphrase has been chosen for copies")
        await asyncio.to_thread(self.store.check_copy, folder)
        target = folder / (backup.name + SEALED_SUFFIX)
        await self.job(
            "seal", object, source=backup.path, bench=bench, target=target, passphrase=passphrase
        )
        await asyncio.to_thread(_thin_copies, target, self._sdk.settings.get(NIGHTS), self.offer)

    async def every_night(self) -> None:
        """A night on which the hub was off is made up for."""
        sdk, told = self._sdk, None
        while True:
            await sdk.clock.sleep(LOOK_SECONDS)
            if sdk.settings.get(EVERY_NIGHT) and self._due():
                try:
                    await self.make(NIGHTLY)
                except HubError as error:
                    if told != (news := (self._night_of(None), str(error))):
                        told, text = news, f"The nightly backup failed: {error}."
                        sdk.services.get(STATUS).report(sdk.name, "failed", text, Role.OWNER)
                    await sdk.clock.sleep(RETRY_SECONDS)

    def _night_of(self, moment: float | None) -> date:
        return (self._sdk.clock.local(moment) - timedelta(hours=HOUR)).date()

    def _due(self) -> bool:
        latest = next((backup for backup in self.store.all() if backup.kind == NIGHTLY), None)
        return not latest or self._night_of(latest.created) != self._night_of(None)

    @property
    def offer(self) -> Backup | None:
        """The last backup from before the database was found damaged."""
        return next((b for b in self.store.all() if b.name == self._damage.offer), None)

    async def look_for_damage(self) -> None:
        damaged, kept = data_folder.damaged_databases(self.store.data), self.store.all()
        noted = await self._sdk.storage.get("damage", _Damage)
        self._damage = noted or self._damage
        # Each database gets a note. One with none is new: if there are backups, the last was lost.
        lost = not noted and kept and kept[0].kind != REPLACED
        if lost or set(damaged) - set(self._damage.databases):
            # Each was checked when it was made, which data that was set aside was not.
            good = (b.name for b in kept if b.kind in (NIGHTLY, MANUAL))
            self._damage = _Damage(damaged, self._damage.offer or next(good, None))
        if self._damage != noted:
            with contextlib.suppress(StorageError):  # deleting backups is what frees a full disk
                await self._note(self._damage)
        if offer := self.offer:
            made = self._sdk.clock.local(offer.created)
            self._sdk.status.warn(
                "offer",
                f"The database was damaged. The last good backup, of {made:%d %B at %H:%M}, can be"
                " restored under System, Backups.",
            )

    async def decline_offer(self) -> None:
        await self._note(_Damage(self._damage.databases, None))
        self._sdk.status.clear("offer")

    async def _note(self, damage: _Damage) -> None:
        await self._sdk.storage.set("damage", damage)
        self._damage = damage


def _thin_copies(newest: Path, nights: int, offer: Backup | None) -> None:
    """While a backup is on offer, the last copy from before the damage stays."""
    with files.explained("delete old copies"):
        for draft in newest.parent.glob(f".*{SEALED_SUFFIX}.new"):  # left by a power cut
            draft.unlink()
        copies = sorted(copies_in(newest.parent), key=lambda copy: copy.path != newest)
        good = next((copy for copy in copies if offer and copy.created <= offer.created), None)
        for old in expired(copies, nights):
            if old != good:
                old.path.unlink()
