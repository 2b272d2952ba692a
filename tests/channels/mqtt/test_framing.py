"""Messages come through whole and in order, however the network cuts them up."""

import asyncio
import random

import pytest

from homeagent_edge.contracts.mqtt import MQTT
from tests.support import eventually

CONNACK, PINGRESP = b"\x20\x02\x00\x00", b"\xd0\x00"
# Each side of where the length takes one more byte, and more than is read at once.
SIZES = [0, 1, 121, 122, 123, 124, 16377, 16378, 16379, 16380, 70_000]


def packet(topic, payload, retained=False):
    body = len(topic).to_bytes(2) + topic + payload
    head, size = bytearray([0x30 | retained]), len(body)
    while size > 127:
        size, low = divmod(size, 128)
        head.append(low | 128)
    return bytes([*head, size]) + body


async def hub_hearing(start_hub, server, heard):
    hub = await start_hub()
    mqtt = hub.sdk.services.get(MQTT)
    mqtt.subscribe("#", lambda m: heard.append((m.topic.encode(), m.payload, m.retained)))
    url = f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    await hub.api("PUT", "/settings", {"key": "plugin.mqtt.url", "value": url})
    return hub


@pytest.mark.parametrize("cuts", [[1_000_000], [1, 2, 3, 50, 130, 9000]])
async def test_any_size_cut_anywhere(start_hub, cuts):
    rng, heard = random.Random(1), []
    sizes = [*SIZES, *rng.choices(SIZES[:6], k=200)]
    rng.shuffle(sizes)
    sent = [(b"%03d" % n, rng.randbytes(size), n % 3 == 0) for n, size in enumerate(sizes)]

    async def serve(reader, writer):
        await reader.read(1000)
        data = CONNACK + b"".join(packet(*one) + rng.choice([b"", PINGRESP]) for one in sent)
        while data:
            writer.write(data[: (cut := rng.choice(cuts))])
            data = data[cut:]
            await asyncio.sleep(0.001)
        await reader.read()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        hub = await hub_hearing(start_hub, server, heard)
        await eventually(lambda: len(heard) >= len(sent))
        assert heard[: len(sent)] == sent
        await hub.stop()


async def test_what_is_sent_arrives_whole_and_in_order_behind_a_full_socket(hub, peer):
    rng, mqtt = random.Random(2), hub.sdk.services.get(MQTT)
    sizes = [*SIZES, 2_097_146, 2_097_147, 6_000_000, *SIZES]
    sent = [(f"{n:03}", rng.randbytes(size)) for n, size in enumerate(sizes)]
    for topic, payload in sent:
        mqtt.publish(topic, payload)

    def heard():
        return [(one.topic, one.payload) for one in peer.messages if one.topic.isdigit()]

    await eventually(lambda: len(heard()) == len(sent))
    assert heard() == sent


async def test_a_topic_longer_than_its_packet_ends_the_session(start_hub):
    heard, ended = [], asyncio.Event()

    async def serve(reader, writer):
        await reader.read(1000)
        writer.write(CONNACK + b"\x30\x04\x00\x09ab" + packet(b"later", b"1"))
        await asyncio.gather(reader.read(), return_exceptions=True)
        ended.set()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        hub = await hub_hearing(start_hub, server, heard)
        await eventually(ended.is_set)
        assert heard == []
        await hub.stop()
