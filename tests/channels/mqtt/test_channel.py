"""The `homeagent/` topics, over a real broker."""

import asyncio
import time

import pytest

from homeagent_edge.channels.mqtt import channel, connection, leader_election
from homeagent_edge.sdk import Stage
from tests.channels.mqtt.conftest import DEVICES
from tests.support import eventually


async def say(peer, payload, place="hall"):
    peer.publish(f"homeagent/input/{place}", payload)
    return (await peer.take(f"homeagent/reply/{place}")).json


async def test_a_sentence_acts_as_the_household_on_its_channel(hub, peer):
    actions = hub.record("action")
    reply = await say(peer, "turn on the kitchen light")
    assert hub.driver.sent == [("kitchen-light", {"on": True})]
    assert (reply["route"], reply["actions"][0]["status"]) == ("local", "confirmed")
    assert "id" not in reply
    cause = (await eventually(lambda: actions))[-1].payload["cause"]
    assert (cause.actor.id, cause.actor.signed_in, cause.channel) == (
        "household",
        False,
        "mqtt/hall",
    )


async def test_the_channel_is_the_room_unless_one_is_given(hub, peer):
    await say(peer, "turn on the lights in here")
    asked = {"text": "turn on the lights in here", "area": "Kitchen", "conversation": "c", "id": 0}
    reply = await say(peer, asked)
    assert [key for key, _ in hub.driver.sent] == ["hall-light", "kitchen-light"]
    assert (reply["id"], reply["conversation"]) == (0, "c")


async def test_sentences_run_in_the_order_they_came(hub, peer):
    for number in range(1, 21):
        text = f"set the hall light to {number}%"
        peer.publish("homeagent/input/no such room/é", {"text": text, "id": number})
    await eventually(lambda: len(peer.on("homeagent/reply/#")) == 20)
    assert [changes["brightness"] for _, changes in hub.driver.sent] == list(range(1, 21))


@pytest.mark.parametrize("payload", [b"1234", b"true", b"null", b"[sic] hi", "hé".encode("utf-16")])
async def test_whatever_is_not_a_json_object_is_text(hub, peer, payload):
    assert "response" in await say(peer, payload)


async def test_bad_input_gets_its_cause_and_is_never_repeated(hub, peer, caplog):
    causes = {
        b'{"text": "pin 471100': "not valid JSON",
        b'{"text": 471100}': "“text” must be text",
        b'{"message": "471100"}': "“text” is missing",
        b"[471100]": "must be a set of fields",
        b"471100 \x92": "not UTF-8",
        b"  ": "empty",
        b"471100 " * 10_000: "larger than 64 KiB",
        b"471100 " * 2000: "8000",
        b'{"text": "471100", "x": ' + b"[" * 99 + b"]" * 99 + b"}": "nested",
    }
    for payload, cause in causes.items():
        reply = await say(peer, payload)
        assert list(reply) == ["error"]
        assert cause in reply["error"].replace("8,000", "8000")
        assert "471100" not in reply["error"]
    assert (await say(peer, {"text": None, "id": "a"}))["id"] == "a"
    assert "471100" not in caplog.text
    assert (await say(peer, "turn on the hall light"))["actions"]


async def test_retained_input_is_ignored_and_logged(start_hub, broker, peer, caplog):
    peer.publish("homeagent/input/hall", "turn on the kitchen light", retain=True)
    await peer.flush()
    hub = await start_hub(env=broker.env)
    heard = hub.record("raw_input")
    await peer.hub_online()
    assert (await say(peer, {"text": "hello", "id": "live"}))["id"] == "live"
    assert [event.payload["content"] for event in await eventually(lambda: heard)] == ["hello"]
    assert "ignored a retained message on 'homeagent/input/hall'" in caplog.text


