import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import DEVICES, OFF, ON, step
from tests.support.broker import broker, peer  # noqa: F401

TAG = fake_device("Key Tag", Kind.PERSON, device_class="tracker")


async def where(hub):
    """Of each person, and of the household."""
    await hub.settle()
    listed = await hub.api("GET", "/people")
    return {one["name"]: one["home"] for one in listed["people"]} | {"any": listed["home"]}


async def follow(hub, name, **sources):
    person = await hub.api("POST", "/people", {"name": name})
    return await hub.api("PATCH", f"/people/{person['id']}", sources)


async def light_follows(hub, name="Household"):
    for home, changes in ((True, ON), (False, OFF)):
        when = {"device": name, "property": "home", "equals": home}
        await hub.rule(when, step("Hall Light", changes))


def switched(hub):
    return [changes["on"] for key, changes in hub.sent if key == "hall-light"]


@pytest.fixture
async def hub(household):
    return await household(devices=[*DEVICES, TAG])
