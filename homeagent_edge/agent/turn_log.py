"""The record of each turn, and of each request to a model exactly as it was sent."""

import contextlib
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from functools import partial
from typing import Any

import msgspec
from apsw import Connection
from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.kernel import Row
from homeagent_edge.contracts.models import ChatMessage
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import Origin, Reply, Sdk, Setting, new_id

Holds = Callable[[str], bool]
Concerns = Callable[[str], bool]
"""Given a speaker."""

FORGOTTEN = "(forgotten)"
KEPT_TURNS = 5000
KEPT_REQUEST_BYTES = 32 * 1024 * 1024
TURNS_AT_ONCE, REQUESTS_AT_ONCE = 200, 20
KEPT_REQUESTS = Setting(
    "kept_requests",
    200,
    "Model requests to keep",
    description="The latest requests are stored exactly as they were sent.",
    minimum=1,
    maximum=10_000,
)
"""They take at most 32 MiB."""


class StageTime(Struct, frozen=True, omit_defaults=True):
    stage: str
    milliseconds: float
    """From the start of the turn until it reached this stage."""
    tool: str = ""


class TurnRecord(Struct, frozen=True, omit_defaults=True):
    time: float
    text: str
    """Empty for a follow-up."""
    reply: Reply
    steps: tuple[ChatMessage, ...] = ()
    """The tool calls and their results, round by round."""
    milliseconds: float = 0
    no_memory: bool = False
    errors: tuple[str, ...] = ()
    stages: tuple[StageTime, ...] = ()
    private: bool = False
    """It told or used a private memory, so turns that follow from it are hidden from plugins."""

    def words(self) -> str:
        """What was said in it, without the names of its fields."""
        calls = [call.arguments for step in self.steps for call in step.tool_calls]
        given = [str(value) for arguments in calls for value in arguments.values()]
        said = [self.text, self.reply.response, self.reply.reasoning_content, *self.errors]
        return "\n".join([*said, *given, *(step.content for step in self.steps)])

    def blanked(self) -> "TurnRecord":
        """The turn itself stays, as the audit trail leads to it."""
        reply = replace(self.reply, response=FORGOTTEN, reasoning_content="")
        return TurnRecord(self.time, self.text and FORGOTTEN, reply, (), self.milliseconds, True)


class StoredRequest(Struct, frozen=True):
    time: float
    source: str
    body: str


def _decode(rows: list[tuple[Any, ...]]) -> list[TurnRecord]:
    return [msgspec.json.decode(row[0], type=TurnRecord) for row in rows]


def _blank(turns: list[str], db: Connection) -> None:
    for name in turns:
        rows = db.execute("SELECT record FROM agent_turns WHERE id = ?", (name,)).fetchall()
        for record in _decode(rows):
            db.execute(
                "UPDATE agent_turns SET record = ? WHERE id = ?;"
                " DELETE FROM agent_requests WHERE turn = ?",
                (msgspec.json.encode(record.blanked()).decode(), name, name),
            )


