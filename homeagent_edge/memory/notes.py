"""A note as it is stored, and its passages."""

import re
import textwrap
from collections.abc import Iterator

from apsw import Connection
from msgspec import Struct, structs

from . import items, words
from .items import Item

PASSAGE_CHARS = 600
COLUMNS = "owner, name, content, time, uploaded, media"


class Note(Struct, frozen=True):
    owner: str
    name: str
    content: str
    time: float
    uploaded: bool = False
    media: str = ""


def passages(name: str, content: str) -> Iterator[tuple[str, str]]:
    """Each passage with its source: the name, and the page or heading where there is one."""
    paged = "\f" in content
    for number, page in enumerate(content.split("\f"), 1):
        for section in re.split(r"\n(?=#{1,6} )", page):
            source = f"{name}, page {number}" if paged else name
            if not paged and (heading := re.match(r"#{1,6} +(.{1,100})\n+(?=.)", section)):
                source, section = f"{name}, {heading[1].strip('# ')}", section[heading.end() :]
            yield from ((source, text) for text in _pack(section))


def _pack(text: str) -> Iterator[str]:
    passage = ""
    unwrapped = (re.sub(r"(?<=[^\s.:!?]) *\n(?=[a-z])", " ", part) for part in words.chunks(text))
    for line in (line for part in unwrapped for line in part.splitlines()):
        joint = "\n"
        for sentence in words.sentences(line):
            long = len(sentence) > PASSAGE_CHARS
            for part in textwrap.wrap(sentence, PASSAGE_CHARS) if long else [sentence.strip()]:
                if passage and len(passage) + len(part) > PASSAGE_CHARS:
                    yield passage
                    passage = ""
                passage += joint + part if passage else part
                joint = " "
    if passage:
        yield passage


def put(db: Connection, note: Note) -> Iterator[None]:
    """A job for `Index.write_in_slices`. A note with no text is deleted."""
    db.execute("DELETE FROM memory_notes WHERE owner = ? AND name = ?", (note.owner, note.name))
    if note.content.strip():
        sql = f"INSERT INTO memory_notes ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
        db.execute(sql, structs.astuple(note))
    yield from _index(db, note)


def finish_indexing(db: Connection) -> Iterator[None]:
    for owner, name in list(db.execute("SELECT owner, name FROM memory_unindexed")):
        yield from _index(db, get(db, owner, name) or Note(owner, name, "", 0))


def get(db: Connection, owner: str, name: str) -> Note | None:
    sql = f"SELECT {COLUMNS} FROM memory_notes WHERE owner = ? AND name = ?"
    return next((Note(*row) for row in list(db.execute(sql, (owner, name)))), None)


def _index(db: Connection, note: Note) -> Iterator[None]:
    key, count = (note.owner, note.name), 0
    db.execute("INSERT OR IGNORE INTO memory_unindexed VALUES (?, ?)", key)
    for count, (source, text) in enumerate(passages(note.name, note.content), 1):
        passage = f"{note.name}#{count}"
        items.put(db, Item(note.owner, "knowledge", passage, text, note.time, source, note.name))
        yield
    spare = "owner = ? AND kind = 'knowledge' AND thread = ? AND place > ?"
    yield from items.delete(db, spare, (*key, count))
    db.execute("DELETE FROM memory_unindexed WHERE owner = ? AND name = ?", key)
