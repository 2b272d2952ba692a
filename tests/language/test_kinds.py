"""Sentences about kinds that the grammar knows only by declaration. They are model-labelled."""

import pytest

from homeagent_edge.sdk import DeviceKind, Kind, Property, Verb
from homeagent_edge.sdk.testing import fake_device
from tests.language.talk import Talk, each

PLAYER = {"on": True, "playing": False, "muted": False, "volume": 30}
MODE = Property("mode", "choice", True, choices=("normal", "boost", "eco"))


def rows():
    def one(name, kind, area, state, *properties, **more):
        return fake_device(name, kind, area, *properties, **more), state

    humidifier = fake_device("x", Kind.HUMIDIFIER).properties
    relay = Property("on", "boolean", True)
    return [
        one("Kitchen Speaker", Kind.MEDIA_PLAYER, "Kitchen", PLAYER | {"playing": True}),
        one("Office Speaker", Kind.MEDIA_PLAYER, "Office", PLAYER),
        one("Big Screen", Kind.MEDIA_PLAYER, "Den", PLAYER, device_class="tv"),
        one("Rosie", Kind.VACUUM, "Hall", {"activity": "docked"}),
        one("Garden Tap", Kind.SWITCH, "Garden", {"on": False}, relay, device_class="valve"),
        one("Yard Siren", Kind.SIREN, "Garden", {"on": False}),
        one(
            "Mister",
            Kind.HUMIDIFIER,
            "Office",
            {"on": False, "target_humidity": 45},
            *humidifier,
            MODE,
        ),
        one("Cellar Dehumidifier", Kind.HUMIDIFIER, "Cellar", {"on": False}),
        one("Tank", Kind.WATER_HEATER, "Cellar", {"on": True, "target_temperature": 50}),
        one("Panel", Kind.ALARM_PANEL, "Hall", {"armed": "disarmed", "triggered": False}),
        one("Hall Light", Kind.LIGHT, "Hall", {"on": True, "brightness": 60}),
        one("Desk Fan", Kind.FAN, "Office", {"on": False}),
    ]


@pytest.fixture
async def talk(start_hub):
    return await Talk.start(start_hub, rows())


async def test_music_means_the_speaker_that_is_playing(talk):
    playing = "Kitchen Speaker"
    await talk.check(
        {
            "pause": each(playing, playing=False),
            "please pause the music": each(playing, playing=False),
            "stop the music": each(playing, playing=False),
            "turn on the hall light|pause": each(playing, playing=False),
            "next track": each(playing, next=True),
            "next": each(playing, next=True),
            "skip this song": each(playing, next=True),
            "play the previous song": each(playing, previous=True),
            "mute": each(playing, muted=True),
            "louder": each(playing, volume=40),
            "a bit quieter": each(playing, volume=25),
            "turn the volume down": each(playing, volume=20),
            "turn up the music": each(playing, volume=40),
            "set the volume to 55": each(playing, volume=55),
            "volume 20 percent": each(playing, volume=20),
            "mute the office": each("Office Speaker", muted=True),
            "next song on the office speaker": each("Office Speaker", next=True),
            "resume the office speaker": each("Office Speaker", playing=True),
            "turn off the TV": each("Big Screen", on=False),
            "pause the office speaker|resume it": each("Office Speaker", playing=True),
            "pause the music and turn off the hall light": each(playing, playing=False)
            | each("Hall Light", on=False),
        }
    )
    assert await talk.does("play some music", area="Office") == each("Office Speaker", playing=True)
    assert "from 0 to 100" in await talk.says("set the volume to 130")
    assert await talk.does("turn off the speaker in the den") == {}


async def test_each_new_kind_has_its_sentences(talk):
    await talk.check(
        {
            "start the vacuum": each("Rosie", activity="cleaning"),
            "turn on the hoover": each("Rosie", activity="cleaning"),
            "start vacuuming": each("Rosie", activity="cleaning"),
            "pause Rosie": each("Rosie", activity="paused"),
            "stop the vacuum": each("Rosie", activity="returning"),
            "could you send the vacuum back to its dock please": each(
                "Rosie", activity="returning"
            ),
            "start the vacuum|send it home": each("Rosie", activity="returning"),
            "start the vacuum|stop": each("Rosie", activity="returning"),
            "start the vacuum and the desk fan": each("Rosie", activity="cleaning")
            | each("Desk Fan", on=True),
            "open the valve": each("Garden Tap", open=True),
            "turn on the garden tap": each("Garden Tap", open=True),
            "shut off the water valve": each("Garden Tap", open=False),
            "sound the siren": each("Yard Siren", on=True),
            "silence the siren": each("Yard Siren", on=False),
            "turn on the humidifier": each("Mister", on=True),
            "turn on the dehumidifier": each("Cellar Dehumidifier", on=True),
            "set the humidifier to 55%": each("Mister", target_humidity=55),
            "set the humidifier to eco mode": each("Mister", mode="eco"),
            "set the water heater to 60 degrees": each("Tank", target_temperature=60),
            "turn off the hot water": each("Tank", on=False),
            "arm the alarm": each("Panel", armed="away"),
            "arm the alarm system for the night": each("Panel", armed="night"),
            "set the security system to home": each("Panel", armed="home"),
            "disarm the alarm": each("Panel", armed="disarmed"),
        }
    )


