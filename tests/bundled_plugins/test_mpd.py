"""The speaker, against a real Music Player Daemon with a null output."""

import asyncio
import contextlib
import subprocess

import pytest
from mpd import MPDClient, MPDError

from homeagent_edge.channels.voice.wav import Format, Sound
from homeagent_edge.contracts.home import HOME
from tests.support import eventually, free_port, program

SILENCE = Sound(bytes(2 * 8000 * 200), Format(8000)).wav()
SONGS = {  # made-up tags: artist, album, track, title, genre
    "harbour/b.flac": ("The Harbour Lights", "Low Tide (Remastered)", 1, "Stand by Me", "Folk"),
    "harbour/a.flac": ("The Harbour Lights", "Low Tide (Remastered)", 2, "Don't Go", "Folk"),
    "zoe/a.flac": ("Zoë & the Wolves", "Greatest Hits", 1, "Don't Go", "Jazz"),
    "zoe/b.flac": ("Zoë & the Wolves", "Greatest Hits", 2, 'Some "Nights"', "Jazz"),
    "volt/a.flac": ("AB/CD", "Greatest Hits", 1, "Track 9", "Rock"),
}
HARBOUR, ZOE = ["harbour/b.flac", "harbour/a.flac"], ["zoe/a.flac", "zoe/b.flac"]


