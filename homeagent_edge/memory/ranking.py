"""Finding candidates by keyword, meaning and time, and putting them in order."""

import math
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from apsw import Connection
from msgspec import Struct

from .access import Visibility
from .items import COLUMNS, Item, Kind
from .periods import Span
from .vectors import signs

CANDIDATES = 60
BY_SIGNS = 200
"""So many of the nearest by sign are compared by their whole vectors."""
WITH_NEIGHBOURS = 25
MAX_MATCHES = 1500
"""BM25 costs time for each text that holds a word, so the commonest words are left out."""
TOLD_LATER = 7 * 86400
FULL_LENGTH = 150


class RankWeights(Struct, frozen=True):
    """The best keyword match scores 1; everything else is measured against that."""

    meaning: float = 1
    neighbour: float = 0.15
    reply: float = 0.3
    """The share of a question's score that goes to the turn after it."""
    thread: float = 0.3
    speaker: float = 0.7
    period: float = 1
    brevity: float = 0.2
    """Against turns that say little: short ones, and those that end in a question."""


class Query(Struct, frozen=True):
    terms: Sequence[str]
    visibility: Visibility
    kinds: Sequence[Kind]
    limit: int
    vector: bytes | None = None
    least_similarity: float = 0.15
    speakers: Sequence[str] = ()
    spans: Sequence[Span] = ()
    prefix: str = ""
    """Only threads that start with it."""
    weights: RankWeights = RankWeights()


class _Row(Struct):
    thread: tuple[str, str, str] | None
    place: int
    time: float
    speaker: str
    length: int
    asks: bool
    ends_asking: bool


_ROW = (
    "seq, owner, kind, thread, place, time, speaker, length(content),"
    " instr(content, '?') > 0, content LIKE '%?'"
)
_VISIBLE = "(owner = :shared OR owner = :own) AND instr(:kinds, kind)"
_WANTED = f"{_VISIBLE} AND substr(thread, 1, length(:prefix)) = :prefix"


class Keywords(Struct, frozen=True):
    """Matches that were looked up ahead. They hold only while the database has not changed."""

    scores: dict[int, float]
    changes: int


def keywords(db: Connection, query: Query) -> Keywords:
    return Keywords(_by_keyword(db, query), db.total_changes())


def rank(db: Connection, query: Query, ahead: Keywords) -> list[tuple[Item, float]]:
    if ahead.changes != db.total_changes():
        ahead = keywords(db, query)
    matches: defaultdict[int, float] = defaultdict(float, ahead.scores)
    for seq, score in _by_meaning(db, query).items():
        matches[seq] += query.weights.meaning * score
    scores = _in_context(db, query, {**_by_time(db, query), **matches})
    best = sorted(scores, key=lambda seq: (-scores[seq], -seq))[: query.limit]
    select = f"SELECT {COLUMNS} FROM memory_items WHERE seq = ?"
    return [(Item(*db.execute(select, (seq,)).get), max(scores[seq], 0.001)) for seq in best]


def _filter(query: Query) -> dict[str, str]:
    shared, own = query.visibility
    return {"shared": shared, "own": own, "kinds": " ".join(query.kinds), "prefix": query.prefix}


def _by_keyword(db: Connection, query: Query) -> dict[int, float]:
    count = "SELECT count(*) FROM (SELECT 1 FROM memory_words WHERE memory_words MATCH ? LIMIT ?)"
    held = {f'"{t}"': db.execute(count, (f'"{t}"', MAX_MATCHES + 1)).get for t in query.terms}
    terms, total = [], 0
    for term in sorted(filter(held.get, held), key=held.__getitem__):
        total += held[term]
        if total <= MAX_MATCHES:
            terms.append(term)
    select = (
        "SELECT seq, -bm25(memory_words) FROM memory_words CROSS JOIN memory_items"
        f" ON seq = memory_words.rowid WHERE memory_words MATCH :match AND {_WANTED}"
    )
    tries = [(" OR ".join(terms), "2")] if terms else []
    if total > MAX_MATCHES:  # the common words still count, all together
        tries.append((" AND ".join(filter(held.get, held)), "memory_words.rowid"))
    if total and not terms:  # or else the latest texts with any of them
        tries.append((" OR ".join(filter(held.get, held)), "memory_words.rowid"))
    found: dict[int, float] = {}
    for match, order in tries:
        values = {**_filter(query), "match": match, "most": 2 * CANDIDATES}
        found.update(db.execute(f"{select} ORDER BY {order} DESC LIMIT :most", values))
    best = max(found.values(), default=1)
    return {seq: score / best for seq, score in found.items()}