class TurnLog:
    def __init__(self, sdk: Sdk, kernel: Kernel) -> None:
        self._sdk = sdk
        self._store = kernel.store
        self._running: dict[str, tuple[str, list[Holds]]] = {}
        self._forgetting: list[tuple[Concerns, Holds]] = []
        sdk.settings.define(KEPT_REQUESTS)
        sdk.own(self._store.before_flush(self._trim))

    @contextlib.contextmanager
    def running(self, origin: Origin) -> Iterator[None]:
        """What is forgotten while a turn runs must not come back with its record."""
        speaker = origin.actor.id
        under_way = [holds for concerns, holds in self._forgetting if concerns(speaker)]
        self._running[origin.id] = speaker, under_way
        try:
            yield
        finally:
            self._running.pop(origin.id, None)

    def add(self, origin: Origin, record: TurnRecord) -> TurnRecord:
        """Returns the record as it is kept."""
        _, forgotten = self._running.get(origin.id, ("", []))
        if any(holds(record.words()) for holds in forgotten):
            record = record.blanked()
            self._store.defer("DELETE FROM agent_requests WHERE turn = ?", (origin.id,))
        self._store.defer(
            "INSERT INTO agent_turns (id, user, channel, conversation, record)"
            " VALUES (?, ?, ?, ?, ?)",
            (
                new_id() if record.reply.follow_up else origin.id,
                *origin.thread,
                msgspec.json.encode(record).decode(),
            ),
        )
        return record

    def withhold(self, turn: str) -> None:
        if turn in self._running:
            self._running[turn][1].append(lambda text: True)

    @contextlib.asynccontextmanager
    async def forgetting(
        self, holds: Holds, speakers: Collection[str] | None
    ) -> AsyncIterator[None]:
        def concerns(speaker: str) -> bool:
            return speakers is None or speaker in speakers

        for speaker, forgotten in self._running.values():
            if concerns(speaker):
                forgotten.append(holds)
        self._forgetting.append((concerns, holds))
        try:
            await self._forget_stored(holds, concerns)
            yield
        finally:
            self._forgetting.remove((concerns, holds))

    async def _forget_stored(self, holds: Holds, concerns: Concerns) -> None:
        spared, holding = set(), []

        def sort(row: Row) -> None:
            text, name, speaker = row
            if not concerns(speaker):
                spared.add(name)
            elif holds(msgspec.json.decode(text, type=TurnRecord).words()):
                holding.append(name)

        await self._store.scan("agent_turns", "record, id, user", sort, TURNS_AT_ONCE)
        if holding:
            await self._store.write(partial(_blank, holding))
        await self.forget_requests(holds, spared)

    async def forget_requests(self, holds: Holds, spared: Collection[str] = ()) -> None:
        holding = []

        def sort(row: Row) -> None:
            if row[1] not in spared and holds(row[2].decode()):
                holding.append(row[:2])

        await self._store.scan("agent_requests", "seq, turn, body", sort, REQUESTS_AT_ONCE)
        if holding:
            drop = "DELETE FROM agent_requests WHERE seq = ? AND turn = ?"
            await self._store.write(lambda db: db.executemany(drop, holding).fetchall())

    async def add_request(self, turn: str, source: str, body: bytes) -> None:
        if turn in self._running and any(
            holds(body.decode(errors="replace")) for holds in self._running[turn][1]
        ):
            return  # storing it would bring back what has just been forgotten
        await self._store.execute(
            "INSERT INTO agent_requests (turn, time, source, body) VALUES (?, ?, ?, ?);"
            " DELETE FROM agent_requests WHERE seq IN (SELECT seq FROM ("
            "  SELECT seq, count(*) OVER newer AS place, sum(size) OVER newer AS bytes"
            "  FROM (SELECT seq, length(body) AS size FROM agent_requests)"
            "  WINDOW newer AS (ORDER BY seq DESC)"
            " ) WHERE place > ? OR (place > 1 AND bytes > ?))",
            (
                turn,
                self._sdk.clock.time(),
                source,
                body,
                self._sdk.settings.get(KEPT_REQUESTS),
                KEPT_REQUEST_BYTES,
            ),
        )

    async def latest(
        self, user: str, channel: str, conversation: str | None, limit: int = KEPT_TURNS
    ) -> list[TurnRecord]:
        """Oldest first. A conversation of None is all of them."""
        rows = await self._store.query(
            "SELECT record FROM agent_turns WHERE user = ?1 AND channel = ?2"
            " AND (?3 IS NULL OR conversation = ?3) ORDER BY seq DESC LIMIT ?4",
            (user, channel, conversation, limit),
        )
        return _decode(rows[::-1])

    async def recent(
        self, user: str, shared: bool, before: str | None, limit: int
    ) -> list[tuple[str, str, TurnRecord]]:
        """Newest first, with id and channel. `shared` adds the household's and plugins' turns."""
        rows = await self._store.query(
            "SELECT record, id, channel FROM agent_turns"
            " WHERE (user = ?1 OR (?2 AND (user = 'household' OR user GLOB 'plugin:*')))"
            " AND (?3 IS NULL OR seq < (SELECT seq FROM agent_turns WHERE id = ?3))"
            " ORDER BY seq DESC LIMIT ?4",
            (user, shared, before, limit),
        )
        return [(row[1], row[2], record) for row, record in zip(rows, _decode(rows), strict=True)]

    async def get(self, turn: str) -> tuple[str, TurnRecord] | None:
        """The speaker's id, and the record."""
        rows = await self._store.query("SELECT record, user FROM agent_turns WHERE id = ?", (turn,))
        return (rows[0][1], _decode(rows)[0]) if rows else None

    async def requests(self, turn: str) -> list[StoredRequest]:
        rows = await self._store.query(
            "SELECT time, source, body FROM agent_requests WHERE turn = ? ORDER BY seq", (turn,)
        )
        return [StoredRequest(time, source, body.decode()) for time, source, body in rows]

    def _trim(self) -> None:
        self._store.defer(
            "DELETE FROM agent_turns WHERE seq <= (SELECT max(seq) FROM agent_turns) - ?",
            (KEPT_TURNS,),
        )
