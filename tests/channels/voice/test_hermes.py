"""The Hermes protocol, on a real broker."""

import asyncio

import pytest

from homeagent_edge.channels.voice.arbitration import Arbiter
from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import Clock, MqttMessage
from tests.channels.voice.satellites import HermesSatellite, wav
from tests.channels.voice.servers import command, quiet, say, wake_word
from tests.support import eventually
from tests.support.homes import sent

KITCHEN_ON = ("kitchen-light", {"on": True})
HALL_ON = ("hall-light", {"on": True})


async def test_a_turn_follows_the_protocol(hub, kitchen):
    kitchen.stream(command("turn on the hall light"), size=512)
    await eventually(lambda: len(kitchen.got("hotword/toggleOn")) == 3)
    assert hub.driver.sent == [HALL_ON]
    assert kitchen.spoken == ["Turned on Hall Light."]
    steps = [m.topic.split("/", 1)[1] for m in kitchen.peer.messages if "toggle" not in m.topic]
    request = kitchen.got("tts/say")[0]["id"]
    assert steps == [
        "hotword/hey_jarvis/detected",
        "dialogueManager/sessionStarted",
        "asr/startListening",
        "asr/textCaptured",
        "asr/stopListening",
        "tts/say",
        f"audioServer/kitchen/playBytes/{request}",
        "tts/sayFinished",
        "dialogueManager/sessionEnded",
    ]
    assert kitchen.got("asr/textCaptured")[0]["text"] == "turn on the hall light"
    toggles = kitchen.peer.on("hermes/hotword/+")
    assert all(m.json["reason"] and len(m.payload) < 200 for m in toggles)
    assert await kitchen.ending() == "nominal"


@pytest.mark.parametrize(
    ("topic", "body"),
    [
        ("hotword/porcupine/detected", {"modelId": "porcupine", "sessionId": None}),
        ("dialogueManager/startSession", {"init": {"type": "action", "canBeEnqueued": False}}),
    ],
)
async def test_a_satellite_can_be_the_trigger(hub, kitchen, topic, body):
    kitchen.send(topic, **body)
    session = (await kitchen.take("asr/startListening"))["sessionId"]
    frame = wav(say("turn on the lights") + quiet(1))
    kitchen.peer.publish(f"hermes/audioServer/kitchen/{session}/audioSessionFrame", frame)
    assert await kitchen.ending() == "nominal"
    assert hub.driver.sent == [KITCHEN_ON]


async def test_stop_listening_forces_a_transcript(hub, kitchen):
    kitchen.send("dialogueManager/startSession", init={"type": "action", "text": "Yes?"})
    session = (await kitchen.take("asr/startListening"))["sessionId"]
    kitchen.stream(say("turn on the lights") + quiet(0.1))
    kitchen.send("asr/stopListening", sessionId=session)
    await kitchen.ending()
    assert kitchen.spoken == ["Yes?", "Turned on Kitchen Light."]


async def test_a_whole_turn_may_come_in_one_burst(hub, kitchen):
    kitchen.stream(wake_word()[:8000])
    kitchen.send("hotword/default/detected", modelId="default")
    kitchen.stream(say("turn on the lights") + quiet(0.1))
    kitchen.send("asr/stopListening")
    assert await kitchen.ending() == "nominal"
    assert hub.driver.sent == [KITCHEN_ON]


async def test_a_satellite_that_sends_nothing_until_asked_is_not_kept_waiting():
    floor = Arbiter(Clock())
    claim = asyncio.create_task(floor.claim("kitchen", loudness=0))
    await asyncio.sleep(0)
    assert claim.result()
    assert not await floor.claim("hall", loudness=0)


async def test_others_can_have_it_speak_and_can_end_a_session(hub, kitchen):
    note = {"type": "notification", "text": "The post is here."}
    kitchen.send("dialogueManager/startSession", init=note, customData="mine")
    assert (await kitchen.take("dialogueManager/sessionEnded"))["customData"] == "mine"
    assert not kitchen.got("asr/startListening")
    kitchen.stream(quiet(0.1) + wake_word() + quiet(0.2))
    session = (await kitchen.take("asr/startListening"))["sessionId"]
    kitchen.peer.publish("hermes/dialogueManager/endSession", {"sessionId": session})
    assert await kitchen.ending() == "abortedByUser"
    kitchen.send("tts/say", text="Hello.", id="theirs")
    await eventually(lambda: "theirs" in [body["id"] for body in kitchen.got("tts/sayFinished")])
    assert kitchen.spoken == ["The post is here.", "Hello."]


async def test_text_in_gives_text_out_with_no_models(voice_hub, kitchen):
    hub = await voice_hub(real=True)
    kitchen.send("hotword/default/detected", modelId="default")
    kitchen.send("asr/textCaptured", text="turn on the lights", likelihood=1, sessionId="s1")
    said = await kitchen.take("tts/say")
    assert (said["text"], said["sessionId"]) == ("Turned on Kitchen Light.", "s1")
    assert hub.driver.sent == [KITCHEN_ON]
    assert not kitchen.played
    assert not kitchen.got("dialogueManager/sessionStarted")


