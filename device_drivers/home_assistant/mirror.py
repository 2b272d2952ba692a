"""Keeps the hub's devices in step with Home Assistant's entities, for one connection."""

import asyncio
import sys
from collections.abc import Callable

from msgspec import Raw

from homeagent_edge.sdk import Clock, DriverLink, Kind

from . import registries
from .connection import Connection, decode
from .domains import is_followed
from .entity import Entity
from .grouping import Choice, Entry, Grouping
from .states import DESCRIBING, UNAVAILABLE, UNKNOWN, Difference, EntityState, Given, Update

MAX_ENTITIES = 20_000
REPLAY_SECONDS = 60
"""A first value that comes this soon after a start is taken to be a stored one."""
_OPTIONAL = frozenset(("current_humidity", "battery_level"))
"""Attributes that give an entity a property by being there."""


class Mirror:
    def __init__(self, connection: Connection, link: DriverLink, clock: Clock) -> None:
        self.connection, self._link, self._clock = connection, link, clock
        self.registries = registries.Registries()
        self.entries: dict[str, Entry] = {}
        self.stale = asyncio.Event()
        """Set when the registries must be read again."""
        self._states: dict[str, EntityState] = {}
        self._grouping: Grouping | None = None
        """None while it is being worked out."""
        self._homes: dict[str, tuple[Entry, Entity]] = {}
        """By entity id."""

    async def subscribe(self) -> None:
        """All the states come before the answer to any later request."""
        await self.connection.subscribe("subscribe_entities", self._on_states)
        for event in registries.EVENTS:
            await self.connection.subscribe(
                "subscribe_events", lambda _event: self.stale.set(), event_type=event
            )

    async def refresh(self, choice: Callable[[], Choice]) -> None:
        self.stale.clear()
        ids = list(self._states)
        self.registries = await registries.fetch(self.connection, ids)
        # One that came meanwhile may be hidden, so it waits for the next round.
        states = {one: self._states[one] for one in ids if one in self._states}
        grouping, entries = Grouping(states, self.registries, choice()), []
        self._grouping = None
        for number, unit in enumerate(grouping.units):
            entries += grouping.entries(unit)
            if number % 50 == 0:
                await asyncio.sleep(0)  # a large home takes a while, and commands must not wait
        self._grouping, self.entries, self._homes = grouping, {}, {}
        self._link.sync_areas(self.registries.areas.values())
        self._link.sync(entry.info for entry in entries)
        for entry in entries:
            self._take(entry)

    def _take(self, entry: Entry, quiet: str = "") -> None:
        """Nothing that is learned from a description has just happened."""
        key = entry.info.key
        self.entries[key] = entry
        self._homes |= {entity.id: (entry, entity) for entity in entry.entities}
        for entity in entry.entities:
            if entity.available and entity.id != quiet:
                self._link.report(key, entity.read(), live=False)
        self._link.set_available(key, entry.available)

    def _on_states(self, event: Raw) -> None:
        update = decode(event, Update)
        for entity_id in update.removed:  # it comes back under another id, or not at all
            if entity_id in self._states:
                self._change(entity_id, Difference(Given(UNAVAILABLE)))
                del self._states[entity_id]
                self.stale.set()
        for entity_id, given in update.added.items():
            if is_followed(entity_id) and len(self._states) < MAX_ENTITIES:
                state = EntityState(UNKNOWN, {}, self._clock.monotonic())
                self._states[sys.intern(entity_id)] = state
                state.apply(Difference(decode(given, Given)))
                self.stale.set()
        for entity_id, difference in update.changed.items():
            if entity_id in self._states:
                self._change(entity_id, difference)

    def _change(self, entity_id: str, difference: Difference) -> None:
        state, now = self._states[entity_id], self._clock.monotonic()
        before, given = state.value, difference.given.attributes.keys()
        redescribed = not DESCRIBING.isdisjoint((*given, *difference.dropped.attributes))
        redescribed |= bool((given & _OPTIONAL) - state.attributes.keys())
        state.apply(difference)
        if before == UNAVAILABLE:
            state.back_at = now
        if redescribed and not self._grouping:
            self.stale.set()
        if entity_id not in self._homes or self._homes[entity_id][1].state is not state:
            return
        if redescribed and self._grouping and state.value != UNAVAILABLE:
            self._regroup(self._grouping, entity_id)
        if entity_id in self._homes:
            replayed = before == UNAVAILABLE or (
                before == UNKNOWN and now - state.back_at < REPLAY_SECONDS
            )
            self._report(*self._homes[entity_id], before, live=not replayed)

    def _report(self, entry: Entry, entity: Entity, before: str, *, live: bool) -> None:
        key, state, link = entry.info.key, entity.state, self._link
        if entity.available:
            failure = entity.domain.failure(state) if entity.domain else ""
            if failure and live and state.value != before:
                link.fail(key, failure)
            link.report(key, entity.read(), live=live)
        elif entry.available:
            link.report(key, entity.read(), live=False)  # one reading is unknown
        if UNAVAILABLE in (before, state.value):
            link.set_available(key, entry.available)
        # A button's last press is restored before it is listed, so one after `unknown` is new.
        pressed = (
            entity.kind == Kind.BUTTON and state.known and before not in (UNAVAILABLE, state.value)
        )
        if pressed and (action := state.text("event_type")):
            link.press(key, action)

    def _regroup(self, grouping: Grouping, entity_id: str) -> None:
        ids = grouping.units[unit := grouping.unit_of(entity_id)]
        before = {self._homes.pop(one)[0].info.key for one in ids if one in self._homes}
        entries = grouping.entries(unit)
        for entry in entries:
            known = self.entries.get(entry.info.key)
            if not known or known.info != entry.info:
                self._link.add(entry.info)
            self._take(entry, quiet=entity_id)
        for key in before - {entry.info.key for entry in entries}:
            del self.entries[key]
            self._link.remove(key)
