"""Offers another MCP server's tools as the hub's own. It connects on demand."""

import asyncio
import hashlib
import re
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import structs

from homeagent_edge.sdk import (
    ConflictError,
    HubError,
    Origin,
    Role,
    Sdk,
    Tool,
    UnavailableError,
    Undo,
)

from .servers import Saved
from .wire import Outcome, RemoteTool

if TYPE_CHECKING:
    from .session import McpSession

CONNECT_SECONDS = 45
IDLE_SECONDS = 600
MAX_DESCRIPTION_CHARS = 1000
STORED = "server/"


def local_name(server: str, tool: str) -> str:
    """A name that had to be changed gets a digest, so that no two end up alike."""
    name = f"mcp_{server}_{tool}"
    if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        return name
    digest = hashlib.sha256(tool.encode()).hexdigest()[:6]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:57]}_{digest}"


class Remote:
    def __init__(self, sdk: Sdk, name: str, saved: Saved, version: str) -> None:
        self.name = name
        self.saved = saved
        self.problem = ""
        self._sdk = sdk
        self._version = version
        self._session: McpSession | None = None
        self._connecting = asyncio.Lock()
        self._idle: asyncio.Task[None] | None = None
        self._offers: dict[str, tuple[tuple[RemoteTool, bool], Undo]] = {}
        self._retired = False
        for secret in saved.address.secrets():
            sdk.secrets.protect(secret)

    async def survey(self) -> tuple[RemoteTool, ...]:
        """Ask the server for its tools, and change nothing."""
        try:
            async with self._sdk.clock.timeout(CONNECT_SECONDS):
                return await (await self._connect()).tools()
        except TimeoutError:
            why = f"it gave no answer within {CONNECT_SECONDS} s"
        except HubError as error:
            why = str(error)
        await self._disconnect()
        raise self._failure(why)

    async def adopt(self, tools: tuple[RemoteTool, ...]) -> None:
        """Leave to run unasked only what is still just as the owner saw it."""
        same = {tool.name for tool in tools if tool in self.saved.tools}
        allowed = tuple(name for name in self.saved.allowed if name in same)
        await self.save(structs.replace(self.saved, tools=tools, allowed=allowed))

    async def save(self, saved: Saved) -> None:
        if not self._retired:
            await self._sdk.storage.set(STORED + self.name, saved)
            self.saved = saved
            self.offer()

    def offer(self) -> None:
        """Tools that are unchanged stay registered, and so do the approvals that wait for them."""
        wanted = {tool.name: (tool, tool.name in self.saved.allowed) for tool in self.saved.tools}
        for name, (terms, withdraw) in list(self._offers.items()):
            if self._retired or wanted.get(name) != terms:
                withdraw()
                del self._offers[name]
        for name, terms in wanted.items():
            if not self._retired and name not in self._offers:
                try:
                    self._offers[name] = terms, self._sdk.tools.add(self._as_tool(*terms))
                except ConflictError as error:
                    self._sdk.log.warning("a tool of %s is left out: %s", self.name, error)

    async def retire(self) -> None:
        self._retired = True
        self.offer()
        if self._idle:
            self._idle.cancel()
        await self._disconnect()

    def _as_tool(self, tool: RemoteTool, allowed: bool) -> Tool:
        # A server's own word that a tool only reads counts once an owner has allowed the tool.
        reads = allowed and bool(tool.annotations and tool.annotations.read_only_hint)
        return Tool(
            local_name(self.name, tool.name),
            (tool.description or tool.name)[:MAX_DESCRIPTION_CHARS],
            partial(self._run, tool),
            tool.input_schema,
            read_only=reads,
            on_demand=True,
            role=Role.MEMBER,
            needs_approval=not allowed,
            timeout=CONNECT_SECONDS + 60,
            loose=True,
        )

    async def _run(self, tool: RemoteTool, arguments: dict[str, Any], origin: Origin) -> object:
        from .transports import ExpiredError

        try:
            try:
                outcome = await self._call(tool, arguments)
            except ExpiredError:  # the one failure after which a call surely has not run
                await self._disconnect()
                outcome = await self._call(tool, arguments)
        except UnavailableError as error:
            raise self._failure(str(error)) from None
        self.problem = ""
        text = "\n".join(part.as_text() for part in outcome.content)
        if not text and outcome.structured_content is not None:
            text = msgspec.json.encode(outcome.structured_content).decode()
        if outcome.is_error:
            raise HubError(text or f"{tool.name} failed")
        return text

    async def _call(self, tool: RemoteTool, arguments: dict[str, Any]) -> Outcome:
        session = await self._connect()
        if session.outdated and (tools := await session.tools()) != self.saved.tools:
            await self.adopt(tools)
        if tool not in self.saved.tools:
            raise ConflictError(f"{self.name} has changed or removed {tool.name}; it was not run")
        call = {"name": tool.name, "arguments": arguments}
        return await session.request("tools/call", call, Outcome)

    async def _connect(self) -> "McpSession":
        from .session import McpSession  # a hub with no servers needs none of it

        async with self._connecting:
            if self._retired:
                raise UnavailableError("it has been removed")
            if self._idle:
                self._idle.cancel()
            self._idle = self._sdk.spawn(self._leave_when_idle())
            if self._session and self._session.lost:
                await self._disconnect()
            if not self._session:
                folder = self._sdk.data_dir / self.name
                address = self.saved.address
                self._session = await McpSession.open(self._sdk, address, folder, self._version)
            return self._session

    async def _leave_when_idle(self) -> None:
        await self._sdk.clock.sleep(IDLE_SECONDS)
        self._idle = None
        await self._disconnect()

    async def _disconnect(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()

    def _failure(self, why: str) -> UnavailableError:
        self.problem = why
        return UnavailableError(f"the MCP server {self.name} failed: {why}")
