"""Runs plugins' stage hooks in order, each on a copy, so that one that fails changes nothing."""

import contextlib
import copy
import inspect
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from homeagent_edge.contracts.scope import Scope, contain
from homeagent_edge.contracts.stages import StageHandler
from homeagent_edge.sdk import HubError, Sdk, Stage, StageContext, Undo, VetoedError

from .events import TurnEvents
from .plugin_edits import PluginEdits
from .turn_log import StageTime

HOOK_SECONDS = 2
MAX_STAGES_KEPT = 100
_TOOL_STAGES = (Stage.BEFORE_TOOLCALL, Stage.AFTER_TOOLCALL)


@dataclass(eq=False)
class _Hook:
    scope: Scope
    stage: Stage
    handler: StageHandler
    own_tools: bool

    @property
    def plugin(self) -> str:
        return self.scope.plugin

    def wants(self, context: StageContext) -> bool:
        narrowed = self.own_tools and self.stage in _TOOL_STAGES
        return self.stage is context.stage and (
            not narrowed or context.tool_calls[0].plugin == self.plugin
        )

    def may_see(self, context: StageContext, private: bool) -> bool:
        """Calls that store or recall nothing private are always shown, for a hook to deny."""
        if self.stage in _TOOL_STAGES:
            plugin, own = context.tool_calls[0].plugin, context.origin.actor.signed_in
            private = own and (plugin == "memory" or (private and plugin in ("rules", "timers")))
        return not private or self.scope.may("memory.private")


class Hooks:
    def __init__(self, sdk: Sdk, turn_events: TurnEvents) -> None:
        self._sdk = sdk
        self._turn_events = turn_events
        self._hooks: list[_Hook] = []
        self._timed: dict[str, tuple[float, list[StageTime]]] = {}
        self.edits = PluginEdits(sdk)

    def add(self, scope: Scope, stage: Stage, handler: StageHandler, own_tools: bool) -> Undo:
        hook = _Hook(scope, Stage(stage), handler, own_tools)
        self._hooks.append(hook)
        return lambda: self._hooks.remove(hook)

    def all(self) -> list[tuple[str, Stage]]:
        return [(hook.plugin, hook.stage) for hook in self._hooks]

    @contextlib.contextmanager
    def timing(self, turn: str) -> Iterator[list[StageTime]]:
        """A list that fills with the stages that this turn reaches."""
        stages: list[StageTime] = []
        self._timed[turn] = self._sdk.clock.monotonic(), stages
        try:
            yield stages
        finally:
            self._timed.pop(turn, None)

    def _note_time(self, turn: str, stage: Stage, tool: str = "") -> None:
        began, stages = self._timed.get(turn, (0, None))
        if stages is not None and len(stages) < MAX_STAGES_KEPT:
            passed = self._sdk.clock.monotonic() - began
            stages.append(StageTime(stage.value, round(passed * 1000, 1), tool[:100]))

    async def run(self, context: StageContext, editors: list[Scope] | None = None) -> StageContext:
        """Return the context as edited. Raises `VetoedError`.

        `editors` gains the confined plugins that changed a call in `before_toolcall`.
        """
        stage, origin = context.stage, context.origin
        tool = {"tool": context.tool_calls[0].name} if stage in _TOOL_STAGES else {}
        self._turn_events.tell("stage", origin, phase=stage.value, **tool)
        self._note_time(origin.id, stage, **tool)
        if stage is Stage.POST_ACTION and any(hook.scope.confined for hook in self._hooks):
            self.edits.vouch(origin, context.tool_calls)
        private = self._turn_events.is_private(origin.id)
        for hook in [h for h in self._hooks if h.wants(context) and h.may_see(context, private)]:
            try:
                edited = await self._call(hook, context)
                if hook.scope.confined:
                    await self.edits.note(hook.scope, context, edited, editors)
                context = edited
            except Exception as error:
                late = isinstance(error, TimeoutError)
                problem = f"took more than {HOOK_SECONDS} s" if late else f"failed: {error}"
                context.errors.append(f"the {stage} hook of {hook.plugin} {problem}")
                expected = late or isinstance(error, HubError)
                self._sdk.log.warning("%s", context.errors[-1], exc_info=not expected)
            if context.veto is not None and stage is not Stage.AFTER_OUTPUT:
                details = {"plugin": hook.plugin, "stage": stage.value, "reason": context.veto}
                self._turn_events.tell("chat.hook.vetoed", origin, **details)
                raise VetoedError(f"stopped by {hook.plugin}: {context.veto}")
            if context.response is not None:
                break
        return context

    async def _call(self, hook: _Hook, context: StageContext) -> StageContext:
        draft = copy.deepcopy(context)

        async def handle() -> None:
            if inspect.isawaitable(pending := hook.handler(draft)):
                await pending

        async with self._sdk.clock.timeout(HOOK_SECONDS):
            await contain(handle())
        draft.stage, draft.origin = context.stage, context.origin
        # Checks the types of the edits, and leaves the handler with no hold on the result.
        edited = msgspec.json.decode(msgspec.json.encode(draft), type=StageContext)
        if context.stage in _TOOL_STAGES:
            edited.tool_calls = edited.tool_calls or context.tool_calls
            edited.tool_results = edited.tool_results or context.tool_results
        return edited
