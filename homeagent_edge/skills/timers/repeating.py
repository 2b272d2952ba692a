"""Alarms and reminders that repeat. They are rules, but people ask for them as they do timers."""

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.rules import RULES, Rule
from homeagent_edge.sdk import Origin, Sdk
from homeagent_edge.text.words import sentence

from .matching import Which, words_of
from .wording import MAX_READ_OUT, Wording, name_of


def _is_for(rule: Rule, origin: Origin) -> bool:
    """A shared speaker cannot tell who asks, so it tells of everyone's alarms."""
    hearer, asker = rule.heard_by.actor, origin.actor
    aloud = rule.rings_as == "alarm" and not asker.signed_in
    return aloud or hearer.id == asker.id or not hearer.signed_in


class Repeating:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._wording = sdk, Wording(sdk.clock, sdk.services.get(HOME))

    def visible_to(self, origin: Origin) -> list[Rule]:
        rules = self._sdk.services.find(RULES)
        visible = rules.visible_to(origin.actor) if rules else ()
        return [rule for rule in visible if rule.rings_as and _is_for(rule, origin)]

    def matching(self, which: Which, origin: Origin) -> list[Rule]:
        if ids := which.ids or (which.id,) * bool(which.id):
            return [rule for rule in self.visible_to(origin) if rule.id in ids]
        if which.seconds or which.device or which.area or not (which.kind or which.name):
            return []
        # "My alarm" may be asked for as a timer, since it may have been set by its length.
        kinds = {None: ("alarm", "reminder"), "timer": ("alarm",)}.get(which.kind, (which.kind,))
        return [
            rule
            for rule in self.visible_to(origin)
            if rule.rings_as in kinds and words_of(which.name) <= words_of(name_of(rule))
        ]

    def told(self, which: Which, origin: Origin) -> str:
        found = self.matching(which, origin)[:MAX_READ_OUT]
        return " ".join(sentence(self.title(rule, whole=True)) for rule in found)

    def title(self, rule: Rule, *, whole: bool = False) -> str:
        times = self._sdk.services.get(RULES).describe_when(rule)
        return self._wording.repeating(rule, times, whole=whole)
