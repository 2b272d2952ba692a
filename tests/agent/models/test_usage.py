"""The count of tokens, and the daily cap."""

import asyncio
from datetime import UTC, datetime

import pytest

from homeagent_edge.contracts.models import ChatMessage
from homeagent_edge.sdk import BusyError
from homeagent_edge.sdk.testing import FakeClock
from tests.agent.models.asking import add, forever, notices, usage
from tests.support import eventually
from tests.support.model_server import Raw, chunk, refusal

LONG = ChatMessage("user", "word " * 700)


@pytest.fixture
async def hub(start_hub, server):
    """It is 22:00 on 1 March in the household, and 13:00 in UTC."""
    hub = await start_hub(clock=FakeClock(datetime(2030, 3, 1, 13, tzinfo=UTC).timestamp()))
    await change(hub, "core.timezone", "Asia/Tokyo")
    await add(hub, server)
    return hub


async def change(hub, key, value):
    await hub.api("PUT", "/settings", {"key": key, "value": value})


async def cap(hub, tokens):
    await change(hub, "plugin.models.daily_tokens", tokens)


async def test_tokens_are_counted_by_day_and_source(hub, ask, server, spare):
    await add(hub, spare, "spare")
    server.script("One.", "Two.", refusal(401))
    for _ in range(3):
        await ask()
    counts = await usage(hub)
    assert (counts["tokens_today"], counts["daily_tokens"]) == (330, 500_000)
    [day] = counts["days"]
    assert (day["date"], day["sources"]["spare"]["requests"]) == ("2030-03-01", 1)
    assert day["sources"]["main"] == {
        "requests": 2,
        "estimated": 0,
        "prompt_tokens": 200,
        "completion_tokens": 20,
        "cache_read_tokens": 0,
    }
    assert (await hub.api("GET", "/status"))["models"]["tokens_today"] == 330


@pytest.mark.parametrize("given", [None, {"prompt_tokens": 0, "completion_tokens": -5}])
async def test_a_missing_count_is_estimated(hub, ask, server, given):
    server.script(Raw(chunk("stop", content="word " * 70) | {"usage": given}))
    counted = (await ask(LONG)).usage
    assert 700 < counted.prompt_tokens < 1400
    assert 70 < counted.completion_tokens < 140
    assert (await usage(hub))["days"][0]["sources"]["main"]["estimated"] == 1


async def test_a_cancelled_request_is_counted_and_hung_up(hub, ask, server):
    server.script(Raw(chunk(content="word " * 70), forever))
    asking = asyncio.ensure_future(ask(LONG))
    await eventually(lambda: server.requests and ask.deltas)
    asking.cancel()
    await eventually(lambda: not server.connections)
    tally = (await usage(hub))["days"][0]["sources"]["main"]
    assert asking.cancelled()
    assert tally["prompt_tokens"] > 700
    assert tally["completion_tokens"] > 70


async def test_the_cap_outlives_a_restart_and_ends_at_the_households_midnight(hub, ask, server):
    await cap(hub, 200)
    await ask()
    await ask()
    await hub.restart()
    hub.clock.advance(3600)
    with pytest.raises(BusyError, match="cap of 200 model tokens"):
        await ask()
    assert len(server.requests) == 2
    assert "cap of 200" in (await notices(hub))[0]

    hub.clock.advance(3601)

    async def cleared():
        return not await notices(hub)

    await eventually(cleared)
    await ask()
    days = [(day["date"], day["tokens"]) for day in (await usage(hub))["days"]]
    assert days == [("2030-03-02", 110), ("2030-03-01", 220)]


async def test_the_count_outlives_a_power_cut(hub_process, server):
    hub = hub_process(env=server.env)
    await hub.start()
    await hub.chat("tell me a joke")
    await cap(hub, 100)  # written after the count, by the same writer
    await hub.stop(kill=True)
    await hub.start()
    assert (await usage(hub))["tokens_today"] == 110


async def test_a_free_source_carries_on_past_the_cap_and_zero_lifts_it(hub, ask, spare):
    await add(hub, spare, "local", free=True)
    await cap(hub, 100)
    assert [(await ask()).source for _ in range(3)] == ["main", "local", "local"]
    assert (await usage(hub))["tokens_today"] == 110
    await cap(hub, 0)
    assert ((await ask()).source, await notices(hub)) == ("main", [])


async def test_requests_under_way_count_against_the_cap(hub, ask, server):
    await cap(hub, 500)
    server.script(forever)
    asking = asyncio.ensure_future(ask(LONG))
    await eventually(lambda: server.requests)
    with pytest.raises(BusyError):
        await ask()
    asking.cancel()


async def test_old_days_are_dropped(hub, ask):
    for _ in range(64):
        await ask()
        hub.clock.jump(86_400)
    await hub.restart()
    days = (await usage(hub))["days"]
    assert (len(days), days[-1]["date"]) == (62, "2030-03-03")
