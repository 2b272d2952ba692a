"""Registers the home as a plugin."""

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.kernel.core import KERNEL
from homeagent_edge.sdk import Event, Plugin, Reply, Sdk

from .area_tools import area_tool
from .routes import HomeRoutes
from .service import Home
from .tools import device_tools, set_parameters, set_tool


class HomePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        kernel, agent = sdk.services.get(KERNEL), sdk.services.get(AGENT)
        home = self._home = Home(sdk, kernel)
        await home.registry.load()
        await home.fader.open()
        await home.ducker.open()
        sdk.services.provide(HOME, home)
        HomeRoutes(sdk, home, kernel.audit)
        for tool in (*device_tools(home), area_tool(home)):
            sdk.tools.add(tool)
        sdk.intents.load(f"{__package__}.intents")
        parameters = set_parameters(home)
        withdraw = sdk.tools.add(set_tool(home, parameters))

        def follow_kinds(event: Event) -> None:
            nonlocal parameters, withdraw
            if (now := set_parameters(home)) != parameters:
                withdraw()
                parameters, withdraw = now, sdk.tools.add(set_tool(home, now))

        sdk.events.subscribe("devices_changed", follow_kinds)

        async def tell(event: Event) -> None:
            cause, text, action = (event.payload[key] for key in ("cause", "text", "action"))
            if cause.conversation:
                reply = Reply(
                    text, cause.conversation, cause.id, "local", (action,), follow_up=True
                )
                await agent.deliver(reply, cause)

        sdk.events.subscribe("action_followed_up", tell)

    async def stop(self) -> None:
        self._home.withdraw_all()
