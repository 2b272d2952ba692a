"""The hub as a conversation agent, asked by the `wyoming` library as Home Assistant asks."""

import contextlib

import pytest
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info

from tests.device_drivers.home_assistant.steps import ROUTE, answer_on, noticed, say, setting
from tests.support import eventually, free_port


@pytest.fixture
async def hub(ha, bridged):
    ha.device("Speaker", "Hall")
    ha.add("light.bedroom_light", "off")
    ha.add("lock.front_door", "locked")
    hub = await bridged()
    assert (await hub.api("GET", ROUTE))["conversation_port"] is None
    hub.wyoming = free_port()
    await answer_on(hub, hub.wyoming)
    return hub


async def test_it_handles_sentences_as_the_household_in_the_speakers_room(ha, hub):
    async with AsyncTcpClient("127.0.0.1", hub.wyoming) as client:
        await client.write_event(Describe().event())
        [program] = Info.from_event(await client.read_event()).handle
    assert (program.name, program.installed) == ("HomeAgent Edge", True)
    actions = hub.record("action")
    speaker = {"device_id": "Speaker", "conversation_id": "one"}
    reply = await say(hub.wyoming, "turn on the light in here", **speaker)
    assert reply.type == "handled" and "Hall Light" in reply.data["text"]
    await say(hub.wyoming, "undo that", **speaker)
    assert "approv" in (await say(hub.wyoming, "unlock the front door", **speaker)).data["text"]
    assert ha.calls == [("light.hall_light", "turn_on", {}), ("light.hall_light", "turn_off", {})]
    assert {event.payload["cause"].actor.id for event in actions} == {"household"}
    assert (await say(hub.wyoming, "compose a sonnet about moss")).type == "not-handled"
    assert (await say(hub.wyoming, "x" * 9000)).type == "not-handled"


async def test_a_timer_rings_on_the_satellite_that_set_it(ha, hub):
    await say(hub.wyoming, "set a timer for 10 minutes", satellite_id="assist_satellite.hall")
    hub.clock.advance(601)
    [(entity_id, service, data)] = await eventually(lambda: ha.calls)
    assert (entity_id, service) == ("assist_satellite.hall", "announce")
    assert "timer" in data["message"].lower()


async def test_only_the_address_that_the_owner_gave_is_heard(ha, hub):
    await setting(hub, "conversation_from", "127.0.0.2")
    with contextlib.suppress(ConnectionResetError):
        assert await say(hub.wyoming, "turn on the hall light") is None
    await noticed(hub, "127.0.0.1 asked the hub to answer")
    assert not ha.calls
    await setting(hub, "conversation", False)

    async def closed():
        return (await hub.api("GET", ROUTE))["conversation_port"] is None

    await eventually(closed)
    with pytest.raises(ConnectionRefusedError):
        await say(hub.wyoming, "turn on the hall light")
