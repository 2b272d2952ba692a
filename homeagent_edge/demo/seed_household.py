"""Creates the demo's modes and people, once."""

from homeagent_edge.sdk import Sdk

from .api_client import all_joined, as_owner, once

MODES: tuple[dict[str, object], ...] = (
    {"name": "Holiday Mode"},
    {"name": "House Mode", "kind": "choice", "options": ["day", "evening", "night"]},
)
PEOPLE: tuple[tuple[dict[str, str], bool], ...] = (({}, True), ({"name": "Lodger"}, False))
"""The first is the owner."""


async def settle_in(sdk: Sdk) -> None:
    await once(sdk, "household", _settle)


async def _settle(sdk: Sdk) -> None:
    await all_joined(sdk)
    await sdk.until_ready()
    there = {device.name for device in sdk.devices.all()}  # from a start that was cut short
    for mode in (mode for mode in MODES if mode["name"] not in there):
        await as_owner(sdk, "POST", "/modes", mode)
    for person, home in (one for one in PEOPLE if one[0].get("name") not in there):
        made = await as_owner(sdk, "POST", "/people", person)
        await as_owner(sdk, "POST", f"/devices/{made['id']}/set", {"home": home})
