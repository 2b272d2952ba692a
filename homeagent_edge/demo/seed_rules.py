"""Creates the demo's scene, rules and list, once."""

import asyncio

from homeagent_edge.contracts.lists import LISTS
from homeagent_edge.contracts.rules import RULES
from homeagent_edge.contracts.scenes import SCENES
from homeagent_edge.sdk import Sdk

from .api_client import all_joined, as_owner, once

FORMED = "habits"

SCENE = {
    "name": "Movie Night",
    "commands": [
        {"device": "Living Room Light", "set": {"on": False}},
        {"device": "Floor Lamp", "set": {"on": True, "brightness": 15}},
        {"device": "TV", "set": {"on": True}},
    ],
}
HABITS = (
    {
        "name": "Welcome home",
        "when": {"device": "Front Door Lock", "property": "locked", "equals": False},
        "then": [{"device": "Hall Light", "set": {"on": True}, "for_seconds": 120}],
    },
    {
        "name": "Bedtime",
        "when": {"phrase": "bedtime"},
        "then": [
            {"device": "Living Room Light", "set": {"on": False}},
            {"device": "Floor Lamp", "set": {"on": False}},
            {"device": "TV", "set": {"on": False}},
            {"device": "Front Door Lock", "set": {"locked": True}},
        ],
    },
    {
        "name": "Morning coffee",
        "when": {"at": "07:00", "days": ["mon", "tue", "wed", "thu", "fri"]},
        "then": [{"device": "Coffee Maker", "set": {"on": True}, "for_seconds": 1200}],
        "paused": True,
    },
)
SHOPPING = ("coffee beans", "a battery for the back door sensor")


async def form_habits(sdk: Sdk) -> None:
    await once(sdk, FORMED, _form)


async def _form(sdk: Sdk) -> None:
    await all_joined(sdk)
    started = asyncio.Event()
    stop_watching = sdk.events.subscribe("plugins_changed", lambda _event: started.set())
    while not all((sdk.services.find(RULES), sdk.services.find(SCENES), sdk.services.find(LISTS))):
        await started.wait()
        started.clear()
    stop_watching()
    await as_owner(sdk, "POST", "/scenes", SCENE)
    for rule in HABITS:
        await as_owner(sdk, "POST", "/rules", rule)
    await as_owner(sdk, "POST", "/lists/shopping/items", {"items": SHOPPING})
