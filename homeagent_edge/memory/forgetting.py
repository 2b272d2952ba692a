"""Forgetting: from memory, its indexes and caches, the logs, stored prompts and the file itself."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
from apsw import SQLITE_CHECKPOINT_TRUNCATE, BusyError, Connection
from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import Row
from homeagent_edge.contracts.memory import User
from homeagent_edge.sdk import HOUSEHOLD, Area, Device, HubError, InvalidError, Origin

from . import access, facts, items, media, notes, text_matching, words
from .access import Visibility
from .facts import Fact
from .index import Index
from .items import Item
from .notes import Note
from .text_matching import Holds, Trace, Traces

Job = Callable[[Connection], Iterator[None]]

PAGE = 500
OPENING_WORDS = 8
RETRY_SECONDS = 60


class Matches(Struct):
    """What people stored on purpose that holds the traces."""

    traces: list[Trace]
    facts: list[Fact]
    documents: list[Item]
    notes: list[Note]
    spared: list[str]
    """The names of uploaded files that hold them too, and are to stay whole."""

    def whole_notes(self) -> list[str]:
        """The notes that would go altogether, and not only lose some sentences."""
        these = Traces(self.traces)
        return [note.name for note in self.notes if _goes_whole(note, these)]

    def __len__(self) -> int:
        return len(self.facts) + len(self.documents) + len(self.notes)


def _goes_whole(note: Note, these: Traces) -> bool:
    """A manual is not about a thing in the way that a note is, whatever it is called."""
    return not note.uploaded and these.held_by(f"{note.name} {note.media}")


def _told(fact: Fact) -> list[Trace]:
    """The fact itself, in any wording."""
    head = words.split(fact.subject)[-1:]
    reworded = [text_matching.scattered(f"{head[0]} {fact.object}")] if head and fact.object else []
    return [text_matching.phrase(fact.sentence), *(t for t in reworded if len(t.words) > 1)]


def _value(fact: Fact) -> list[Trace]:
    """A reply may hold a password alone. "The kitchen" alone gives nothing away."""
    from .grammar import time_end  # an idle hub need not load it

    value = text_matching.phrase(fact.object)
    text = "".join(value.words)
    telling = len(value.words) > 1 or fact.relation == "is" or not text.isalpha()
    return [value] if telling and len(text) >= 4 and not time_end((text,)) else []


def _of_facts(found: Iterable[Fact], everyday: set[Trace]) -> list[Trace]:
    return [t for fact in found for t in (*_told(fact), *_value(fact)) if t not in everyday]


def _shared(matches: Matches, these: Traces, everyday: set[Trace]) -> list[Trace]:
    texts: list[Item | Note] = [*matches.documents, *matches.notes]
    cut = [
        text_matching.phrase(sentence, OPENING_WORDS)
        for text in texts
        if not text.owner
        for part in words.chunks(text.content)
        if these.held_by(part)
        for sentence in words.sentences(part)
        if these.held_by(sentence)
    ]
    return [*_of_facts((fact for fact in matches.facts if not fact.owner), everyday), *cut]


class Forgetting:
    def __init__(
        self, index: Index, drop_waiting: Callable[[Holds, Visibility | None], None]
    ) -> None:
        self.lock = asyncio.Lock()
        """Held while turns are written to memory, so that none slips in behind a forgetting."""
        self._drop_waiting = drop_waiting
        self._index = index
        self._store = index.store
        self._retry: asyncio.Task[None] | None = None

    async def facts(
        self, found: Sequence[Fact], user: User, *, asked: str = "", turn: str = ""
    ) -> Matches:
        """Forget facts, with the history that they superseded. `asked` is how they were named."""
        every = await self.with_earlier_versions(found)
        matches = await self._matches([t for fact in every for t in _told(fact)], user, True)
        matches.facts = every
        await self.erase(matches, user, turn, [text_matching.phrase(asked)])
        return matches

    async def with_earlier_versions(self, found: Sequence[Fact]) -> list[Fact]:
        every: list[Fact] = []

        def look(db: Connection) -> Iterator[None]:
            for fact in facts.with_earlier_versions(db, found):
                every.append(fact)
                yield

        await self._index.write_in_slices(look)
        return every

    async def find(self, text: str, user: User, *, spare_files: bool) -> Matches:
        trace = text_matching.phrase(text)
        if not trace.words:
            raise InvalidError("say what to forget")
        matches = await self._matches([trace], user, spare_files)
        held, visibility = Traces([trace]).held_by, access.visibility(user)

        def wanted(row: Row) -> bool:
            return row[0] in visibility and held(Fact(*row).text)

        rows = await self._store.scan("memory_facts", f"{facts.FIELDS}, id", wanted, PAGE)
        matches.facts = [Fact(*row) for row in rows]
        return matches

    async def erase(
        self, matches: Matches, user: User, turn: str = "", more: Iterable[Trace] = ()
    ) -> int:
        """Remove `matches`, and every turn and prompt with their traces. Counts own turns."""
        exact = Traces(matches.traces)
        matches.facts = await self.with_earlier_versions(matches.facts)
        everyday = self._home_names() if matches.facts else set()
        own = Traces([*matches.traces, *more, *_of_facts(matches.facts, everyday)])
        # Other people's turns are theirs, except where they repeat what was shared.
        others = Traces(await asyncio.to_thread(_shared, matches, exact, everyday))
        visibility, log = access.visibility(user), self._index.sdk.services.get(AGENT).log
        log.withhold(turn)
        async with self.lock, contextlib.AsyncExitStack() as meanwhile:
            self._drop_waiting(own.held_by, visibility)
            await meanwhile.enter_async_context(
                log.forgetting(own.held_by, {HOUSEHOLD.id, *visibility})
            )
            mine = {name for owner, name in await self._dialogue(own) if owner in visibility}
            theirs: set[str] = set()
            if others:
                self._drop_waiting(others.held_by, None)
                await meanwhile.enter_async_context(log.forgetting(others.held_by, None))
                theirs = {name for _, name in await self._dialogue(others)}
            cached = await self._scan("memory_cleaned", "rowid", "result", own)

            cuts = await asyncio.to_thread(_cuts, matches.notes, exact)

            def write(db: Connection) -> Iterator[None]:
                # The facts go last: after a power cut, they lead to whatever is left.
                yield from _drop_turns(db, mine | theirs)
                yield from _cut(db, matches, exact, cuts)
                db.executemany("DELETE FROM memory_cleaned WHERE rowid = ?", cached)
                aliases = list(db.execute("SELECT key, name FROM memory_aliases"))
                gone = [alias[:1] for alias in aliases if others and any(map(own.held_by, alias))]
                db.executemany("DELETE FROM memory_aliases WHERE key = ?", gone)

            await self._write(write)
        self._index.sdk.events.publish("forgotten", {"turn": turn})
        return len(mine)

    async def remove(self, texts: Sequence[str], job: Job) -> None:
        """Delete by `job`, along with the stored prompts that quote one of `texts`."""
        quoted = Traces(text_matching.phrase(text, OPENING_WORDS) for text in texts)
        await self._index.sdk.services.get(AGENT).log.forget_requests(quoted.held_by)
        await self._write(job)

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
            self._index.sdk.events.publish("forgotten", {"turn": ""})

    def _home_names(self) -> set[Trace]:
        """People say these all day, so alone they are no trace of a fact."""
        if not (home := self._index.sdk.services.find(HOME)):
            return set()
        named: list[Area | Device] = [*home.areas(), *home.devices()]
        return {text_matching.phrase(name) for one in named for name in (one.name, *one.aliases)}

    async def _matches(self, wanted: list[Trace], user: User, spare_files: bool) -> Matches:
        visibility, these = access.visibility(user), Traces(wanted)
        text = "iif(kind = 'document', concat_ws(' ', id, title, thread, media, content), '')"
        documents = await self._scan("memory_items", items.COLUMNS, text, these)
        mine = []
        for key in await self._store.query(
            "SELECT owner, name FROM memory_notes WHERE owner IN (?, ?)", visibility
        ):
            note = await self._store.read(partial(notes.get, owner=key[0], name=key[1]))
            if note and (
                _goes_whole(note, these) or await asyncio.to_thread(these.held_by, note.content)
            ):
                mine.append(note)
        return Matches(
            wanted,
            [],
            [Item(*row) for row in documents if row[0] in visibility],
            [note for note in mine if not (spare_files and note.uploaded)],
            [note.name for note in mine if spare_files and note.uploaded],
        )

    async def _dialogue(self, these: Traces) -> list[tuple[Any, ...]]:
        """The owner and id of each turn that holds them."""
        logged = await self._scan("memory_log", "owner, turn", "content || ' ' || media", these)
        text = "iif(kind = 'turn', concat_ws(' ', content, cleaned), '')"
        indexed = await self._scan("memory_items", "owner, id", text, these)
        return [*logged, *((owner, name.partition("#")[0]) for owner, name in indexed)]

    async def _scan(self, table: str, columns: str, text: str, these: Traces) -> list[Row]:
        rows = await self._store.scan(
            table, f"{text}, {columns}", lambda row: row[0] and these.held_by(row[0]), PAGE
        )
        return [row[1:] for row in rows]

    async def _write(self, job: Job) -> None:
        def write(db: Connection) -> Iterator[None]:
            yield from job(db)
            db.execute(media.SWEEP)

        await self._index.write_in_slices(write)
        self._index.vectors.forget_queries()
        # It is deleted by now, so a full disk must not make the request seem refused.
        if not await self._emptied_journal() and (not self._retry or self._retry.done()):
            self._retry = self._index.sdk.spawn(self._empty_journal_later())

    async def _emptied_journal(self) -> bool:
        with contextlib.suppress(HubError):
            for _ in range(5):
                if await self._store.read(_empty_journal):
                    return True
                await self._store.commit()
        return False

    async def _empty_journal_later(self) -> None:
        while True:
            await self._index.clock.sleep(RETRY_SECONDS)
            if await self._emptied_journal():
                return


def _empty_journal(db: Connection) -> bool:
    """The write-ahead log still holds the old pages."""
    if db.in_transaction:
        return False
    with contextlib.suppress(BusyError):  # a backup is reading; the log is reused soon after
        db.wal_checkpoint(mode=SQLITE_CHECKPOINT_TRUNCATE)
    return True


def _cuts(found: Iterable[Note], these: Traces) -> dict[Note, str]:
    """What is left of each note."""
    return {
        note: "" if _goes_whole(note, these) else these.cut_from(note.content) for note in found
    }


def _cut(db: Connection, matches: Matches, these: Traces, cuts: dict[Note, str]) -> Iterator[None]:
    # They are read again, since one may have been changed or deleted since it was found.
    for item in matches.documents:
        where, key = "owner = ? AND kind = 'document' AND id = ?", (item.owner, item.id)
        for row in list(db.execute(f"SELECT {items.COLUMNS} FROM memory_items WHERE {where}", key)):
            now = Item(*row)
            left = these.cut_from(now.content)
            if left and not these.held_by(f"{now.id} {now.title} {now.thread} {now.media}"):
                items.put(db, replace(now, content=left))
            else:
                db.execute(f"DELETE FROM memory_items WHERE {where}", key)
        yield
    for note in matches.notes:
        if kept := notes.get(db, note.owner, note.name):
            left = cuts[kept] if kept in cuts else _cuts([kept], these)[kept]
            yield from notes.put(db, replace(kept, content=left))
    for fact in reversed(matches.facts):
        db.execute("DELETE FROM memory_facts WHERE id = ?", (fact.id,))
        yield


def _drop_owner(user: str, db: Connection) -> Iterator[None]:
    yield from items.delete(db, "owner = ?", (user,))
    for table in ("facts", "notes", "log"):
        some = f"SELECT rowid FROM memory_{table} WHERE owner = ? LIMIT {PAGE}"
        while db.execute(f"DELETE FROM memory_{table} WHERE rowid IN ({some})", (user,)):
            if not db.changes():
                break
            yield
    db.execute("DELETE FROM memory_departed WHERE owner = ?", (user,))
    db.execute("DELETE FROM memory_cleaned")  # it has no owners, and fills again


def _drop_turns(db: Connection, turns: set[str]) -> Iterator[None]:
    if not turns:
        return
    listed = "(SELECT value FROM json_each(?))"
    ids = (msgspec.json.encode(list(turns)).decode(),)
    where = f"kind = 'turn' AND substr(id, 1, instr(id, '#') - 1) IN {listed}"
    for (seq,) in list(db.execute(f"SELECT seq FROM memory_items WHERE {where}", ids)):
        yield from items.delete(db, "kind = 'turn' AND seq = ?", (seq,))
    logged = db.execute(f"SELECT seq, content FROM memory_log WHERE turn IN {listed}", ids)
    for seq, text in list(logged):
        db.execute("DELETE FROM memory_log WHERE seq = ?", (seq,))
        db.execute("DELETE FROM memory_cleaned WHERE digest = ?", (words.digest(text),))
        yield
