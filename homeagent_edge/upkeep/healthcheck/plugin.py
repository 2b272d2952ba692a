"""Schedules the health checks, and turns their findings into notices."""

import asyncio
from typing import Any

from homeagent_edge.sdk import Event, Origin, Plugin, Request, Role, Sdk, Tool

from . import checks
from .checks import Finding
from .inventory import Inventory

EVERY_SECONDS = 30 * 60
FIRST_SECONDS = 60
"""Devices are out of reach until their driver has connected, which is no news."""


class HealthcheckPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._inventory = Inventory(sdk)
        self._findings: dict[str, Finding] = {}
        self._checked_at: float | None = None
        self._looking: asyncio.Task[None] | None = None
        await self._inventory.load()
        sdk.routes.add("GET", "/api/v1/healthcheck", self._report, role=Role.MEMBER)
        sdk.routes.add("POST", "/api/v1/healthcheck/acknowledge", self._acknowledge)
        about = "Check the hub itself: database, disk, plugins, tools, devices out of reach."
        sdk.tools.add(
            Tool("healthcheck", about, self._tell, read_only=True, on_demand=True, role=Role.MEMBER)
        )
        sdk.status.section(self._summary)
        sdk.events.subscribe("plugins_changed", self._plugins_changed)
        sdk.events.subscribe("plugin_removed", self._plugin_removed)
        sdk.events.subscribe("device_available", self._devices_changed)
        sdk.events.subscribe("devices_changed", self._devices_changed)
        sdk.spawn(self._check_regularly(sdk.clock.monotonic() + FIRST_SECONDS))

    async def _check_regularly(self, due: float) -> None:
        clock = self._sdk.clock
        while True:
            await clock.sleep(due - clock.monotonic())
            due = clock.monotonic() + EVERY_SECONDS
            try:
                await self._check()
            except Exception:  # or one surprise would end all later checks
                self._sdk.log.exception("the self-check failed")

    async def _check(self) -> None:
        self._note(await checks.database(self._sdk))
        self._note(checks.disk(self._sdk))
        await self._check_plugins()
        self._note(checks.devices(self._sdk))
        self._checked_at = self._sdk.clock.time()

    async def _check_plugins(self) -> None:
        if self._sdk.ready:
            # The host has a notice of its own for each plugin that failed.
            self._findings["plugins"] = checks.plugins(self._sdk)
            self._note(await self._inventory.check())

    async def _plugins_changed(self, event: Event) -> None:
        await self._check_plugins()

    async def _plugin_removed(self, event: Event) -> None:
        self._note(await self._inventory.check(event.payload["name"]))

    def _devices_changed(self, event: Event) -> None:
        """A notice must not go on naming a device that has come back."""
        if (finding := self._findings.get("devices")) and not finding.ok:
            self._looking = self._looking or self._sdk.spawn(self._look_at_devices())

    async def _look_at_devices(self) -> None:
        """Once for many events: a bridge brings all its devices back together."""
        self._looking = None
        self._note(checks.devices(self._sdk))

    def _note(self, finding: Finding) -> None:
        self._findings[finding.name] = finding
        if finding.ok:
            self._sdk.status.clear(finding.name, f"The {finding.name} check passes again")
        elif finding.known_cause:
            self._sdk.status.clear(finding.name)
        else:
            self._sdk.status.warn(finding.name, finding.detail)

    def _summary(self) -> dict[str, object]:
        ok = all(finding.ok for finding in self._findings.values())
        return {"ok": ok, "checked_at": self._checked_at}

    async def _report(self, request: Request) -> object:
        """Run the self-check."""
        await self._check()
        return self._summary() | {
            "checks": [self._findings[name] for name in sorted(self._findings)],
            "tools": self._inventory.present(),
            "vanished": self._inventory.vanished(),
        }

    async def _acknowledge(self, request: Request) -> object:
        """Stop warning of tools that have vanished."""
        await self._inventory.acknowledge()
        return await self._report(request)

    async def _tell(self, arguments: dict[str, Any], origin: Origin) -> str:
        await self._check()
        problems = [finding.detail for finding in self._findings.values() if not finding.ok]
        return " ".join(problems) or "The database, disk, plugins, tools and devices are all well."
