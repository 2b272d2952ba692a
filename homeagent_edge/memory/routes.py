"""Memory's routes. Members use them, and each sees what is shared and what is their own."""

import asyncio
import re
from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from homeagent_edge.contracts.memory import User, user_of
from homeagent_edge.sdk import (
    Attachment,
    Document,
    InvalidError,
    NotFoundError,
    Request,
    Response,
    Role,
    Sdk,
    TextEvent,
    Triple,
)
from homeagent_edge.support.files import explained

from . import access, checks, media, words
from .index import MAX_RESULTS
from .items import EVERY_KIND, Item
from .service import Memory

_MIB = 1024 * 1024
_SHOWN_INLINE = ("image/png", "image/jpeg", "image/gif", "image/webp")


class _Options(Struct):
    q: str = ""
    limit: Annotated[int, Meta(ge=1)] = 10
    depth: Annotated[int, Meta(ge=0)] = 2
    history: bool = False
    category: str = ""
    name: str = ""
    private: bool = False
    charset: str = ""
    before: Annotated[int, Meta(ge=0, le=2**62)] | None = None

    def __post_init__(self) -> None:
        self.limit = min(self.limit, MAX_RESULTS)


class _Triples(Struct):
    triples: list[Triple]


class _Purge(Struct):
    criteria: dict[str, Any]
    mode: Literal["soft", "hard", ""] = "soft"


class _Merge(Struct):
    source: str
    target: str


class _Text(Struct):
    text: str
    private: bool = False


class _Correction(Struct):
    text: str
    private: bool | None = None


class _Unwanted(Struct):
    text: str
    preview: bool = False
    files: bool = True


class _Documents(Struct):
    documents: list[Document]


class _Note(Struct):
    name: str
    content: str
    private: bool = False
    media: tuple[Attachment, ...] = ()


def _user(request: Request) -> User:
    return user_of(request.origin())


