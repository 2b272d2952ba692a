from datetime import UTC, datetime, timedelta

from tests.support import eventually
from tests.support.packages import members


def event(title, *lines):
    return "\r\n".join(["BEGIN:VEVENT", f"UID:{title}", f"SUMMARY:{title}", *lines, "END:VEVENT"])


def ics(*parts):
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *parts, "END:VCALENDAR", ""]).encode()


YORK = "TZID=America/New_York"
OUTLOOK_ZONE = (
    "BEGIN:VTIMEZONE\r\nTZID:Office time\r\nBEGIN:STANDARD\r\nDTSTART:16010101T000000\r\n"
    "TZOFFSETFROM:+0530\r\nTZOFFSETTO:+0530\r\nEND:STANDARD\r\nEND:VTIMEZONE"
)
MARCH = ics(
    OUTLOOK_ZONE,
    event(
        "Call",
        f"DTSTART;{YORK}:20200106T090000",
        f"DTEND;{YORK}:20200106T100000",
        "RRULE:FREQ=WEEKLY;BYDAY=MO",
        f"EXDATE;{YORK}:20270301T090000",
    ),
    event("Call", f"RECURRENCE-ID;{YORK}:20270322T090000", f"DTSTART;{YORK}:20270622T090000"),
    event("Birthday", "DTSTART;VALUE=DATE:19900310", "RRULE:FREQ=YEARLY"),
    event("Trip", "DTSTART;VALUE=DATE:20270220", "DTEND;VALUE=DATE:20270303"),
    event("Party", "DTSTART:20270305T220000", "DURATION:PT4H", "LOCATION:Café\\, up\r\n stairs"),
    event("Review", 'DTSTART;TZID="Office time":20270311T153000'),
    event("Doctor", "DTSTART:20270330T080000Z", "CLASS:PRIVATE", "LOCATION:Clinic"),
    event("Off", "DTSTART:20270312T080000Z", "STATUS:CANCELLED"),
    event("Flood", "DTSTART:20000101T000000Z", "RRULE:FREQ=SECONDLY"),
    event("Bad rule", "DTSTART:20270301T000000Z", "RRULE:FREQ=SOMETIMES"),
    event("Bad date", "DTSTART:soon"),
    event("No date"),
    *(event(f"Old {n}", "DTSTART:20190101T100000Z") for n in range(20_000)),
)


async def in_zone(start_hub, zone):
    hub = await start_hub()
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": zone})
    return hub


async def test_recurrence_and_zones_come_out_in_the_households_time(example, service, start_hub):
    calendar = await example("calendar", await in_zone(start_hub, "Europe/London"))
    assert "set plugin.calendar.urls" in await calendar.refusal("calendar_events")
    await calendar.set(urls=service.add("/secret-key.ics", b"\xef\xbb\xbf" + MARCH))
    found = await calendar.call("calendar_events", start="2027-03-01", days=31)
    assert found["days"] == {  # New York's clocks change on the 14th, and London's on the 28th
        "Mon 2027-03-01": ["all day Trip"],
        "Tue 2027-03-02": ["all day Trip"],
        "Fri 2027-03-05": ["22:00 Party (Café, upstairs)"],
        "Sat 2027-03-06": ["until 02:00 Party (Café, upstairs)"],
        "Mon 2027-03-08": ["14:00 Call"],
        "Wed 2027-03-10": ["all day Birthday"],
        "Thu 2027-03-11": ["10:00 Review"],
        "Mon 2027-03-15": ["13:00 Call"],
        "Mon 2027-03-29": ["14:00 Call"],
        "Tue 2027-03-30": ["09:00 Private"],
    }
    assert "as in 2027-03-14" in await calendar.refusal("calendar_events", start="Monday")
    assert "from 1 to 31" in await calendar.refusal("calendar_events", days=400)
    for content in (b"<html>Sign in</html>", b""):
        service.add("/secret-key.ics", content)
        assert "calendar 1 is not in the ICS format" in await calendar.refusal("calendar_events")


