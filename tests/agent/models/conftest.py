import pytest

from tests.agent.models.asking import Asker
from tests.support.model_server import ModelServer


@pytest.fixture
async def server():
    async with ModelServer() as server:
        yield server


@pytest.fixture
async def spare():
    async with ModelServer() as server:
        yield server


@pytest.fixture
async def hub(start_hub):
    """A hub with no source yet."""
    return await start_hub()


@pytest.fixture
def ask(hub):
    return Asker(hub)
