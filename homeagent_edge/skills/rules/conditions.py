"""Judges conditions. Each is true, false or unknown, and the opposite of unknown is unknown."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from homeagent_edge.contracts.rules import Condition, all_conditions

from .registry import Case

if TYPE_CHECKING:
    from .engine import Engine

NOW = Case()


def all_hold(verdicts: Iterable[bool | None]) -> bool | None:
    seen = set(verdicts)
    return False if False in seen else None if None in seen else True


def any_holds(verdicts: Iterable[bool | None]) -> bool | None:
    seen = set(verdicts)
    return True if True in seen else None if None in seen else False


class Conditions:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine

    def verdict(self, condition: Condition, case: Case = NOW) -> bool | None:
        kinds = self._engine.registry.conditions_in(condition)
        return all_hold(kind.holds(condition, case) for kind in kinds)

    def of_all(self, conditions: Iterable[Condition], case: Case = NOW) -> bool | None:
        return all_hold(self.verdict(one, case) for one in conditions)

    def at(self, conditions: Iterable[Condition], moment: float) -> bool | None:
        """As far as the time alone tells."""
        return self.of_all(conditions, Case(moment, only_time=True))

    def wait_for_device(self, conditions: tuple[Condition, ...], case: Case) -> bool:
        """Whether they are unknown, and only for want of a device's report."""
        return self.of_all(conditions, case) is None and not any(
            kind.depends_on in ("time", "plugin") and kind.holds(one, case) is None
            for one in all_conditions(conditions)
            for kind in self._engine.registry.conditions_in(one)
        )
