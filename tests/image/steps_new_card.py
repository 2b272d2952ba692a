"""A second card, with 1 GB, in place of one that has died."""

import asyncio
import contextlib
import json
from urllib.parse import quote

from tests.channels.voice.clips import silence, spoken
from tests.channels.voice.satellites import wav
from tests.frozen import world
from tests.frozen.test_samples import PASSING, losses
from tests.image import steps
from tests.image.machine import until
from tests.support.bridge import LIGHT, Bridge
from tests.support.broker import Peer


async def it_boots_with_1_GB(card):  # noqa: N802
    card.allow_ssh()
    await card.start()


async def _restore(card, path, passphrase, body=None):
    since = await until(lambda: steps._started(card), 200, "SSH")
    await card.api("POST", path, body, headers={"X-Passphrase": quote(passphrase)})
    await until(lambda: steps._restarted(card, since), 600, "the hub to restart")
    waiting = "test ! -e /var/lib/homeagent/data/appliance-state.json && echo taken"
    await until(lambda: card.shell(waiting), 200, "the root helper to take its part")


async def its_first_page_offers_the_usb_stick_and_restores_from_it(card):
    stick = card.folder.with_name("stick.img")
    assert stick.exists(), "the machine 512mb must fill the stick first"
    await card.plug_in(stick)

    async def offered():
        return (await card.api("GET", "/setup/restore")).get("on_sticks")

    copy = (await until(offered, 300, "the offer"))[0]
    await _restore(
        card, f"/setup/restore?stick={copy['stick']}&name={copy['name']}", steps.PASSPHRASE
    )
    card.key = stick.with_suffix(".key").read_text()
    assert (await card.api("GET", "/me"))["name"] == steps.OWNER["name"]
    assert "Room 1" in str(await card.api("GET", "/areas"))
    assert "bridge" in str(await card.api("GET", "/appliance/logins"))
    assert (await card.api("GET", "/backups/sticks"))["chosen"] == copy["stick"]


async def _owner(card):
    if card.key == "none yet":
        await steps._claim(card)


async def _peer(card, name, kind, topics):
    made = await card.api("POST", "/appliance/logins", {"name": name, "kind": kind})
    login = name, made["password"]
    await until(lambda: asyncio.to_thread(steps.accepts, card.ports[1883], *login), 90, "the login")
    peer = Peer(card.ports[1883], [topics], login)
    await peer.ready()
    return contextlib.closing(peer)


async def the_wake_word_and_a_spoken_command_switch_a_light(card):
    """A satellite only streams. The card detects, hears and answers, with its default settings."""
    await _owner(card)
    wake, command = spoken(["Hey Jarvis.", "Turn on the kitchen light."])
    sound = silence(0.5) + wake + silence(0.6) + command + silence(1.2)
    site = "hermes/audioServer/hall"
    with (
        await _peer(card, "second", "full", "zigbee2mqtt/#") as peer,
        await _peer(card, "hall", "satellite", f"{site}/playBytes/+") as satellite,
    ):
        bridge = Bridge(peer, "zigbee2mqtt", 2, "json")
        bridge.add("Kitchen Light", LIGHT, state="OFF")
        await bridge.start()

        async def listed():
            devices = (await card.api("GET", "/devices"))["devices"]
            return [device for device in devices if device["available"] and device["state"]]

        async def answered():
            return bridge.commands and satellite.messages

        await until(listed, 120, "the light")
        for at in range(0, len(sound), 4096):
            satellite.publish(f"{site}/audioFrame", wav(sound[at : at + 4096]))
        await until(answered, 900, "the command and its answer")
        assert bridge.commands == [("Kitchen Light", {"state": "ON"})]
    engines = (await card.api("GET", "/voice"))["engines"].values()
    assert not any(engine["problem"] for engine in engines), engines
    return f"{', '.join(it['engine'] for it in engines)}; {(await steps._memory(card))[1]}"


async def the_doctor_reports_on_the_hardware(card):
    await _owner(card)
    report = await card.shell("homeagent doctor --hardware || true")
    for check in ("board", "pins", "serial", "zigbee", "audio"):
        assert f" {check}: " in report, report
    assert "s of speech in" in report, report
    return " ".join(
        line.partition("speech: ")[2] for line in report.splitlines() if " speech: " in line
    )


async def the_piper_voice_for_larger_boards_speaks(card):
    await _owner(card)
    voice = await card.shell("ls /var/lib/homeagent/models/piper-ljspeech*/*.onnx")
    await card.api("PUT", "/settings", {"key": "plugin.voice.tts_voice", "value": voice})
    assert steps._loud(await card.api("POST", "/voice/speak", {"text": "The light is on."}))
    assert (await card.api("GET", "/voice"))["engines"]["tts"]["engine"].startswith("Piper")


async def a_backup_of_the_first_release_restores_whole(card):
    await _owner(card)
    # The broker must forget the simulated bridge, whose list lacks the backup's devices.
    await card.shell(
        "systemctl stop mosquitto; rm /var/lib/mosquitto/mosquitto.db; systemctl start mosquitto"
    )
    sample = json.loads((world.HERE / "0.1.0/sample.json").read_bytes())
    backup = (world.HERE / "0.1.0/backup.tar.gz.age").read_bytes()
    await _restore(card, "/backups/restore", world.PASSPHRASE, backup)
    card.key = sample["keys"]["owner"]
    assert (lost := await losses(card, sample, but=PASSING)) == [], lost
    logins = await card.api("GET", "/appliance/logins")
    assert logins == {"logins": [{"name": "satellite", "kind": "satellite"}]}
    assert await card.shell(f"cat {steps.ZIGBEE_SETTINGS}") == world.NETWORK_KEY
    return f"{sum(not route.startswith(PASSING) for route in sample['answers'])} routes compared"


NEEDED = {it_boots_with_1_GB}
