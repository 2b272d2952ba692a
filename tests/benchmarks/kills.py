"""Kill a hub again and again, and check that it loses nothing acknowledged and no promise.

make bench ARGS="kills [COUNT [SEED]]"

Half the kills come straight after one answer, since a write that only waits in memory is soon
carried to the disk by another. The others come amid many writes, or during the start. Each start
reads everything back, and after each batch of kills the hub lives until it owes nothing.
"""

import asyncio
import contextlib
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import apsw

from tests.benchmarks._forked_hub import ForkedHub
from tests.benchmarks._promises import PROMISES
from tests.memory.looking import check_indexes
from tests.soak.checker import BROKE, LOST, UNKEPT
from tests.soak.client import Client
from tests.soak.house import DECOY
from tests.soak.writes import BUILT_IN_STORES
from tests.support import bridge as zigbee
from tests.support import eventually
from tests.support.broker import Broker
from tests.support.push_service import PushService

BATCH = 25
PATIENCE = 90


class Kills(Client):
    async def run(self, count):
        self._random, self.kills, self.promised = self.random("kills"), Counter(), Counter()
        async with Broker(self.folder / "broker") as broker, PushService(time) as self.push:
            self._bridge = await zigbee.Bridge.on(broker)
            self.hub = ForkedHub(self.folder / "data", broker.env)
            try:
                async with self.open_session(self.hub):
                    await self._set_up()
                    for first in range(0, count, BATCH):
                        await self._batch(min(BATCH, count - first))
                        print(self.report(), end="\n\n", file=sys.stderr)
                await self.hub.stop()
            finally:
                await self.hub.stop(kill=True)
        self._check_files()

    async def _set_up(self):
        self._stores = [store(self) for store in BUILT_IN_STORES]
        self._promises = [promise(self, self._bridge) for promise in PROMISES]
        for promise in self._promises:
            promise.add_devices()
        self._bridge.add(DECOY, zigbee.PLUG, state="OFF")
        await self._bridge.start()
        await self._start()
        for promise in self._promises:
            await promise.add_rules()
        self.push.key = (await self.hub.api("GET", "/alerts/push"))["key"]
        await self.hub.api("POST", "/alerts/push", self.push.subscription)

    async def _batch(self, count):
        self._unused = {promise: list(promise.names) for promise in self._promises}
        for _ in range(count):
            self.checker.during = f"kill {self.kills.total() + 1}"
            self.push.refusal = None if self._random.random() < 0.1 else 503
            kill = self._random.choice((self._after_an_answer, self._amid_writes))
            if self.hub.process.returncode is not None:
                if self._random.random() < 0.1:
                    kill = self._during_the_start
                else:
                    await self._start()
            await kill()
            self.kills[kill.__name__.replace("_", " ").strip()] += 1
        self.push.refusal = None
        await self._start()
        await self._collect()

    async def _start(self):
        async def has_devices():
            answer = await self.ask("GET", f"/search?q={DECOY}")
            found = answer.body.get("devices")
            return found and (await self.ask("GET", f"/devices/{found[0]}")).body["available"]

        began = time.monotonic()
        await self.hub.start()
        self._start_seconds = time.monotonic() - began
        await eventually(has_devices, PATIENCE)
        for store in self._stores:
            assert await store.audit(), f"the {store.name} cannot be read"

    async def _after_an_answer(self):
        promises = [promise for promise in self._promises if self._unused[promise]]
        if promises and self._random.random() < 0.5:
            await self._promise(self._random.choice(promises))
        else:
            await self._random.choice(self._stores).write()
        await self.hub.stop(kill=True)

    async def _amid_writes(self):
        async def write(store):
            if await store.write():
                while await store.step():
                    pass

        promises = [one for one in self._random.sample(self._promises, 3) if self._unused[one]]
        self.checker.acknowledged.clear()
        busy = asyncio.gather(*map(write, self._stores), *map(self._promise, promises))
        await asyncio.wait_for(self.checker.acknowledged.wait(), PATIENCE)
        await asyncio.sleep(self._random.uniform(0, 0.1))
        await self.hub.stop(kill=True)
        await busy

    async def _during_the_start(self):
        await self.hub.spawn()
        await asyncio.sleep(self._random.uniform(0, self._start_seconds))
        await self.hub.stop(kill=True)

    async def _promise(self, promise):
        name = self._unused[promise].pop()
        if (await promise.make(name, self._random.choice((1, 2, 3)))).ok:
            promise.acknowledged.add(name)

    async def _collect(self):
        """Wait for all that is owed, and clear the way for the next batch."""
        hub, unkept = self.hub, []

        async def is_idle():
            await asyncio.sleep(0.25)
            timers, status = await hub.api("GET", "/timers"), await hub.api("GET", "/status")
            shown = str([timers["ringing"], status["notices"]])
            unkept[:] = [n for p in self._promises for n in p.owed() if not p.is_kept(n, shown)]
            if unkept or any(timer["kind"] != "reminder" for timer in timers["timers"]):
                return False
            return not any(rule["waiting"] for rule in (await hub.api("GET", "/rules"))["rules"])

        with contextlib.suppress(AssertionError):
            await eventually(is_idle, PATIENCE)
        for name in unkept:
            self.checker.find(UNKEPT, f"{name} was never carried out")
        for ring in (await hub.api("GET", "/timers"))["ringing"]:
            await hub.api("POST", f"/timers/{ring['id']}/stop")
        for notice in (await hub.api("GET", "/status"))["notices"]:
            if notice.get("id"):
                await hub.api("DELETE", f"/notices/{notice['id']}")
        for promise in self._promises:
            self.promised[promise.name.lower()] += len(promise.owed())
            promise.acknowledged.clear()
        self.push.messages.clear()
        self._bridge.commands.clear()
        self._bridge.peer.messages.clear()

    def _check_files(self):
        with contextlib.closing(apsw.Connection(str(self.hub.data_dir / "hub.db"))) as db:
            check_indexes(db)
        assert not list(self.hub.data_dir.glob("*corrupt*"))
        if "Traceback" in self.hub.log.read_text():
            self.checker.find(BROKE, "there is a traceback in the log")

    def report(self):
        def counted(counts):
            return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())

        found, writes = self.checker.findings, self.checker.counts["writes"]
        lines = [
            f"{self.kills.total():,} kills: {counted(self.kills)}",
            f"Lost: {len(found[LOST])} of {writes:,} acknowledged writes",
            f"Not kept: {len(found[UNKEPT])} of {self.promised.total():,} promises"
            f" ({counted(self.promised)})",
            f"Errors: {len(found[BROKE])}",
        ]
        return "\n".join(lines + [f"  {one}" for some in found.values() for one in some[:10]])


def main():
    count, seed = (*map(int, sys.argv[1:]), *(100, 1)[len(sys.argv) - 1 :])
    with tempfile.TemporaryDirectory() as folder:
        kills = Kills(Path(folder), seed)
        asyncio.run(kills.run(count))
        print(kills.report())
        if any(kills.checker.findings.values()):
            sys.exit(f"The end of the hub's log:\n{kills.hub.log.read_text()[-5000:]}")
