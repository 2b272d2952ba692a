"""Registers the plugin manager's routes and tools, and opens the plugin port."""

import asyncio
from pathlib import Path

from homeagent_edge.host.original.plugin_api import Api
from homeagent_edge.host.original.plugin_port import PluginPort
from homeagent_edge.sdk import Plugin, Request, Sdk, Setting

from . import settings, shared_files
from .bundled import install_bundled
from .manager import Manager
from .tools import add_tools


class PluginManagerPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        sdk.settings.define(
            settings.APPLIANCE,
            settings.BUNDLED,
            settings.CATALOGUE,
            settings.TRUSTED_KEYS,
            settings.REQUIRE_SIGNATURE,
        )
        developer_mode = settings.developer_mode(appliance=sdk.settings.get(settings.APPLIANCE))
        sdk.settings.define(developer_mode)
        manager = Manager(sdk)
        Api(sdk, manager, by_owner=True).add_routes()

        async def catalogue(request: Request) -> object:
            """The plugins in the catalogue."""
            return await manager.catalogue.read()

        async def bundled(request: Request) -> object:
            """The plugins that come with the hub."""
            from . import sources

            return {"plugins": await asyncio.to_thread(sources.listing)}

        sdk.routes.add("GET", "/api/v1/catalogue", catalogue)
        sdk.routes.add("GET", "/api/v1/catalogue/bundled", bundled)
        add_tools(sdk, manager)
        shared_files.add_route(sdk)
        port = PluginPort(sdk, Api(sdk, manager, by_owner=False))
        sdk.own(port.close)
        sdk.status.section(lambda: {"port": port.number})
        changed = asyncio.Event()
        sdk.settings.watch(changed.set)
        if sdk.settings.get(developer_mode):
            await port.open()
        sdk.spawn(_follow(sdk, developer_mode, changed, port))
        sdk.spawn(_once_ready(sdk, manager))


async def _follow(sdk: Sdk, mode: Setting[bool], changed: asyncio.Event, port: PluginPort) -> None:
    while await changed.wait():
        changed.clear()
        if sdk.settings.get(mode):
            await port.open()
        else:
            port.close()


async def _once_ready(sdk: Sdk, manager: Manager) -> None:
    await sdk.until_ready()
    if folder := sdk.settings.get(settings.BUNDLED):
        await install_bundled(sdk, manager, Path(folder))
    await manager.catalogue.keep_fresh()
