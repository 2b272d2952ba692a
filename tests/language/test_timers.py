"""Timers, reminders, and actions for later or for a while. The sentences are model-labelled."""

import pytest

from homeagent_edge.sdk import HOUSEHOLD, Message
from tests.support import eventually


async def test_a_temporary_action_runs_and_ends(talk):
    await talk.chat("run the towel rail for twenty minutes")
    assert talk.state("Towel Rail")["on"]
    talk.hub.clock.advance(1201)
    await eventually(lambda: not talk.state("Towel Rail")["on"])


async def test_a_timer_is_changed_by_name_or_as_it(talk):
    assert "7 minutes" in await talk.chat("tea timer for 5 minutes", "add two minutes")
    assert "9 minutes" in await talk.chat("rice timer for an hour", "make it 9 minutes")
    assert "6 minutes" in await talk.chat("take a minute off the tea timer")
    assert "11 minutes" in await talk.chat("give the tea timer five more minutes")
    assert "Cancelled the rice timer" in await talk.chat("cancel the timer", "the rice one")
    assert "tea" in await talk.chat("how long is left")
    await talk.chat("turn off the TV in an hour", "set an alarm for 7pm")
    assert "TV" in await talk.chat("cancel the TV timer")
    assert "Cancelled" in await talk.chat("cancel my 7pm alarm")


async def test_all_timers_spares_alarms_reminders_and_endings(talk):
    await talk.chat("tea timer for 5 minutes", "turn off the TV in an hour", "wake me at 7am")
    await talk.chat("remind me to stretch at 5pm", "run the heater for ten minutes")
    left = "the timer to turn off Heater, the reminder “stretch” and the 07:00 alarm"
    assert await talk.chat("cancel all my timers") == (
        f"Cancelled the timer to turn off TV and the tea timer. Still set: {left}."
    )
    assert await talk.chat("cancel all my timers") == f"I changed nothing. Still set: {left}."
    await talk.chat("rice timer for an hour")
    assert await talk.chat("cancel all alarms") == "Cancelled the 07:00 alarm."
    assert await talk.chat("cancel my reminders") == "Cancelled the reminder “stretch”."
    assert "Cancelled the rice timer." in await talk.chat("cancel the timers")
    assert "changed nothing" in await talk.chat("pause all timers")
    assert "changed nothing" in await talk.chat("cancel all timers")
    assert talk.state("Heater")["on"]
    talk.hub.clock.advance(601)
    await eventually(lambda: not talk.state("Heater")["on"])


async def test_the_timer_is_not_a_reminder_by_default(talk):
    await talk.chat("remind me to stretch at 5pm", "run the heater for ten minutes")
    assert (await talk.chat("cancel the timer")).startswith("Which one")
    reply = await talk.chat("tea timer for 5 minutes", "cancel the timer")
    assert reply == "Cancelled the tea timer."


async def test_an_alarm_that_repeats_is_never_denied_nor_ended_by_the_way(talk):
    saved = await talk.chat("set a gym alarm for 6pm every day")
    assert saved.startswith("Saved the rule")
    for question in ("what alarms do I have", "when is my alarm"):
        assert await talk.chat(question) == "The gym alarm rings every day at 18:00."
    for sentence in ("cancel my alarm", "stop the alarm", "dismiss the gym alarm"):
        assert (await talk.chat(sentence)).startswith("Shall I skip the next one, or delete")
    reply = await talk.chat("wake me at 9pm", "cancel my alarm")
    assert reply == "Cancelled the 21:00 alarm. The gym alarm rings every day at 18:00."
    await talk.chat("wake me at 9pm", "cancel all alarms", "undo")
    assert (await talk.chat("list my alarms")).count("alarm") == 2
    assert await talk.chat("what reminders do I have") == "There are no reminders."
    assert (await talk.chat("pause the alarm rule")).startswith("Paused the rule")


