"""The `models` service: language models, whatever their wire format."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from .chat import Usage
from .services import Service
from .tools import ToolCall


class ChatMessage(Struct, frozen=True, omit_defaults=True):
    role: Literal["user", "assistant", "tool"]
    content: str = ""
    images: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    """Each has an id, and is followed by one `tool` message with that `call_id`."""
    call_id: str = ""
    opaque: dict[str, Any] = {}
    """A provider's own fields, to be sent back unchanged."""


class ToolOffer(Struct, frozen=True):
    name: str
    description: str
    parameters: Mapping[str, Any]


class Prompt(Struct, frozen=True):
    system: str
    messages: Sequence[ChatMessage]
    tools: Sequence[ToolOffer] = ()


class Completion(Struct, frozen=True):
    message: ChatMessage
    source: str
    usage: Usage
    reasoning: str = ""
    model: str = ""


DeltaKind = Literal["content", "reasoning", "reset"]
"""`reset` takes back what was streamed so far: another attempt follows."""


class Models(Protocol):
    @property
    def configured(self) -> bool: ...

    def list_sources(self) -> list[str]:
        """Their names, in the order of fallback."""

    def current_source(self) -> str | None:
        """The one that would be asked first now."""

    async def set_source(self, name: str) -> None:
        """Move a source to the front for good, or raise `HubError`."""

    async def complete(
        self,
        prompt: Prompt,
        record: Callable[[str, bytes], Awaitable[None]],
        on_delta: Callable[[DeltaKind, str], None],
    ) -> Completion:
        """Ask each source in order until one answers, or raise `HubError`. Safe to cancel.

        `record(source, body)` is awaited before every attempt, with the exact bytes to be sent.
        """


def estimate_tokens(text: str) -> int:
    """A rough count with no tokenizer. Counting bytes keeps it fair to Chinese."""
    return len(text.encode()) * 2 // 7 + 1


MODELS = Service[Models]("models")
