"""A rule said of any window, or of a leak, watches the sensors that are added later."""

import pytest

from homeagent_edge.sdk.testing import fake_device
from tests.language.homes import detector
from tests.support import eventually


@pytest.mark.parametrize(
    ("said", "flag", "device_class"),
    [("any window opens", "open", "window"), ("there is a leak", "water_leak", "")],
)
async def test_a_sensor_that_is_added_later_sets_it_off(start_hub, said, flag, device_class):
    first, later = (detector(name, "Hall", flag, device_class) for name in ("North", "South"))
    hub = await start_hub(devices=[first, fake_device("Heater", "switch")])
    assert "Saved" in (await hub.chat(f"when {said} turn off the heater"))["response"]
    hub.driver.link.add(later)
    for value in (False, True):
        hub.driver.link.report(later.key, {flag: value})
    assert await eventually(lambda: hub.driver.sent) == [("heater", {"on": False})]


async def test_a_window_that_is_known_only_by_its_name_is_still_watched(start_hub):
    windows = [detector("North", "Hall", "open", "window"), detector("Bay Window", "Hall", "open")]
    hub = await start_hub(devices=[*windows, fake_device("Heater", "switch")])
    reply = (await hub.chat("when any window opens turn off the heater"))["response"]
    assert "when Bay Window opens or when North opens" in reply
