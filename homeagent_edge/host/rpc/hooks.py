"""SDK calls for stages, and for the hooks that are built on them."""

from contextlib import ExitStack
from fnmatch import fnmatchcase
from typing import Literal

import msgspec

from homeagent_edge.contracts.kernel import BUS
from homeagent_edge.sdk import (
    MAX_MESSAGE_CHARS,
    Event,
    InvalidError,
    Stage,
    StageContext,
    ToolCall,
    Undo,
)

from ..session import HOOK_SECONDS, Json, Session, serves, shaped
from .events import visible

IDLE_SECONDS = 1800
"""A conversation ends after this much silence."""
MAX_CONVERSATIONS = 1024
_MEDIA_BYTES = 128 * 1024
_STAGES = {
    "before_tool": Stage.BEFORE_TOOLCALL,
    "after_tool": Stage.AFTER_TOOLCALL,
    "prompt": Stage.ON_INPUT,
    "turn_end": Stage.AFTER_OUTPUT,
}
Point = Literal[
    "before_tool",
    "after_tool",
    "prompt",
    "turn_end",
    "conversation_start",
    "conversation_end",
    "error",
]


def _on_the_wire(context: StageContext) -> Json:
    origin, usage = context.origin, context.usage
    source = origin.conversation if origin.actor.id.startswith("plugin:") else origin.channel
    extra: Json = {"input_source": source, "output_channel": origin.channel}
    if context.images:
        extra["media_type"] = "image"
        if sum(map(len, context.images)) <= _MEDIA_BYTES:
            blocks = [{"type": "image_url", "image_url": {"url": url}} for url in context.images]
            extra["media_blocks"] = blocks
    return {
        "phase": context.stage.value,
        "raw_message": context.raw_message,
        "user_id": "" if context.stage.endswith("_toolcall") else source,
        "group_id": "",
        "llm_text": context.llm_text,
        "reasoning_content": context.reasoning_content,
        "final_text": context.final_text,
        "no_memory": context.no_memory,
        "response": None,
        "context_msgs": context.context_msgs,
        "tool_calls": [
            {"id": call.id, "name": call.name, "plugin": call.plugin, "arguments": call.arguments}
            for call in context.tool_calls
        ],
        "tool_results": [
            {key: getattr(it, key) for key in ("call_id", "name", "plugin", "success", "result")}
            for it in context.tool_results
        ],
        "errors": context.errors,
        "token_usage": usage
        and msgspec.to_builtins(usage)
        | {
            "total_tokens": usage.prompt_tokens + usage.completion_tokens,
            "cache_miss_tokens": usage.prompt_tokens - usage.cache_read_tokens,
            "reasoning_tokens": 0,
        },
        "extra": extra,
    }


def _apply(context: StageContext, edits: Json) -> None:
    for name in ("raw_message", "llm_text", "final_text", "response", "veto"):
        if edits.get(name) is not None:
            setattr(context, name, shaped(edits[name], str, name))
    if len(context.raw_message) > MAX_MESSAGE_CHARS:
        raise InvalidError(f"a message may be at most {MAX_MESSAGE_CHARS} characters long")
    context.no_memory = shaped(edits.get("no_memory", context.no_memory), bool, "no_memory")
    lists: dict[str, list[Json]] = {
        name: shaped(edits[name] or [], list[Json], name)
        for name in edits.keys() & {"context_msgs", "tool_calls", "tool_results"}
    }
    if "context_msgs" in lists:
        context.context_msgs = [
            {"role": str(item.get("role", "system")), "content": str(item.get("content", ""))}
            for item in lists["context_msgs"]
        ]
    if "tool_calls" in lists:
        context.tool_calls = [_call(item, context.tool_calls) for item in lists["tool_calls"]]
    for result, edited in zip(context.tool_results, lists.get("tool_results", ()), strict=False):
        result.result = edited.get("result")


def _call(item: Json, before: list[ToolCall]) -> ToolCall:
    """A call that is still there keeps what a plugin is not shown."""
    old = next((call for call in before if call.id == item.get("id")), ToolCall("", {}))
    return msgspec.structs.replace(
        old,
        name=shaped(item.get("name"), str, "a call's name"),
        arguments=shaped(item.get("arguments") or {}, Json, "a call's arguments"),
    )


