"""Documents: texts stored by id, and past conversations."""

from collections.abc import Iterator, Sequence

from apsw import Connection
from msgspec.structs import replace

from homeagent_edge.contracts.memory import User
from homeagent_edge.sdk import Attachment, Document, TooLargeError, new_id

from . import access, checks, items, media
from .forgetting import Forgetting
from .index import Index
from .items import Item, Kind

MAX_CHARS = 100_000
MAX_AT_ONCE = 10_000


class Documents:
    def __init__(self, index: Index, forgetting: Forgetting) -> None:
        self._index = index
        self._forgetting = forgetting

    async def search(
        self, text: str, limit: int, user: User, *, turns: bool = True
    ) -> list[Document]:
        kinds: tuple[Kind, ...] = ("document", "turn") if turns else ("document",)
        found = await self._index.search(text, access.visibility(user), kinds, limit)
        return [item.document(score) for item, score in found]

    async def latest(self, limit: int, user: User) -> list[Document]:
        rows = await self._index.store.query(
            f"SELECT {items.COLUMNS} FROM memory_items INDEXED BY memory_items_by_time"
            " WHERE owner IN (?, ?) AND kind IN ('document', 'turn')"
            " ORDER BY time DESC, seq DESC LIMIT ?",
            (*access.visibility(user), limit),
        )
        return [Item(*row).document() for row in rows]

    async def add(self, documents: Sequence[Document], user: User) -> list[Document]:
        """If one is refused, none is stored."""
        if len(documents) > MAX_AT_ONCE:
            raise TooLargeError(f"send at most {MAX_AT_ONCE} documents at a time")
        checked = [self._checked(document, user) for document in documents]

        stored: list[Item] = []

        def put(db: Connection) -> Iterator[None]:
            for item, document in zip(checked, documents, strict=True):
                attached = [*document.attachments, *map(Attachment, document.media_digests)]
                stored.append(
                    replace(item, media=media.keep(db, attached, access.visibility(user)))
                )
                yield
            for item in stored:
                items.put(db, item)
                yield

        await self._index.write_in_slices(put)
        return [item.document() for item in stored]

    async def remove(self, document_id: str, user: User) -> bool:
        where = "owner IN (?, ?) AND kind IN ('document', 'turn') AND id = ?"
        values = (*access.visibility(user), document_id)
        rows = await self._index.store.query(
            f"SELECT ifnull(cleaned, content), content FROM memory_items WHERE {where}", values
        )
        if rows:
            texts = [text for row in rows for text in row]
            await self._forgetting.remove(texts, lambda db: items.delete(db, where, values))
        return bool(rows)

    async def stats(self, user: User) -> dict[str, int]:
        rows = await self._index.store.query(
            "SELECT kind, count(*) FROM memory_items WHERE owner IN (?, ?) GROUP BY kind",
            access.visibility(user),
        )
        counts: dict[str, int] = dict(rows)
        return {
            "doc_count": counts.get("document", 0),
            "turn_count": counts.get("turn", 0),
            "pending": self._index.vectors.pending,
        }

    def _checked(self, document: Document, user: User) -> Item:
        name = checks.text(document.id or new_id(), "a document's id", checks.MAX_NAME)
        return Item(
            access.owner(document.private, user),
            "document",
            name,
            checks.text(document.content, f"the content of {name}", MAX_CHARS),
            checks.moment(document.time, self._index.clock),
            checks.text(document.title, f"the title of {name}", 1000, blank=True),
            checks.text(document.thread, f"the thread of {name}", 1000, blank=True),
        )
