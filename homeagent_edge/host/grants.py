"""What owners have granted installed plugins, and what those still ask for."""

import asyncio
from collections.abc import Iterable

from msgspec import Struct

from homeagent_edge.contracts.installed import BASELINE, GRANTABLE, Rights
from homeagent_edge.sdk.api_kernel import Storage

_PREFIX = "grants/"


class Record(Struct, frozen=True, omit_defaults=True):
    granted: frozenset[str] = frozenset()
    reached_for: frozenset[str] = frozenset()
    refused: frozenset[str] = frozenset()
    """An owner has said no, and is not asked again."""
    suspended: bool = False


def _known(declared: Iterable[str]) -> set[str]:
    names = set(declared)
    if "bus.plugin" in names:
        names |= {"bus.read", "bus.write"}
    return names & {*BASELINE, *GRANTABLE}


class Grants:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._records: dict[str, Record] = {}
        self._saving = asyncio.Lock()

    async def load(self) -> None:
        stored = await self._storage.items(Record, _PREFIX)
        self._records = {key.removeprefix(_PREFIX): record for key, record in stored.items()}

    def rights(self, name: str, declared: Iterable[str]) -> Rights:
        """A manifest that names part of the baseline has asked for no more of it."""
        record, wanted = self._records.get(name, Record()), _known(declared)
        narrowed = wanted & {*BASELINE, "hooks.register"}
        held = wanted & BASELINE.keys() if narrowed else set(BASELINE)
        held -= record.refused
        if record.suspended:
            wanted |= record.granted
        else:
            held |= record.granted
        if "devices.control" in held:
            held.add("devices.read")
        requested = (wanted | record.reached_for) - held - record.refused
        return Rights(
            name, sorted(held), sorted(record.granted), sorted(requested), record.suspended
        )

    async def grant(self, name: str, permissions: set[str]) -> None:
        async with self._saving:
            old = self._records.get(name, Record())
            rest = old.reached_for - permissions, old.refused - permissions
            await self._save(name, Record(old.granted | permissions, *rest))

    async def revoke(self, name: str, permissions: set[str], for_good: bool) -> None:
        async with self._saving:
            old = self._records.get(name, Record())
            granted = old.granted - permissions
            refused = old.refused | permissions if for_good else old.refused
            suspended = old.suspended and bool(granted)
            await self._save(name, Record(granted, old.reached_for, refused, suspended))

    async def suspend(self, name: str) -> None:
        async with self._saving:
            if (old := self._records.get(name)) and old.granted:
                await self._save(name, Record(old.granted, old.reached_for, old.refused, True))

    def reach_for(self, name: str, permission: str) -> bool:
        """Note a denied call at once. If that is news, `keep` should follow."""
        old = self._records.get(name, Record())
        if permission in old.reached_for or not _known([permission]):
            return False
        wanted = old.reached_for | {permission}
        self._records[name] = Record(old.granted, wanted, old.refused, old.suspended)
        return True

    async def keep(self, name: str) -> None:
        async with self._saving:
            if name in self._records:
                await self._storage.set(_PREFIX + name, self._records[name])

    async def forget(self, name: str) -> None:
        async with self._saving:
            await self._storage.delete(_PREFIX + name)
            self._records.pop(name, None)

    async def _save(self, name: str, record: Record) -> None:
        await self._storage.set(_PREFIX + name, record)
        self._records[name] = record
