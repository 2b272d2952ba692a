"""Wires history together, and decides when it is written and tidied."""

import asyncio
import contextlib

from homeagent_edge.contracts.history import HISTORY
from homeagent_edge.contracts.scheduler import WALL_CLOCK
from homeagent_edge.sdk import Plugin, Sdk, Setting, StorageError

from .archive import Archive
from .encoding import DAY, milliseconds
from .energy import Energy
from .energy_routes import EnergyRoutes
from .energy_tools import EnergyTools
from .journal import Journal
from .recorder import Recorder
from .routes import HistoryRoutes
from .service import History
from .tools import HistoryTools

DETAIL_DAYS = Setting(
    "detail_days",
    14,
    "Days for which every reading is kept",
    description="Older numbers are kept as each hour's mean, lowest and highest.",
    minimum=1,
    maximum=3650,
)
"""A reading may stay up to 8 days longer."""
KEEP_DAYS = Setting("keep_days", 1825, "Days for which history is kept", minimum=1, maximum=36500)
"""Only days on which the hub ran count, so a wrong clock cannot erase the past."""


class HistoryPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk, store = sdk, sdk.database
        sdk.settings.define(DETAIL_DAYS, KEEP_DAYS)
        journal = self._journal = Journal(store, milliseconds(sdk.clock.time()))
        await journal.load()
        self._archive = Archive(store, journal)
        recorder = self._recorder = Recorder(sdk, journal)
        recorder.catch_up()
        sdk.events.subscribe("*", recorder.hear)
        sdk.own(store.before_flush(self._save))
        history = History(journal, self._archive, recorder)
        sdk.services.provide(HISTORY, history)
        sdk.intents.load(f"{__package__}.intents")
        HistoryRoutes(sdk, history)
        HistoryTools(sdk, history)
        energy = Energy(sdk, history)
        EnergyRoutes(sdk, energy)
        EnergyTools(sdk, energy)
        sdk.spawn(self._tidy_when_due())

    async def stop(self) -> None:
        await asyncio.sleep(0)  # for the last reports to arrive
        self._journal.save(self._recorder.now(), always=bool(self._journal.devices))

    def _save(self) -> None:
        self._recorder.catch_up()
        now = self._recorder.now()
        self._journal.save(now)
        if abs(now - self._journal.sheets[-1].began) >= DAY:
            self._recorder.crowded.set()

    async def _tidy_when_due(self) -> None:
        settings, tidied_on = self._sdk.settings, None
        wall = self._sdk.services.get(WALL_CLOCK)
        while await self._recorder.crowded.wait():
            now = self._recorder.now()
            self._journal.turn_sheet(now)
            self._recorder.crowded.clear()
            with contextlib.suppress(StorageError):  # the store shows a notice; tried again later
                await self._archive.cut()
                if tidied_on != now // DAY:
                    sure = min(now, milliseconds(wall.time_for_expiry()))
                    await self._archive.roll_up(sure - settings.get(DETAIL_DAYS) * DAY)
                    await self._archive.expire(now, settings.get(KEEP_DAYS))
                    tidied_on = now // DAY
