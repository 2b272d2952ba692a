"""Knowledge: named notes and manuals, searched passage by passage and cited."""

import asyncio
from collections.abc import Sequence

from apsw import Connection
from msgspec import structs

from ..sdk import Attachment, InvalidError, NotFoundError, Passage
from ..sdk._hub.memory import User
from . import access, checks
from . import media as attachments
from .forgetting import Forgetting
from .index import Index
from .notes import COLUMNS, Note, put

LONGEST = 4_000_000


def checked_name(name: str) -> str:
    return checks.text(name.strip(), "the name", checks.LONGEST_NAME)


class Knowledge:
    def __init__(self, index: Index, forgetting: Forgetting) -> None:
        self._index = index
        self._forgetting = forgetting
        self._one_file = asyncio.Lock()

    async def search(self, text: str, limit: int, category: str, user: User) -> list[Passage]:
        prefix = f"{category.strip('/')}/" if category else ""
        found = await self._index.search(
            text, access.sight(user), ("knowledge",), limit, prefix=prefix
        )
        return [
            Passage(i.thread, i.content, i.thread.rpartition("/")[0], i.title, round(score, 4))
            for i, score in found
        ]

    async def add(
        self,
        name: str,
        content: str,
        user: User,
        *,
        media: Sequence[Attachment] = (),
        private: bool = False,
        uploaded: bool = False,
    ) -> list[Attachment]:
        from .files import tidy

        name = checked_name(name)
        content = checks.text(tidy(content), f"the text of {name}", LONGEST)
        note = Note(access.owner(private, user), name, content, self._index.clock.time(), uploaded)

        def write(db: Connection) -> str:
            kept = attachments.keep(db, media, access.sight(user))
            put(db, structs.replace(note, media=kept))
            return kept

        return list(attachments.listed(await self._index.write(write)))

    async def upload(self, name: str, data: bytes, charset: str, private: bool, user: User) -> None:
        from .files import read

        if not data:
            raise InvalidError(f"{checked_name(name)} is empty")
        async with self._one_file:
            text = await read(checked_name(name), data, charset, LONGEST, self._index.clock)
        await self.add(name, text, user, private=private, uploaded=True)

    async def get(self, name: str, user: User) -> Note:
        rows = await self._index.store.query(
            f"SELECT {COLUMNS} FROM memory_notes WHERE owner IN (?, ?) AND name = ?"
            " ORDER BY owner DESC",
            (*access.sight(user), name),
        )
        if not rows:
            raise NotFoundError(f"there is no note called {name[:200]}")
        return Note(*rows[0])

    async def sizes(self, user: User) -> dict[str, int]:
        rows = await self._index.store.query(
            "SELECT name, octet_length(content) FROM memory_notes WHERE owner IN (?, ?)"
            " ORDER BY name",
            access.sight(user),
        )
        return dict(rows)

    async def names(self, user: User) -> list[str]:
        return list(await self.sizes(user))

    async def remove(self, name: str, user: User) -> bool:
        """Of a private note and a shared one with the same name, the private one goes."""
        try:
            note = await self.get(name, user)
        except NotFoundError:
            return False
        await self._forgetting.remove(
            [name],  # a prompt cites it with every passage
            "DELETE FROM memory_notes WHERE owner = ? AND name = ?;"
            " DELETE FROM memory_items WHERE owner = ? AND kind = 'knowledge' AND thread = ?",
            (note.owner, name) * 2,
        )
        return True
