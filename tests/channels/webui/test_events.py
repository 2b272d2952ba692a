import asyncio
import contextlib
import json
import re
import tracemalloc

import pytest

from homeagent_edge.channels.webui import event_stream
from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.channels.webui.wire import listen, raw_request, status_of
from tests.support import eventually


@pytest.fixture
async def hub(start_hub):
    return await start_hub(devices=[fake_device("Lamp", Kind.LIGHT, "Hall")])


def say(hub, text, audience=None):
    hub.sdk.events.publish("agent_output", {"content": text}, audience=audience)


def said(events):
    return [event["payload"]["content"] for event in events if event["type"] == "agent_output"]


async def published(hub, publish):
    """Run `publish`, wait until it is through, and return the id of an event from before it."""
    async with listen(hub) as stream:
        say(hub, "before")
        mark = (await stream.until("agent_output"))[-1]["id"]
        publish()
        hub.sdk.events.publish("agent_error", {"error": "the end"})
        await stream.until("agent_error")
    return mark


async def test_a_turn_is_heard_in_the_documented_form(hub):
    async with listen(hub) as stream:
        reply = await hub.chat("turn on the lamp")
        events = await stream.until("agent_output")
    assert {"raw_input", "tool_call", "device_state", "action"} <= {e["type"] for e in events}
    output = events[-1]
    assert output.keys() == {"id", "type", "source", "payload", "timestamp"}
    assert re.fullmatch(rf"{int(output['timestamp'])}-\d+", output["id"])
    assert output["payload"]["content"] == reply["response"]


async def test_others_see_the_home_change_but_not_the_conversation(hub):
    member = await hub.add_user("member", "member")
    async with listen(hub, member) as stream:
        reply = await hub.chat("turn on the lamp", conversation="private-thread")
        say(hub, "at a shared speaker, which owners alone may read")
        await hub.api("POST", "/lists/shopping/items", {"items": ["milk"]})
        events = await stream.until("lists_changed")
    assert said(events) == []
    assert not {"raw_input", "tool_call", "stage"} & {event["type"] for event in events}
    cause = {"by": "owner", "channel": "webui", "via": "local", "label": "", "turn": reply["turn"]}
    for event_type in ("device_state", "action"):
        assert [e["payload"]["cause"] for e in events if e["type"] == event_type][-1] == cause
    assert "private-thread" not in json.dumps(events)


async def test_secrets_and_plugins_own_events_are_not_sent(hub):
    hub.sdk.secrets.protect("hush-hush-hush")
    async with listen(hub) as stream:
        hub.sdk.events.publish("plugin.probe.private", {})
        say(hub, "it is hush-hush-hush\n\nevent: forged")
        events = await stream.until("agent_output")
    assert said(events) == ["it is ********\n\nevent: forged"]
    assert "plugin.probe.private" not in [event["type"] for event in events]


async def test_replay_outlasts_device_chatter_and_honours_the_audience(hub):
    def publish():
        say(hub, "missed")
        say(hub, "not for this user", audience="someone-else")
        hub.sdk.events.publish("content_delta", {"content": "a draft"})
        for count in range(1000):
            hub.driver.link.report("lamp", {"brightness": count % 100})

    async with listen(hub, last_id=await published(hub, publish)) as stream:
        events = await stream.until("agent_error")
    assert [event["type"] for event in events] == ["agent_output", "agent_error"]
    assert said(events) == ["missed"]


@pytest.mark.parametrize(("count", "first"), [(199, "agent_output"), (200, "sync_required")])
async def test_the_latest_two_hundred_are_replayed_or_none(hub, count, first):
    mark = await published(hub, lambda: [say(hub, "more") for _ in range(count)])
    async with listen(hub, last_id=mark) as stream:
        assert (await stream.block())["event"] == first


async def test_an_unknown_id_asks_for_a_sync(hub):
    before_restart = await published(hub, lambda: None)
    await hub.restart()
    await published(hub, lambda: [say(hub, "new") for _ in range(5)])
    for last_id in (before_restart, "nonsense", "1-" + "9" * 5000):
        async with listen(hub, last_id=last_id) as stream:
            assert await stream.block() == {"event": "sync_required", "data": "{}"}


async def next_beat(hub, stream):
    reading = asyncio.create_task(stream.block())
    await eventually(lambda: hub.clock.advance(event_stream.HEARTBEAT_SECONDS) or reading.done())
    return reading.result()


async def test_a_quiet_stream_has_a_heartbeat(hub):
    async with listen(hub) as stream:
        assert await next_beat(hub, stream) == {"": "heartbeat"}


@pytest.mark.parametrize("quiet", [False, True])
async def test_a_revoked_key_hears_nothing_more(hub, quiet):
    key = await hub.api("POST", "/keys", {"label": "wall panel"})
    async with listen(hub, key["key"]) as stream:
        await hub.api("DELETE", f"/keys/{key['id']}")
        if not quiet:
            say(hub, "too late")
        assert await (next_beat(hub, stream) if quiet else stream.block()) is None


async def test_streams_are_limited_and_a_closed_one_makes_room(hub, monkeypatch):
    monkeypatch.setattr(event_stream, "MAX_STREAMS_PER_USER", 2)
    monkeypatch.setattr(event_stream, "MAX_STREAMS", 3)
    guest = await hub.add_user("guest", "guest")

    async def opens(key):
        async with raw_request(hub, "GET /api/v1/chat/events", key=key) as (reader, _):
            return await status_of(reader) == 200

    async with listen(hub), listen(hub):
        status, reply = await hub.request("GET", "/chat/events")
        assert (status, "too many event streams" in reply["error"]) == (429, True)
        async with listen(hub, guest):
            assert not await opens(guest)
        await eventually(lambda: opens(guest), seconds=event_stream.HEARTBEAT_SECONDS - 1)


async def test_a_client_that_stops_reading_is_dropped_without_growing_memory(hub):
    async with raw_request(hub, "GET /api/v1/chat/events") as (stalled, _), listen(hub) as healthy:
        assert await status_of(stalled) == 200
        tracemalloc.start()
        try:
            for _ in range(1000):
                say(hub, "a" * 40_000)
                await healthy.until("agent_output")
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert peak < 8_000_000
        received = 0
        with contextlib.suppress(ConnectionError):
            while chunk := await stalled.read(1 << 20):
                received += len(chunk)
        assert received < 30_000_000


async def test_stopping_ends_open_streams_without_waiting_for_them(hub, monkeypatch):
    monkeypatch.setattr("homeagent_edge.channels.webui.server.STOP_SECONDS", 600)
    monkeypatch.setattr("homeagent_edge.contracts.scope.STOP_SECONDS", 600)
    async with listen(hub) as stream:
        await asyncio.wait_for(hub.stop(), 60)
        assert await stream.block() is None