def _by_meaning(db: Connection, query: Query) -> dict[int, float]:
    width = db.execute("SELECT 8 * length(bits) FROM memory_signs LIMIT 1").get
    if not query.vector or len(query.vector) != width:  # the model may just have changed
        return {}
    values = {"bits": signs(query.vector), "vector": query.vector, "near": BY_SIGNS}
    rows = db.execute(
        "SELECT seq, 1 - vec_distance_cosine(vec_int8(vector), vec_int8(:vector)) AS similarity"
        f" FROM (SELECT item FROM memory_signs WHERE {_VISIBLE}"
        "  ORDER BY vec_distance_hamming(vec_bit(bits), vec_bit(:bits)) LIMIT :near)"
        " CROSS JOIN memory_items ON seq = item CROSS JOIN memory_vectors USING (digest)"
        f" WHERE {_WANTED} ORDER BY 2 DESC LIMIT :most",
        {**_filter(query), **values, "most": CANDIDATES},
    )
    near = {seq: cosine for seq, cosine in rows if (cosine or 0) > query.least_similarity}
    if not near:
        return {}
    floor = min(near.values()) if len(near) == CANDIDATES else query.least_similarity
    spread = max(max(near.values()) - floor, 0.2)
    return {seq: (cosine - floor) / spread for seq, cosine in near.items()}


def _by_time(db: Connection, query: Query) -> dict[int, float]:
    select = (
        "SELECT seq, 0 FROM memory_items INDEXED BY memory_items_by_time"
        f" WHERE time >= :start AND time < :end AND {_WANTED} ORDER BY time DESC LIMIT :most"
    )
    found: dict[int, float] = {}
    for start, end in query.spans if query.weights.period else ():
        values = {"start": start, "end": end, "most": CANDIDATES - len(found)}
        found.update(db.execute(select, {**_filter(query), **values}))
    return found


def _in_context(db: Connection, query: Query, matches: dict[int, float]) -> dict[int, float]:
    """What is said around a turn, by whom and when, tells as much as its own words."""
    weights = query.weights
    select = f"SELECT {_ROW} FROM memory_items WHERE"
    seqs = msgspec.json.encode(list(matches)).decode()
    rows = _rows(db, f"{select} seq IN (SELECT value FROM json_each(?))", (seqs,))
    around = f"{select} owner = ? AND kind = ? AND thread = ? AND place BETWEEN ? AND ?"
    scores = defaultdict(float, matches)
    best_in: dict[object, float] = {}
    for position, seq in enumerate(sorted(matches, key=matches.__getitem__, reverse=True)):
        row, score = rows[seq], matches[seq]
        best_in.setdefault(row.thread or seq, score)
        if row.thread and score and position < WITH_NEIGHBOURS:
            near = _rows(db, around, (*row.thread, row.place - 2, row.place + 2))
            for other in near.keys() - {seq}:
                replies = row.asks and near[other].place == row.place + 1
                if share := weights.neighbour + replies * weights.reply:
                    scores[other] += score * share
                    rows[other] = near[other]
    for seq in scores:
        row = rows[seq]
        scores[seq] += weights.thread * best_in[row.thread or seq]
        scores[seq] += weights.period * _timely(row.time, query.spans)
        if row.speaker:
            scores[seq] += weights.speaker * (row.speaker in query.speakers)
            slight = row.ends_asking + math.log(max(1, FULL_LENGTH / (row.length + 1)))
            scores[seq] -= weights.brevity * slight
    return scores


def _rows(db: Connection, sql: str, values: tuple[str | int, ...]) -> dict[int, _Row]:
    return {
        seq: _Row((owner, kind, thread) if thread else None, *rest)
        for seq, owner, kind, thread, *rest in db.execute(sql, values)
    }


def _timely(time: float, spans: Sequence[Span]) -> float:
    """Things are often told a few days after they happen."""
    fits = (1 if time < end else 0.5 for start, end in spans if start <= time < end + TOLD_LATER)
    return max(fits, default=0)
