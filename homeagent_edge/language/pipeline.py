"""The way of an English sentence, from the surest sort of reading to the least sure."""

import inspect
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from homeagent_edge.contracts.language import AddedIntent, Plan, SkillModule, Unplaced

from .devices.commands import read_commands, read_refusal, read_undo
from .devices.corrections import read_correction, read_second_thought
from .devices.questions import read_question
from .devices.replies import read_reply
from .turn import MAX_CHARS, MAX_WORDS, Outcome, Sample, Turn
from .unplaced import describe_unplaced
from .words import split

if TYPE_CHECKING:
    from .registry import Registry

_DEVICE_GRAMMAR = (read_refusal, read_commands, read_correction, read_question, read_second_thought)


class Pipeline:
    def __init__(self, modules: Sequence[SkillModule], added: Sequence[AddedIntent] = ()) -> None:
        self.modules, self.added = modules, added

    @cached_property
    def registry(self) -> "Registry":
        """Loaded by the first sentence that the device grammar leaves."""
        from .registry import Registry

        return Registry(self.modules, self.added)

    @property
    def words(self) -> set[str]:
        return self.registry.words

    @property
    def correctable(self) -> set[str]:
        return self.registry.correctable

    @property
    def samples(self) -> list[Sample]:
        return self.registry.samples

    @property
    def has_own_names(self) -> bool:
        return any(module.has_own_names and module.has_own_names() for module in self.modules)

    async def understand(self, turn: Turn) -> Plan | Unplaced:
        """The best plan, or else the first reason why there is none."""
        text = turn.text
        if len(text) > MAX_CHARS or (len(text) > MAX_WORDS and len(split(text)) > MAX_WORDS):
            start = describe_unplaced(turn.phrases)
            say = "That is too long for me to follow, so I changed nothing."
            return Unplaced(say, start.state_question, start.command)
        unplaced = None
        for outcome in self._outcomes(turn):
            if outcome is None:
                continue
            result = await outcome if inspect.isawaitable(outcome) else outcome
            if isinstance(result, Plan):
                return result
            unplaced = unplaced or result
        return unplaced or describe_unplaced(turn.phrases, self.words)

    def read_part(self, turn: Turn) -> Plan | None:
        return next((one for one in self._outcomes(turn) if isinstance(one, Plan)), None)

    def read_own_name(self, turn: Turn) -> Plan | None:
        named = [m for m in self.modules if m.has_own_names and m.has_own_names()]
        outcomes = self.registry.by_own_name(named, turn) if named else ()
        return next((one for one in outcomes if isinstance(one, Plan)), None)

    def _outcomes(self, turn: Turn) -> Iterator[Outcome]:
        if not turn.depth:
            yield read_reply(turn)
        yield read_undo(turn)
        yield self.read_own_name(turn)
        # It accounts for every word, so no other reading can be better.
        for read in _DEVICE_GRAMMAR:
            yield read(turn)
        yield from self.registry.outcomes(turn)
