import pytest
from msgspec.structs import replace

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.skills.history.conftest import Home, StillClock

ON, POWER = Property("on", "boolean", settable=True), Property("power", "number", unit="W")
WASHER = fake_device("Washer", Kind.SWITCH, "Hall", ON, POWER)


class Laundry(Home):
    async def draws(self, watts, minutes=0, **more):
        await self.report("washer", power=watts, **more)
        return await self.after(minutes)

    async def after(self, minutes):
        await self.query("SELECT 1")
        await self.wait(60 * minutes)
        return (await self.hub.device("Washer"))["state"]["running"]

    @property
    def told(self):
        return len(self.hub.driver.sent)


@pytest.fixture
async def laundry(start_hub):
    hub = await start_hub(devices=[WASHER, fake_device("Lamp", Kind.LIGHT)], clock=StillClock())
    when = {"device": "Washer", "property": "running", "equals": False}
    then = [{"device": "Lamp", "set": {"on": True}}]
    await hub.api("POST", "/rules", {"when": when, "then": then})
    return Laundry(hub)


async def test_a_wash_with_a_soak_finishes_once(laundry):
    assert await laundry.after(60) is None
    steps = [(2, 5), (20, 0.5), (8, 5), (2000, 20), (3, 9), (12, 30), (0, 1), (400, 5), (4, 9)]
    seen = [await laundry.draws(*step) for step in steps]
    assert (seen, laundry.told) == ([False] * 3 + [True] * 6, 0)
    assert (await laundry.after(1.1), await laundry.draws(1, 60), laundry.told) == (False, False, 1)
    assert await laundry.draws(20, 1.1) is True
    assert await laundry.draws(0, on=False) is False


async def test_a_restart_in_a_soak_is_no_end(laundry):
    await laundry.draws(2000, 5)
    await laundry.hub.restart()
    assert await laundry.draws(3, 5) is None
    assert (await laundry.draws(300, 5), laundry.told) == (True, 0)
    assert (await laundry.draws(3, 11), laundry.told) == (False, 1)
    await laundry.hub.restart()
    await laundry.draws(3, live=False)
    assert (await laundry.after(0), await laundry.after(60), laundry.told) == (False, False, 1)


async def test_replays_and_dropouts_neither_start_nor_end_a_run(laundry):
    await laundry.draws(0)
    assert await laundry.draws(2000, 5, live=False) is False
    await laundry.draws(1900)
    assert await laundry.draws(0, 60, live=False) is None
    await laundry.draws(1800)
    assert await laundry.draws(None, 60) is None
    await laundry.draws(1700)
    await laundry.draws(0)
    laundry.link.set_available("washer", False)
    assert (await laundry.after(60), laundry.told) == (None, 0)
    laundry.link.set_available("washer", True)
    assert (await laundry.draws(1), await laundry.after(0), laundry.told) == (False, False, 1)


async def test_a_run_outlasts_a_new_description(laundry):
    await laundry.draws(2000)
    await laundry.draws(0, 1)
    laundry.link.add(replace(WASHER, model="newer"))
    assert (await laundry.after(5), await laundry.after(6), laundry.told) == (True, False, 1)
