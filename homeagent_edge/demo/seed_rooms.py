"""Puts the demo's devices in their rooms, once."""

from urllib.parse import quote

from homeagent_edge.sdk import Sdk

from .api_client import all_joined, as_owner, once
from .zigbee_devices import DEVICES, FLOORS

ARRANGED = "arranged"


async def arrange_rooms(sdk: Sdk) -> None:
    await once(sdk, ARRANGED, _arrange)


async def _arrange(sdk: Sdk) -> None:
    for room, floor in FLOORS.items():
        await as_owner(sdk, "PUT", f"/areas/{quote(room)}", {"floor": floor})
    rooms = {thing.name: thing.room for thing in DEVICES}
    await all_joined(sdk)
    for device in sdk.devices.all():
        if (room := rooms.get(device.name, "")) and room != device.area:
            await as_owner(sdk, "PATCH", f"/devices/{quote(device.id, safe='')}", {"area": room})
