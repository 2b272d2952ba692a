"""Collects a model's reply as it streams in, and checks it before it becomes a message."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from homeagent_edge.contracts.models import ChatMessage, DeltaKind, estimate_tokens
from homeagent_edge.sdk import InvalidError, ToolCall, Usage, parse_json

from .failures import SourceError, broke_off
from .request import ModelRequest, estimate

MAX_CHARS = 256 * 1024
MAX_CALLS = 64

Ending = Literal["complete", "cut", "declined"]

_OPENINGS = ("<think>", "<thinking>", "<thought>")
_BARE_CLOSING = re.compile(r"^</think>|</think>$", re.MULTILINE)


@dataclass
class PartialCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    opaque: dict[str, Any] = field(default_factory=dict)

    def parsed(self) -> dict[str, Any]:
        """Raises `InvalidError`. Servers write "no arguments" as blank or as null."""
        what = "the text of its arguments"
        value = parse_json(self.arguments.strip() or "null", Any, what)
        if isinstance(value, str):
            value = parse_json(value, Any, what)
        if not isinstance(value, dict | None):
            raise InvalidError("its arguments are not a JSON object")
        return value or {}


class ReplyStream:
    def __init__(self, ask: ModelRequest, on_delta: Callable[[DeltaKind, str], None]) -> None:
        self.calls: list[PartialCall] = []
        self.opaque: dict[str, Any] = {}
        self.reported = Usage()
        self.ending: Ending | None = None
        self.text = self.reasoning = ""
        self._ask = ask
        self._on_delta = on_delta
        self._size = 0
        self._held = ""
        """Text that may yet turn out to be part of a tag."""
        self._closing = ""
        """The tag that ends the inline reasoning under way."""

    @property
    def begun(self) -> bool:
        return bool(self._size or self.calls)

    def add_text(self, piece: str) -> None:
        """Reasoning in tags is split off, but only at the start: later, a tag is just text."""
        self.grow(len(piece))
        self._held += piece
        while self._held and (self._in_tags() if self._closing else self._outside_tags()):
            pass

    def add_reasoning(self, piece: str) -> None:
        self.grow(len(piece))
        self._think(piece)

    def add_call(self, call: PartialCall) -> PartialCall:
        if len(self.calls) == MAX_CALLS:
            raise SourceError(f"made more than {MAX_CALLS} tool calls in one reply", "refused")
        self.calls.append(call)
        return call

    def grow(self, chars: int) -> None:
        self._size += chars
        if self._size > MAX_CHARS:
            raise SourceError(f"wrote more than {MAX_CHARS:,} characters in one reply", "refused")

    def take_back(self) -> None:
        if self.text or self.reasoning:
            self._on_delta("reset", "")

    def usage(self) -> tuple[Usage, bool]:
        """The server's count, filled in where it gave none; and whether any of it is a guess."""
        prompt, written = self.reported.prompt_tokens, self.reported.completion_tokens
        arguments = "".join(call.name + call.arguments for call in self.calls)
        guessed = not (prompt > 0 and written > 0 and self.ending)
        if written <= 0 or not self.ending:
            written = max(written, estimate_tokens(self.reasoning + self.text + arguments))
        prompt = prompt if prompt > 0 else estimate(self._ask.prompt)
        return Usage(prompt, written, max(0, self.reported.cache_read_tokens)), guessed

    def message(self) -> ChatMessage:
        if not self.ending:
            raise broke_off()
        (self._think if self._closing else self._say)(self._held)
        self._split_unopened_reasoning()
        if not (self.text or self.calls):
            if self.ending == "cut":
                raise SourceError("used up reply_tokens before it had said anything", "refused")
            if self.ending == "declined":
                raise SourceError("declined to answer", "refused")
        taken = {call.id for said in self._ask.prompt.messages for call in said.tool_calls}
        calls = tuple(self._finish(call, taken) for call in self.calls)
        opaque = {self._ask.mark: self.opaque} if self.opaque or calls else {}
        return ChatMessage("assistant", self.text.rstrip(), tool_calls=calls, opaque=opaque)

    def _finish(self, draft: PartialCall, taken: set[str]) -> ToolCall:
        # Nine letters and digits is the one form that every provider takes.
        call_id = draft.id if draft.id and draft.id not in taken else os.urandom(5).hex()[:9]
        taken.add(call_id)
        opaque = {self._ask.mark: draft.opaque} if draft.opaque else {}
        call = ToolCall(draft.name or "unnamed", {}, call_id, opaque=opaque)
        if self.ending != "complete":
            # Even a whole call may be half of a plan: "all off", without "but the freezer on".
            call.problem = "the reply was cut short, so none of its calls was run"
        elif not draft.name:
            call.problem = "the call names no tool"
        else:
            try:
                call.arguments = draft.parsed()
            except InvalidError as error:
                call.problem = str(error)
        return call

    def _outside_tags(self) -> bool:
        if not self.text:
            self._held = self._held.lstrip()
            for tag in _OPENINGS:
                if self._held.startswith(tag):
                    self._held, self._closing = self._held[len(tag) :], f"</{tag[1:]}"
                    return True
                if tag.startswith(self._held):
                    return False
        self._say(self._held)
        self._held = ""
        return False

    def _in_tags(self) -> bool:
        thought, closed, rest = self._held.partition(self._closing)
        if closed:
            self._closing = ""
        elif (start := thought.rfind("<")) >= 0 and self._closing.startswith(thought[start:]):
            thought, rest = thought[:start], thought[start:]
        self._think(thought)
        self._held = rest
        return bool(closed)

    def _split_unopened_reasoning(self) -> None:
        """Some chat templates write the opening tag themselves, so only its end is streamed."""
        found = _BARE_CLOSING.search(self.text)
        if found and not self.reasoning and "<think>" not in self.text:
            self.take_back()
            text, self.text = self.text, ""
            self._think(text[: found.start()])
            self._say(text[found.end() :].lstrip())

    def _say(self, piece: str) -> None:
        if piece:
            self.text += piece
            self._on_delta("content", piece)

    def _think(self, piece: str) -> None:
        if piece:
            self.reasoning += piece
            self._on_delta("reasoning", piece)


def as_text(value: object) -> str:
    """Arguments come as JSON text, or from some servers as the object itself."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
