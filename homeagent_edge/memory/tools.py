"""Memory's tools. None of their results is memorised again."""

from functools import partial

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.memory import user_of
from homeagent_edge.sdk import (
    Document,
    InvalidError,
    NotFoundError,
    Origin,
    Role,
    Sdk,
    Tool,
    Triple,
    typed_tool,
)

from . import access
from .context import quoted
from .index import TURN_PATIENCE
from .items import EVERY_KIND, Kind
from .service import Memory

FOUND = 6


class _Text(Struct):
    text: str


class _Statement(_Text):
    private: bool = False


class _Query(Struct):
    query: str


class _Question(Struct):
    question: str


class _Name(Struct):
    name: str


class _Around(_Name):
    depth: int = 1


class _Note(_Name):
    content: str
    private: bool = False


class _Triples(Struct):
    triples: list[Triple]


class _Latest(Struct):
    limit: int = 10


async def _not_undone(by: Origin) -> str:
    return "Undo does not reach my memory: say “forget” or “remember” to put that right."


class MemoryTools:
    def __init__(self, sdk: Sdk, memory: Memory) -> None:
        self._sdk, self._memory = sdk, memory

    def all(self) -> list[Tool]:
        write = partial(typed_tool, on_demand=True, role=Role.MEMBER, no_memory=True)
        read = partial(write, read_only=True)
        anyone = partial(read, role=Role.GUEST)
        return [
            write(
                "memory_remember", "Keep a statement.", self.remember, _Statement, on_demand=False
            ),
            anyone("memory_search", "Search all of memory.", self.search, _Query, on_demand=False),
            anyone("memory_ask", "Answer from facts.", self.ask, _Question),
            write("memory_forget", "Erase a thing, if the user asks.", self.forget, _Text),
            read("memory_recall", "Facts around a name.", self.recall, _Around),
            write("memory_commit", "Add facts to the graph.", self.commit, _Triples),
            read("memory_log", "The latest turns, as said.", self.log, _Latest),
            read("social_person", "A person's traits and ties.", self.person, _Name),
            read("doc_query", "Search past conversations.", self.documents, _Query),
            read("knowledge_search", "Search notes and manuals.", self.knowledge, _Query),
            write("knowledge_add", "Save a new note.", self.add_note, _Note),
        ]

    def _stop_undo_here(self, origin: Origin) -> None:
        """Or "undo" would pass over this turn, and move the device of the one before."""
        if home := self._sdk.services.find(HOME):
            home.on_undo(origin, _not_undone)

    async def remember(self, asked: _Statement, origin: Origin) -> str:
        self._stop_undo_here(origin)
        private = asked.private or origin.id in self._memory.confiding
        return await self._memory.dialogue.remember(asked.text, origin, private)

    async def ask(self, asked: _Question, origin: Origin) -> str:
        return await self._memory.dialogue.ask(asked.question, origin)

    async def forget(self, asked: _Text, origin: Origin) -> str:
        self._stop_undo_here(origin)
        return await self._memory.dialogue.forget(asked.text, origin)

    async def search(self, asked: _Query, origin: Origin) -> str:
        return await self._found(asked.query, origin, *EVERY_KIND)

    async def documents(self, asked: _Query, origin: Origin) -> str:
        return await self._found(asked.query, origin, "document", "turn")

    async def knowledge(self, asked: _Query, origin: Origin) -> str:
        return await self._found(asked.query, origin, "knowledge")

    async def _found(self, query: str, origin: Origin, *kinds: Kind) -> str:
        found = await self._memory.index.search(
            query, access.sight_of(origin), kinds, FOUND, patience=8 * TURN_PATIENCE
        )
        self._memory.index.note_private((item for item, _ in found), origin)
        documents: list[Document] = [item.document() for item, _ in found]
        return "\n".join(map(quoted, documents)) or "Nothing in memory fits."

    async def recall(self, asked: _Around, origin: Origin) -> object:
        self._memory.index.keep_private(origin)
        graph = await self._memory.facts.recall([asked.name], asked.depth, user_of(origin))
        return [[r.source_name, r.relation_type, r.target_name] for r in graph.relations[:50]]

    async def commit(self, asked: _Triples, origin: Origin) -> object:
        self._stop_undo_here(origin)
        triples = asked.triples
        if origin.id in self._memory.confiding:
            triples = [msgspec.structs.replace(triple, private=True) for triple in triples]
        return {"committed": await self._memory.facts.commit(triples, user_of(origin))}

    async def log(self, asked: _Latest, origin: Origin) -> object:
        self._memory.index.keep_private(origin)
        limit = min(max(asked.limit, 1), 50)
        return await self._memory.log.latest(limit, None, user_of(origin))

    async def person(self, asked: _Name, origin: Origin) -> object:
        self._memory.index.keep_private(origin)
        if person := await self._memory.people.get(asked.name, user_of(origin)):
            return person
        raise NotFoundError(f"I know nobody called {asked.name[:100]}")

    async def add_note(self, asked: _Note, origin: Origin) -> str:
        self._stop_undo_here(origin)
        name, user = asked.name.strip(), user_of(origin)
        taken = map(str.casefold, await self._memory.knowledge.names(user))
        if name.casefold() in taken:  # a model must not write over a manual
            raise InvalidError(f"there is a note called {name} already: choose another name")
        private = asked.private or origin.id in self._memory.confiding
        await self._memory.knowledge.add(name, asked.content, user, private=private)
        return f"Saved the note {name}."
