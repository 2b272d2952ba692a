import pytest
from msgspec.structs import replace

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import FakeDriver, fake_device
from tests.support import eventually
from tests.support.hub import plugin

MAC, SAME_MAC = "A4:CF:12:00:0B:7E", "a4cf12000b7e"
PORCH = fake_device("Porch Light", Kind.LIGHT)


def on_board(name, kind=Kind.SWITCH, mac=MAC, **more):
    return replace(fake_device(name, kind), hardware_ids=(mac,), **more)


@pytest.fixture
async def hub(start_hub):
    """`hub.driver` is direct, and `hub.bridge` is not."""
    bridge = FakeDriver()
    bridge.name, bridge.hops = "bridge", 2
    add = plugin("bridge", lambda sdk: sdk.devices.add_driver(bridge))
    hub = await start_hub(devices=[PORCH], plugins=[add])
    hub.bridge = bridge
    return hub


def give(driver, *devices):
    driver.devices = [*devices, PORCH] if driver.name == "fake" else list(devices)
    driver.link.sync(driver.devices)


async def listed(hub):
    return sorted((d["name"], d["driver"]) for d in await hub.devices() if d["name"] != PORCH.name)


async def follow_porch(hub, device):
    when = {"device": "fake.porch-light", "property": "on", "equals": True}
    then = [{"device": device, "set": {"on": True}}]
    await hub.api("POST", "/rules", {"name": "Follow", "when": when, "then": then})


async def porch_goes_on(hub, driver):
    driver.sent.clear()
    hub.driver.link.report("porch-light", {"on": False})
    hub.driver.link.report("porch-light", {"on": True})
    return await eventually(lambda: driver.sent)


async def test_a_better_route_takes_over_with_the_name_room_and_rules(hub):
    give(hub.bridge, on_board("Fountain", area="Garden", aliases=("water feature",)))
    hub.bridge.link.report("fountain", {"on": False})
    await follow_porch(hub, "bridge.fountain")
    give(hub.driver, on_board("Relay", mac=SAME_MAC))
    for _ in range(2):
        assert await listed(hub) == [("Fountain", "fake")]
        kept = {"id": "bridge.fountain", "area": "Garden", "aliases": ["water feature"]}
        assert kept.items() <= (await hub.device("Fountain")).items()
        assert await porch_goes_on(hub, hub.driver) == [("relay", {"on": True})]
        assert not hub.bridge.sent
        await hub.restart()


async def test_the_other_route_is_silent_until_it_is_the_only_one(hub):
    give(hub.driver, on_board("Relay"))
    await follow_porch(hub, "fake.relay")
    give(hub.bridge, on_board("Fountain", area="Garden"))
    events = hub.record("device_state")
    presses = hub.record("device_action")
    hub.bridge.link.report("fountain", {"on": False})
    hub.bridge.link.press("fountain", "single")
    relay = await hub.device("Relay")
    assert (relay["area"], relay["aliases"], relay["state"]["on"]) == ("Garden", ["Fountain"], None)
    assert await listed(hub) == [("Relay", "fake")]
    assert not events + presses
    give(hub.driver)
    assert await listed(hub) == [("Fountain", "bridge")]
    assert [(e.payload["changes"], e.payload["live"]) for e in events] == [({"on": False}, False)]
    assert await porch_goes_on(hub, hub.bridge) == [("fountain", {"on": True})]


async def test_relays_are_paired_by_name_even_when_added_one_by_one(hub):
    give(hub.bridge, on_board("Bench Pump"), on_board("Bench Heater"))
    await follow_porch(hub, "bridge.bench-pump")
    hub.driver.link.add(on_board("Heater"))
    hub.driver.link.add(on_board("Pump"))
    assert await listed(hub) == [("Bench Heater", "fake"), ("Bench Pump", "fake")]
    assert await porch_goes_on(hub, hub.driver) == [("pump", {"on": True})]


async def test_relays_that_cannot_be_told_apart_are_not_guessed(hub):
    give(hub.bridge, on_board("Fountain"))
    await follow_porch(hub, "bridge.fountain")
    give(hub.driver, on_board("Relay 1"), on_board("Relay 2"))
    assert await listed(hub) == [("Relay 1", "fake"), ("Relay 2", "fake")]

    async def warned():
        return "Fountain is gone, which breaks" in str(await hub.api("GET", "/status"))

    await eventually(warned)


@pytest.mark.parametrize("kind", [Kind.COVER, Kind.SWITCH])
@pytest.mark.parametrize("bridge_first", [True, False])
async def test_no_route_loses_a_guard(hub, kind, bridge_first):
    steps = [
        (hub.bridge, on_board("Garage", Kind.COVER, device_class="garage")),
        (hub.driver, on_board("Opener", kind)),
    ]
    for step in steps if bridge_first else reversed(steps):
        give(*step)
    assert [d["guarded"] for d in await hub.devices() if d["name"] != PORCH.name] == [True]


async def test_only_a_real_shared_address_makes_two_devices_one(hub):
    none = "00:00:00:00:00:00"
    give(hub.bridge, on_board("A", mac=none), on_board("B", mac="00:15:8d:00:01:02:03:04"))
    give(hub.driver, on_board("C", mac=none), on_board("D", mac="0x00158d0001020304"))
    assert await listed(hub) == [("A", "bridge"), ("B", "fake"), ("C", "fake")]


async def test_entries_that_turn_out_to_be_two_devices_are_both_listed(hub):
    give(hub.driver, on_board("Relay"))
    give(hub.bridge, on_board("Fountain"))
    give(hub.bridge, on_board("Fountain", mac="a4cf12000b7f"))
    assert await listed(hub) == [("Fountain", "bridge"), ("Relay", "fake")]
    await hub.set("Relay", on=True)
    assert (hub.driver.sent, hub.bridge.sent) == ([("relay", {"on": True})], [])
