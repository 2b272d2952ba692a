"""SDK calls by which a plugin provides a model, an image generator or a part of memory."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

import msgspec

from homeagent_edge.contracts.memory import MEMORY, Exchange, MemoryProvider
from homeagent_edge.contracts.memory_records import Document
from homeagent_edge.contracts.models import MODELS, ChatMessage, Completion, DeltaKind, Prompt
from homeagent_edge.sdk import NotFoundError, Origin, Role, Tool, Undo, Usage, new_id

from ..session import Json, Session, serves, shaped
from .tools import run_tool

Ask = Callable[[Json], Awaitable[Any]]
_ALSO_NEEDED = {
    # Whoever writes the model's answers or its prompt can have it command devices.
    "model": ("devices.control", "memory.private"),
    "context": ("devices.control", "memory.private"),
    "memory": ("devices.control", "memory.private"),
    "image": (),
}


class _Model:
    configured = True

    def __init__(self, name: str, ask: Ask) -> None:
        self._name, self._ask = name, ask

    def list_sources(self) -> list[str]:
        return [self._name]

    def current_source(self) -> str:
        return self._name

    async def set_source(self, name: str) -> None:
        if name != self._name:
            raise NotFoundError(f"the model provider {self._name} has no source called {name}")

    async def complete(
        self,
        prompt: Prompt,
        record: Callable[[str, bytes], Awaitable[None]],
        on_delta: Callable[[DeltaKind, str], None],
    ) -> Completion:
        await record(self._name, msgspec.json.encode(prompt))
        answer = shaped(await self._ask(msgspec.to_builtins(prompt)), Json, "the model's answer")
        calls = shaped(answer.get("tool_calls") or [], list[Json], "tool_calls")
        given = {
            "role": "assistant",
            "content": answer.get("content") or "",
            "tool_calls": [{"id": new_id(), "arguments": {}} | call for call in calls],
        }
        message = shaped(given, ChatMessage, "the model's answer")
        on_delta("content", message.content)
        return Completion(message, self._name, Usage())


class _Memory:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    async def keep(self, exchange: Exchange) -> None:
        said = [{"role": part.role, "text": part.text} for part in exchange.said]
        await self._ask({"action": "keep", "user": exchange.origin.actor.id, "said": said})

    async def recall(self, text: str, origin: Origin) -> list[Document]:
        found = await self._ask({"action": "recall", "user": origin.actor.id, "text": text})
        return [Document(content=line) for line in shaped(found or [], list[str], "the memories")]


class _Context:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    async def notes(
        self, text: str, origin: Origin, provider: MemoryProvider, shown: Sequence[str], tokens: int
    ) -> list[str]:
        recalled = [document.content for document in await provider.recall(text, origin)]
        request = {"text": text, "recalled": recalled, "shown": list(shown), "tokens": tokens}
        lines: list[str] = shaped(await self._ask(request) or [], list[str], "the notes")
        return lines


@serves("providers.register")
def register(
    session: Session, kind: Literal["model", "context", "memory", "image"], name: str, callback: int
) -> None:
    for permission in _ALSO_NEEDED[kind]:
        session.scope.need(permission)
    services = session.scope.services

    async def ask(request: Json) -> Any:
        return await session.call(callback, request)

    def as_model() -> Undo:
        def withdraw() -> None:
            del services.stand_ins[MODELS.name]

        services.stand_ins[MODELS.name] = _Model(name, ask)
        return withdraw

    def as_image_tool() -> Undo:
        async def generate(arguments: Json, origin: Origin) -> object:
            params = {"callback": callback, "args": [arguments], "wanted": True}
            return await run_tool(session, origin, "callback.invoke", params)

        properties = {"prompt": {"type": "string"}}
        schema = {"type": "object", "properties": properties, "required": ["prompt"]}
        about = "Make an image from a description."
        tool = Tool("image_generate", about, generate, schema, on_demand=True, role=Role.MEMBER)
        return session.sdk.tools.add(tool)

    def offer() -> Undo:
        if kind == "memory":
            return services.get(MEMORY).add_provider(name, _Memory(ask))
        if kind == "context":
            return services.get(MEMORY).add_engine(name, _Context(ask))
        activate = as_model if kind == "model" else as_image_tool
        return session.runners.providers.offer(kind, name, activate)

    session.keep(callback, lambda: session.sdk.own(offer()))
