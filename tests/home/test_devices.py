import pytest
from msgspec.structs import replace

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually
from tests.support.homes import SMALL_HOME


@pytest.fixture
async def hub(start_hub):
    return await start_hub(devices=SMALL_HOME)


async def test_a_device_is_listed_with_unknown_state_until_it_reports(hub):
    expected = {
        "id": "fake.heater",
        "name": "Heater",
        "kind": "switch",
        "area": "Office",
        "aliases": [],
        "driver": "fake",
        "address": "heater",
        "available": True,
        "guarded": False,
        "state": {"on": None},
    }
    assert expected.items() <= (await hub.device("Heater")).items()
    hub.driver.link.report("heater", {"on": False})
    assert (await hub.device("Heater"))["state"] == {"on": False}
    guarded = [device["name"] for device in await hub.devices() if device["guarded"]]
    assert guarded == ["Garage Door", "Front Door"]


async def test_choices_outlive_a_rename_a_removal_and_a_restart(hub):
    change = {"name": "Radiator", "area": "Snug/Den", "aliases": ["warmer"], "guarded": True}
    await hub.api("PATCH", await hub.path("Heater"), change)
    await hub.api("PATCH", "/devices/fake.heater", {"essential": True})
    hub.driver.link.add(replace(SMALL_HOME[2], name="Plug 7"))
    hub.driver.link.remove("heater")
    assert await hub.device("Radiator") is None
    await hub.restart()
    assert (change | {"essential": True}).items() <= (await hub.device("Radiator")).items()
    assert (await hub.api("PUT", "/areas/snug%2Fden", {"floor": "Top"}))["name"] == "Snug/Den"


async def test_devices_are_remembered_as_unavailable_until_their_driver_lists_them(hub):
    async def start():
        pass

    hub.driver.start = start
    await hub.restart()
    assert {device["available"] for device in await hub.devices()} == {False}
    action = await hub.set("Heater", on=True)
    assert (action["status"], action["detail"], hub.driver.sent) == (
        "failed",
        "it is unavailable",
        [],
    )
    hub.driver.link.sync(SMALL_HOME[:1])
    assert [(d["name"], d["available"]) for d in await hub.devices()] == [("Kitchen Light", True)]


async def test_areas_have_floors_and_aliases(hub):
    await hub.api("PUT", "/areas/office", {"floor": "Upstairs"})
    area = await hub.api("PUT", "/areas/Office", {"aliases": ["Study"]})
    assert area == {"name": "Office", "floor": "Upstairs", "aliases": ["Study"]}
    assert (await hub.api("PATCH", "/devices/fake.hall-light", {"area": "study"}))[
        "area"
    ] == "Office"
    assert (await hub.request("PUT", "/areas/Hall", {"aliases": ["study"]}))[0] == 409
    await hub.api("DELETE", "/areas/Office")
    await hub.restart()
    assert (await hub.device("Heater"))["area"] is None
    assert "Office" not in str(await hub.api("GET", "/areas"))


async def test_a_room_is_suggested_from_the_name_and_kept_through_a_rename(start_hub):
    rooms = {
        "kitchen/ceiling": "Kitchen",
        "Lamp living_room": "Living Room",
        "Guest Bedroom Lamp": "Guest Bedroom",
        "Bedroom 2 Lamp": "Bedroom 2",
        "Bedroom Lamp 2": "Bedroom",
        "Hallmark Sign": None,
        "Küche Decke": None,
    }
    devices = [fake_device(name, Kind.LIGHT) for name in rooms]
    hub = await start_hub(devices=devices)
    assert {device["name"]: device["area"] for device in await hub.devices()} == rooms
    await hub.api("PUT", "/areas/Küche", {})
    assert (await hub.device("Küche Decke"))["area"] == "Küche"
    hub.driver.link.add(replace(devices[0], name="Spots"))
    assert (await hub.device("Spots"))["area"] == "Kitchen"


async def test_no_edit_gives_two_devices_one_name_in_one_room(start_hub):
    places = [("Lamp", "Den"), ("Lamp", "Den"), ("Lamp", "Loft"), ("Spot", "Den")]
    devices = [
        replace(fake_device(name, Kind.LIGHT, room), key=key)
        for key, (name, room) in zip("abcd", places, strict=True)
    ]
    hub = await start_hub(devices=devices)
    await hub.api("PUT", "/areas/Den", {"aliases": ["Snug"]})
    before = await hub.devices()
    for key, change in [("d", {"name": "LAMP!"}), ("c", {"area": "snug"})]:
        status, reply = await hub.request("PATCH", f"/devices/fake.{key}", change)
        assert status == 409
        assert "already a device called Lamp in Den" in reply["error"]
    assert "already a device" in str(await hub.tool("room_edit", room="Den", add_device="fake.c"))
    assert await hub.devices() == before

    await hub.api("PATCH", "/devices/fake.a", {"name": "lamp", "area": "den", "essential": True})
    await hub.api("PATCH", "/devices/fake.d", {"name": "Lamp", "area": "Hall"})


async def test_tools_find_a_device_by_any_of_its_names_and_never_guess(start_hub):
    twins = [replace(fake_device("Lamp", Kind.LIGHT, room), key=room) for room in ("Den", "Loft")]
    hub = await start_hub(devices=[*SMALL_HOME, *twins])
    await hub.api("PATCH", await hub.path("Heater"), {"aliases": ["Chauffage d'été"]})
    for name in (
        "heater",
        "the Heater",
        "chauffage dete",
        "Heater, Chauffage d'été",
        "fake.heater",
    ):
        assert (await hub.tool("device_set", device=name, on=True))["result"]["name"] == "Heater"
    assert (await hub.tool("device_set", device="Loft Lamp", on=True))["result"][
        "device"
    ] == "fake.Loft"
    hub.driver.sent.clear()
    for name, cause in [
        ("Lamp", "could mean Lamp (Den, id fake.Den) or Lamp (Loft"),
        ("Kitchen Lite", "nearest names are Kitchen Light"),
        ("Heater, Hall Light", "no device called"),
        ("all", "no device called"),
        ("", "must contain ['device']"),
    ]:
        assert cause in (await hub.tool("device_set", device=name, on=True))["error"]
    assert hub.driver.sent == []


async def test_only_changes_are_published_and_replayed_state_is_marked(hub):
    changes = []
    hub.sdk.devices.watch(changes.append)
    hub.driver.link.report("office-sensor", {"temperature": 20, "humidity": 40}, live=False)
    hub.driver.link.report("office-sensor", {"temperature": 20, "humidity": 40})
    hub.driver.link.report("office-sensor", {"temperature": 21, "humidity": 40})
    await eventually(lambda: len(changes) == 2)
    assert [change.live for change in changes] == [False, True]
    assert (changes[1].changes, changes[1].previous) == ({"temperature": 21}, {"temperature": 20})