async def test_a_plain_question_admits_a_calendar_that_is_missing(example, service, start_hub):
    now = datetime.now(UTC)  # in a zone where it is noon, so that the day cannot change
    calendar = await example("calendar", await in_zone(start_hub, f"Etc/GMT{now.hour - 12:+}"))
    await calendar.says("what's on my calendar?", "set plugin.calendar.urls")
    tomorrow = f"DTSTART:{now + timedelta(1):%Y%m%d}T093000"
    many = (event(f"Task {n}", f"DTSTART:{now:%Y%m%d}T{n + 10}0000") for n in range(10))
    url = service.add("/a.ics", ics(event("Dentist", tomorrow), *many))
    await calendar.set(urls=f"{url} {service.url}/secret-key.ics")
    assert (await calendar.shows("Dentist"))[0].endswith("17:00 Task 7; and 2 more.")
    assert await calendar.says("What is on the calendar tomorrow?") == (
        "Tomorrow: 09:30 Dentist. But calendar 2 answered 404."
    )
    for question in ("When is the dentist?", "when's my next dentist appointment"):
        assert await calendar.says(question) == "Tomorrow: 09:30 Dentist."
    await calendar.says(f"What's on on {now + timedelta(1):%A}?", "Tomorrow: 09:30 Dentist.")
    await calendar.says(f"what's on on {now + timedelta(2):%A}?", "nothing on the calendar")
    assert (await calendar.hub.chat("when is the eclipse?"))["route"] != "local"


def test_the_bundle_leaves_out_its_libraries_tests(built):
    [program] = [v for k, v in members(built("calendar").read_bytes()).items() if ".bin" in k]
    names = members(program)
    assert "all/icalendar/__init__.py" in names
    assert [name for name in names if "/tests/" in name or "/test/" in name] == []


async def test_rules_can_go_by_events_which_guests_do_not_see(example, service, start_hub):
    now = datetime.now(UTC)
    calendar = await example(
        "calendar", hub := await in_zone(start_hub, f"Etc/GMT{now.hour - 12:+}")
    )

    def stamp(minutes):
        return f"{now + timedelta(minutes=minutes):%Y%m%dT%H%M%SZ}"

    async def states(name, **expected):
        found = {device["name"]: device["state"] for device in await hub.devices()}
        return expected.items() <= found.get(name, {}).items() and found

    events = [
        event("Green BINS", f"DTSTART;VALUE=DATE:{now + timedelta(1):%Y%m%d}"),
        event("Holiday", f"DTSTART;VALUE=DATE:{now:%Y%m%d}"),
        event("See the cabins", f"DTSTART:{stamp(30)}"),
    ]
    await calendar.set(keywords="bins, holiday,", urls=(url := service.add("/a.ics", ics(*events))))
    found = await eventually(lambda: states("Holiday Calendar", busy=True))
    assert found["Calendar"].pop("starts_in") in (29, 30)
    assert found["Calendar"] == {"busy": False, "today": True, "tomorrow": True}
    bins = {"busy": False, "today": False, "tomorrow": True, "starts_in": 120}
    assert found["Bins Calendar"] == bins
    assert (await hub.api("GET", "/devices", key=await hub.add_user("Visitor", "guest"))) == {
        "devices": [],
        "kinds": [],
        "areas": [],
    }
    changes = hub.record("device_state")
    service.add("/a.ics", ics(*events, event("Call", f"DTSTART:{stamp(-1)}", "DURATION:PT1H")))
    await calendar.press("refresh")
    await eventually(lambda: any(it.payload["changes"].get("busy") for it in changes))
    assert all(it.payload["live"] for it in changes)
    await calendar.set(urls=f"{url} {service.url}/missing.ics")
    await eventually(lambda: states("Bins Calendar", today=None, tomorrow=True))
