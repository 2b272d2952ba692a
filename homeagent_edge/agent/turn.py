"""Handles one sentence, from its arrival to its reply."""

import contextlib
import time
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.language import (
    INTENT_CALL,
    LANGUAGE,
    SAY_AGAIN,
    Language,
    Plan,
    Unplaced,
)
from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.contracts.models import MODELS, ChatMessage
from homeagent_edge.kernel.secrets import MASK
from homeagent_edge.sdk import (
    Action,
    HubError,
    Message,
    Origin,
    Reply,
    Stage,
    TimedOutError,
    ToolCall,
    VetoedError,
)
from homeagent_edge.text.words import sentence

from .added_intents import run_handler
from .deps import Deps
from .memory_record import exchange
from .queues import TurnQueue
from .state import TurnState
from .tool_calls import as_text
from .turn_log import StageTime, TurnRecord

TURN_SECONDS = 300
STALE_SECONDS = 30
"""After so long in its queue, whoever spoke no longer expects anything to move."""
_LOGGED_CALLS = 20
_WORDED = {"output_send__voice": "Announced."}
"""Replies for the tools that give only a status."""


class Turn:
    def __init__(self, deps: Deps, message: Message, origin: Origin) -> None:
        self._deps = deps
        self._home = deps.sdk.services.find(HOME)
        text, self._pin = message.text.strip(), None
        self._confides = False
        if deps.kernel.pin.is_set:
            from .pin_redaction import mask_pin, take_pin  # a hub with no PIN never needs it

            asked = deps.kernel.approvals.just_asked_in(origin)
            text, self._pin = take_pin(text, self._names, asked=asked)
            text = mask_pin(
                text,
                partial(deps.kernel.pin.limit_guessing, origin.actor),
                deps.kernel.secrets.mask_pin,
            )
        area = self._home.area(message.area) if self._home and message.area else None
        origin = replace(origin, area=area.name if area else None)
        channel = deps.channels.input(origin.channel)
        no_memory = message.no_memory or bool(channel and channel.no_memory)
        self._state = TurnState(origin, text, message.images, no_memory)

    def _names(self) -> str:
        devices = self._home.devices() if self._home else ()
        return " ".join(name for d in devices for name in (d.name, d.area or "", *d.aliases))

    async def run(self, queue: TurnQueue) -> Reply:
        deps, state = self._deps, self._state
        began = deps.sdk.clock.monotonic()
        said = "This was cut short."
        home, turn = self._home, state.origin.id
        collecting = home.collect(turn) if home else contextlib.nullcontext(state.actions)
        timing = deps.hooks.timing(turn)
        with deps.log.running(state.origin), collecting as state.actions, timing as stages:
            try:
                async with deps.sdk.clock.timeout(TURN_SECONDS):
                    said = await self._answer(queue)
            except TimeoutError:
                said = self._with_actions(f"There was no answer within {TURN_SECONDS} s.")
                raise TimedOutError(said) from None
            except HubError as error:
                said = self._with_actions(sentence(str(error)))
                raise
            finally:
                reply = self._reply(said)
                self._record(reply, deps.sdk.clock.monotonic() - began, stages)
        announce(deps, reply, state.origin)
        context = state.context(Stage.AFTER_OUTPUT)
        context.final_text = reply.response
        await deps.hooks.run(context)
        return reply

    async def _answer(self, queue: TurnQueue) -> str:
        arrived = time.monotonic()
        async with queue.front:
            if time.monotonic() - arrived > STALE_SECONDS:
                raise TimedOutError(
                    "it waited too long behind earlier messages, so nothing was done"
                )
            outcome = await self._answer_locally(queue)
            models = self._deps.sdk.services.find(MODELS)
            if not isinstance(outcome, Unplaced):
                return await self._finish(outcome)
            if not (models and models.configured):
                return await self._finish(self._without_model(outcome))
        from .model_loop import STOPPED, ModelLoop  # a hub with no model never needs it

        async with self._deps.queues.at_model(queue):
            said = await ModelLoop(self._deps, self._state, queue, models, outcome).answer()
            offer = "" if said == STOPPED else self._offer_to_learn()
            return await self._finish(f"{said} {offer}".strip())

    def _offer_to_learn(self) -> str:
        state, language = self._state, self._deps.sdk.services.find(LANGUAGE)
        if not language or state.no_memory or state.images or state.errors:
            return ""
        tools = [call.name for call, _ in state.calls]
        return language.offer(state.text, state.origin, tools, list(state.actions.values()))

    async def _answer_locally(self, queue: TurnQueue) -> str | Unplaced:
        deps, state = self._deps, self._state
        if self._pin and not state.text:
            state.route = "local"
            return ""
        deps.kernel.approvals.pass_over(state.origin)
        memory = deps.sdk.services.find(MEMORY)
        confides = memory and memory.confides(state.text, state.origin)
        language = deps.sdk.services.find(LANGUAGE)
        plan: Plan | Unplaced = Unplaced()
        if language and not state.images:  # first, since the plan tells whether hooks may hear it
            plan = await self._understand(language)
        if confides or _may_remind(state.text) or _reminds(plan):
            deps.turn_events.keep_private(state.origin)
        self._confides = bool(confides)
        deps.turn_events.tell(
            "raw_input", state.origin, content=state.text, source=state.origin.channel
        )
        context = state.absorb(await deps.hooks.run(state.context(Stage.ON_INPUT)))
        edited, state.text = context.raw_message != state.text, context.raw_message
        if context.response is not None:
            plan = Unplaced()
        elif language and not state.images:
            plan = await self._understand(language) if edited else plan
            if isinstance(plan, Plan) and plan.needs_context and queue.at_model:
                async with queue.model:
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
            self._deps.sdk.log.exception("the parser failed on turn %s", self._state.origin.id)
            return Unplaced("Sorry, I did not understand that.")

    async def _carry_out(self, plan: Plan) -> str | Unplaced:
        said: list[str | None] = []
        before, self._state.route = self._state.route, "local"
        for added, calls in groupby(plan.calls, lambda call: call.name.startswith(INTENT_CALL)):
            if added:
                said += [await self._ask_plugin(call) for call in calls]
            else:
                said += await self._call_tools(list(calls))
        if said == [None] and len(plan.calls) == 1 and not (plan.say or self._state.actions):
            self._state.route = before
            return Unplaced()
        told = ["I could not do one part of that." if one is None else one for one in said]
        return " ".join(filter(None, dict.fromkeys([*told, plan.say])))

    async def _call_tools(self, calls: list[ToolCall]) -> list[str]:
        state = self._state
        numbered = state.numbered(calls)
        results = await self._deps.caller.call_all(numbered, state.origin)
        if len(calls) <= _LOGGED_CALLS:
            state.add_round(ChatMessage("assistant", tool_calls=numbered), results)
        return [
            _WORDED.get(result.name, result.result)
            if result.success
            else sentence(as_text(result.result))
            for result in results
            if isinstance(result.result, str) or not result.success
        ]

    async def _ask_plugin(self, call: ToolCall) -> str | None:
        """The reply of an added intent. None if it may not hear the sentence, or leaves it."""
        deps, state = self._deps, self._state
        if call.name == SAY_AGAIN:
            return await self._last_reply()
        if not (intent := deps.intents.find(call.name)):
            return None
        free_text = any(intent.definition.slots[name] == "text" for name in call.arguments)
        private = deps.turn_events.is_private(state.origin.id) and (self._confides or free_text)
        if private and not intent.may("memory.private"):
            return None
        slots = deps.kernel.secrets.scrub(call.arguments)
        try:
            reply = await run_handler(deps.sdk, intent, slots, state.origin)
        except HubError as error:
            reply = sentence(f"the plugin {intent.plugin} failed: {str(error)[:300]}")
            state.errors.append(reply)
        if reply is None:
            return None
        state.no_memory = state.no_memory or intent.definition.no_memory
        if not self._home:
            return reply
        from .claim_check import without_device_claims

        if (kept := without_device_claims(reply, self._home.mentions)) == reply.strip():
            return reply
        return kept or ("" if state.actions else "No device was changed.")

    async def _last_reply(self) -> str:
        deps, state, origin = self._deps, self._state, self._state.origin
        records = await deps.log.latest(origin.actor.id, origin.channel, origin.conversation, 1)
        if not records or not records[0].reply.response:
            return "I have nothing to repeat."
        if records[0].private:
            deps.turn_events.keep_private(origin)
        state.no_memory = state.no_memory or records[0].no_memory
        return records[0].reply.response

    def _without_model(self, unplaced: Unplaced) -> str:
        if MASK in self._state.text:
            return "That seemed to hold a PIN, so I changed nothing. Ask first, then give it alone."
        if unplaced.answered:
            self._state.route = "local"
        if unplaced.say:
            return unplaced.say
        language = self._deps.sdk.services.find(LANGUAGE)
        near = language.nearest(self._state.text, self._state.origin) if language else ""
        hint = f"You could say “{near}”." if near else "Ask “what can I say?” for ideas."
        return f"Sorry, I did not understand that. {hint}"

    async def _finish(self, said: str) -> str:
        state = self._state
        if self._pin:
            said = f"{said} {await self._use_pin(self._pin)}".strip()
        context = state.context(Stage.BEFORE_OUTPUT)
        context.final_text = whole = self._with_actions(said)
        try:
            context = state.absorb(await self._deps.hooks.run(context))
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
        from .claim_check import ClaimChecker

        checker = ClaimChecker(
            self._home.mentions, question=False, command=bool(fixed), other_work=True
        )
        added = edited.removeprefix(fixed)
        if (kept := checker.without_claims(added)) == added.strip():
            return edited
        return f"{fixed} {kept}".strip() or "No device was changed."

    async def _use_pin(self, pin: str) -> str:
        """A PIN answers this turn's requests or, given alone, the latest ones."""
        approvals, origin = self._deps.kernel.approvals, self._state.origin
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
        state, redact = self._state, self._deps.kernel.secrets.redact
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
        state, secrets = self._state, self._deps.kernel.secrets
        record = TurnRecord(
            self._deps.sdk.clock.time() - seconds,
            secrets.redact(state.text),
            reply,
            tuple(state.steps),
            round(seconds * 1000, 1),
            state.no_memory,
            tuple(map(secrets.redact, state.errors)),
            tuple(stages),
            self._deps.turn_events.is_private(state.origin.id, first_hand=True),
        )
        kept = self._deps.log.add(state.origin, record)
        if not kept.no_memory and (memory := self._deps.sdk.services.find(MEMORY)):
            memory.keep(exchange(self._deps, state, reply.response))


def announce(deps: Deps, reply: Reply, origin: Origin) -> None:
    deps.turn_events.tell(
        "agent_output",
        origin,
        content=reply.response,
        source=origin.channel,
        route=reply.route,
        actions=reply.actions,
        follow_up=reply.follow_up,
    )


def _may_remind(text: str) -> bool:
    """For a reminder that is not complete, or that only a model will understand."""
    from homeagent_edge.language.word_classes import SHARED  # an idle hub has no use for these
    from homeagent_edge.language.words import split

    words = split(text)
    told = next((words[end:] for _, _, end in SHARED.search("telling_me", words)), ())
    return SHARED.holds(words, "reminder_word") or "every" in told or SHARED.holds(told, "when")


def _reminds(plan: Plan | Unplaced) -> bool:
    """Whether it sets a timer or a rule that has a message for its maker."""
    calls = plan.calls if isinstance(plan, Plan) else ()
    setting = (call.arguments for call in calls if call.name in ("timer_set", "rule_save"))
    return any("message" in step for given in setting for step in (given, *given.get("then", ())))
