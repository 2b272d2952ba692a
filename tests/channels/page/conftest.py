"""One Chromium serves all the tests here, so they and their fixtures share one event loop."""

import logging
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
import pytest_asyncio

from tests.support.browser import chromium, open_page, page_fixture
from tests.support.hub import KEY, RunningHub
from tests.support.model_server import ModelServer


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent and pytest_asyncio.is_async_test(item):
            item.add_marker(pytest.mark.asyncio(loop_scope="session"), append=False)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    async with chromium() as browser:
        yield browser


@page_fixture
async def stack():
    """What is entered here is left when the test ends, the latest first."""
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def start_hub(stack, tmp_path, caplog):
    caplog.set_level(logging.INFO, "homeagent")

    async def start(data_dir=None, **options):
        hub = RunningHub(data_dir or tmp_path / "data", **options)
        stack.push_async_callback(hub.stop)
        await hub.start()
        return hub

    return start


@pytest.fixture
def visit(stack, browser):
    """Open a hub's page at a route: by default on a phone, as its owner."""

    async def visit(hub, route="", *, key=KEY, **options):
        url = f"{hub.url}/#/{route}"
        return await stack.enter_async_context(open_page(browser, url, key=key, **options))

    return visit


@page_fixture
async def model(stack):
    return await stack.enter_async_context(ModelServer())


@page_fixture
async def demo(start_hub):
    return await start_hub(demo=True)


@page_fixture
async def page(demo, visit):
    return await visit(demo)
