"""Facts as they are stored, and how a newer one supersedes an older."""

import re
from collections.abc import Iterator, Sequence

from apsw import Connection
from msgspec import Struct, structs

from homeagent_edge.sdk import Relation

from . import checks, items, media, words
from .items import Item

NOTE = "note"
"""The relation of a sentence that could not be taken apart. The sentence is its subject."""
FIELDS = (
    "owner, subject, relation, object, sentence, time, single, confidence, subject_type,"
    " object_type, speaker, media, ended"
)
_MANY = frozenset(
    """like dislike love hate enjoy prefer know has have own contain include use play speak eat
    drink want need visit visited met friend colleague neighbor neighbour sibling sister brother
    child son daughter parent cousin aunt uncle grandchild pet hobby interest interested allergy
    allergic member part related tag mention a note quality not control connected skill""".split()
)


class Fact(Struct, frozen=True):
    owner: str
    subject: str
    relation: str
    object: str
    sentence: str
    time: float = 0
    single: bool = False
    confidence: float = 1
    subject_type: str = ""
    object_type: str = ""
    speaker: str = ""
    media: str = ""
    ended: float | None = None
    id: int = 0

    @property
    def text(self) -> str:
        """Everything in it that a question may use."""
        return f"{self.sentence} {self.subject} {relation_key(self.relation)} {self.object}"

    def public(self) -> Relation:
        return Relation(
            self.subject,
            self.object,
            self.relation,
            self.confidence,
            self.id,
            self.sentence,
            checks.iso(self.time),
            bool(self.owner),
            None if self.ended is None else checks.iso(self.ended),
            media.digests(self.media),
            self.speaker,
        )


def relation_key(relation: str) -> str:
    return " ".join(words.split(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", relation))) or relation


def is_single(relation: str) -> bool:
    """One lives in one place at a time, but may like many things."""
    return _MANY.isdisjoint(map(words.singular, relation_key(relation).split()))


def select(db: Connection, where: str, values: Sequence[str | int | float]) -> list[Fact]:
    rows = db.execute(f"SELECT {FIELDS}, id FROM memory_facts WHERE {where}", values)
    return [Fact(*row) for row in rows]


def insert(db: Connection, fact: Fact) -> Fact:
    """Store it as it is, or under its own id again."""
    keys = words.key(fact.subject), relation_key(fact.relation), words.key(fact.object)
    db.execute("DELETE FROM memory_facts WHERE id = ?", (fact.id,))
    number = db.execute(
        f"INSERT INTO memory_facts ({FIELDS}, id, subject_key, relation_key, object_key)"
        f" VALUES ({'?, ' * 16}?) RETURNING id",
        (*structs.astuple(fact)[:-1], fact.id or None, *keys),
    ).get
    if fact.ended is None:
        told = f"{fact.speaker}: {fact.sentence}" if fact.speaker else fact.sentence
        fuller = None if {*words.terms(fact.text)} <= {*words.terms(told)} else fact.text
        items.put(db, Item(fact.owner, "fact", str(number), told, fact.time, cleaned=fuller))
    return structs.replace(fact, id=number)


def commit(db: Connection, facts: Sequence[Fact], *, past: bool = False) -> list[Fact]:
    """`commit_each`, at one go. Returns the facts that were superseded."""
    return [old for superseded in commit_each(db, facts, past=past) for old in superseded]


def commit_each(
    db: Connection, facts: Sequence[Fact], *, past: bool = False
) -> Iterator[list[Fact]]:
    """Store facts that were told together, and yield for each those that it superseded.

    `past` facts come from old conversations, so they give way to what is newer or surer. Others
    always win: times are not compared, as a Pi's clock may be wrong.
    """
    together: set[int] = set()
    newest = db.execute("SELECT ifnull(max(id), 0) FROM memory_facts").get
    for fact in facts:
        fact = structs.replace(fact, subject=known_as(db, fact.subject))
        fact = structs.replace(fact, object=known_as(db, fact.object))
        relation = relation_key(fact.relation)
        opposite = relation.removeprefix("not ") if relation[:4] == "not " else f"not {relation}"
        rivals = []
        for old in _near(db, fact, (relation, opposite), newest):
            same_way = relation_key(old.relation) == relation
            if same_way and _same(old.object, fact.object):
                fact = old if past else structs.replace(fact, id=old.id)
                follow = "UPDATE memory_facts SET ended = ? WHERE ended = ? AND owner = ?"
                db.execute(follow, (fact.time, old.time, old.owner))  # its earlier versions
            elif old.id not in together and (
                fact.single if same_way else words.key(old.object) == words.key(fact.object)
            ):
                rivals.append(old)
        if past and any(o.time > fact.time or o.confidence > fact.confidence for o in rivals):
            fact, rivals = structs.replace(fact, ended=fact.time), []
        for old in rivals:
            db.execute("UPDATE memory_facts SET ended = ? WHERE id = ?", (fact.time, old.id))
        together.add(insert(db, fact).id)
        yield rivals


def _near(db: Connection, fact: Fact, relations: tuple[str, str], newest: int) -> list[Fact]:
    """The facts that hold and that this one may repeat, deny or supersede."""
    slot = fact.owner, words.key(fact.subject)
    found = select(
        db,
        "owner = ? AND subject_key = ? AND relation_key IN (?, ?) AND object_key = ?"
        " AND +ended IS NULL",
        (*slot, *relations, words.key(fact.object)),
    )
    if fact.single:
        others = "owner = ? AND subject_key = ? AND relation_key = ? AND ended IS NULL AND id <= ?"
        found += select(db, others, (*slot, relations[0], newest))
    return sorted({old.id: old for old in found}.values(), key=lambda old: old.id)


def with_earlier_versions(db: Connection, found: Sequence[Fact]) -> Iterator[Fact]:
    """Each fact, what it superseded, and what was corrected into it, however far back."""
    seen, waiting = {fact.id for fact in found}, list(found)
    while waiting:
        yield (fact := waiting.pop())
        slot = fact.owner, words.key(fact.subject), relation_key(fact.relation)
        earlier = select(
            db,
            # Of facts that were told together, each has only its own past.
            "ended = ?4 AND owner IN (?1, '') AND NOT EXISTS (SELECT 1 FROM memory_facts AS heir"
            " WHERE (heir.subject_key, heir.relation_key) = (memory_facts.subject_key,"
            " memory_facts.relation_key) AND heir.time = ?4 AND heir.id != memory_facts.id"
            " AND (heir.subject_key, heir.relation_key) != (?2, ?3))",
            (*slot, fact.time),
        )
        if fact.single and fact.ended is None:
            same = "owner = ? AND subject_key = ? AND relation_key = ? AND +ended NOT NULL"
            earlier += select(db, same, slot)
        fresh = {old.id: old for old in earlier if old.id not in seen}
        seen |= fresh.keys()
        waiting += fresh.values()


def _same(old: str, new: str) -> bool:
    return words.fold(old) == words.fold(new)


def known_as(db: Connection, name: str) -> str:
    merged = db.execute("SELECT name FROM memory_aliases WHERE key = ?", (words.key(name),)).get
    return merged or name