async def test_a_reminder_that_repeats_is_its_makers_and_outlives_being_dismissed(talk):
    wish = "remind me to test the smoke alarm every Sunday at 8pm"
    await talk.chat(wish)
    key = await talk.hub.add_user("member", "member")

    async def other(sentence):
        return (await talk.hub.chat(sentence, key=key))["response"]

    assert await other("what reminders do I have") == "There are no reminders."
    assert await other("cancel the smoke reminder") == "There is no such reminder."
    assert "test the smoke alarm" in await talk.chat("what reminders do I have")
    assert await talk.chat("what alarms do I have") == "There are no alarms."
    assert (await talk.chat("dismiss the smoke reminder")).startswith("Shall I skip")
    assert (await other(wish)).startswith("Saved the rule")
    assert (await other(wish)).startswith("I already have that rule")
    for own in ({}, {"key": key}):
        assert len((await talk.hub.api("GET", "/rules", **own))["rules"]) == 1


async def test_undo_after_a_request_that_changed_nothing_moves_nothing(talk):
    for request in ("wake me at 7am every day", "add milk to the shopping list"):
        talk.reset(on=False)
        reply = await talk.chat(request, "turn on the heater", request, "undo")
        assert reply.startswith("That changed nothing")
        assert talk.state("Heater")["on"]


async def titles(talk):
    return [timer["title"] for timer in (await talk.hub.api("GET", "/timers"))["timers"]]


@pytest.mark.parametrize(
    "sentence",
    ["stop the alarm", "stop the timer", "cancel it", "pause the alarm", "turn off the alarm"],
)
@pytest.mark.parametrize("wish", ["set a timer for 1 minute", "wake me at 10:01am every day"])
async def test_stopping_what_has_just_rung_takes_no_other(talk, wish, sentence):
    async def say(text):
        return (await talk.hub.chat(text))["response"]

    rang = []
    talk.hub.sdk.events.subscribe("timer_rang", rang.append)
    for text in ("wake me up at 6am", "turn on the heater in 10 minutes", wish):
        await say(text)
    talk.hub.clock.advance(61)
    await eventually(lambda: rang)
    before = (await talk.hub.api("GET", "/timers"))["timers"]
    await say(sentence)
    after = (await talk.hub.api("GET", "/timers"))["timers"]
    assert [timer["due"] for timer in after] == [timer["due"] for timer in before]
    assert await titles(talk) == ["The timer to turn on Heater", "The 06:00 alarm"]
    await say("cancel the 6am alarm")
    assert await titles(talk) == ["The timer to turn on Heater"]


async def test_my_alarm_is_not_someone_elses(talk):
    await talk.chat("wake me up at 6am", "set a pasta timer for 10 minutes")
    member, guest = [await talk.hub.add_user(role, role) for role in ("member", "guest")]

    async def say(text, key=member):
        return (await talk.hub.chat(text, key=key))["response"]

    assert "someone else set the 06:00 alarm" in await say("cancel my alarm")
    assert "someone else set" in await say("cancel all alarms", guest)
    assert "Only a member" in await say("cancel the 6am alarm", guest)
    await say("wake me up at 8am")
    reply = await say("cancel all alarms")
    assert reply == "Cancelled the 08:00 alarm. Still set: the 06:00 alarm."
    await say("wake me up at 7am every weekday")
    assert "every weekday at 07:00?" in await say("cancel my alarm")
    assert await titles(talk) == ["The pasta timer", "The 06:00 alarm"]
    assert await say("cancel the timer") == "Cancelled the pasta timer."


async def test_a_reminder_asked_for_privately_is_private_or_refused(talk):
    wish = "remind me privately to see the lawyer"
    assert (await talk.chat(f"{wish} every Monday at 9am")).startswith("Saved the rule")
    assert (await aloud(talk, f"{wish} at 5pm")).startswith("I set nothing")
    said = await talk.chat(f"{wish} at 5pm")
    assert said.startswith("I will remind you at 17:00: see the lawyer.")


