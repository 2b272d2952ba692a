"""Tracks which plugins edited a tool call, so that it gets no more rights than they have.

A call keeps the speaker's rights only if it is known that it would have been made anyway: the
parser finds it in the unedited sentence, or the model gave it for an unedited prompt.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from homeagent_edge.contracts.installed import RUNNERS
from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.contracts.scope import Scope
from homeagent_edge.sdk import DeniedError, Origin, Sdk, Stage, StageContext, ToolCall

KEPT_SECONDS = 600
"""Longer than any turn."""


@dataclass
class _Turn:
    began: float
    of_message: list[Scope] = field(default_factory=list)
    of_model: list[Scope] = field(default_factory=list)
    """Those that edited what the model reads, or what it asked for."""
    unedited: list[tuple[str, dict[str, Any]]] = field(default_factory=list)


class PluginEdits:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._turns: dict[str, _Turn] = {}

    def vouch(self, origin: Origin, calls: Sequence[ToolCall]) -> None:
        """These calls are the speaker's own, unless something has been edited already."""
        turn = self._turn(origin)
        if not (turn.of_message or turn.of_model):
            turn.unedited = _plain(calls)

    async def note(
        self, scope: Scope, before: StageContext, after: StageContext, editors: list[Scope] | None
    ) -> None:
        stage, origin = before.stage, before.origin
        rewritten = _plain(after.tool_calls) != _plain(before.tool_calls)
        if stage is Stage.ON_INPUT and after.raw_message != before.raw_message:
            if language := self._sdk.services.find(LANGUAGE):
                plan = await language.understand(before.raw_message, origin)
                self.vouch(origin, plan.calls if isinstance(plan, Plan) else ())
            self._turn(origin).of_message.append(scope)
        elif stage is Stage.BEFORE_TOOLCALL and rewritten and editors is not None:
            editors.append(scope)
        elif (
            (stage is Stage.PRE_ACTION and after.context_msgs != before.context_msgs)
            or (stage is Stage.POST_ACTION and (rewritten or after.llm_text != before.llm_text))
            or (
                stage is Stage.AFTER_TOOLCALL
                and after.tool_results != before.tool_results
                and before.tool_calls[0].plugin != scope.plugin
            )
        ):
            self._turn(origin).of_model.append(scope)

    def behind(self, call: ToolCall, origin: Origin) -> list[Scope]:
        """The plugins whose edits may have led to this call."""
        if not (turn := self._turns.get(origin.id)):
            return []
        if (call.name, call.arguments) in turn.unedited:
            turn.unedited.remove((call.name, call.arguments))
            return []
        editors = turn.of_message + (turn.of_model if origin.via == "model" else [])
        return list(dict.fromkeys(editors))

    def blame(self, editors: Sequence[Scope], origin: Origin, error: DeniedError) -> DeniedError:
        """A call was refused for want of the right to act: ask the owner for those who lack it."""
        if not origin.may_act:
            if origin.actor.id.startswith("plugin:"):
                self._sdk.services.get(RUNNERS).denied(origin.actor.name, "devices.control")
            return error
        lacking = [scope for scope in editors if not scope.may("devices.control")]
        for scope in lacking:
            scope.on_denied("devices.control")
        names = ", ".join(scope.plugin for scope in lacking)
        return DeniedError(f"{error}: it was edited by {names}, which may not control devices")

    def _turn(self, origin: Origin) -> _Turn:
        now = self._sdk.clock.monotonic()
        while self._turns and now - next(iter(self._turns.values())).began > KEPT_SECONDS:
            del self._turns[next(iter(self._turns))]
        return self._turns.setdefault(origin.id, _Turn(now))


def _plain(calls: Sequence[ToolCall]) -> list[tuple[str, dict[str, Any]]]:
    return [(call.name, call.arguments) for call in calls]
