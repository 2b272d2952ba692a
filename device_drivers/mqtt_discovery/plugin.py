"""The driver's settings and routes, and its three parts: announced, described and offered."""

import asyncio
import os
import re
from typing import TYPE_CHECKING

from homeagent_edge.sdk import ConfiguredDevices, InvalidError, Plugin, Request, Sdk, Setting

from .driver import ZIGBEE, DiscoveryDriver
from .importer import Importer
from .manual_devices import Described, DescribedFactory, tidied
from .presence import Presence, identity_prefix

if TYPE_CHECKING:
    from .exporter import Exporter

ROUTE = "/api/v1/drivers/mqtt_discovery"
_HUB_ID = "hub_id"


def _check_prefix(prefix: str) -> None:
    if not re.fullmatch(r"[\w-]{1,60}(/[\w-]{1,60}){0,3}", prefix):
        raise InvalidError("the prefix must be a plain topic, such as homeassistant")


def _check_drivers(drivers: tuple[str, ...]) -> None:
    if looping := {DiscoveryDriver.name, ZIGBEE} & set(drivers):
        raise InvalidError(f"the devices of {min(looping)} are already on the broker")
    if "home_assistant" in drivers:
        raise InvalidError("Home Assistant's own devices cannot be offered back to it")


PREFIX = Setting("prefix", "homeassistant", "Discovery prefix", check=_check_prefix)
"""For devices that come in and for those that are offered."""
DISCOVER = Setting("discover", True, "Add devices that announce themselves")
EXPORT = Setting(
    "export",
    False,
    "Offer this hub's devices to Home Assistant and other hubs",
    description="Whoever may publish on the broker can then switch the unguarded ones.",
)
EXPORT_DRIVERS: Setting[tuple[str, ...]] = Setting(
    "export_drivers", ("gpio", "serial"), "Drivers whose devices are offered", check=_check_drivers
)


class DiscoveryPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        sdk.settings.define(PREFIX, DISCOVER, EXPORT, EXPORT_DRIVERS)
        self._hub = await sdk.storage.get(_HUB_ID, str) or ""
        self._exporter: Exporter | None = None
        driver = self._driver = DiscoveryDriver(sdk)
        await sdk.devices.add_driver(driver)
        self._importer = Importer(sdk, driver, self._is_ours)
        await self._importer.start(self._followed())
        described = ConfiguredDevices[Described](
            sdk, Described, DescribedFactory(sdk, driver), tidied
        )
        await described.start(driver, alone=False)
        for key in driver.link.known() - driver.entries.keys():
            driver.link.remove(key)
        self._presence = Presence(sdk)
        self._applying = asyncio.Lock()
        await self._apply()
        sdk.settings.watch(self._on_settings)
        sdk.settings.watch(self._importer.reconsider, ZIGBEE)
        sdk.settings.watch(self._importer.follow_units, "core")
        sdk.routes.add("GET", ROUTE, self._overview)
        sdk.routes.add("DELETE", ROUTE + "/announced/{address}", self._forget)

    async def stop(self) -> None:
        self._importer.stop()
        self._presence.offer_as(None)
        if self._exporter:
            self._exporter.stop(withdraw=False)

    def _followed(self) -> str:
        settings = self._sdk.settings
        return settings.get(PREFIX) if settings.get(DISCOVER) else ""

    def _is_ours(self, topic: str) -> bool:
        return bool(self._hub) and f"/device/{identity_prefix(self._hub)}" in topic

    def _on_settings(self) -> None:
        self._importer.follow(self._followed())
        self._sdk.spawn(self._apply())

    async def _apply(self) -> None:
        """A hub that has ever offered devices keeps watch, to withdraw what it left behind."""
        sdk = self._sdk
        async with self._applying:
            if sdk.settings.get(EXPORT) and not self._hub:
                await sdk.storage.set(_HUB_ID, hub := os.urandom(6).hex())
                self._hub = hub
            if not self._hub:
                return
            from .exporter import Exporter

            prefix, old = sdk.settings.get(PREFIX), self._exporter
            drivers = sdk.settings.get(EXPORT_DRIVERS) if sdk.settings.get(EXPORT) else ()
            if old is None or (old.prefix, old.drivers) != (prefix, drivers):
                if old:
                    old.stop(withdraw=old.prefix != prefix)
                self._exporter = Exporter(sdk, self._hub, prefix, drivers)
                self._presence.offer_as(self._hub if drivers else None)

    async def _overview(self, _request: Request) -> object:
        """What has announced itself over MQTT."""
        driver, announced = self._driver, []
        for address in self._importer.addresses():
            node = driver.nodes.get(("announced", address))
            entries = [driver.link.device_id(one.info.key) for one in node.entries] if node else []
            announced.append({"address": address, "entries": entries})
        dropped = {name: node.problem for (_, name), node in driver.nodes.items() if node.problem}
        return {
            "announced": announced,
            "problems": dropped | self._importer.problems,
            "unsupported": [one for own in self._importer.unsupported.values() for one in own],
            "offered": self._exporter.count if self._exporter else 0,
        }

    async def _forget(self, request: Request) -> object:
        """Remove an announced device."""
        self._importer.forget(address := request.params["address"])
        summary = f"removed the announced device {address}"
        await self._sdk.audit(request.origin(), summary)
        return {"removed": address}
