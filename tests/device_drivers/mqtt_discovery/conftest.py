import pytest

from homeagent_edge.contracts.mqtt import MQTT
from tests.support import eventually
from tests.support.broker import broker, peer  # noqa: F401

ROUTE = "/drivers/mqtt_discovery"


async def subscribed(hub):
    """Wait until the broker has dealt with all that the hub has asked of it."""
    mqtt, heard, topic = hub.sdk.services.get(MQTT), [], f"barrier/{hub.port}"
    undo = mqtt.subscribe(topic, heard.append)
    mqtt.publish(topic, b"x")
    await eventually(lambda: heard)
    undo()


async def state_of(hub, name, **expected):
    """Wait until the device is in reach and shows these values, and return it."""

    async def shown():
        device = await hub.device(name)
        fits = device and all(device["state"].get(k, ...) == v for k, v in expected.items())
        return device if fits and device["available"] else None

    try:
        device = await eventually(shown)
    except AssertionError:
        raise AssertionError(f"{expected} is not in {await hub.devices()}") from None
    await subscribed(hub)
    return device


async def out_of_reach(hub, name):
    async def away():
        device = await hub.device(name)
        return device and not device["available"]

    await eventually(away)


async def names_become(hub, *names):
    async def same():
        listed = [one["name"] for one in await hub.devices() if one["driver"] == "mqtt_discovery"]
        return sorted(listed) == sorted(names)

    await eventually(same)
    if hub.sdk.services.get(MQTT).connected:
        await subscribed(hub)


async def setting(hub, key, value):
    await hub.api("PUT", "/settings", {"key": f"plugin.mqtt_discovery.{key}", "value": value})


@pytest.fixture
async def hub(start_hub, broker, peer):  # noqa: F811
    running = await start_hub(env=broker.env)
    await peer.hub_online()
    return running


@pytest.fixture
def announce(peer):  # noqa: F811
    def publish(path, config):
        peer.publish(f"homeassistant/{path}/config", config, retain=True)

    return publish
