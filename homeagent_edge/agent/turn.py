"""One sentence, from its arrival to its reply."""

import contextlib
import re
import time
from functools import partial

from msgspec.structs import replace

from ..kernel.secrets import MASK
from ..sdk import Action, HubError, Message, Origin, Reply, Stage, TimedOutError, VetoedError
from ..sdk._hub.home import HOME
from ..sdk._hub.language import LANGUAGE, Language, Plan, Unplaced
from ..sdk._hub.memory import MEMORY
from ..sdk._hub.models import MODELS, ChatMessage
from ..sdk._hub.words import listed, sentence
from .calls import as_text
from .lanes import Lane
from .memorable import exchange
from .parts import Parts
from .pins import mask_pin, take_pin
from .state import TurnState
from .turnlog import StageTime, TurnRecord

TURN_SECONDS = 300
STALE_SECONDS = 30
"""After so long in its queue, whoever spoke no longer expects anything to move."""
_LOGGED_CALLS = 20
_REMINDER = re.compile(r"\bremind|\b(?:tell|notify|alert|warn) me\b.*\b(?:when|if|every)\b", re.I)


class Turn:
    def __init__(self, parts: Parts, message: Message, origin: Origin) -> None:
        self._parts = parts
        self._home = parts.sdk.services.find(HOME)
        text, self._pin = message.text.strip(), None
        if parts.kernel.pin.is_set:
            asked = parts.kernel.approvals.just_asked_in(origin)
            text, self._pin = take_pin(text, self._names, asked=asked)
            text = mask_pin(
                text,
                partial(parts.kernel.pin.limit_guessing, origin.actor),
                parts.kernel.secrets.mask_pin,
            )
        area = self._home.area(message.area) if self._home and message.area else None
        origin = replace(origin, area=area.name if area else None)
        channel = parts.channels.input(origin.channel)
        no_memory = message.no_memory or bool(channel and channel.no_memory)
        self._state = TurnState(origin, text, message.images, no_memory)

    def _names(self) -> str:
        devices = self._home.devices() if self._home else ()
        return " ".join(name for d in devices for name in (d.name, d.area or "", *d.aliases))

    async def run(self, lane: Lane) -> Reply:
        parts, state = self._parts, self._state
        began = parts.sdk.clock.monotonic()
        said = "This was cut short."
        home, turn = self._home, state.origin.id
        collecting = home.collect(turn) if home else contextlib.nullcontext(state.actions)
        timing = parts.hooks.timing(turn)
        with parts.log.running(state.origin), collecting as state.actions, timing as stages:
            try:
                async with parts.sdk.clock.timeout(TURN_SECONDS):
                    said = await self._answer(lane)
            except TimeoutError:
                said = self._with_actions(f"There was no answer within {TURN_SECONDS} s.")
                raise TimedOutError(said) from None
            except HubError as error:
                said = self._with_actions(sentence(str(error)))
                raise
            finally:
                reply = self._reply(said)
                self._record(reply, parts.sdk.clock.monotonic() - began, stages)
        announce(parts, reply, state.origin)
        context = state.context(Stage.AFTER_OUTPUT)
        context.final_text = reply.response
        await parts.hooks.run(context)
        return reply

    async def _answer(self, lane: Lane) -> str:
        arrived = time.monotonic()
        async with lane.front:
            if time.monotonic() - arrived > STALE_SECONDS:
                raise TimedOutError(
                    "it waited too long behind earlier messages, so nothing was done"
                )
            outcome = await self._answer_locally(lane)
            models = self._parts.sdk.services.find(MODELS)
            if not isinstance(outcome, Unplaced):
                return await self._finish(outcome)
            if not (models and models.configured):
                return await self._finish(self._without_model(outcome))
        from .thinking import STOPPED, Thinking  # a hub with no model never needs it

        async with self._parts.lanes.at_model(lane):
            said = await Thinking(self._parts, self._state, lane, models, outcome).answer()
            offer = "" if said == STOPPED else self._offer_to_learn()
            return await self._finish(f"{said} {offer}".strip())

    def _offer_to_learn(self) -> str:
        state, language = self._state, self._parts.sdk.services.find(LANGUAGE)
        if not language or state.no_memory or state.images or state.errors:
            return ""
        tools = [call.name for call, _ in state.calls]
        return language.offer(state.text, state.origin, tools, list(state.actions.values()))

    async def _answer_locally(self, lane: Lane) -> str | Unplaced:
        parts, state = self._parts, self._state
        if self._pin and not state.text:
            state.route = "local"
            return ""
        parts.kernel.approvals.pass_over(state.origin)
        memory = parts.sdk.services.find(MEMORY)
        confides = memory and memory.confides(state.text, state.origin)
        if confides or _REMINDER.search(state.text):
            parts.news.keep_private(state.origin)
        parts.news.tell("raw_input", state.origin, content=state.text, source=state.origin.channel)
        context = state.absorb(await parts.hooks.run(state.context(Stage.ON_INPUT)))
        state.text = context.raw_message
        language = parts.sdk.services.find(LANGUAGE)
        plan: Plan | Unplaced = Unplaced()
        if language and context.response is None and not state.images:
            plan = await self._understand(language)
            if isinstance(plan, Plan) and plan.needs_context and lane.at_model:
                async with lane.model:
                    plan = await self._understand(language)
        if language:
            language.accept(plan if isinstance(plan, Plan) else Plan(), state.origin)
        if context.response is not None:
            state.route = "plugin"
            return context.response
        return plan if isinstance(plan, Unplaced) else await self._carry_out(plan)

    async def _understand(self, language: Language) -> Plan | Unplaced:
        try:
            return await language.understand(self._state.text, self._state.origin)
        except Exception:
            self._parts.sdk.log.exception("the parser failed on turn %s", self._state.origin.id)
            return Unplaced()

    async def _carry_out(self, plan: Plan) -> str:
        state = self._state
        state.route = "local"
        calls = state.numbered(plan.calls)
        results = await self._parts.caller.call_all(calls, state.origin)
        if 0 < len(calls) <= _LOGGED_CALLS:
            state.add_round(ChatMessage("assistant", tool_calls=calls), results)
        said = [
            result.result if result.success else sentence(as_text(result.result))
            for result in results
            if isinstance(result.result, str) or not result.success
        ]
        return " ".join(filter(None, dict.fromkeys([*said, plan.say])))

    def _without_model(self, unplaced: Unplaced) -> str:
        if MASK in self._state.text:
            return "That seemed to hold a PIN, so I changed nothing. Ask first, then give it alone."
        if unplaced.answered:
            self._state.route = "local"
        if unplaced.say:
            return unplaced.say
        language = self._parts.sdk.services.find(LANGUAGE)
        examples = [f"“{example}”" for example in language.examples()[:3]] if language else []
        able = f" On my own I can do things like {listed(examples, 'or')}." if examples else ""
        return (
            f"Sorry, I did not understand that.{able} For more, an owner can add a language model"
            " on the hub's page, under System."
        )

    async def _finish(self, said: str) -> str:
        state = self._state
        if self._pin:
            said = f"{said} {await self._use_pin(self._pin)}".strip()
        context = state.context(Stage.BEFORE_OUTPUT)
        context.final_text = whole = self._with_actions(said)
        try:
            context = state.absorb(await self._parts.hooks.run(context))
        except VetoedError as error:
            raise VetoedError(self._with_actions(str(error))) from None
        edited = context.final_text if context.response is None else context.response
        if not self._home or (edited == whole and state.route != "plugin"):
            return edited
        # No plugin may reword what happened to a device, or claim what did not.
        own_words = state.route == "local" and (state.actions or self._home.mentions(whole))
        fixed = whole if own_words else self._with_actions("")
        if not edited.startswith(fixed):
            return whole
        from .honesty import Judge

        judge = Judge(self._home.mentions, question=False, command=bool(fixed), other_work=True)
        added = edited.removeprefix(fixed)
        if (kept := judge.without_claims(added)) == added.strip():
            return edited
        return f"{fixed} {kept}".strip() or "No device was changed."

    async def _use_pin(self, pin: str) -> str:
        """A PIN answers this turn's requests or, given alone, the latest ones."""
        approvals, origin = self._parts.kernel.approvals, self._state.origin
        waiting = approvals.asked_in(origin)
        turn = waiting[-1].turn if waiting and not self._state.text else origin.id
        if not (waiting := [approval for approval in waiting if approval.turn == turn]):
            return "" if self._state.text else "That looks like a PIN, but nothing here needs one."
        if origin.actor.id.startswith("plugin:"):
            return "A plugin cannot approve anything."
        said = ""
        try:
            for approval in waiting:
                outcome = await approvals.approve(approval.id, origin, pin)
                if isinstance(outcome, Action):
                    self._state.actions[outcome.id] = outcome
                else:
                    said = "Approved."
        except HubError as error:
            return sentence(str(error))
        return said

    def _with_actions(self, said: str) -> str:
        actions = list(self._state.actions.values())
        if not (self._home and actions):
            return said
        return f"{self._home.describe(actions, self._state.origin.actor)} {said}".strip()

    def _reply(self, said: str) -> Reply:
        state, redact = self._state, self._parts.kernel.secrets.redact
        return Reply(
            redact(said),
            state.origin.conversation,
            state.origin.id,
            state.route,
            tuple(state.actions.values()),
            redact(state.reasoning),
            state.usage,
        )

    def _record(self, reply: Reply, seconds: float, stages: list[StageTime]) -> None:
        state, secrets = self._state, self._parts.kernel.secrets
        record = TurnRecord(
            self._parts.sdk.clock.time() - seconds,
            secrets.redact(state.text),
            reply,
            tuple(state.steps),
            round(seconds * 1000, 1),
            state.no_memory,
            tuple(map(secrets.redact, state.errors)),
            tuple(stages),
            self._parts.news.is_private(state.origin.id, first_hand=True),
        )
        kept = self._parts.log.add(state.origin, record)
        if not kept.no_memory and (memory := self._parts.sdk.services.find(MEMORY)):
            memory.keep(exchange(self._parts, state, reply.response))


def announce(parts: Parts, reply: Reply, origin: Origin) -> None:
    parts.news.tell(
        "agent_output",
        origin,
        content=reply.response,
        source=origin.channel,
        route=reply.route,
        actions=reply.actions,
        follow_up=reply.follow_up,
    )
