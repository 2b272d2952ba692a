"""Who gets an alert, when, and what happens if it does not get through."""

import aiohttp
import pytest

from homeagent_edge.contracts.kernel import AUTH, STORE
from tests.skills.household import ON, step
from tests.support import eventually
from tests.support.hub import KEY, plugin

TEXT = "Dinner is ready."


async def test_with_nothing_set_up_it_is_only_shown_on_the_page(hub):
    await hub.offer("")
    assert "I can only show the message on the page" in await hub.alert(TEXT)
    _, sam = await hub.person("Sam", phone=False)
    assert (await hub.api("POST", "/alerts/seen", {}))["alerts"][0]["unread"] is False
    await hub.restart()
    [alert] = await hub.alerts(key=sam)
    assert (alert["text"], alert["unread"], alert["deliveries"]) == (TEXT, True, [])
    assert await hub.texts() == []


@pytest.mark.parametrize(
    ("shared", "asked", "reached"),
    [
        ("owner", {}, ["", "Sam"]),
        ("owner", {"to": "sam"}, ["Sam"]),
        ("owner", {"to": "Kim"}, [""]),
        ("owner", {"to": "Kim", "private": True}, []),
        ("owner", {"to": "me", "private": True}, [""]),
        ("household", {"to": "me", "private": True}, []),
        ("household", {"to": "me"}, [""]),
        ("owner", {"to": "Visitor"}, ["Visitor"]),
    ],
)
async def test_who_gets_it(hub, shared, asked, reached):
    await hub.offer(shared)
    await hub.person("Sam")
    _, guest = await hub.person("Visitor", "guest")
    await hub.person("Kim", phone=False)
    reply = await hub.alert(TEXT, **asked)
    assert await hub.texts() == [(address, TEXT) for address in reached]
    assert ("only show" in reply) == (not reached)
    assert bool(await hub.alerts()) == (asked.get("to") in (None, "me"))
    assert bool(await hub.alerts(key=guest)) == (asked.get("to") == "Visitor")


async def test_bad_requests_name_the_cause(hub):
    _, sam = await hub.person("Sam")
    _, guest = await hub.person("Visitor", "guest", phone=False)
    [theirs] = [
        it
        for it in (await hub.api("GET", "/alerts/setup", key=sam))["destinations"]
        if it["address"]
    ]
    for method, path, body, key, status, cause in [
        ("POST", "", {"text": " "}, KEY, 400, "empty"),
        ("POST", "", {"text": "x" * 8001}, KEY, 400, "8000"),
        ("POST", "", {"text": "x", "to": "Bo"}, KEY, 404, "nobody called Bo"),
        ("POST", "", {"text": "x", "private": True}, KEY, 400, "whom"),
        ("POST", "", {"text": "x"}, guest, 403, "member"),
        ("POST", "/destinations", {"transport": "pigeon"}, KEY, 404, "pigeon"),
        ("POST", "/destinations", {"transport": "pager"}, KEY, 400, "address"),
        ("POST", "/destinations", {"transport": "pager", "address": "Sam"}, KEY, 409, "someone"),
        ("DELETE", f"/destinations/{theirs['id']}", None, KEY, 404, "no such device"),
        ("DELETE", "/destinations/pager", None, sam, 409, "settings of pager"),
        ("PUT", "/quiet_hours", {"hours": "late"}, sam, 400, "22:00-07:00"),
        ("PUT", "/quiet_hours", {"hours": "9:00-09:00"}, sam, 400, "another time"),
        ("PUT", "/sensors/none", {"watched": False}, KEY, 404, "no sensor"),
    ]:
        got, reply = await hub.request(method, f"/alerts{path}", body, key=key)
        assert (got, cause in reply["error"]) == (status, True), reply
    assert await hub.texts() == []


async def test_quiet_hours_hold_what_is_not_urgent_through_a_restart(hub):
    _, sam = await hub.person("Sam")
    await hub.api("PUT", "/settings", {"key": "plugin.alerts.quiet_hours", "value": "22:00 - 7:00"})
    await hub.api("PUT", "/alerts/quiet_hours", {"hours": "23:00-23:30"}, key=sam)
    await hub.wait_until("2026-06-10T22:30", 3600)
    assert "waits for quiet hours" in await hub.alert(TEXT, to="me")
    await hub.alert("The bins.")
    await hub.alert("Come down!", urgent=True)
    assert await hub.texts() == [("", "Come down!"), ("Sam", "Come down!"), ("Sam", "The bins.")]
    await hub.restart()
    await hub.wait_until("2026-06-11T06:59", 3600)
    assert await hub.texts() == []
    assert (await hub.alerts())[-1]["deliveries"] == [{"to": "pager", "status": "held"}]
    await hub.wait(61)
    late = " (It came up yesterday at 22:30.)"
    assert [alert["text"] for alert in hub.got] == [TEXT + late, "The bins." + late]


