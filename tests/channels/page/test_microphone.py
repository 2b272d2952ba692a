"""Talking to the page. The speech is synthetic; the models that hear it are real."""

import re

import pytest
from playwright.async_api import expect

from homeagent_edge.channels.voice.wav import parse_wav
from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.channels.page.household import HOME, furnished
from tests.channels.voice.clips import silence, spoken
from tests.channels.voice.satellites import wav
from tests.support import program
from tests.support.browser import PLAIN_HOST, button, check, chromium, open_page, shows
from tests.support.hub import KEY
from tests.support.weights import with_models

# Tells what the page plays, and whether it leaves a microphone open.
WATCH = """() => {
  Object.assign(window, { played: [], tracks: [] });
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function () {
    played.push(this.buffer.duration);
    start.call(this);
  };
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wanted) => {
    const stream = await open(wanted);
    tracks.push(...stream.getTracks());
    return stream;
  };
}"""


@pytest.mark.timeout(600)
async def test_holding_the_button_commands_a_light_and_plays_the_answer(start_hub, stack, tmp_path):
    program("espeak-ng")
    devices = HOME | {fake_device("Kitchen Light", Kind.LIGHT, "Kitchen"): {"on": False}}
    hub = await furnished(start_hub, devices, env=with_models("whisper-base", "piper-ljspeech"))
    for key, value in {"stt_model": "base", "tts_program": "espeak-ng"}.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.voice.{key}", "value": value})
    [clip] = spoken(["Turn on the kitchen light."])
    (sound := tmp_path / "microphone.wav").write_bytes(wav(silence(1.5) + clip))
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    flags.append(f"--use-file-for-fake-audio-capture={sound}%noloop")
    browser = await stack.enter_async_context(chromium(*flags, whole=True))
    page = await stack.enter_async_context(open_page(browser, f"{hub.url}/#/chat", key=KEY))
    await page.evaluate(WATCH)
    recordings = []
    page.on("request", lambda sent: "/voice/turn" in sent.url and recordings.append(sent))

    await button(page, "Hold to talk").hover()
    await page.mouse.down()
    await shows(page, "Let go to send")
    await page.wait_for_timeout(4500)  # the time it takes to say it
    async with page.expect_response("**/voice/speak", timeout=300_000) as speech:
        await page.mouse.up()
    assert hub.driver.sent == [("kitchen-light", {"on": True})]
    await expect(page.locator(".user")).to_have_text(re.compile("turn on the kitchen light", re.I))
    await expect(page.locator(".assistant .text")).to_have_text("Turned on Kitchen Light.")
    seconds = parse_wav(await (await speech.value).body()).seconds
    await expect(button(page, "Stop")).to_be_hidden()
    assert seconds > 0.8
    assert await page.evaluate("played") == [pytest.approx(seconds, abs=0.01)]

    await page.mouse.down()
    await shows(page, "Listening…")
    await check(page, "listening")
    await page.mouse.move(100, 300)  # sliding off it cancels
    await page.mouse.up()
    await button(page, "Hold to talk").press("Enter")
    await shows(page, "Tap the microphone to send")
    await page.get_by_role("link", name="Home").tap()  # and so does leaving
    await expect(page.locator(".listening")).to_have_count(0)
    assert await page.evaluate("tracks.map((track) => track.readyState)") == ["ended"] * 3
    assert len(recordings) == 1


async def test_it_explains_plain_http_a_refused_microphone_and_missing_models(start_hub, visit):
    hub = await furnished(start_hub)
    page = await visit(hub, "chat")
    never = "navigator.mediaDevices.getUserMedia = () => new Promise(() => {}); 0"
    await page.evaluate(never)
    await button(page, "Hold to talk").tap()
    await shows(page, "The hub cannot listen yet")
    await shows(page, "It first needs to fetch its models")
    await check(page, "no-models")

    await page.reload()
    await page.route("**/voice/prepare", lambda route: route.fulfill(json={}))
    await button(page, "Hold to talk").tap()
    await shows(page, "The microphone is not available")

    hub.url = hub.url.replace("127.0.0.1", PLAIN_HOST)
    page = await visit(hub, "chat")
    await button(page, "Hold to talk").tap()
    await shows(page, "only over HTTPS")
    await check(page, "plain-http")
    await page.get_by_role("link", name="Set up a secure connection").tap()
    await expect(page).to_have_url(re.compile("#/https$"))
    await expect(page.get_by_role("dialog")).to_have_count(0)
