"""Phrases of the household's own: teaching them, saying them, and offering to keep one."""

from collections.abc import Sequence

from msgspec.structs import replace

from homeagent_edge.contracts.rules import RULES
from homeagent_edge.sdk import Action, Role

from ..commands import is_asking, read_commands, read_undo
from ..english import saying
from ..replies import is_yes
from ..turn import Result, Topic, Turn, Understood
from .actions import Step, parse_acts, settle, starts_action
from .asking import call, confirm, is_off
from .grammar import grammar
from .said import Said, request, written
from .scenes import scene_named

_MAX_PHRASE = 8
_PLAIN_TOOLS = frozenset({"device_set", "device_find", "tool_load"})
_RELATIVE = ("barrier", "size", "again", "also", "number", "except")


def read_learned(turn: Turn) -> Result:
    """A phrase or a scene. These come before the built-in meanings."""
    rules, said = turn.sdk.services.find(RULES), request(turn)
    asking = is_asking(turn.phrases)
    spoken = written(turn.text).after("waking").trimmed("thanks")
    for text in dict.fromkeys((turn.text, spoken.text, said.text)):
        phrase = rules.phrase(text) if rules else None
        if phrase and (not asking or grammar().find("question", said.words)):
            return call("rule_run", {"phrase": phrase.text})
    scene = None if asking else scene_named(said, turn)
    return call("scene_activate", {"name": scene.name}) if scene else None


def read_lesson(turn: Turn) -> Result:
    said = written(turn.text).after("waking").trimmed("thanks")
    ways = [*grammar().match("lesson", said)] or [*grammar().match("lesson", request(turn))]
    # A comma or a closing quotation mark shows where the phrase ends; failing that, a verb does.
    marked = [slots for slots in ways if _ends_plainly(slots["phrase"])]
    for slots in marked or ways:
        phrase, actions = slots["phrase"], slots["actions"].after("then")
        if len(phrase) > _MAX_PHRASE or not (marked or starts_action(actions, turn)):
            continue
        acts = parse_acts(actions, turn)
        if not acts or not all(a.timing.only("length") and a.step != {"message": ""} for a in acts):
            continue
        if not turn.sdk.services.find(RULES):
            return is_off("rules")
        if _is_reserved(phrase, turn):
            return Understood(say=f"“{phrase.text}” already has a meaning. Choose another phrase.")

        def save(steps: list[list[Step]], _: Turn, phrase: str = phrase.text) -> Result:
            then = [
                step | {"for_seconds": act.timing.length} if act.timing.length else step
                for act, each in zip(acts or (), steps, strict=True)  # noqa: B023
                for step in each
            ]
            return call("rule_save", {"when": {"phrase": phrase}, "then": then}, "rule")

        return settle(acts, turn, save)
    return None


def _ends_plainly(phrase: Said) -> bool:
    return bool(phrase.words) and phrase.sources[-1][1][-1] in ",:;\"'”\u2019"


def _is_reserved(phrase: Said, turn: Turn) -> bool:
    """Saying "undo", "yes" or "stop" must always do what it says."""
    spoken = saying(phrase.text, turn)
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
    if turn.sdk.services.find(RULES) is None or not (actions and plain):
        return None
    if not turn.origin.actor.role.covers(Role.MEMBER) or not 0 < len(said) <= _MAX_PHRASE:
        return None
    relative = any(
        p.has(*_RELATIVE) and p.roles.get("barrier") != "time" and not p.has("name")
        for p in turn.phrases
    )
    if relative or is_asking(turn.phrases) or grammar().holds(said.words, "leaning"):
        return None
    if _is_reserved(said, turn) or read_commands(replace(turn, topic=Topic())):
        return None
    then = [{"device": action.device, "set": action.set} for action in actions]
    plan = call("rule_save", {"when": {"phrase": said.text}, "then": then}, "rule")
    return confirm(f"Shall I do the same whenever you say “{said.text}”?", plan)
