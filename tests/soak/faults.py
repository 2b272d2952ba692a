"""The faults. Each checks that it has had an effect, and puts things right before it returns."""

import asyncio
import contextlib
import signal
import time

from tests.support import eventually

from . import model, peers, plugins, resources
from .browsers import frozen_page
from .checker import BROKE, LOST
from .commands import within
from .flood import flood
from .house import DECOY

PATIENCE = 60


class Faults:
    def __init__(self, rig, traffic, page, floods, *, brief):
        self._rig, self._traffic, self._page, self._brief = rig, traffic, page, brief
        self._checker, self._random = rig.checker, rig.random("faults")
        self._floods = floods

    async def kill(self):
        async with self._hub_down():
            await self._hold(3)

    async def kill_in_mid_wait(self):
        """With an alert in the queue too."""
        household, phone = self._traffic.household, self._rig.phone
        await self._refuse_an_alert()
        household.waiting.clear()
        await asyncio.wait_for(household.waiting.wait(), PATIENCE)
        async with self._hub_down():
            await self._hold(4)
            phone.refusal = None

    async def restart(self):
        async with self._hub_down(kill=False):
            await self._hold(2)

    async def kill_on_full_disk(self):
        async with self._disk_full():
            async with self._hub_down(after_write=False):
                await self._hold(2)
            await self._hold(5)

    async def kill_with_clock_behind(self):
        """As a Pi with no clock battery starts, until the network sets it right."""
        clock, behind = self._rig.clock, self._random.uniform(600, 86400)
        async with self._hub_down():
            clock.set(clock.time() - behind)
        await self._hold(8)
        clock.set(clock.time() + behind)

    async def broker_restart(self):
        rig, hub = self._rig, self._rig.hub.process

        async def connected():
            return (await rig.hub.api("GET", "/status"))["mqtt"]["connected"]

        rig.zigbee.online = False
        await rig.broker.stop()
        rig.zigbee.states["Attic Motion"]["occupancy"] = True
        await self._seen_to_fail("typed")
        await self._hold(5)
        if self._random.random() < 0.5:  # the hub is back first, and hears the bridge's replay
            await rig.broker.start()
            await eventually(connected, PATIENCE)
            await asyncio.sleep(0.5)
            await rig.zigbee.start()
        else:  # the bridge is, and the hub finds what it retained
            hub.send_signal(signal.SIGSTOP)
            await rig.broker.start()
            await rig.zigbee.start()
            hub.send_signal(signal.SIGCONT)
        await self._calm_attic()

    async def peers_restart(self):
        """Home Assistant and the ESPHome board, as when their power comes back."""
        assistant, board = self._rig.assistant, self._rig.board
        await assistant.stop()
        board.stop(goodbye=self._random.random() < 0.5)
        await asyncio.gather(self._seen_to_fail("assistant"), self._seen_to_fail("board"))
        assistant.motion(True)
        board.motion(True)
        await self._hold(5)
        assistant.config["state"] = "STARTING"
        await assistant.start()
        await board.start()
        await self._hold(3)
        assistant.config["state"] = "RUNNING"
        for peer, sensor in ((assistant, peers.HA_MOTION), (board, peers.BOARD_MOTION)):
            await self._sees_motion(sensor)
            peer.motion(False)

    async def push_service_down(self):
        await self._refuse_an_alert()
        await self._hold(8)
        self._rig.phone.refusal = None

    async def presence_flaps(self):
        await self._traffic.household.flap(5 if self._brief else 20)

    async def model_stall(self):
        await self._trouble_model(model.stalls)

    async def model_garbage(self):
        await self._trouble_model(model.garbage)

    async def full_disk(self):
        async with self._disk_full():
            await self._hold(8)

    async def clock_jumps(self):
        """Over one rule's time and up to another's; then back, so that its time comes again."""
        rig, clock = self._rig, self._rig.clock
        due = (clock.time() + self._random.uniform(2, 20) * 3600) // 60 * 60
        made = []
        for moment, lamp in ((due - 3600, DECOY), (due, "Bedroom Lamp")):
            when = {"at": time.strftime("%H:%M", time.gmtime(moment))}
            rule = {"when": when, "then": [{"device": lamp, "set": {"on": True}}]}
            made.append(await rig.hub.api("POST", "/rules", rule))
        permit = self._checker.permit("Bedroom Lamp", "ON", after=1, within=PATIENCE)
        clock.set(due - 1)
        if not await within(PATIENCE, lambda: permit.arrived):
            self._checker.find(LOST, "a rule did not run at its time")
        clock.set(due - 3)
        await asyncio.sleep(4)
        for rule in made:
            await rig.hub.api("DELETE", f"/rules/{rule['id']}")
        clock.set(time.time() + self._random.uniform(-3, 3) * 86400)

    async def plugin_crash(self):
        async def state(name):
            listed = (await self._rig.hub.api("GET", "/v1/plugins"))["plugins"]
            return next(plugin for plugin in listed if plugin["name"] == name)

        for name, endings in plugins.ENDINGS.items():
            how = endings[0] if self._brief else self._random.choice(endings)
            answer = await self._rig.tool(f"{name}_end", how=how)
            assert not answer.ok, f"{name} outlived {how}"
            await asyncio.sleep(0.5)
            if "after 300 s" in ((await state(name))["reason"] or ""):  # as its owner would
                await self._rig.hub.api("POST", "/plugins/reload")

    async def serial_unplugged(self):
        self._rig.dimmer.unplug()
        await self._seen_to_fail("serial")
        await self._hold(5)
        self._rig.dimmer.plug(f"ttyACM{self._random.randrange(4)}")

    async def flood_and_frozen_page(self):
        """Together, since it takes a flood to fill what lies between the hub and a page."""
        seconds = 3 if self._brief else 20
        async with frozen_page(self._rig.hub.port):
            await flood(self._rig, self._traffic.commands, self._page, self._floods, seconds)
            await self._hold(20)  # at times past the hub's 30 s, so that either side may hang up

    async def _hold(self, most):
        await asyncio.sleep(0 if self._brief else self._random.uniform(0, most))

    async def _seen_to_fail(self, command):
        began = time.monotonic()
        await eventually(lambda: self._traffic.failed[command] > began, PATIENCE)

    async def _trouble_model(self, trouble):
        server = self._rig.model
        server.trouble, before = trouble, server.troubled
        await eventually(lambda: server.troubled > before, PATIENCE)
        await self._hold(10)
        server.trouble = None

    async def _refuse_an_alert(self):
        phone = self._rig.phone
        phone.refusal, asked = self._random.choice((429, 500, 503)), len(phone.asked)
        await eventually(lambda: len(phone.asked) > asked, PATIENCE)

    async def _sees_motion(self, name):
        """Until the hub has taken in the motion that it must not act on."""

        async def seen():
            sensor = (await self._rig.ask("GET", self._rig.paths[name])).body
            return sensor.get("state", {}).get("occupancy")

        await eventually(seen, PATIENCE)

    async def _calm_attic(self):
        await self._sees_motion("Attic Motion")
        self._rig.zigbee.report("Attic Motion", occupancy=False)

    @contextlib.asynccontextmanager
    async def _hub_down(self, *, kill=True, after_write=True):
        rig, checker = self._rig, self._checker
        processes = resources.family(rig.hub.process.pid)
        if after_write:  # at once, since a write that only waits in memory is soon carried along
            checker.acknowledged.clear()
            await asyncio.wait_for(checker.acknowledged.wait(), PATIENCE)
        await asyncio.wait_for(rig.hub.stop(kill=kill), PATIENCE)
        if not kill and rig.hub.process.returncode:
            checker.find(BROKE, f"asked to stop, it left with status {rig.hub.process.returncode}")
        if not await within(PATIENCE, lambda: not any(map(resources.alive, processes))):
            checker.find(BROKE, "a child process outlived the hub")
        rig.zigbee.report("Attic Motion", occupancy=True)
        rig.zigbee.peer.publish("homeagent/input/attic", f"turn on the {DECOY}", retain=True)
        await rig.zigbee.peer.flush()
        yield
        await rig.hub.start()
        await self._calm_attic()

    @contextlib.asynccontextmanager
    async def _disk_full(self):
        """The database has room of its own to use up before it notices."""
        rig = self._rig

        async def refused():
            rig.disk.fill(rig.hub.process.pid)
            padding = {"id": "padding", "content": self._random.randbytes(20_000).hex(" ", 4)}
            return (await rig.ask("POST", "/documents", {"documents": [padding]})).status == 507

        await eventually(refused, PATIENCE)
        await asyncio.sleep(2)  # for each kind of write to meet it
        yield
        rig.disk.free(rig.hub.process.pid)
