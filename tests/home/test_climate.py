"""One target that follows the mode, and an on that returns to the last mode."""

import pytest

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually

MODES = ("off", "heat", "cool", "auto")


def degrees(name, low=10, high=30):
    return Property(name, "number", True, unit="°C", minimum=low, maximum=high, step=0.5)


PAIR = (degrees("target_low"), degrees("target_high", 16, 32))


async def start(start_hub, *properties, modes=MODES, kind=Kind.CLIMATE, **state):
    mode = Property("mode", "choice", True, choices=modes)
    room = Property("temperature", "number", unit="°C")
    hub = await start_hub(devices=[fake_device("Unit", kind, "Hall", *properties, mode, room)])
    hub.driver.link.report("unit", state)
    return hub


async def sends(hub, **changes):
    action = await hub.set("Unit", **changes)
    assert action["status"] == "confirmed", action
    return hub.driver.sent.pop()[1]


async def target(hub, **report):
    hub.driver.link.report("unit", report)
    return (await hub.device("Unit"))["state"]["target_temperature"]


async def test_the_target_follows_the_mode(start_hub):
    hub = await start(start_hub, *PAIR, target_low=18, target_high=26)
    shown = [await target(hub, mode=mode) for mode in ("off", "heat", "cool", "off")]
    assert shown == [18, 18, 26, 26]
    assert await sends(hub, target_temperature=24) == {"target_high": 24}
    assert await sends(hub, mode="heat", target_temperature=20) == {
        "mode": "heat",
        "target_low": 20,
    }
    assert "at most 30" in (await hub.set("Unit", target_temperature=31))["detail"]


async def test_in_a_range_the_target_is_the_one_that_the_room_has_last_been_at(start_hub):
    hub = await start(start_hub, *PAIR, mode="auto", target_low=20, target_high=26, temperature=21)
    assert await sends(hub, target_temperature=12) == {"target_low": 12}
    assert [await target(hub, temperature=now) for now in (25, 26, 15, 12)] == [12, 26, 26, 12]


async def test_a_third_target_serves_heat_and_cool(start_hub):
    state = {"target_temperature": 22, "target_low": 18, "target_high": 26}
    hub = await start(start_hub, degrees("target_temperature"), *PAIR, **state)
    assert [await target(hub, mode=mode) for mode in ("heat", "auto", "cool")] == [22, 18, 22]
    assert await sends(hub, target_temperature=23) == {"target_temperature": 23}
    await sends(hub, mode="auto")
    assert await sends(hub, target_temperature=19) == {"target_low": 19}


async def test_the_targets_never_cross(start_hub):
    hub = await start(start_hub, *PAIR, mode="heat", target_low=18, target_high=26)
    sent = await sends(hub, target_temperature=28)
    assert list(sent.items()) == [("target_high", 29), ("target_low", 28)]
    assert await sends(hub, target_high=20) == {"target_low": 19, "target_high": 20}
    refused = await hub.set("Unit", target_low=25, target_high=22)
    assert (refused["status"], hub.driver.sent) == ("failed", [])


async def test_on_returns_to_the_last_mode_even_after_a_restart(start_hub):
    hub = await start(start_hub, *PAIR, mode="cool", target_low=18, target_high=26)
    assert await sends(hub, on=False) == {"mode": "off"}
    await hub.restart()
    hub.driver.link.report("unit", {"mode": "off", "target_low": 18, "target_high": 26})
    unit = hub.sdk.devices.get("fake.unit")
    await eventually(lambda: unit.state["target_temperature"] == 26)
    assert await sends(hub, on=True) == {"mode": "cool"}
    assert (await hub.set("Unit", on=True, mode="off"))["status"] == "failed"


async def test_on_never_picks_a_mode_that_ignores_the_target(start_hub):
    open_fully = Property("unregulated_mode", "choice", choices=("heat",))
    modes = ("heat", "auto", "off")
    hub = await start(start_hub, degrees("target_temperature"), open_fully, modes=modes, mode="off")
    assert "unregulated_mode" not in hub.sdk.devices.get("fake.unit").properties
    assert await sends(hub, mode="heat") == {"mode": "heat"}
    await sends(hub, on=False)
    assert await sends(hub, on=True) == {"mode": "auto"}


async def test_a_power_switch_also_takes_it_out_of_mode_off(start_hub):
    hub = await start(start_hub, *PAIR, Property("on", "boolean", True), on=False, mode="off")
    assert await sends(hub, on=True) == {"on": True, "mode": "heat"}
    assert await sends(hub, on=False) == {"on": False}


@pytest.mark.parametrize(("last", "resumed"), [("off", "eco"), ("performance", "performance")])
async def test_a_water_heater_comes_on_as_it_was(start_hub, last, resumed):
    modes, limits = ("off", "performance", "eco"), degrees("target_temperature", 40, 65)
    hub = await start(start_hub, limits, modes=modes, kind=Kind.WATER_HEATER, mode=last)
    await sends(hub, on=False)
    assert await sends(hub, on=True) == {"mode": resumed}


async def test_a_radiator_comes_on_in_its_last_mode(start_hub):
    modes = ("off", "heat", "auto")
    hub = await start(start_hub, degrees("target_temperature"), modes=modes, mode="auto")
    await hub.chat("turn off the heating")
    await hub.chat("turn on the heating")
    assert [changes["mode"] for _, changes in hub.driver.sent] == ["off", "auto"]
