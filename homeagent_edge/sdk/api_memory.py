"""The part of the SDK that memory serves. A plugin that uses it requires `memory`.

The permission `memory` opens what the household shares. With `memory.private` as well, a call
whose `cause` is a signed-in person's request reaches that person's private memories too.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from homeagent_edge.contracts.identity import Origin
from homeagent_edge.contracts.memory import MEMORY, Memory, User, user_of
from homeagent_edge.contracts.memory_records import (
    Attachment,
    Document,
    Graph,
    Passage,
    Person,
    TextEvent,
    Tie,
    Triple,
)
from homeagent_edge.contracts.scope import Scope

from .api_kernel import Part


class _MemoryPart(Part):
    @property
    def _memory(self) -> Memory:
        return self._use(MEMORY, "memory")

    def _user(self, cause: Origin | None) -> User:
        return user_of(cause) if cause and self._scope.may("memory.private") else None


class DocumentsApi(_MemoryPart):
    async def query(self, text: str, k: int = 5, cause: Origin | None = None) -> list[Document]:
        """Past conversations are among the results only with the right to hear conversations."""
        turns = self._scope.may("hooks.register")
        return await self._memory.documents.search(text, k, self._user(cause), turns=turns)

    async def insert(self, document: Document, cause: Origin | None = None) -> Document:
        """Returns it as stored: with its id, and the digests of its `attachments`."""
        return (await self._memory.documents.add([document], self._user(cause)))[0]

    async def remove(self, document_id: str, cause: Origin | None = None) -> bool:
        return await self._memory.documents.remove(document_id, self._user(cause))

    async def stats(self, cause: Origin | None = None) -> dict[str, int]:
        return await self._memory.documents.stats(self._user(cause))


class KnowledgeApi(_MemoryPart):
    async def search(
        self, query: str, k: int = 5, category: str = "", cause: Origin | None = None
    ) -> list[Passage]:
        return await self._memory.knowledge.search(query, k, category, self._user(cause))

    async def add(
        self, name: str, content: str, media: Sequence[Attachment] = (), cause: Origin | None = None
    ) -> list[Attachment]:
        """In `manuals/boiler`, `manuals` is the category. Returns `media` with their digests."""
        return await self._memory.knowledge.add(name, content, self._user(cause), media=media)

    async def names(self, cause: Origin | None = None) -> list[str]:
        return await self._memory.knowledge.names(self._user(cause))

    async def remove(self, name: str, cause: Origin | None = None) -> bool:
        return await self._memory.knowledge.remove(name, self._user(cause))


class PeopleApi(_MemoryPart):
    async def get(self, name: str, cause: Origin | None = None) -> Person | None:
        return await self._memory.people.get(name, self._user(cause))

    async def network(self, name: str, depth: int = 1, cause: Origin | None = None) -> list[Person]:
        return await self._memory.people.network(name, depth, self._user(cause))

    async def trait(self, name: str, trait: str, cause: Origin | None = None) -> str | None:
        person = await self.get(name, cause)
        return person.traits.get(trait.casefold().replace("_", " ")) if person else None

    async def relations(self, name: str, cause: Origin | None = None) -> list[Tie]:
        person = await self.get(name, cause)
        return list(person.relations) if person else []

    async def names(self, cause: Origin | None = None) -> list[str]:
        return await self._memory.people.names(self._user(cause))


class MemoryApi(_MemoryPart):
    """The fact graph, with the other layers beside it."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.documents = DocumentsApi(scope)
        self.knowledge = KnowledgeApi(scope)
        self.people = PeopleApi(scope)

    async def recall(
        self, query: str | Sequence[str], depth: int = 1, cause: Origin | None = None
    ) -> Graph:
        names = [query] if isinstance(query, str) else query
        return await self._memory.facts.recall(names, depth, self._user(cause))

    async def commit(self, triples: Sequence[Triple], cause: Origin | None = None) -> int:
        return await self._memory.facts.commit(triples, self._user(cause))

    async def introspect(self, cause: Origin | None = None) -> dict[str, Any]:
        return await self._memory.facts.introspect(self._user(cause))

    async def merge(self, source: str, target: str, cause: Origin | None = None) -> int:
        """Make two names one entity. Returns the number of facts that moved."""
        return await self._memory.facts.merge(source, target, self._user(cause))

    async def purge(
        self, criteria: Mapping[str, Any], hard: bool = False, cause: Origin | None = None
    ) -> int:
        """`criteria` has any of `id`, `entity`, `subject`, `relation` and `object`.

        A soft purge keeps the facts as history; a hard one forgets them everywhere.
        """
        return await self._memory.facts.purge(criteria, hard, self._user(cause))

    async def append(self, event: TextEvent, cause: Origin | None = None) -> None:
        """Add to the text log."""
        await self._memory.log.append(event, self._user(cause))
