"""Running a rule: its conditions, its place in the chain of causes, and its steps in order."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from msgspec import structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.identity import NO_OPENING
from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.rules import RULES_CHANNEL, Rule, Step, all_steps, without_reminders
from homeagent_edge.contracts.timers import TimerKind, announce_ring
from homeagent_edge.sdk import Action, BusyError, HubError, Origin, Reply, Role, new_id
from homeagent_edge.text.words import sentence

from .batch import Batch, Result
from .firing import Outcome, Run
from .guards import FROM_OUTSIDE
from .program import Instruction, laid_out
from .registry import ActionType, Case, Context, Said

if TYPE_CHECKING:
    from .engine import Engine
    from .waiting import Place

KEPT_RUNS = 10


class _Prepared(NamedTuple):
    """Working these out would otherwise come before each of a rule's commands."""

    rule: Rule
    basis: object
    label: str
    from_outside: bool
    program: list[Instruction]
    only_command: ActionType | None
    """Most rules are a single command, which needs no ordering."""


class Runner:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._sdk, self._home = engine, engine.sdk, engine.home
        self.runs: dict[str, deque[Run]] = {}
        self._prepared: dict[str, _Prepared] = {}

    def forget(self, rule: Rule) -> None:
        self.runs.pop(rule.id, None)
        self._prepared.pop(rule.id, None)

    def label(self, rule: Rule) -> str:
        """As anyone may see it."""
        if rule.audience and rule.only_reminds:
            return f"a reminder of {rule.heard_by.actor.name}'s"
        definition = rule.without_reminders().definition
        if definition.when.phrase and not definition.name:
            return f"the phrase “{definition.when.phrase}”"
        return f"the rule “{definition.name or self._engine.wording.rule(definition)[:100]}”"

    def report(
        self, rule: Rule, key: str, told: Callable[[list[Step]], str], steps: list[Step]
    ) -> None:
        """Raise a notice that stays until it is seen, about steps that were not done."""
        private = all(step.is_reminder for step in all_steps(steps) if step.acts)
        audience = rule.audience if private else None
        if rule.audience and not audience:
            steps = list(without_reminders(steps))
        status = self._sdk.services.get(STATUS)
        status.report(self._sdk.name, key, told(steps), Role.MEMBER, audience)

    def cause(self, rule: Rule, chain: tuple[str, ...], asker: Origin | None = None) -> Origin:
        """A chain is the id of what began it, then the rules that followed from that."""
        prepared, key = self._prepare(rule), asker.id if asker else new_id()
        if NO_OPENING in chain and not asker:  # this rule answers for itself
            chain = tuple(link for link in chain if link != NO_OPENING)
        chain = (*(chain or (key,)), *(FROM_OUTSIDE,) * prepared.from_outside, rule.id)
        if not asker:
            actor, area = rule.maker.actor, rule.maker.area
            return Origin(actor, RULES_CHANNEL, "rule", key, "", area, prepared.label, chain)
        via = "rule" if asker.via == "direct" else asker.via
        return structs.replace(asker, via=via, label=prepared.label, chain=chain)

    def hindrance(
        self, rule: Rule, chain: tuple[str, ...], trigger: int, *, trial: bool = False
    ) -> Run | None:
        """Why it is not to run now, if so."""
        engine = self._engine
        for number, condition in enumerate(() if trial else rule.definition.only_if):
            if not (verdict := engine.conditions.verdict(condition, Case(trigger=trigger))):
                why = f"It only runs {engine.wording.condition(condition)}"
                why += ", and that was not known." if verdict is None else "."
                return self.record(rule, "skipped", note=why, condition=number)
        if rule.definition.skip_while_waiting and not trial and engine.waiting.has(rule):
            return self.record(rule, "skipped", note="An earlier run was still waiting.")
        return engine.loops.cut(rule, chain)

    async def run(self, context: Context, place: "Place | None" = None) -> Run:
        """Up to its end or its next wait. `place` is where an earlier stretch was waiting."""
        rule = context.rule
        if not (prepared := self._prepared.get(rule.id)) or prepared.rule is not rule:
            prepared = self._prepare(rule)
        if kind := prepared.only_command:
            results = [result := await self.attempt(kind, rule.definition.then[0], context)]
            if isinstance(result, Action) and result.status != "failed":
                return self.record(rule, "ran", (result,), trial=context.trial)
        else:
            results = await self._follow(prepared.program, context, place)
        actions = tuple(result for result in results if isinstance(result, Action))
        problems = [result for result in results if type(result) is str]
        fine = not problems and all(action.status != "failed" for action in actions)
        said = [result for result in results if isinstance(result, Said)]
        note = " ".join(filter(None, (*said, *problems)))
        # Runs are for all members to read.
        private = note and (rule.audience or any(step.prompt for step in rule.definition.steps))
        kept = " ".join(problems) if private else note
        run = self.record(rule, "ran" if fine else "problem", actions, kept, context.trial)
        return structs.replace(run, note=note)

    async def _follow(
        self, program: list[Instruction], context: Context, place: "Place | None"
    ) -> list[Result]:
        engine, batch = self._engine, Batch(self._engine, context)
        place = place or engine.waiting.beginning(context)
        wanted = context.firing.steps if context.firing else None
        at, overdue = place.next, []
        while at < len(program):
            step, top, otherwise, end = program[at]
            at += 1
            if not step or (wanted and top not in wanted):
                at = end or at
            elif step.acts and place.overdue:
                overdue.append(step)
            elif step.acts:
                await batch.start(step)
            elif step.stop:
                engine.waiting.stop(context.rule)
                break
            elif step.if_:
                if not all(one.trigger for one in step.if_):
                    await batch.settle()
                await engine.plugin_conditions.ask(step.if_)
                verdict = engine.conditions.of_all(step.if_, Case(trigger=context.trigger))
                at = at if verdict else end if verdict is None else otherwise
                if verdict is None:
                    batch.results.append(self._undecided(step, context))
            elif (note := await engine.waiting.begin(context, place, at, step, batch)) is not None:
                batch.results.append(Said(note))
                break
        await batch.finish()
        if overdue:
            batch.results.append(await engine.missed.after_wait(context, overdue, place.due))
        return batch.results

    def _undecided(self, step: Step, context: Context) -> str:
        state = self._engine.wording.state(step.if_)
        error = HubError(f"I did not know whether {state}, so I left out what depends on that")
        matters = any(inner.shuts(self._home) for inner in all_steps([step]))
        return self.failed(context, error, quietly=not matters)

    async def attempt(self, kind: ActionType, step: Step, context: Context) -> Result:
        try:
            return await kind.run(step, context)
        except HubError as error:
            return self.failed(context, error, quietly=isinstance(error, BusyError))

    def failed(self, context: Context, error: HubError, *, quietly: bool = False) -> str:
        if context.firing and not quietly:
            text = sentence(f"{self.label(context.rule)} could not do all that it should: {error}")
            self._sdk.services.get(STATUS).report(self._sdk.name, f"failed {context.rule.id}", text)
        return sentence(str(error))

    def record(
        self,
        rule: Rule,
        outcome: Outcome,
        actions: tuple[Action, ...] = (),
        note: str = "",
        trial: bool = False,
        condition: int | None = None,
    ) -> Run:
        run = Run(self._sdk.clock.time(), outcome, actions, note, trial, condition)
        if rule.id in self.runs:  # it may have been deleted meanwhile
            self.runs[rule.id].appendleft(run)
        self._sdk.events.publish("rule_ran", {"rule": rule.id, "outcome": outcome})
        return run

    def towards_maker(self, rule: Rule, cause: Origin) -> Origin:
        to = rule.heard_by
        heard = structs.replace(cause, id=new_id(), actor=to.actor, area=to.area)
        return structs.replace(heard, channel=to.channel, conversation=to.conversation or "default")

    async def tell_maker(
        self, rule: Rule, text: str, cause: Origin, *, missed: bool = False
    ) -> None:
        to, agent = self.towards_maker(rule, cause), self._sdk.services.get(AGENT)
        if rings_as := rule.rings_as:
            kind: TimerKind = "timer" if rings_as == "alarm" else rings_as
            announce_ring(self._sdk.events.publish, rule.id, kind, text, to, missed=missed)
        if rule.audience:
            agent.keep_private(to)
        await agent.deliver(Reply(text, to.conversation, to.id, "local", (), follow_up=True), to)

    def _prepare(self, rule: Rule) -> _Prepared:
        engine, known = self._engine, self._prepared.get(rule.id)
        basis = self._home.revision, engine.wording.fahrenheit
        if not known or known.rule is not rule or known.basis != basis:
            first, *others = steps = rule.definition.then
            only = engine.registry.action(first) if first.device and not others else None
            outside = engine.guards.is_from_outside(rule.definition)
            known = _Prepared(rule, basis, self.label(rule), outside, laid_out(steps), only)
            if rule.id in self.runs:
                self._prepared[rule.id] = known
        return known
