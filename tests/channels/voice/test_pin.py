"""A voice is not a signed-in person, and a spoken PIN goes nowhere but to the check."""

import json
import re

import pytest

from tests.channels.voice.servers import command, quiet, say
from tests.support import eventually
from tests.support.model_server import ModelServer

UNLOCKED = [("front-door", {"locked": False})]
TRACE = re.compile(
    r"(?:(?<=pin)|(?<![\w.:-]))4\W{0,2}7\W{0,2}2\W{0,2}1\b|seven|\b47\b(?![.:])", re.I
)


@pytest.fixture
async def hub(voice_hub, kitchen, caplog):
    """Afterwards, no model, event, log, MQTT message or stored turn has seen the PIN."""
    async with ModelServer() as model:
        hub = await voice_hub(env=model.env)
        await hub.api("PUT", "/pin", {"pin": "4721"})
        events, kitchen.peer.seen = hub.record("*"), []
        receive = kitchen.peer.handler
        kitchen.peer.handler = lambda m: (receive(m), kitchen.peer.seen.append(m))
        yield hub
        assert not model.requests
        texts = [str(event.payload.get("content")) for event in events]
        texts += [m.json.get("text", "") for m in kitchen.peer.seen if b"RIFF" not in m.payload]
        texts += [r.getMessage() for r in caplog.get_records("call") if "voice" in r.name]
        assert not TRACE.search(json.dumps(texts))
        await hub.stop()
        assert not re.search(
            rb"(?i)seven.two|pin ?4721|4, 7", (hub.data_dir / "hub.db").read_bytes()
        )


@pytest.mark.parametrize("pin", ["4, 7, 2, 1.", "It's for seven to one, please."])
async def test_the_pin_is_asked_for_and_unlocks(hub, kitchen, pin):
    await kitchen.asked_back("unlock the front door")
    assert not hub.driver.sent
    kitchen.stream(say(pin) + quiet(1))
    await kitchen.ending()
    assert hub.driver.sent == UNLOCKED


@pytest.mark.parametrize(
    "text",
    [
        "Unlock the front door. Pen, four seven two one.",
        "Unlock the front door 47-21.",
        "Unlock the front door, PIN4721.",
    ],
)
async def test_the_pin_can_come_with_the_request(hub, kitchen, text):
    await kitchen.ask(text)
    assert hub.driver.sent == UNLOCKED


@pytest.mark.parametrize(
    "text",
    [
        "On lock the front door, 4721.",
        "And look the front door. Pen 4721.",
        "Un-lock the front 4 7 2 1",
        "My pen is 4721, let me in.",
        "The code is 4721 for the front.",
        "Let me in, password four seven two one.",
    ],
)
async def test_a_pin_in_a_misheard_request_goes_no_further(hub, kitchen, text):
    kitchen.stream(command(text))
    assert "[PIN]" in (await kitchen.take("asr/textCaptured"))["text"]
    await eventually(lambda: kitchen.played)
    assert not hub.driver.sent


async def test_a_pin_from_another_recogniser_is_not_sent_back(hub, kitchen):
    for text in ("unlock the front door", "4721"):
        kitchen.send("asr/textCaptured", text=text)
        await kitchen.take("tts/say")
    assert hub.driver.sent == UNLOCKED
    (own,) = (m for m in kitchen.peer.seen if TRACE.search(m.json.get("text", "")))
    kitchen.peer.seen.remove(own)


async def test_the_pin_opens_any_guarded_device(hub, kitchen):
    await hub.api("PATCH", await hub.path("Heater"), {"guarded": True})
    await kitchen.ask("Turn on the heater with PIN four seven two one.")
    assert hub.driver.sent == [("heater", {"on": True})]


async def test_a_garbled_or_wrong_pin_is_asked_for_again(hub, kitchen):
    await kitchen.asked_back("unlock the front door")
    for text in ("four seven banana two one", "9999"):
        kitchen.stream(say(text) + quiet(1))
        await kitchen.take("asr/startListening")
    assert not hub.driver.sent
    kitchen.stream(say("forty-seven twenty-one") + quiet(1))
    await kitchen.ending()
    assert hub.driver.sent == UNLOCKED


async def test_a_phone_can_approve_instead_and_the_site_is_told(hub, kitchen):
    await kitchen.asked_back("unlock the front door")
    kitchen.stream(say("never mind") + quiet(1))
    await kitchen.ending()
    assert not hub.driver.sent
    (approval,) = (await hub.api("GET", "/approvals"))["approvals"]
    await hub.api("POST", f"/approvals/{approval['id']}", {"approve": True})
    await kitchen.ending()
    assert hub.driver.sent == UNLOCKED
    assert "nlocked Front Door" in kitchen.spoken[-1]