class Daemon:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        plain = subprocess.run(
            [program("flac"), "-s", "-c", "-"], input=SILENCE, capture_output=True, check=True
        )
        for name, values in SONGS.items():
            (file := folder / "music" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(plain.stdout)
            tags = zip(("ARTIST", "ALBUM", "TRACKNUMBER", "TITLE", "GENRE"), values, strict=True)
            flags = [f"--set-tag={tag}={value}" for tag, value in tags]
            subprocess.run(["metaflac", "--no-utf8-convert", *flags, file], check=True)
        (folder / "Sunday Morning.m3u").write_text("volt/a.flac\nzoe/b.flac\n")
        (folder / "mpd.conf").write_text(
            f'music_directory "{folder}/music"\nplaylist_directory "{folder}"\n'
            f'db_file "{folder}/db"\nbind_to_address "127.0.0.1"\nport "{self.port}"\n'
            'zeroconf_enabled "no"\npassword "let me in@read,add,control,admin"\n'
            'audio_output {\ntype "null"\nname "Nothing"\nmixer_type "null"\n}\n'
        )

    async def start(self):
        command = program("mpd"), "--no-daemon", "--stderr", self.folder / "mpd.conf"
        self.process = await asyncio.create_subprocess_exec(*command, env={})

        def is_ready():
            with contextlib.suppress(OSError, MPDError):
                return self.ask("stats")["songs"] == str(len(SONGS))

        await eventually(is_ready)

    async def stop(self):
        if self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    def ask(self, command, *arguments):
        client = MPDClient()
        client.connect("127.0.0.1", self.port)
        try:
            client.password("let me in")
            return getattr(client, command)(*arguments)
        finally:
            client.disconnect()

    def queue(self):
        return [song["file"] for song in self.ask("playlistinfo")]

    async def reaches(self, **status):
        await eventually(lambda: status.items() <= self.ask("status").items())


@pytest.fixture
async def mpd(tmp_path):
    await (daemon := Daemon(tmp_path / "mpd")).start()
    yield daemon
    await daemon.stop()


async def shows(hub, *, available=True, **state):
    async def matches():
        device = await hub.device("Kitchen Speaker") or {"state": {}}
        return device.get("available") == available and state.items() <= device["state"].items()

    await eventually(matches)


@pytest.fixture
async def plugin(example, mpd):
    plugin = await example("mpd")
    await plugin.set(password="let me in", servers=f"Kitchen Speaker = 127.0.0.1:{mpd.port}")
    await shows(plugin.hub, playing=False)
    return plugin


async def test_what_people_ask_for(plugin, mpd, service):
    hub = plugin.hub
    service.reply("/four", SILENCE, kind="audio/wav")
    four, gone = f"{service.url}/four?a=1;b=2", f"{service.url}/gone"
    await plugin.set(stations=f"BBC Radio 4 = {four}; Old FM={gone}")
    for said, queue in (
        ("harbour lights", {*HARBOUR}),
        ("some music by Zoe and the Wolves", {*ZOE}),
        ("the harbor lights", {*HARBOUR}),
        ("ab cd", ["volt/a.flac"]),
        ("some jazz", {*ZOE}),
        ("folk music", {*HARBOUR}),
        ("the album low tide", HARBOUR),
        ("greatest hits by zoe", ZOE),
        ("Stand by me", HARBOUR[:1]),
        ("some nights", ZOE[1:]),
        ("the song don\u2019t go by zoë and the wolves", ZOE[:1]),
        ("track nine", ["volt/a.flac"]),
        ("my sunday morning playlist", ["volt/a.flac", "zoe/b.flac"]),
        ("some music", {*SONGS}),
        ("radio four", [four]),
        ("the radio", [four]),
        (four, [four]),
    ):
        action = await hub.set("Kitchen Speaker", play=said)
        assert action["status"] == "confirmed", (said, action)
        assert type(queue)(mpd.queue()) == queue, said
        assert mpd.ask("status")["state"] == "play"
    for said in ("BBC Radio 3", "greatest hits by nobody", "it", '"\nclear\n', "?!"):
        action = await hub.set("Kitchen Speaker", play=said)
        assert action["status"] == "failed" and "no artist, album, song" in action["detail"], said
    assert mpd.queue() == [four] and mpd.ask("status")["state"] == "play"
    action = await hub.set("Kitchen Speaker", play="old fm")
    assert action["status"] == "failed" and "could not play it" in action["detail"]


async def test_sentences_a_while_and_an_outage(plugin, mpd):
    hub = plugin.hub
    device = (await hub.device("Kitchen Speaker"))["id"]
    await hub.set("Kitchen Speaker", play="low tide", volume=40)
    await shows(hub, title="Stand by Me by The Harbour Lights")
    for sentence, status in (
        ("next track", {"song": "1"}),
        ("louder", {"volume": "50"}),
        ("mute", {"volume": "0"}),
        ("unmute the speaker", {"volume": "50"}),
        ("pause", {"state": "pause"}),
        ("resume the music", {"state": "play"}),
    ):
        reply = await hub.chat(sentence)
        assert [action["status"] for action in reply["actions"]] == ["confirmed"], reply
        await mpd.reaches(**status)
    assert "no next track" in (await hub.chat("skip"))["response"]

    command = {"device": device, "set": {"play": "some jazz"}}
    await hub.tool("timer_set", for_seconds=1800, actions=[command])
    assert {*mpd.queue()} == {*ZOE}
    hub.clock.advance(1801)
    await mpd.reaches(state="pause")
    await shows(hub, playing=False)
    await hub.tool("device_set", device=device, play="ab cd")
    await mpd.reaches(state="play")

    await mpd.stop()
    await shows(hub, available=False)
    await mpd.start()
    await shows(hub, playing=False)
    assert (await hub.set("Kitchen Speaker", playing=True))["status"] == "confirmed"
    assert {*mpd.queue()} == {*SONGS}
    await plugin.set(password="not that")
    await shows(hub, available=False)
    await plugin.shows("plugin.mpd.password")
    await plugin.set(stations="Jazz FM")
    await plugin.shows("write “Jazz FM” as NAME = http")


async def test_a_ringing_timer_lowers_it_even_across_a_restart(plugin, mpd):
    hub = plugin.hub
    await hub.api("PATCH", await hub.path("Kitchen Speaker"), {"area": "Kitchen"})
    await hub.set("Kitchen Speaker", play="jazz", volume=60)
    await hub.chat("set a timer for 5 seconds", area="Kitchen")
    hub.clock.advance(5)
    await mpd.reaches(volume="18")
    await hub.restart()
    await mpd.reaches(volume="60", state="play")

    await shows(hub, volume=60)
    # The hub showed 60 all along, so nothing tells when it knows that the volume is back.
    lower = hub.sdk.services.get(HOME).lower_music
    await eventually(lambda: lower("Kitchen") and mpd.ask("status")["volume"] == "18")
    await hub.chat("mute")
    await hub.chat("unmute the speaker")
    await mpd.reaches(volume="60")
