"""The `simulated_hardware` service: all the pins and ports that a demo hub may touch."""

from collections.abc import Mapping
from typing import Any, Protocol

from .services import Service


class SimulatedHardware(Protocol):
    def pins(self) -> Any:
        """A gpiozero pin factory."""

    def ports(self) -> Mapping[str, str]:
        """For each serial port's name, the pseudo-terminal that plays it."""


SIMULATED = Service[SimulatedHardware]("simulated_hardware")
