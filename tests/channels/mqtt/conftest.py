import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.support.broker import broker, peer  # noqa: F401

DEVICES = [
    fake_device("Kitchen Light", Kind.LIGHT, "Kitchen"),
    fake_device("Hall Light", Kind.LIGHT, "Hall"),
    fake_device("Front Door", Kind.LOCK, "Hall"),
]


@pytest.fixture
async def hub(start_hub, broker, peer):  # noqa: F811
    hub = await start_hub(env=broker.env, devices=DEVICES)
    await peer.hub_online()
    return hub
