"""Looking up the facts and sentences that answer a question."""

from apsw import Connection

from . import facts, questions, statements, words
from .access import Visibility
from .facts import Fact
from .questions import Question

MAX_CANDIDATES = 200
_MAX_HEADING = 5


def candidates(
    db: Connection, question: Question, visibility: Visibility, speaker: str
) -> list[Fact]:
    current = "owner IN (?, ?) AND ended IS NULL"
    if match := question.words and question.match():
        return facts.select(
            db,
            f"{current} AND id IN (SELECT i.id FROM memory_words CROSS JOIN memory_items AS i"
            " ON seq = memory_words.rowid WHERE memory_words MATCH ? AND kind = 'fact'"
            " AND i.owner IN (?, ?) ORDER BY bm25(memory_words) LIMIT ?) ORDER BY id DESC",
            (*visibility, match, *visibility, MAX_CANDIDATES),
        )
    if question.wanted != "about" or (question.topic and not question.mine):
        return []
    latest = facts.select(db, f"{current} ORDER BY id DESC LIMIT 500", visibility)
    if not question.mine:
        return latest
    name = questions.meaning(speaker)
    return [
        fact
        for fact in latest
        if (name <= questions.meaning(f"{fact.text} {fact.speaker}") if name else not fact.speaker)
        and (name or statements.is_first_person(fact.sentence))
    ]


def best(question: Question, found: list[Fact], speaker: str) -> list[Fact]:
    fits = [(questions.fit(question, fact, speaker), fact) for fact in found]
    top = max((fit for fit, _ in fits), default=0)
    chosen = [fact for fit, fact in fits if fit and fit == top]
    own = [fact for fact in chosen if speaker and fact.speaker == speaker]
    return own if own and question.mine and question.wanted != "about" else chosen


def before(db: Connection, fact: Fact) -> list[Fact]:
    return facts.select(
        db,
        "owner = ? AND subject_key = ? AND relation_key = ? AND ended NOT NULL"
        " ORDER BY id DESC LIMIT 1",
        (fact.owner, words.key(fact.subject), facts.relation_key(fact.relation)),
    )


def _is_heading(line: str) -> bool:
    return len(line.split()) <= _MAX_HEADING and line.rstrip()[-1].isalpha()


def quoted(db: Connection, question: Question, visibility: Visibility) -> list[str]:
    """A sentence from a note, a manual or a document, with its source."""
    rows = db.execute(
        "SELECT iif(title = '', id, title), content FROM memory_words CROSS JOIN memory_items"
        " ON seq = memory_words.rowid WHERE memory_words MATCH ? AND owner IN (?, ?)"
        " AND kind IN ('knowledge', 'document') ORDER BY bm25(memory_words) LIMIT 20",
        (question.match() or '""', *visibility),
    )
    for source, content in list(rows):
        parts = words.sentences(content)
        for place, sentence in enumerate(parts):
            if sentence.endswith(("?", ":")):  # what follows is the answer
                sentence = " ".join(parts[place : place + 2])
            elif _is_heading(sentence) and parts[place + 1 :] and not _is_heading(parts[place + 1]):
                sentence = f"{sentence.strip('# ')}: {parts[place + 1]}"
            if not sentence.endswith("?") and questions.answers(question, sentence, source):
                return [f"From {source}: “{sentence[:600]}”"]
    return []
