"""What Anthropic's Messages API sends back."""

from typing import Any

from msgspec import Struct, field, structs

from homeagent_edge.sdk import InvalidError, Usage, parse_json

from . import failures
from .reply_stream import Ending, PartialCall, ReplyStream, as_text

_ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "pause_turn": "cut",
    "schema_enforcement_failed": "declined",
    "refusal": "declined",
}


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None


class _Block(Struct):
    """A content block, or a delta to one or to the message."""

    type: str = ""
    text: str = ""
    thinking: str = ""
    signature: str | None = None
    data: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    partial_json: str = ""
    stop_reason: str | None = None


class _Event(Struct):
    """An event, or the whole message from a server that does not stream."""

    type: str = ""
    index: int = 0
    message: "_Event | None" = None
    content: list[_Block] = []
    content_block: _Block | None = None
    delta: _Block = field(default_factory=_Block)
    stop_reason: str | None = None
    usage: _Usage | None = None
    error: Any = None


class Reader:
    def __init__(self, draft: ReplyStream) -> None:
        self._draft = draft
        self._layout: dict[int, dict[str, str]] = {}
        """Thinking blocks in full, and the places of the others."""
        self._calls: dict[int, PartialCall] = {}
        self._counts: dict[str, int] = {}

    def feed(self, data: bytes) -> bool:
        """Take one event, and say whether it was the last."""
        event = parse_json(data, _Event, "its reply")
        if event.error:
            self._draft.ending = None
            raise failures.from_event(event.error)
        if usage := (event.message or event).usage:
            self._count(usage)
        for index, block in enumerate(event.content):
            self._start(index, block)
        if event.content_block:
            self._start(event.index, event.content_block)
        if event.type == "content_block_delta":
            self._extend(event.index, event.delta)
        if reason := event.stop_reason or event.delta.stop_reason:
            self._draft.ending = _ENDINGS.get(reason, "complete")
        return event.type == "message_stop"

    def close(self) -> None:
        layout = [block for block in self._layout.values() if block]
        if self._calls and any("thinking" in block["type"] for block in layout):
            self._draft.opaque["layout"] = layout

    def _start(self, index: int, block: _Block) -> None:
        self._draft.grow(len(block.data) + 32)
        self._layout[index] = {
            "text": {"type": "text"},
            "tool_use": {"type": "tool_use"},
            "thinking": {"type": "thinking", "thinking": "", "signature": ""},
            "redacted_thinking": {"type": "redacted_thinking", "data": block.data},
        }.get(block.type, {})
        if block.type == "tool_use":
            self._calls[index] = self._draft.add_call(PartialCall(block.id, block.name))
            block.partial_json = as_text(block.input) if block.input else ""
        self._extend(index, block)

    def _extend(self, index: int, piece: _Block) -> None:
        if index not in self._layout:
            raise InvalidError("its reply adds to a block that it never began")
        signature = piece.signature or ""
        self._draft.grow(len(piece.partial_json) + len(signature))
        self._draft.add_reasoning(piece.thinking)
        self._draft.add_text(piece.text)
        if "thinking" in (kept := self._layout[index]):
            kept["thinking"] += piece.thinking
            kept["signature"] += signature
        if index in self._calls:
            self._calls[index].arguments += piece.partial_json

    def _count(self, usage: _Usage) -> None:
        """Counts are running totals, and `input_tokens` leaves out what touched the cache."""
        self._counts |= {name: count for name, count in structs.asdict(usage).items() if count}
        prompt = sum(count for name, count in self._counts.items() if "input" in name)
        written = self._counts.get("output_tokens", 0)
        cached = self._counts.get("cache_read_input_tokens", 0)
        self._draft.reported = Usage(prompt, written, cached)
