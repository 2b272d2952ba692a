"""Routes for chat, turns, tools and channels."""

import asyncio
from collections import OrderedDict
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from homeagent_edge.contracts.visibility import SHARED_TURNS, may_see
from homeagent_edge.sdk import (
    HubError,
    Message,
    NotFoundError,
    Origin,
    Reply,
    Request,
    Response,
    Role,
    ToolCall,
)

from .deps import Deps
from .service import Agent
from .tool_calls import as_text
from .turn_log import TurnRecord

MAX_CHAT_BYTES = 8 * 1024 * 1024
_REMEMBERED_MESSAGES = 200


class Chat(Struct):
    message: str
    area: str | None = None
    conversation: str | None = None
    images: tuple[str, ...] = ()
    device_id: str | None = None
    client_msg_id: Annotated[str, Meta(max_length=200)] | None = None

    def conversation_id(self) -> str:
        return self.conversation or self.device_id or "default"


class Interruption(Chat):
    message: str = ""


class HistoryQuery(Struct):
    limit: Annotated[int, Meta(ge=1)] = 50
    before: Annotated[int, Meta(ge=0)] | None = None
    conversation: str | None = None


class TurnsQuery(Struct):
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    before: str | None = None


class ToolRequest(Struct, forbid_unknown_fields=True):
    arguments: dict[str, Any] = {}


def _message(request: Request, chat: Chat) -> tuple[Message, Origin]:
    conversation = chat.conversation_id()
    message = Message(
        chat.message,
        request.channel,
        conversation=conversation,
        area=chat.area,
        images=chat.images,
        interrupt=isinstance(chat, Interruption),
    )
    return message, Origin(request.actor, request.channel, "local", conversation=conversation)


class AgentRoutes:
    def __init__(self, deps: Deps, agent: Agent) -> None:
        self._deps, self._agent = deps, agent
        self._seen: OrderedDict[object, asyncio.Task[Reply | HubError]] = OrderedDict()
        add = deps.sdk.routes.add
        add("POST", "/api/v1/chat", self.chat, role=Role.GUEST, max_body=MAX_CHAT_BYTES)
        add("POST", "/api/v1/chat/interrupt", self.interrupt, role=Role.GUEST)
        add("GET", "/api/v1/chat/history", self.history, role=Role.GUEST)
        add("GET", "/api/v1/turns", self.turns, role=Role.GUEST)
        add("GET", "/api/v1/turns/{id}", self.turn, role=Role.GUEST)
        add("GET", "/api/v1/tools", self.tools)
        add("POST", "/api/v1/tools/{name}", self.call)
        add("GET", "/api/v1/channels", self.channels, role=Role.MEMBER)

    async def chat(self, request: Request) -> object:
        """Say something, and wait for the reply."""
        chat = request.json(Chat)
        if not chat.client_msg_id:
            return await self._agent.ask(*_message(request, chat))

        # A phone that lost the reply sends the message again, and it must not act twice.
        async def once() -> Reply | HubError:
            try:
                return await self._agent.ask(*_message(request, chat))
            except HubError as error:
                self._seen.pop(key, None)
                return error

        key = request.actor.id, chat.conversation_id(), chat.client_msg_id
        repeated = key in self._seen
        task = self._seen[key] = self._seen.get(key) or self._deps.sdk.spawn(once())
        if len(self._seen) > _REMEMBERED_MESSAGES:
            self._seen.popitem(last=False)
        if isinstance(reply := await asyncio.shield(task), HubError):
            raise reply
        if not repeated:
            return reply
        kept = await self._deps.log.get(reply.turn)  # its words may have been forgotten since
        return msgspec.to_builtins(kept[1].reply if kept else reply) | {"deduplicated": True}

    async def interrupt(self, request: Request) -> object:
        """Stop the model's answer."""
        message, origin = _message(request, request.json(Interruption))
        if message.text.strip():
            self._agent.submit(message, origin)
        else:
            self._deps.queues.interrupt(origin.thread)
        return {"status": "interrupted"}

    async def history(self, request: Request) -> object:
        """Your earlier messages."""
        query = request.options(HistoryQuery)
        turns = await self._deps.log.latest(request.actor.id, request.channel, query.conversation)
        roles = [
            (turn, role)
            for turn in turns
            for role in ("user", "assistant")
            if turn.text or role == "assistant"
        ]
        end = len(roles) if query.before is None else min(query.before, len(roles))
        start = max(0, end - min(query.limit, 200))
        actions = [action.id for turn, _ in roles[start:end] for action in turn.reply.actions]
        undone = await self._deps.kernel.audit.undone(actions)
        messages = [self._shown(turn, role, undone) for turn, role in roles[start:end]]
        return {"messages": messages, "total": len(roles), "offset": start, "has_more": start > 0}

    async def turns(self, request: Request) -> object:
        """The latest turns that you may read."""
        query, actor = request.options(TurnsQuery), request.actor
        found = await self._deps.log.recent(
            actor.id, may_see(actor, None, SHARED_TURNS), query.before, query.limit
        )
        turns = [
            {"id": turn, "time": record.time, "channel": channel, "route": record.reply.route}
            | {"text": record.text, "response": record.reply.response}
            for turn, channel, record in found
        ]
        return {"turns": self._deps.kernel.secrets.scrub(turns)}

    async def turn(self, request: Request) -> object:
        """A turn, with its tool calls and exact model requests."""
        turn, actor = request.params["id"], request.actor
        if found := await self._deps.log.get(turn):
            speaker, record = found
            # What a person says is theirs. What the household or a plugin says, owners may read.
            shared = speaker == "household" or speaker.startswith("plugin:")
            if may_see(actor, None if shared else speaker, SHARED_TURNS):
                requests = await self._deps.log.requests(turn)
                shown = self._deps.kernel.secrets.scrub(msgspec.to_builtins(record))
                return {"id": turn, **shown, "requests": requests}
        raise NotFoundError(f"there is no turn of yours with the id {turn}")

    async def tools(self, request: Request) -> object:
        """The tools that a model or a program can call, with their parameters."""
        shown = ("name", "description", "parameters", "read_only", "needs_approval", "no_memory")
        return {
            "tools": [
                {name: getattr(tool, name) for name in shown} | {"plugin": plugin}
                for plugin, tool in self._agent.tools()
            ]
        }

    async def call(self, request: Request) -> object:
        """Call a tool."""
        call = ToolCall(request.params["name"], request.json(ToolRequest).arguments)
        result = await self._agent.call(call, Origin(request.actor, request.channel, "model"))
        if result.success:
            return {"result": result.result}
        problem = self._deps.kernel.secrets.redact(as_text(result.result))
        return Response.json({"error": problem}, result.code)

    async def channels(self, request: Request) -> object:
        """Inputs, outputs and drivers."""
        return {"channels": self._agent.channels()}

    def _shown(self, turn: TurnRecord, role: str, undone: set[str]) -> dict[str, object]:
        reply = turn.reply
        when = self._deps.sdk.clock.local(turn.time).isoformat(timespec="seconds")
        shown: dict[str, object] = {"role": role, "time": when, "turn": reply.turn}
        if role == "user":
            return shown | {"content": turn.text}
        return shown | {
            "content": reply.response,
            "route": reply.route,
            "actions": reply.actions,
            "undone": [action.id for action in reply.actions if action.id in undone],
            "follow_up": reply.follow_up,
        }