async def test_input_that_waited_while_the_hub_stood_still_does_nothing(hub, peer, monkeypatch):
    monkeypatch.setattr(connection, "LATE_SECONDS", 0.2)
    peer.publish("homeagent/input/hall", {"text": "turn on the hall light", "id": 1})
    time.sleep(0.3)  # blocks the hub's loop
    reply = (await peer.take("homeagent/reply/hall")).json
    assert reply == {"error": "the message was held up on its way, so nothing was done", "id": 1}
    assert hub.driver.sent == []


async def test_only_so_many_sentences_may_wait(hub, peer, monkeypatch):
    monkeypatch.setattr(channel, "MAX_WAITING", 2)
    go_on = asyncio.Event()

    async def hold(_context):
        await go_on.wait()

    hub.sdk.stages.add(Stage.ON_INPUT, hold)
    for number in range(3):
        peer.publish("homeagent/input/hall", {"text": "hello", "id": number})
    refused = (await peer.take("homeagent/reply/hall")).json
    assert (refused["id"], "waiting already" in refused["error"]) == (2, True)
    go_on.set()
    await eventually(lambda: len(peer.on("homeagent/reply/hall")) == 2)


async def test_an_unlock_waits_for_a_person_and_is_followed_up(hub, peer):
    reply = await say(peer, {"text": "unlock the front door", "id": "door"})
    assert (reply["actions"][0]["status"], hub.driver.sent) == ("awaiting_approval", [])
    await hub.api("POST", f"/approvals/{reply['actions'][0]['approval']}", {"approve": True})
    news = (await peer.take("homeagent/reply/hall")).json
    assert (news["follow_up"], news["id"], news["turn"]) == (True, "door", reply["turn"])
    assert news["actions"][0]["status"] == "confirmed"


async def test_status_is_retained_and_the_will_speaks_for_a_killed_hub(hub_process, broker, peer):
    process = hub_process(env=broker.env)
    for kill in (False, True):
        await process.start()
        await peer.hub_online()
        newcomer = await broker.peer("homeagent/status")
        assert (await newcomer.take("homeagent/status")).payload == b"online"
        await process.stop(kill=kill)
        assert (await peer.take("homeagent/status")).payload == b"offline"
        newcomer = await broker.peer("homeagent/status")
        assert (await newcomer.take("homeagent/status")).payload == b"offline"


async def test_the_will_of_an_earlier_session_is_corrected(hub, peer):
    peer.publish("homeagent/status", "offline", retain=True)
    statuses = [(await peer.take("homeagent/status")).payload for _ in range(2)]
    assert statuses == [b"offline", b"online"]


async def test_of_two_hubs_the_older_answers_until_it_goes(hub, start_hub, broker, peer, tmp_path):
    younger = await start_hub(tmp_path / "younger", env=broker.env, devices=DEVICES)

    async def defers():
        return "an older hub" in str((await younger.api("GET", "/status"))["notices"])

    async def takes_over():
        younger.clock.advance(leader_election.ASK_SECONDS)
        return not await defers()

    await eventually(defers)
    await say(peer, "turn on the hall light")
    await hub.stop()
    await eventually(takes_over)
    await say(peer, "turn on the kitchen light")
    await hub.start()
    await eventually(defers)
    assert [key for key, _ in hub.driver.sent] == ["hall-light"]
    assert [key for key, _ in younger.driver.sent] == ["kitchen-light"]


async def test_a_sentence_stuck_behind_others_does_not_act_late(hub, peer, monkeypatch):
    monkeypatch.setattr("homeagent_edge.agent.turn.STALE_SECONDS", 1)
    hub.driver.silent.add("hall-light")  # so that its turn holds the queue for three seconds
    for room in ("hall", "kitchen"):
        peer.publish("homeagent/input/hall", f"turn on the {room} light")
    await peer.take("homeagent/reply/hall")
    assert "nothing was done" in (await peer.take("homeagent/reply/hall")).json["error"]
    assert [key for key, _ in hub.driver.sent] == ["hall-light"]
