import pytest

from device_drivers.home_assistant import driver
from tests.device_drivers.home_assistant.steps import connected
from tests.support.home_assistant import HomeAssistant


@pytest.fixture
async def ha(monkeypatch):
    monkeypatch.setattr(driver, "GATHER_SECONDS", 0.01)
    monkeypatch.setattr(driver, "FIRST_RETRY_SECONDS", 0.02)
    async with HomeAssistant() as ha:
        ha.area("Hall", "Ground floor", ["Lobby"])
        ha.device("Hall Light", "Hall")
        ha.add("light.hall_light", "off", "Hall Light", supported_color_modes=["brightness"])
        yield ha


@pytest.fixture
def bridged(ha, start_hub):
    """Start a hub that is connected to `ha`."""

    async def start(env=None, **options):
        hub = await start_hub(env=ha.env | (env or {}), **options)
        await connected(hub)
        return hub

    return start
