"""Adds, changes and removes ESPHome devices, and passes commands on to them."""

import asyncio
import re
from collections.abc import Collection
from typing import Any

from homeagent_edge.sdk import ConflictError, Driver, NotFoundError, Origin, Sdk, State

from .configs import Config, Stored
from .connection import connect
from .node import Node

MAX_DEVICES = 200
_ID_CHARS = 12
"""An entry's key starts with its device's id, which is its MAC address in hex digits."""


class EsphomeDriver(Driver):
    name = "esphome"
    description = "ESPHome devices, through their native API"

    def __init__(self, sdk: Sdk, prefix: str) -> None:
        self._sdk, self._prefix = sdk, prefix
        self._nodes: dict[str, Node] = {}
        self._changing = asyncio.Lock()

    async def start(self) -> None:
        for name, stored in (await self._sdk.storage.items(Stored, self._prefix)).items():
            self._protect(stored.config)
            address = ":".join(re.findall("..", name.removeprefix(self._prefix)))
            self._keep(Node(self._sdk, self, address, stored))

    async def stop(self) -> None:
        await asyncio.gather(*(node.stop() for node in self._nodes.values()))

    async def send(self, key: str, changes: State) -> None:
        await self.node(key[:_ID_CHARS]).send(key, changes)

    def node(self, node_id: str) -> Node:
        if node_id not in self._nodes:
            raise NotFoundError(f"no ESPHome device has the id {node_id[:80]}")
        return self._nodes[node_id]

    def overview(self) -> list[dict[str, Any]]:
        return [node.overview() for node in self._nodes.values()]

    def addresses(self) -> Collection[str]:
        return [node.address for node in self._nodes.values()]

    def sites(self) -> Collection[str]:
        return [node.stored.site for node in self._nodes.values()]

    async def add(self, config: Config, origin: Origin) -> dict[str, Any]:
        async with self._changing:
            if len(self._nodes) >= MAX_DEVICES:
                raise ConflictError(f"the hub takes at most {MAX_DEVICES} ESPHome devices")
            for known in self._nodes.values():  # a second connection upsets some devices
                if known.stored.config.where == config.where and known.is_connected:
                    raise ConflictError(f"{known.stored.name} has been added already")
            self._protect(config)
            connection = await connect(self._sdk, config)
            if connection.address in self.addresses():
                connection.close()
                raise ConflictError(f"{connection.name} has been added already")
            node = Node(self._sdk, self, connection.address, Stored(config, ""))
            await node.adopt(connection, config)
            self._keep(node)
        await self._sdk.audit(origin, f"add the ESPHome device {node.stored.name}")
        return node.overview()

    async def change(self, node_id: str, config: Config, origin: Origin) -> dict[str, Any]:
        async with self._changing:
            node = self.node(node_id)
            self._protect(config)
            await node.stop()
            try:
                await node.open(config)
            finally:
                node.start()
        await self._sdk.audit(origin, f"change how the hub reaches {node.stored.name}")
        return node.overview()

    async def remove(self, node_id: str, origin: Origin) -> None:
        async with self._changing:
            node = self.node(node_id)
            await node.stop()
            try:
                await self._sdk.storage.delete(self._prefix + node_id)
            except BaseException:
                node.start()
                raise
            del self._nodes[node_id]
            node.withdraw_satellite()
            for key in node.stored.names:
                self.link.remove(key)
        await self._sdk.audit(origin, f"remove the ESPHome device {node.stored.name}")

    def _keep(self, node: Node) -> None:
        self._nodes[node.id] = node
        node.start()

    def _protect(self, config: Config) -> None:
        for secret in filter(None, (config.key, config.code)):
            self._sdk.secrets.protect(secret)

    async def save(self, node_id: str, stored: Stored) -> None:
        await self._sdk.storage.set(self._prefix + node_id, stored)
