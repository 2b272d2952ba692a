"""The driver's setting, and the owner's routes for pairing, renaming and removing."""

import itertools
import re
from typing import Annotated, Any

from msgspec import Meta, Struct

from homeagent_edge.sdk import InvalidError, NotFoundError, Plugin, Request, Sdk, Setting

from .driver import ZigbeeDriver
from .nodes import Node

ROUTE = "/api/v1/zigbee"
MAX_PROBLEMS = 100


def _check_path(text: str, what: str) -> None:
    if not text.strip() or not text.isprintable() or re.search(r"[+#]|^/|/$", text):
        raise InvalidError(
            f"{what} may not be blank, start or end with /, or hold +, # or control characters"
        )


BASE_TOPIC = Setting(
    "base_topic",
    "zigbee2mqtt",
    "Zigbee2MQTT base topic",
    description="The same as mqtt.base_topic in Zigbee2MQTT's configuration",
    check=lambda topic: _check_path(topic, "the base topic"),
)


class _Pairing(Struct, forbid_unknown_fields=True):
    seconds: Annotated[int, Meta(ge=0, le=254)] = 120


class _Rename(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(max_length=100)]


class _Removal(Struct):
    force: bool = False


class ZigbeePlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        sdk.settings.define(BASE_TOPIC)
        self._driver = ZigbeeDriver(sdk, sdk.mqtt, sdk.settings.get(BASE_TOPIC))
        await sdk.devices.add_driver(self._driver)
        sdk.settings.watch(lambda: self._driver.move(sdk.settings.get(BASE_TOPIC)))
        sdk.routes.add("GET", ROUTE, self._overview)
        sdk.routes.add("POST", f"{ROUTE}/pairing", self._pair)
        sdk.routes.add("PATCH", f"{ROUTE}/devices/{{address}}", self._rename)
        sdk.routes.add("DELETE", f"{ROUTE}/devices/{{address}}", self._remove)

    async def _overview(self, _request: Request) -> dict[str, Any]:
        """The Zigbee network."""
        driver = self._driver
        return {
            "online": driver.bridge_online if self._sdk.mqtt.connected else False,
            "version": driver.manager.version,
            "pairing": driver.manager.pairing(),
            "devices": [self._describe(node) for node in driver.network.devices.values()],
            "problems": dict(itertools.islice(driver.network.problems().items(), MAX_PROBLEMS)),
        }

    async def _pair(self, request: Request) -> dict[str, Any]:
        """Open or close the network for pairing."""
        await self._driver.manager.permit_join(request.json(_Pairing).seconds)
        return self._driver.manager.pairing()

    async def _rename(self, request: Request) -> dict[str, Any]:
        """Rename a device in Zigbee2MQTT."""
        node, name = self._node(request), request.json(_Rename).name.strip()
        _check_path(name, "a Zigbee name")
        if name != node.name:
            await self._driver.manager.request("device/rename", {"from": node.address, "to": name})
        return self._describe(node) | {"name": name}

    async def _remove(self, request: Request) -> dict[str, Any]:
        """Remove a Zigbee device."""
        node, force = self._node(request), request.options(_Removal).force
        await self._driver.manager.request("device/remove", {"id": node.address, "force": force})
        self._sdk.log.info("%s removed %r from the Zigbee network", request.actor.name, node.name)
        return {"removed": node.address}

    def _node(self, request: Request) -> Node:
        address = request.params["address"]
        if node := self._driver.network.devices.get(address):
            return node
        raise NotFoundError(f"no Zigbee device has the address {address}")

    def _describe(self, node: Node) -> dict[str, Any]:
        ids = [self._driver.link.device_id(entry.key) for entry in node.entries]
        return {
            "address": node.address,
            "name": node.name,
            "model": node.model,
            "entries": ids,
            "problem": node.problem,
        }
