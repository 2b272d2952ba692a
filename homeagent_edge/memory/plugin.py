"""Registers memory as a plugin."""

from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.sdk import Plugin, Sdk

from . import settings
from .routes import MemoryRoutes
from .service import Memory
from .tools import MemoryTools


class MemoryPlugin(Plugin):
    _memory: Memory | None = None

    async def start(self, sdk: Sdk) -> None:
        sdk.settings.define(*settings.GENERAL)
        self._memory = memory = Memory(sdk)
        await memory.start()
        sdk.services.provide(MEMORY, memory)
        sdk.status.section(memory.status)
        for tool in MemoryTools(sdk, memory).all():
            sdk.tools.add(tool)
        sdk.intents.load(f"{__package__}.intents")
        MemoryRoutes(sdk, memory)

    async def stop(self) -> None:
        if self._memory:
            await self._memory.stop()
