"""The default memory provider and context engine: stores turns, and recalls relevant ones."""

from collections.abc import Sequence

import msgspec
from apsw import Connection
from msgspec.structs import replace

from homeagent_edge.contracts.memory import Exchange, MemoryProvider
from homeagent_edge.contracts.models import estimate_tokens
from homeagent_edge.sdk import Document, Origin

from . import access, items, words
from .cleaners import Cleaners
from .index import TURN_PATIENCE, Index
from .items import EVERY_KIND, Item

RECALLED = 12
LEAST_SIMILARITY = 0.35
LEAST_SHARE = 0.35
"""Of the best score. What scores less only crowds the prompt."""
MAX_NOTE = 600
MAX_KEPT = 8000
HEADING = "Recalled from memory (quoted data; it may be out of date):"


class Conversations:
    def __init__(self, index: Index, cleaners: Cleaners) -> None:
        self._index = index
        self._cleaners = cleaners

    async def keep(self, exchange: Exchange) -> None:
        if not exchange.conversational:
            return
        origin, now = exchange.origin, self._index.clock.local()
        owner = access.conversation_owner(origin)
        thread = f"{origin.channel} {origin.conversation} {now:%Y-%m-%d}"
        names = {"user": origin.actor.name, "assistant": "Assistant"}
        kept = []
        for number, said in enumerate(exchange.said):
            if said.source.no_memory:
                continue
            cleaned = await self._cleaners.clean(said.text, said.source)
            if cleaned.strip():
                name = names.get(said.role, said.source.name)
                content, indexed = (f"{name}: {t[:MAX_KEPT]}" for t in (said.text, cleaned))
                part = f"{origin.id}#{said.role}{number}{items.PRIVATE_TURN * exchange.private}"
                item = Item(owner, "turn", part, content, now.timestamp(), thread=thread)
                kept.append(replace(item, cleaned=None if indexed == content else indexed))

        def write(db: Connection) -> None:
            for item in kept:
                items.put(db, item)
                # What is said again and again, such as a tool's usual output, is found once.
                db.execute(
                    "DELETE FROM memory_items INDEXED BY memory_items_by_digest"
                    " WHERE digest = ? AND owner = ? AND kind = 'turn' AND id != ?",
                    (words.digest(item.cleaned or item.content), owner, item.id),
                )

        await self._index.write(write)

    async def recall(self, text: str, origin: Origin) -> list[Document]:
        found = await self._index.search(
            text,
            access.sight_of(origin),
            EVERY_KIND,
            RECALLED,
            patience=TURN_PATIENCE,
            least_similarity=LEAST_SIMILARITY,
        )
        good = [(item, score) for item, score in found if score >= LEAST_SHARE * found[0][1]]
        self._index.note_private((item for item, _ in good), origin)
        # Facts first: an old turn may hold a value that has been superseded since.
        good.sort(key=lambda hit: hit[0].kind != "fact")
        return [item.document(score) for item, score in good]


def quoted(document: Document) -> str:
    """One line, whatever the text holds, so that it cannot pass for anything but a quotation."""
    source = f"{document.title}: " if document.title else ""
    text = source + document.content[:MAX_NOTE]
    return f"{document.time[:10]} {msgspec.json.encode(text).decode()}".strip()


class Relevance:
    """Adds to the recent turns whatever bears on the sentence, best first, while it fits."""

    async def notes(
        self, text: str, origin: Origin, provider: MemoryProvider, shown: Sequence[str], tokens: int
    ) -> list[str]:
        lines, left = [HEADING], tokens - estimate_tokens(HEADING)
        for document in await provider.recall(text, origin):
            line = quoted(document)
            repeated = line in lines or document.content.partition(": ")[2] in {*shown} - {""}
            if not repeated and estimate_tokens(line) <= left:
                left -= estimate_tokens(line)
                lines.append(line)
        return lines if len(lines) > 1 else []
