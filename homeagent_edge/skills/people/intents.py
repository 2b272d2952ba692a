"""Sentences about who is home. A guest's sentences name nobody, and get no answer."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from homeagent_edge.contracts.history import HISTORY
from homeagent_edge.contracts.people import PEOPLE
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.language.asking import call
from homeagent_edge.language.devices.commands import is_asking
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Grammar, Slots
from homeagent_edge.language.names import key_of
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said
from homeagent_edge.language.skill import Skill
from homeagent_edge.language.turn import Result, Turn, Understood
from homeagent_edge.sdk import Device, Role, ToolCall
from homeagent_edge.text.times import moment_in_words

from .person import whereabouts
from .tools import EVERYONE, ME, summary

EN = Grammar.of(Path(__file__).parent)
_PRONOUNS = {"i": ME, "me": ME, "myself": ME, "we": EVERYONE, "us": EVERYONE}


def _is_member(turn: Turn) -> bool:
    return may_see(turn.origin.actor, None, Role.MEMBER)


def _everyone(turn: Turn) -> list[Device]:
    return turn.sdk.services.get(PEOPLE).everyone() if _is_member(turn) else []


def _person_slot(said: Said, start: int, turn: Turn) -> Iterator[tuple[str, int]]:
    """A person's id, `ME` or `EVERYONE`."""
    words = said.words
    if start < len(words) and words[start] in _PRONOUNS:
        yield _PRONOUNS[words[start]], start + 1
    if found := EN.find("everyone", words, start):
        yield EVERYONE, found[1]
    for first in {start, EN.skip("the", words, start)}:
        for person in _everyone(turn):
            for key in map(key_of, (person.name, *person.aliases)):
                if key and words[first : first + len(key)] == key:
                    yield person.id, first + len(key)


def _require_member(turn: Turn) -> None:
    if not _is_member(turn):
        raise CannotError("Who is home is not for guests.")


def _people(who: str, turn: Turn) -> list[Device]:
    if who == ME and (own := turn.sdk.services.get(PEOPLE).of_user(turn.origin.actor.id)):
        who = own.id
    return [one for one in _everyone(turn) if who in (one.id, EVERYONE)]


def presence_set(slots: Slots, turn: Turn) -> Result:
    """Within a longer sentence, "I'm leaving" is news of later: "I'm leaving at six"."""
    if turn.depth and not EN.find("mark", request(turn).words):
        return None
    _require_member(turn)
    return call("presence_set", {"person": slots.typed.get("who", ME), "home": slots.given["home"]})


def presence_get(_: Slots, turn: Turn) -> Result:
    _require_member(turn)
    return Understood(say=summary(_everyone(turn)))


def presence_whether(slots: Slots, turn: Turn) -> Result:
    anyone, home = slots.given.get("about") == "anyone", slots.given["home"]
    if not (people := _people(slots.typed.get("who", EVERYONE), turn)):
        # With nobody to go by, the motion sensors answer.
        return None if (anyone and home) or "who" in slots else presence_get(slots, turn)
    states = {whereabouts(one) for one in people}
    if anyone:
        lead = "Yes. " if home in states else "" if None in states else "No. "
    else:
        lead = "No. " if (not home) in states else "" if None in states else "Yes. "
    return Understood(say=lead + summary(people))


def where_is(slots: Slots, turn: Turn) -> Result:
    """Of someone who is unknown, the memory may know more."""
    known = [one for one in _people(slots.typed["who"], turn) if whereabouts(one) is not None]
    return Understood(say=summary(known)) if known and slots.typed["who"] != EVERYONE else None


async def presence_when(slots: Slots, turn: Turn) -> Result:
    if slots.typed["who"] == EVERYONE or not (people := _people(slots.typed["who"], turn)):
        return None
    person, home, history = people[0], slots.given["home"], turn.sdk.services.find(HISTORY)
    point = await history.last_change(person.id, "home", home) if history else None
    done = "came home" if home else "left"
    if not point:
        return Understood(say=f"I do not know when {person.name} {done}. {summary(people)}")
    since = "" if whereabouts(person) is home else f" {summary(people)}"
    when = moment_in_words(turn.sdk.clock, point.time)
    return Understood(say=f"{person.name} last {done} {when}.{since}")


def known_people(_: Slots, turn: Turn) -> Result:
    """Read before the device grammar, which asks motion sensors and passes over "I'm home"."""
    if not _is_member(turn):
        return None
    said = request(turn)
    for reading in SKILL.by_template(said, turn):
        if reading.handler is presence_whether and (
            answer := presence_whether(reading.slots, turn)
        ):
            return answer
    return None if turn.depth or is_asking(turn.phrases) else _with_request(said, turn)


def _with_request(said: Said, turn: Turn) -> Result:
    """ "I'm home, kettle on" does both, for a speaker who is followed already."""
    for _, start, end in EN.search("between", said.words) if _people(ME, turn) else ():
        for news, rest in ((said[:start], said[end:]), (said[end:], said[:start])):
            for reading in SKILL.by_template(news, turn):
                if reading.handler is presence_set and reading.slots.typed.get("who") == ME:
                    plan, home = turn.read(rest.trimmed().text), reading.slots.given["home"]
                    if plan and plan.calls:
                        mark = ToolCall("presence_set", {"person": ME, "home": home})
                        return replace(plan, calls=[mark, *plan.calls])
    return None


SKILL = Skill(
    EN,
    [presence_set, presence_get, presence_whether, where_is, presence_when, known_people],
    {"person": _person_slot},
)
