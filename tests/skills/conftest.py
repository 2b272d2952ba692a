import logging

import pytest

from tests.skills.household import Household


@pytest.fixture
async def household(tmp_path, caplog):
    hubs = []

    async def start(**options):
        hubs.append(hub := Household(tmp_path / "data", **options))
        await hub.start()
        await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "Europe/Berlin"})
        return hub

    yield start
    for hub in hubs:
        await hub.stop()
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR] == []


@pytest.fixture
async def hub(household):
    return await household()
