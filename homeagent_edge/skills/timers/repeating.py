"""Alarms and reminders that repeat. They are rules, but people ask for them as they do timers."""

from homeagent_edge.contracts.rules import RULES, Rule
from homeagent_edge.sdk import Origin, Sdk

from .matching import Which, words_of

_READ_OUT = 5


def _is_for(rule: Rule, origin: Origin) -> bool:
    """A shared speaker cannot tell who asks, so it tells of everyone's alarms."""
    hearer, asker = rule.heard_by.actor, origin.actor
    aloud = rule.rings_as == "alarm" and not asker.signed_in
    return aloud or hearer.id == asker.id or not hearer.signed_in


class Repeating:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk

    def _matching(self, which: Which, origin: Origin) -> list[str]:
        rules = self._sdk.services.find(RULES)
        narrowed = which.id or which.seconds or which.device or which.area
        if not rules or narrowed or not (which.kind or which.name):
            return []
        # "My alarm" is asked for as a timer, since it may have been set by its length.
        kinds = {None: ("alarm", "reminder"), "timer": ("alarm",)}.get(which.kind, (which.kind,))
        found = [
            rules.describe(rule) + " It is paused." * rule.definition.paused
            for rule in rules.visible_to(origin.actor)
            if rule.rings_as in kinds and _is_for(rule, origin)
        ]
        return [text for text in found if words_of(which.name) <= words_of(text)]

    def told(self, which: Which, origin: Origin, lead: str) -> str:
        if not (found := self._matching(which, origin)):
            return ""
        rules = "a rule" if len(found) == 1 else f"{len(found)} rules"
        return f"{lead}, as {rules}: {' '.join(found[:_READ_OUT])}"