async def test_ending_quiet_hours_lets_what_waits_go(hub):
    await hub.api("PUT", "/alerts/quiet_hours", {"hours": "11:00-13:00"})
    await hub.alert(TEXT)
    assert await hub.texts() == []
    await hub.api("PUT", "/alerts/quiet_hours", {"hours": None})
    assert await hub.texts() == [("", TEXT)]


async def test_what_waited_goes_out_in_order(hub):
    await hub.api("PUT", "/alerts/quiet_hours", {"hours": "11:00-13:00"})
    texts = [f"Number {number}." for number in range(20)]
    for text in texts:
        await hub.alert(text)
    await hub.wait(3601)
    await eventually(lambda: len(hub.got) == len(texts))
    assert [alert["text"].partition(" (")[0] for alert in hub.got] == texts


async def test_a_failure_is_shown_and_tried_again_after_a_power_cut(hub):
    hub.trouble = "there is no internet"
    await hub.alert(TEXT)
    await hub.wait(60, 5)
    assert "Alerts are not reaching pager. There is no internet." in await hub.notices()
    await hub.power_cut("2026-06-10T14:00")
    hub.trouble = None
    await hub.wait(600, 100)
    assert await hub.texts() == [("", f"{TEXT} (It came up at 12:00.)")]
    assert await hub.notices() == "[]"
    assert (await hub.alerts())[0]["deliveries"] == [{"to": "pager", "status": "sent"}]
    await hub.restart()
    assert await hub.texts() == []


async def test_giving_up_is_told_only_to_whom_it_was_for(hub):
    _, sam = await hub.person("Sam")
    hub.trouble = "there is no internet"
    await hub.alert("Your test results.", to="Sam", private=True)
    for _ in range(150):  # each of these tries again at once, and must not use up the day
        await hub.offer("owner")
        await hub.wait(0.001)
    assert "gave up" not in str(await hub.api("GET", "/status", key=sam))
    await hub.wait(150 * 600, 600)
    [notice] = (await hub.api("GET", "/status", key=sam))["notices"]
    assert notice["text"].startswith("I gave up sending “Your test results.” to Sam's pager.")
    assert await hub.notices() == "[]"


async def test_a_queue_is_bounded_and_a_dead_address_is_dropped(hub):
    await hub.api("PUT", "/alerts/quiet_hours", {"hours": "11:00-13:00"})
    for number in range(102):
        await hub.tool("alert_send", text=f"Number {number}.")
    assert "more than 100 were waiting" in (await hub.notices()).lower()
    assert len(await hub.alerts()) == 100

    _, sam = await hub.person("Sam")
    hub.trouble = {"gone": "it was sold"}
    await hub.alert(TEXT, to="Sam")
    await hub.wait(1)
    assert "takes no more alerts: it was sold" in str(await hub.api("GET", "/status", key=sam))
    assert not (await hub.api("GET", "/alerts/setup", key=sam))["reached"]


async def test_a_removed_person_or_a_plugin_that_is_off_gets_nothing(hub):
    sam, _ = await hub.person("Sam")
    hub.trouble = "there is no internet"
    await hub.alert(TEXT, to="Sam")
    await hub.api("DELETE", f"/users/{sam.id}")
    await hub.api("POST", "/plugins/pager/disable")
    hub.trouble = None
    assert "only show" in await hub.alert("The bins.")
    await hub.api("POST", "/plugins/pager/enable")
    await hub.wait(600, 100)
    assert (await hub.texts(), await hub.notices()) == ([], "[]")
    for change in ("disable", "enable"):
        await hub.api("POST", f"/plugins/alerts/{change}")
    await hub.pager.call("alerts.send", text="From a plugin.")
    assert await hub.texts() == [("", "From a plugin.")]


async def test_what_waited_in_a_backup_is_not_sent(hub):
    hub.trouble = "there is no internet"
    await hub.alert(TEXT)
    await hub.wait(1)
    store = hub.sdk.services.get(STORE)
    await store.execute("UPDATE jobs SET job = json_set(job, '$.restored', json('true'))")
    await hub.stop()
    hub.trouble = None
    await hub.start()
    await hub.wait(600, 100)
    assert await hub.texts() == []