async def test_a_repeating_reminder_is_closed_to_others_even_an_owner(talk):
    hub, key = talk.hub, await talk.hub.add_user("member", "member")
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "Europe/Berlin"})
    await hub.chat("remind me to feed the cat every day at 8pm", key=key)
    [rule] = (await hub.api("GET", "/rules", key=key))["rules"]
    path, sooner = f"/rules/{rule['id']}", {"when": {"at": "10:01"}, "then": rule["then"]}
    assert (await hub.request("PUT", path, sooner))[0] == 404
    await hub.api("PUT", path, sooner, key=key)
    await hub.restart()

    async def heard(**who):
        return [m["content"] for m in (await hub.api("GET", "/chat/history", **who))["messages"]]

    async def rung():
        return "feed the cat" in await heard(key=key)

    hub.clock.advance(61)
    await eventually(rung)
    assert await heard() == []


async def test_a_removed_persons_delayed_action_is_on_record_as_not_done(talk):
    hub = talk.hub
    key = await hub.add_user("member", "member")
    await hub.chat("turn on the heater in 20 minutes", key=key)
    await hub.api("DELETE", f"/users/{(await hub.api('GET', '/me', key=key))['id']}")

    async def reasons():
        entries = (await hub.api("GET", "/audit?device=fake.heater"))["entries"]
        return [entry["detail"]["reason"] for entry in entries if entry["status"] == "failed"]

    await eventually(reasons)
    assert (await reasons(), await titles(talk)) == (["whoever set it was removed"], [])


async def aloud(talk, text, room="kitchen"):
    return (await talk.hub.sdk.input.ask(Message(text, f"speaker/{room}", HOUSEHOLD))).response


async def test_a_speaker_cannot_keep_a_door_unlocked_for_longer(talk):
    hub = talk.hub
    await talk.chat("unlock the front door for 5 minutes")
    [approval] = (await hub.api("GET", "/approvals"))["approvals"]
    await hub.api("POST", f"/approvals/{approval['id']}", {"approve": True})
    for sentence in ("cancel the timer", "pause the timer", "add 20 minutes to the timer"):
        assert "only a member who is signed in" in await aloud(talk, sentence)
        assert "by naming the device" in await talk.chat(sentence)
    assert "only a member" in await aloud(talk, "cancel the front door timer")
    [relock] = (await hub.api("GET", "/timers"))["timers"]
    assert (relock["paused"], relock["seconds_left"] <= 300) == (False, True)
    await hub.api("PATCH", f"/timers/{relock['id']}", {"add_seconds": 60})
    assert (await talk.chat("cancel the front door timer")).startswith("Cancelled")


async def test_the_timer_is_a_countdown_before_it_is_the_speakers_own(talk):
    await talk.hub.add_user("member", "member")
    await talk.chat("set a timer for 10 minutes")
    for sentence in ("wake me at 6am", "run the heater for 5 minutes"):
        await aloud(talk, sentence)
    assert await aloud(talk, "cancel the timer") == "Cancelled the timer for 10 minutes."


async def test_someone_who_lives_alone_reaches_their_alarms_from_any_room(talk):
    await talk.chat("wake me at 6am", "wake me at 7am every day")
    assert "every day at 07:00" in await aloud(talk, "what alarms do I have")
    assert (await aloud(talk, "cancel my alarm")).startswith("Cancelled the 06:00 alarm.")
    await talk.chat("delete the alarm rule")
    reply = await talk.chat("set an egg alarm for 5 minutes", "cancel the alarm")
    assert reply == "Cancelled the egg timer."


@pytest.mark.parametrize(
    ("rings", "then", "gone"),
    [
        ("remind me to stretch in 1 minute", ["cancel my alarm"], "06:00 alarm"),
        ("timer for 1 minute", ["how long is left on the rice timer", "cancel it"], "rice timer"),
        ("timer for 1 minute", ["run the heater for 20 minutes", "cancel it"], "timer to turn off"),
    ],
)
async def test_a_ring_does_not_stand_in_the_way_of_what_is_clear(talk, rings, then, gone):
    rang = talk.hub.record("timer_rang")
    first = "wake me at 6am" if "alarm" in gone else "set a rice timer for 20 minutes"
    for sentence in (first, "turn off the tv in an hour", rings):
        await aloud(talk, sentence)
    talk.hub.clock.advance(61)
    await eventually(lambda: rang)
    replies = [await aloud(talk, sentence) for sentence in then]
    assert replies[-1].startswith(f"Cancelled the {gone}")


