"""The loop of model requests and tool calls within one turn."""

from collections.abc import Callable, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.language import Unplaced
from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.contracts.models import ChatMessage, Completion, DeltaKind, Models, Prompt
from homeagent_edge.sdk import HubError, Stage, ToolCall, ToolResult, Usage, VetoedError
from homeagent_edge.text.words import sentence

from . import claim_check, prompt
from .deps import Deps
from .injection_guard import UNASKED, WITHHELD, InjectionGuard, own_steps
from .queues import StoppedError, TurnQueue
from .state import TurnState
from .tool_calls import as_text
from .turn_log import TurnRecord

MAX_ROUNDS = 16
MAX_CALLS = 100
MAX_TOOL_IMAGES = 4
STOPPED = "Stopped."
NOTHING_CHANGED = "No device was changed."


class ModelLoop:
    def __init__(
        self, deps: Deps, state: TurnState, queue: TurnQueue, models: Models, hint: Unplaced
    ) -> None:
        self._deps = deps
        self._state = state
        self._queue = queue
        self._models = models
        self._home = deps.sdk.services.find(HOME)
        self._read_only = hint.state_question
        may_act = state.origin.may_act and not self._read_only
        self._origin = replace(state.origin, via="model", may_act=may_act)
        self._checker = claim_check.ClaimChecker(
            self._home.mentions if self._home else lambda _: False,
            question=hint.state_question,
            command=hint.command,
        )
        self._only_asks = not hint.command and prompt.only_asks(state.text)
        self._injection_guard = InjectionGuard(
            self._home, state.text, state.origin.area, command=hint.command
        )
        self._saw_recalled = False
        self._without_recalled: list[ChatMessage] = []
        self._loaded: set[str] = set()
        self._refusals: list[str] = []

    async def answer(self) -> str:
        """What to say, after whatever the hub itself says about the turn's actions."""
        state = self._state
        context = state.absorb(await self._deps.hooks.run(state.context(Stage.PRE_ACTION)))
        if context.response is not None:
            state.route = "plugin"
            return context.response
        opening = await self._opening([item.get("content", "") for item in context.context_msgs])
        try:
            return await self._rounds(opening)
        except StoppedError:
            state.route = "model"
            return STOPPED
        except VetoedError:
            raise
        except HubError as error:
            state.errors.append(str(error))
            self._deps.turn_events.tell("agent_error", state.origin, error=str(error))
            return sentence(f"I could not get an answer from the model: {error}")

    async def _opening(self, notes: list[str]) -> list[ChatMessage]:
        state, origin = self._state, self._origin
        turns = await self._deps.log.latest(*origin.thread, prompt.HISTORY_TURNS)
        if any(turn.private for turn in turns):
            self._deps.turn_events.keep_private(origin, first_hand=False)  # the model may repeat it
        if self._home:
            notes = [self._home.briefing(state.text, origin.area, origin.actor), *notes]
        history = prompt.history(turns)
        own_history = prompt.history([self._own_words(turn) for turn in turns])
        self._saw_recalled = history != own_history
        self._without_recalled = [*own_history, self._question(notes)]
        if memory := self._deps.sdk.services.find(MEMORY):
            shown = [message.content for message in history]
            if recalled := await memory.notes(state.text, origin, shown):
                notes = [*notes, *recalled]
                self._distrust_recalled()
        return [*history, self._question(notes)]

    def _question(self, notes: list[str]) -> ChatMessage:
        now = self._deps.sdk.clock.local()
        text = prompt.question(self._state.text, self._origin, now, notes)
        return ChatMessage("user", text, self._state.images)

    def _own_words(self, turn: TurnRecord) -> TurnRecord:
        """An earlier turn without what memory said in it."""
        used = (
            self._deps.tool_registry.find(c.name) for step in turn.steps for c in step.tool_calls
        )
        if not any(found and found.plugin == "memory" and found.tool.read_only for found in used):
            return turn
        quoted = turn.reply.route == "local"
        reply = replace(turn.reply, response=WITHHELD) if quoted else turn.reply
        return replace(turn, steps=(), reply=reply)

    def _distrust_recalled(self) -> None:
        """If the user only asked something, any urge to act would come from the recalled text."""
        self._saw_recalled = True
        if self._only_asks:
            self._read_only = True
            self._origin = replace(self._origin, may_act=False)

    def _tool_images(self) -> list[ChatMessage]:
        images = [image for _, result in self._state.calls for image in result.images]
        latest = tuple(images[-MAX_TOOL_IMAGES:])
        return [ChatMessage("user", "Images from the tools.", latest)] if latest else []

    async def _rounds(self, opening: list[ChatMessage]) -> str:
        state = self._state
        for _ in range(MAX_ROUNDS):
            message = (await self._complete([*opening, *state.steps, *self._tool_images()])).message
            context = state.context(Stage.POST_ACTION)
            context.llm_text, context.tool_calls = message.content, list(message.tool_calls)
            context.reasoning_content = state.reasoning
            context = state.absorb(await self._deps.hooks.run(context))
            if context.response is not None:
                state.route = "plugin"
                return context.response
            if not context.tool_calls:
                return self._truthful(context.llm_text)
            calls = state.numbered(context.tool_calls[:MAX_CALLS])
            results = await self._run(calls, await self._unasked(calls, message))
            state.add_round(replace(message, content=context.llm_text, tool_calls=calls), results)
            self._take_stock(calls, results)
        return f"I stopped after {MAX_ROUNDS} rounds of tool calls without reaching an answer."

    async def _unasked(self, calls: Sequence[ToolCall], message: ChatMessage) -> list[ToolCall]:
        """The changes that only recalled text can have led to. See `injection_guard`."""
        if self._read_only or not self._saw_recalled:
            return []
        changing = {t.name for _, t in self._deps.tool_registry.all() if not t.read_only}
        changing &= {call.name for call in message.tool_calls}  # a hook answers for its own calls
        doubtful = [c for c in calls if c.name in changing and not self._injection_guard.plain(c)]
        if not doubtful:
            return []
        unswayed = [*self._without_recalled, *own_steps(self._state.calls)]
        again = await self._request(unswayed, lambda kind, text: None)
        meant = [self._injection_guard.gist(call) for call in again.message.tool_calls]
        return [call for call in doubtful if self._injection_guard.gist(call) not in meant]

    async def _run(self, calls: Sequence[ToolCall], unasked: list[ToolCall]) -> list[ToolResult]:
        caller, origin = self._deps.caller, self._origin
        asked = [call for call in calls if call not in unasked]
        refused = [call in unasked for call in calls]
        results = iter(await caller.call_all(asked, origin, read_only=self._read_only))
        return [
            caller.refuse(call, origin, UNASKED) if refuse else next(results)
            for call, refuse in zip(calls, refused, strict=True)
        ]

    async def _request(
        self, messages: list[ChatMessage], stream: Callable[[DeltaKind, str], None]
    ) -> Completion:
        deps, state = self._deps, self._state
        tools = deps.tool_registry.usable(self._origin, read_only=self._read_only)
        request = Prompt(
            prompt.SYSTEM,
            [self._redacted(message) for message in messages],
            prompt.offers(tools, self._loaded),
        )
        async with self._queue.interruptible():
            completion = await self._models.complete(
                request, partial(deps.log.add_request, state.origin.id), stream
            )
        state.route = "model"
        state.usage = (state.usage or Usage()) + completion.usage
        return completion

    async def _complete(self, messages: list[ChatMessage]) -> Completion:
        deps, state = self._deps, self._state
        self._stream("reset", "")
        completion = await self._request(messages, self._stream)
        state.reasoning = completion.reasoning or state.reasoning
        if completion.reasoning:
            deps.turn_events.tell("reasoning", state.origin, content=completion.reasoning)
        deps.turn_events.tell(
            "agent_llm_chain",
            state.origin,
            content=completion.message.content,
            reasoning=completion.reasoning,
            tool_calls=msgspec.to_builtins(completion.message.tool_calls),
            phase=Stage.POST_ACTION.value,
            usage=msgspec.to_builtins(completion.usage),
        )
        return completion

    def _redacted(self, message: ChatMessage) -> ChatMessage:
        secrets = self._deps.kernel.secrets
        calls = [replace(c, arguments=secrets.scrub(c.arguments)) for c in message.tool_calls]
        return replace(message, content=secrets.redact(message.content), tool_calls=tuple(calls))

    def _stream(self, kind: DeltaKind, text: str) -> None:
        tell, origin = self._deps.turn_events.tell, self._state.origin
        if kind == "reset":
            self._draft = claim_check.CheckedDraft(self._checker)
            tell("content_delta", origin, content="", reset=True)
        elif kind == "reasoning":
            tell("reasoning_delta", origin, content=text)
        elif not self._state.actions and (ready := self._draft.add(text)):
            tell("content_delta", origin, content=ready)

    def _take_stock(self, calls: tuple[ToolCall, ...], results: list[ToolResult]) -> None:
        refusals = None
        for call, result in zip(calls, results, strict=True):
            found = self._deps.tool_registry.find(call.name)
            if result.plugin == "memory":
                self._distrust_recalled()
            if call.name == prompt.LOADER and result.success:
                self._loaded.update(call.arguments["names"])
            elif result.plugin == "home" and found and not found.tool.read_only:
                self._checker.command = not self._read_only
                refusals = refusals or []  # an earlier round's mistakes have had their second try
                if not (result.success or self._read_only):
                    refusals.append(sentence(as_text(result.result)))
            elif (
                result.success and found and not (found.tool.read_only or found.tool.needs_approval)
            ):
                self._checker.other_work = True
        if refusals is not None:
            self._refusals = list(dict.fromkeys(refusals))

    def _held(self) -> list[str]:
        """What this turn left waiting for a person, besides device actions."""
        origin = self._state.origin
        told = {action.approval for action in self._state.actions.values()}
        return [
            f"I need a person's approval to {approval.summary}."
            for approval in self._deps.kernel.approvals.asked_in(origin)
            if approval.turn == origin.id and approval.id not in told
        ]

    def _truthful(self, text: str) -> str:
        actions = self._state.actions.values()
        if held := self._held():
            return " ".join([*self._refusals, *held])
        if claim_check.is_call_as_text(
            text, (tool.name for _, tool in self._deps.tool_registry.all())
        ):
            problem = "The model wrote out a command instead of giving it, so that was not done."
            return problem if actions else f"{problem} {NOTHING_CHANGED}"
        kept = self._checker.without_claims(text)
        if actions:
            if self._refusals or any(action.status != "confirmed" for action in actions):
                return " ".join(self._refusals)  # any of the model's words might gloss over it
            return kept
        if self._refusals:
            questions = [part for part in claim_check.sentences(kept) if part.strip().endswith("?")]
            return " ".join([NOTHING_CHANGED, *self._refusals, *questions]).strip()
        if kept != text.strip() or (self._checker.command and not self._checker.other_work):
            return f"{NOTHING_CHANGED} {kept}".strip()
        return kept or ("Done." if self._checker.other_work else "The model gave no answer.")
