"""Starts each part of the simulated home."""

from collections.abc import Awaitable, Callable

from homeagent_edge.sdk import Plugin, Sdk

from .appliances import simulate_appliances
from .happenings import Happenings
from .pins_and_serial import simulate_pins_and_serial
from .seed_alert import send_an_alert
from .seed_history import invent_a_past
from .seed_household import settle_in
from .seed_memories import tell_memories
from .seed_rooms import arrange_rooms
from .seed_rules import form_habits
from .zigbee_bridge import simulate_zigbee

PARTS: tuple[Callable[[Sdk], Awaitable[None]], ...] = (
    simulate_appliances,
    arrange_rooms,
    invent_a_past,
    tell_memories,
    form_habits,
    settle_in,
    send_an_alert,
)
"""Each sets itself up and returns; what it spawns or registers ends with the plugin."""


class DemoPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        Happenings(sdk, await simulate_zigbee(sdk), await simulate_pins_and_serial(sdk))
        for part in PARTS:
            await part(sdk)
        sdk.log.info("this home is simulated: no real device is connected")
