import pytest

from tests.support.homes import SMALL_HOME


@pytest.fixture
async def hub(start_hub):
    return await start_hub(devices=SMALL_HOME)


@pytest.fixture
async def thinking_hub(start_hub, model):
    return await start_hub(devices=SMALL_HOME, env=model.env)
