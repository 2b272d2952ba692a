"""The OpenAI-style routes, through which any chat client can talk to the hub."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

import msgspec
from msgspec import Struct

from homeagent_edge.sdk import (
    HubError,
    InvalidError,
    Message,
    Reply,
    Request,
    Response,
    Role,
    Sdk,
    UnavailableError,
    Usage,
    parse_json,
)

from .event_stream import HEARTBEAT

MODEL = "homeagent"
CHANNEL = "http"
MAX_BODY_BYTES = 8 * 1024 * 1024
KEEP_ALIVE_SECONDS = 10


class _Image(Struct, frozen=True):
    url: str


class _Part(Struct, frozen=True):
    type: str
    text: str = ""
    image_url: _Image | str | None = None


class _LastMessage(Struct, frozen=True):
    role: str
    content: str | list[_Part] | None = None


class _Question(Struct, frozen=True):
    messages: list[msgspec.Raw]
    """Left unparsed but for the last: the hub keeps the conversation itself."""
    model: str | None = None
    stream: bool | None = None
    user: str | None = None


class Completions:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._started = int(sdk.clock.time())

    def start(self) -> None:
        add = self._sdk.routes.add
        add("GET", "/v1/models", self._models, role=Role.GUEST)
        add("POST", "/v1/chat/completions", self._chat, role=Role.GUEST, max_body=MAX_BODY_BYTES)

    async def _models(self, request: Request) -> object:
        """The one model, in OpenAI's format."""
        model = {"id": MODEL, "object": "model", "created": self._started, "owned_by": MODEL}
        return {"object": "list", "data": [model]}

    async def _chat(self, request: Request) -> object:
        """Chat, in OpenAI's format."""
        question = request.json(_Question)
        text, images = _content(question)
        conversation = question.user or "default"
        message = Message(text, CHANNEL, request.actor, conversation, images=images, no_memory=True)
        head = {
            "id": f"chatcmpl-{time.time_ns()}",
            "created": int(self._sdk.clock.time()),
            "model": question.model or MODEL,
        }
        turn = self._sdk.spawn(self._ask(message))
        if not question.stream:
            await asyncio.wait([turn])  # the agent limits how long a turn takes
        # A stream's status line waits a while too, so that a veto gets a status of its own.
        if await self._ends_soon(turn):
            if turn.cancelled():
                return _refusal(UnavailableError("the server stopped before there was a reply"))
            if isinstance(outcome := turn.result(), HubError):
                return _refusal(outcome)
            if not question.stream:
                choice = {"index": 0, "message": _said(outcome), "finish_reason": "stop"}
                usage = _usage(outcome)
                return head | {"object": "chat.completion", "choices": [choice], "usage": usage}
        return Response(self._chunks(turn, head), content_type="text/event-stream")

    async def _ask(self, message: Message) -> Reply | HubError:
        try:
            return await self._sdk.input.ask(message)
        except HubError as error:
            return error

    async def _ends_soon(self, turn: asyncio.Task[Reply | HubError]) -> bool:
        with contextlib.suppress(TimeoutError):
            async with self._sdk.clock.timeout(KEEP_ALIVE_SECONDS):
                await asyncio.wait([turn])
        return turn.done()

    async def _chunks(
        self, turn: asyncio.Task[Reply | HubError], head: dict[str, object]
    ) -> AsyncIterator[bytes]:
        """Only the checked reply is sent: a model's draft may claim what did not happen."""
        while not turn.done():
            yield HEARTBEAT
            await self._ends_soon(turn)
        if isinstance(outcome := turn.result(), HubError):
            yield _data({"error": {"message": str(outcome), "code": outcome.status}})
            return
        head = head | {"object": "chat.completion.chunk"}
        said = {"index": 0, "delta": _said(outcome), "finish_reason": None}
        stop = {"index": 0, "delta": {}, "finish_reason": "stop"}
        yield _data(head | {"choices": [said]})
        yield _data(head | {"choices": [stop], "usage": _usage(outcome)})
        yield b"data: [DONE]\n\n"


def _content(question: _Question) -> tuple[str, tuple[str, ...]]:
    if not question.messages:
        raise InvalidError("messages is empty: send at least one, with the role user")
    last = parse_json(bytes(question.messages[-1]), _LastMessage, "the last message")
    if last.role != "user" or not last.content:
        raise InvalidError("the last message needs the role user, and some content")
    if isinstance(last.content, str):
        return last.content, ()
    texts, images = [], []
    for part in last.content:
        if part.type == "text":
            texts.append(part.text)
        elif part.type == "image_url" and (image := part.image_url):
            images.append(image if isinstance(image, str) else image.url)
        else:
            raise InvalidError(
                "each part of the content must be a text, or an image_url with a url"
            )
    return "\n".join(texts), tuple(images)


def _refusal(error: HubError) -> Response:
    """OpenAI's clients repeat a failed request unless told not to, and it may have acted."""
    body = msgspec.json.encode({"error": str(error)})
    return Response(body, error.status, headers={"X-Should-Retry": "false"})


def _said(reply: Reply) -> dict[str, str]:
    said = {"role": "assistant", "content": reply.response}
    if reply.reasoning_content:
        said["reasoning_content"] = reply.reasoning_content
    return said


def _usage(reply: Reply) -> dict[str, object]:
    usage = reply.usage or Usage()
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cache_read_tokens},
    }


def _data(value: object) -> bytes:
    return b"data: " + msgspec.json.encode(value) + b"\n\n"
