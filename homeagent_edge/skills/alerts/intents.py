"""Sentences that send a message now, or answer an emergency."""

from collections.abc import Iterator
from pathlib import Path

from homeagent_edge.contracts.alerts import ALERTS
from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.language.asking import call
from homeagent_edge.language.grammar import Grammar, Slots
from homeagent_edge.language.names import key_of
from homeagent_edge.language.said import Said
from homeagent_edge.language.skill import Skill
from homeagent_edge.language.turn import Result, Turn
from homeagent_edge.sdk import Role


def _member(said: Said, start: int, turn: Turn) -> Iterator[tuple[str, int]]:
    """A guest is not to learn who has an account."""
    is_member = turn.origin.actor.role.covers(Role.MEMBER)
    for user in turn.sdk.services.get(AUTH).users() if is_member else ():
        name = key_of(user.name)
        if name and said.words[start : start + len(name)] == name:
            yield user.id, start + len(name)


def alert_send(slots: Slots, _: Turn) -> Result:
    text = slots["text"].text
    arguments = {"text": text[:1].upper() + text[1:], "to": slots.typed["to"]}
    return call("alert_send", arguments | {"urgent": "urgent" in slots})


def alert_answer(_: Slots, turn: Turn) -> Result:
    return call("alert_answer", {}) if turn.sdk.services.get(ALERTS).in_emergency() else None


SKILL = Skill(Grammar.of(Path(__file__).parent), [alert_send, alert_answer], {"member": _member})
