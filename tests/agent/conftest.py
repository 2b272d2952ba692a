import asyncio

import pytest

from tests.support.homes import SMALL_HOME


@pytest.fixture
async def hub(start_hub, model):
    return await start_hub(devices=SMALL_HOME, env=model.env)


class Stall:
    """A step for the model's script that answers only once released."""

    def __init__(self, step="At last."):
        self.step = step
        self.reached, self.release = asyncio.Event(), asyncio.Event()

    async def __call__(self, request):
        self.reached.set()
        await self.release.wait()
        return self.step


@pytest.fixture
def stall():
    return Stall
