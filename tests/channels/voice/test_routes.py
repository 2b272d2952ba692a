"""The routes, the settings, and what an idle hub pays."""

import asyncio
import sys

import aiohttp
import pytest

from homeagent_edge.channels.voice.wav import parse_wav
from tests.channels.voice.satellites import frames_of, wav
from tests.channels.voice.servers import quiet, say, text_of
from tests.support import program
from tests.support.hub import KEY


async def speak(hub, text):
    url, headers = f"{hub.url}/api/v1/voice/speak", {"Authorization": f"Bearer {KEY}"}
    async with aiohttp.request("POST", url, json={"text": text}, headers=headers) as response:
        assert (response.status, response.content_type) == (200, "audio/wav")
        return await response.read()


async def test_a_recording_is_answered_as_its_sender(hub):
    audio = wav(say("turn on") + quiet(2) + say(" the lights") + quiet(0.1))
    reply = await hub.api("POST", "/voice/turn?area=hall&conversation=c", audio)
    assert (reply["heard"], reply["route"], reply["asks"]) == ("turn on the lights", "local", False)
    assert [action["status"] for action in reply["actions"]] == ["confirmed"]
    assert reply["speech"] == [reply["response"]] == ["Turned on Hall Light."]
    assert text_of(frames_of(await speak(hub, reply["speech"][0]))) == reply["response"]
    history = await hub.api("GET", "/chat/history?conversation=c")
    assert history["messages"][0]["content"] == "turn on the lights"
    files = [path for path in hub.data_dir.rglob("*") if path.is_file()]
    assert not any(say("turn on") in path.read_bytes() for path in files)


async def test_a_guests_voice_has_a_guests_rights(hub):
    guest = await hub.add_user("Visitor", "guest")
    audio = wav(say("unlock the front door") + quiet(0.1))
    reply = await hub.api("POST", "/voice/turn", audio, key=guest)
    assert [action["status"] for action in reply["actions"]] == ["awaiting_approval"]
    for method, path in (("POST", "/listen"), ("POST", "/say"), ("PATCH", ""), ("DELETE", "")):
        assert (await hub.request(method, f"/voice/sites/a{path}", {}, key=guest))[0] == 403


async def test_bad_requests_name_their_cause(hub):
    for method, path, body, status, cause in [
        ("POST", "/turn", b"\x1aE\xdf\xa3webm", 400, "not a WAV"),
        ("POST", "/turn", wav(quiet(31)), 413, "at most 30 seconds"),
        ("POST", "/speak", {"text": "***"}, 400, "nothing to say"),
        ("PATCH", "/sites/a", {"area": "Moon"}, 404, "no room called Moon"),
        ("PATCH", "/sites/a", {"role": "boss"}, 400, "role"),
        ("PATCH", "/sites/a", {"listen_topic": "a/#"}, 400, "one topic"),
        ("PATCH", "/sites/a%2Fb", {}, 400, "none of / + #"),
        ("DELETE", "/sites/a", None, 404, "no voice site"),
    ]:
        got, reply = await hub.request(method, f"/voice{path}", body)
        assert (got, cause in reply["error"]) == (status, True), reply
    for key, value in [
        ("stt_server", "http://127.0.0.1:1"),
        ("satellites", ["a=127.0.0.1"]),
        ("satellites", ["a=127.0.0.1:1", "a=127.0.0.1:2"]),
        ("language", "--help"),
    ]:
        body = {"key": f"plugin.voice.{key}", "value": value}
        assert (await hub.request("PUT", "/settings", body))[0] == 400


async def test_a_site_can_be_set_up_spoken_at_and_forgotten(hub, kitchen):
    assert (await hub.api("PATCH", "/voice/sites/kitchen", {"area": ""}))["area"] is None
    assert (await hub.api("PATCH", "/voice/sites/kitchen", {"area": None}))["area"] == "Kitchen"
    await hub.api("POST", "/voice/sites/kitchen/say", {"text": "Dinner."})
    await hub.api("POST", "/voice/sites/kitchen/listen", {"prompt": "Coming?"})
    await kitchen.take("asr/startListening")
    assert kitchen.spoken == ["Dinner.", "Coming?"]
    await hub.api("DELETE", "/voice/sites/kitchen")
    await hub.restart()
    assert not await hub.site("kitchen")


async def test_with_no_models_it_says_what_to_do(start_hub):
    hub = await start_hub()
    status = await hub.api("GET", "/voice")
    assert status["can_hear"] is False
    assert "homeagent models pull" in status["engines"]["stt"]["problem"]
    code, reply = await hub.request("POST", "/voice/turn", wav(quiet(1)))
    assert (code, "homeagent models pull" in reply["error"]) == (503, True)


async def test_espeak_speaks_when_the_chosen_engine_cannot(hub, engines):
    program("espeak-ng")
    await engines.tts.stop()
    assert parse_wav(await speak(hub, "--version is only text. So is this.")).seconds > 2
    assert "cannot be reached" in (await hub.api("GET", "/voice"))["engines"]["tts"]["problem"]


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("plugin", "homeagent_edge.channels.voice.site"), ("routes", "numpy")],
)
async def test_the_hub_loads_no_more_than_it_needs(module, unwanted):
    check = f"assert not {{{unwanted!r}, 'piper', 'wyoming'}} & set(sys.modules)"
    code = f"import sys, homeagent_edge.channels.voice.{module}; {check}"
    assert await (await asyncio.create_subprocess_exec(sys.executable, "-c", code)).wait() == 0
