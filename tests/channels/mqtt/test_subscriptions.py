"""What subscribers are handed, from Mosquitto and from the demo's stand-in alike."""

import asyncio
import itertools

import pytest
from paho.mqtt.client import topic_matches_sub

from homeagent_edge.channels.mqtt.topics import matches, merge
from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import InvalidError
from tests.support import eventually
from tests.support.broker import Broker


@pytest.fixture(params=["mosquitto", "demo"])
async def mqtt(request, start_hub, tmp_path):
    if request.param == "demo":
        yield (await start_hub(demo=True)).sdk.services.get(MQTT)
        return
    async with Broker(tmp_path / "broker", config=["allow_duplicate_messages true"]) as broker:
        service = (await start_hub(env=broker.env)).sdk.services.get(MQTT)
        await eventually(lambda: service.connected)
        yield service


def listen(mqtt, topic_filter):
    heard = []
    mqtt.subscribe(topic_filter, lambda m: heard.append((m.topic, m.payload, m.retained)))
    return heard


async def settle(mqtt):
    arrived = []
    undo = mqtt.subscribe("marker", arrived.append)
    mqtt.publish("marker", b"")
    await eventually(lambda: arrived)
    undo()


async def test_overlapping_filters_get_each_message_once(mqtt):
    filters = ["a/b/c", "a/+/c", "a/b/+", "+/b/c", "a/#", "a/#"]
    topics = ["a", "a/b/c", "a/x/c", "a/b/x", "x/b/c", "x/x/x"]
    heard = [listen(mqtt, topic_filter) for topic_filter in filters]
    for topic in topics:
        mqtt.publish(topic, b"1")
    await settle(mqtt)
    for topic_filter, messages in zip(filters, heard, strict=True):
        assert messages == [(t, b"1", False) for t in topics if topic_matches_sub(topic_filter, t)]


async def test_retained_messages_go_to_the_newcomer_alone(mqtt):
    mqtt.publish("a/b", b"old", retain=True)
    mqtt.publish("a/cleared", b"old", retain=True)
    mqtt.publish("a/cleared", b"", retain=True)
    await settle(mqtt)
    first = listen(mqtt, "a/#")
    mqtt.publish("a/b", b"new")
    await settle(mqtt)
    second = listen(mqtt, "a/b")
    await settle(mqtt)
    assert first == [("a/b", b"old", True), ("a/b", b"new", False)]
    assert second == [("a/b", b"old", True)]


async def test_leaving_does_not_deafen_the_others(mqtt):
    gone = []
    leave = mqtt.subscribe("a/#", gone.append)
    staying = listen(mqtt, "a/b")
    leave()
    leave()
    mqtt.publish("a/b", b"1")
    await settle(mqtt)
    assert (gone, len(staying)) == ([], 1)


async def test_a_raising_handler_is_logged_once_and_reception_goes_on(mqtt, caplog):
    mqtt.subscribe("a", lambda message: message.payload.decode())
    heard = listen(mqtt, "a")
    for payload in (b"\x92", b"\x92", b"fine"):
        mqtt.publish("a", payload)
    await settle(mqtt)
    assert len(heard) == 3
    assert caplog.text.count("a handler failed") == 1


async def test_topics_that_a_broker_would_hang_up_on_are_refused(mqtt):
    for topic in ("", "a/+", "a/#", "a\0", "a\n", "a\uffff", "\ud800", "a" * 70_000):
        with pytest.raises(InvalidError):
            mqtt.publish(topic, b"")
    for topic_filter in ("", "a/#/b", "a+", "a#", "a\x7f"):
        with pytest.raises(InvalidError):
            mqtt.subscribe(topic_filter, print)
    await settle(mqtt)


async def test_a_flood_is_all_handled_with_turns_for_other_work(hub, peer):
    mqtt = hub.sdk.services.get(MQTT)
    heard = listen(mqtt, "flood")
    await settle(mqtt)
    for number in range(5000):
        sent = peer.client.publish("flood", str(number))
    sent.wait_for_publish(20)  # with the loop blocked, so that all of them are waiting
    progress = [0]
    async with asyncio.timeout(30):
        while len(heard) < 5000:
            await asyncio.sleep(0)
            progress.append(len(heard))
    assert [int(payload) for _, payload, _ in heard] == list(range(5000))
    assert max(after - before for before, after in itertools.pairwise(progress)) <= 32


def test_matching_and_merging_agree_with_paho():
    def paths(*levels):
        return ["/".join(p) for n in (1, 2, 3) for p in itertools.product(levels, repeat=n)]

    topics = [*paths("a", "b"), "$SYS/a", "a/", "/a"]
    filters = ["#", "$SYS/#", *paths("a", "b", "+"), "a/#", "+/#", "a/b/#", "+/a/#"]
    covered = {f: {t for t in topics if topic_matches_sub(f, t)} for f in filters}
    for one in filters:
        assert {topic for topic in topics if matches(one, topic)} == covered[one]
        for other in filters:
            merged = merge(one, other)
            assert bool(merged) == bool(covered[one] & covered[other])
            assert not merged or all(matches(merged, t) for t in covered[one] | covered[other])
