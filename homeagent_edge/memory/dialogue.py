"""Answers "remember", "forget" and questions about memory, with no model."""

import re
from functools import partial

from apsw import Connection
from msgspec.structs import replace

from homeagent_edge.contracts.memory import user_of
from homeagent_edge.kernel.secrets import MASK
from homeagent_edge.sdk import DeniedError, InvalidError, NotFoundError, Origin
from homeagent_edge.text.words import listed

from . import access, answers, checks, facts, questions, statement_framing, statements, words
from .facts import Fact
from .forgetting import Forgetting, Matches
from .index import Index
from .questions import Question

MAX_CHARS = 2000
MAX_ANSWERS = 3
MAX_ABOUT = 8
FORGOTTEN_UNASKED = 3
CONFIRM_SECONDS = 300
_AS_YOU = {"i am": "you are", "i was": "you were", "i'm": "you're", "i": "you", "me": "you"}
_AS_YOU |= {"my": "your", "mine": "yours", "myself": "yourself"}
_FIRST = re.compile(rf"(?<![\w-])(?:{'|'.join(_AS_YOU)})(?![\w-])", re.I)


def _speaker(origin: Origin) -> str:
    return origin.actor.name if user_of(origin) else ""


def _said(fact: Fact, speaker: str) -> str:
    """The fact in the words that it was told in, as they read to this listener."""
    if fact.speaker and fact.speaker != speaker:
        return f"{fact.speaker} told me: “{fact.sentence}”."
    # A value such as a password must come back letter for letter.
    kept = fact.object if fact.relation == "is" and fact.sentence.endswith(fact.object) else ""
    text = _FIRST.sub(lambda found: _AS_YOU[found[0].lower()], fact.sentence.removesuffix(kept))
    text += kept
    return text[0].upper() + text[1:] + ("" if text[-1] in ".!?" or text[-1] >= "\u3000" else ".")


