"""Phrases of the household's own: teaching them, saying them, and offering to keep one."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from homeagent_edge.contracts.rules import RULES
from homeagent_edge.language.asking import call, confirm
from homeagent_edge.language.devices.commands import is_asking, read_commands, read_undo
from homeagent_edge.language.devices.replies import is_yes
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import Act, Step, parse_acts, settle, starts_action
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.sdk import Action, Role

from .flow import flattened, nested, parse_steps
from .grammar import EN

_MAX_PHRASE = 8
_PLAIN_TOOLS = frozenset({"device_set", "device_find", "tool_load"})
_RELATIVE = ("barrier", "size", "again", "also", "number", "except")


def phrase(_: Slots, turn: Turn) -> Result:
    rules, said = turn.sdk.services.get(RULES), request(turn)
    asking = is_asking(turn.phrases)
    spoken = written(turn.text).after(EN["waking"]).trimmed(EN["thanks"])
    for text in dict.fromkeys((turn.text, spoken.text, said.text)):
        found = rules.phrase(text)
        if found and (not asking or EN.find("question", said.words)):
            return call("rule_run", {"phrase": found.text})
    return None


def lesson(_: Slots, turn: Turn) -> Result:
    """The phrase may itself start with a courtesy, so it is read from all that was said."""
    said = written(turn.text).after(EN["waking"]).trimmed(EN["thanks"])
    ways = [*EN.match("lesson", said)] or [*EN.match("lesson", request(turn))]
    # A comma or a closing quotation mark shows where the phrase ends; failing that, a verb does.
    marked = [s for s in ways if _ends_plainly(s["phrase"]) and s["actions"].words[:1] != ("and",)]
    for slots in marked or ways:
        phrase, actions = slots["phrase"], slots["actions"].after(EN["then"])
        if len(phrase) > _MAX_PHRASE or phrase.words[-1:] == ("and",):
            continue
        if not (marked or starts_action(actions, turn)):
            continue
        branches = EN.holds(actions.words, "flow")
        acts = (parse_steps(actions, turn) if branches else None) or parse_acts(actions, turn)
        if not acts or not all(a.timing.only("length") and a.step != {"message": ""} for a in acts):
            continue
        if _is_reserved(phrase, turn):
            return Understood(say=f"“{phrase.text}” already has a meaning. Choose another phrase.")
        return settle(acts, turn, partial(_save, phrase.text, acts))
    return None


def _save(phrase: str, acts: list[Act], steps: list[list[Step]], _: Turn) -> Result:
    then = nested(flattened(acts, steps))
    return call("rule_save", {"when": {"phrase": phrase}, "then": then}, "rule") if then else None


def _ends_plainly(phrase: Said) -> bool:
    return bool(phrase.words) and phrase.sources[-1][1][-1] in ",:;\"'”\u2019"


def _is_reserved(phrase: Said, turn: Turn) -> bool:
    """Saying "undo", "yes" or "stop" must always do what it says."""
    spoken = turn.saying(phrase.text)
    if read_undo(spoken) or is_yes(spoken.phrases):
        return True
    return all(p.has("never_mind") or p.roles.get("verb") == "stop" for p in spoken.phrases)


def offer_to_keep(turn: Turn, tools: Sequence[str], actions: Sequence[Action]) -> Understood | None:
    """Only for a short phrase that will mean the same next time, and that only moved devices."""
    said, devices = request(turn), turn.names.devices
    # A call that left no action was refused, so the phrase was only done in part.
    plain = _PLAIN_TOOLS.issuperset(tools) and tools.count("device_set") == len(actions)
    plain = plain and all(
        action.status == "confirmed"
        and action.device in devices
        and not devices[action.device].guarded
        for action in actions
    )
    if not (actions and plain):
        return None
    if not turn.origin.actor.role.covers(Role.MEMBER) or not 0 < len(said) <= _MAX_PHRASE:
        return None
    relative = any(
        p.has(*_RELATIVE) and p.roles.get("barrier") != "time" and not p.has("name")
        for p in turn.phrases
    )
    if relative or is_asking(turn.phrases) or EN.holds(said.words, "leaning"):
        return None
    if _is_reserved(said, turn) or read_commands(replace(turn, topic=Topic())):
        return None
    then = [{"device": action.device, "set": action.set} for action in actions]
    plan = call("rule_save", {"when": {"phrase": said.text}, "then": then}, "rule")
    return confirm(f"Shall I do the same whenever you say “{said.text}”?", plan)
