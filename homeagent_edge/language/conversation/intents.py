"""Greetings, thanks, a stray "yes" and "what can you do?"."""

from pathlib import Path

from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.sdk import Role, ToolCall

from ..grammar import Grammar, Slots
from ..skill import Skill
from ..turn import Result, Turn, Understood

EN = Grammar.of(Path(__file__).parent)
_NO_APPROVAL = (
    "Words alone cannot approve that. Someone who is signed in must tap Approve, or ask again with"
    " the PIN."
)
_OWN_APPROVAL = "Words alone cannot approve that: choose Approve on the request."


def reply(slots: Slots, _: Turn) -> Result:
    """A model, if there is one, still gets the sentence."""
    return Unplaced(slots.given["say"], answered=True)


def agreed(slots: Slots, turn: Turn) -> Result:
    if not _waits_for_approval(turn):
        return reply(slots, turn)
    actor = turn.origin.actor
    say = _OWN_APPROVAL if actor.signed_in and actor.role.covers(Role.MEMBER) else _NO_APPROVAL
    return Understood(say=say, topic=turn.topic)


def declined(slots: Slots, turn: Turn) -> Result:
    if not _waits_for_approval(turn):
        return reply(slots, turn)
    return Understood([ToolCall("device_undo", {})], needs_context=True)


def _waits_for_approval(turn: Turn) -> bool:
    topic = turn.topic
    opens = topic.moved and topic.change and (topic.change.locked is False or topic.change.open)
    devices = [turn.names.devices.get(id_) for id_ in topic.devices] if opens else []
    return any(d and d.guarded and d.state.get("locked", not d.state.get("open")) for d in devices)


SKILL = Skill(EN, [reply, agreed, declined])
