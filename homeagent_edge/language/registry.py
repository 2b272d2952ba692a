"""The intents of the running skills, and those that plugins have added."""

import importlib
from collections.abc import Iterable, Sequence
from functools import cached_property

from homeagent_edge.contracts.language import AddedIntent

from .added import Matcher
from .skill import Skill
from .turn import Sample


class Registry:
    def __init__(self, modules: Iterable[str], added: Sequence[AddedIntent] = ()) -> None:
        self._by_module = {module: skill_in(module) for module in modules}
        self.skills = list(self._by_module.values())
        self.added = [Matcher(intent) for intent in added]

    @cached_property
    def words(self) -> set[str]:
        return set().union(*(s.words for s in self.skills), *(m.words for m in self.added))

    @cached_property
    def samples(self) -> list[Sample]:
        built_in = [
            Sample(intent.sample, module.split(".")[-2], name)
            for module, skill in self._by_module.items()
            for name, intent in skill.grammar.intents.items()
        ]
        added = [
            Sample(one.sample, one.intent.plugin, one.intent.name, sure=True, added=True)
            for one in self.added
        ]
        return [one for one in (*built_in, *added) if one.text and "{" not in one.text]

    @cached_property
    def correctable(self) -> set[str]:
        return {word for skill in self.skills for word in skill.grammar["correctable"]}


def skill_in(module: str) -> Skill:
    skill: Skill = importlib.import_module(module).SKILL
    return skill
