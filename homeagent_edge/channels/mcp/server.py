"""The hub's tools at `/mcp`. It keeps no sessions: each request stands alone."""

import contextlib
from typing import Any

import msgspec

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import (
    Actor,
    InvalidError,
    Origin,
    Request,
    Response,
    Sdk,
    Tool,
    ToolCall,
    parse_json,
    parse_value,
)

from . import wire
from .wire import Envelope, Problem, envelope

_LOADER = "tool_load"
"""Only the hub's own model needs it: a client is shown every tool at once."""


class Server:
    def __init__(self, sdk: Sdk, version: str) -> None:
        self._sdk = sdk
        self._version = version

    async def answer(self, request: Request) -> Response:
        """The hub's tools over MCP."""
        try:
            message = parse_json(request.body, Envelope, "the request body")
        except InvalidError as error:
            code = wire.PARSE_ERROR if "not valid JSON" in str(error) else wire.INVALID_REQUEST
            problem = Problem(code, str(error))
            return Response.json({"jsonrpc": "2.0", "id": None, "error": problem}, 400)
        # A newer client falls back to `initialize` on a 400 that has none of its own error codes.
        revision = request.headers.get("mcp-protocol-version", wire.VERSIONS[-1])
        if revision not in wire.VERSIONS and message.method != "initialize":
            why = f"revision {revision[:40]} is not supported; use {', '.join(wire.VERSIONS)}"
            problem = Problem(wire.INVALID_REQUEST, why)
            return Response.json({"jsonrpc": "2.0", "id": message.id, "error": problem}, 400)
        if message.id is None or message.method is None:
            return Response(b"", 202)
        try:
            result = await self._run(message.method, message.params, request.actor)
        except InvalidError as error:
            problem = Problem(wire.INVALID_PARAMS, str(error))
        else:
            if result is not None:
                return Response.json(envelope(id=message.id, result=result))
            problem = Problem(wire.METHOD_NOT_FOUND, f"there is no method {message.method[:100]}")
        return Response.json(envelope(id=message.id, error=problem))

    async def _run(
        self, method: str, params: dict[str, Any] | None, actor: Actor
    ) -> dict[str, Any] | None:
        match method:
            case "initialize":
                wanted = parse_value(params or {}, wire.Greeting, "the greeting").protocol_version
                return {
                    "protocolVersion": wanted if wanted in wire.VERSIONS else wire.VERSIONS[-1],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "homeagent-edge", "version": self._version},
                }
            case "ping":
                return {}
            case "tools/list":
                return {"tools": [_described(tool) for tool in self._offered(actor)]}
            case "tools/call":
                return await self._call(parse_value(params or {}, wire.Call, "the call"), actor)
        return None

    def _offered(self, actor: Actor) -> list[Tool]:
        """Other servers' tools are not passed on, so that two hubs cannot mirror each other."""
        return [
            tool
            for plugin, tool in self._sdk.services.get(AGENT).tools()
            if actor.role.covers(tool.role) and plugin != self._sdk.name and tool.name != _LOADER
        ]

    async def _call(self, call: wire.Call, actor: Actor) -> dict[str, Any]:
        if all(tool.name != call.name for tool in self._offered(actor)):
            raise InvalidError(f"there is no tool called {call.name[:100]} for this key")
        # The key is a person's, but a program holds it: it has their role and not their hand.
        origin = Origin(msgspec.structs.replace(actor, signed_in=False), self._sdk.name, "model")
        home = self._sdk.services.find(HOME)
        with home.collect(origin.id) if home else contextlib.nullcontext({}) as collected:
            agent = self._sdk.services.get(AGENT)
            result = await agent.call(ToolCall(call.name, call.arguments or {}), origin)
        actions = list(collected.values())
        said = [home.describe(actions)] if home and actions else []
        if result.result is not None:
            data = result.result
            said.append(data if isinstance(data, str) else msgspec.json.encode(data).decode())
        return {
            "content": [wire.Content("text", text) for text in said if text],
            "isError": not result.success or any(a.status == "failed" for a in actions),
        }


def _described(tool: Tool) -> wire.RemoteTool:
    schema = {**tool.parameters, "type": "object"}
    return wire.RemoteTool(tool.name, tool.description, schema, wire.Hints(tool.read_only))
