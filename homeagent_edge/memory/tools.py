"""Memory's tools. None of their results is memorised again."""

from typing import Any

import msgspec

from ..sdk import Document, InvalidError, NotFoundError, Origin, Role, Sdk, Tool, Triple
from ..sdk._hub.home import HOME
from ..sdk._hub.memory import user_of
from ..sdk.tools import ToolHandler
from . import access
from .context import quoted
from .index import TURN_PATIENCE
from .items import EVERY_KIND, Kind
from .service import Memory

Arguments = dict[str, Any]
FOUND = 6
_TEXT, _FLAG, _COUNT = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
_TRIPLE = {
    "type": "object",
    "properties": {"subject": _TEXT, "relation": _TEXT, "object": _TEXT, "private": _FLAG},
    "required": ["subject", "relation", "object"],
}


def _tool(
    name: str, about: str, handler: ToolHandler, required: Arguments, optional: Arguments, uses: str
) -> Tool:
    return Tool(
        name,
        about,
        handler,
        {"type": "object", "properties": required | optional, "required": list(required)},
        read_only="reads" in uses,
        on_demand="often" not in uses,
        role=Role.GUEST if "anyone" in uses else Role.MEMBER,
        no_memory=True,
    )


async def _not_undone(by: Origin) -> str:
    return "Undo does not reach my memory: say “forget” or “remember” to put that right."


class MemoryTools:
    def __init__(self, sdk: Sdk, memory: Memory) -> None:
        self._sdk, self._memory = sdk, memory

    def all(self) -> list[Tool]:
        text, query, private = {"text": _TEXT}, {"query": _TEXT}, {"private": _FLAG}
        name, content = {"name": _TEXT}, {"content": _TEXT}
        triples = {"triples": {"type": "array", "items": _TRIPLE}}
        table: list[tuple[str, str, ToolHandler, Arguments, Arguments, str]] = [
            ("memory_remember", "Keep a statement.", self.remember, text, private, "often"),
            (
                "memory_search",
                "Search all of memory.",
                self.search,
                query,
                {},
                "anyone often reads",
            ),
            ("memory_ask", "Answer from facts.", self.ask, {"question": _TEXT}, {}, "anyone reads"),
            ("memory_forget", "Erase a thing, if the user asks.", self.forget, text, {}, ""),
            (
                "memory_recall",
                "Facts around a name.",
                self.recall,
                name,
                {"depth": _COUNT},
                "reads",
            ),
            ("memory_commit", "Add facts to the graph.", self.commit, triples, {}, ""),
            ("memory_log", "The latest turns, as said.", self.log, {}, {"limit": _COUNT}, "reads"),
            ("social_person", "A person's traits and ties.", self.person, name, {}, "reads"),
            ("doc_query", "Search past conversations.", self.documents, query, {}, "reads"),
            ("knowledge_search", "Search notes and manuals.", self.knowledge, query, {}, "reads"),
            ("knowledge_add", "Save a new note.", self.add_note, name | content, private, ""),
        ]
        return [_tool(*row) for row in table]

    def _stop_undo_here(self, origin: Origin) -> None:
        """Or "undo" would pass over this turn, and move the device of the one before."""
        if home := self._sdk.services.find(HOME):
            home.on_undo(origin, _not_undone)

    async def remember(self, arguments: Arguments, origin: Origin) -> str:
        self._stop_undo_here(origin)
        private = arguments.get("private", False) or origin.id in self._memory.confiding
        return await self._memory.talk.remember(arguments["text"], origin, private)

    async def ask(self, arguments: Arguments, origin: Origin) -> str:
        return await self._memory.talk.ask(arguments["question"], origin)

    async def forget(self, arguments: Arguments, origin: Origin) -> str:
        self._stop_undo_here(origin)
        return await self._memory.talk.forget(arguments["text"], origin)

    async def search(self, arguments: Arguments, origin: Origin) -> str:
        return await self._found(arguments["query"], origin, *EVERY_KIND)

    async def documents(self, arguments: Arguments, origin: Origin) -> str:
        return await self._found(arguments["query"], origin, "document", "turn")

    async def knowledge(self, arguments: Arguments, origin: Origin) -> str:
        return await self._found(arguments["query"], origin, "knowledge")

    async def _found(self, query: str, origin: Origin, *kinds: Kind) -> str:
        found = await self._memory.index.search(
            query, access.sight_of(origin), kinds, FOUND, patience=8 * TURN_PATIENCE
        )
        self._memory.index.note_private((item for item, _ in found), origin)
        documents: list[Document] = [item.document() for item, _ in found]
        return "\n".join(map(quoted, documents)) or "Nothing in memory fits."

    async def recall(self, arguments: Arguments, origin: Origin) -> object:
        self._memory.index.keep_private(origin)
        depth = arguments.get("depth", 1)
        graph = await self._memory.facts.recall([arguments["name"]], depth, user_of(origin))
        return [[r.source_name, r.relation_type, r.target_name] for r in graph.relations[:50]]

    async def commit(self, arguments: Arguments, origin: Origin) -> object:
        self._stop_undo_here(origin)
        try:
            triples = msgspec.convert(arguments["triples"], list[Triple])
        except msgspec.ValidationError as error:
            raise InvalidError(f"the triples are not as expected: {error}") from None
        if origin.id in self._memory.confiding:
            triples = [msgspec.structs.replace(triple, private=True) for triple in triples]
        return {"committed": await self._memory.facts.commit(triples, user_of(origin))}

    async def log(self, arguments: Arguments, origin: Origin) -> object:
        self._memory.index.keep_private(origin)
        limit = min(max(arguments.get("limit", 10), 1), 50)
        return await self._memory.log.latest(limit, None, user_of(origin))

    async def person(self, arguments: Arguments, origin: Origin) -> object:
        self._memory.index.keep_private(origin)
        if person := await self._memory.people.get(arguments["name"], user_of(origin)):
            return person
        raise NotFoundError(f"I know nobody called {arguments['name'][:100]}")

    async def add_note(self, arguments: Arguments, origin: Origin) -> str:
        self._stop_undo_here(origin)
        name, user = arguments["name"].strip(), user_of(origin)
        taken = map(str.casefold, await self._memory.knowledge.names(user))
        if name.casefold() in taken:  # a model must not write over a manual
            raise InvalidError(f"there is a note called {name} already: choose another name")
        private = arguments.get("private", False) or origin.id in self._memory.confiding
        await self._memory.knowledge.add(name, arguments["content"], user, private=private)
        return f"Saved the note {name}."
