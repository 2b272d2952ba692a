"""One request to a model, with its history put in a form that any provider takes."""

import hashlib
import re
from collections.abc import Mapping
from enum import Enum
from typing import Any

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.models import ChatMessage, Prompt, estimate_tokens
from homeagent_edge.sdk import ToolCall

from .sources import Source

IMAGE_TOKENS = 1000
CACHED = {"cache_control": {"type": "ephemeral"}}


class Quirk(Enum):
    """A way to reword a request, and what a server says when it needs it. Tried in this order."""

    NO_STREAM_OPTIONS = r"stream_options|include_usage|(unknown|unrecognized) (field|param|request)"
    MAX_COMPLETION_TOKENS = r"max_completion_tokens"
    NO_TOKEN_LIMIT = r"max_(completion_)?tokens"
    NO_TEMPERATURE = r"\btemperature"
    PLAIN_IDS = r"call.?id|tool_calls\W+\d+\W+id"
    STAND_IN_SIGNATURE = r"thought.?signature"
    BLANK_REASONING = r"reasoning_content.{0,60}(passed back|missing)|missing\W+reasoning_content"
    NO_REASONING = r"reasoning_effort.{0,20}\bnone\b"
    NO_OPAQUE = r"signature|reasoning|thinking|extra_content"


class ModelRequest(Struct, frozen=True):
    source: Source
    model: str
    prompt: Prompt
    reply_tokens: int
    temperature: float
    quirks: frozenset[Quirk] = frozenset()

    @property
    def mark(self) -> str:
        """What opaque fields are filed under: any other server or model may reject them."""
        return _digest(f"{self.source.url} {self.model}")

    def opaque(self, item: ChatMessage | ToolCall) -> dict[str, Any]:
        return {} if Quirk.NO_OPAQUE in self.quirks else item.opaque.get(self.mark, {})

    def call_ids(self) -> dict[str, str]:
        """The id to send for each call in the history. A provider gets its own back as it was."""
        ids = {}
        for message in self.prompt.messages:
            for call in message.tool_calls:
                fit = self.mark in message.opaque or re.fullmatch(r"[A-Za-z0-9_-]{1,40}", call.id)
                keep = fit and Quirk.PLAIN_IDS not in self.quirks
                ids[call.id] = call.id if keep else _digest(call.id)
        return ids


def estimate(prompt: Prompt) -> int:
    calls = [(call.name, call.arguments) for said in prompt.messages for call in said.tool_calls]
    rest = msgspec.json.encode([prompt.tools, calls]).decode()
    text = "".join([prompt.system, rest, *(said.content for said in prompt.messages)])
    return estimate_tokens(text) + IMAGE_TOKENS * sum(len(said.images) for said in prompt.messages)


def tool_name(call: ToolCall) -> str:
    """A name that a model made up must not get every later request refused."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64]


def tool_schema(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Hosted APIs want a plain object at the top. The hub still checks the whole schema."""
    schema = {"type": "object", "properties": {}, **parameters}
    return {key: value for key, value in schema.items() if key not in ("allOf", "anyOf", "oneOf")}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:9]
