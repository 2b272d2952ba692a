"""The object that a plugin is started with."""

import asyncio
from collections.abc import Coroutine
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ._hub.folders import data_folder
from ._hub.installed import TABLE, TableCall
from ._hub.kernel import CLOCK, LAUNCH
from ._hub.scope import Scope
from .api_agent import Channels, Input, Stages, Tools
from .api_home import Devices
from .api_kernel import Events, Routes, Secrets, Services, Settings, StatusApi, Storage
from .api_memory import MemoryApi
from .events import Undo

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

    @cached_property
    def _table(self) -> TableCall:
        return self._scope.services.get(TABLE)(self)

    async def call(self, name: str, /, **params: Any) -> Any:
        """Make a call of the table in docs/reference/sdk.md, as in `call("http.get", url=...)`.

        One that takes `fn`, which may be async, returns a number for `cancel`.
        """
        return await self._table(name, params)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run in the background until done or until the plugin stops. Failures are logged."""
        return self._scope.tasks.spawn(work)

    def own(self, undo: Undo) -> Undo:
        """Have `undo` called when the plugin stops, unless the result has been called first."""
        return self._scope.own(undo)
