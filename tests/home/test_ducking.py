"""Music is lowered while the hub speaks or rings, and brought back."""

import pytest

from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually

PLAYERS = [
    fake_device("Radio", "media_player", "Kitchen"),
    fake_device("Paused", "media_player", "Kitchen"),
    fake_device("Puck", "media_player", "Kitchen", device_class="voice_satellite"),
    fake_device("Stereo", "media_player", "Study"),
]
LOW, BACK = ("radio", {"volume": 15}), ("radio", {"volume": 50})


@pytest.fixture
async def hub(start_hub):
    hub = await start_hub(devices=PLAYERS)
    for player in PLAYERS:
        hub.driver.link.report(player.key, {"playing": player.key != "paused", "volume": 50})
    return hub


async def lowered(hub):
    release = hub.sdk.services.get(HOME).lower_music("Kitchen")
    await eventually(lambda: hub.driver.sent)
    await hub.settle()
    return release


async def wait(hub):
    await hub.wait(5, stride=1)


async def test_overlapping_reasons_lower_it_once_and_nobody_sees_the_lower_volume(hub):
    changes = hub.record("device_state")
    first, second = await lowered(hub), await lowered(hub)
    assert (await hub.device("Radio"))["state"]["volume"] == 50
    first()
    await wait(hub)
    assert hub.driver.sent == [LOW]
    second()
    await wait(hub)
    assert hub.driver.sent == [LOW, BACK] and not changes


@pytest.mark.parametrize("how", ["knob", "sentence"])
async def test_a_persons_own_change_stands(hub, how):
    release = await lowered(hub)
    if how == "knob":
        hub.driver.link.report("radio", {"volume": 17})
    else:
        await hub.chat("turn the radio up")
    before = list(hub.driver.sent)
    release()
    await wait(hub)
    assert hub.driver.sent == before
    assert (await hub.device("Radio"))["state"]["volume"] == {"knob": 17, "sentence": 60}[how]


async def test_pausing_brings_the_volume_back_first(hub):
    await lowered(hub)
    assert (await hub.chat("pause the radio"))["actions"][0]["set"] == {"playing": False}
    assert hub.driver.sent == [LOW, ("radio", {"volume": 50, "playing": False})]


async def test_a_player_with_coarse_steps_that_was_away_is_brought_back(hub):
    hub.driver.silent.add("radio")
    release = await lowered(hub)
    hub.driver.link.report("radio", {"volume": 19})
    hub.driver.link.set_available("radio", False)
    release()
    await wait(hub)
    hub.driver.link.set_available("radio", True)
    hub.driver.link.report("radio", {"volume": 19}, live=False)
    await wait(hub)
    assert hub.driver.sent == [LOW, BACK]


@pytest.mark.parametrize(("volume", "away", "sent"), [(15, 0, [BACK]), (30, 0, []), (15, 7200, [])])
async def test_after_a_restart_only_what_is_still_low_comes_back(hub, volume, away, sent):
    await lowered(hub)
    await hub.stop()
    hub.clock.advance(away)
    await hub.start()
    hub.driver.link.report("radio", {"playing": True, "volume": volume}, live=False)
    await wait(hub)
    assert hub.driver.sent == [LOW, *sent]
    assert (await hub.device("Radio"))["state"]["volume"] == (50 if sent else volume)


async def test_a_timer_lowers_it_until_it_is_stopped(hub):
    await hub.chat("set a timer for 2 seconds", area="Kitchen")
    await wait(hub)
    assert hub.driver.sent == [LOW]
    await hub.tool("timer_stop")
    await wait(hub)
    assert hub.driver.sent == [LOW, BACK]
