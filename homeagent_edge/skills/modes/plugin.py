"""Registers the modes as a plugin."""

from homeagent_edge.sdk import Plugin, Sdk

from .routes import ModeRoutes
from .service import ModeService
from .tools import add_tools


class ModesPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        await (service := ModeService(sdk)).load()
        add_tools(sdk, service)
        sdk.intents.load(f"{__package__}.intents", lambda: bool(service.all()))
        ModeRoutes(sdk, service)
