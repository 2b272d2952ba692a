"""Keeps the described devices on their ports, which they may share."""

import asyncio
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import structs

from homeagent_edge.sdk import (
    ConfiguredDevices,
    ConflictError,
    DeviceInfo,
    Driver,
    Sdk,
    State,
    UnavailableError,
)

from . import ports
from .configs import SerialConfig, Speed
from .connection import Connection, LineListener, open_port
from .device import SerialDevice
from .dialect import Dialect

OPEN_SECONDS = 10


def _speed(config: SerialConfig) -> Speed:
    return Speed(config.baud, config.framing)


class SerialDriver(Driver):
    name = "serial"
    description = "Boards and instruments on serial ports"

    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._configured = ConfiguredDevices(sdk, SerialConfig, self, self._tidy)
        self._devices: dict[str, SerialDevice] = {}
        self._connections: dict[str, Connection] = {}
        self._opening = asyncio.Lock()
        """Ports are locked while open, so the hub must not race itself for one."""

    async def start(self) -> None:
        await self._configured.start(self)

    async def stop(self) -> None:
        for key in list(self._devices):
            await self.detach(key)

    async def send(self, key: str, changes: State) -> None:
        await self._devices[key].send(changes)

    def overview(self) -> list[dict[str, Any]]:
        present, rows = ports.present(self._sdk), []
        for name in sorted(present.keys() | self._connections.keys()):
            connection = self._connections.get(name)
            devices = [k for k, one in self._devices.items() if one.connection is connection]
            rows.append(
                {
                    "port": name,
                    "terminal": present.get(name),
                    "devices": [self.link.device_id(key) for key in devices],
                    "open": bool(connection and connection.is_open),
                    "baud": connection and connection.speed.baud,
                    "problem": connection and connection.problem,
                    "dropped_lines": connection.dropped if connection else 0,
                }
            )
        return rows

    def speed_in_use(self, port: str) -> Speed | None:
        configs = (device.config for device in self._devices.values())
        return next((_speed(config) for config in configs if config.port == port), None)

    async def probe(self, port: str, speed: Speed) -> None:
        """Raise unless the port can be opened. Nothing is sent."""
        async with self._opening:
            if connection := self._connections.get(port):
                if connection.problem:
                    raise UnavailableError(connection.problem)
                return
            try:
                async with asyncio.timeout(OPEN_SECONDS):
                    ports.disconnect(await open_port(self._sdk, port, speed))
            except TimeoutError:
                raise UnavailableError(f"{port} did not open in {OPEN_SECONDS} seconds") from None

    async def connect(self, port: str, speed: Speed) -> Connection:
        """Add a listener to the result at once, and `leave` in the end."""
        async with self._opening:
            if port not in self._connections:
                self._connections[port] = Connection(self._sdk, port, speed)
            await self._connections[port].retune(speed)
            return self._connections[port]

    async def leave(self, connection: Connection, listener: LineListener) -> None:
        connection.listeners.remove(listener)
        async with self._opening:
            if not connection.listeners and self._connections.get(connection.name) is connection:
                del self._connections[connection.name]
                await connection.close()

    def describe(self, key: str, config: SerialConfig) -> DeviceInfo:
        return Dialect(config).describe(key)

    def targets(self, config: SerialConfig) -> Collection[str]:
        commands = (field.command for field in config.properties.values())
        return [f"{config.port} {command}" for command in commands if command]

    async def test(
        self, key: str, config: SerialConfig, others: Mapping[str, SerialConfig]
    ) -> None:
        Dialect(config)
        for other in others.values():
            if other.port == config.port and _speed(other) != _speed(config):
                raise ConflictError(f"{other.name} uses {config.port} at {_speed(other)}")
        old = self._devices.get(key)
        if not (old and old.config.port == config.port):  # one may be renamed while unplugged
            await self.probe(config.port, _speed(config))

    async def attach(self, key: str, config: SerialConfig) -> None:
        dialect, old = Dialect(config), self._devices.get(key)
        connection = await self.connect(config.port, _speed(config))
        self._devices[key] = device = SerialDevice(
            self._sdk, self.link, key, dialect, connection, self._configured.set_outage
        )
        connection.listeners.append(device)
        if old:  # only now, so that the port stays open and the board is not reset
            old.close()
            await self.leave(old.connection, old)

    async def detach(self, key: str) -> None:
        if device := self._devices.pop(key, None):
            device.close()
            await self.leave(device.connection, device)

    def _tidy(self, config: SerialConfig) -> SerialConfig:
        return structs.replace(config, port=ports.stable_name(self._sdk, config.port))
