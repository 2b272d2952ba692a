"""Registers presence as a plugin."""

from homeagent_edge.contracts.people import PEOPLE
from homeagent_edge.sdk import Plugin, Sdk

from .person import GRACE
from .routes import PeopleRoutes
from .service import PeopleService
from .tools import add_tools


class PeoplePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        sdk.settings.define(GRACE)
        await (service := PeopleService(sdk)).load()
        sdk.services.provide(PEOPLE, service)
        add_tools(sdk, service)
        sdk.intents.load(f"{__package__}.intents", lambda: bool(service.everyone()))
        PeopleRoutes(sdk, service)
