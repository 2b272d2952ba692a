"""A ring stays until someone stops or snoozes it."""

from homeagent_edge.sdk import Actor, Role


async def ringing(hub, **options):
    return (await hub.api("GET", "/timers", **options))["ringing"]


async def test_it_outlasts_a_restart_and_is_stopped_from_anywhere(hub):
    assert await hub.ask("timer_stop") == "nothing is ringing"
    await hub.ask("timer_set", seconds=60, name="pasta")
    await hub.ask("timer_set", seconds=61, name="eggs")
    await hub.ask("timer_set", seconds=900, name="roast")
    await hub.wait(62)
    await hub.restart()
    pasta, eggs = await ringing(hub)
    assert (pasta["text"], pasta["sounding"]) == ("The pasta timer is done.", True)
    assert (await hub.api("POST", f"/timers/{pasta['id']}/stop"))["ringing"] == [eggs]
    assert (await hub.request("POST", f"/timers/{pasta['id']}/stop"))[0] == 404
    assert await hub.ask("timer_stop", name="roast") == "that is not ringing"
    await hub.wait(600, 100)
    assert [ring["sounding"] for ring in await ringing(hub)] == [False]
    assert await hub.ask("timer_stop", room="Office") == "Stopped."
    await hub.restart()
    assert await ringing(hub) == []
    assert [timer["name"] for timer in await hub.timers()] == ["roast"]


async def test_a_snoozed_alarm_rings_again_in_its_own_words(hub):
    await hub.ask("timer_set", at="12:01")
    await hub.wait(60)
    assert await hub.ask("timer_snooze", room="Office") == "Snoozed for 5 minutes."
    assert await ringing(hub) == []
    assert await hub.ask("timer_list") == "The snoozed alarm has 5 minutes left."
    await hub.restart()
    await hub.wait(301, 50)
    [ring] = await ringing(hub)
    snoozed = await hub.api("POST", f"/timers/{ring['id']}/snooze", {"seconds": 30})
    assert snoozed["response"] == "Snoozed for 30 seconds."
    await hub.wait(30)
    assert hub.heard == [("Kitchen", "The 12:01 alarm is ringing.")] * 3


async def test_a_repeating_alarm_is_snoozed_and_still_repeats(hub):
    await hub.chat("wake me up every day at 12:01 pm")
    await hub.wait(61, 30)
    [ring] = await ringing(hub)
    await hub.api("POST", f"/timers/{ring['id']}/snooze")
    await hub.wait(300, 100)
    assert [again["text"] for again in await ringing(hub)] == [ring["text"]]
    await hub.wait(86400 - 300, 3600)
    assert ring["id"] in [tomorrow["id"] for tomorrow in await ringing(hub) if tomorrow["sounding"]]


async def test_someone_elses_is_stopped_only_by_name_and_their_reminder_not_at_all(hub):
    user = await hub.api("POST", "/users", {"name": "Sam", "role": "member"})
    sam = Actor(user["id"], "Sam", Role.MEMBER, signed_in=True)
    await hub.ask("timer_set", actor=sam, seconds=5, name="nap")
    await hub.ask("timer_set", actor=sam, seconds=5, message="take the pills")
    await hub.wait(5)
    assert await ringing(hub) == []
    assert await hub.ask("timer_stop") == "nothing is ringing"
    assert await hub.ask("timer_stop", name="pills") == "that is not ringing"
    visitor = Actor("visitor", "Visitor", Role.GUEST, signed_in=True)
    assert await hub.ask("timer_stop", actor=visitor, name="nap") == "that is not ringing"
    assert await hub.ask("timer_stop", name="nap") == "Stopped."
    assert await hub.ask("timer_stop", actor=sam, kind="alarm") == "nothing is ringing"
    assert await hub.ask("timer_stop", actor=sam) == "Stopped."
