"""Tells apart ESPHome's entities, whose default unique_id is only their platform and name."""

import re

from homeagent_edge.sdk import DriverLink, Sdk

_DEFAULT_ID = re.compile(r"(\w+)\.ESP\1[\w-]*")
_STORED = "esphome_short_keys"


async def short_key_owners(sdk: Sdk, link: DriverLink) -> dict[str, str]:
    """The address of each device that the hub knew by such an id alone, and which keeps it."""
    stored = await sdk.storage.get(_STORED, dict[str, str]) or {}
    listed = {
        key: device.address
        for device in sdk.devices.all()
        if _DEFAULT_ID.fullmatch(key := device.id.removeprefix(link.device_id("")))
    }
    if listed.keys() - stored.keys():
        await sdk.storage.set(_STORED, listed | stored)
    return listed | stored


def needs_address(key: str, address: str, owners: dict[str, str]) -> bool:
    return bool(_DEFAULT_ID.fullmatch(key)) and owners.get(key) != address
