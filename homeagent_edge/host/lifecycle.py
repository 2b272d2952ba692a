"""Starts and stops plugins in dependency order, and contains their failures."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct, structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.installed import RUNNERS, TABLE
from homeagent_edge.contracts.kernel import PluginState
from homeagent_edge.contracts.scope import Scope, Tasks, contain
from homeagent_edge.kernel.core import Kernel
from homeagent_edge.kernel.settings import CORE
from homeagent_edge.sdk import ConflictError, HubError, Manifest, NotFoundError, Origin, Sdk
from homeagent_edge.sdk.api_kernel import Storage
from homeagent_edge.support.imports import import_in_thread

from .discovery import Candidate, in_build_order
from .profile import FILE_NAME, KERNEL_PARTS, Profile, read_profile, write_profile
from .runners import Runners

START_SECONDS = 20
RETRY_SECONDS = (5, 60, 600)
"""The waits before a start that took too long is tried again, each time with twice as long."""
_LOG = logging.getLogger("homeagent.host")


class Disabled(Struct, frozen=True):
    name: str
    disabled_at: str
    disabled_by: str


@dataclass(eq=False)
class _Slot:
    candidate: Candidate
    scope: Scope | None = None
    """Set while the plugin runs."""
    error: str | None = None
    """Why it could not start. Unless it was only slow, it is tried again when an owner asks."""
    late_starts: int = 0
    reason: str | None = None
    failed: bool = False

    @property
    def manifest(self) -> Manifest:
        return self.candidate.manifest


class Host:
    def __init__(self, kernel: Kernel, candidates: Sequence[Candidate], profile: Profile) -> None:
        self.profile = profile
        """As it was at boot, which is what is in force."""
        self.disabled: dict[str, Disabled] = {}
        self._kernel = kernel
        self._slots: dict[str, _Slot] = {}
        self._clashes: list[str] = []
        self._storage = Storage(Scope(CORE, frozenset({"storage"}), kernel.services))
        self._changing = asyncio.Lock()
        self._ready = asyncio.Event()
        self._retries = Tasks(_LOG)
        unique: dict[str, Candidate] = {}
        for candidate in candidates:
            name = candidate.manifest.name
            if name in unique or name in KERNEL_PARTS or name == CORE:
                self._clashes.append(f"a plugin called {name} is hidden by another of that name")
            elif kernel.launch.demo or not candidate.manifest.demo_only:
                unique[name] = candidate
        self._known = {candidate.manifest.name for candidate in candidates}
        self._slots = {c.manifest.name: _Slot(c) for c in in_build_order(unique.values())}
        self.runners = Runners(kernel, self, self._storage)
        kernel.services.provide(RUNNERS, self.runners)
        kernel.services.provide(TABLE, self.runners.calls_of)

    @property
    def ready(self) -> bool:
        return self._ready.is_set()

    async def until_ready(self) -> None:
        await self._ready.wait()

    async def start(self) -> None:
        stored = await self._storage.items(Disabled, "disabled/")
        self.disabled = {entry.name: entry for entry in stored.values()}
        await self._settle(booting=True)
        await self.runners.start()
        for warning in self.warnings(self.profile):
            self._kernel.status.warn("host", warning, warning)
        self._ready.set()
        self._kernel.bus.announce("plugins_changed")

    async def stop(self) -> None:
        self._ready.clear()
        await self._retries.close()
        await self.runners.stop()
        async with self._changing:
            for slot in reversed(self._slots.values()):
                await self._stop(slot)

    def warnings(self, profile: Profile) -> list[str]:
        return self._clashes + profile.warnings(self._known | self.runners.units.keys())

    def is_built_in(self, name: str) -> bool:
        return name in self._known or name in KERNEL_PARTS or name in (CORE, "host")

    def manifests(self) -> list[Manifest]:
        return [slot.manifest for slot in self._slots.values()]

    def disabled_by(self, name: str) -> str | None:
        return entry.disabled_by if (entry := self.disabled.get(name)) else None

    def is_disabled(self, name: str) -> bool:
        return self.why_disabled(name) is not None

    def why_disabled(self, name: str) -> str | None:
        if entry := self.disabled.get(name):
            return f"disabled by {entry.disabled_by} at {entry.disabled_at}"
        return f"disabled in {FILE_NAME}" if name in self.profile.disabled else None

    async def forget_disabled(self, name: str) -> None:
        await self._storage.delete(f"disabled/{name}")
        self.disabled.pop(name, None)

    def plugins(self) -> list[PluginState]:
        agent = self._kernel.services.find(AGENT)
        hooks, tools = (agent.hooks(), agent.tools()) if agent else ([], [])

        def state(manifest: Manifest, on: bool, reason: str | None, failed: bool) -> PluginState:
            return PluginState(
                name=manifest.name,
                version=manifest.version,
                description=manifest.description,
                enabled=on,
                failed=failed,
                reason=reason,
                provides=manifest.provides,
                requires=manifest.requires,
                hooks=[stage.value for owner, stage in hooks if owner == manifest.name],
                tools=[tool.name for owner, tool in tools if owner == manifest.name],
                built_in=self.is_built_in(manifest.name),
            )

        states = [
            state(s.manifest, bool(s.scope), s.reason, s.failed) for s in self._slots.values()
        ]
        for name, unit in sorted(self.runners.units.items()):
            if not self.is_built_in(name):
                told = unit.installed.manifest
                manifest = Manifest(name, told.entry, told.version, told.description, ("agent",))
                states.append(state(manifest, bool(unit.child), *self.runners.verdict(unit)))
        return states

    async def disable(self, name: str, origin: Origin) -> None:
        self._slot(name)
        if name in self.disabled:
            raise ConflictError(f"{name} is already disabled")
        when = self._kernel.clock.local().isoformat(timespec="seconds")
        entry = Disabled(name, when, origin.actor.name)
        await self._storage.set(f"disabled/{name}", entry)
        self.disabled[name] = entry
        await self._kernel.audit.admin(origin, f"disabled the plugin {name}")
        await self._settle()

    async def enable(self, name: str, origin: Origin) -> None:
        slot = self._slot(name)
        if not slot and (refusal := self.runners.refusal(name)):
            raise ConflictError(f"{name} cannot be enabled: {refusal}")
        if name in self.profile.disabled:
            await asyncio.to_thread(self._enable_in_profile, name)
        await self.forget_disabled(name)
        await self._kernel.audit.admin(origin, f"enabled the plugin {name}")
        if not slot:
            if not (name in self.runners.units and self.runners.units[name].child):
                await self.runners.load(name)
            return
        slot.error = None
        await self._settle()
        if slot.reason:
            raise ConflictError(f"{name} is enabled but not running: {slot.reason}")

    async def reload(self) -> None:
        """Give the plugins that failed another try, and follow changes to the installed ones."""
        for slot in self._slots.values():
            slot.error = None
        await self._settle()
        await self.runners.reload()

    def _enable_in_profile(self, name: str) -> None:
        def without(profile: Profile) -> Profile:
            return structs.replace(
                profile, disabled=tuple(n for n in profile.disabled if n != name)
            )

        if not (launch := self._kernel.launch).demo:  # the file is the real hub's
            write_profile(launch.data_dir, without(read_profile(launch.data_dir)))
        self.profile = without(self.profile)

    def _slot(self, name: str) -> _Slot | None:
        """None for an installed plugin."""
        if name in KERNEL_PARTS:
            raise ConflictError(f"{name} is part of the kernel, which is always on")
        if name not in self._slots and name not in self.runners.units:
            raise NotFoundError(f"there is no plugin called {name}")
        return self._slots.get(name)

    async def _settle(self, *, booting: bool = False) -> None:
        """Stop what may not run, dependents first; then start what may, providers first."""
        async with self._changing:
            if not (self.ready or booting):
                return
            for slot in self._slots.values():
                self._judge(slot)
            for slot in reversed(self._slots.values()):
                if slot.reason:
                    await self._stop(slot)
            for slot in self._slots.values():
                self._judge(slot)
                if not slot.reason and not slot.scope:
                    await self._start(slot, booting)
                    self._judge(slot)
            self._publish()
        await self.runners.settle_all()

    def _judge(self, slot: _Slot) -> None:
        """Set why the plugin may not run, given the verdicts on those before it."""
        name, slot.failed = slot.manifest.name, False
        if reason := self.why_disabled(name):
            slot.reason = reason
        elif slot.error:
            slot.reason, slot.failed = f"failed to start: {slot.error}", True
        else:
            slot.reason, slot.failed = self._unmet_need(slot)

    def _unmet_need(self, slot: _Slot) -> tuple[str | None, bool]:
        slots = list(self._slots.values())
        for service in slot.manifest.requires:
            providers = [other for other in slots if service in other.manifest.provides]
            earlier = [other for other in providers if slots.index(other) < slots.index(slot)]
            if not providers:
                return f"needs {service}, which no plugin provides", True
            if not earlier:
                return f"needs {service}, which is part of a dependency cycle", True
            if all(other.reason for other in earlier):
                state = "could not start" if earlier[0].failed else "is disabled"
                return f"needs {earlier[0].manifest.name}, which {state}", earlier[0].failed
        return None, False

    async def _start(self, slot: _Slot, booting: bool) -> None:
        manifest = slot.manifest
        scope = slot.scope = Scope(
            manifest.name, frozenset(manifest.permissions), self._kernel.services
        )
        seconds = START_SECONDS * 2**slot.late_starts
        try:
            async with self._kernel.clock.timeout(seconds):
                await contain(_launch(slot.candidate, scope))
        except Exception as error:
            await self._stop(slot)
            if booting and manifest.critical and isinstance(error, HubError):
                raise
            if isinstance(error, TimeoutError):
                slot.error = f"it took more than {seconds} s"
                if slot.late_starts < len(RETRY_SECONDS):  # a small board is slowest as it boots
                    wait = RETRY_SECONDS[slot.late_starts]
                    slot.late_starts += 1
                    slot.error += f"; it is started again after {wait} s"
                    self._retries.spawn(self._try_again(slot, wait))
            else:
                slot.error = self._kernel.secrets.redact(str(error) or type(error).__name__)
            if not isinstance(error, HubError | TimeoutError):
                _LOG.exception("%s raised while starting", manifest.name)

    async def _try_again(self, slot: _Slot, wait: float) -> None:
        await self._kernel.clock.sleep(wait)
        await self.until_ready()
        slot.error = None
        await self._settle()

    async def _stop(self, slot: _Slot) -> None:
        if scope := slot.scope:
            slot.scope = None
            await scope.close()
            self._kernel.status.clear_all(slot.manifest.name)

    def _publish(self) -> None:
        switched_off: dict[str, str] = {}
        for name, slot in self._slots.items():
            if slot.reason:
                reason = f"the {name} plugin is off ({slot.reason})"
                switched_off |= dict.fromkeys(slot.manifest.routes, reason)
            if slot.failed:
                self._kernel.status.warn("host", name, f"The plugin {name} is off: {slot.reason}")
            else:
                self._kernel.status.clear("host", name)
        self._kernel.router.switched_off = switched_off
        self._kernel.bus.announce("plugins_changed")


async def _launch(candidate: Candidate, scope: Scope) -> None:
    await import_in_thread(*candidate.manifest.slow_imports)
    plugin = candidate.create()
    await plugin.start(Sdk(scope))
    scope.closers.append(plugin.stop)  # last in, so it runs while its registrations still stand
