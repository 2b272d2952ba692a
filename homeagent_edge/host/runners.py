"""Loads installed plugins, and decides which may run and with what permissions."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.installed import (
    BASELINE,
    GRANTABLE,
    NAME,
    InstalledState,
    Rights,
    expanded,
)
from homeagent_edge.contracts.kernel import Offer
from homeagent_edge.contracts.manifest import installed_folder
from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.contracts.packages import KEYLESS
from homeagent_edge.contracts.scope import Tasks
from homeagent_edge.kernel.core import TIME_ZONE, Kernel
from homeagent_edge.kernel.settings import CORE, full_key
from homeagent_edge.sdk import (
    BusyError,
    ConflictError,
    Event,
    HubError,
    NotFoundError,
    Origin,
    Role,
    Sdk,
    Undo,
)
from homeagent_edge.sdk.api_kernel import Storage
from homeagent_edge.text.words import listed

from .contributions import Contributions
from .grants import Grants
from .installed import names_in, read_installed
from .plugin_host import Switches
from .plugin_log import PluginLog
from .plugin_settings import PluginSettings
from .providers import Providers
from .supervisor import Supervisor

BOOT_SECONDS = 10
"""How long the hub's readiness waits for them."""
RELOAD_SECONDS = 10
ZONE_SECONDS = 2
"""Before a new time zone restarts them: one of them may have set it, and be mid-call."""


