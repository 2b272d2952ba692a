"""Messages, replies, and the channels that carry them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import IntFlag
from typing import Any, Literal

from msgspec import Struct

from .devices import Action
from .identity import Actor, Origin, Role
from .tools import Cleaner

MAX_MESSAGE_CHARS = 8000


class Message(Struct, frozen=True):
    text: str
    channel: str
    """An input channel's name, optionally followed by `/` and a place within it."""
    actor: Actor | None = None
    """By default the plugin itself. Naming another takes the `input.relay` permission."""
    conversation: str = "default"
    area: str | None = None
    images: tuple[str, ...] = ()
    """`data:` or `https:` URLs."""
    interrupt: bool = False
    """Cancel the conversation's model call first."""
    no_memory: bool = False


class Usage(Struct, frozen=True):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cache_read_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
        )


Route = Literal["local", "model", "plugin", "none"]


class Reply(Struct, frozen=True, omit_defaults=True):
    response: str
    conversation: str
    turn: str
    route: Route
    actions: tuple[Action, ...]
    reasoning_content: str = ""
    usage: Usage | None = None
    follow_up: bool = False
    """Later news of turn `turn`: a slow device has finished, or an approval was decided."""


@dataclass(frozen=True)
class InputChannel:
    name: str
    deliver: Callable[[Reply, Origin], Awaitable[None]] | None = None
    """Gets the replies that nobody is waiting for: to queued input, and follow-ups."""
    no_memory: bool = False
    cleaner: Cleaner | None = None


class Capability(IntFlag):
    NONE = 0
    TEXT = 1
    FILE = 2
    IMAGE = 4
    AUDIO = 8
    STRUCTURED = 16


class Output(Struct, frozen=True):
    payload: str
    type: Literal["text", "voice", "audio", "image", "file"] = "text"
    meta: str = ""


@dataclass(frozen=True)
class OutputChannel:
    """Somewhere the agent can send to, through the tool `output_send__NAME`."""

    name: str
    description: str
    send: Callable[[Output], Awaitable[dict[str, Any] | None]]
    """May return `{"status": "queued"}` or `"unconfirmed"`; anything else counts as sent."""
    capabilities: Capability = Capability.TEXT
    no_memory: bool = False
    cleaner: Cleaner | None = None
    on_demand: bool = False
    """Only its tool's name is in the prompt."""
    role: Role = Role.GUEST
    """The least that may send to it."""


class ChannelInfo(Struct, frozen=True):
    name: str
    plugin: str
    type: str
    """`input`, `output`, or an agentIO device's own type."""
    description: str = ""
    capabilities: int = 0
