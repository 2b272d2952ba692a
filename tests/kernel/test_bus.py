import asyncio

import pytest

from homeagent_edge.kernel.bus import BACKLOG, BURST, BURST_SECONDS, Bus
from homeagent_edge.sdk.testing import FakeClock
from tests.support import eventually
from tests.support.homes import large_home


async def test_a_stuck_subscriber_keeps_a_bounded_backlog_and_holds_up_nobody(start_hub, caplog):
    hub = await start_hub()
    release, slow = asyncio.Event(), []

    async def stuck(event):
        await release.wait()
        slow.append(event.payload["n"])

    hub.sdk.events.subscribe("tick", stuck)
    quick = hub.record("tick")
    total = BACKLOG * 2
    for number in range(total):
        hub.sdk.events.publish("tick", {"n": number})
        await asyncio.sleep(0)
        if number == total - 2:
            hub.clock.advance(BURST_SECONDS)
    await eventually(lambda: len(quick) == total)
    release.set()
    await eventually(lambda: total - 1 in slow)
    assert slow == [0, *range(total - BACKLOG, total)]
    assert caplog.text.count("probe cannot keep up") == 1


async def test_a_failing_subscriber_is_logged_once_and_still_served(start_hub, caplog):
    hub = await start_hub()
    seen = []

    def handler(event):
        seen.append(event.payload["n"])
        raise SystemExit(1)

    stop = hub.sdk.events.subscribe("tick", handler)
    for number in range(3):
        hub.sdk.events.publish("tick", {"n": number})
    await eventually(lambda: len(seen) == 3)
    assert caplog.text.count("probe failed to handle tick") == 1

    later = hub.record("tick")
    hub.sdk.events.publish("tick", {"n": 3})
    stop()
    stop()
    await eventually(lambda: later)
    assert seen == [0, 1, 2]


async def test_a_burst_from_5000_devices_loses_nothing(start_hub, caplog):
    hub = await start_hub(devices=large_home(5000))
    heard = hub.record("device_available")
    hub.driver.link.set_offline("the broker is down")
    hub.driver.link.set_offline(None)
    await eventually(lambda: len(heard) == 10_000)
    assert "cannot keep up" not in caplog.text


@pytest.mark.parametrize(("devices", "kept"), [(50, BACKLOG + 300), (2000, 10_000)])
async def test_a_slow_subscriber_holds_only_the_burst_that_the_home_explains(
    start_hub, devices, kept
):
    hub = await start_hub(devices=large_home(devices))
    release, seen = asyncio.Event(), []

    async def slow(event):
        seen.append(event.payload["n"])
        await release.wait()

    hub.sdk.events.subscribe("tick", slow)
    hub.sdk.events.publish("tick", {"n": -1})
    await eventually(lambda: seen)
    for number in range(10_000):
        hub.sdk.events.publish("tick", {"n": number})
    release.set()
    await eventually(lambda: seen[-1] == 9999)
    assert seen == [-1, *range(10_000 - kept, 10_000)]


async def test_even_a_burst_is_bounded(start_hub):
    hub = await start_hub()
    heard = hub.record("tick")
    for number in range(BURST + 5):
        hub.sdk.events.publish("tick", {"n": number})
    assert (await eventually(lambda: heard))[0].payload["n"] == 5


async def test_a_handler_that_feeds_itself_does_not_hold_up_the_hub(start_hub):
    hub = await start_hub()
    stop = hub.sdk.events.subscribe("tick", lambda _: hub.sdk.events.publish("tick", {}))
    hub.sdk.events.publish("tick", {})
    heard = hub.record("tock")
    hub.sdk.events.publish("tock", {})
    await eventually(lambda: heard)
    stop()


async def test_a_handler_that_waits_only_sometimes_hears_everything_in_order(start_hub):
    hub = await start_hub()
    seen = []

    async def slowly(number):
        await asyncio.sleep(0)
        seen.append(number)
        if number == 300:
            raise asyncio.CancelledError  # as from something that it waited for

    def handler(event):
        number = event.payload["n"]
        return slowly(number) if number % 300 == 0 else seen.append(number)

    hub.sdk.events.subscribe("tick", handler)
    for number in range(1000):
        hub.sdk.events.publish("tick", {"n": number})
    await eventually(lambda: len(seen) == 1000)
    assert seen == list(range(1000))


async def test_a_coroutine_that_answers_its_own_event_lets_others_have_a_turn():
    bus, rounds, noticed = Bus(FakeClock()), [], []

    async def echo(event):
        rounds.append(event)
        if len(rounds) == 1:
            bus.announce("other")
        if len(rounds) < 5000:
            bus.announce("echo")

    bus.subscribe("echo", echo, "echo")
    bus.subscribe("other", lambda event: noticed.append(len(rounds)), "other")
    bus.announce("echo")
    await eventually(lambda: noticed)
    await bus.close()
    assert noticed[0] < 1000
