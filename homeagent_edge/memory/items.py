"""The searchable texts of every layer. Triggers keep the indexes in step with them."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from apsw import Connection
from msgspec import Struct, structs

from homeagent_edge.sdk import Document

from . import checks, media, words

Kind = Literal["document", "turn", "knowledge", "fact"]
EVERY_KIND: tuple[Kind, ...] = ("document", "turn", "knowledge", "fact")
COLUMNS = "owner, kind, id, content, time, title, thread, media, cleaned"
PRIVATE_TURN = "#private"
"""Ends the id of what was said in a turn that was hidden from plugins."""
_SPEAKER = re.compile(r"([^\W\d_]{2,30})(?: [^\W\d_]{1,30}){0,2}: ")


class Item(Struct, frozen=True):
    owner: str
    kind: Kind
    id: str
    content: str
    time: float
    title: str = ""
    thread: str = ""
    media: str = ""
    cleaned: str | None = None

    def document(self, score: float = 0) -> Document:
        return Document(
            self.id,
            self.title,
            self.content,
            checks.iso(self.time),
            self.thread,
            bool(self.owner),
            round(score, 4),
            media.digests(self.media),
            media.listed(self.media),
        )


def indexed(title: str, content: str, cleaned: str | None) -> str:
    text = content if cleaned is None else cleaned
    return f"{title}\n{text}" if title else text


def put(db: Connection, item: Item) -> None:
    """Add an item at the end of its thread, or replace it where it stands."""
    text = indexed(item.title, item.content, item.cleaned)
    speaker = item.thread and item.kind != "knowledge" and _SPEAKER.match(item.content)
    db.execute(
        f"INSERT INTO memory_items ({COLUMNS}, speaker, digest, terms, place)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ("
        "  SELECT ifnull(max(place), 0) + 1 FROM memory_items"
        "  WHERE owner = ?1 AND kind = ?2 AND thread = ?7))"
        " ON CONFLICT (owner, kind, id) DO UPDATE SET"
        "  (content, time, title, thread, media, cleaned, speaker, digest, terms, place) ="
        "  (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, iif(digest = ?11, terms, ?12),"
        "   iif(thread = ?7, place, excluded.place))",
        (
            *structs.astuple(item),
            words.fold(speaker[1]) if speaker else "",
            words.digest(text),
            " ".join(words.terms(text)),
        ),
    )


def delete(db: Connection, where: str, values: Sequence[str | float]) -> Iterator[None]:
    """One by one, since taking a text out of the keyword index is slow."""
    for seq in db.execute(f"SELECT seq FROM memory_items WHERE {where}", values).fetchall():
        db.execute(f"DELETE FROM memory_items WHERE {where} AND seq = ?", (*values, *seq))
        yield
