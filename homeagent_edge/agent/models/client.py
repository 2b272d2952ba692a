"""Sends one request to one model source, reads the reply and counts its tokens."""

import re
from collections.abc import Callable
from contextlib import aclosing
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.models import Completion, DeltaKind
from homeagent_edge.sdk import InvalidError, Sdk, parse_json

from . import anthropic_reply, anthropic_request, openai_reply, openai_request, transport
from .failures import SourceError
from .reply_stream import ReplyStream
from .request import ModelRequest, Quirk
from .sources import Api, Source
from .token_usage import TokenUsage

_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|minilm|\bbge|whisper|tts|audio|realtime|transcribe|image|dall-e|guard|moderation",
    re.IGNORECASE,
)


class _Wire(NamedTuple):
    path: str
    headers: Callable[[str], dict[str, str]]
    body: Callable[[ModelRequest], dict[str, Any]]
    reader: Callable[[ReplyStream], openai_reply.Reader | anthropic_reply.Reader]


_WIRES: dict[Api, _Wire] = {
    "openai": _Wire(
        "/chat/completions", openai_request.headers, openai_request.body, openai_reply.Reader
    ),
    "anthropic": _Wire(
        "/messages", anthropic_request.headers, anthropic_request.body, anthropic_reply.Reader
    ),
}


class _Listed(Struct):
    id: str


class _Listing(Struct):
    data: list[_Listed] | None


def encode(ask: ModelRequest) -> bytes:
    return msgspec.json.encode(_WIRES[ask.source.api].body(ask))


def reworded(ask: ModelRequest, error: SourceError) -> ModelRequest | None:
    """The request without what the server says that it cannot take, if there is such a thing."""
    if error.status in (400, 422, 500):
        for quirk in Quirk:
            if re.search(quirk.value, error.body, re.IGNORECASE):
                other = msgspec.structs.replace(ask, quirks=ask.quirks | {quirk})
                if encode(other) != encode(ask):
                    return other
    return None


class Client:
    def __init__(self, sdk: Sdk, ledger: TokenUsage) -> None:
        self._sdk = sdk
        self._ledger = ledger

    async def models(self, source: Source) -> list[str]:
        """The chat models that the server lists, in its order."""
        headers = _WIRES[source.api].headers(source.key)
        async with transport.exchange(self._sdk, f"{source.url}/models", headers) as chunks:
            body = await transport.read_all(chunks)
        try:
            listing = parse_json(body, _Listing | list[_Listed])
        except InvalidError:
            raise SourceError("gave no list of models; check its URL", "refused") from None
        listed = listing if isinstance(listing, list) else listing.data or []
        return [model.id for model in listed if not _NOT_FOR_CHAT.search(model.id)]

    async def send(
        self, ask: ModelRequest, body: bytes, on_delta: Callable[[DeltaKind, str], None]
    ) -> Completion:
        draft = ReplyStream(ask, on_delta)
        billed = False

        def sent() -> None:
            nonlocal billed
            billed = True

        try:
            await self._read(ask.source, body, draft, sent)
            message, (usage, _) = draft.message(), draft.usage()
            return Completion(message, ask.source.name, usage, draft.reasoning.strip(), ask.model)
        except SourceError as error:
            # A refusal costs nothing. A reply that broke off or was cancelled is still paid for.
            billed = billed and (not error.status or draft.begun)
            draft.take_back()
            raise
        finally:
            if billed:
                self._ledger.count(ask.source, *draft.usage())

    async def _read(
        self, source: Source, body: bytes, draft: ReplyStream, on_sent: Callable[[], None]
    ) -> None:
        wire = _WIRES[source.api]
        url, headers, reader = source.url + wire.path, wire.headers(source.key), wire.reader(draft)
        try:
            async with (
                transport.exchange(self._sdk, url, headers, body, on_sent) as chunks,
                aclosing(transport.events(chunks)) as events,
            ):
                async for event in events:
                    if reader.feed(event):
                        break
        except InvalidError as error:
            raise SourceError("sent something unreadable", "passing", str(error)) from None
        except SourceError as error:
            # Once the model has said that it is done, a lost connection loses only the count.
            if not draft.ending or error.trouble == "refused":
                raise
        reader.close()
