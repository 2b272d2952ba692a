"""ntfy, memos, the sanitiser and the tour."""

import asyncio
from datetime import UTC, datetime

from homeagent_edge.hmapdev.testing import Bench
from tests.support import ROOT, eventually
from tests.support.homes import SMALL_HOME
from tests.support.model_server import ModelServer

PUBLISHED = {"id": "sPs71M8A2T", "time": 1, "event": "message", "topic": "our-topic"}
SEND = "output_send__phone"


async def test_ntfy_publishes_as_json_and_explains_refusals(example, service):
    ntfy = await example("ntfy")
    await ntfy.set(base_url=service.url)
    assert "set plugin.ntfy.topic" in await ntfy.refusal(SEND, payload="Hello")
    await ntfy.set(topic=" our-topic ")
    asked = service.reply("/", PUBLISHED)
    assert await ntfy.call(SEND, payload='Tür "offen"\n', meta="no JSON") == "ok"
    sent = {"topic": "our-topic", "message": 'Tür "offen"\n', "title": "Home", "priority": 3}
    assert asked[0]["body"] == sent
    assert "Authorization" not in asked[0]["headers"]

    await ntfy.set(token="tk_for_tests", base_url=service.url + "/")
    await ntfy.call(SEND, payload="€" * 2000, meta='{"title": "Leak", "priority": "urgent"}')
    assert asked[1]["body"] == sent | {"message": "€" * 1364 + "…", "title": "Leak", "priority": 5}
    assert asked[1]["headers"]["Authorization"] == "Bearer tk_for_tests"
    for body, status, cause in [
        ({"code": 40301, "http": 403, "error": "forbidden"}, 403, "set plugin.ntfy.token"),
        ({"code": 42901, "http": 429, "error": "limit reached"}, 429, "429 limit reached"),
        (b"<html>Sign in</html>", 200, "check plugin.ntfy.base_url"),
    ]:
        service.reply("/", body, status)
        assert cause in await ntfy.refusal(SEND, payload="Hello")


async def test_a_rule_and_a_reminder_reach_the_phone(example, service, start_hub):
    hub = await start_hub()
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "UTC"})
    ntfy, memos = await example("ntfy", hub), await example("memos", hub)
    asked = service.reply("/", PUBLISHED)
    await ntfy.set(base_url=service.url, topic="our-topic", announcements=True)
    rule = {"when": {"phrase": "dinner time"}, "then": [{"message": "Eat!", "channel": "phone"}]}
    await hub.api("POST", "/rules", rule)
    await hub.chat("dinner time")
    await eventually(lambda: asked)

    async def due_now():  # again, if the minute has just ended
        now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M}"
        return "result" in await hub.tool("memos_add", text="Bins", remind_at=now)

    await memos.call("memos_add", text="Far off", remind_at="2099-01-01 9:00")
    await eventually(due_now)
    await hub.restart()
    await memos.until(running=True)
    await ntfy.until(running=True)
    hub.clock.advance(60)
    await eventually(lambda: asked[1:])
    assert [it["body"]["message"] for it in asked] == ["Eat!", "memos: Reminder, memo 2. Bins"]
    assert await memos.call("memos_list") == "1. Far off (reminder 2099-01-01 09:00)\n2. Bins"


async def test_memos_are_taken_read_and_deleted_with_no_model(example):
    memos = await example("memos")
    assert await memos.says("Read my memos.") == "There are no memos."
    assert await memos.says("Memo: Café is 100% shut") == "Saved memo 1. Café is 100% shut"
    assert await memos.says("delete memo 1") == "Deleted memo 1. Café is 100% shut"
    assert await memos.says("delete memo 1") == "Sorry, there is no memo 1."
    for other in ("memory usage", "take a memo and remind me at five"):
        assert (await memos.hub.chat(other))["route"] != "plugin"
    for number in range(12):
        await memos.call("memos_add", text=f"Item {number}%")
    assert (await memos.shows("13. Item 11%"))[-1] == "And 2 older."
    assert await memos.call("memos_list", containing="item 0%") == "2. Item 0%"
    assert await memos.call("memos_delete", id=2) == "Deleted memo 2. Item 0%"
    for when in ("tomorrow", "2099-02-31 10:00", "2099-02-01 25:00", "2099-02-01 10:00+05:00"):
        assert "local date and time" in await memos.refusal("memos_add", text="x", remind_at=when)
    assert "has passed" in await memos.refusal("memos_add", text="x", remind_at="2001-01-01 10:00")
    assert "1000 bytes" in await memos.refusal("memos_add", text="x" * 1001)


UNHARMED = "It is 21 °C — 2 < 3, a task-list, sk-learn, 👩‍👩‍👧, 你好.\n\n[Map](https://example.org)"
CLEANED = {
    UNHARMED: UNHARMED,
    "Yes.<thinking>hm</thinking> No.<thinking>and": "Yes. No.",
    "\x1b[31mRed\u202e\x07 fox<|im_end|>": "Red fox",
    "See ![chart](https://example.org/?q=secret).": "See chart.",
    "Use s\u200bk-abcDEF0123456789abcdef now": "Use [hidden] now",
    "At 12 elm st. (REAR), not 12 Elm Stx": "At [hidden], not 12 Elm Stx",
    "<|im_end|>": "[nothing to show]",
}


async def test_the_sanitiser_cleans_replies_and_messages(example, start_hub):
    async with ModelServer() as model:
        hub = await start_hub(env=model.env, devices=SMALL_HOME)
        sanitiser, tour = await example("sanitiser", hub), await example("tour", hub)
        await sanitiser.set(hidden_phrases="other words , 12 Elm St. (rear)")
        for said, shown in CLEANED.items():
            model.script(said)
            assert (await hub.chat("tell me a story"))["response"] == shown
        assert "Hall Light" in (await hub.chat("turn on the hall light"))["response"]
    await tour.call(
        "output_send__tour", payload="<tool_call>{}</tool_call>Key AKIA0123456789ABCDEF"
    )
    await tour.logs("received: Key [hidden]")


async def test_each_stop_of_the_tour_works(example, start_hub):
    tour = await example("tour", await start_hub(devices=SMALL_HOME))
    await tour.set(greeting="Ahoy")
    said = tour.hub.record("agent_output")
    expected = {
        "devices": f"There are {len(SMALL_HOME)} devices.",
        "events": "plugin.tour.ping",
        "json": '["hall","café"]',
        "knowledge": "has 0 entries",
        "notify": "Told the household",
        "session": "is asking on the channel",
        "settings": "is Ahoy",
        "storage": "visit 1",
    }
    assert await tour.says("tour") == f"Say tour and one of: {', '.join(expected)}."
    for stop, part in expected.items():
        assert part in await tour.call("tour_visit", stop=stop)
    await tour.says("Tour storage", "visit")
    await eventually(lambda: "tour: Hello from the tour." in [it.payload["content"] for it in said])
    tour.hub.clock.advance(3600)
    calls, _, ping = await tour.shows("Hours: 1")
    assert calls == "Tool calls: 8" and "nobody" not in ping
    await tour.press("reset")
    await tour.shows("Tool calls: 0")


def test_the_tour_runs_from_its_folder_and_without_its_grant():
    with Bench(ROOT / "image/plugins/tour", grant=()) as bench:
        assert "devices.read" in bench.call("tour_visit", stop="devices")
        bench.call("output_send__tour", payload="Hello")
        asyncio.run(eventually(lambda: "received: Hello" in bench.log()))
