"""Restarts one installed plugin when it crashes."""

import asyncio
import logging
from functools import partial
from typing import TYPE_CHECKING, Protocol

from homeagent_edge.contracts.scope import Scope, Tasks
from homeagent_edge.sdk import HubError, Sdk

from .contributions import KINDS
from .installed import Installed
from .plugin_host import PluginHost

if TYPE_CHECKING:
    from .children.child import Child
START_SECONDS = 20
BACK_OFF = (1, 2, 3, 300)
"""Seconds to wait, by the number of crashes within `CRASH_WINDOW`."""
CRASH_WINDOW = 600
_LOG = logging.getLogger("homeagent.host")


class Owner(PluginHost, Protocol):
    """What holds the supervisors, and decides whether a plugin may run."""

    tasks: Tasks

    async def settle(self, unit: "Supervisor", *, retry: bool = False) -> None: ...

    def publish(self, unit: "Supervisor") -> None: ...

    def denied(self, name: str, permission: str) -> None: ...


class Supervisor:
    """Its methods are called with `lock` held."""

    def __init__(self, name: str, installed: Installed, runners: Owner) -> None:
        self.name, self.installed = name, installed
        self.lock = asyncio.Lock()
        self.child: Child | None = None
        """Set while it runs."""
        self.error: str | None = None
        self.crashes = 0
        self.started_with: object = None
        self._runners, self._kernel = runners, runners.kernel
        self._scope: Scope | None = None
        self._recent: list[float] = []
        self._retry: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """A failure is left in `error`."""
        from .children.child import Child  # a hub with nothing installed never needs it

        held = set(self._runners.rights(self.name).held)
        held |= {"input.wait"} if "input" in held else set()
        scope = self._scope = Scope(self.name, frozenset(held), self._kernel.services)
        scope.on_denied = partial(self._runners.denied, self.name)
        child = Child(self.installed, self._runners, lambda cause: self._crashed(child, cause))
        self.error = None
        try:
            self._contribute(scope)
            async with self._kernel.clock.timeout(START_SECONDS):
                await child.start(Sdk(scope))
        except Exception as error:
            late = isinstance(error, TimeoutError)
            if not (late or isinstance(error, HubError | OSError)):
                _LOG.exception("%s could not be started", self.name)
            await self.stop()
            cause = f"it took more than {START_SECONDS} s" if late else str(error)
            self.fail(f"failed to start: {cause}")
        else:
            scope.closers.append(child.stop)
            self.child = child

    async def stop(self) -> None:
        if self._retry and self._retry is not asyncio.current_task():
            self._retry.cancel()
        scope, self._scope, self.child, self._retry = self._scope, None, None, None
        if scope:
            await scope.close()
            self._kernel.status.clear(self.name, "sandbox")

    async def reset(self) -> None:
        """Stop, and forget its crashes."""
        await self.stop()
        self.error, self._recent = None, []

    def fail(self, reason: str) -> None:
        self.error = self._kernel.secrets.redact(reason)
        self.installed.log.add("error", reason)

    def try_again(self) -> None:
        now = self._kernel.clock.monotonic()
        self._recent = [at for at in self._recent if now - at < CRASH_WINDOW] + [now]
        wait = BACK_OFF[min(len(self._recent), len(BACK_OFF)) - 1]
        self.error = f"{self.error}; it is started again after {wait} s"
        self._retry = self._runners.tasks.spawn(self._start_at(now + wait))

    async def _start_at(self, moment: float) -> None:
        await self._kernel.clock.sleep(moment - self._kernel.clock.monotonic())
        async with self.lock:
            self.error = None
            await self._runners.settle(self, retry=True)

    def _crashed(self, child: "Child", cause: str) -> None:
        async def recover() -> None:
            async with self.lock:
                if self.child is child:
                    await self.stop()
                    self.crashes += 1
                    self.fail(f"stopped: {cause}")
                    if child.session.auto_restart:
                        self.try_again()
                    self._runners.publish(self)

        self._runners.tasks.spawn(recover())

    def _contribute(self, scope: Scope) -> None:
        shown = self._runners.contributions
        scope.own(partial(shown.remove, self.name))
        for kind in KINDS:
            for item in getattr(self.installed.manifest.contributes, kind):
                scope.need("ui.themes" if kind == "themes" else "ui.contribute")
                shown.put(self.name, kind, item)
