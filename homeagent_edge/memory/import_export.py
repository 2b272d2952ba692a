"""Export and import, as JSON lines: everything that one user may see, without the indexes."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from typing import IO, Annotated, Any, Literal

import msgspec
from apsw import Connection
from msgspec import Meta, Struct

from homeagent_edge.contracts.kernel import SECRETS
from homeagent_edge.contracts.memory import User
from homeagent_edge.sdk import Attachment, InvalidError, TooLargeError, parse_json
from homeagent_plugin.text import encoding_of

from . import access, facts, items, media, notes, text_log, words
from .index import Index

FORMAT = 1
PAGE = 200
MAX_LINE = 20_000_000
"""In characters: room for the largest note or attachment."""
Time = Annotated[float, Meta(ge=-4e10, le=2.2e11)]
Text = Annotated[str, Meta(min_length=1)]


class _Line(Struct, tag_field="type", omit_defaults=True):
    pass


class _Header(_Line, tag="homeagent-memory"):
    format: int


class _Alias(_Line, tag="alias"):
    key: str
    name: Text


class _Media(_Line, tag="media"):
    digest: str
    data: bytes


class _Owned(_Line):
    private: bool
    attachments: tuple[Attachment, ...]
    time: Time


class _Text(_Owned, tag="document"):
    kind: Literal["document", "turn"]
    id: Text
    content: str
    title: str = ""
    thread: str = ""
    cleaned: str | None = None


class _Fact(_Owned, tag="fact"):
    subject: Text
    relation: Text
    object: str
    sentence: Text
    single: bool = False
    confidence: float = 1
    subject_type: str = ""
    object_type: str = ""
    speaker: str = ""
    ended: Time | None = None


class _Note(_Owned, tag="note"):
    name: Text
    content: str
    uploaded: bool = False


class _Logged(_Owned, tag="log"):
    turn: str
    role: str
    channel: str
    content: str


_AnyLine = _Header | _Alias | _Media | _Text | _Fact | _Note | _Logged
_TABLES: tuple[tuple[type[_Owned], str, str], ...] = (
    (_Text, "memory_items", "kind IN ('document', 'turn')"),
    (_Fact, "memory_facts", "1"),
    (_Note, "memory_notes", "1"),
    (_Logged, "memory_log", "1"),
)


async def export(index: Index, user: User) -> AsyncIterator[bytes]:
    visibility, query = access.visibility(user), index.store.query
    lines: Callable[[list[Any]], bytes] = msgspec.json.Encoder().encode_lines
    secrets = index.sdk.services.get(SECRETS)
    aliases = await query("SELECT key, name FROM memory_aliases ORDER BY key")
    yield lines([_Header(FORMAT), *(_Alias(*row) for row in aliases)])
    attached = "SELECT DISTINCT digest FROM memory_attached WHERE owner IN (?, ?) ORDER BY 1"
    for digest in await query(attached, visibility):
        rows = await query("SELECT digest, data FROM memory_media WHERE digest = ?", digest)
        yield lines([_Media(*row) for row in rows])
    for shape, table, where in _TABLES:
        names = shape.__struct_fields__[2:]
        select = (
            f"SELECT rowid, owner, media, {', '.join(names)} FROM {table} NOT INDEXED"
            f" WHERE rowid > ? AND owner IN (?, ?) AND {where} ORDER BY rowid LIMIT ?"
        )
        after = 0
        while rows := await query(select, (after, *visibility, 1 if shape is _Note else PAGE)):
            after = rows[-1][0]
            exported = [msgspec.json.encode(_exported(shape, row)) for row in rows]
            yield b"".join(secrets.mask_pin_in_json(line) + b"\n" for line in exported)


def _exported(shape: type[_Owned], row: tuple[Any, ...]) -> _Owned:
    values = bool(row[1]), media.listed(row[2]), *row[3:]
    fields = dict(zip(shape.__struct_fields__, values, strict=True))
    return msgspec.convert(fields, shape, strict=False)  # SQLite's 0 and 1 become booleans


async def restore(index: Index, file: IO[bytes], user: User) -> int:
    """A file with a fault adds nothing. What is there stays, so a second import changes nothing."""
    count = await asyncio.to_thread(_check, file, user)
    logged = set(await index.store.scan("memory_log", "turn, role, time", bool, 5000))

    def write(db: Connection) -> Iterator[None]:
        for line in _lines(file):
            if not (isinstance(line, _Logged) and (line.turn, line.role, line.time) in logged):
                yield from _put(db, line, user)
            yield
        db.execute(media.SWEEP)

    await index.write_in_slices(write)
    return count


def _check(file: IO[bytes], user: User) -> int:
    """Counts the lines after the header."""
    count = -1
    for count, line in enumerate(_lines(file)):
        if not count:
            _check_header(line)
        elif isinstance(line, _Owned):
            access.owner(line.private, user)
        elif isinstance(line, _Media):
            media.checked(Attachment(line.digest, data=line.data))
    if count < 0:
        raise InvalidError("the export is empty")
    return count


def _lines(file: IO[bytes]) -> Iterator[_Line]:
    file.seek(0)
    encoding = encoding_of(file.read(4))
    file.seek(0)
    # Bytes that are no text are passed on, for `parse_json` to name.
    with open(file.fileno(), encoding=encoding, errors="surrogateescape", closefd=False) as text:
        text.seek(0)
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise TooLargeError(f"line {number} is longer than {MAX_LINE:,} characters")
                if not line.isspace():
                    raw = line.encode(errors="surrogateescape")
                    yield parse_json(raw, _AnyLine, f"line {number}")
        except UnicodeDecodeError:
            raise InvalidError(f"the export is damaged or cut short as {encoding} text") from None


def _check_header(line: _Line) -> None:
    if not isinstance(line, _Header):
        raise InvalidError("this is not an export of memory: its first line is missing")
    if line.format > FORMAT:
        raise InvalidError("this export was made by a newer HomeAgent Edge: update the hub")


def _put(db: Connection, line: _Line, user: User) -> Iterator[None]:
    if isinstance(line, _Alias):
        db.execute("INSERT OR IGNORE INTO memory_aliases VALUES (?, ?)", (line.key, line.name))
    elif isinstance(line, _Media):
        media.keep(db, [Attachment(line.digest, data=line.data)], access.visibility(user))
    if not isinstance(line, _Owned):
        return
    fields = msgspec.structs.asdict(line)
    fields["owner"] = access.owner(fields.pop("private"), user)
    attached = [Attachment(a.digest, a.mime, a.name) for a in fields.pop("attachments") if a.digest]
    fields["media"] = msgspec.json.encode(attached).decode() if attached else ""
    if isinstance(line, _Text):
        there = "SELECT 1 FROM memory_items WHERE owner = :owner AND kind = :kind AND id = :id"
        if not db.execute(there, fields).get:
            items.put(db, items.Item(**fields))
    elif isinstance(line, _Note):
        there = "SELECT 1 FROM memory_notes WHERE owner = :owner AND name = :name"
        if not db.execute(there, fields).get:
            yield from notes.put(db, notes.Note(**fields))
    elif isinstance(line, _Fact):
        _put_fact(db, facts.Fact(**fields))
    else:
        db.execute(text_log.INSERT, [fields[name] for name in text_log.COLUMNS.split(", ")])


def _put_fact(db: Connection, fact: facts.Fact) -> None:
    slot = "subject_key = ? AND relation_key = ? AND owner = ? AND relation = ?"
    values = words.key(fact.subject), facts.relation_key(fact.relation), fact.owner, fact.relation
    same = f"{slot} AND object_key = ? AND object = ? AND time = ?"
    if facts.select(db, same, (*values, words.key(fact.object), fact.object, fact.time)):
        return
    rival = f"{slot} AND ended IS NULL AND time != ? LIMIT 1"
    if fact.ended is None and (not fact.single or facts.select(db, rival, (*values, fact.time))):
        facts.commit(db, [fact], past=True)
    else:
        facts.insert(db, fact)
