"""The time of day, greetings, thanks, "leave it alone" and "what can you do?"."""

from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.sdk import Role, ToolCall

from ..commands import is_asking
from ..targets import parse_targets
from ..turn import Result, Turn, Understood
from ..unplaced import UNCHANGED
from .grammar import grammar
from .said import request, written

_REPLIES = {
    "help": (
        "I can switch and dim things (“turn off the lights”), answer questions (“which windows are"
        " open?”), keep time (“set a timer for ten minutes”), follow rules (“when the door opens,"
        " turn on the light”), keep lists (“add milk to the shopping list”) and remember things"
        " (“remember the key is in the shed”). Say “undo” to take something back."
    ),
    "hello": "Hello. Ask “what can you do?” for some ideas.",
    "thanked": "You're welcome.",
    "goodnight": (
        "Good night. I changed nothing, but you can teach me:"
        " “when I say goodnight, turn off all the lights”."
    ),
    "agreed": "There is nothing to confirm.",
    "declined": "OK, I changed nothing. Say “undo” to take something back.",
    "noted": "OK.",
}
_ON_THE_PAGE = {
    "how_to_add_device": "An owner can do that on the hub's page, with “Add a device”.",
    "how_to_add_person": "An owner can do that on the hub's page, under System, then People.",
    "how_to_rename": "An owner can rename a device on the hub's page, by tapping its tile.",
}
_NO_APPROVAL = (
    "Words alone cannot approve that. Someone who is signed in must tap Approve, or ask again with"
    " the PIN."
)
_OWN_APPROVAL = "Words alone cannot approve that: choose Approve on the request."


def read_clock(turn: Turn) -> Result:
    if grammar().first("clock", request(turn)) is None:
        return None
    now = turn.sdk.clock.local()
    return Understood(say=f"It is {now:%H:%M} on {now:%A}, {now.day} {now:%B}.")


def read_left_alone(turn: Turn) -> Result:
    """ "Keep the fan on" may ask for more than that, so a model still gets it."""
    for frame in () if is_asking(turn.phrases) else ("left_alone", "left_as"):
        for slots in grammar().match(frame, request(turn)):
            if parse_targets(slots["what"].phrases(turn.names)):
                return Understood(say=UNCHANGED) if frame == "left_alone" else Unplaced(UNCHANGED)
    return None


def read_small_talk(turn: Turn) -> Result:
    """A model, if there is one, still gets the sentence."""
    for said in (request(turn), written(turn.text).trimmed()):
        if (found := grammar().find("small_talk", said.words)) and found[1] == len(said):
            return Unplaced(_REPLIES[found[0]], answered=True)
    fits = (say for frame, say in _ON_THE_PAGE.items() if grammar().first(frame, request(turn)))
    return next((Unplaced(say, answered=True) for say in fits), None)


def read_stray_answer(turn: Turn) -> Result:
    """ "Yes" or "cancel", straight after asking for something that waits for approval."""
    topic, said = turn.topic, request(turn)
    opens = topic.moved and topic.change and (topic.change.locked is False or topic.change.open)
    devices = [turn.names.devices.get(id_) for id_ in topic.devices] if opens else []
    waits = any(d and d.guarded and d.state.get("locked", not d.state.get("open")) for d in devices)
    found = grammar().find("small_talk", said.words) if waits else None
    if not found or found[1] < len(said):
        return None
    if found[0] == "declined":
        return Understood([ToolCall("device_undo", {})], needs_context=True)
    actor = turn.origin.actor
    say = _OWN_APPROVAL if actor.signed_in and actor.role.covers(Role.MEMBER) else _NO_APPROVAL
    return Understood(say=say, topic=topic) if found[0] == "agreed" else None
