"""The calendar as devices, for rules. They hold no titles, since anyone can send an invitation."""

import hashlib
import math
import re
from datetime import datetime, timedelta
from typing import Any

from agenda import Agenda, Event
from remote import line

MAX_KEYWORDS = 20
MAX_MINUTES = 120
KIND = {
    "name": "calendar",
    "icon": "M4 6h16v14H4zM4 10h16M8 4v4M16 4v4",
    "properties": [
        *({"name": name, "type": "boolean"} for name in ("busy", "today", "tomorrow")),
        {"name": "starts_in", "type": "number", "unit": "min"},
    ],
    "states": {"busy": {"busy": True}, "free": {"busy": False}},
    "shown": ["busy", "today"],
    "members_only": True,
}


def keywords(setting: str) -> dict[str, str]:
    """By device key. The whole calendar has the blank one."""
    words = list(filter(None, (line(word, 60) for word in setting.split(","))))[:MAX_KEYWORDS]
    keyed = {hashlib.sha256(word.casefold().encode()).hexdigest()[:12]: word for word in words}
    return {"all": ""} | keyed


def device_name(keyword: str) -> str:
    return f"{keyword[:1].upper()}{keyword[1:]} Calendar".strip()


def readings(known: Agenda, keyword: str) -> dict[str, Any]:
    now = datetime.now().astimezone()
    pattern = re.compile(rf"(?<!\w){re.escape(keyword.casefold())}(?!\w)")
    events = [one for one in known.events if not keyword or pattern.search(one.title.casefold())]
    timed = [one for one in events if keyword or not one.all_day]  # a birthday makes nobody busy
    waits = (
        math.ceil((one.start - now) / timedelta(minutes=1)) for one in timed if one.start > now
    )
    state = {
        "busy": any(_is_under_way(one, now) for one in timed),
        "today": any(one.is_on(now.date()) for one in events),
        "tomorrow": any(one.is_on(now.date() + timedelta(1)) for one in events),
        "starts_in": min([MAX_MINUTES, *waits]),
    }
    if not known.problems:
        return state
    # The calendar that could not be read may hold what the others lack.
    return {name: None if value in (False, MAX_MINUTES) else value for name, value in state.items()}


def _is_under_way(event: Event, now: datetime) -> bool:
    """One with no length lasts long enough to be noticed."""
    return event.start <= now < max(event.end, event.start + timedelta(minutes=2))
