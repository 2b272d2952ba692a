"""The plugin, and the routes by which owners manage other servers."""

import asyncio
from urllib.parse import urlsplit

from msgspec import Struct, structs

from homeagent_edge.contracts.kernel import HOST, SECRETS
from homeagent_edge.sdk import ConflictError, NotFoundError, Plugin, Request, Role, Sdk

from .remote import STORED, Remote, local_name
from .server import Server
from .servers import Address, Saved, checked_name

MAX_SERVERS = 16
_SERVERS = "/api/v1/mcp/servers"


class _Terms(Struct, forbid_unknown_fields=True):
    allowed: bool


class McpPlugin(Plugin):
    def __init__(self) -> None:
        self._remotes: dict[str, Remote] = {}
        self._changing = asyncio.Lock()

    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        plugins = sdk.services.get(HOST).plugins()
        self._version = next(plugin.version for plugin in plugins if plugin.name == sdk.name)
        for key, saved in (await sdk.storage.items(Saved, STORED)).items():
            name = key.removeprefix(STORED)
            self._remotes[name] = Remote(sdk, name, saved, self._version)
            self._remotes[name].offer()
        sdk.routes.add("POST", "/mcp", Server(sdk, self._version).answer, role=Role.GUEST)
        sdk.routes.add("GET", _SERVERS, self._list)
        sdk.routes.add("PUT", _SERVERS + "/{name}", self._put)
        sdk.routes.add("DELETE", _SERVERS + "/{name}", self._remove)
        sdk.routes.add("POST", _SERVERS + "/{name}/refresh", self._refresh)
        sdk.routes.add("PUT", _SERVERS + "/{name}/tools/{tool}", self._allow)

    async def stop(self) -> None:
        await asyncio.gather(*(remote.retire() for remote in self._remotes.values()))

    async def _list(self, request: Request) -> object:
        """The MCP servers and their tools."""
        return {"servers": [self._describe(remote) for remote in self._remotes.values()]}

    async def _put(self, request: Request) -> object:
        """Test and save an MCP server."""
        name = checked_name(request.params["name"])
        saved = Saved(request.json(Address))
        async with self._changing:
            if name not in self._remotes and len(self._remotes) >= MAX_SERVERS:
                raise ConflictError(f"the hub takes up to {MAX_SERVERS} MCP servers")
            remote = Remote(self._sdk, name, saved, self._version)
            try:
                remote.saved = structs.replace(saved, tools=await remote.survey())
                await self._sdk.storage.set(STORED + name, remote.saved)
            except BaseException:
                await remote.retire()
                raise
            if earlier := self._remotes.get(name):
                await earlier.retire()
            self._remotes[name] = remote
            remote.offer()
        await self._audit(request, f"set up the MCP server {name}")
        return self._describe(remote)

    async def _remove(self, request: Request) -> object:
        """Remove an MCP server."""
        async with self._changing:
            remote = self._named(request)
            await self._sdk.storage.delete(STORED + remote.name)
            await self._remotes.pop(remote.name).retire()
        await self._audit(request, f"removed the MCP server {remote.name}")
        return await self._list(request)

    async def _refresh(self, request: Request) -> object:
        """List an MCP server's tools again."""
        async with self._changing:
            remote = self._named(request)
            await remote.adopt(await remote.survey())
            remote.problem = ""
        return self._describe(remote)

    async def _allow(self, request: Request) -> object:
        """Let a tool run without approval, or not."""
        tool, allowed = request.params["tool"], request.json(_Terms).allowed
        async with self._changing:
            remote = self._named(request)
            if all(known.name != tool for known in remote.saved.tools):
                raise NotFoundError(f"{remote.name} has no tool called {tool[:100]}")
            others = tuple(name for name in remote.saved.allowed if name != tool)
            names = (*others, tool) if allowed else others
            await remote.save(structs.replace(remote.saved, allowed=names))
        terms = "run without approval" if allowed else "run only with approval"
        await self._audit(request, f"let {local_name(remote.name, tool)} {terms}")
        return self._describe(remote)

    def _named(self, request: Request) -> Remote:
        if not (remote := self._remotes.get(name := request.params["name"])):
            raise NotFoundError(f"there is no MCP server called {name[:100]}")
        return remote

    async def _audit(self, request: Request, summary: str) -> None:
        await self._sdk.audit(request.origin(), summary)

    def _describe(self, remote: Remote) -> dict[str, object]:
        """Arguments, headers, variables and a URL's path may hold keys, so they are not shown."""
        address, saved = remote.saved.address, remote.saved
        url = urlsplit(address.url)
        return {
            "name": remote.name,
            "where": address.command or f"{url.scheme}://{url.netloc}",
            "problem": self._sdk.services.get(SECRETS).redact(remote.problem) or None,
            "tools": [
                {
                    "name": tool.name,
                    "hub_name": local_name(remote.name, tool.name),
                    "description": tool.description or "",
                    "allowed": tool.name in saved.allowed,
                }
                for tool in saved.tools
            ],
        }
