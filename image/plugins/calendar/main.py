"""The household's calendars, as a tool, a widget, devices, and an answer that needs no model."""

import re
from datetime import date, timedelta
from typing import Annotated, Any

from agenda import Agenda, agenda, today
from kept import Kept, question
from provided import Provided
from readings import KIND, device_name, keywords, readings
from remote import UNTRUSTED

from homeagent_plugin import Error, Sdk

MAX_DAYS = 31
MAX_EVENTS = 120
_ASKED = re.compile(
    r"(?:what is|what do (?:i|we) have|is there anything) (?:on|in) (?:the|my|our) "
    r"(?:calendar|agenda|diary)(?:(?: for)? (?:today|tomorrow))?"
)


def day(known: Agenda, ahead: int) -> str:
    events = "; ".join(known.on(today() + timedelta(ahead), 8)) or "nothing on the calendar"
    return f"{('Today', 'Tomorrow')[ahead]}: {events}."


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

    def answer(context: dict[str, Any]) -> None:
        if not _ASKED.fullmatch(asked := question(context["raw_message"])):
            return
        context["no_memory"] = True
        if sdk.session()["role"] == "guest":  # a hook hears everyone
            context["response"] = "Sorry, the calendar is not for guests."
        else:
            ahead = int(asked.endswith("tomorrow"))
            context["response"] = kept.answer(lambda it: " ".join([day(it, ahead), *gaps(it)]))

    def show(known: Agenda) -> list[str]:
        return [day(known, 0), day(known, 1), *gaps(known)]

    def report() -> None:
        known, basis = kept.peek()
        words = keywords(sdk.get_setting("keywords") or "") if sdk.get_setting("urls") else {}
        states = {key: readings(known, word) for key, word in words.items()} if known else {}
        devices.show({key: device_name(word) for key, word in words.items()}, states, basis)

    devices = Provided(sdk, KIND)
    kept = Kept(sdk, "Calendar", lambda: agenda(sdk, today(), 3), show, role="member")
    kept.on_loaded = report
    report()
    sdk.cron.add("* * * * *", report)
    kept.start()
    sdk.tool(calendar_events, role="member", read_only=True, no_memory=True)
    sdk.register_stage("on_input", answer)