async def _run(session: Session, context: StageContext, method: str, params: Json) -> None:
    with session.call_context(context.origin) as (token, _):
        params = params | {"context": _on_the_wire(context), "cause": token}
        answer = await session.ask(method, params, seconds=HOOK_SECONDS)
    _apply(context, shaped(answer.get("context") or {}, Json, "the context"))


def _matches(matcher: str, context: StageContext) -> bool:
    if not context.stage.endswith("_toolcall"):
        return True
    patterns = matcher[:500].replace("|", ",").split(",")
    return any(fnmatchcase(context.tool_calls[0].name, part.strip()) for part in patterns)


@serves("stage.register")
def register_stage(session: Session, stage: Stage, scope: str = "global") -> None:
    async def handle(context: StageContext) -> None:
        await _run(session, context, "stage.invoke", {"stage": stage.value})

    own_tools = scope == "own_tools"
    session.keep(stage, lambda: session.sdk.stages.add(stage, handle, own_tools=own_tools))


@serves("hooks.on")
def on(session: Session, point: Point, callback: int, matcher: str = "*") -> None:
    async def handle(context: StageContext) -> None:
        if _matches(matcher, context):
            await _run(session, context, "callback.invoke", {"callback": callback})

    async def failed(event: Event) -> None:
        if not (payload := visible(session, event)):
            return
        if event.type == "agent_error":
            await session.tell(callback, {"error": payload["error"]})
        elif payload["status"] == "error":
            tool, error = payload["tool"], payload["result"]
            await session.tell(callback, {"error": error, "tool": tool})

    def register() -> Undo:
        if point in _STAGES:
            return session.sdk.stages.add(_STAGES[point], handle)
        if point != "error":
            return _follow_conversations(session, callback, starts=point == "conversation_start")
        bus, undo = session.scope.services.get(BUS), ExitStack()
        for kind in ("agent_error", "tool_call"):
            undo.callback(bus.subscribe(kind, failed, session.name))
        return session.sdk.own(undo.close)

    session.keep(callback, register)


def _follow_conversations(session: Session, callback: int, *, starts: bool) -> Undo:
    clock = session.sdk.clock
    heard: dict[tuple[str | None, str, str], float] = {}

    async def tell(thread: tuple[str | None, str, str]) -> None:
        await session.tell(callback, {"channel": thread[1], "conversation": thread[2]})

    async def end_idle() -> None:
        while heard:
            oldest = next(iter(heard))
            if len(heard) < MAX_CONVERSATIONS and clock.monotonic() - heard[oldest] < IDLE_SECONDS:
                break
            del heard[oldest]
            if not starts:
                await tell(oldest)

    async def spoke(event: Event) -> None:
        await end_idle()
        thread = event.audience, event.payload["channel"], event.payload["conversation"]
        is_new = heard.pop(thread, None) is None
        heard[thread] = clock.monotonic()
        if is_new and starts:
            await tell(thread)

    async def sweep() -> None:
        while True:
            await clock.sleep(60)
            await end_idle()

    undo = ExitStack()
    undo.callback(session.scope.services.get(BUS).subscribe("raw_input", spoke, session.name))
    undo.callback(session.sdk.spawn(sweep()).cancel)
    return session.sdk.own(undo.close)


@serves("hooks.deny")
def deny(session: Session, matcher: str, reason: str = "") -> None:
    def handle(context: StageContext) -> None:
        exempt = any(_matches(allowed, context) for allowed in session.allowed_tools)
        if _matches(matcher, context) and not exempt:
            context.response = reason or f"{session.name} denies {context.tool_calls[0].name}"

    session.keep(("deny", matcher), lambda: session.sdk.stages.add(Stage.BEFORE_TOOLCALL, handle))


@serves("hooks.allow")
def allow(session: Session, matcher: str) -> None:
    def register() -> Undo:
        session.allowed_tools.append(matcher)
        return lambda: session.allowed_tools.remove(matcher)

    session.keep(("allow", matcher), register)


@serves("hooks.log")
def log_calls(session: Session, matcher: str = "*") -> None:
    def handle(context: StageContext) -> None:
        if _matches(matcher, context):
            result = context.tool_results[0]
            session.log.add("info", f"{result.name}: {'ok' if result.success else 'failed'}")

    session.keep(("log", matcher), lambda: session.sdk.stages.add(Stage.AFTER_TOOLCALL, handle))
