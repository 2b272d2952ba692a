"""How a site takes its turns."""

import pytest

from homeagent_edge.contracts.alerts import ALERTS, Alert
from homeagent_edge.sdk import Kind, Stage
from homeagent_edge.sdk.testing import fake_device
from tests.channels.voice.satellites import HermesSatellite, frames_of
from tests.channels.voice.servers import command, quiet, say, wake_word
from tests.support import eventually
from tests.support.homes import SMALL_HOME, sent

KITCHEN_ON = ("kitchen-light", {"on": True})
HALL_ON = ("hall-light", {"on": True})
LAMPS = [fake_device(f"{name} Lamp", Kind.LIGHT, "Office") for name in ("Desk", "Floor")]


def answers(hub, **replies):
    """Have a plugin answer these one-word sentences."""

    async def hook(context):
        context.response = replies.get(context.raw_message)

    hub.sdk.stages.add(Stage.ON_INPUT, hook)


async def test_a_sites_room_is_its_name_until_another_is_chosen(hub, kitchen):
    await kitchen.ask("turn on the lights")
    assert (await hub.site("kitchen"))["area"] == "Kitchen"
    await hub.api("PATCH", "/voice/sites/kitchen", {"area": "hall"})
    await kitchen.ask("turn on the lights")
    assert hub.driver.sent == [KITCHEN_ON, HALL_ON]
    await hub.restart()
    assert (await hub.site("kitchen"))["area"] == "Hall"


async def test_in_heard_as_and_moves_nothing_in_this_room(hub, kitchen):
    for text in ("Turn on the light and the hall.", "Lights on and the hall, please."):
        await kitchen.ask(text)
        assert KITCHEN_ON not in hub.driver.sent
    assert HALL_ON in hub.driver.sent
    await kitchen.ask("Turn on the lights and the hall light.")
    assert KITCHEN_ON in hub.driver.sent


async def test_nothing_is_taken_without_the_wake_word(hub, kitchen, engines):
    kitchen.stream(say("turn on the hall light") + quiet(1))
    await kitchen.ask("turn on the lights")
    assert engines.stt.heard == ["turn on the lights"]


async def test_a_misheard_wake_word_is_no_part_of_the_order(hub, kitchen, engines):
    wake = wake_word()[:8000] + say("turn on the heater and ") + wake_word()[-8000:]
    kitchen.stream(wake + say("turn on") + quiet(0.4) + say(" the lights") + quiet(1))
    await kitchen.ending()
    assert engines.stt.heard[0].startswith("turn on the heater")
    assert hub.driver.sent == [KITCHEN_ON]


async def test_a_server_is_told_a_new_wake_word_at_once(hub, kitchen, engines):
    await eventually(lambda: kitchen.stream(quiet(0.02)) or engines.wake.requests)
    await hub.configure(wake_word="okay_nabu")
    await eventually(
        lambda: kitchen.stream(quiet(0.02)) or engines.wake.requests[-1]["names"] == ["okay_nabu"]
    )


async def test_silence_is_never_transcribed(hub, kitchen, engines):
    kitchen.stream(wake_word() + quiet(2))
    await eventually(lambda: engines.vad.open)
    hub.clock.advance(7)
    assert await kitchen.ending() == "timeout"
    assert not engines.stt.requests
    assert not kitchen.played


async def test_of_two_sites_the_nearer_answers(hub, kitchen, broker):
    hall = await HermesSatellite.on(broker, "hall")
    for site, loudness in ((kitchen, 800), (hall, 9000)):
        site.stream(command("turn on the lights", loudness), size=100_000)
    await hall.ending()
    assert hub.driver.sent == [HALL_ON]
    assert not kitchen.got("dialogueManager/sessionStarted")
    hub.clock.advance(2)
    assert await kitchen.ask("turn on the lights") == "Turned on Kitchen Light."


async def test_it_does_not_obey_its_own_voice_however_long_the_reply(hub, kitchen, engines):
    kitchen.reports, engines.tts.seconds = False, 13
    kitchen.stream(command("turn on the lights"))
    await eventually(lambda: kitchen.played)
    hub.clock.advance(11)
    kitchen.stream(command("turn on the hall light"))
    await kitchen.peer.flush()
    assert (await hub.site("kitchen"))["state"] == "speaking"
    hub.clock.advance(3)
    await kitchen.ending()
    kitchen.reports, engines.tts.seconds = True, 0
    await kitchen.ask("turn on the heater")
    assert hub.driver.sent == [KITCHEN_ON, ("heater", {"on": True})]