async def ring(talk, wish, seconds=61):
    rang = talk.hub.record("timer_rang")
    await aloud(talk, wish)
    talk.hub.clock.advance(seconds)
    await eventually(lambda: rang)


async def test_what_rings_is_snoozed_or_stopped(talk):
    assert await aloud(talk, "snooze") == "Nothing is ringing."
    await ring(talk, "wake me at 10:01am every day")
    for sentence, minutes in {
        "snooze": 5,
        "snooze the alarm for ten minutes": 10,
        "snooze for 3": 3,
        "two more minutes": 2,
        "add 4 minutes": 4,
        "give me another 6 minutes": 6,
        "wake me again in 7 minutes": 7,
    }.items():
        assert await aloud(talk, sentence) == f"Snoozed for {minutes} minutes."
        await ring(talk, "what alarms do I have", minutes * 60 + 1)
    for sentence in ("stop", "I'm up", "turn off the alarm", "alarm off", "dismiss", "turn it off"):
        assert await aloud(talk, sentence) == "Stopped.", sentence
        assert not (await talk.hub.api("GET", "/timers"))["ringing"]
        await ring(talk, "timer for 1 minute")
    assert not (await talk.hub.api("GET", "/rules"))["rules"][0]["paused"]


async def test_a_skipped_alarm_stays_silent_once(talk):
    hub = talk.hub
    reply = await talk.chat("wake me at 10:05am every day", "skip the next alarm")
    assert "but not today" in reply
    await hub.restart()
    rang = hub.record("timer_rang")
    [rule] = (await hub.api("GET", "/rules"))["rules"]
    assert f"{hub.clock.local(rule['next_run']):%d %H:%M}" == "11 10:05"
    hub.clock.advance(rule["next_run"] - hub.clock.time() + 1)
    await eventually(lambda: rang)
    assert [event.payload["missed"] for event in rang] == [False]
    assert await talk.chat("when is my alarm") == "The alarm rings every day at 10:05."


async def test_the_stopwatch_counts_through_a_restart(talk):
    assert "not been started" in await talk.chat("check the stopwatch")
    await talk.chat("start a stopwatch")
    talk.hub.clock.advance(120)
    await talk.hub.restart()
    assert "running, at 2 minutes" in await talk.chat("how long has the stopwatch been running")
    assert "at 2 minutes" in await talk.chat("stop the stopwatch")
    talk.hub.clock.advance(600)
    await talk.chat("resume the stopwatch")
    talk.hub.clock.advance(60)
    assert "3 minutes" in await talk.chat("reset the stopwatch")
    assert "not been started" in await talk.chat("stopwatch")


async def test_a_request_for_later_is_carried_out_then(talk):
    await talk.chat("in ten minutes add milk to the shopping list")
    assert "milk" not in await talk.chat("what is on the shopping list")
    talk.hub.clock.advance(631)

    async def added():
        return "milk" in await talk.chat("what is on the shopping list")

    await eventually(added)
    assert (await talk.hub.api("GET", "/rules"))["rules"] == []


async def test_a_delayed_action_is_listed_with_its_length(talk):
    await talk.chat("kettle on at 11 for ten minutes")
    assert [t["for_seconds"] for t in (await talk.hub.api("GET", "/timers"))["timers"]] == [600]


@pytest.mark.parametrize("name", ["Alarm Panel", "Smoke Alarm"])
async def test_a_device_with_alarm_in_its_name_does_not_keep_the_alarm_clock_ringing(talk, name):
    await talk.edit("Office Sensor", name=name)
    await ring(talk, "wake me at 10:01am")
    assert await aloud(talk, "turn off the alarm") == "Stopped."
    assert f"{name} cannot do that" in await aloud(talk, f"turn off the {name}")


async def test_it_is_the_one_that_was_snoozed_a_while_ago(talk):
    await ring(talk, "remind me in one minute to stretch")
    await aloud(talk, "remind me again in ten minutes")
    talk.hub.clock.advance(200)
    assert "Cancelled" in await aloud(talk, "cancel it")
