"""Carries states and commands between the hub and one connection, for as long as that lasts."""

import asyncio
import contextlib

import aioesphomeapi as api
from aioesphomeapi.model_conversions import STATE_TYPE_TO_INFO_TYPE

from homeagent_edge.sdk import DriverLink, Kind, State, UnavailableError

from .connection import Connection
from .entity import FAILED, PRESSED, Entity
from .grouping import Entry

ANSWER_SECONDS = 2
_OPENING = (Kind.LOCK, Kind.COVER, Kind.VALVE, Kind.ALARM_PANEL)


class Session:
    def __init__(
        self, link: DriverLink, connection: Connection, entries: list[Entry], *, woke: bool
    ) -> None:
        """`woke`: it is back from deep sleep, so its first states are news and not a replay."""
        self._link, self.connection, self._woke = link, connection, woke
        self._entries = {entry.info.key: entry for entry in entries}
        self._entities = {
            (type(entity.info), entity.info.device_id, entity.info.key): (entry, entity)
            for entry in entries
            for entity in entry.names
        }
        self._latest: dict[Entity, State] = {}
        self._live: set[Entity] = set()
        """Those that have told their state as it was, so that whatever follows is a change."""
        with contextlib.suppress(api.APIConnectionError):  # it has closed, as its node will see
            connection.client.subscribe_states(self._hear)

    def _hear(self, state: api.EntityState) -> None:
        platform = STATE_TYPE_TO_INFO_TYPE.get(type(state), api.EntityInfo)
        if not (found := self._entities.get((platform, state.device_id, state.key))):
            return
        entry, entity = found
        key, names = entry.info.key, entry.names[entity]
        live, missing = self._woke or entity in self._live, getattr(state, "missing_state", False)
        # After a restart, a sensor's first reading is no change. A contact's first signal is.
        if not missing or isinstance(state, api.BinarySensorState):
            self._live.add(entity)
        if missing and self._woke:
            return
        told = dict.fromkeys(names) if missing else entity.read(state)
        self._latest[entity] = {names[name]: told[name] for name in told.keys() & names.keys()}
        self._link.report(key, self._latest[entity], live=live)
        if PRESSED in told:
            self._link.press(key, str(told[PRESSED]))
        if FAILED in told:
            self._link.fail(key, str(told[FAILED]))

    async def send(self, key: str, changes: State, *, guarded: bool) -> None:
        # On a dead connection, TCP would hold the command and open the door whenever it came back.
        info = self._entries[key].info
        may_open = guarded or info.guarded or info.kind in _OPENING
        if may_open and not await self._answers():
            raise UnavailableError("it does not answer")
        commanded = []
        for entity, names in self._entries[key].names.items():
            if own := {name: changes[shown] for name, shown in names.items() if shown in changes}:
                try:
                    entity.write(own)
                except api.APIConnectionError:
                    raise UnavailableError("the connection to it has been lost") from None
                commanded.append(entity)
        self._live.update(commanded)
        # A device sends no state that is unchanged. If it answers, its last word still stands.
        if await self._answers():
            for entity in commanded:
                self._link.report(key, self._latest.get(entity, {}))

    async def _answers(self) -> bool:
        with contextlib.suppress(api.APIConnectionError, TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS):
                return bool(await self.connection.client.device_info())
        return False