class Runners:
    def __init__(self, kernel: Kernel, host: Switches, storage: Storage) -> None:
        self.kernel, self.host = kernel, host
        self.tasks = Tasks(logging.getLogger("homeagent.host"))
        self.plugin_settings = PluginSettings(kernel)
        self.contributions = Contributions(kernel.bus)
        self.providers = Providers(kernel)
        self.units: dict[str, Supervisor] = {}
        self._folder = installed_folder(kernel.launch)
        self._grants = Grants(storage)
        self._gates: list[Callable[[str], str | None]] = []
        self._logs: dict[str, PluginLog] = {}
        self._reloaded: dict[str, float] = {}
        self._open = False

    async def start(self) -> None:
        await self._grants.load()
        self._open = True
        self.kernel.bus.subscribe("settings_changed", self._setting_changed, "host")
        names = await asyncio.to_thread(names_in, self._folder)
        if starting := [self.tasks.spawn(self._refresh(name, retry=True)) for name in names]:
            await asyncio.wait(starting, timeout=BOOT_SECONDS)
        self.providers.choose()

    async def stop(self) -> None:
        self._open = False
        await self.tasks.close()
        await self.settle_all()

    async def reload(self) -> None:
        """Follow the folder: start what is new or failed, restart what changed, drop the rest."""
        names = await asyncio.to_thread(names_in, self._folder)
        gone = [self.unload(name) for name in self.units.keys() - set(names)]
        await asyncio.gather(*gone, *(self._refresh(name, if_changed=True) for name in names))
        self.kernel.bus.announce("plugins_changed")

    async def load(self, name: str) -> None:
        if not (NAME.fullmatch(name) and (self._folder / name).is_dir()):
            raise NotFoundError(f"there is no installed plugin called {name}")
        reason, failed = self.verdict(await self._refresh(name))
        if failed:
            raise ConflictError(f"{name} is not running: {reason}")

    async def unload(self, name: str, *, forget: bool = False) -> None:
        if unit := self.units.pop(name, None):
            async with unit.lock:
                await unit.stop()
                self.plugin_settings.close(name)
        for key in (f"installed {name}", f"requests {name}"):
            self.kernel.status.clear("host", key)
        if forget:
            await self._grants.forget(name)
            self._logs.pop(name, None)
            if not self.is_built_in(name):
                await self.plugin_settings.forget(name)
                await self.host.forget_disabled(name)
            self.kernel.bus.announce("plugins_changed")

    def restart_soon(self, name: str) -> None:
        """For a plugin, which may be asking for its own end."""
        now = self.kernel.clock.monotonic()
        if now < self._reloaded.get(name, 0):
            raise BusyError(f"{name} was reloaded less than {RELOAD_SECONDS} s ago")
        self._reloaded[name] = now + RELOAD_SECONDS
        self.tasks.spawn(self._refresh(name))

    def is_built_in(self, name: str) -> bool:
        return self.host.is_built_in(name)

    def add_gate(self, refusal: Callable[[str], str | None]) -> Undo:
        self._gates.append(refusal)
        return partial(self._gates.remove, refusal)

    def refusal(self, name: str) -> str | None:
        return next(filter(None, (gate(name) for gate in self._gates)), None)

    def log_of(self, name: str) -> PluginLog:
        return self._logs.setdefault(name, PluginLog(self.kernel, name))

    def installed(self) -> list[InstalledState]:
        return [
            InstalledState(
                name,
                unit.installed.manifest,
                unit.installed.channel,
                running=unit.child is not None,
                disabled=self.host.is_disabled(name),
                reason=self.verdict(unit)[0],
                pid=unit.child.pid if unit.child else None,
                crash_count=unit.crashes,
            )
            for name, unit in sorted(self.units.items())
        ]

    def verdict(self, unit: Supervisor) -> tuple[str | None, bool]:
        """Why it may not run, and whether that is a failure."""
        if self.is_built_in(unit.name):
            return "it is hidden by a built-in plugin of the same name", True
        if reason := self.host.why_disabled(unit.name):
            return reason, False
        if reason := self.refusal(unit.name) or unit.installed.problem or unit.error:
            return reason, True
        if unit.installed.channel == "skill":
            return "it is a skill, which this hub keeps but does not use", False
        return (None if self.kernel.services.find(AGENT) else "needs agent, which is off"), False

    async def settle_all(self) -> None:
        async def one(unit: Supervisor) -> None:
            async with unit.lock:
                await self.settle(unit)

        await asyncio.gather(*map(one, list(self.units.values())))

    async def settle(self, unit: Supervisor, *, retry: bool = False) -> None:
        """Start or stop it as it should be. The caller holds its lock."""
        find = self.kernel.services.find
        # A service that has restarted has lost what the plugin registered with it, and a process
        # is given its time zone once.
        services = find(AGENT), find(HOME), find(MEMORY)
        world = services, self.rights(unit.name).held, self.kernel.clock.zone
        wanted = self._open and self.units.get(unit.name) is unit
        if not wanted or self.host.is_disabled(unit.name) or unit.started_with != world:
            await unit.reset()
        if self.verdict(unit)[0]:
            if unit.child:
                await unit.stop()
        elif wanted and not unit.child:
            unit.started_with = world
            await unit.start()
            if unit.error and retry:
                unit.try_again()
        if wanted:
            self.publish(unit)

    def publish(self, unit: Supervisor) -> None:
        name, status = unit.name, self.kernel.status
        if self.units.get(name) is not unit:
            return
        reason, failed = self.verdict(unit)
        if failed:
            status.warn("host", f"installed {name}", f"The plugin {name} is off: {reason}")
        else:
            status.clear("host", f"installed {name}")
        if self.host.disabled_by(name) == KEYLESS:
            text = f"A program on the hub's machine installed the plugin {name}. Do you want it?"
            offer = Offer("Switch it on", f"/plugins/{name}/enable", {})
            status.warn("host", f"installed {name}", text, Role.OWNER, offer)
        wanted = [(BASELINE | GRANTABLE)[it] for it in self.rights(name).requested]
        if wanted and not self.host.is_disabled(name):
            text = f"The plugin {name} asks for an owner's permission to {listed(wanted)}."
            status.warn("host", f"requests {name}", text)
        else:
            status.clear("host", f"requests {name}")
        self.kernel.bus.announce("plugins_changed")

    def rights(self, name: str) -> Rights:
        unit = self.units.get(name)
        return self._grants.rights(name, unit.installed.manifest.permissions or () if unit else ())

    def denied(self, name: str, permission: str) -> None:
        if (unit := self.units.get(name)) and self._grants.reach_for(name, permission):
            unit.installed.log.add("warning", f"was denied the permission {permission}")
            self.tasks.spawn(self._grants.keep(name))
            self.publish(unit)

    async def grant(self, name: str, permissions: Iterable[str], origin: Origin) -> None:
        await self._grants.grant(name, names := expanded(permissions))
        what = listed(sorted(names), most=20) or "its earlier permissions"
        await self.kernel.audit.admin(origin, f"granted the plugin {name} {what}")
        await self._rights_changed(name)

    async def revoke(
        self, name: str, permissions: Iterable[str], origin: Origin, *, for_good: bool = False
    ) -> None:
        await self._grants.revoke(name, names := expanded(permissions), for_good)
        what = listed(sorted(names), most=20)
        await self.kernel.audit.admin(origin, f"refused the plugin {name} {what}")
        await self._rights_changed(name)

    async def suspend(self, name: str) -> None:
        await self._grants.suspend(name)
        await self._rights_changed(name)

    def calls_of(self, sdk: Sdk) -> Callable[[str, dict[str, Any]], Awaitable[Any]]:
        from .rpc.in_process import InProcess

        return InProcess(sdk, self).call

    def _setting_changed(self, event: Event) -> None:
        if self._open and event.payload["key"] == full_key(CORE, TIME_ZONE.key):
            self.tasks.spawn(self._follow_zone())
        for name, unit in self.units.items():  # a setting may be all that a failed one lacked
            own = event.payload["key"].startswith(f"plugin.{name}.")
            if own and self._open and unit.error and not unit.lock.locked():
                self.tasks.spawn(self._refresh(name))

    async def _follow_zone(self) -> None:
        await self.kernel.clock.sleep(ZONE_SECONDS)
        await self.settle_all()

    async def _rights_changed(self, name: str) -> None:
        if unit := self.units.get(name):
            async with unit.lock:
                await self.settle(unit)

    async def _refresh(
        self, name: str, *, if_changed: bool = False, retry: bool = False
    ) -> Supervisor:
        found = await asyncio.to_thread(read_installed, self._folder / name, self.log_of(name))
        unit = self.units.setdefault(name, Supervisor(name, found, self))
        async with unit.lock:
            if not (if_changed and unit.child and found.digest == unit.installed.digest):
                await unit.reset()
                unit.installed = found
                try:
                    if not self.is_built_in(name):
                        fields = found.manifest.contributes.configuration.properties
                        await self.plugin_settings.open(name, fields)
                except HubError as error:
                    found.problem = str(error)
            await self.settle(unit, retry=retry)
        return unit
