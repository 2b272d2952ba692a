"""Registers the home as a plugin."""

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.kernel.core import KERNEL
from homeagent_edge.sdk import Event, Plugin, Reply, Sdk

from .routes import HomeRoutes
from .service import Home
from .tools import device_tools


class HomePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        kernel, agent = sdk.services.get(KERNEL), sdk.services.get(AGENT)
        home = self._home = Home(sdk, kernel)
        await home.registry.load()
        sdk.services.provide(HOME, home)
        HomeRoutes(sdk, home, kernel.audit)
        for tool in device_tools(home):
            sdk.tools.add(tool)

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
