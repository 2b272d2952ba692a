"""Simulates a relay and a button on mock pins, and a board on a pseudo-terminal.

The real GPIO and serial drivers run them.
"""

import asyncio
import contextlib
import os
import random
import tty
from collections.abc import Mapping
from functools import partial
from typing import Any

from homeagent_edge.contracts.simulated import SIMULATED
from homeagent_edge.sdk import Device, HubError, Sdk

from .api_client import as_owner, once
from .happenings import Happening, Source

GREENHOUSE = "Greenhouse Sensor"
PORT = "/dev/serial/by-id/usb-Simulated_Greenhouse_Board-if00"
BELL_PIN = 27
READING_SECONDS = 2
BELL_SECONDS = 300
TAP_SECONDS, HOLD_SECONDS = 0.12, 1.5

DEVICES: tuple[tuple[str, dict[str, Any]], ...] = (
    (
        "gpio",
        {"type": "relay", "name": "Garden Pump", "area": "Garden", "pin": 17}
        | {"active_low": True, "max_on_seconds": 600},
    ),
    ("gpio", {"type": "button", "name": "Doorbell", "area": "Hall", "pin": BELL_PIN}),
    (
        "serial",
        {"name": GREENHOUSE, "area": "Garden", "port": PORT}
        | {"properties": {"temperature": {}, "soil_moisture": {"key": "soil", "unit": "%"}}},
    ),
)


async def simulate_pins_and_serial(sdk: Sdk) -> Source:
    hardware = _Hardware(sdk)
    sdk.services.provide(SIMULATED, hardware)
    sdk.spawn(hardware.measure())
    sdk.spawn(hardware.ring())
    for driver, config in DEVICES:
        await once(sdk, f"wired/{config['name']}", partial(_wire, driver, config))
    return hardware.happenings


async def _wire(driver: str, config: dict[str, Any], sdk: Sdk) -> None:
    changed = asyncio.Event()
    stop_watching = sdk.events.subscribe("plugins_changed", lambda _event: changed.set())
    while True:  # the driver may start after this plugin
        with contextlib.suppress(HubError):
            await as_owner(sdk, "GET", f"/drivers/{driver}/devices", None)
            break
        await changed.wait()
        changed.clear()
    stop_watching()
    if all(device.name != config["name"] for device in sdk.devices.all()):
        await as_owner(sdk, "POST", f"/drivers/{driver}/devices", config)


class _Hardware:
    def __init__(self, sdk: Sdk) -> None:
        self._clock = sdk.clock
        self._factory: Any = None
        self._board, self._terminal = os.openpty()
        tty.setraw(self._terminal)
        os.set_blocking(self._board, False)
        sdk.own(lambda: os.close(self._board))
        sdk.own(lambda: os.close(self._terminal))

    def pins(self) -> Any:
        if self._factory is None:
            from gpiozero.pins.mock import MockFactory, MockPWMPin

            self._factory = MockFactory("a02082", MockPWMPin)
        return self._factory

    def ports(self) -> Mapping[str, str]:
        return {PORT: os.ttyname(self._terminal)}

    async def measure(self) -> None:
        chance, temperature, soil = random.Random(0), 24.0, 41.0
        while True:
            await self._clock.sleep(READING_SECONDS)
            temperature += chance.uniform(-0.02, 0.02) + (24 - temperature) / 500
            soil += chance.uniform(-0.1, 0.1) + (41 - soil) / 500
            with contextlib.suppress(BlockingIOError):  # nobody may be reading
                os.write(self._board, f"temperature={temperature:.1f} soil={soil:.0f}\r\n".encode())
                os.read(self._board, 4096)

    async def ring(self) -> None:
        while True:
            await self._clock.sleep(BELL_SECONDS)
            await self._press(TAP_SECONDS)

    def happenings(self, device: Device) -> dict[str, Happening]:
        if not (device.address.endswith(f"GPIO{BELL_PIN}") and device.actions):
            return {}
        return {
            "Press it": partial(self._press, TAP_SECONDS),
            "Press it twice": partial(self._press, TAP_SECONDS, TAP_SECONDS),
            "Hold it": partial(self._press, HOLD_SECONDS),
        }

    async def _press(self, *lengths: float) -> None:
        bell = self.pins().pin(BELL_PIN)
        for seconds in lengths:
            if bell.when_changed:
                bell.drive_low()
                await self._clock.sleep(seconds)
            if bell.when_changed:
                bell.drive_high()
                await self._clock.sleep(TAP_SECONDS)
        for pin in self.pins().pins.values():
            pin.clear_states()  # mock pins remember every change
