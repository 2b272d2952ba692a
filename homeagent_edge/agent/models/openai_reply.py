"""What OpenAI-compatible servers send back, in all their dialects."""

from typing import Any

import msgspec
from msgspec import Struct

from homeagent_edge.sdk import InvalidError, Usage, parse_json

from . import failures
from .reply_stream import Ending, PartialCall, ReplyStream, as_text

_ENDINGS: dict[str, Ending] = {
    "length": "cut",
    "max_tokens": "cut",
    "model_length": "cut",
    "content_filter": "declined",
}
_FAULTS = ("error", "abort", "insufficient_system_resource")


class _Cached(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Cached | None = None
    prompt_cache_hit_tokens: int | None = None


class _Part(Struct):
    text: str = ""
    thinking: "str | list[_Part]" = ""


class _Delta(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None
    extra_content: Any = None
    thought_signature: Any = None


class _Choice(Struct):
    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None
    error: Any = None


class _Groq(Struct):
    usage: _Usage | None = None
    error: Any = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    x_groq: _Groq = msgspec.field(default_factory=_Groq)
    error: Any = None


class _Function(Struct):
    name: str | None = None
    arguments: Any = None


class _Fragment(Struct):
    index: int | None = None
    id: str | int | None = None
    function: _Function | None = None


class Reader:
    def __init__(self, draft: ReplyStream) -> None:
        self._draft = draft
        self._slots: dict[int | None, PartialCall] = {}
        self._repeats: list[tuple[PartialCall, PartialCall]] = []
        self._answered = False

    def feed(self, event: bytes) -> bool:
        """Take one event, and say whether it was the last."""
        draft = self._draft
        if event == b"[DONE]":
            # With no finish reason, blank arguments may be ones that never came.
            if self._answered and all(map(_whole, draft.calls)):
                draft.ending = draft.ending or "complete"
            return True
        chunk = parse_json(event, _Chunk, "its reply")
        if usage := chunk.usage or chunk.x_groq.usage:
            draft.reported = _usage(usage)
        choice = chunk.choices[0] if chunk.choices else _Choice()
        reason = (choice.finish_reason or "").lower()
        error = chunk.error or choice.error or chunk.x_groq.error
        if error or reason in _FAULTS:
            draft.ending = None
            raise failures.from_event(error or reason)
        if choice.delta:
            self._add(choice.delta)
        elif choice.message and not self._answered:
            for index, call in enumerate(choice.message.tool_calls or ()):
                call["index"] = index
            self._add(choice.message)
            draft.ending = "complete"
        if reason and draft.ending in (None, "complete"):
            draft.ending = _ENDINGS.get(reason, "complete")
        return False

    def close(self) -> None:
        draft = self._draft
        for repeat, first in self._repeats:
            if repeat.arguments.strip() in ("", first.arguments.strip()):
                first.opaque |= repeat.opaque
                draft.calls = [call for call in draft.calls if call is not repeat]
        if not draft.calls:
            # Servers want it back only with calls; elsewhere it would just swell the prompt.
            draft.opaque.pop("reasoning_content", None)

    def _add(self, delta: _Delta) -> None:
        draft, opaque = self._draft, self._draft.opaque
        self._answered = True
        draft.add_reasoning(delta.reasoning_content or delta.reasoning or "")
        if delta.reasoning_content:
            opaque["reasoning_content"] = draft.reasoning
        for part in _parts(delta.content or delta.refusal or ""):
            draft.add_reasoning("".join(thought.text for thought in _parts(part.thinking)))
            draft.add_text(part.text)
        for detail in delta.reasoning_details or ():
            self._add_detail(opaque.setdefault("reasoning_details", []), detail)
        for name in ("extra_content", "thought_signature"):
            if value := getattr(delta, name):
                opaque[name] = value
        for fields in delta.tool_calls or ():
            self._add_fragment(fields)

    def _add_detail(self, details: list[dict[str, Any]], detail: dict[str, Any]) -> None:
        """OpenRouter streams a signed block in pieces, and wants it back in one."""
        last = details[-1] if details else {}
        name = "summary" if detail.get("type") == "reasoning.summary" else "text"
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if same and name in last and not last.get("signature"):
            joined = f"{last[name] or ''}{detail.get(name) or ''}"
            self._draft.grow(len(str(detail.get(name))))
            last |= {key: value for key, value in detail.items() if value} | {name: joined}
        else:
            self._draft.grow(len(as_text(detail)))
            details.append(detail)

    def _add_fragment(self, fields: dict[str, Any]) -> None:
        fragment = parse_json(as_text(fields), _Fragment, "a tool call")
        function = fragment.function or _Function()
        if self._draft.ending == "complete":
            self._draft.ending = None  # some servers give a finish reason after every call
        call_id, name = str(fragment.id or ""), function.name or ""
        call = self._slots[fragment.index] = self._call_for(fragment.index, call_id, name)
        call.id, call.name = call.id or call_id, call.name or name
        piece = "" if function.arguments is None else as_text(function.arguments)
        if call.arguments == "{}" and piece.strip():
            call.arguments = ""  # it only held the place
        call.arguments += piece
        extra = _without(fields, "index", "id", "type", "function")
        if inner := _without(fields.get("function") or {}, "name", "arguments"):
            extra["function"] = inner
        call.opaque |= extra
        self._draft.grow(len(piece) + (len(as_text(extra)) if extra else 0))

    def _call_for(self, index: int | None, call_id: str, name: str) -> PartialCall:
        """Indexes may be missing or all 0, and ids missing or all alike: trust neither alone."""
        calls = self._draft.calls
        call = self._slots.get(index) if index is not None or not calls else calls[-1]
        if call_id and not (call and call.id == call_id):
            known = next((made for made in reversed(calls) if made.id == call_id), None)
            if known and (call or not name):
                call = known
            elif name and call and call.id:
                call = None
        if call is None or (name and call.name and name != call.name):
            return self._draft.add_call(PartialCall())
        if name and call.name and _whole(call):
            # A second call to the same tool, or the first said again: `close` can tell.
            self._repeats.append((self._draft.add_call(PartialCall()), call))
            return calls[-1]
        return call


def _whole(call: PartialCall) -> bool:
    if not call.arguments.rstrip().endswith("}"):
        return False
    try:
        call.parsed()
    except InvalidError:
        return False
    return True


def _parts(content: str | list[_Part]) -> list[_Part]:
    return [_Part(content)] if isinstance(content, str) else content


def _without(fields: dict[str, Any], *known: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in known and value is not None}


def _usage(usage: _Usage) -> Usage:
    prompt = usage.prompt_tokens or 0
    # Gemini bills thinking, but shows it only in the total.
    written = max(usage.completion_tokens or 0, (usage.total_tokens or 0) - prompt if prompt else 0)
    cached = (usage.prompt_tokens_details or _Cached()).cached_tokens
    return Usage(prompt, written, cached or usage.prompt_cache_hit_tokens or 0)
