"""The real parts, put together: a hub, its disk and clock, a broker, devices and a model."""

import contextlib
import random
from dataclasses import dataclass

import aiohttp

from tests.support import ROOT, eventually
from tests.support.broker import Broker
from tests.support.hub import KEY, HubProcess

from . import house, plugins
from .clock import HubClock
from .disk import small_disk
from .ledger import BROKE, Ledger
from .model import Model

ANSWER_SECONDS = 60
SETTINGS = {
    "core.timezone": "UTC",
    "plugin.models.daily_tokens": 0,
    "plugin.models.stall_seconds": 2,
}


@dataclass
class Answer:
    status: int | None
    """None if no answer came, so that the request may or may not have been carried out."""
    body: dict

    @property
    def ok(self):
        return None if self.status is None else self.status < 300


class Rig:
    def __init__(self, folder, seed):
        self.folder, self.seed = folder, seed
        self.ledger = Ledger()

    def random(self, purpose):
        """One for each purpose, so that timing does not change what any of them draws."""
        return random.Random(f"{self.seed}/{purpose}")

    @contextlib.asynccontextmanager
    async def running(self):
        async with contextlib.AsyncExitStack() as stack:
            enter = stack.enter_async_context
            self.disk = stack.enter_context(small_disk(self.folder / "disk"))
            self.clock = HubClock(self.folder / "clock")
            self.broker = await enter(Broker(self.folder / "broker"))
            self.model = await enter(Model(self.random("model")))
            self.zigbee = await house.Zigbee.on(self.broker, self.ledger)
            self.speaker = await self.broker.peer("homeagent/reply/#")
            self.dimmer = house.Dimmer(self.folder / "dev", self.ledger)
            self.dimmer.plug()
            stack.callback(self.dimmer.unplug)
            self.hub = hub = HubProcess(
                self.folder / "disk/data",
                env=self.broker.env | self.model.env | {"PYTHONPATH": str(ROOT)},
                command=[*self.disk.enter, *self.clock.command],
            )
            hub.log = self.folder / "hub.log"
            stack.push_async_callback(hub.stop, kill=True)
            headers = {"Authorization": f"Bearer {KEY}"}
            self.session = await enter(aiohttp.ClientSession(hub.url, headers=headers))
            await self.zigbee.start()
            await hub.start()
            await self._furnish()
            yield self

    async def _furnish(self):
        hub = self.hub
        for key, value in SETTINGS.items():
            await hub.api("PUT", "/settings", {"key": key, "value": value})
        await hub.api("POST", "/drivers/serial/devices", house.STRIP | {"port": self.dimmer.port})
        await eventually(lambda: hub.device("Keypad"))
        self.paths = {d["name"]: await hub.path(d["name"]) for d in await hub.devices()}
        self.ids = {device["name"]: device["id"] for device in await hub.devices()}
        for rule in house.rules():
            await hub.api("POST", "/rules", rule)
        await plugins.install(hub, self.folder)

    async def ask(self, method, path, body=None):
        """A request that may meet a hub that is down."""
        timeout = aiohttp.ClientTimeout(ANSWER_SECONDS)
        url = path if path.startswith("/v1") else f"/api/v1{path}"
        try:
            async with self.session.request(method, url, json=body, timeout=timeout) as response:
                answer = Answer(response.status, await response.json())
        except TimeoutError:
            self.ledger.find(BROKE, f"{method} {path} got no answer in {ANSWER_SECONDS} s")
            return Answer(None, {})
        except aiohttp.ClientError:
            return Answer(None, {})
        self.ledger.counts["requests"] += 1
        if answer.status == 500 and not path.startswith("/tools/"):  # a plugin's own error
            self.ledger.find(BROKE, f"{method} {path} gave 500: {answer.body}")
        return answer

    async def tool(self, tool, /, **arguments):
        return await self.ask("POST", f"/tools/{tool}", {"arguments": arguments})
