"""Registers the scenes as a plugin."""

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.scenes import SCENES
from homeagent_edge.sdk import Plugin, Sdk

from .routes import SceneRoutes
from .service import SceneService
from .tools import SceneTools


class ScenesPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        service = SceneService(sdk)
        await service.load()
        sdk.services.provide(SCENES, service)
        sdk.own(sdk.services.get(HOME).add_dependents(service))
        sdk.own(sdk.services.get(HOME).follow_areas(service.move_area))
        SceneTools(sdk, service)
        sdk.intents.load(f"{__package__}.intents", lambda: bool(service.all()))
        SceneRoutes(sdk, service)
