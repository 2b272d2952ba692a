"""The fact graph: entities are the subjects and objects of the facts that a user may see."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from apsw import Connection
from msgspec.structs import replace

from homeagent_edge.contracts.memory import User
from homeagent_edge.sdk import Attachment, Entity, Graph, InvalidError, TooLargeError, Triple

from . import access, checks, facts, media, words
from .access import Visibility
from .facts import Fact
from .forgetting import Forgetting
from .index import Index

MAX_RELATIONS = 500
MAX_AT_ONCE = 5000
MAX_NAMES = 20
DEEPEST = 5
MAX_CHARS = 2000
_END = "UPDATE memory_facts SET ended = ? WHERE id = ? AND ended IS NULL"
_CRITERIA = {
    "id": "id = ?",
    "entity": "? IN (subject_key, object_key)",
    "subject": "subject_key = ?",
    "relation": "relation_key = ?",
    "object": "object_key = ?",
    "subject_contains": "instr(subject_key, nullif(?, ''))",
    "target_contains": "instr(object_key, nullif(?, ''))",
}
_ALSO_CALLED = {
    "name": "entity",
    "source": "subject",
    "source_name": "subject",
    "relation_type": "relation",
    "target": "object",
    "target_name": "object",
}


def as_graph(found: Sequence[Fact]) -> Graph:
    entities: dict[str, Entity] = {}
    for fact in found:
        for name, kind in ((fact.subject, fact.subject_type), (fact.object, fact.object_type)):
            if name:
                seen = entities.get(words.key(name), Entity(name))
                entities[words.key(name)] = Entity(
                    seen.name, seen.type or kind, seen.mention_count + 1
                )
    relations = [  # each end carries its entity's name, however the sentence spelt it
        replace(
            fact.public(),
            source_name=entities[words.key(fact.subject)].name,
            target_name=fact.object and entities[words.key(fact.object)].name,
        )
        for fact in found
    ]
    return Graph(tuple(entities.values()), tuple(relations))


def around(
    db: Connection, names: Sequence[str], depth: int, visibility: Visibility, history: bool = False
) -> list[Fact]:
    """The first step takes any entity whose name holds one of `names`; later ones follow links."""
    visible = "owner IN (?, ?) AND (? OR ended IS NULL)"
    test = (
        "(instr(' ' || subject_key || ' ', ' ' || ?4 || ' ')"
        " OR instr(' ' || object_key || ' ', ' ' || ?4 || ' '))"
    )
    found: dict[int, Fact] = {}
    keys = {words.key(facts.known_as(db, name)) for name in names[:MAX_NAMES]}
    done = {""}
    for _ in range(min(max(depth, 1), DEEPEST)):
        for key in sorted(keys - done):
            values = (*visibility, history, key, max(0, MAX_RELATIONS - len(found)))
            step = facts.select(db, f"{visible} AND {test} ORDER BY id DESC LIMIT ?5", values)
            found.update((fact.id, fact) for fact in step)
        done |= keys
        keys = {words.key(name) for fact in found.values() for name in (fact.subject, fact.object)}
        test = "(subject_key = ?4 OR object_key = ?4)"
    return list(found.values())


class FactGraph:
    def __init__(self, index: Index, forgetting: Forgetting) -> None:
        self._index = index
        self._forgetting = forgetting

    async def recall(
        self, names: Sequence[str], depth: int, user: User, *, history: bool = False
    ) -> Graph:
        """With no name, the latest facts."""
        visibility, named = access.visibility(user), [name for name in names if name.strip()]

        def read(db: Connection) -> list[Fact]:
            if named:
                return around(db, named, depth, visibility, history)
            latest = "owner IN (?, ?) AND (? OR ended IS NULL) ORDER BY id DESC LIMIT ?"
            return facts.select(db, latest, (*visibility, history, MAX_RELATIONS))

        return as_graph(await self._index.store.read(read))

    async def commit(self, triples: Sequence[Triple], user: User) -> int:
        if len(triples) > MAX_AT_ONCE:
            raise TooLargeError(f"send at most {MAX_AT_ONCE} triples at a time")
        checked = [self._checked(triple, user) for triple in triples]

        def write(db: Connection) -> Iterator[object]:
            told = []
            for fact, triple in zip(checked, triples, strict=True):
                attached = [Attachment(digest) for digest in triple.media_digests]
                told.append(replace(fact, media=media.keep(db, attached, access.visibility(user))))
                yield None
            yield from facts.commit_each(db, told)

        await self._index.write_in_slices(write)
        return len(triples)

    async def introspect(self, user: User) -> dict[str, Any]:
        rows = await self._index.store.query(
            "SELECT subject_key, object_key, relation_key, ended IS NULL FROM memory_facts"
            " WHERE owner IN (?, ?)",
            access.visibility(user),
        )
        current = [row for row in rows if row[3]]
        return {
            "entity_count": len({key for row in current for key in row[:2] if key}),
            "relation_count": len(current),
            "superseded_count": len(rows) - len(current),
            "relation_types": dict(Counter(row[2] for row in current).most_common(50)),
        }

    async def merge(self, source: str, target: str, user: User) -> int:
        old = words.key(checks.text(source, "the name to merge", MAX_CHARS))
        target = checks.text(target, "the name to merge into", MAX_CHARS).strip()

        moved: list[Fact] = []

        def write(db: Connection) -> Iterator[None]:
            name = target if words.key(facts.known_as(db, target)) == old else None
            name = name or facts.known_as(db, target)
            where = "owner IN (?, ?) AND ? IN (subject_key, object_key) ORDER BY id"
            moved.extend(facts.select(db, where, (*access.visibility(user), old)))
            db.execute("DELETE FROM memory_aliases WHERE key = ?", (words.key(name),))
            for fact in moved:
                subject, thing = (
                    name if words.key(end) == old else end for end in (fact.subject, fact.object)
                )
                facts.insert(db, replace(fact, subject=subject, object=thing))
                yield
            yield from _settle(db, words.key(name), access.visibility(user))
            # An alias holds for everyone, so one must not be made of a private name.
            if old != words.key(name) and any(not fact.owner for fact in moved):
                db.execute("INSERT OR REPLACE INTO memory_aliases VALUES (?, ?)", (old, name))

        await self._index.write_in_slices(write)
        return len(moved)

    async def purge(self, criteria: Mapping[str, Any], hard: bool, user: User) -> int:
        where, values = _where(criteria)
        where, values = f"owner IN (?, ?) AND {where}", [*access.visibility(user), *values]
        if hard:
            found = await self._index.store.read(lambda db: facts.select(db, where, values))
            if found:
                await self._forgetting.facts(found, user)
            return len(found)
        current = f"SELECT id FROM memory_facts WHERE ended IS NULL AND {where}"
        ids, now = await self._index.store.query(current, values), self._index.clock.time()

        def end(db: Connection) -> Iterator[object]:
            return (db.execute(_END, (now, number)) for (number,) in ids)

        await self._index.write_in_slices(end)
        return len(ids)

    def _checked(self, triple: Triple, user: User) -> Fact:
        subject, relation, thing = (
            checks.text(getattr(triple, part), f"a triple's {part}", MAX_CHARS).strip()
            for part in ("subject", "relation", "object")
        )
        if not 0 <= triple.confidence <= 1:
            raise InvalidError("a triple's confidence must be from 0 to 1")
        checks.text(triple.subject_type + triple.object_type, "a triple's types", 200, blank=True)
        sentence = triple.sentence_text or f"{subject} {facts.relation_key(relation)} {thing}"
        return Fact(
            access.owner(triple.private, user),
            subject,
            relation,
            thing,
            checks.text(sentence, "a triple's sentence", 4 * MAX_CHARS),
            self._index.clock.time(),
            facts.is_single(relation) if triple.replaces is None else triple.replaces,
            triple.confidence,
            triple.subject_type,
            triple.object_type,
        )


def _settle(db: Connection, key: str, visibility: Visibility) -> Iterator[None]:
    """After a merge, an entity may hold the same fact twice, or two values where one belongs."""
    rows = db.execute(
        "SELECT id, time, single, object_key, owner, subject_key, relation_key FROM memory_facts"
        " WHERE owner IN (?, ?) AND ? IN (subject_key, object_key) AND ended IS NULL"
        " ORDER BY id DESC",
        (*visibility, key),
    )
    said: dict[tuple[str, ...], float] = {}
    settled: dict[tuple[str, ...], float] = {}
    for number, time, single, thing, *rest in list(rows):
        slot = tuple(rest)
        later = settled[slot] if settled.get(slot, time) > time else said.get((*slot, thing))
        if later is not None:
            db.execute(_END, (later, number))
        said.setdefault((*slot, thing), time)
        if single:
            settled[slot] = max(time, settled.get(slot, time))
        yield


def _where(criteria: Mapping[str, Any]) -> tuple[str, list[str | int]]:
    known = ", ".join(_CRITERIA)
    if not criteria:
        raise InvalidError(f"say which facts to remove, by any of: {known}")
    tests, values = [], list[str | int]()
    for given, value in criteria.items():
        name = _ALSO_CALLED.get(given, given)
        if name not in _CRITERIA:
            raise InvalidError(f"{given[:40]!r} is no criterion. Use any of: {known}")
        if not isinstance(value, str | int) or not str(value).strip():
            raise InvalidError(f"the criterion {given} must be a text or a whole number")
        tests.append(_CRITERIA[name])
        values.append((facts.relation_key if name == "relation" else words.key)(str(value)))
    return " AND ".join(tests), values
