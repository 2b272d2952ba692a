"""People, their traits and their ties, read off the fact graph."""

from apsw import Connection

from homeagent_edge.contracts.memory import User
from homeagent_edge.sdk import Person, Tie

from . import access, facts, words
from .access import Visibility
from .graph import DEEPEST
from .index import Index

PERSON = "person"
MAX_PEOPLE = 200


def _names(db: Connection, visibility: Visibility) -> dict[str, str]:
    rows = db.execute(
        "WITH seen AS (SELECT * FROM memory_facts WHERE owner IN (?1, ?2) AND ended IS NULL)"
        " SELECT subject_key, subject FROM seen WHERE lower(subject_type) = ?3"
        " UNION SELECT object_key, object FROM seen WHERE lower(object_type) = ?3"
        " ORDER BY 1, 2 DESC",
        (*visibility, PERSON),
    )
    return dict(rows)


def _person(db: Connection, key: str, people: dict[str, str], visibility: Visibility) -> Person:
    traits: dict[str, str] = {}
    ties = []
    where = "owner IN (?, ?) AND ended IS NULL AND ? IN (subject_key, object_key) ORDER BY id"
    for fact in facts.select(db, where, (*visibility, key)):
        relation, subject = facts.relation_key(fact.relation), words.key(fact.subject)
        if subject != key:
            if subject in people:
                inverse = relation.removesuffix(" of") if relation.endswith(" of") else None
                ties.append(Tie(people[subject], inverse or f"{relation} of"))
        elif other := people.get(words.key(fact.object)):
            ties.append(Tie(other, relation))
        elif relation in traits and not fact.single:
            traits[relation] += f", {fact.object}"
        else:
            traits[relation] = fact.object
    return Person(people[key], traits, tuple(ties))


class People:
    def __init__(self, index: Index) -> None:
        self._store = index.store

    async def names(self, user: User) -> list[str]:
        return await self._store.read(lambda db: list(_names(db, access.visibility(user)).values()))

    async def get(self, name: str, user: User) -> Person | None:
        return next(iter(await self.network(name, 0, user)), None)

    async def network(self, name: str, depth: int, user: User) -> list[Person]:
        """The person first, then those within `depth` ties."""
        visibility = access.visibility(user)

        def read(db: Connection) -> list[Person]:
            people = _names(db, visibility)
            found: dict[str, Person] = {}
            keys = {words.key(facts.known_as(db, name))} & people.keys()
            for _ in range(min(max(depth, 0), DEEPEST) + 1):
                for key in sorted(keys - found.keys())[: MAX_PEOPLE - len(found)]:
                    found[key] = _person(db, key, people, visibility)
                keys = {words.key(tie.person) for p in found.values() for tie in p.relations}
            return list(found.values())

        return await self._store.read(read)
