import pytest

from tests.support.esphome import StandIn


@pytest.fixture
async def stand_in():
    devices = []

    async def start(*arguments, **options):
        devices.append(await StandIn(*arguments, **options).start())
        return devices[-1]

    yield start
    for device in devices:
        device.stop()


@pytest.fixture
async def hub(stand_in, start_hub):
    return await start_hub()