async def test_reminders_and_timers_go_to_their_own_person(hub):
    sam, key = await hub.person("Sam")
    kim, _ = await hub.person("Kim", phone=False)
    await hub.api("PUT", "/alerts/quiet_hours", {"hours": "11:00-13:00"}, key=key)
    said = await hub.ask("timer_set", actor=sam, seconds=5, message="take the pills")
    assert said == "I will remind you in 5 seconds: take the pills."
    said = await hub.ask("timer_set", actor=kim, seconds=5, message="buy Sam a present")
    assert said.endswith("I can only show the message on the page.")
    await hub.ask("timer_set", actor=hub.sdk.services.get(AUTH).owner(), seconds=5, name="tea")
    await hub.ask("timer_set", seconds=5, message="put the bins out")
    await hub.wait(5)
    pills = next(alert for alert in hub.got if "pills" in alert["text"])
    assert await hub.texts() == [
        ("", "Reminder: put the bins out."),
        ("", "The tea timer is done."),
        ("Sam", "Reminder: take the pills."),
    ]
    assert (await hub.request("POST", f"/alerts/{pills['id']}/answer"))[0] == 404
    assert await hub.pager.call("alerts.answer", address="Sam", id=pills["id"]) == "Done."
    await hub.settle()
    ringing = (await hub.api("GET", "/timers", key=key))["ringing"]
    assert [ring["text"] for ring in ringing] == ["Reminder: put the bins out."]


async def test_a_page_in_view_has_a_timer_first_and_answers_its_own_approval(hub):
    headers = {"Authorization": f"Bearer {KEY}"}
    async with aiohttp.request("GET", f"{hub.url}/api/v1/chat/events", headers=headers) as page:
        await page.content.readline()
        for name in ("tea", "eggs"):
            await hub.api("POST", "/timers", {"seconds": 5, "name": name})
        await hub.wait(6, 1)
        assert (await hub.chat("unlock the front door"))["actions"][0]["approval"]
        await hub.tool("timer_stop", name="tea")
        assert await hub.texts() == []
        await hub.wait(30)
        assert await hub.texts() == [("", "The eggs timer is done.")]


async def test_an_approval_goes_to_those_who_may_give_it_until_it_is_decided(hub):
    await hub.person("Sam")
    _, guest = await hub.person("Visitor", "guest")
    await hub.chat("unlock the front door", key=guest)
    asks = "Visitor asks to unlock Front Door. Approve or decline it on the page."
    assert await hub.texts() == [("", asks), ("Sam", asks)]
    await hub.approve(False)
    hub.trouble = "there is no internet"
    await hub.chat("unlock the front door", key=guest)
    await hub.wait(1)
    await hub.approve(False)
    hub.trouble = None
    await hub.wait(100, 10)
    assert (await hub.texts(), await hub.notices()) == ([], "[]")


async def test_what_an_outage_cost_is_one_alert_and_a_reminder_stays_private(hub):
    sam, _ = await hub.person("Sam")
    await hub.ask("timer_set", actor=sam, seconds=60, message="take the pills")
    for device in ("Heater", "Hall Light"):
        await hub.ask("timer_set", seconds=60, actions=[step(device, ON)])
    await hub.power_cut("2026-06-10T14:00")
    await hub.wait(2, 1)
    (shared, both), *sams = await hub.texts()
    assert (shared, "Heater" in both, "Hall Light" in both, "pills" in both) == (
        "",
        True,
        True,
        False,
    )
    assert [(to, "I missed the reminder “take the pills”" in text) for to, text in sams] == [
        ("Sam", True),
        ("Sam", False),
    ]


@pytest.mark.parametrize(
    ("sentence", "reached"),
    [
        ("text Sam that dinner is ready", ["Sam"]),
        ("could you send everyone a message saying dinner is ready", ["", "Sam"]),
        ("text the plumber that dinner is ready", []),
        ("don't text Sam that dinner is ready", []),
    ],
)
async def test_a_message_is_sent_by_sentence(hub, sentence, reached):
    await hub.offer("owner")
    await hub.person("Sam")
    await hub.chat(sentence)
    assert await hub.texts() == [(address, "Dinner is ready") for address in reached]


async def test_a_failure_while_the_hub_starts_does_not_put_off_the_next_try(hub):
    """What a transport needs, such as the way out to the internet, may start after it."""

    async def start_last(sdk):
        await hub.settle()
        hub.trouble = None

    hub.trouble = "there is no network"
    await hub.alert("Hello")
    await hub.wait(100, 5)
    hub.plugins = [*hub.plugins, plugin("last", start_last)]
    await hub.restart()
    await hub.wait(5)
    assert [alert["text"] for alert in hub.got] == ["Hello"]
