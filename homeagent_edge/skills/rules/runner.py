"""Running a rule: its conditions, its place in the chain of causes, and its steps."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

from msgspec import Struct, structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import SETTINGS, STATUS
from homeagent_edge.contracts.rules import HIDDEN, RULES_CHANNEL, Rule, Step
from homeagent_edge.contracts.timers import TIMERS, Command, TimerKind, announce_ring
from homeagent_edge.contracts.units import in_fahrenheit
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import (
    Action,
    BusyError,
    DeniedError,
    HubError,
    Message,
    Origin,
    Reply,
    Role,
    Sdk,
    new_id,
)
from homeagent_edge.text.words import sentence

from .adjusting import Adjuster
from .conditions import Conditions
from .resending import Resender, Unsent
from .validation import outcomes, scene_called, toggled
from .wording import Wording

KEPT_RUNS = 10
MAX_WAYS = 8
"""Rules that all set each other off multiply long before any finds itself in its own chain. So
one cause may reach a rule by only so many different chains."""
_KEPT_CAUSES = 200

Outcome = Literal["ran", "problem", "skipped", "loop", "missed"]


class Run(Struct, frozen=True, omit_defaults=True):
    time: float
    outcome: Outcome
    actions: tuple[Action, ...] = ()
    note: str = ""
    """What it said, or what went wrong."""
    trial: bool = False


class Firing(Struct, frozen=True):
    """Why a rule runs by itself."""

    chain: tuple[str, ...] = ()
    held: int | None = None
    """The number of its trigger, if that is a state which can go on holding."""
    late: bool = False
    value: Any = None
    """The reading that set it off."""
    first: bool = False
    """That reading may be old news, so a watch only tells of it."""
    steps: tuple[int, ...] | None = None
    """Set once it has waited for its conditions and they held: the steps that are still wanted."""

    def key(self, rule: Rule) -> str:
        """For `Rules.still_wants`. A rule that is used up has no more say."""
        held = "" if self.held is None else self.held
        return "" if rule.definition.once else f"{rule.id} {rule.since} {held}"

    def holds(self, rule: Rule) -> bool:
        return self.held is not None and not rule.definition.once


class SentMessage(str):
    """What a step has to say, as opposed to what went wrong with it."""


class Runner:
    def __init__(
        self, sdk: Sdk, conditions: Conditions, wording: Wording, resender: Resender
    ) -> None:
        self._resender = resender
        self._sdk, self._conditions, self._wording = sdk, conditions, wording
        self._home, self._timers = sdk.services.get(HOME), sdk.services.get(TIMERS)
        self._adjuster = Adjuster(sdk)
        self.runs: dict[str, deque[Run]] = {}
        self._ways: dict[str, dict[str, set[tuple[str, ...]]]] = {}
        """By first cause and then by rule, the chains that have reached it."""
        self._asking: set[tuple[str, str]] = set()
        self._settings = sdk.services.get(SETTINGS)
        self._labels: dict[str, tuple[object, str]] = {}

    def forget(self, rule: Rule) -> None:
        self.runs.pop(rule.id, None)
        self._labels.pop(rule.id, None)

    def label(self, rule: Rule) -> str:
        """As anyone may see it."""
        if rule.audience and rule.only_reminds:
            return f"a reminder of {rule.heard_by.actor.name}'s"
        definition = rule.without_reminders().definition
        if definition.when.phrase and not definition.name:
            return f"the phrase “{definition.when.phrase}”"
        return f"the rule “{definition.name or self._wording.rule(definition)[:100]}”"

    def report(
        self, rule: Rule, key: str, told: Callable[[list[Step]], str], steps: list[Step]
    ) -> None:
        """Raise a notice that stays until it is seen, about steps that were not done."""
        audience = rule.audience if all(step.is_reminder for step in steps) else None
        if rule.audience and not audience:
            steps = [Step(message=HIDDEN) if step.is_reminder else step for step in steps]
        status = self._sdk.services.get(STATUS)
        status.report(self._sdk.name, key, told(steps), Role.MEMBER, audience)

    def cause(self, rule: Rule, chain: tuple[str, ...], asker: Origin | None = None) -> Origin:
        """A chain is the id of what began it, then the rules that followed from that."""
        origin = asker or Origin(rule.maker.actor, RULES_CHANNEL, "rule", area=rule.maker.area)
        return structs.replace(
            origin,
            via="rule" if origin.via == "direct" else origin.via,
            label=self._known_label(rule),
            chain=(*(chain or (origin.id,)), rule.id),
        )

    def hindrance(self, rule: Rule, chain: tuple[str, ...], *, trial: bool = False) -> Run | None:
        """Why it is not to run now, if so."""
        if not trial:
            for condition in rule.definition.only_if:
                if not self._conditions.holds(condition):
                    why = f"It only runs {self._wording.condition(condition)}."
                    return self.record(rule, "skipped", note=why)
        if chain and (rule.id in chain or self._multiplies(rule, chain)):
            return self._cut_loop(rule, chain)
        return None

    async def run(
        self, rule: Rule, cause: Origin, firing: Firing | None, *, trial: bool = False
    ) -> Run:
        """With no `firing` someone has asked for it, and hears what it has to say in the reply."""
        work: list[Awaitable[Action | str]] = []
        problems = []
        wanted = firing.steps if firing else None
        for step in (s for n, s in enumerate(rule.definition.then) if not wanted or n in wanted):
            try:
                work += [self._attempt(rule, one, cause, firing) for one in self.expanded(step)]
            except HubError as error:
                problems.append(self._failed(rule, error, firing))
        results = [await work[0]] if len(work) == 1 else await asyncio.gather(*work)
        actions = tuple(result for result in results if isinstance(result, Action))
        problems += [result for result in results if type(result) is str]
        said = [str(result) for result in results if isinstance(result, SentMessage)]
        fine = not problems and all(action.status != "failed" for action in actions)
        note = " ".join(filter(None, (*said, *problems)))
        kept = " ".join(problems) if rule.audience else note  # runs are for all members to read
        run = self.record(rule, "ran" if fine else "problem", actions, kept, trial)
        return structs.replace(run, note=note)

    def expanded(self, step: Step) -> list[Step]:
        if not step.scene:
            return [step]
        return [Step(one.device, one.set) for one in scene_called(self._sdk, step.scene).commands]

    def record(
        self,
        rule: Rule,
        outcome: Outcome,
        actions: tuple[Action, ...] = (),
        note: str = "",
        trial: bool = False,
    ) -> Run:
        run = Run(self._sdk.clock.time(), outcome, actions, note, trial)
        if rule.id in self.runs:  # it may have been deleted meanwhile
            self.runs[rule.id].appendleft(run)
        self._sdk.events.publish("rule_ran", {"rule": rule.id, "outcome": outcome})
        return run

    async def _attempt(
        self, rule: Rule, step: Step, cause: Origin, firing: Firing | None
    ) -> Action | str:
        try:
            if step.device:
                return await self._command(rule, step, cause, firing)
            if step.channel:
                return await self._send(rule, step, cause, firing)
            text = await self._ask(rule, step, cause) if step.prompt else step.message
            if not firing:
                return SentMessage(sentence(text) if may_see(cause.actor, rule.audience) else "")
            await self.tell_maker(rule, text, cause)
            return SentMessage()  # the runs are for the whole household to read; this was not
        except HubError as error:
            return self._failed(rule, error, None if isinstance(error, BusyError) else firing)

    def _failed(self, rule: Rule, error: HubError, firing: Firing | None) -> str:
        if firing:
            text = sentence(f"{self.label(rule)} could not do all that it should: {error}")
            self._sdk.services.get(STATUS).report(self._sdk.name, f"failed {rule.id}", text)
        return sentence(str(error))

    async def _command(
        self, rule: Rule, step: Step, cause: Origin, firing: Firing | None
    ) -> Action | str:
        if not (device := self._home.get(step.device)):
            raise HubError("one of its devices is gone")
        changes: dict[str, Any] = step.set
        if step.toggle:
            name = toggled(device)
            changes = {name: not device.state.get(name)}
        elif step.adjust and not (changes := self._adjuster.command(device, step)):
            return SentMessage(f"{device.name} can go no further that way.")
        if device.id not in rule.may_open:
            for possible in outcomes(device, step) if step.for_seconds else [changes]:
                if self._home.waits(device.id, self._home.checked(device.id, possible)):
                    wish = self._home.wish([device.id], possible)
                    raise DeniedError(f"an owner must save this rule again before it may {wish}")
        if firing and firing.late and self._timers.opens(Command(device.id, changes)):
            raise DeniedError(f"it is too late to {self._home.wish([device.id], changes)}")
        action = None
        if step.adjust:
            self._adjuster.sending(device.id, changes, cause)
        try:
            if step.for_seconds:
                action = await self._timers.set_for(device.id, changes, step.for_seconds, cause)
            else:
                action = await self._home.set(device.id, changes, cause)
        finally:
            self._adjuster.sent(device.id, changes, action)
        if firing and action.status != "confirmed":
            key, held = firing.key(rule), firing.holds(rule)
            await self._timers.follow_up(action, cause, key, held, step.for_seconds)
        return action

    async def _send(self, rule: Rule, step: Step, cause: Origin, firing: Firing | None) -> str:
        try:
            await self._resender.send(step, cause)
        except HubError as error:
            if firing:
                unsent = Unsent(step, cause, firing.key(rule), sentence(str(error)))
                self._resender.failed(rule.id, unsent, held=firing.holds(rule))
            return sentence(str(error))
        return SentMessage()

    async def _ask(self, rule: Rule, step: Step, cause: Origin) -> str:
        """In a conversation of its own, and one at a time: a model may charge for each."""
        key = rule.id, step.prompt
        if key in self._asking:
            raise BusyError("its last prompt was still being answered")
        actor = cause.actor
        if actor.role is Role.OWNER:  # nobody is there to watch, so it cannot administer
            actor = structs.replace(actor, role=Role.MEMBER)
        origin = structs.replace(
            cause, actor=actor, channel=RULES_CHANNEL, via="rule", id=new_id(), conversation=rule.id
        )
        message = Message(step.prompt, RULES_CHANNEL, actor, rule.id, cause.area, no_memory=True)
        self._asking.add(key)
        try:
            return (await self._sdk.services.get(AGENT).ask(message, origin)).response
        finally:
            self._asking.discard(key)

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

    def _known_label(self, rule: Rule) -> str:
        """Putting a rule into words would otherwise come before each of its commands."""
        basis = rule, self._home.revision, in_fahrenheit(self._settings)
        known = self._labels.get(rule.id)
        if not known or known[0] != basis:
            known = basis, self.label(rule)
            if rule.id in self.runs:
                self._labels[rule.id] = known
        return known[1]

    def _multiplies(self, rule: Rule, chain: tuple[str, ...]) -> bool:
        ways = self._ways.setdefault(chain[0], {}).setdefault(rule.id, set())
        if len(self._ways) > _KEPT_CAUSES:
            del self._ways[next(iter(self._ways))]
        if len(ways) < MAX_WAYS:
            ways.add(chain)
        return chain not in ways

    def _cut_loop(self, rule: Rule, chain: Sequence[str]) -> Run:
        if rule.id not in chain:
            return self.record(rule, "loop", note="Other rules kept setting it off for one cause.")
        others = len(chain) - chain.index(rule.id) - 1
        way = f" by way of {others} other rule{'s' * (others > 1)}" if others else ""
        text = sentence(f"{self.label(rule)} set itself off{way}, so I stopped the loop there")
        self._sdk.status.warn(f"loop {rule.id}", f"{text} Change or delete it.")
        return self.record(rule, "loop", note=text)
