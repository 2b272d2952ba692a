"""Says people's own sentences to a running hub with no model, and counts how they end.

Only totals are printed, so that the sentences stay unread by whoever works on the parser.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

from homeagent_edge.sdk import Kind, new_id
from homeagent_edge.sdk.testing import FakeClock
from tests.benchmarks._outcomes import WEEK, Stored, days, has, is_answered, to_appear, to_go
from tests.language.homes import ROOMS, family_home
from tests.language.talk import Talk
from tests.support.hub import RunningHub

# Early, so that "today at ten" lies ahead.
START = datetime(2027, 1, 5, 8, 15, tzinfo=ZoneInfo("America/New_York"))
# What the labels take to be stored before each request, beside the request's own `given`.
LISTS = {
    "shopping": ["mustard", "lentils", "candles"],
    "to-do": ["renew passport", "fix fence", "return library books"],
}
ALARM, REMINDER = {"at": "06:40", "day": 1}, "water the ferns"
PLACES = {room.lower(): room for room in ROOMS} | {"bed room": "Bedroom", "hallway": "Hall"}
NO_ROOM = {"room", "my room", "this room", "the room", "here", "house", "home", "apartment"}


async def stored(hub):
    """All that the hub holds, but for what is ticked or paused, by the path that deletes it."""

    def moment(seconds):
        return seconds and datetime.fromtimestamp(round(seconds), START.tzinfo)

    held, idle = {}, []
    for one in (await hub.api("GET", "/lists"))["lists"]:
        for it in one["items"]:
            path = f"/lists/{quote(one['name'], safe='')}/items/{it['id']}"
            held[path] = Stored(it["text"], one["name"])
            idle += [path] * it["done"]
    for it in (await hub.api("GET", "/timers"))["timers"]:
        text, path = it["message"] or it["name"], f"/timers/{it['id']}"
        held[path] = Stored(text, due=moment(it["due"]), moves_a_device=bool(it["actions"]))
        idle += [path] * it["paused"]
    for it in (await hub.api("GET", "/rules"))["rules"]:
        repeat = frozenset(() if it["once"] else it["when"].get("days") or WEEK)
        messages, path = [step.get("message") for step in it["then"]], f"/rules/{it['id']}"
        held[path] = Stored(messages[0] or "", "", moment(it["next_run"]), repeat, None in messages)
        idle += [path] * it["paused"]
    for it in (await hub.api("GET", "/scenes"))["scenes"]:
        held[f"/scenes/{quote(it['name'], safe='')}"] = Stored(it["name"], moves_a_device=True)
    for it in (await hub.api("GET", "/memory"))["relations"]:
        held[f"/memory/facts/{it['id']}"] = Stored(it["sentence_text"])
    return {path: None if path in idle else it for path, it in held.items()}


async def prepare(hub, given):
    for path in await stored(hub):
        await hub.request("DELETE", path)
    for name, items in [*LISTS.items(), *given.get("lists", {}).items()]:
        await hub.api("POST", f"/lists/{quote(name, safe='')}/items", {"items": items})
    for message in [REMINDER, *given.get("reminders", ())]:
        at = f"{START + timedelta(3):%F}T16:20"
        await hub.api("POST", "/timers", {"at": at, "message": message})
    for alarm in [ALARM, *given.get("alarms", ())]:
        if "repeat" in alarm:
            when = {"at": alarm["at"], "days": alarm["repeat"]}
            rule = {"when": when, "then": [{"message": "This is your alarm"}]}
            await hub.api("POST", "/rules", rule)
        else:
            day = f"{days(alarm['day'], START.date())[-1]}T" if "day" in alarm else ""
            timer = {"at": day + alarm["at"], "name": alarm.get("name", "")}
            await hub.api("POST", "/timers", timer)
    return await stored(hub)


def verdict(case, reply, before, after, moments):
    """`right`; `missed`; `wrong`, if anything changed unasked; or `taken`, if not for the hub."""

    def allowed(things, tests):
        return len(things) <= len(tests) and all(any(t(it) for t in tests) for it in things)

    new = {it for path, it in after.items() if it and it != before.get(path)}
    gone = [it for path, it in before.items() if it != after.get(path)]
    if reply["actions"] or any(it.moves_a_device for it in new):
        return "wrong"
    if not case["expect"] and not new and not gone:
        return "taken" if reply["route"] == "local" else "right"
    worst = "wrong"
    for outcome in case["expect"]:
        appear, go = to_appear(outcome, moments[0]), to_go(outcome, before.values())
        if allowed(new, appear) and allowed(gone, go):
            worst = "missed"
            done = (len(new), len(gone)) == (len(appear), len(go)) and reply["route"] != "none"
            said = (is_answered(outcome, reply["response"], before.values(), it) for it in moments)
            if done and any(said):
                return "right"
    return worst


async def everyday(hub, cases):
    def now():
        return datetime.fromtimestamp(hub.clock.time(), START.tzinfo)

    totals, given = defaultdict(Counter), None
    for case in cases:
        if given != case["given"]:
            before = await prepare(hub, given := case["given"])
        began, conversation = now(), new_id()
        reply = await hub.chat(case["text"], conversation=conversation)
        empties = case["expect"] and all("clear" in it for it in case["expect"])
        if empties and has(r"(sure|shall I).*\?", reply["response"]):
            reply = await hub.chat("yes", conversation=conversation)
        after = await stored(hub)
        # Two fifths were kept aside while the parser was tuned on the rest.
        aside = int(hashlib.sha1(case["text"].encode()).hexdigest(), 16) % 5 < 2
        part = ("everyday" if case["expect"] else "other") + ("_unread" if aside else "_tuned_on")
        totals[part][verdict(case, reply, before, after, (began, now()))] += 1
        if after != before:
            given = None
    return dict(sorted(totals.items()))


async def light_commands(talk, cases):
    """Those that the test home could obey at once. The speaker is in the living room."""
    lights = {info.name: info.area for info, _ in talk.rows if info.kind == Kind.LIGHT}
    obeys = {
        "on": lambda sent: sent.get("on") is True,
        "off": lambda sent: sent.get("on") is False,
        "brighter": lambda sent: sent.get("brightness", 0) > 50,
        "dimmer": lambda sent: 0 < sent.get("brightness", 0) < 50,
        "change": lambda sent: bool(sent.keys() & {"color", "color_temp"}),
    }
    totals = Counter()
    for case in cases:
        text, action, slots = case["sentence"], case["expect"]["action"], case["expect"]["slots"]
        places, nouns = slots.get("house_place", ()), slots.get("device_type", ())
        if (
            case["expect"]["kind"] != "light"
            or "time" in slots
            or set(places) - NO_ROOM - PLACES.keys()
            or not all(re.fullmatch("(all )?lights|light|lamps?", noun) for noun in nouns)
            or (action == "change" and "color_type" not in slots)
        ):
            continue
        rooms = {room for word, room in PLACES.items() if word in places or has(word, text)}
        everywhere = has(r"\b(all|any|every\w*|house|home|apartment)\b", text)
        rooms = rooms or (ROOMS if everywhere else ["Living Room"])
        talk.reset(on=action != "on")
        sent = await talk.acts(text)
        right = all(lights.get(name) in rooms and obeys[action](sent[name]) for name in sent)
        totals["missed" if not sent else "right" if right else "wrong"] += 1
    return totals


async def score(folder, data_dir):
    def cases(name):
        return json.loads((folder / f"{name}.json").read_text())["cases"]

    rows = family_home()
    hub = RunningHub(data_dir, devices=[it for it, _ in rows], clock=FakeClock(START.timestamp()))
    await hub.start()
    try:
        await hub.api("PUT", "/settings", {"key": "core.timezone", "value": str(START.tzinfo)})
        talk, unmoved = Talk(hub, rows), Counter()
        report = await everyday(hub, cases("everyday"))
        report["light_commands"] = await light_commands(talk, cases("hwu_iot"))
        for case in cases("hwu_negatives"):
            talk.reset(on=True)
            unmoved["wrong" if await talk.acts(case["sentence"]) else "right"] += 1
        return report | {"must_move_nothing": unmoved}
    finally:
        await hub.stop()
