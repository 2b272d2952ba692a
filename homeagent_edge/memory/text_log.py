"""The text log: turns as they were said, with their attachments, for as long as it is set."""

import binascii
from collections.abc import Iterator, Sequence

from apsw import Connection

from homeagent_edge.contracts.memory import Exchange, User
from homeagent_edge.contracts.scheduler import WALL_CLOCK
from homeagent_edge.sdk import Attachment, TextEvent, new_id

from . import access, checks, items, media
from .index import Index
from .settings import CONVERSATION_DAYS, LOG_DAYS

MAX_CHARS = 100_000
KEPT_ENTRIES = 200_000
KEPT_MEDIA_BYTES = 256 * 1024 * 1024
COLUMNS = "owner, turn, time, role, channel, media, content"
INSERT = f"INSERT INTO memory_log ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
_DAY = 86400


def _pictures(urls: Sequence[str]) -> list[Attachment]:
    pictures = []
    for url in urls:
        kind, found, data = url.removeprefix("data:").partition(";base64,")
        try:
            if found and (picture := binascii.a2b_base64(data)):
                pictures.append(Attachment(mime=kind[:100], data=picture))
        except ValueError:  # the model was the judge of it; the log keeps the words
            continue
    return [picture for picture in pictures if len(picture.data) <= media.MAX_BYTES]


class TextLog:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._store = index.store

    async def append(self, event: TextEvent, user: User) -> None:
        checks.text(event.content, "the content", MAX_CHARS, blank=bool(event.attachments))
        checks.text(event.role + event.channel, "the role and channel", 400, blank=True)
        time = checks.moment(event.timestamp, self._index.clock)

        def write(db: Connection) -> None:
            kept = media.keep(db, event.attachments, access.visibility(user))
            row = user or access.SHARED, new_id(), time, event.role, event.channel
            db.execute(INSERT, (*row, kept, event.content))

        await self._store.write(write)

    async def keep(self, exchange: Exchange) -> None:
        """Without pictures this waits for nothing, and reaches the card with the next flush."""
        origin, now = exchange.origin, self._index.clock.time()
        owner = access.conversation_owner(origin)
        rows = [(said.role, said.text) for said in exchange.said if not said.source.no_memory]
        if pictures := _pictures(exchange.images):
            role, text = rows.pop(0)

            def write(db: Connection) -> None:
                kept = media.keep(db, pictures, (owner, owner))
                db.execute(INSERT, (owner, origin.id, now, role, origin.channel, kept, text))

            await self._store.write(write)
        for role, text in rows:
            self._store.defer(INSERT, (owner, origin.id, now, role, origin.channel, "", text))

    async def latest(self, limit: int, before: int | None, user: User) -> list[dict[str, object]]:
        rows = await self._store.query(
            "SELECT seq, role, content, time, channel, media FROM memory_log WHERE owner IN (?, ?)"
            " AND seq < ifnull(?, 1e18) ORDER BY seq DESC LIMIT ?",
            (*access.visibility(user), before, limit),
        )
        return [
            {
                "id": seq,
                "role": role,
                "content": content,
                "timestamp": checks.iso(time),
                "channel": channel,
                "attachments": media.listed(attached),
            }
            for seq, role, content, time, channel, attached in rows
        ]

    async def expire(self) -> None:
        now = self._index.sdk.services.get(WALL_CLOCK).time_for_expiry()
        setting = self._index.sdk.settings.get
        log_days, conversation_days = setting(LOG_DAYS), setting(CONVERSATION_DAYS)

        def write(db: Connection) -> Iterator[None]:
            db.execute(
                "DELETE FROM memory_log WHERE time < ?"
                " OR seq <= (SELECT max(seq) FROM memory_log) - ?;"
                " UPDATE memory_log SET media = '' WHERE seq IN (SELECT seq FROM ("
                "  SELECT seq, sum(length(data)) OVER (ORDER BY seq DESC) AS bytes"
                "  FROM (SELECT seq, media FROM memory_log WHERE media != ''), json_each(media)"
                "  JOIN memory_media ON digest = value ->> 'digest') WHERE bytes > ?)",
                (now - log_days * _DAY, KEPT_ENTRIES, KEPT_MEDIA_BYTES),
            )
            if conversation_days:
                old = now - conversation_days * _DAY
                yield from items.delete(db, "kind = 'turn' AND time < ?", (old,))
            db.execute(media.SWEEP)

        await self._index.write_in_slices(write)
