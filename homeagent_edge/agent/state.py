"""The working state of one turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from homeagent_edge.contracts.chat import Route
from homeagent_edge.contracts.models import ChatMessage
from homeagent_edge.sdk import Action, Origin, Stage, StageContext, ToolCall, ToolResult, Usage

from .tool_calls import as_text

MAX_RESULT = 6000


def result_message(result: ToolResult) -> ChatMessage:
    text = as_text(result.result)
    if len(text) > MAX_RESULT:
        text = f"{text[:MAX_RESULT]}… (cut; {len(text)} characters in all)"
    text = (text or "ok") if result.success else f"Error: {text}"
    return ChatMessage("tool", text, call_id=result.call_id)


@dataclass
class TurnState:
    origin: Origin
    text: str
    images: tuple[str, ...]
    no_memory: bool
    route: Route = "none"
    actions: dict[str, Action] = field(default_factory=dict)
    steps: list[ChatMessage] = field(default_factory=list)
    calls: list[tuple[ToolCall, ToolResult]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    reasoning: str = ""
    usage: Usage | None = None

    def context(self, stage: Stage) -> StageContext:
        return StageContext(
            stage,
            self.origin,
            self.text,
            no_memory=self.no_memory,
            errors=list(self.errors),
            usage=self.usage,
            images=self.images,
        )

    def absorb(self, context: StageContext) -> StageContext:
        self.no_memory, self.errors = context.no_memory, context.errors
        return context

    def add_round(self, message: ChatMessage, results: Sequence[ToolResult]) -> None:
        self.steps.append(message)
        self.calls += zip(message.tool_calls, results, strict=True)
        self.steps += map(result_message, results)

    def numbered(self, calls: Sequence[ToolCall]) -> tuple[ToolCall, ...]:
        """Give an id to calls that have none, such as the parser's or a hook's."""
        return tuple(
            replace(call, id=call.id or f"call_{self.origin.id[-8:]}_{len(self.steps)}_{number}")
            for number, call in enumerate(calls)
        )
