"""The household's calendars, as a tool, a widget, devices, and an answer that needs no model."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated, Any

from agenda import Agenda, agenda, today
from kept import Kept
from provided import Provided
from readings import KIND, device_name, keywords, readings
from remote import UNTRUSTED

from homeagent_plugin import Error, Sdk

MAX_DAYS = 31
MAX_EVENTS = 120
KEPT_DAYS = 31
_BOOK = "(on|in) (the|my|our) (calendar|agenda|diary|schedule)"
_NOT_FOR_GUESTS = "Sorry, the calendar is not for guests."
_ANSWERS = {"read_only": True, "no_memory": True}
ON_A_DAY = _ANSWERS | {
    "sentences": [
        f"(what's|what is|what do (i|we) have|is there anything) {_BOOK} [[for] {{day}}]",
        "(what's|what is|is there anything) (on|happening|planned) [for] {day}",
        "(what do (i|we) have|what have (i|we) got|do (i|we) have anything) [on|planned] {day}",
    ],
    "slots": {"day": "date"},
    "sample": "what's on the calendar tomorrow?",
}
WHEN = _ANSWERS | {
    "sentences": ["(when|what time|what day) (is|'s|are) [the|my|our] [next] {event}"],
    "slots": {"event": "text"},
}


def day(known: Agenda, ahead: int) -> str:
    events = "; ".join(known.on(today() + timedelta(ahead), 8)) or "nothing on the calendar"
    return f"{day_name(ahead)}: {events}."


def day_name(ahead: int) -> str:
    return {0: "Today", 1: "Tomorrow"}.get(ahead, f"{today() + timedelta(ahead):%A %-d %B}")


def next_one(known: Agenda, title: str) -> str | None:
    wanted = set(re.findall(r"\w+", title.casefold()))
    wanted = wanted - {"appointment"} or wanted
    now = datetime.now().astimezone()
    for event in known.events:
        if (
            event.end >= now
            and wanted
            and wanted <= set(re.findall(r"\w+", event.title.casefold()))
        ):
            on = max(event.start.date(), today())
            return f"{day_name((on - today()).days)}: {event.told(on)}."
    return None


def gaps(known: Agenda) -> list[str]:
    return [f"But {problem}." for problem in known.problems]


def start(sdk: Sdk) -> None:
    def calendar_events(
        start: Annotated[str, "YYYY-MM-DD. Leave out for today"] = "", days: int = 7
    ) -> object:
        """The events on the household's calendars."""
        try:
            first = date.fromisoformat(start) if start else today()
        except ValueError:
            raise Error("start must be a date, as in 2027-03-14") from None
        if not (1 <= days <= MAX_DAYS and 1970 < first.year < 2200):
            raise Error(f"days must be from 1 to {MAX_DAYS}, in the years 1971 to 2199")
        known, dates = agenda(sdk, first, days), (first + timedelta(n) for n in range(days))
        listed = {
            f"{it:%a %Y-%m-%d}": on for it in dates if (on := known.on(it, MAX_EVENTS // days))
        }
        return {"note": UNTRUSTED, "days": listed, "problems": known.problems}

    def on_a_day(slots: dict[str, Any]) -> str:
        if sdk.session()["role"] == "guest":
            return _NOT_FOR_GUESTS
        ahead = (date.fromisoformat(slots["day"]) - today()).days if "day" in slots else 0
        if not 0 <= ahead < KEPT_DAYS:
            return f"I only know the calendar for the next {KEPT_DAYS} days."
        return kept.answer(lambda it: " ".join([day(it, ahead), *gaps(it)]))

    def when(slots: dict[str, Any]) -> str | bool:
        """Most such questions are not about the calendar, and False leaves them to the hub."""
        known = None if sdk.session()["role"] == "guest" else kept.peek()[0]
        return (known and next_one(known, slots["event"])) or False

    def show(known: Agenda) -> list[str]:
        return [day(known, 0), day(known, 1), *gaps(known)]

    def report() -> None:
        known, basis = kept.peek()
        words = keywords(sdk.get_setting("keywords") or "") if sdk.get_setting("urls") else {}
        states = {key: readings(known, word) for key, word in words.items()} if known else {}
        devices.show({key: device_name(word) for key, word in words.items()}, states, basis)

    devices = Provided(sdk, KIND)
    kept = Kept(sdk, "Calendar", lambda: agenda(sdk, today(), KEPT_DAYS), show, role="member")
    kept.on_loaded = report
    report()
    sdk.cron.add("* * * * *", report)
    kept.start()
    sdk.tool(calendar_events, role="member", read_only=True, no_memory=True)
    sdk.intents.add("calendar_day", ON_A_DAY, on_a_day)
    sdk.intents.add("calendar_when", WHEN, when)
