"""The events of some days, from ICS feeds. Times are the household's: the hub sets TZ."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from remote import fetch, line, setting

from homeagent_plugin import Error, Sdk

MAX_CALENDARS = 5
_EVENT = re.compile(rb"^BEGIN:VEVENT\s*$.*?(?:^END:VEVENT\s*$\n?|\Z)", re.M | re.S)
_DATES = re.compile(rb"^DT(?:START|END)\b.*:(\d{8})", re.M)
_OPEN_ENDED = re.compile(rb"^(?:RRULE|RDATE|RECURRENCE-ID|DURATION)\b", re.M)
_TOO_OFTEN = re.compile(rb"^RRULE\b.*FREQ=(?:SECOND|MINUTE)LY", re.M)


class Event(NamedTuple):
    start: datetime
    end: datetime
    all_day: bool
    title: str
    place: str

    def is_on(self, day: date) -> bool:
        return self.start.date() == day or self.start < _local(day) < self.end

    def told(self, day: date) -> str:
        if self.start.date() == day:
            when = "all day" if self.all_day else f"{self.start:%H:%M}"
        else:
            when = f"until {self.end:%H:%M}" if self.end < _local(day + timedelta(1)) else "all day"
        return f"{when} {self.title}" + (f" ({self.place})" if self.place else "")


class Agenda(NamedTuple):
    events: list[Event]
    problems: list[str]

    def on(self, day: date, most: int) -> list[str]:
        told = [event.told(day) for event in self.events if event.is_on(day)]
        return told if len(told) <= most else [*told[:most], f"and {len(told) - most} more"]


def today() -> date:
    return datetime.now().astimezone().date()


def agenda(sdk: Sdk, first: date, days: int) -> Agenda:
    urls = setting(sdk, "urls", "the ICS address of each calendar").split()
    if len(urls) > MAX_CALENDARS:
        raise Error(f"plugin.calendar.urls may hold at most {MAX_CALENDARS} addresses")
    events, problems = set[Event](), []
    for number, url in enumerate(urls, 1):
        name = f"calendar {number}"  # its address is a secret
        try:
            status, _, body = fetch(sdk, name, re.sub("^webcals?:", "https:", url))
            if status != 200:
                raise Error(f"{name} answered {status}")
            # A day more each way, since the feed's days need not be the household's.
            events.update(_read(name, body, first - timedelta(2), first + timedelta(days + 2)))
        except Error as error:
            problems.append(str(error))
    if len(problems) == len(urls):
        raise Error("; ".join(problems))
    return Agenda(sorted(events), problems)


def _read(name: str, body: bytes, first: date, last: date) -> list[Event]:
    import icalendar  # only once there is a calendar to read
    import recurring_ical_events

    try:
        calendar = icalendar.Calendar.from_ical(_trimmed(body, first, last))
        if calendar.name != "VCALENDAR":
            raise ValueError("it holds no calendar")
        calendar.subcomponents = [
            part for part in calendar.subcomponents if part.name != "VEVENT" or _is_dated(part)
        ]
        found = recurring_ical_events.of(calendar, skip_bad_series=True).between(first, last)
        return [_event(it) for it in found if str(it.get("STATUS")).upper() != "CANCELLED"]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise Error(f"{name} is not in the ICS format: check plugin.calendar.urls") from None


def _trimmed(body: bytes, first: date, last: date) -> bytes:
    """A feed holds years of single events, and parsing them all would use up the CPU allowance."""
    low, high = (f"{day:%Y%m%d}".encode() for day in (first, last))

    def keep(event: re.Match[bytes]) -> bytes:
        dates = _DATES.findall(event[0])
        near = not dates or (min(dates) <= high and max(dates) >= low)
        wanted = (near or _OPEN_ENDED.search(event[0])) and not _TOO_OFTEN.search(event[0])
        return event[0] if wanted else b""

    return _EVENT.sub(keep, re.sub(rb"\r?\n[ \t]", b"", body.removeprefix(b"\xef\xbb\xbf")))


def _is_dated(event: Any) -> bool:
    try:
        return isinstance(event["DTSTART"].dt, date)
    except (KeyError, ValueError, AttributeError):
        return False


def _event(event: Any) -> Event:
    start, end = event["DTSTART"].dt, event["DTEND"].dt
    private = str(event.get("CLASS")).upper() in ("PRIVATE", "CONFIDENTIAL")
    title = "Private" if private else line(event.get("SUMMARY"), 120) or "Untitled"
    place = "" if private else line(event.get("LOCATION"), 80)
    return Event(_local(start), _local(end), not isinstance(start, datetime), title, place)


def _local(moment: date) -> datetime:
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return exact.astimezone()
