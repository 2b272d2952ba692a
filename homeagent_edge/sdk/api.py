"""The object that a plugin is started with."""

import asyncio
from collections.abc import Coroutine
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from homeagent_edge.contracts.events import Undo
from homeagent_edge.contracts.identity import Origin
from homeagent_edge.contracts.installed import TABLE, TableCall
from homeagent_edge.contracts.kernel import AUDIT, CLOCK, HOST, LAUNCH, STORE, Store
from homeagent_edge.contracts.manifest import data_folder
from homeagent_edge.contracts.mqtt import MQTT, Mqtt
from homeagent_edge.contracts.scope import Scope
from homeagent_edge.contracts.simulated import SIMULATED, SimulatedHardware

from .api_agent import Channels, Input, Intents, Stages, Tools
from .api_home import Devices
from .api_kernel import Events, Routes, Secrets, Services, Settings, StatusApi, Storage
from .api_memory import MemoryApi

T = TypeVar("T")


class Sdk:
    """Every call is checked against the plugin's permissions, and undone when it stops."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.name = scope.plugin
        self.log = scope.log
        self.launch = scope.services.get(LAUNCH)
        self.clock = scope.services.get(CLOCK)
        self.settings = Settings(scope)
        self.secrets = Secrets(scope)
        self.storage = Storage(scope)
        self.events = Events(scope)
        self.status = StatusApi(scope)
        self.routes = Routes(scope)
        self.services = Services(scope)
        """Private: for the project's own built-ins."""
        self.tools = Tools(scope)
        self.intents = Intents(scope)
        self.stages = Stages(scope)
        self.channels = Channels(scope)
        self.input = Input(scope)
        self.devices = Devices(scope)
        self.memory = MemoryApi(scope)

    @property
    def data_dir(self) -> Path:
        """The plugin's own folder, made on first use."""
        folder = data_folder(self.launch, self.name)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @property
    def ready(self) -> bool:
        """Every plugin has had its turn to start, and the hub is not stopping."""
        return self._scope.services.get(HOST).ready

    async def until_ready(self) -> None:
        """Wait for `ready`. Do so in a spawned task, since it follows every `start`."""
        await self._scope.services.get(HOST).until_ready()

    @property
    def mqtt(self) -> Mqtt:
        """The hub's connection to its broker. A plugin that uses it requires `mqtt`."""
        return self.services.get(MQTT)

    @property
    def database(self) -> Store:
        """The hub's SQLite file, for the tables that the plugin's `migrations` folder makes."""
        return self.services.get(STORE)

    @property
    def simulated_hardware(self) -> SimulatedHardware:
        """The only pins and ports that a driver may touch when `launch.demo` is set."""
        return self.services.get(SIMULATED)

    async def audit(self, origin: Origin, summary: str) -> None:
        """Record a change of configuration in the audit trail."""
        await self.services.get(AUDIT).admin(origin, summary)

    @cached_property
    def _table(self) -> TableCall:
        return self._scope.services.get(TABLE)(self)

    async def call(self, name: str, /, **params: Any) -> Any:
        """Make a call of docs/reference/generated/sdk.md, as in `call("http.get", url=...)`.

        One that takes `fn`, which may be async, returns a number for `cancel`.
        """
        return await self._table(name, params)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run in the background until done or until the plugin stops. Failures are logged."""
        return self._scope.tasks.spawn(work)

    def own(self, undo: Undo) -> Undo:
        """Have `undo` called when the plugin stops, unless the result has been called first."""
        return self._scope.own(undo)
