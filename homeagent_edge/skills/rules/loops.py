"""Finds rules that set themselves off."""

from typing import TYPE_CHECKING

from homeagent_edge.contracts.identity import NO_OPENING
from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.rules import Rule
from homeagent_edge.sdk import Role
from homeagent_edge.text.words import sentence

from .firing import Run
from .guards import FROM_OUTSIDE

if TYPE_CHECKING:
    from .engine import Engine

MAX_WAYS = 8
"""Rules that all set each other off multiply long before any finds itself in its own chain. So
one cause may reach a rule by only so many different chains."""
MAX_ECHOES, ECHO_SECONDS = 50, 1
_KEPT_CAUSES = 200


class Loops:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._sdk = engine, engine.sdk
        self._ways: dict[str, dict[str, set[tuple[str, ...]]]] = {}
        """By first cause and then by rule, the chains that have reached it."""
        self._streaks: dict[str, tuple[int, float]] = {}

    def cut(self, rule: Rule, chain: tuple[str, ...]) -> Run | None:
        if rule.id in chain:
            after = chain[chain.index(rule.id) + 1 :]
            others = sum(link not in (FROM_OUTSIDE, NO_OPENING) for link in after)
            way = f" by way of {others} other rule{'s' * (others > 1)}" if others else ""
            return self._warn(rule, f"set itself off{way}, so I stopped the loop there")
        if chain and self._multiplies(rule, chain):
            note = "Other rules kept setting it off for one cause."
            return self._engine.runner.record(rule, "loop", note=note)
        return None

    def echoes(self, rule: Rule) -> bool:
        """A message or an event has no chain, so only an unbroken streak of runs shows a loop."""
        now, runs = self._sdk.clock.monotonic(), self._engine.runner.runs.get(rule.id)
        count, last = self._streaks.get(rule.id, (0, now))
        idle = bool(runs and runs[0].outcome == "skipped")
        count = count + 1 if now - last < ECHO_SECONDS and not idle else 1
        self._streaks[rule.id] = count, now
        if count == MAX_ECHOES + 1:
            self._warn(
                rule, f"was set off {MAX_ECHOES} times in a row, so it rests until that stops"
            )
        return count > MAX_ECHOES

    def forget(self, rule: Rule) -> None:
        self._streaks.pop(rule.id, None)
        self._sdk.status.clear(f"loop {rule.id}")

    def _multiplies(self, rule: Rule, chain: tuple[str, ...]) -> bool:
        ways = self._ways.setdefault(chain[0], {}).setdefault(rule.id, set())
        if len(self._ways) > _KEPT_CAUSES:
            del self._ways[next(iter(self._ways))]
        if len(ways) < MAX_WAYS:
            ways.add(chain)
        return chain not in ways

    def _warn(self, rule: Rule, what: str) -> Run:
        text = sentence(f"{self._engine.runner.label(rule)} {what}")
        advice = f"{text} Change or delete it."
        self._sdk.services.get(STATUS).warn(self._sdk.name, f"loop {rule.id}", advice, Role.MEMBER)
        return self._engine.runner.record(rule, "loop", note=text)
