"""The rooms of the demo home, and the Zigbee devices in them."""

from dataclasses import dataclass, field
from typing import Any

from . import zigbee_models
from .zigbee_models import Model

FLOORS = {
    "Hall": "Downstairs",
    "Kitchen": "Downstairs",
    "Living Room": "Downstairs",
    "Bedroom": "Upstairs",
    "Bathroom": "Upstairs",
    "Office": "Upstairs",
}


@dataclass(frozen=True)
class DemoDevice:
    name: str
    room: str
    model: Model
    state: dict[str, Any] = field(default_factory=dict)
    """Where it differs from a new one."""
    watts: int = 0
    unplugged: bool = False
    """It takes commands and never answers."""
    busy: float = 0
    """For a door or a motion sensor: the chance that somebody passes in each step of time."""


DEVICES = (
    DemoDevice("Hall Light", "Hall", zigbee_models.BULB),
    DemoDevice("Hall Motion", "Hall", zigbee_models.MOTION, busy=0.12),
    DemoDevice("Front Door", "Hall", zigbee_models.CONTACT),
    DemoDevice("Front Door Lock", "Hall", zigbee_models.LOCK),
    DemoDevice("Kitchen Light", "Kitchen", zigbee_models.BULB),
    DemoDevice("Coffee Maker", "Kitchen", zigbee_models.PLUG, watts=900),
    DemoDevice("Back Door", "Kitchen", zigbee_models.CONTACT, {"battery": 7}, busy=0.03),
    DemoDevice(
        "Kitchen Sensor", "Kitchen", zigbee_models.CLIMATE, {"temperature": 21.4, "humidity": 52}
    ),
    DemoDevice("Living Room Light", "Living Room", zigbee_models.BULB, {"state": "ON"}),
    DemoDevice(
        "Floor Lamp", "Living Room", zigbee_models.COLOR_BULB, {"state": "ON", "brightness": 102}
    ),
    DemoDevice("TV", "Living Room", zigbee_models.PLUG, {"state": "ON", "power": 85}, watts=85),
    DemoDevice("Thermostat", "Living Room", zigbee_models.THERMOSTAT),
    DemoDevice("Bedroom Light", "Bedroom", zigbee_models.BULB),
    DemoDevice("Bedroom Blind", "Bedroom", zigbee_models.BLIND),
    DemoDevice("Bedroom Sensor", "Bedroom", zigbee_models.CLIMATE, {"temperature": 18.9}),
    DemoDevice("Bathroom Light", "Bathroom", zigbee_models.BULB),
    DemoDevice(
        "Bathroom Sensor", "Bathroom", zigbee_models.CLIMATE, {"temperature": 22.1, "humidity": 64}
    ),
    DemoDevice("Office Light", "Office", zigbee_models.BULB),
    DemoDevice("Office Window", "Office", zigbee_models.CONTACT, {"contact": False}),
    DemoDevice("Office Heater", "Office", zigbee_models.PLUG, watts=1500, unplugged=True),
    DemoDevice("Bathroom Leak Detector", "Bathroom", zigbee_models.LEAK),
)
STILL_IN_ITS_BOX = DemoDevice("Desk Lamp", "Office", zigbee_models.COLOR_BULB)
"""Joins the first time that pairing is opened."""
NUMBERED = (*DEVICES[:20], STILL_IN_ITS_BOX, *DEVICES[20:])
"""A device's place here is its address, which a demo's stored data holds. Add at the end."""
