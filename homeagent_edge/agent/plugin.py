"""Registers the agent as a plugin."""

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.kernel.core import KERNEL
from homeagent_edge.sdk import Plugin, Sdk

from .deps import Deps
from .routes import AgentRoutes
from .service import Agent


class AgentPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        deps = Deps(sdk, sdk.services.get(KERNEL))
        agent = Agent(deps)
        sdk.services.provide(AGENT, agent)
        sdk.status.section(lambda: {"tool_calls": dict(deps.caller.counts)})
        AgentRoutes(deps, agent)
