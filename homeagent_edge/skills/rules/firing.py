"""Why a rule runs, and what came of it."""

from typing import Any, Literal

from msgspec import Struct

from homeagent_edge.contracts.rules import Rule
from homeagent_edge.sdk import Action

Outcome = Literal["ran", "problem", "skipped", "loop", "missed"]


class Run(Struct, frozen=True, omit_defaults=True):
    time: float
    outcome: Outcome
    actions: tuple[Action, ...] = ()
    note: str = ""
    """What it said, or what went wrong."""
    trial: bool = False
    condition: int | None = None
    """The place in `only_if`, from 0, of the condition that stopped it."""


class Firing(Struct, frozen=True):
    """Why a rule runs by itself."""

    chain: tuple[str, ...] = ()
    held: int | None = None
    """The number of its trigger, if that is a state which can go on holding."""
    late: bool = False
    value: Any = None
    """The reading or the payload that set it off."""
    first: bool = False
    """That reading may be old news, so a watch only tells of it."""
    steps: tuple[int, ...] | None = None
    """Set once it has waited for its conditions and they held: the steps that are still wanted."""
    trigger: int = 0
    """Its place among the rule's triggers, from 0."""
    device: str = ""
    lasts: float = 0
    """The seconds until the trigger's `until`."""

    def key(self, rule: Rule) -> str:
        """For `Rules.still_wants`. A rule that is used up has no more say."""
        held = "" if self.held is None else f"{self.held}/{self.device}"
        return "" if rule.definition.once else f"{rule.id} {rule.since} {held}"

    def holds(self, rule: Rule) -> bool:
        return self.held is not None and not rule.definition.once
