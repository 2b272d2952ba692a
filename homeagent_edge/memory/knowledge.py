"""Knowledge: named notes and manuals, searched passage by passage and cited."""

import asyncio
from collections.abc import Iterator, Sequence

from apsw import Connection
from msgspec import structs

from homeagent_edge.contracts.memory import User
from homeagent_edge.sdk import Attachment, InvalidError, NotFoundError, Passage

from . import access, checks, words
from . import media as attachments
from .forgetting import Forgetting
from .index import Index
from .notes import COLUMNS, Note, put

MAX_CHARS = 4_000_000


def checked_name(name: str) -> str:
    return checks.text(name.strip(), "the name", checks.MAX_NAME)


class Knowledge:
    def __init__(self, index: Index, forgetting: Forgetting) -> None:
        self._index = index
        self._forgetting = forgetting
        self._one_file = asyncio.Lock()

    async def search(self, text: str, limit: int, category: str, user: User) -> list[Passage]:
        prefix = f"{category.strip('/')}/" if category else ""
        found = await self._index.search(
            text, access.visibility(user), ("knowledge",), limit, prefix=prefix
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
        from .uploads import tidy

        name = checked_name(name)
        content = "".join(await asyncio.to_thread(list, map(tidy, words.chunks(content))))
        content = checks.text(content, f"the text of {name}", MAX_CHARS)
        note = Note(access.owner(private, user), name, content, self._index.clock.time(), uploaded)

        kept: list[Attachment] = []

        def write(db: Connection) -> Iterator[None]:
            attached = attachments.keep(db, media, access.visibility(user))
            kept.extend(attachments.listed(attached))
            replaced = _replaced_by(db, note, user)
            yield from put(db, structs.replace(note, media=attached))
            for old in replaced:
                yield from put(db, old)

        await self._index.write_in_slices(write)
        return kept

    async def upload(self, name: str, data: bytes, charset: str, private: bool, user: User) -> None:
        from .uploads import read

        if not data:
            raise InvalidError(f"{checked_name(name)} is empty")
        async with self._one_file:
            text = await read(checked_name(name), data, charset, MAX_CHARS, self._index.clock)
        await self.add(name, text, user, private=private, uploaded=True)

    async def get(self, name: str, user: User) -> Note:
        rows = await self._index.store.query(
            f"SELECT {COLUMNS} FROM memory_notes WHERE owner IN (?, ?) AND name = ?"
            " ORDER BY owner DESC",
            (*access.visibility(user), name),
        )
        if not rows:
            raise NotFoundError(f"there is no note called {name[:200]}")
        return Note(*rows[0])

    async def sizes(self, user: User) -> dict[str, int]:
        rows = await self._index.store.query(
            "SELECT name, octet_length(content) FROM memory_notes WHERE owner IN (?, ?)"
            " ORDER BY name",
            access.visibility(user),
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
        gone = structs.replace(note, content="")
        # A prompt cites the name with every passage.
        await self._forgetting.remove([name], lambda db: put(db, gone))
        return True


def _replaced_by(db: Connection, note: Note, user: User) -> list[Note]:
    """Blank notes for those of the same name in any case, private or shared, that must go.

    Someone who has both a private and a shared one replaces only the like of what they save.
    """
    rows = db.execute(
        "SELECT owner, name FROM memory_notes WHERE owner IN (?, ?)", access.visibility(user)
    )
    alike = [(owner, name) for owner, name in rows if name.casefold() == note.name.casefold()]
    meant = [key for key in alike if key[0] == note.owner] or alike
    return [Note(*key, "", 0) for key in meant if key != (note.owner, note.name)]
