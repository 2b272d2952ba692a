"""The sample is a database that version 0.1.0 wrote, from 5 January 2026, for these devices.

For 24 days the oven drew 0.1 to 0.8 kW and counted 1000 Wh a day. Then it stood at 1.1 kW.
"""

import tarfile

import pytest

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import FakeClock, fake_device
from tests.frozen.world import HERE
from tests.support import eventually

FIRST = 1_767_571_200
LAST = FIRST + 24 * 86400
UNITS = {"power": "kW", "energy": "Wh", "temperature": "°F", "voltage": "mV"}
OVEN = [
    *(Property(name, "number", unit=unit) for name, unit in UNITS.items()),
    Property("limit", "number", settable=True, unit="kW", minimum=0, maximum=5),
    Property("calibration", "number", settable=True, unit="°F"),
]
DEVICES = [
    fake_device("Oven", Kind.SENSOR, "Kitchen", *OVEN),
    fake_device("Plug", Kind.SENSOR, "Kitchen", Property("power", "number", unit="W")),
    fake_device("Lamp", Kind.LIGHT, "Hall"),
]


@pytest.fixture
async def hub(start_hub, tmp_path):
    with tarfile.open(HERE / "other_units_0.1.0.tar.gz") as tar:
        tar.extractall(tmp_path / "old", filter="data")
    return await start_hub(tmp_path / "old", devices=DEVICES, clock=FakeClock(LAST + 300))


async def test_what_was_stored_is_converted_once(hub):
    def limits(*parts):
        keys = "above", "below", "hysteresis"
        return [tuple(part[key] for key in keys if key in part) for part in parts]

    for _ in range(2):
        rules = {rule["name"]: rule for rule in (await hub.api("GET", "/rules"))["rules"]}
        hot = rules["Hot"]
        assert limits(hot["when"], *hot["or_when"]) == [(2000, 100), (2,), (100, 5)]
        assert limits(*hot["only_if"]) == [(0.5, 9000), (2500,)]
        assert rules["Warm"]["then"][0]["set"] == {"limit": 1500, "calibration": 1}
        [watch] = (await hub.api("GET", "/watches"))["watches"]
        assert (watch["above"], watch["below"]) == (3300, 7)
        await hub.restart()
    await hub.tool("scene_activate", name="Eco")
    hub.clock.advance(7200)
    await eventually(lambda: len(hub.driver.sent) == 2)
    assert hub.driver.sent == [("oven", {"limit": 1.1}), ("oven", {"limit": 0.5})]


async def test_a_rule_runs_at_the_same_power_and_not_for_the_change_of_unit(hub):
    for kilowatts in (1.1, 1.9, 2.5):
        hub.driver.link.report("oven", {"power": kilowatts, "energy": 24000, "voltage": 3000})
        await hub.api("GET", "/rules")
        assert kilowatts > 2 or not hub.driver.sent
    await eventually(lambda: hub.driver.sent == [("lamp", {"on": True})])


async def test_old_and_new_history_are_in_one_unit(hub):
    async def get(route, name):
        return await hub.api("GET", f"/history/{route}?device=Oven&property={name}&start={FIRST}")

    assert (await get("last_change", "power"))["last_change"]["value"] == 1100
    hub.driver.link.report("oven", {"power": 0.9, "energy": 24500, "temperature": 72})
    for _ in range(2):
        await hub.restart()
        points = (await get("points", "power"))["points"]
        assert (points[0]["minimum"], points[0]["maximum"]) == (100, 700)  # rolled up
        assert [point["value"] for point in points[-4:]] == [1100, None, 900, None]
        values = {point["value"] for point in (await get("points", "temperature"))["points"]}
        assert values == {22.22, None}
        assert (await hub.api("GET", f"/energy?start={FIRST}"))["kwh"] == 24.5
