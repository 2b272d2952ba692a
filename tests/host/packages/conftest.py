import pytest

from tests.support.packages import FileServer


@pytest.fixture
async def server():
    async with FileServer() as server:
        yield server


@pytest.fixture
async def hub(start_hub):
    return await start_hub()
