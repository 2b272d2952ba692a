"""Tools: the one way in which a model, the local parser or an owner's script gets things done."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from msgspec import Struct

from .identity import Origin, Role

Cleaner = Callable[[str], Awaitable[str] | str]
"""Maps text to what memory should index. The original is kept, and the model sees it."""

ToolHandler = Callable[[dict[str, Any], Origin], Awaitable[object]]


@dataclass(frozen=True)
class Tool:
    """The handler gets validated arguments, returns text or JSON data, or raises `HubError`."""

    name: str
    description: str
    handler: ToolHandler
    parameters: Mapping[str, Any] = field(default_factory=lambda: {"type": "object"})
    """A JSON schema. Blank arguments count as absent."""
    _: KW_ONLY
    read_only: bool = False
    """Changes nothing, so it stays on offer while a question is being answered."""
    parallel_safe: bool = False
    on_demand: bool = False
    """Only its name is in the prompt, until the model asks for it. Keeps prompts small."""
    role: Role = Role.GUEST
    needs_approval: bool = False
    timeout: float = 60
    no_memory: bool = False
    cleaner: Cleaner | None = None
    loose: bool = False
    """Private: for a stranger's schema, check only required arguments, types and choices."""


class Illustrated(Struct, frozen=True):
    """A tool's result, with `data:` or `https:` images for the model to look at."""

    result: Any
    images: tuple[str, ...]


class ToolCall(Struct):
    name: str
    arguments: dict[str, Any]
    id: str = ""
    plugin: str = ""
    problem: str = ""
    """Set where a model's arguments could not be parsed. Such a call is never run."""
    opaque: dict[str, Any] = {}
    """Private: a provider's own fields, to be sent back unchanged."""


class ToolResult(Struct):
    call_id: str
    name: str
    plugin: str
    success: bool
    result: Any
    """What the tool returned, or the reason that it failed."""
    code: int = 200
    """The HTTP status that fits the outcome."""
    images: tuple[str, ...] = ()