class Dialogue:
    def __init__(self, index: Index, forgetting: Forgetting) -> None:
        self._index = index
        self._forgetting = forgetting
        self._asked: dict[object, tuple[str, float]] = {}

    async def remember(self, text: str, origin: Origin, private: bool = False) -> str:
        told = statement_framing.told(checks.text(text, "what to remember", MAX_CHARS))
        private |= told.private
        if private and not user_of(origin):
            self._forgetting.turn(origin)  # or the household's log would show it
            raise DeniedError(
                "I did not keep that: here I cannot tell who is speaking, so it would not be"
                " private. Tell me when you are signed in"
            )
        private |= told.sensitive and bool(user_of(origin))
        if private:
            self._index.keep_private(origin)
        new = self._facts(told.statement, _speaker(origin), access.owner(private, user_of(origin)))
        old = await self._index.write(lambda db: facts.commit(db, new))
        speaker = _speaker(origin)
        said = " ".join(_said(fact, speaker) for fact in new)
        before = f" That replaces: {_said(old[0], speaker)}" if old else ""
        return f"I'll remember{', for you only' if private else ''}: {said}{before}"

    async def correct(self, fact_id: int, text: str, origin: Origin, private: bool | None) -> bool:
        """Put a statement in a fact's place, which becomes history. Returns if it is private."""
        where, user = "id = ? AND owner IN (?, ?)", user_of(origin)
        values = fact_id, *access.sight_of(origin)
        if not (found := await self._index.store.read(lambda db: facts.select(db, where, values))):
            raise NotFoundError(f"there is no fact with the id {fact_id}")
        old, text = found[0], checks.text(text, "the text", MAX_CHARS)
        told = statement_framing.told(text.removeprefix(f"{old.speaker}: "))  # as a search shows it
        if private is None:
            private = bool(old.owner) or (told.sensitive and bool(user))
        owner = access.owner(private or told.private, user)
        # "My" is still whose it was, unless someone makes it their own secret.
        speaker = _speaker(origin) if owner and not old.owner else old.speaker or _speaker(origin)
        if moves := owner != old.owner and told.statement.casefold() == old.sentence.casefold():
            new = [replace(old, id=0, owner=owner, time=self._index.clock.time())]
        else:
            new = self._facts(told.statement, speaker, owner)

        def write(db: Connection) -> None:
            if moves and not owner:  # its earlier versions stay private
                db.execute("DELETE FROM memory_facts WHERE id = ?", (fact_id,))
            end = "UPDATE memory_facts SET ended = ? WHERE id = ? AND ended IS NULL"
            db.execute(end, (new[0].time, fact_id))
            facts.commit(db, new)

        await self._index.write(write)
        if moves and owner:
            await self._forgetting.erase(Matches([], [old], [], [], []), user)
        return bool(owner)

    def _facts(self, statement: str, speaker: str, owner: str) -> list[Fact]:
        if not words.terms(statement):
            raise InvalidError("say what to remember, as in “remember the key is in the shed”")
        if MASK in statement:
            raise InvalidError("that looks like a PIN, which I do not keep")
        now = self._index.clock.time()
        told = statements.parse(statement, speaker)
        return [replace(fact, owner=owner, time=now) for fact in told]

    async def ask(self, text: str, origin: Origin) -> str:
        if said := await self.answer(text, origin):
            return said
        if questions.read(text).wanted == "about":
            return "I don't know anything about that."
        return "I don't know that. You can tell me, starting with “remember”."

    async def answer(self, text: str, origin: Origin) -> str | None:
        question, speaker = questions.read(text), _speaker(origin)

        def read(db: Connection, visibility: access.Visibility) -> list[str]:
            candidates = answers.candidates(db, question, visibility, speaker)
            found = answers.best(question, candidates, speaker)
            if question.earlier and found:
                return [
                    f"Before that: {_said(old, speaker)}" for old in answers.before(db, found[0])
                ]
            most = MAX_ABOUT if question.wanted == "about" else MAX_ANSWERS
            said = list(dict.fromkeys(_said(fact, speaker) for fact in found))
            if len(said) > most:
                cut = "at least " if len(candidates) == answers.MAX_CANDIDATES else ""
                said[most:] = [f"I know {cut}{len(said) - most} more: see Memory on the page."]
            if question.words and (not said or question.wanted == "about"):
                said += answers.quoted(db, question, visibility)
            return said

        store = self._index.store
        said = await store.read(partial(read, visibility=access.sight_of(origin)))
        if said and said != await store.read(partial(read, visibility=access.visibility(None))):
            self._index.keep_private(origin)
        return " ".join(said) or None

    async def forget(self, text: str, origin: Origin) -> str:
        what, everything = statement_framing.unwanted(
            checks.text(text, "what to forget", MAX_CHARS)
        )
        user = user_of(origin)
        if not words.terms(what):
            raise InvalidError("say what to forget, as in “forget where the spare key is”")
        if not everything and (found := await self._named(what, origin)):
            if len(things := list({words.key(f.subject): f.subject for f in found}.values())) > 1:
                return (
                    f"I have forgotten nothing yet. Do you mean {listed(things, 'or')}? Say"
                    " “forget” and its name."
                )
            return _forgotten(await self._forgetting.facts(found, user, asked=what, turn=origin.id))
        matches = await self._forgetting.find(what, user, spare_files=True)
        matches.facts = [fact for fact in matches.facts if _may_mean(what, fact, origin)]
        # One word may be in many things that were not meant, and "the car" is not "the car key".
        vague = len(words.terms(what)) == 1 and words.terms(what)[0].isalpha()
        if not everything and (len(matches) > FORGOTTEN_UNASKED or (vague and matches.facts)):
            return (
                f"That is only part of {_counted(len(matches), 'memory', 'memories')}, so I have"
                f" forgotten nothing yet. To go ahead, say “forget everything about {what}”."
            )
        if (whole := matches.whole_notes()) and not self._is_repeated(what, origin):
            return (
                f"That would erase {_counted(len(matches), 'memory', 'memories')}, with all of"
                f" {listed(whole)}. I have forgotten nothing yet. To go ahead, say it again."
            )
        turns = await self._forgetting.erase(matches, user, origin.id)
        return _forgotten(matches, turns)

    def _is_repeated(self, what: str, origin: Origin) -> bool:
        """In a later turn of the same conversation: a model cannot confirm for the speaker."""
        now, key = self._index.clock.monotonic(), (origin.thread, words.key(what))
        self._asked = {k: v for k, v in self._asked.items() if now - v[1] < CONFIRM_SECONDS}
        return self._asked.setdefault(key, (origin.id, now))[0] != origin.id

    async def _named(self, what: str, origin: Origin) -> list[Fact]:
        """The facts that a thing, a question or a statement stands for."""
        speaker, visibility = _speaker(origin), access.sight_of(origin)
        is_question = words.split(what)[0] in ("where", "when", "what", "who")
        whole = is_question or statements.parse(what, speaker)[0].relation != facts.NOTE
        question = questions.read(what if is_question else f"{'is' if whole else 'what is'} {what}")
        if whole and statements.is_first_person(what) and not is_question:
            question = replace(question, mine=True)
        found = await self._index.store.read(
            lambda db: answers.candidates(db, question, visibility, speaker)
        )
        best = answers.best(question, found, speaker) if question.words else []
        # "Forget my password" must not take the household's wifi password.
        return [f for f in best if not question.mine or _is_own(question, f, speaker)]


def _is_own(question: Question, fact: Fact, speaker: str) -> bool:
    named = question.words | questions.meaning(speaker)
    return statements.is_first_person(fact.sentence) or questions.meaning(fact.subject) <= named


def _may_mean(what: str, fact: Fact, origin: Origin) -> bool:
    if words.split(what)[0] != "my":
        return True
    return statements.is_first_person(fact.sentence) and questions.is_theirs(fact, _speaker(origin))


def _counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def _forgotten(matches: Matches, turns: int = 0) -> str:
    """It does not repeat what is gone, as the reply may be spoken and is shown in the chat."""
    said = "I had no memory of that."
    if len(matches):
        said = f"I have forgotten that ({_counted(len(matches), 'memory', 'memories')})."
    elif turns:
        said = f"I have forgotten that ({_counted(turns, 'turn', 'turns')} of conversation)."
    if matches.spared:
        said += f" It is still in the uploaded {listed(matches.spared)}."
    return said