async def test_they_move_for_nothing_less(talk):
    sentences = [
        *("don't start the vacuum", "don't pause", "should I disarm the alarm?", "pause?"),
        *("turn off the alarm", "turn off the alarm system", "send the hall light home"),
        *("I sent the vacuum home", "pause the timer", "skip breakfast", "play chess"),
        *("next week", "vacuum the kitchen", "turn up the heating", "mute the hall light"),
        *("start the vacuum tomorrow", "if it is late, pause the music", "what is a siren"),
    ]
    await talk.check({sentence: {} for sentence in sentences})
    assert (await talk.does("turn everything on")).keys() == {
        *("Hall Light", "Desk Fan", "Mister", "Cellar Dehumidifier")
    }
    assert not (await talk.does("turn everything off")).keys() & {"Garden Tap", "Tank", "Panel"}
    assert "Yard Siren" not in await talk.does("turn on the devices in the garden")


async def test_their_states_are_asked_about(talk):
    talk.report("Kitchen Speaker", title="Morning News")
    await talk.check_replies(
        {
            "is the vacuum docked?": "Yes, Rosie is docked.",
            "is the vacuum running?": "No, Rosie is not cleaning.",
            "what is the vacuum doing?": "Rosie is docked.",
            "what's playing?": "Kitchen Speaker is playing. It is “Morning News”.",
            "what is the volume of the kitchen speaker?": "The volume of Kitchen Speaker is 30%.",
            "is the alarm system armed?": "No, Panel is not armed.",
            "is the valve open?": "No, Garden Tap is closed.",
        }
    )


async def test_replies_timers_and_undo_use_the_kinds_words(talk):
    assert await talk.chat("start the vacuum") == "Started Rosie."
    talk.report("Rosie", activity="docked")
    assert await talk.chat("start the vacuum", "undo") == "Sent Rosie home."
    assert "I will start Rosie" in await talk.chat("start the vacuum in 10 minutes")
    assert "send Rosie home" in await talk.chat("run the vacuum for 20 minutes")
    assert "I will pause Kitchen Speaker" in await talk.chat("pause the music in 5 minutes")
    assert "pause Kitchen Speaker" in await talk.chat(
        "when the hall light turns off, pause the music"
    )


async def test_a_home_without_the_kind_does_not_know_its_words(start_hub):
    talk = await Talk.start(start_hub, rows()[-2:])
    for sentence in ("play some music", "next track", "start the vacuum", "louder"):
        assert (await talk.hub.chat(sentence))["route"] == "none", sentence


async def test_a_declared_kind_keeps_its_verbs_apart_and_takes_no_words_from_others(start_hub):
    drink = Property("drink", "choice", True, choices=("none", "tea", "water"))
    cups = Property("cups", "number", True, minimum=1, maximum=12, step=1)
    talk = await Talk.start(start_hub, rows()[-2:])
    verbs = Verb(("brew {}",), {"drink": "tea"}), Verb(("boil {}",), {"drink": "water"})
    nouns = ("samovar", "the", "off")
    kind = DeviceKind("samovar", nouns, properties=(drink, cups), verbs=verbs, level="cups")
    talk.hub.sdk.devices.declare_kind(kind)
    talk.link.add(info := fake_device("Urn", "samovar", "Hall", drink, cups))
    talk.link.report(info.key, {"cups": 4})
    talk.names[talk.link.device_id(info.key)] = "Urn"
    await talk.check(
        {
            "brew the samovar": each("Urn", drink="tea"),
            "boil the samovar": each("Urn", drink="water"),
            "set the samovar to 6": each("Urn", cups=6),
            "turn the urn up": each("Urn", cups=5),
            "turn on the samovar": {},
            "turn off the hall light": each("Hall Light", on=False),
        }
    )


async def test_fades(talk):
    await talk.check(
        {
            "fade the hall light up to 80% over 20 seconds": each(
                "Hall Light", brightness=80, transition=20
            ),
            "dim the hall light to 10% over half an hour": each(
                "Hall Light", brightness=10, transition=1800
            ),
            "fade out the hall light over 2 minutes": each("Hall Light", on=False, transition=120),
            "slowly turn off the hall light": each("Hall Light", on=False, transition=10),
            "turn on the desk fan over 5 minutes": {},
            "fade out the hall light over 9 hours": {},
        }
    )
