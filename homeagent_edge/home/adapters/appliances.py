"""Tells from a plug's or a meter's power whether its appliance is `running`."""

import asyncio
import re

from msgspec import structs

from homeagent_edge.sdk import DeviceInfo, Kind, Property, State

from .base import Adapter, Context

START_WATTS = 15
SURE_WATTS = 30
"""Between the two, a display or a door light may have come on, so it must last."""
START_SECONDS = 60
STANDBY_WATTS = 10
QUIET_SECONDS = 300
"""How long the power must stay at standby for a run to be over."""
_OWN_QUIET_SECONDS = (
    (re.compile("dish|geschirr|vaisselle|vaatwas", re.I), 1200),  # they dry with the heater off
    (re.compile("wash|wasch|wasmach|laundry|linge", re.I), 600),
    (re.compile("kettle|toaster|microwave", re.I), 30),
)
_RUNNING = Property("running", "boolean")


class _Appliance(Adapter):
    """Live reports start and end a run. A replay only stands in for what is not known."""

    def __init__(self, info: DeviceInfo, context: Context) -> None:
        self.info = structs.replace(info, properties=(*info.properties, _RUNNING))
        self._context = context
        state = context.state()
        running, watts = state.get("running"), state.get("power")
        self._running = running if isinstance(running, bool) else None
        self._in_a_run = self._running if context.before else False
        """Kept while `running` is unknown. None until it has been read from the last start."""
        self._watts = watts if isinstance(watts, int | float) else None
        self._switched_off = state.get("on") is False
        self._heard = self._running is not None
        """Whether a live report has told of standby, since power was last higher or unknown."""
        self._wait: asyncio.Task[None] | None = None
        self._overdue = False
        """The quiet time ran out, but the device could not vouch for it."""
        if self._running is not None:
            self._judge(live=False)

    def report(self, state: State, live: bool) -> State:
        if "on" in state:
            self._switched_off = state["on"] is False
        if "power" in state:
            watts = state["power"]
            self._watts = watts if isinstance(watts, int | float) else None
            self._heard = self._heard or live
        elif "on" not in state:
            return state
        before = self._running
        self._judge(live=live)
        return state if self._running is before else {**state, "running": self._running}

    def close(self) -> None:
        self._stop_waiting()

    def _judge(self, *, live: bool) -> None:
        watts = self._watts
        if watts is None:
            self._settle(None)
        elif self._running is False:
            if watts < START_WATTS:
                self._stop_waiting()
            elif live and watts >= SURE_WATTS:
                self._settle(True)
            elif live and not self._wait:
                self._wait = self._context.sdk.spawn(self._start())
        elif watts >= (STANDBY_WATTS if self._in_a_run else START_WATTS):
            self._settle(True)
        elif self._in_a_run is False or (live and (self._switched_off or self._overdue)):
            self._settle(False)
        elif not (self._wait or self._overdue):
            self._wait = self._context.sdk.spawn(self._finish())

    def _settle(self, running: bool | None) -> None:
        self._stop_waiting()
        self._running, self._overdue, self._heard = running, False, False
        if running is not None and running is not self._in_a_run:
            self._in_a_run = running
            sql = "DELETE FROM home_running WHERE device = ?"
            sql = "INSERT OR IGNORE INTO home_running VALUES (?)" if running else sql
            self._context.sdk.database.defer(sql, (self._context.device_id,))

    def _stop_waiting(self) -> None:
        if self._wait:
            self._wait.cancel()
            self._wait = None

    def _conclude(self, running: bool | None) -> None:
        self._wait = None
        self._settle(running)
        self._context.report({"running": running})

    async def _start(self) -> None:
        await self._context.sdk.clock.sleep(START_SECONDS)
        device = self._context.sdk.devices.get(self._context.device_id)
        self._conclude(True if device and device.available else None)

    async def _finish(self) -> None:
        sdk, device_id = self._context.sdk, self._context.device_id
        if self._in_a_run is None:
            sql = "SELECT 1 FROM home_running WHERE device = ?"
            self._in_a_run = bool(await sdk.database.query(sql, (device_id,)))
            if not self._in_a_run:
                self._conclude(False)
                return
        device = sdk.devices.get(device_id)
        name = " ".join((device.name, *device.aliases)) if device else ""
        own = (seconds for pattern, seconds in _OWN_QUIET_SECONDS if pattern.search(name))
        await sdk.clock.sleep(next(own, QUIET_SECONDS))
        device = sdk.devices.get(device_id)
        sure = bool(self._heard and device and device.available)
        self._conclude(False if sure else None)
        self._overdue = not sure


def adapt(info: DeviceInfo, context: Context) -> Adapter | None:
    if info.kind not in (Kind.SWITCH, Kind.SENSOR) or info.members:
        return None
    has = {item.name: item for item in info.properties}
    power = has.get("power")
    if power and power.unit == "W" and not power.settable and "running" not in has:
        return _Appliance(info, context)
    return None