async def test_a_neighbour_is_not_woken_by_the_hub_saying_its_name(hub, kitchen, broker, engines):
    hall = await HermesSatellite.on(broker, "hall")
    answers(hub, name="Say hey Jarvis, turn on the lights.")
    kitchen.reports, engines.tts.seconds = False, 60
    kitchen.stream(command("name"))
    await eventually(lambda: kitchen.played)
    hub.clock.advance(2)
    asked = len(engines.wake.requests)
    hall.stream(command("turn on the lights"))
    await eventually(lambda: len(engines.wake.requests) >= asked + 2)
    assert not hall.got("dialogueManager/sessionStarted")


async def test_a_question_opens_the_microphone_once_it_has_been_played(voice_hub, kitchen, engines):
    hub = await voice_hub(devices=SMALL_HOME + LAMPS)
    kitchen.reports, engines.tts.seconds = False, 30
    kitchen.stream(command("turn on the lamp"))
    await kitchen.take("asr/startListening")
    await eventually(lambda: kitchen.played)
    kitchen.stream(say("the desk lamp") + quiet(1))
    assert not kitchen.got("asr/startListening")
    kitchen.reports = True
    kitchen.finish_playing()
    await kitchen.take("asr/startListening")
    kitchen.stream(say("the floor lamp") + quiet(1))
    assert await kitchen.ending() == "nominal"
    assert hub.driver.sent == [("floor-lamp", {"on": True})]


async def test_a_late_echo_is_no_answer(hub, kitchen):
    answers(hub, help="Turn on the hall light?")
    await kitchen.asked_back("help")
    kitchen.stream(say("Turn on the hall light.") + quiet(1))
    await kitchen.ending()
    assert not hub.driver.sent


async def test_follow_ups_are_capped(hub, kitchen):
    answers(hub, why="Why not?")
    await kitchen.asked_back("why")
    for _ in range(2):
        kitchen.stream(say("why") + quiet(1))
        await kitchen.take("asr/startListening")
    kitchen.stream(say("why") + quiet(1))
    await kitchen.ending()
    assert kitchen.spoken == ["Why not?"] * 4


async def test_speech_starts_at_the_first_sentence_and_has_no_markdown(hub, kitchen, engines):
    answers(hub, plan="## Today\n- **Buy** milk.\n- See [the vet](http://vet.example/a).")
    kitchen.reports, engines.tts.seconds = False, 30
    kitchen.stream(command("plan"))
    await eventually(lambda: kitchen.played)
    assert len(engines.tts.requests) < 3
    kitchen.reports = True
    kitchen.finish_playing()
    await kitchen.ending()
    assert kitchen.spoken == ["Today", "Buy milk.", "See the vet."]


@pytest.mark.parametrize("interruption", [say("Stop!") + quiet(1), command("stop")], ids=len)
async def test_stop_ends_a_long_answer(hub, kitchen, engines, interruption):
    answers(hub, story="One. Two. Three.")
    kitchen.reports, engines.tts.seconds = False, 30
    kitchen.stream(command("story"))
    await eventually(lambda: kitchen.played)
    # A hum tells the connection that listens now from those that listened before the answer.
    hum = wake_word(300)[:256]
    kitchen.stream(hum + quiet(0.2))
    [listener] = await eventually(lambda: [one for one in engines.wake.open if hum in one.audio])
    kitchen.stream(interruption)
    await eventually(lambda: listener not in engines.wake.open)
    kitchen.finish_playing()
    assert await kitchen.ending() == "abortedByUser"
    assert kitchen.spoken == ["One."]


async def test_stop_with_nothing_to_stop_is_silent(hub, kitchen):
    assert await kitchen.ask("Never mind.") == ""


async def test_a_satellite_that_vanishes_mid_sentence_does_nothing(hub, kitchen, engines):
    kitchen.stream(wake_word() + quiet(0.4) + say("turn on the lights") * 10)
    await eventually(lambda: any(vad.last_voice for vad in engines.vad.open))
    await eventually(lambda: hub.clock.advance(1) or kitchen.got("dialogueManager/sessionEnded"))
    assert await kitchen.ending() == "timeout"
    assert not engines.stt.requests
    assert await kitchen.ask("turn on the hall light") == "Turned on Hall Light."


async def test_an_overlong_utterance_is_refused_whole(hub, kitchen):
    said = await kitchen.ask("turn on the lights" + " " * 16_000)
    assert said == "That was longer than 15 seconds, so I did nothing."
    assert not hub.driver.sent


