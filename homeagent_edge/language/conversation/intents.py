"""Greetings, thanks, a stray "yes", "what can I say?", "say that again" and announcements."""

from pathlib import Path

from msgspec.structs import replace

from homeagent_edge.contracts.language import SAY_AGAIN, Unplaced
from homeagent_edge.sdk import Role, ToolCall
from homeagent_edge.text.words import listed

from ..devices.commands import plan_undo
from ..grammar import Grammar, Slots
from ..joins.actions import starts_action
from ..said import Said
from ..skill import Skill
from ..times.timing import timing_end
from ..turn import Result, Topic, Turn, Understood
from . import suggestions

EN = Grammar.of(Path(__file__).parent)
_NO_APPROVAL = (
    "Words alone cannot approve that. Someone who is signed in must tap Approve, or ask again with"
    " the PIN."
)
_OWN_APPROVAL = "Words alone cannot approve that: choose Approve on the request."


def reply(slots: Slots, _: Turn) -> Result:
    """A model, if there is one, still gets the sentence."""
    return Unplaced(slots.given["say"], answered=True)


def _quoted(sentences: list[str]) -> str:
    return listed([f"“{text}”" for text in sentences], "or")


def what_to_say(slots: Slots, turn: Turn) -> Result:
    if turn.depth:
        return None
    if "subject" not in slots:
        more = "For more, ask “what can I say about timers?”, or about anything else."
        return Understood(say=f"You can say {_quoted(suggestions.overview(turn))}. {more}")
    if found := suggestions.about(slots["subject"], turn, 4):
        return Understood(say=f"You can say {_quoted(found)}.")
    return Unplaced("I have no sentences about that. Ask “what can I say?” for some ideas.")


def say_again(_: Slots, turn: Turn) -> Result:
    """The topic stays, so that a question that is repeated can still be answered."""
    again = Understood([ToolCall(SAY_AGAIN, {})], needs_context=True, topic=turn.topic)
    return None if turn.depth else again


def announce(slots: Slots, turn: Turn) -> Result:
    text = slots["text"]
    if not turn.depth and EN.holds(text.words, "standing"):
        return None  # it is a rule
    if "that" not in slots and EN.first("elsewhere", text):
        return None  # a room that does not exist must not become every room
    if not any(channel.name == "voice" for channel in turn.sdk.channels.all()):
        return Unplaced("Voice is switched off, so I cannot announce anything.")
    room, *others = slots.typed["area"].areas if "area" in slots else [""]
    if others:
        return Understood(say="I can announce in one room, or everywhere. I said nothing.")
    payload = f"{room}: {text.text}" if room else text.text
    call = ToolCall("output_send__voice", {"payload": text.text, "meta": room})
    return Understood([call], step={"message": payload, "channel": "voice"})


def _up_to_comma(said: Said, start: int, _: Turn) -> list[tuple[None, int]]:
    return [(None, end) for end in range(start + 1, len(said)) if said.words[end] == ","][:1]


def with_reason(slots: Slots, turn: Turn) -> Result:
    """The reason is passed over, if the request can do without it and moves nothing."""
    text, why = slots["text"], slots["lead"] + slots.get("why", Said())
    fresh = replace(turn, topic=Topic())
    if EN.holds(why.words, "hedge") or EN.holds(text.words, "it"):
        return None
    if any(starts_action(why[end:], turn) for _, _, end in EN.search("joint", why.words)):
        return None
    plan, other = fresh.read(text.text), fresh.read(why.text)
    if other and other.calls:
        return None
    if not plan or plan.stakes != ("answers" if slots.given else "stores") or not plan.calls:
        return None
    # "I work tomorrow, so wake me at 7" says on which day.
    timed = any(timing_end(why.words, start) > start for start in range(len(why)))
    return None if timed and plan.topic.about != "list" else plan


def agreed(slots: Slots, turn: Turn) -> Result:
    if not _waits_for_approval(turn):
        return reply(slots, turn)
    actor = turn.origin.actor
    say = _OWN_APPROVAL if actor.signed_in and actor.role.covers(Role.MEMBER) else _NO_APPROVAL
    return Understood(say=say, topic=turn.topic)


def declined(slots: Slots, turn: Turn) -> Result:
    if not _waits_for_approval(turn):
        return reply(slots, turn)
    return plan_undo()


def _waits_for_approval(turn: Turn) -> bool:
    topic = turn.topic
    opens = topic.moved and topic.change and (topic.change.locked is False or topic.change.open)
    devices = [turn.names.devices.get(id_) for id_ in topic.devices] if opens else []
    return any(d and d.guarded and d.state.get("locked", not d.state.get("open")) for d in devices)


SKILL = Skill(
    EN,
    [reply, what_to_say, say_again, announce, with_reason, agreed, declined],
    {"up_to_comma": _up_to_comma},
)
