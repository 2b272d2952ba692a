"""What is kept about a timer goes when the timer does."""

import gc

from tests.skills.household import OFF, ON, step


async def test_cancelled_retries_do_not_pile_up(hub):
    await hub.report("heater", **ON)
    hub.driver.link.set_available("heater", False)
    cancelled = set()
    for _ in range(5):
        await hub.api("POST", "/timers", {"seconds": 1, "actions": [step("Heater", OFF)]})
        await hub.wait(3, 1)
        assert "I will keep trying" in await hub.notices()
        [retry] = await hub.timers()
        await hub.api("DELETE", f"/timers/{retry['id']}")
        cancelled.add(retry["id"])
    await hub.settle()
    sets = (one for one in gc.get_objects() if type(one) is set and one is not cancelled)
    assert max(len(one & cancelled) for one in sets) <= 1