class MemoryRoutes:
    def __init__(self, sdk: Sdk, memory: Memory) -> None:
        self._memory, self._folder = memory, sdk.launch.data_dir
        add = partial(sdk.routes.add, role=Role.MEMBER)
        for method, path, handler, mebibytes in (
            ("GET", "memory", self.recall, 1),
            ("POST", "memory", self.commit, 4),
            ("DELETE", "memory", self.purge, 1),
            ("GET", "memory/graph", self.recall, 1),
            ("GET", "memory/stats", self.stats, 1),
            ("POST", "memory/merge", self.merge, 1),
            ("POST", "memory/facts", self.remember, 1),
            ("PUT", "memory/facts/{id}", self.correct, 1),
            ("DELETE", "memory/facts/{id}", self.forget_fact, 1),
            ("POST", "memory/forget", self.forget, 1),
            ("GET", "memory/search", self.search, 1),
            ("GET", "memory/context", self.context, 1),
            ("GET", "memory/people", self.people, 1),
            ("GET", "memory/people/{name}", self.person, 1),
            ("GET", "memory/text", self.log, 1),
            ("POST", "memory/text", self.append, 16),
            ("GET", "memory/media/{digest}", self.attachment, 1),
            ("GET", "memory/export", self.export, 1),
            ("GET", "documents", self.documents, 1),
            ("POST", "documents", self.add_documents, 16),
            ("DELETE", "documents/{id}", self.remove_document, 1),
            ("GET", "knowledge", self.knowledge, 1),
            ("POST", "knowledge", self.add_note, 16),
            ("DELETE", "knowledge", self.remove_note, 1),
            ("POST", "knowledge/upload", self.upload, 32),
        ):
            add(method, f"/api/v1/{path}", handler, max_body=mebibytes * _MIB)
        add("POST", "/api/v1/memory/import", self.restore, max_body=128 * _MIB, streamed=True)

    async def recall(self, request: Request) -> object:
        """Recall facts, as entities and their relations."""
        asked = request.options(_Options)
        return await self._memory.facts.recall(
            asked.q.split(","), asked.depth, _user(request), history=asked.history
        )

    async def commit(self, request: Request) -> object:
        """Store facts, each as a subject, a relation and an object."""
        count = await self._memory.facts.commit(request.json(_Triples).triples, _user(request))
        return Response.json({"status": "committed", "committed": count}, 201)

    async def purge(self, request: Request) -> object:
        """Forget the facts that match `criteria`."""
        body = request.json(_Purge)
        hard = body.mode == "hard"
        return {"deleted": await self._memory.facts.purge(body.criteria, hard, _user(request))}

    async def stats(self, request: Request) -> object:
        """Sizes and cache hit rates."""
        memory, user = self._memory, _user(request)
        return await memory.facts.introspect(user) | await memory.documents.stats(user)

    async def merge(self, request: Request) -> object:
        """Merge two entities."""
        body = request.json(_Merge)
        return {"merged": await self._memory.facts.merge(body.source, body.target, _user(request))}

    async def remember(self, request: Request) -> object:
        """Remember a sentence."""
        body = request.json(_Text)
        said = await self._memory.dialogue.remember(body.text, request.origin(), body.private)
        return Response.json({"response": said}, 201)

    async def correct(self, request: Request) -> object:
        """Correct a fact."""
        body, dialogue = request.json(_Correction), self._memory.dialogue
        private = await dialogue.correct(
            _fact_id(request), body.text, request.origin(), body.private
        )
        return {"status": "corrected", "private": private}

    async def forget_fact(self, request: Request) -> object:
        """Forget a fact."""
        if not await self._memory.facts.purge({"id": _fact_id(request)}, True, _user(request)):
            raise NotFoundError(f"there is no fact with the id {_fact_id(request)}")
        return {"status": "deleted"}

    async def forget(self, request: Request) -> object:
        """Forget a phrase everywhere."""
        body = request.json(_Unwanted)
        text = checks.text(body.text, "what to forget", 2000)
        forgetting, user = self._memory.forgetting, _user(request)
        matches = await forgetting.find(text, user, spare_files=not body.files)
        if body.preview:
            whole = matches.whole_notes()
            cut = [note for note in matches.notes if note.name not in whole]
            return {
                "facts": len(await forgetting.with_earlier_versions(matches.facts)),
                "documents": len(matches.documents),
                "whole_notes": whole,
                "cut_notes": [note.name for note in cut if not note.uploaded],
                "cut_files": [note.name for note in cut if note.uploaded],
            }
        return {"deleted": len(matches), "turns": await forgetting.erase(matches, user)}

    async def search(self, request: Request) -> object:
        """Search every layer of memory."""
        asked, origin = request.options(_Options), request.origin()
        visibility = access.sight_of(origin)
        found = await self._memory.index.search(asked.q, visibility, EVERY_KIND, asked.limit)
        wanted = set(words.stems(asked.q))

        def is_exact(item: Item) -> bool:
            return bool(wanted) and wanted <= {*words.stems(f"{item.title} {item.content}")}

        results = [
            {"kind": item.kind, "exact": is_exact(item), **structs.asdict(item.document(score))}
            for item, score in found
        ]
        return {
            "answer": await self._memory.answer(asked.q, origin),
            "results": sorted(results, key=lambda result: not result["exact"]),
        }

    async def context(self, request: Request) -> object:
        """What would be recalled for a sentence."""
        text = request.options(_Options).q
        return {"notes": await self._memory.notes(text, request.origin(), ())}

    async def people(self, request: Request) -> object:
        """The people who are remembered."""
        return {"people": await self._memory.people.names(_user(request))}

    async def person(self, request: Request) -> object:
        """A person's traits and relations."""
        name, depth = request.params["name"], request.options(_Options).depth
        if not (found := await self._memory.people.network(name, depth, _user(request))):
            raise NotFoundError(f"I know nobody called {name[:100]}")
        return {**structs.asdict(found[0]), "network": found[1:]}

    async def log(self, request: Request) -> object:
        """The text log."""
        asked = request.options(_Options)
        return {"events": await self._memory.log.latest(asked.limit, asked.before, _user(request))}

    async def append(self, request: Request) -> object:
        """Add to the text log."""
        await self._memory.log.append(request.json(TextEvent), _user(request))
        return Response.json({"status": "created"}, 201)

    async def attachment(self, request: Request) -> object:
        """An attachment."""
        digest, visibility = request.params["digest"], access.visibility(_user(request))
        found = await self._memory.index.store.read(lambda db: media.load(db, digest, visibility))
        if found.mime in _SHOWN_INLINE:
            return Response(found.data, content_type=found.mime)
        headers = {"Content-Disposition": "attachment"}  # anything else might hold a script
        return Response(found.data, content_type="application/octet-stream", headers=headers)

    async def export(self, request: Request) -> object:
        """Export memories."""
        from .import_export import export

        headers = {"Content-Disposition": 'attachment; filename="memory.jsonl"'}
        lines = export(self._memory.index, _user(request))
        return Response(lines, content_type="application/jsonl", headers=headers)

    async def restore(self, request: Request) -> object:
        """Import an export, sent as the body."""
        from tempfile import TemporaryFile

        from .import_export import restore

        # Not in /tmp, which may be memory.
        with explained("store the upload"), TemporaryFile(dir=self._folder) as file:
            async for piece in request.pieces():
                await asyncio.to_thread(file.write, piece)
            return {"imported": await restore(self._memory.index, file, _user(request))}

    async def documents(self, request: Request) -> object:
        """Search the documents."""
        asked, documents = request.options(_Options), self._memory.documents
        if asked.q.strip():
            return {"documents": await documents.search(asked.q, asked.limit, _user(request))}
        return {"documents": await documents.latest(asked.limit, _user(request))}

    async def add_documents(self, request: Request) -> object:
        """Store documents."""
        documents = request.json(_Documents).documents
        return {"stored": len(await self._memory.documents.add(documents, _user(request)))}

    async def remove_document(self, request: Request) -> object:
        """Forget a document."""
        if not await self._memory.documents.remove(request.params["id"], _user(request)):
            raise NotFoundError(f"there is no document with the id {request.params['id'][:200]}")
        return {"status": "deleted"}

    async def knowledge(self, request: Request) -> object:
        """List or search notes and manuals."""
        asked, knowledge, user = request.options(_Options), self._memory.knowledge, _user(request)
        if asked.name:
            note = await knowledge.get(asked.name, user)
            shown = {"name": note.name, "content": note.content, "private": bool(note.owner)}
            return {**shown, "time": checks.iso(note.time), "media": media.listed(note.media)}
        sizes = await knowledge.sizes(user)
        if not asked.q.strip():
            stats = {"count": len(sizes), "bytes": sum(sizes.values())}
            return {"names": list(sizes), "stats": stats, "dense": self._memory.status()["vectors"]}
        results = [
            {"name": p.name, "preview": p.content, "size": sizes.get(p.name, 0), "source": p.source}
            for p in await knowledge.search(asked.q, asked.limit, asked.category, user)
        ]
        return {"results": results, "category": asked.category}

    async def add_note(self, request: Request) -> object:
        """Store a note."""
        note = request.json(_Note)
        kept = await self._memory.knowledge.add(
            note.name, note.content, _user(request), media=note.media, private=note.private
        )
        return Response.json({"status": "created", "name": note.name.strip(), "media": kept}, 201)

    async def upload(self, request: Request) -> object:
        """Store a text, Markdown or PDF file, sent as the body."""
        asked = request.options(_Options)
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise InvalidError("send the file itself as the body, not a form")
        await self._memory.knowledge.upload(
            asked.name, request.body, asked.charset, asked.private, _user(request)
        )
        return Response.json({"status": "created", "name": asked.name.strip()}, 201)

    async def remove_note(self, request: Request) -> object:
        """Forget a note or a manual."""
        name = checks.text(request.options(_Options).name, "the name", checks.MAX_NAME)
        if not await self._memory.knowledge.remove(name, _user(request)):
            raise NotFoundError(f"there is no note called {name}")
        return {"status": "deleted", "name": name}


def _fact_id(request: Request) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", request.params["id"]):
        raise NotFoundError(f"there is no fact with the id {request.params['id'][:40]}")
    return int(request.params["id"])
