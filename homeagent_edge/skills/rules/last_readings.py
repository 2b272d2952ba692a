"""Stores each rule's last readings, so that a restart can tell a change from a heartbeat."""

import msgspec

from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.contracts.scheduler import SCHEDULER, WALL_CLOCK
from homeagent_edge.sdk import Sdk, Value

from .readings import ALARMS

ALARM_SECONDS = 600
"""After a longer stop, an alarm that is on may be a new one."""

Known = dict[tuple[str, str], Value]
"""By device and property. None means that the first report is awaited."""


class LastReadings:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._store = sdk, sdk.database
        self._flush_soon = sdk.services.get(SCHEDULER).flush_soon
        self._known: dict[str, Known] = {}

    async def load(self) -> None:
        if self._sdk.services.get(
            LIFECYCLE
        ).restored:  # against old values, all would look like news
            self._store.defer("DELETE FROM rules_readings")
        away = self._sdk.clock.time() - self._sdk.services.get(WALL_CLOCK).last_seen
        for rule, device, name, value in await self._store.query("SELECT * FROM rules_readings"):
            if name not in ALARMS or away <= ALARM_SECONDS:
                known = self._known.setdefault(rule, {})
                known[device, name] = value and msgspec.json.decode(value)

    def of(self, rule_id: str) -> Known:
        return self._known.get(rule_id, {})

    def save(self, rule_id: str, device: str, name: str, value: Value, *, soon: bool) -> None:
        known = self._known.setdefault(rule_id, {})
        if (device, name) in known and known[device, name] == value:
            return
        known[device, name] = value
        stored = None if value is None else msgspec.json.encode(value).decode()
        sql = "INSERT OR REPLACE INTO rules_readings VALUES (?, ?, ?, ?)"
        self._store.defer(sql, (rule_id, device, name, stored))
        if soon:
            self._flush_soon()

    def keep_only(self, rule_id: str, watched: set[tuple[str, str]]) -> None:
        """A blank device in `watched` stands for any."""
        for key in self.of(rule_id).keys() - watched:
            if ("", key[1]) in watched:
                continue
            del self._known[rule_id][key]
            sql = "DELETE FROM rules_readings WHERE rule = ? AND device = ? AND property = ?"
            self._store.defer(sql, (rule_id, *key))
        if not self.of(rule_id):
            self._known.pop(rule_id, None)
