"""The audit trail: what happened, and what caused it."""

import contextlib
from collections.abc import Collection
from typing import Any, Literal

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import Actor, Clock, Origin, StorageError, new_id

from .store import Store

KEPT_ENTRIES = 50_000

EntryKind = Literal["action", "outside", "approval", "admin"]


class Cause(Struct, frozen=True, omit_defaults=True):
    user: str
    name: str
    channel: str
    via: str
    turn: str
    """Leads to the sentence, which stays in the turn log and is for its speaker's eyes only."""
    label: str = ""
    chain: tuple[str, ...] = ()

    @classmethod
    def of(cls, origin: Origin) -> "Cause":
        who = origin.actor
        return cls(
            who.id, who.name, origin.channel, origin.via, origin.id, origin.label, origin.chain
        )


class AuditEntry(Struct, frozen=True):
    id: str
    time: float
    kind: EntryKind
    summary: str
    cause: Cause | None
    """None for a change made outside the hub."""
    device: str | None = None
    status: str | None = None
    detail: dict[str, Any] = {}

    def shown_to(self, viewer: Actor) -> "AuditEntry":
        if may_see(viewer, self.detail.get("audience")):
            return self
        return AuditEntry(self.id, self.time, self.kind, "did something private", self.cause)


_SAVE = (
    "INSERT INTO audit (id, device, turn, entry) VALUES (?, ?, ?, ?)"
    " ON CONFLICT (id) DO UPDATE SET entry = excluded.entry"
)


class Audit:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        store.before_flush(self._trim)

    def entry(
        self,
        kind: EntryKind,
        summary: str,
        origin: Origin | None,
        device: str | None = None,
        status: str | None = None,
        **detail: object,
    ) -> AuditEntry:
        cause = Cause.of(origin) if origin else None
        return AuditEntry(
            new_id(), self._clock.time(), kind, summary, cause, device, status, detail
        )

    def note(self, entry: AuditEntry) -> None:
        """Record, or update, with the next batch."""
        self._store.defer(_SAVE, _row(entry))

    async def commit(self, entry: AuditEntry) -> None:
        """Record on the disk now. A full disk must not lock anyone out, so this never raises."""
        self.note(entry)
        with contextlib.suppress(StorageError):
            await self._store.commit()

    async def admin(self, origin: Origin, summary: str) -> None:
        await self.commit(self.entry("admin", summary, origin, None, None))

    async def get(self, entry_id: str) -> AuditEntry | None:
        rows = await self._store.query("SELECT entry FROM audit WHERE id = ?", (entry_id,))
        return msgspec.json.decode(rows[0][0], type=AuditEntry) if rows else None

    async def recent(
        self,
        limit: int,
        *,
        device: str | None = None,
        turn: str | None = None,
        before: str | None = None,
    ) -> list[AuditEntry]:
        """Newest first. `before` is the id of the last entry of the page before."""
        filters = {
            "device = ?": device,
            "turn = ?": turn,
            "seq < (SELECT seq FROM audit WHERE id = ?)": before,
        }
        given = {test: value for test, value in filters.items() if value}
        rows = await self._store.query(
            f"SELECT entry FROM audit WHERE {' AND '.join(given) or 1} ORDER BY seq DESC LIMIT ?",
            (*given.values(), limit),
        )
        return [msgspec.json.decode(row[0], type=AuditEntry) for row in rows]

    async def since(self, entry_id: str, devices: Collection[str]) -> list[AuditEntry]:
        """The entries about these devices that came after one."""
        rows = await self._store.query(
            "SELECT entry FROM audit WHERE device IN (SELECT value FROM json_each(?))"
            " AND seq > (SELECT seq FROM audit WHERE id = ?) ORDER BY seq DESC LIMIT 200",
            (msgspec.json.encode(list(devices)).decode(), entry_id),
        )
        return [msgspec.json.decode(row[0], type=AuditEntry) for row in rows]

    async def undone(self, entry_ids: Collection[str]) -> set[str]:
        rows = await self._store.query(
            "SELECT id FROM audit WHERE id IN (SELECT value FROM json_each(?))"
            " AND entry ->> '$.detail.undone'",
            (msgspec.json.encode(list(entry_ids)).decode(),),
        )
        return {entry_id for (entry_id,) in rows}

    def _trim(self) -> None:
        self._store.defer(
            "DELETE FROM audit WHERE seq <= (SELECT max(seq) FROM audit) - ?", (KEPT_ENTRIES,)
        )


def _row(entry: AuditEntry) -> tuple[str | None, ...]:
    turn = entry.cause.turn if entry.cause else None
    return entry.id, entry.device, turn, msgspec.json.encode(entry).decode()
