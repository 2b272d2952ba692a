"""Registers alerts as a plugin."""

from homeagent_edge.contracts.alerts import ALERTS
from homeagent_edge.sdk import Plugin, Sdk

from .hazards import Hazards
from .routes import AlertRoutes
from .service import AlertService
from .sources import Approvals, Reports
from .tools import add_tools
from .web_push import WebPush


class AlertsPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        service = AlertService(sdk)
        await service.open()
        web_push = WebPush(sdk, service.destinations)
        await (hazards := Hazards(sdk, service)).open()
        Approvals(sdk, service)
        Reports(sdk, service)
        sdk.services.provide(ALERTS, service)
        add_tools(sdk, service)
        sdk.intents.load(f"{__package__}.intents")
        AlertRoutes(sdk, service, hazards, web_push)
