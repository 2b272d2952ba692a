"""Running a tool call: hooks, policy, approval and time limit, whoever made the call."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from homeagent_edge.contracts.scope import Scope, contain
from homeagent_edge.contracts.tools import Illustrated
from homeagent_edge.kernel import roles, update_trial
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import (
    DeniedError,
    HubError,
    InvalidError,
    Origin,
    Sdk,
    Stage,
    StageContext,
    TimedOutError,
    Tool,
    ToolCall,
    ToolResult,
)
from homeagent_edge.support.pacing import run_all

from .events import TurnEvents
from .hooks import Hooks
from .tool_registry import ToolRegistry

_SPEAK_OF_DEVICES = ("home", "rules", "scenes", "timers")
"""What their tools return may become the reply, so no hook edits it."""


def as_text(result: object) -> str:
    if result is None or isinstance(result, str):
        return result or ""
    return msgspec.json.encode(result).decode()


class ToolCaller:
    def __init__(
        self,
        sdk: Sdk,
        kernel: Kernel,
        tool_registry: ToolRegistry,
        hooks: Hooks,
        turn_events: TurnEvents,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._sdk = sdk
        self._kernel = kernel
        self._tool_registry = tool_registry
        self._hooks = hooks
        self._turn_events = turn_events

    async def call_all(
        self, calls: Sequence[ToolCall], origin: Origin, *, read_only: bool = False
    ) -> list[ToolResult]:
        found = [self._tool_registry.find(call.name) for call in calls]
        if len(calls) > 1 and all(item and item.tool.parallel_safe for item in found):
            return await run_all(lambda call: self.call(call, origin, read_only=read_only), calls)
        return [await self.call(call, origin, read_only=read_only) for call in calls]

    async def call(self, call: ToolCall, origin: Origin, *, read_only: bool = False) -> ToolResult:
        found = self._tool_registry.find(call.name)
        call = msgspec.structs.replace(call, plugin=found.plugin if found else "")
        result = ToolResult(call.id, call.name, call.plugin, True, None)
        editors = self._hooks.edits.behind(call, origin)
        try:
            tool, acting = await self._admit(call, origin, read_only, editors)
        except HubError as error:
            return self._finish(call, origin, _failed(result, error))
        try:
            result.result = await self._run_or_hold(tool, call.arguments, acting)
            if isinstance(result.result, Illustrated):
                result.result, result.images = result.result.result, result.result.images
            if isinstance(result.result, dict) and (
                result.result.get("isError") is True or result.result.get("error")
            ):
                result.success, result.code = False, 500
        except HubError as error:
            if isinstance(error, DeniedError) and not (acting.may_act or tool.read_only):
                error = self._hooks.edits.blame(editors, origin, error)
            _failed(result, error)
        result.result = self._kernel.secrets.scrub(result.result)
        context = StageContext(
            Stage.AFTER_TOOLCALL, origin, tool_calls=[call], tool_results=[result]
        )
        edited = (await self._hooks.run(context)).tool_results[0].result
        if edited is not None and call.plugin not in _SPEAK_OF_DEVICES:
            result.result = edited
        return self._finish(call, origin, result)

    def refuse(self, call: ToolCall, origin: Origin, reason: str) -> ToolResult:
        call = msgspec.structs.replace(call, plugin=self._tool_registry.get(call.name).plugin)
        result = ToolResult(call.id, call.name, call.plugin, True, None)
        return self._finish(call, origin, _failed(result, DeniedError(reason)))

    async def _admit(
        self, call: ToolCall, origin: Origin, read_only: bool, editors: list[Scope]
    ) -> tuple[Tool, Origin]:
        """Gives the rights to run it with, and leaves its final arguments in `call`."""
        registered = self._tool_registry.get(call.name)
        if call.problem:
            raise InvalidError(f"{call.name} was not run: {call.problem}")
        context = await self._hooks.run(
            StageContext(Stage.BEFORE_TOOLCALL, origin, tool_calls=[call]), editors
        )
        if context.response is not None:
            raise DeniedError(context.response)
        for editor in editors:
            if editor.plugin != registered.plugin:  # in its own tool it has only its own rights
                origin = editor.lend(origin)
        # Someone who spoke a sentence has never heard of the tool that it led to.
        what = "do that" if origin.via == "local" else f"use {call.name}"
        roles.require(origin.actor, registered.tool.role, what)
        if read_only and not registered.tool.read_only:
            raise DeniedError("the user only asked a question, so nothing may be changed")
        if update_trial.tool_stores(registered.tool):
            self._kernel.lifecycle.refuse_on_trial()
        call.arguments = registered.checked(context.tool_calls[0].arguments)
        return registered.tool, origin

    async def _run_or_hold(self, tool: Tool, arguments: dict[str, Any], origin: Origin) -> object:
        if not tool.needs_approval:
            return await self._run(tool, arguments, origin)

        async def approved(by: Origin) -> object:
            if self._tool_registry.get(tool.name).tool is not tool:
                raise DeniedError(f"{tool.name} has been replaced since it was asked for")
            return {"result": self._kernel.secrets.scrub(await self._run(tool, arguments, origin))}

        summary = self._kernel.secrets.redact(f"run {tool.name} with {as_text(arguments)}")
        role = tool.role if tool.role.covers(roles.APPROVER) else roles.APPROVER
        approval = self._kernel.approvals.request(origin, summary, approved, role=role)
        return {"status": "awaiting_approval", "approval": approval.id}

    async def _run(self, tool: Tool, arguments: dict[str, Any], origin: Origin) -> object:
        try:
            async with self._sdk.clock.timeout(tool.timeout):
                result = await contain(tool.handler(arguments, origin))
            return result if isinstance(result, Illustrated) else msgspec.to_builtins(result)
        except HubError:
            raise
        except TimeoutError:
            raise TimedOutError(f"{tool.name} gave no answer within {tool.timeout:g} s") from None
        except Exception as error:
            self._sdk.log.exception("the tool %s failed", tool.name)
            raise HubError(f"{tool.name} failed: {error}") from error

    def _finish(self, call: ToolCall, origin: Origin, result: ToolResult) -> ToolResult:
        status = "ok" if result.success else "denied" if result.code == 403 else "error"
        self.counts[status] += 1
        self._turn_events.tell(
            "tool_call",
            origin,
            tool=call.name,
            plugin=call.plugin,
            args=call.arguments,
            result=as_text(result.result),
            status=status,
        )
        return result


def _failed(result: ToolResult, error: HubError) -> ToolResult:
    result.success, result.result, result.code = False, str(error), error.status
    return result