async def test_a_text_only_site_is_not_answered_twice(hub, kitchen):
    await hub.api("PATCH", "/voice/sites/kitchen", {"role": "text"})
    kitchen.send("hotword/default/detected", modelId="default")
    kitchen.stream(command("turn on the lights"))
    kitchen.send("asr/textCaptured", text="turn on the lights")
    await kitchen.take("tts/say")
    assert hub.driver.sent == [KITCHEN_ON]
    assert not kitchen.played
    assert not kitchen.got("asr/startListening")


async def test_another_recogniser_does_not_repeat_a_command(hub, kitchen):
    kitchen.reports = False
    kitchen.stream(command("turn on the lights"))
    await kitchen.take("asr/textCaptured")
    kitchen.send("asr/textCaptured", text="Turn on the lights.")
    kitchen.send("asr/textCaptured", text="switch the hall light on")
    await sent(hub, 2)
    assert hub.driver.sent == [KITCHEN_ON, HALL_ON]


async def test_retained_messages_do_nothing(voice_hub, kitchen):
    body = {"siteId": "kitchen", "text": "turn on the hall light"}
    for topic in ("asr/textCaptured", "hotword/x/detected"):
        kitchen.peer.publish(f"hermes/{topic}", body, retain=True)
    kitchen.peer.publish(
        "hermes/audioServer/hall/audioFrame", wav(command("lights on")), retain=True
    )
    await kitchen.peer.flush()
    hub = await voice_hub()
    await kitchen.ask("turn on the lights")
    assert hub.driver.sent == [KITCHEN_ON]
    assert not await hub.site("hall")


async def test_a_sentence_with_a_frame_held_up_is_dropped(hub, kitchen):
    kitchen.stream(command("turn on the lights")[: -len(quiet(1))])
    await kitchen.take("asr/startListening")
    frame = MqttMessage("hermes/audioServer/kitchen/audioFrame", wav(say("not")), True, late=True)
    hub.sdk.services.get(MQTT).deliver(frame)
    kitchen.stream(quiet(1))
    assert await kitchen.ending() == "abortedByUser"
    assert not hub.driver.sent


async def test_bad_messages_are_named_once_and_harm_nothing(hub, kitchen, caplog):
    for _ in range(20):
        kitchen.peer.publish("hermes/audioServer/kitchen/audioFrame", b"not audio")
    for payload in (b"{", b"[]", b"\xff\x00", {"siteId": 7}, {"siteId": "a/#"}, b" " * 70_000):
        kitchen.peer.publish("hermes/hotword/x/detected", payload)
    assert await kitchen.ask("turn on the lights") == "Turned on Kitchen Light."
    assert caplog.text.count("not a WAV file") == 1
    assert "holds none of / + #" in caplog.text
    assert "Traceback" not in caplog.text
    assert [site["id"] for site in (await hub.api("GET", "/voice/sites"))["sites"]] == ["kitchen"]


async def test_sites_are_capped_and_strays_make_way(hub, kitchen, broker):
    await hub.api("PATCH", "/voice/sites/kitchen", {"area": "Kitchen"})
    for number in range(50):
        kitchen.peer.publish(f"hermes/audioServer/s{number}/audioFrame", wav(b""))
    assert await kitchen.ask("turn on the lights") == "Turned on Kitchen Light."
    assert len((await hub.api("GET", "/voice/sites"))["sites"]) == 32
    hub.clock.advance(61)
    hall = await HermesSatellite.on(broker, "hall")
    assert await hall.ask("turn on the lights") == "Turned on Hall Light."


async def test_any_message_can_start_the_listening(hub, kitchen):
    trigger = {"listen_topic": "buttons/red", "listen_payload": "single"}
    await hub.api("PATCH", "/voice/sites/kitchen", trigger)
    watcher = kitchen.peer
    watcher.publish("homeagent/voice/kitchen/listen", "anything")
    await kitchen.take("asr/startListening")
    kitchen.stream(say("turn on the lights") + quiet(1))
    await kitchen.ending()
    watcher.publish("buttons/red", {"action": "double"})
    kitchen.send("asr/textCaptured", text="turn on the hall light")
    await sent(hub, 2)
    assert (await hub.site("kitchen"))["state"] == "idle"
    watcher.publish("buttons/red", {"action": "single"})
    await kitchen.take("asr/startListening")


async def test_it_follows_the_mqtt_plugin_off_and_on(hub, kitchen):
    await hub.api("POST", "/plugins/mqtt/disable")
    assert (await hub.api("GET", "/voice"))["mqtt"] is False
    await hub.api("POST", "/plugins/mqtt/enable")

    def answered():
        hub.clock.advance(0.2)
        kitchen.send("asr/textCaptured", text="is the heater on")
        return kitchen.got("tts/say")

    await eventually(answered)
