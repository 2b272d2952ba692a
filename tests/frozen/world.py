"""What stands around a sample's hub, both when it is made and when it is opened."""

import contextlib
import os
import socket
import tty
from pathlib import Path

import pytest
from aiohttp import web

from device_drivers.gpio import backends
from device_drivers.serial import ports
from homeagent_edge.sdk.testing import FakeClock
from tests.device_drivers.gpio.wiring import Board
from tests.support import ROOT, eventually
from tests.support.broker import Broker
from tests.support.esphome import KEY as ESPHOME_KEY
from tests.support.esphome import StandIn
from tests.support.home_assistant import HomeAssistant
from tests.support.hub import RunningHub
from tests.support.model_server import ModelServer
from tests.support.push_service import PushService
from tests.upkeep.helper import Card

HERE = Path(__file__).parent

# The samples hold all of these, so none may change.
PASSWORD, PIN, PASSPHRASE = "sample password", "246810", "sample passphrase, née 100%"
MODEL_KEY, PLUGIN_SECRET, MCP_SECRET = "sample-model-key", "sample-token", "sample-mcp-secret"
MODEL_PORT, HTTPS_PORT, ASSISTANT_PORT, ESPHOME_PORT, PUSH_PORT = 9873, 9874, 9883, 9884, 9885
NETWORK_KEY = "advanced: {network_key: [1, 2, 3]}"


def migration_files():
    packages = (ROOT / "homeagent_edge", ROOT / "device_drivers")
    return sorted(file for package in packages for file in package.rglob("migrations/*.sql"))


class World(contextlib.AsyncExitStack):
    """A broker, a card's root helper, a model, the hub's peers, pins and a serial board."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    async def __aenter__(self):
        patch, self.pins = self.enter_context(pytest.MonkeyPatch.context()), Board()
        self.board, terminal = os.openpty()
        self.callback(os.close, self.board)
        self.callback(os.close, terminal)
        tty.setraw(terminal)
        patch.setattr(backends, "open_pins", lambda sdk: ("mock", self.pins))
        patch.setattr(ports, "locate", lambda sdk, port: os.ttyname(terminal))
        patch.setattr(socket, "gethostname", lambda: "homeagent")
        self.model = await self.enter_async_context(ModelServer())
        # One world at a time has the ports that the samples name.
        listener = await eventually(self._model_port, 100)
        await web.SockSite(self.model._runner, listener).start()
        await self._start_peers()
        self.broker = await self.enter_async_context(Broker(self.folder / "broker"))
        self.card = await self.enter_async_context(Card(self.folder / "card"))
        return self

    async def _start_peers(self):
        """The push service starts out down, so that what waits for it goes on waiting."""
        self.assistant = await self.enter_async_context(HomeAssistant(ASSISTANT_PORT))
        self.esphome = StandIn(key=ESPHOME_KEY)
        self.esphome.port = ESPHOME_PORT
        self.callback((await self.esphome.start()).stop)
        self.phone = await self.enter_async_context(PushService(None, PUSH_PORT))
        self.phone.refusal = 503

    def _model_port(self):
        with contextlib.suppress(OSError):
            return socket.create_server(("127.0.0.1", MODEL_PORT))

    async def hub(self, data, moment, **env):
        """Its clock starts at `moment`, whatever the date is."""
        env = self.broker.env | self.card.env | env
        hub = RunningHub(data, env=env, clock=FakeClock(moment))
        self.phone.clock = hub.clock
        self.push_async_callback(hub.stop)
        await hub.start()
        return hub
