"""Forgetting: from memory, its indexes and caches, the logs, stored prompts and the file itself."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import msgspec
from apsw import SQLITE_CHECKPOINT_TRUNCATE, BusyError, Connection
from msgspec import Struct
from msgspec.structs import replace

from ..sdk import HOUSEHOLD, Area, Device, InvalidError, Origin
from ..sdk._hub.agent import AGENT
from ..sdk._hub.home import HOME
from ..sdk._hub.memory import User
from . import access, facts, items, media, notes, traces, words
from .access import Sight
from .facts import Fact
from .index import Index
from .items import Item
from .notes import Note
from .traces import Holds, Trace, Traces

PAGE = 500
OPENING_WORDS = 8


class Holders(Struct):
    """What people stored on purpose that holds the traces."""

    traces: list[Trace]
    facts: list[Fact]
    documents: list[Item]
    notes: list[Note]
    spared: list[str]
    """The names of uploaded files that hold them too, and are to stay whole."""

    def __len__(self) -> int:
        return len(self.facts) + len(self.documents) + len(self.notes)


def _told(fact: Fact) -> list[Trace]:
    """The fact itself, in any wording."""
    head = words.split(fact.subject)[-1:]
    reworded = [traces.scattered(f"{head[0]} {fact.object}")] if head and fact.object else []
    return [traces.phrase(fact.sentence), *(t for t in reworded if len(t.words) > 1)]


def _value(fact: Fact) -> list[Trace]:
    """A reply may hold a password alone. "The kitchen" alone gives nothing away."""
    from .periods import TIME_WORDS  # an idle hub need not compile it

    value = traces.phrase(fact.object)
    text = "".join(value.words)
    telling = len(value.words) > 1 or fact.relation == "is" or not text.isalpha()
    return [value] if telling and len(text) >= 4 and not TIME_WORDS.fullmatch(text) else []


def _of_facts(found: Iterable[Fact], everyday: set[Trace]) -> list[Trace]:
    return [t for fact in found for t in (*_told(fact), *_value(fact)) if t not in everyday]


def _shared(holders: Holders, these: Traces, everyday: set[Trace]) -> list[Trace]:
    texts: list[Item | Note] = [*holders.documents, *holders.notes]
    cut = [
        traces.phrase(sentence, OPENING_WORDS)
        for text in texts
        if not text.owner
        for sentence in words.sentences(text.content)
        if these.held_by(sentence)
    ]
    return [*_of_facts((fact for fact in holders.facts if not fact.owner), everyday), *cut]


class Forgetting:
    def __init__(self, index: Index, drop_waiting: Callable[[Holds, Sight | None], None]) -> None:
        self.lock = asyncio.Lock()
        """Held while turns are written to memory, so that none slips in behind a forgetting."""
        self._drop_waiting = drop_waiting
        self._index = index
        self._store = index.store

    async def facts(
        self, found: Sequence[Fact], user: User, *, asked: str = "", turn: str = ""
    ) -> Holders:
        """Forget facts, with the history that they superseded. `asked` is how they were named."""
        earlier = "owner = ? AND subject_key = ? AND relation_key = ? AND ended NOT NULL"

        def with_history(db: Connection) -> list[Fact]:
            every = {fact.id: fact for fact in found}
            for fact in found:
                if fact.single and fact.ended is None:
                    slot = fact.owner, words.key(fact.subject), facts.relation_key(fact.relation)
                    every.update((old.id, old) for old in facts.select(db, earlier, slot))
            return list(every.values())

        every = await self._store.read(with_history)
        holders = await self._holders([t for fact in every for t in _told(fact)], user, True)
        holders.facts = every
        await self.erase(holders, user, turn, [traces.phrase(asked)])
        return holders

    async def find(self, text: str, user: User, *, spare_files: bool) -> Holders:
        trace = traces.phrase(text)
        if not trace.words:
            raise InvalidError("say what to forget")
        holders = await self._holders([trace], user, spare_files)
        seen = await self._store.read(
            lambda db: facts.select(db, "owner IN (?, ?)", access.sight(user))
        )
        held = Traces([trace]).held_by
        holders.facts = [fact for fact in seen if held(fact.text)]
        return holders

    async def erase(
        self, holders: Holders, user: User, turn: str = "", more: Iterable[Trace] = ()
    ) -> int:
        """Remove `holders`, and every turn and prompt with their traces. Counts own turns."""
        exact = Traces(holders.traces)
        everyday = self._home_names() if holders.facts else set()
        own = Traces([*holders.traces, *more, *_of_facts(holders.facts, everyday)])
        # Other people's turns are theirs, except where they repeat what was shared.
        others = Traces(_shared(holders, exact, everyday))
        sight, log = access.sight(user), self._index.sdk.services.get(AGENT).log
        log.withhold(turn)
        async with self.lock, contextlib.AsyncExitStack() as meanwhile:
            self._drop_waiting(own.held_by, sight)
            await meanwhile.enter_async_context(log.forgetting(own.held_by, {HOUSEHOLD.id, *sight}))
            mine = {name for owner, name in await self._talk(own) if owner in sight}
            theirs: set[str] = set()
            if others:
                self._drop_waiting(others.held_by, None)
                await meanwhile.enter_async_context(log.forgetting(others.held_by, None))
                theirs = {name for _, name in await self._talk(others)}
            cached = await self._scan("memory_cleaned", "rowid", "result", own)

            def write(db: Connection) -> None:
                _cut(db, holders, exact)
                _drop_turns(db, mine | theirs)
                db.executemany("DELETE FROM memory_cleaned WHERE rowid = ?", cached)
                aliases = list(db.execute("SELECT key, name FROM memory_aliases"))
                gone = [alias[:1] for alias in aliases if others and any(map(own.held_by, alias))]
                db.executemany("DELETE FROM memory_aliases WHERE key = ?", gone)

            await self._write(write)
        return len(mine)

    async def remove(self, texts: Sequence[str], sql: str, values: Sequence[str]) -> None:
        """Delete by `sql`, along with the stored prompts that quote one of `texts`."""
        quoted = Traces(traces.phrase(text, OPENING_WORDS) for text in texts)
        await self._index.sdk.services.get(AGENT).log.forget_requests(quoted.held_by)
        await self._write(lambda db: db.execute(sql, values).fetchall())

    def turn(self, origin: Origin) -> None:
        """Keep no words of a turn that is still running."""
        self._index.sdk.services.get(AGENT).log.withhold(origin.id)

    async def departed(self) -> None:
        """Erase all that was private to users who have been removed. What they shared stays."""
        for (user,) in await self._store.query("SELECT owner FROM memory_departed"):
            log = self._index.sdk.services.get(AGENT).log
            async with self.lock, log.forgetting(lambda text: True, {user}):
                self._drop_waiting(lambda text: True, (user, user))
                await self._write(partial(_drop_owner, user))

    def _home_names(self) -> set[Trace]:
        """People say these all day, so alone they are no trace of a fact."""
        if not (home := self._index.sdk.services.find(HOME)):
            return set()
        named: list[Area | Device] = [*home.areas(), *home.devices()]
        return {traces.phrase(name) for one in named for name in (one.name, *one.aliases)}

    async def _holders(self, wanted: list[Trace], user: User, spare_files: bool) -> Holders:
        sight, these = access.sight(user), Traces(wanted)
        text = "iif(kind = 'document', concat_ws(' ', id, title, thread, media, content), '')"
        documents = await self._scan("memory_items", items.COLUMNS, text, these)
        text = "concat_ws(' ', name, media, content)"
        noted = await self._scan("memory_notes", notes.COLUMNS, text, these, page=4)
        mine = [Note(*row) for row in noted if row[0] in sight]
        return Holders(
            wanted,
            [],
            [Item(*row) for row in documents if row[0] in sight],
            [note for note in mine if not (spare_files and note.uploaded)],
            [note.name for note in mine if spare_files and note.uploaded],
        )

    async def _talk(self, these: Traces) -> list[tuple[Any, ...]]:
        """The owner and id of each turn that holds them."""
        logged = await self._scan("memory_log", "owner, turn", "content || ' ' || media", these)
        text = "iif(kind = 'turn', concat_ws(' ', content, cleaned), '')"
        indexed = await self._scan("memory_items", "owner, id", text, these)
        return [*logged, *((owner, name.partition("#")[0]) for owner, name in indexed)]

    async def _scan(
        self, table: str, columns: str, text: str, these: Traces, page: int = PAGE
    ) -> list[tuple[Any, ...]]:
        rows = await self._store.scan(
            table, f"{text}, {columns}", lambda row: row[0] and these.held_by(row[0]), page
        )
        return [row[1:] for row in rows]

    async def _write(self, job: Callable[[Connection], object]) -> None:
        def write(db: Connection) -> None:
            job(db)
            db.execute(media.SWEEP)

        await self._index.write(write)
        self._index.vectors.forget_queries()
        for _ in range(5):
            if await self._store.read(_empty_journal):
                break
            await self._store.commit()


def _empty_journal(db: Connection) -> bool:
    """The write-ahead log still holds the old pages."""
    if db.in_transaction:
        return False
    with contextlib.suppress(BusyError):  # a backup is reading; the log is reused soon after
        db.wal_checkpoint(mode=SQLITE_CHECKPOINT_TRUNCATE)
    return True


def _cut(db: Connection, holders: Holders, these: Traces) -> None:
    db.executemany("DELETE FROM memory_facts WHERE id = ?", [(f.id,) for f in holders.facts])
    # They are read again, since one may have been changed or deleted since it was found.
    for item in holders.documents:
        where, key = "owner = ? AND kind = 'document' AND id = ?", (item.owner, item.id)
        for row in list(db.execute(f"SELECT {items.COLUMNS} FROM memory_items WHERE {where}", key)):
            now = Item(*row)
            left = these.cut_from(now.content)
            if left and not these.held_by(f"{now.id} {now.title} {now.thread} {now.media}"):
                items.put(db, replace(now, content=left))
            else:
                db.execute(f"DELETE FROM memory_items WHERE {where}", key)
    for note in holders.notes:
        where, key = "owner = ? AND name = ?", (note.owner, note.name)
        for row in list(db.execute(f"SELECT {notes.COLUMNS} FROM memory_notes WHERE {where}", key)):
            kept = Note(*row)
            left = (
                "" if these.held_by(f"{kept.name} {kept.media}") else these.cut_from(kept.content)
            )
            notes.put(db, replace(kept, content=left))
            if not left.strip():
                db.execute(f"DELETE FROM memory_notes WHERE {where}", key)


def _drop_owner(user: str, db: Connection) -> None:
    for table in ("facts", "notes", "items", "log", "departed"):
        db.execute(f"DELETE FROM memory_{table} WHERE owner = ?", (user,))
    db.execute("DELETE FROM memory_cleaned")  # it has no owners, and fills again


def _drop_turns(db: Connection, turns: set[str]) -> None:
    if not turns:
        return
    listed = "(SELECT value FROM json_each(?))"
    ids = (msgspec.json.encode(list(turns)).decode(),)
    said = db.execute(f"DELETE FROM memory_log WHERE turn IN {listed} RETURNING content", ids)
    digests = [(words.digest(text),) for (text,) in said]
    db.executemany("DELETE FROM memory_cleaned WHERE digest = ?", digests)
    db.execute(
        "DELETE FROM memory_items WHERE kind = 'turn'"
        f" AND substr(id, 1, instr(id, '#') - 1) IN {listed}",
        ids,
    )
