"""Requests for very many devices leave room for other work, and miss none of them."""

import asyncio
import gc

import pytest

from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import HOUSEHOLD, Kind, Origin
from homeagent_edge.sdk.testing import fake_device
from homeagent_edge.support.pacing import AT_ONCE, run_all

COUNT = 3 * AT_ONCE + 10


@pytest.fixture
async def hub(start_hub):
    lamps = [fake_device(f"Lamp {n}", Kind.LIGHT, "Hall") for n in range(COUNT)]
    hub = await start_hub(devices=lamps)
    for lamp in lamps:
        hub.driver.link.report(lamp.key, {"on": False})
    return hub


async def most_in_a_turn(hub, request):
    """Of the commands that a request sends, each to another device."""
    hub.driver.sent.clear()
    task, most = asyncio.create_task(request), 0
    while not task.done():
        before = len(hub.driver.sent)
        await asyncio.sleep(0)
        most = max(most, len(hub.driver.sent) - before)
    await task
    assert len({key for key, _ in hub.driver.sent}) == len(hub.driver.sent) == COUNT
    assert gc.isenabled()
    return most


async def test_commands_go_out_some_at_a_time(hub):
    assert await most_in_a_turn(hub, hub.chat("turn on all the lights")) == AT_ONCE
    await hub.api("POST", "/scenes", {"name": "Bright", "everywhere": True})
    await most_in_a_turn(hub, hub.chat("undo that"))
    assert await most_in_a_turn(hub, hub.api("POST", "/scenes/Bright/activate")) == AT_ONCE
    rule = await hub.api("POST", "/rules", {"when": {"at": "07:00"}, "then": [{"scene": "Bright"}]})
    assert await most_in_a_turn(hub, hub.api("POST", f"/rules/{rule['id']}/run")) == AT_ONCE
    assert await most_in_a_turn(hub, hub.chat("turn off all the lights for 5 minutes")) == AT_ONCE


async def test_the_next_sentence_or_step_never_overtakes_them(hub):
    last = f"Lamp {COUNT - 1}"
    await hub.api("POST", "/scenes", {"name": "Dark", "everywhere": True})
    for name in ("Lamp 0", last, "Lamp 99"):
        hub.driver.sent.clear()
        everything = asyncio.create_task(hub.chat("turn on all the lights"))
        while not hub.driver.sent:
            await asyncio.sleep(0)
        await asyncio.gather(everything, hub.chat(f"turn off {name}"))
        assert (await hub.device(name))["state"]["on"] is False
    steps = [{"scene": "Dark"}, {"device": last, "set": {"on": True}}]
    rule = await hub.api("POST", "/rules", {"when": {"at": "07:00"}, "then": steps})
    await hub.api("POST", f"/rules/{rule['id']}/run")
    assert [one["name"] for one in await hub.devices() if one["state"].get("on")] == [last]


@pytest.mark.parametrize("by_rule", [False, True])
async def test_they_do_not_reverse_a_later_request(hub, by_rule):
    await hub.api("POST", "/scenes", {"name": "Dark", "everywhere": True})
    rule = await hub.api("POST", "/rules", {"when": {"at": "07:00"}, "then": [{"scene": "Dark"}]})
    path = f"/rules/{rule['id']}/run" if by_rule else "/scenes/Dark/activate"
    await hub.api("POST", path)
    *_, (agreed, _), (reversed_, _) = hub.driver.sent
    hub.driver.sent.clear()
    everything = asyncio.create_task(hub.api("POST", path))
    while not hub.driver.sent:
        await asyncio.sleep(0)
    home, later = hub.sdk.services.get(HOME), Origin(HOUSEHOLD, "test")
    async with asyncio.TaskGroup() as group:
        group.create_task(home.set(f"fake.{reversed_}", {"brightness": 5}, later))
        group.create_task(home.set(f"fake.{agreed}", {"on": False}, later))
    unsent = [one for one in (await everything)["actions"] if one["status"] != "confirmed"]
    assert [one["detail"] for one in unsent] == ["a later request has already changed it"]
    assert [sent for key, sent in hub.driver.sent if key == reversed_] == [{"brightness": 5}]


async def test_work_that_is_cancelled_halfway_leaves_nothing_running():
    running = set()

    async def wait(number):
        running.add(number)
        try:
            await asyncio.Event().wait()
        finally:
            running.remove(number)

    task = asyncio.create_task(run_all(wait, range(10 * AT_ONCE)))
    while not running:
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and not running and gc.isenabled()


async def test_a_new_name_is_understood_at_once_among_many(start_hub):
    lamps = [fake_device(f"Lamp {n}", Kind.LIGHT, "Hall") for n in range(400)]
    hub = await start_hub(devices=lamps)
    assert (await hub.chat("turn on lamp 7"))["response"] == "Turned on Lamp 7."
    await hub.api("PATCH", await hub.path("Lamp 8"), {"name": "Lantern"})
    assert (await hub.chat("turn on the lantern"))["response"] == "Turned on Lantern."
