"""The hours in which an alert that is not urgent waits: the household's, or a person's own."""

import re
from collections.abc import Callable
from datetime import time, timedelta

from homeagent_edge.sdk import InvalidError, Sdk, Setting
from homeagent_edge.text.times import moments_on, time_of_day

_PREFIX = "quiet/"


def parse(text: str) -> tuple[time, time] | None:
    if not text.strip():
        return None
    if len(ends := re.split("[-\u2013]|to", text)) != 2:
        raise InvalidError("write quiet hours like 22:00-07:00")
    start, end = map(time_of_day, ends)
    if start == end:
        raise InvalidError("quiet hours must end at another time than they start")
    return start, end


HOUSEHOLD_HOURS = Setting(
    "quiet_hours",
    "",
    "Quiet hours",
    description="Such as 22:00-07:00. Alerts that are not urgent wait until they end.",
    check=parse,
)


class QuietHours:
    def __init__(self, sdk: Sdk, on_change: Callable[[], None]) -> None:
        self._sdk, self._on_change = sdk, on_change
        self.own: dict[str, str] = {}
        sdk.settings.define(HOUSEHOLD_HOURS)
        sdk.settings.watch(on_change)

    async def load(self) -> None:
        stored = await self._sdk.storage.items(str, _PREFIX)
        self.own = {key.removeprefix(_PREFIX): hours for key, hours in stored.items()}

    @property
    def household(self) -> str:
        return self._sdk.settings.get(HOUSEHOLD_HOURS)

    async def choose(self, user_id: str, hours: str | None) -> None:
        """None follows the household's, and "" has none."""
        if hours is None:
            await self._sdk.storage.delete(_PREFIX + user_id)
            self.own.pop(user_id, None)
        else:
            parse(hours)
            await self._sdk.storage.set(_PREFIX + user_id, hours)
            self.own[user_id] = hours
        self._on_change()

    def end(self, user_id: str | None) -> float | None:
        """When they end, if it is quiet now."""
        if not (hours := parse(self.own.get(user_id or "", self.household))):
            return None
        (start, end), clock = hours, self._sdk.clock
        now = clock.local()
        if not (start <= now.time() < end if start < end else not end <= now.time() < start):
            return None
        days = now.date(), now.date() + timedelta(1)
        return min(at for day in days for at in moments_on(clock, day, end) if at > clock.time())
