"""USB sticks on an appliance. The root helper mounts one for as long as it is used."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from msgspec import Struct

from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.sdk import HubError, NotFoundError, Role, Sdk, Setting
from homeagent_edge.support import data_folder, files
from homeagent_edge.support.data_folder import Backup
from homeagent_edge.upkeep import root_helper

from .retention import SEALED_SUFFIX

DISKS = Path("/dev/disk/by-uuid")
LOOK_SECONDS = 30

STICK = Setting(
    "stick",
    "",
    "USB stick for copies",
    description="Its id. Choose it under System, Backups",
)
"""Only on an appliance. Copies go in its folder `homeagent-backups`."""


class Stick(Struct, frozen=True):
    id: str
    name: str
    size: int
    usable: bool


class _Listing(Struct, frozen=True):
    disks: list[Stick]


class _Mounted(Struct, frozen=True):
    folder: str


class Sticks:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._socket = "" if sdk.launch.demo else sdk.settings.get(root_helper.SOCKET)
        self._in_use = asyncio.Lock()

    async def plugged_in(self) -> list[Stick]:
        if self._socket:
            with contextlib.suppress(HubError):  # an older card's helper knows no sticks
                return (await root_helper.ask(self._socket, "disks.list", _Listing)).disks
        return []

    @contextlib.asynccontextmanager
    async def folder(self, stick: str, *, write: bool = False) -> AsyncIterator[Path]:
        if not self._socket:
            raise NotFoundError("only an appliance mounts a USB stick")
        async with self._in_use:
            try:
                mounted = await root_helper.ask(
                    self._socket, "disks.mount", _Mounted, id=stick, write=write
                )
                yield Path(mounted.folder)
            finally:
                with contextlib.suppress(HubError):
                    await root_helper.ask(self._socket, "disks.unmount", object, id=stick)

    async def backups(self, stick: str) -> list[Backup]:
        async with self.folder(stick) as folder:
            return await asyncio.to_thread(copies_in, folder)

    async def offer_each(self) -> None:
        """Each stick once, to an owner who keeps no copies."""
        sdk, seen = self._sdk, None
        while self._socket:
            await sdk.clock.sleep(LOOK_SECONDS)
            before, seen = seen, await asyncio.to_thread(_disks)
            if seen != before and not sdk.settings.get(STICK):
                with contextlib.suppress(HubError):
                    await self._offer_new()

    async def _offer_new(self) -> None:
        sdk = self._sdk
        offered = await sdk.storage.get("offered_sticks", list[str]) or []
        if new := [it for it in await self.plugged_in() if it.usable and it.id not in offered]:
            text = (
                f"The USB stick {new[0].name} can keep a copy of each night's backup, in case the"
                " card dies. Choose it under System, Backups."
            )
            sdk.services.get(STATUS).report(sdk.name, "stick", text, Role.OWNER)
            await sdk.storage.set("offered_sticks", [*offered[-20:], *(it.id for it in new)])


def _disks() -> set[Path]:
    return set(DISKS.glob("*"))


def copies_in(folder: Path) -> list[Backup]:
    """The newest first, by date: on a new card, the numbers start again."""
    with files.explained("read the copies"):
        found = data_folder.backups(folder, SEALED_SUFFIX)
    sealed = (copy for copy in found if copy.path.name.endswith(SEALED_SUFFIX))
    return sorted(sealed, key=lambda copy: copy.created, reverse=True)
