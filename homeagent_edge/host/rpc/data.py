"""SDK calls for storage and memory."""

from typing import Any

import msgspec

from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.contracts.memory_records import Attachment, Document, TextEvent, Triple
from homeagent_edge.sdk import InvalidError, TooLargeError

from ..session import Json, Session, serves, shaped, tidied

MAX_STORED_BYTES = 16 * 1024 * 1024
MAX_VALUE = 1024 * 1024
MAX_KEY = 256


@serves("storage.get")
async def load(session: Session, key: str, default: Any = None) -> object:
    value = await session.sdk.storage.get(key, object)
    return default if value is None else value


@serves("storage.set")
async def store(session: Session, key: str, value: Any = None) -> None:
    if len(key) > MAX_KEY:
        raise InvalidError(f"a key may be at most {MAX_KEY} characters long")
    if (size := len(msgspec.json.encode(value))) > MAX_VALUE:
        raise TooLargeError(f"a stored value may be at most {MAX_VALUE >> 20} MiB")
    [(used,)] = await session.scope.services.get(STORE).query(
        "SELECT total(length(key) + length(CAST(value AS BLOB))) FROM plugin_values"
        " WHERE plugin = ? AND key != ?",
        (session.name, key),
    )
    if used + size > MAX_STORED_BYTES:
        raise TooLargeError(f"a plugin may store {MAX_STORED_BYTES >> 20} MiB; use its folder")
    await session.sdk.storage.set(key, value)


@serves("storage.delete")
async def delete(session: Session, key: str) -> None:
    await session.sdk.storage.delete(key)


@serves("storage.keys")
async def keys(session: Session, prefix: str = "") -> list[str]:
    rows = await session.scope.services.get(STORE).query(
        "SELECT key FROM plugin_values WHERE plugin = ? AND substr(key, 1, ?) = ? ORDER BY key",
        (session.name, len(prefix), prefix),
    )
    return [key for (key,) in rows]


@serves("memory.recall")
async def recall(session: Session, query: str | list[str] | Json = "", depth: int = 1) -> object:
    names = query if isinstance(query, str) else list(query)
    return await session.sdk.memory.recall(names, depth or 1, session.cause)


@serves("memory.commit")
async def commit(session: Session, triples: list[Json]) -> None:
    # Go writes 0 for a confidence that was not given.
    given = [triple | {"confidence": triple.get("confidence") or 1} for triple in tidied(triples)]
    await session.sdk.memory.commit(shaped(given, list[Triple], "a triple"), session.cause)


@serves("memory.introspect")
async def introspect(session: Session) -> object:
    return await session.sdk.memory.introspect(session.cause)


@serves("memory.merge")
async def merge(session: Session, source: str, target: str) -> int:
    return await session.sdk.memory.merge(source, target, session.cause)


@serves("memory.purge")
async def purge(session: Session, criteria: Json, mode: str = "soft") -> int:
    return await session.sdk.memory.purge(criteria, mode == "hard", session.cause)


@serves("textmemory.append")
async def append(session: Session, event: Json) -> None:
    await session.sdk.memory.append(shaped(tidied(event), TextEvent, "the event"), session.cause)


@serves("doc.query")
async def query(session: Session, text: str, top_k: int = 5) -> object:
    return await session.sdk.memory.documents.query(text, top_k or 5, session.cause)


@serves("doc.insert", "doc.insertWithMedia")
async def insert(session: Session, doc: Json, attachments: Any = None) -> object:
    given = tidied(doc | ({"attachments": attachments} if attachments else {}))
    document = shaped(given, Document, "the document")
    return await session.sdk.memory.documents.insert(document, session.cause)


@serves("doc.remove")
async def remove(session: Session, id_: str) -> None:
    await session.sdk.memory.documents.remove(id_, session.cause)


@serves("doc.stats")
async def stats(session: Session) -> object:
    return await session.sdk.memory.documents.stats(session.cause)


@serves("knowledge.search")
async def search(session: Session, query: str, top_k: int = 5, category: str = "") -> object:
    return await session.sdk.memory.knowledge.search(query, top_k or 5, category, session.cause)


@serves("knowledge.add", "knowledge.addWithMedia")
async def add(session: Session, name: str, content: str, media: Any = None) -> object:
    files = shaped(tidied(media or []), list[Attachment], "media")
    return await session.sdk.memory.knowledge.add(name, content, files, session.cause)


@serves("knowledge.list")
async def names(session: Session) -> object:
    return await session.sdk.memory.knowledge.names(session.cause)


@serves("social.getPerson")
async def person(session: Session, name: str) -> object:
    return await session.sdk.memory.people.get(name, session.cause)


@serves("social.getNetwork")
async def network(session: Session, name: str, depth: int = 1) -> object:
    return await session.sdk.memory.people.network(name, depth or 1, session.cause)


@serves("social.getTrait")
async def trait(session: Session, name: str, trait: str) -> object:
    value = await session.sdk.memory.people.trait(name, trait, session.cause)
    return {"value": value or "", "found": value is not None}


@serves("social.getRelations")
async def relations(session: Session, name: str) -> object:
    return await session.sdk.memory.people.relations(name, session.cause)


@serves("social.listPersons")
async def persons(session: Session) -> object:
    return await session.sdk.memory.people.names(session.cause)