@pytest.mark.parametrize("job", ["wake", "vad", "stt"])
async def test_an_engine_that_dies_is_reported_and_the_site_recovers(hub, kitchen, engines, job):
    async def notices():
        return "cannot be reached" in str((await hub.api("GET", "/status"))["notices"])

    await (engine := getattr(engines, job)).stop()
    kitchen.stream(quiet(1) if job == "wake" else command("turn on the hall light"))
    await eventually(notices)
    if job != "wake":
        assert await kitchen.ending() == "error"
        assert "cannot be reached" in kitchen.spoken[0]
    await engine.start()
    await kitchen.ask("turn on the lights")
    assert hub.driver.sent == [KITCHEN_ON]
    assert not await notices()


async def test_a_recogniser_that_hangs_never_acts_late(hub, kitchen, engines):
    engines.stt.gate.clear()
    kitchen.stream(command("turn on the hall light"))
    await eventually(lambda: engines.stt.requests)
    hub.clock.advance(31)
    assert await kitchen.ending() == "error"
    engines.stt.gate.set()
    await kitchen.ask("turn on the lights")
    assert hub.driver.sent == [KITCHEN_ON]


async def test_a_slow_answer_does_not_hold_up_the_next_command(hub, kitchen):
    hub.driver.silent.add("heater")
    kitchen.stream(command("turn on the heater"))
    await sent(hub)
    kitchen.send("dialogueManager/startSession")
    await kitchen.ending()
    await eventually(lambda: len(kitchen.got("asr/startListening")) == 2)
    kitchen.stream(say("turn on the lights") + quiet(1))
    await eventually(lambda: len(kitchen.played) == 2)
    assert "Turned on Kitchen Light." in kitchen.spoken
    assert "I cannot confirm it" in " ".join(kitchen.spoken)


async def test_a_timer_rings_where_it_was_set_even_after_a_restart(hub, kitchen, broker):
    hall = await HermesSatellite.on(broker, "hall")
    await hall.ask("turn on the lights")
    hub.clock.advance(2)
    assert "5 minutes" in await kitchen.ask("set a timer for 5 minutes")
    watcher = await broker.peer("homeagent/status")
    await hub.restart()
    await eventually(lambda: len(watcher.messages) == 3)
    kitchen.played.clear()
    hub.clock.advance(301)
    await kitchen.ending()
    assert any(frames_of(kitchen.played[0].payload))
    assert "timer" in kitchen.spoken[1]
    assert len(hall.played) == 1


async def test_words_that_cannot_end_a_sentence_are_given_longer(hub, kitchen):
    for first, rest in (
        ("turn on the heater in", " ten minutes"),
        ("turn on the heater, um", " at 9 pm"),
    ):
        kitchen.stream(command(first) + quiet(0.5) + say(rest) + quiet(1), size=32_000)
        assert await kitchen.ending() == "nominal"
        assert kitchen.got("asr/textCaptured")[-1]["text"] == first.removesuffix(", um") + rest
    assert not hub.driver.sent


async def ringing(hub, kitchen, request="set a timer for 5 minutes"):
    await kitchen.ask(request)
    kitchen.played.clear()
    hub.clock.advance(301)
    await kitchen.ending()


async def chimes_again(hub, kitchen):
    before = len(kitchen.played)

    async def has_chimed():
        hub.clock.advance(1)
        for _ in range(2):  # or the clock would run through the ringing while the broker is busy
            await kitchen.peer.flush()
        return len(kitchen.played) > before

    await eventually(has_chimed)
    assert kitchen.played[-1].payload == kitchen.played[0].payload


async def stays_quiet(hub, kitchen):
    await hub.reaches("kitchen", "idle")
    await kitchen.peer.flush()
    kitchen.played.clear()
    for _ in range(6):
        hub.clock.advance(5)
        await kitchen.peer.flush()
    assert not kitchen.played


@pytest.mark.parametrize(
    "how",
    ["stop", "wake word", "button", "another room", "by name, from another room", "page", "time"],
)
async def test_a_timer_rings_until_it_is_stopped(hub, kitchen, broker, engines, how):
    await ringing(hub, kitchen)
    for _ in range(2):
        await chimes_again(hub, kitchen)
    if how == "stop":
        kitchen.stream(say("Stop.") + quiet(1))
        await eventually(lambda: "Stop." in engines.stt.heard)
    elif how == "wake word":
        await kitchen.ask("turn on the heater")
    elif how == "button":
        kitchen.send("dialogueManager/startSession")
        kitchen.stream(say("is the heater on") + quiet(1))
        await kitchen.ending()
    elif how == "by name, from another room":
        await (await HermesSatellite.on(broker, "hall")).ask("stop the timer")
    elif how == "another room":
        await (await HermesSatellite.on(broker, "hall")).ask("stop")
    elif how == "page":
        [ring] = (await hub.api("GET", "/timers"))["ringing"]
        await hub.api("POST", f"/timers/{ring['id']}/stop")
    else:
        hub.clock.advance(120)
    await stays_quiet(hub, kitchen)
    assert len((await hub.api("GET", "/timers"))["ringing"]) == (how == "time")


