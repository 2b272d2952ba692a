"""The order of the faults: restarts first, then one long life of the hub, then a last kill."""

import asyncio
import logging
import re
import time
import traceback
from collections import Counter

from .browsers import OpenPage
from .checker import BROKE, STUCK
from .faults import Faults
from .flood import Floods
from .resources import Resources
from .rig import Rig
from .traffic import Traffic

ROUND = [
    "broker_restart",
    "model_stall",
    "model_garbage",
    "full_disk",
    "clock_jumps",
    "plugin_crash",
    "serial_unplugged",
    "flood_and_frozen_page",
    "peers_restart",
    "push_service_down",
    "presence_flaps",
]
KILLS = ["kill", "kill_in_mid_wait", "kill_on_full_disk", "kill_with_clock_behind"]
"""A clean restart follows these, since a fifth crash in a row would bring on safe mode."""
KILLING_SHARE = 0.15
_LOG = logging.getLogger(__package__)


class Soak:
    """With no `minutes`, it is the short form: each fault once, and none held for long."""

    def __init__(self, folder, seed, minutes=0):
        self.rig, self.minutes = Rig(folder, seed), minutes
        self.checker, self.resources, self.floods = self.rig.checker, Resources(), Floods()
        self.done, self.slowest_recovery = Counter(), 0
        self._random = self.rig.random("order")

    async def run(self):
        async with self.rig.running():
            try:
                await self._run()
            except* Exception as errors:  # what has been found so far is still worth telling
                traceback.print_exception(errors)
                self.checker.find(BROKE, f"the run broke off: {errors.exceptions[0]!r}")
        self.seconds = self._elapsed()
        self._read_log()

    async def _run(self):
        self._traffic, page = Traffic(self.rig), OpenPage(self.rig)
        self._faults = Faults(self.rig, self._traffic, page, self.floods, brief=not self.minutes)
        async with asyncio.TaskGroup() as group:
            background = [group.create_task(part.run()) for part in (self._traffic, page)]
            await self._recover()
            for name in self._plan():
                await self._inject(name)
                if self.checker.findings[STUCK]:
                    break
            for task in background:
                task.cancel()

    def _plan(self):
        seconds = self.minutes * 60
        while self._elapsed() < seconds * KILLING_SHARE:
            yield from [*self._shuffled(KILLS), "restart"]
        took = 0
        while not took or self._elapsed() + took < seconds:
            began = self._elapsed()
            self.resources.rounds.append([])
            yield from self._shuffled(ROUND)
            took = self._elapsed() - began
        yield "kill_in_mid_wait"

    async def _inject(self, name):
        self.checker.during = name.replace("_", " ")
        await getattr(self._faults, name)()
        await self._recover()
        self.done[name] += 1
        held = ""
        if name in ROUND:
            await self.resources.read(self.rig)
            held = self.resources.rounds[-1][-1]
        _LOG.info("%5.0f s  %s %s", self._elapsed(), self.checker.during, held)

    async def _recover(self):
        began = self._elapsed()
        await self._traffic.recover()
        self.slowest_recovery = max(self.slowest_recovery, self._elapsed() - began)
        plugins = (await self.rig.hub.api("GET", "/v1/plugins"))["plugins"]
        if off := {each["name"]: each["reason"] for each in plugins if not each["enabled"]}:
            self.checker.find(STUCK, f"plugins are off: {off}")

    def _read_log(self):
        self.checker.during = "in the log"
        text = self.rig.hub.log.read_text(errors="replace")
        headings = re.findall(r"^(?:[\d-]+ [\d:]+ )?(.*)\nTraceback \(most", text, re.MULTILINE)
        for heading, count in Counter(filter(None, headings)).items():
            self.checker.find(BROKE, f"{count} tracebacks after: {heading}")

    def _elapsed(self):
        return time.monotonic() - self.checker.began

    def _shuffled(self, names):
        return self._random.sample(names, len(names))
