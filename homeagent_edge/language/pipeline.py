"""The way of an English sentence, from the surest sort of reading to the least sure."""

import inspect
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from homeagent_edge.contracts.language import AddedIntent, Plan, SkillModule, Unplaced
from homeagent_edge.support.imports import import_in_thread

from .devices.commands import read_commands, read_refusal, read_undo
from .devices.corrections import read_correction, read_second_thought
from .devices.questions import read_question
from .devices.replies import read_reply
from .turn import MAX_CHARS, MAX_WORDS, Outcome, Result, Turn
from .unplaced import describe_unplaced
from .words import split

if TYPE_CHECKING:
    from .registry import Registry

_DEVICE_GRAMMAR = (read_refusal, read_commands, read_correction, read_question, read_second_thought)
OWN_SKILLS = [f"{__package__}.{part}.intents" for part in ("conversation", "devices", "joins")]
_RANKING = f"{__package__}.ranking"


class Pipeline:
    """The skills are loaded by the first sentence that the device grammar leaves."""

    def __init__(self, modules: Sequence[SkillModule], added: Sequence[AddedIntent] = ()) -> None:
        self.modules, self.added = modules, added
        # In an order that does not depend on which plugin started first.
        self._skills = [*sorted(module.name for module in modules), *OWN_SKILLS]

    @cached_property
    def registry(self) -> "Registry":
        from .registry import Registry

        return Registry(self._skills, self.added)

    async def load(self) -> None:
        await import_in_thread(_RANKING, *self._skills)

    async def understand(self, turn: Turn) -> Plan | Unplaced:
        """The best plan, or else the first reason why there is none."""
        text = turn.text
        if len(text) > MAX_CHARS or (len(text) > MAX_WORDS and len(split(text)) > MAX_WORDS):
            start = describe_unplaced(turn.phrases)
            say = "That is too long for me to follow, so I changed nothing."
            return Unplaced(say, start.state_question, start.command)
        if named := self._with_own_names():
            await import_in_thread(_RANKING, *named)
        result = await _best(self._surest(turn))
        if isinstance(result, Plan):
            return result
        await self.load()
        other = await _best(self._by_skills(turn))
        if isinstance(other, Plan):
            return other
        return result or other or describe_unplaced(turn.phrases, self.registry.words)

    def read_part(self, turn: Turn) -> Plan | None:
        return _first_plan(self._surest(turn)) or _first_plan(self._by_skills(turn))

    def read_own_name(self, turn: Turn) -> Plan | None:
        if not (named := self._with_own_names()):
            return None
        from .ranking import by_own_name

        return _first_plan(by_own_name(named, turn))

    def _with_own_names(self) -> list[str]:
        return sorted(one.name for one in self.modules if one.has_own_names and one.has_own_names())

    def _surest(self, turn: Turn) -> Iterator[Outcome]:
        """These account for every word, so no skill's reading can be better."""
        if not turn.depth:
            yield read_reply(turn)
        yield read_undo(turn)
        yield self.read_own_name(turn)
        for read in _DEVICE_GRAMMAR:
            yield read(turn)

    def _by_skills(self, turn: Turn) -> Iterator[Outcome]:
        from .ranking import outcomes

        return outcomes(self.registry, turn)


async def _best(outcomes: Iterator[Outcome]) -> Result:
    unplaced = None
    for outcome in filter(None, outcomes):
        result = await outcome if inspect.isawaitable(outcome) else outcome
        if isinstance(result, Plan):
            return result
        unplaced = unplaced or result
    return unplaced


def _first_plan(outcomes: Iterator[Outcome]) -> Plan | None:
    return next((one for one in outcomes if isinstance(one, Plan)), None)
