"""1-Wire thermometers such as the DS18B20, as the kernel's w1-therm driver shows them."""

import asyncio
import re
from pathlib import Path

from homeagent_edge.sdk import HubError, Sdk, UnavailableError

from .base import Part
from .configs import Thermometer

BUS = Path("/sys/bus/w1/devices")
READ_SECONDS = 5
MISSES = 3
"""Long wires garble a reading now and then; this many in a row is a loss."""
_READING = re.compile(r"YES\n((?:[0-9a-f]{2} ){9})t=(-?\d{1,7})$")
_POWER_ON = ("50 05 ", "aa 00 ")
"""85 °C, which a sensor holds until it has measured."""


def sensors(sdk: Sdk) -> list[str]:
    return [] if sdk.launch.demo else sorted(file.parent.name for file in BUS.glob("*/w1_slave"))


async def read(sdk: Sdk, sensor: str) -> float:
    if sdk.launch.demo:
        raise UnavailableError("the demo has no 1-Wire bus")
    try:
        async with asyncio.timeout(READ_SECONDS):  # the kernel blocks while the sensor measures
            text = await asyncio.to_thread((BUS / sensor / "w1_slave").read_text, "latin-1")
    except FileNotFoundError:
        raise UnavailableError(
            f"{sensor} is not on the 1-Wire bus: check its wiring, and dtoverlay=w1-gpio"
        ) from None
    except OSError as error:
        raise UnavailableError(
            f"{sensor} cannot be read: {error.strerror or 'no answer'}"
        ) from None
    match = _READING.search(text)
    if not match or match[1] == "00 " * 9:  # a data line stuck low passes the checksum
        raise UnavailableError(f"{sensor} gave a garbled reading: check its pull-up resistor")
    # After a real 85 °C, the seventh byte is no longer its 0c from power-on.
    unmeasured = match[1].startswith(_POWER_ON) and match[1].split()[6] == "0c"
    if unmeasured and match[2] == "85000":
        raise UnavailableError(f"{sensor} lost power while measuring: check its supply")
    return round(int(match[2]) / 1000, 1)


class Probe(Part[Thermometer]):
    def open(self) -> None:
        self.run(self._poll())

    def update(self, config: Thermometer) -> None:
        super().update(config)
        self.run(self._poll())

    async def _poll(self) -> None:
        misses, known = 0, False
        while True:
            try:
                celsius = await read(self.hardware.sdk, self.config.sensor)
            except HubError as error:
                misses += 1
                if misses >= MISSES:
                    known = False
                    self.lose(str(error))
            else:
                self.recover()
                self.report({"temperature": celsius}, live=known)
                misses, known = 0, True
            await self.clock.sleep(2 if 0 < misses < MISSES else self.config.poll_seconds)
