"""The real parts, put together: a hub, its disk and clock, a broker, devices and a model."""

import contextlib

from tests.support import ROOT
from tests.support.broker import Broker
from tests.support.esphome import ROUTE
from tests.support.hub import HubProcess

from . import house, peers, plugins
from .client import Client
from .clock import HubClock
from .disk import small_disk
from .model import Model

SETTINGS = {
    "core.timezone": "UTC",
    "plugin.models.daily_tokens": 0,
    "plugin.models.stall_seconds": 2,
}


class Rig(Client):
    @contextlib.asynccontextmanager
    async def running(self):
        async with contextlib.AsyncExitStack() as stack:
            enter = stack.enter_async_context
            self.disk = stack.enter_context(small_disk(self.folder / "disk"))
            self.clock = HubClock(self.folder / "clock")
            self.broker = await enter(Broker(self.folder / "broker"))
            self.model = await enter(Model(self.random("model")))
            self.zigbee = await house.Zigbee.on(self.broker, self.checker)
            self.speaker = await self.broker.peer("homeagent/reply/#")
            self.dimmer = house.Dimmer(self.folder / "dev", self.checker)
            self.dimmer.plug()
            stack.callback(self.dimmer.unplug)
            self.assistant = await enter(peers.Assistant(self.checker))
            self.board = await peers.Board(self.checker).start()
            stack.callback(self.board.stop)
            self.phone = await enter(peers.Phone())
            env = self.broker.env | self.model.env | self.assistant.env
            self.hub = hub = HubProcess(
                self.folder / "disk/data",
                env=env | {"PYTHONPATH": str(ROOT)},
                command=[*self.disk.enter, *self.clock.command],
            )
            hub.log = self.folder / "hub.log"
            stack.push_async_callback(hub.stop, kill=True)
            await enter(self.open_session(hub))
            await self.zigbee.start()
            await hub.start()
            await self._set_up()
            yield self

    async def _set_up(self):
        hub = self.hub
        for key, value in SETTINGS.items():
            await hub.api("PUT", "/settings", {"key": key, "value": value})
        await hub.api("POST", "/drivers/serial/devices", house.STRIP | {"port": self.dimmer.port})
        await hub.api("POST", ROUTE, self.board.config)
        await hub.api("POST", "/alerts/push", self.phone.subscription)
        self.hooks = {}
        for name in house.PEOPLE:
            person = await hub.api("POST", "/people", {"name": name})
            self.hooks[name] = await hub.api("POST", f"/people/{person['id']}/address")
            await hub.api("POST", self.hooks[name]["home"])
        for name in ("Keypad", peers.LAMP, peers.PUMP):
            await hub.path(name)
        self.paths = {d["name"]: await hub.path(d["name"]) for d in await hub.devices()}
        self.ids = {device["name"]: device["id"] for device in await hub.devices()}
        for rule in house.rules():
            await hub.api("POST", "/rules", rule)
        self.waiting_rule = (await hub.api("POST", "/rules", house.WAITING_RULE))["id"]
        await plugins.install(hub, self.folder)
