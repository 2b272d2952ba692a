import logging
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.hub import Client, HubProcess, RunningHub
from tests.support.model_server import ModelServer
from tests.support.openapi import check_reply

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every child that a test sends it to.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    # Not by default: many tests poll, so which replies they see depends on timing.
    about = "compare every reply with the OpenAPI description"
    parser.addoption("--check-replies", action="store_true", help=about)


def pytest_configure(config):
    if config.getoption("--check-replies"):
        Client.check_reply = check_reply


@pytest.fixture
async def start_hub(tmp_path, caplog):
    """Start hubs in this process. See `RunningHub` for the options."""
    caplog.set_level(logging.INFO, "homeagent")
    hubs = []

    async def start(data_dir=None, **options):
        hubs.append(hub := RunningHub(data_dir or tmp_path / "data", **options))
        await hub.start()
        return hub

    yield start
    for hub in reversed(hubs):
        await hub.stop()


@pytest.fixture
async def hub_process(tmp_path):
    """Make child hubs, not yet started, that end with the test."""
    hubs = []

    def make(*flags, data_dir=None, **options):
        hubs.append(hub := HubProcess(data_dir or tmp_path / "data", *flags, **options))
        return hub

    yield make
    for hub in hubs:
        await hub.stop(kill=True)


@pytest.fixture
async def model():
    async with ModelServer() as server:
        yield server