async def test_the_wake_word_leaves_a_ringing_timer_to_be_snoozed(hub, kitchen):
    await ringing(hub, kitchen)
    await kitchen.ask("snooze")
    assert len((await hub.api("GET", "/timers"))["timers"]) == 1


async def test_an_emergency_is_said_again_until_someone_says_stop(hub, kitchen):
    await kitchen.ask("turn on the lights")
    hub.sdk.services.get(ALERTS).send(Alert("There is smoke.", urgency="emergency"))
    for times in (1, 2):
        await kitchen.ending()
        assert " ".join(kitchen.spoken).count("There is smoke.") == times
        await hub.reaches("kitchen", "idle")
        hub.clock.advance(60 if times == 1 else 0)
    await kitchen.ask("stop the alarm")
    assert (await hub.api("GET", "/alerts"))["alerts"][0]["answered_by"] == "Someone at home"


async def test_a_missed_timer_is_told_once(hub, kitchen):
    await kitchen.ask("turn on the lights")
    place = {"channel": "voice/kitchen", "conversation": "default"}
    hub.sdk.events.publish("timer_rang", {"kind": "timer", "missed": True, **place})
    await hub.api("POST", "/voice/sites/kitchen/say", {"text": "I missed the timer."})
    await kitchen.ending()
    await stays_quiet(hub, kitchen)


async def test_a_reminder_is_said_once(hub, kitchen):
    await ringing(hub, kitchen, "remind me in 5 minutes to feed the cat")
    assert "feed the cat" in kitchen.spoken[1]
    await stays_quiet(hub, kitchen)


async def test_an_announcement_is_heard_only_in_the_room_that_it_names(hub, kitchen):
    await kitchen.ask("turn on the heater")
    assert (await hub.chat("announce that dinner is ready"))["response"] == "Announced."
    await kitchen.ending()
    assert (
        "no speaker at Hall" in (await hub.chat("announce in the hall that it is late"))["response"]
    )
    for room, words in (("hall", "wipe your feet"), ("kitchen", "we have a visitor")):
        await hub.chat(f"when the hall light turns on, announce in the {room} that {words}")
    assert len((await hub.api("GET", "/rules"))["rules"]) == 2
    hub.driver.link.report("hall-light", {"on": False}, live=False)
    hub.driver.link.report("hall-light", {"on": True})
    await kitchen.ending()
    assert kitchen.spoken[-2:] == ["dinner is ready", "we have a visitor"]
    await stays_quiet(hub, kitchen)


async def test_a_rule_can_speak_and_listen(hub, kitchen):
    await kitchen.ask("turn on the heater")
    for state, channel, message in (
        (True, "voice", "Kitchen: Someone is in the hall."),
        (False, "voice_listen", "Kitchen"),
    ):
        when = {"device": "Hall Light", "property": "on", "equals": state}
        await hub.api(
            "POST", "/rules", {"when": when, "then": [{"channel": channel, "message": message}]}
        )
    hub.driver.link.report("hall-light", {"on": False}, live=False)
    hub.driver.link.report("hall-light", {"on": True})
    await kitchen.ending()
    assert kitchen.spoken[-1] == "Someone is in the hall."
    hub.driver.link.report("hall-light", {"on": False})
    await kitchen.take("asr/startListening")
    kitchen.stream(say("turn on the lights") + quiet(1))
    await kitchen.ending()
    assert hub.driver.sent[-1] == KITCHEN_ON


async def test_an_announcement_lowers_the_music_in_its_room(voice_hub, kitchen):
    hub = await voice_hub(devices=[fake_device("Radio", "media_player", "Kitchen")])
    hub.driver.link.report("radio", {"playing": True, "volume": 50})
    kitchen.stream(quiet(0.1))
    await hub.reaches("kitchen", "idle")
    await hub.api("POST", "/voice/sites/kitchen/say", {"text": "Dinner is ready."})
    await eventually(lambda: len(hub.driver.sent) == 2)
    assert [changes for _, changes in hub.driver.sent] == [{"volume": 15}, {"volume": 50}]
