"""Registers the lists as a plugin."""

from homeagent_edge.contracts.lists import LISTS
from homeagent_edge.sdk import Plugin, Sdk

from .routes import ListRoutes
from .service import ListService
from .store import ListStore
from .tools import add_tools


class ListsPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        await (store := ListStore(sdk)).load()
        sdk.services.provide(LISTS, store)
        add_tools(sdk, service := ListService(store))
        sdk.intents.load(f"{__package__}.intents")
        ListRoutes(sdk, store, service)
