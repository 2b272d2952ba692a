"""Lowers the music in a room while the hub speaks or rings there, and brings it back.

The state goes on showing the volume that people chose. So "louder", scenes, rules and undo never
see the lowered one.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from homeagent_edge.contracts.scope import contain
from homeagent_edge.sdk import Device, Event, HubError, Kind, Origin, Sdk, State, StorageError, Undo

from .commands import CONFIRM_SECONDS
from .confirmation import AFTERMATH_SECONDS, ReportTracker
from .driver_link import Link
from .registry import Record, Registry

SHARE = 0.3
MIN_VOLUME = 10
"""Quieter music is left alone."""
ROUNDING = 5
"""A player with coarse steps may land this far from what it was told."""
LINGER_SECONDS = 0.5
RING_SECONDS = 30
RETRY_SECONDS = 1
MAX_RESTORE_SECONDS = 3600
"""Later than this, louder music would be a surprise."""
DUCKS_ITSELF = "voice_satellite"
"""The device class of a player whose volume is also that of the hub's voice."""
_KEY = "ducked/"


class _Stored(Struct, frozen=True):
    chosen: float
    lowered: float
    at: float


@dataclass(eq=False)
class _Ducked:
    stored: _Stored
    area: str | None = None
    reached: float | None = None
    """The lowered volume, once the player has reported it."""
    owed: bool = False
    """There is reason to think that it is low now."""
    restoring: bool = False
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class Ducker:
    """It stands between the drivers and the listener to their reports."""

    def __init__(
        self, sdk: Sdk, registry: Registry, links: Mapping[str, Link], listener: ReportTracker
    ) -> None:
        self._sdk, self._registry, self._links, self._listener = sdk, registry, links, listener
        self._holds: Counter[str | None] = Counter()
        self._ducked: dict[str, _Ducked] = {}
        self._rings: dict[str, Undo] = {}

    async def open(self) -> None:
        for key, stored in (await self._sdk.storage.items(_Stored, _KEY)).items():
            ducked = self._ducked[key.removeprefix(_KEY)] = _Ducked(stored, restoring=True)
            until = stored.at + MAX_RESTORE_SECONDS
            self._sdk.spawn(self._bring_back(key.removeprefix(_KEY), ducked, until))
        self._sdk.events.subscribe("timer_rang", self._on_ring)
        self._sdk.events.subscribe("timer_stopped", self._on_ring_stopped)

    def lower_music(self, area: str | None) -> Undo:
        if not area:
            return lambda: None
        self._holds[area] += 1
        for device in self._registry.devices():
            here = device.area == area and device.id not in self._ducked
            if here and (volume := _loud_volume(device)):
                stored = _Stored(volume, round(volume * SHARE), self._sdk.clock.time())
                self._ducked[device.id] = ducked = _Ducked(stored, area)
                self._sdk.spawn(self._duck(device.id, ducked))

        async def release() -> None:
            await self._sdk.clock.sleep(LINGER_SECONDS)  # the next sentence may follow at once
            self._holds -= Counter([area])
            for ducked in self._ducked.values():
                ducked.changed.set()

        def undo() -> None:
            self._sdk.spawn(release())

        return undo

    def sending(self, record: Record, changes: State) -> State:
        if not (ducked := self._ducked.get(record.device.id)):
            return changes
        sets_volume = bool(changes.keys() & {"volume", "muted"})
        if sets_volume:
            self._forget(record.device.id)
        # A muted player remembers its last volume, and one that has stopped may take no new one.
        if sets_volume or False in (changes.get("playing"), changes.get("on")):
            return {"volume": round(ducked.stored.chosen), **changes}
        return changes

    def reported(
        self, record: Record, state: State, live: bool, cause: Origin | None = None
    ) -> None:
        ducked, volume = self._ducked.get(record.device.id), state.get("volume")
        if ducked and isinstance(volume, int | float):
            chosen, lowered = ducked.stored.chosen, ducked.stored.lowered
            if ducked.reached is None and abs(volume - lowered) <= ROUNDING:
                ducked.reached = volume
            if volume == ducked.reached:
                state, ducked.owed = {**state, "volume": chosen}, True
            elif volume != chosen or ducked.reached is not None or ducked.restoring:
                self._forget(record.device.id)  # it is back, or someone has chosen another
        self._listener.reported(record, state, live, cause)

    def failed(self, record: Record, reason: str) -> None:
        self._listener.failed(record, reason)

    def _forget(self, device_id: str) -> None:
        if ducked := self._ducked.pop(device_id, None):
            ducked.changed.set()

    async def _duck(self, device_id: str, ducked: _Ducked) -> None:
        try:  # stored first, so that a power cut cannot leave it low
            await self._sdk.storage.set(_KEY + device_id, ducked.stored)
        except StorageError:
            self._forget(device_id)
        if self._ducked.get(device_id) is ducked:
            ducked.owed = True
            await self._send(device_id, ducked.stored.lowered)
        while self._ducked.get(device_id) is ducked and self._holds[ducked.area]:
            ducked.changed.clear()
            await ducked.changed.wait()
        patience = AFTERMATH_SECONDS if ducked.reached is None else MAX_RESTORE_SECONDS
        await self._bring_back(device_id, ducked, self._sdk.clock.time() + patience)

    async def _bring_back(self, device_id: str, ducked: _Ducked, until: float) -> None:
        """It is told once, and again only if it then reports that it is still low."""
        clock, stored = self._sdk.clock, ducked.stored
        ducked.restoring = True
        while self._ducked.get(device_id) is ducked:
            if clock.time() > until:
                self._forget(device_id)
                if (record := self._registry.records.get(device_id)) and ducked.reached is not None:
                    self._listener.reported(record, {"volume": ducked.reached}, False)
                break
            if ducked.owed:
                ducked.owed = False
                await self._send(device_id, stored.chosen)
            await clock.sleep(RETRY_SECONDS)
        if device_id not in self._ducked:
            with contextlib.suppress(StorageError):
                await self._sdk.storage.delete(_KEY + device_id)

    async def _send(self, device_id: str, volume: float) -> None:
        if (record := self._registry.records.get(device_id)) and record.device.available:
            driver = self._links[record.device.driver].driver
            try:
                async with self._sdk.clock.timeout(CONFIRM_SECONDS):
                    await contain(driver.send(record.info.key, {"volume": round(volume)}))
            except Exception as error:
                expected = isinstance(error, HubError | TimeoutError)
                self._sdk.log.warning(
                    "%s did not take a volume: %s", record.device.name, error, exc_info=not expected
                )

    def _on_ring(self, event: Event) -> None:
        timer = event.payload

        async def give_up() -> None:
            await self._sdk.clock.sleep(RING_SECONDS)
            self._on_ring_stopped(event)

        if timer["kind"] == "timer" and not timer["missed"] and timer["id"] not in self._rings:
            self._rings[timer["id"]] = self.lower_music(timer["area"])
            self._sdk.spawn(give_up())

    def _on_ring_stopped(self, event: Event) -> None:
        if release := self._rings.pop(event.payload["id"], None):
            release()


def _loud_volume(device: Device) -> float | None:
    """Only for a player that says what its volume is, or it could not be brought back."""
    state, volume = device.state, device.state.get("volume")
    if device.kind != Kind.MEDIA_PLAYER or not state.get("playing") or state.get("muted"):
        return None
    if device.guarded or device.members or device.device_class == DUCKS_ITSELF:
        return None
    known = device.available and device.can_set("volume") and device.properties["volume"].reported
    return volume if known and isinstance(volume, int | float) and volume >= MIN_VOLUME else None
