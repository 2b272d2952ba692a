import asyncio

import pytest

from tests.device_drivers.gpio.wiring import add, state
from tests.support import eventually, in_time


@pytest.mark.parametrize(("active_low", "off", "on"), [(False, 0, 1), (True, 1, 0)])
async def test_a_relay_is_off_at_start_and_stop(hub, board, active_low, off, on):
    """Case 10, relays on at boot; case 2, ghost command: an old "on" does not come back."""
    await add(hub, "Boiler", "relay", 17, active_low=active_low)
    assert (board.levels(17), state(hub, "Boiler")) == ([off], {"on": False})
    assert (await hub.chat("turn on the boiler"))["actions"][0]["status"] == "confirmed"
    await hub.restart()
    assert board.levels(17) == [off, on, off, off]
    assert state(hub, "Boiler") == {"on": False}


async def test_an_led_is_a_light_and_the_driver_a_channel(hub, board):
    await add(hub, "Shelf", "led", 5, area="Study")
    assert (await hub.chat("turn on the study lights"))["actions"][0]["status"] == "confirmed"
    assert board.pin(5).state == 1
    channels = (await hub.api("GET", "/channels"))["channels"]
    assert {"gpio", "serial"} <= {one["name"] for one in channels if one["type"] == "driver"}


@pytest.mark.parametrize(("kind", "level"), [("light", "brightness"), ("fan", "speed")])
async def test_pwm_returns_to_its_level(hub, board, kind, level):
    await add(hub, "Strip", "pwm", 18, kind=kind, active_low=True, frequency=150)
    for change in ({level: 25}, {"on": False}, {"on": True}, {level: 0}):
        assert (await hub.set("Strip", **change))["status"] == "confirmed"
    assert (board.levels(18), board.pin(18).frequency) == ([1, 0.75, 1, 0.75, 1], 150)
    assert state(hub, "Strip") == {"on": False, level: 25}


async def test_a_relay_that_works_a_valve_opens_and_closes_in_time(hub, board):
    await add(hub, "Drip", "relay", 17, kind="valve", max_on_seconds=600)
    assert (await hub.set("Drip", open=True))["status"] == "confirmed"
    assert board.pin(17).state == 1
    await in_time(hub, lambda: state(hub, "Drip")["open"] is False, 100)
    assert board.pin(17).state == 0


async def test_the_maximum_on_time_is_not_extended_by_asking_again(hub, board):
    await add(hub, "Pump", "relay", 17, max_on_seconds=600)
    await hub.set("Pump", on=True)
    hub.clock.advance(400)
    await hub.set("Pump", on=True)
    assert board.pin(17).state == 1
    changes = hub.record("device_state")
    hub.clock.advance(201)
    await eventually(lambda: changes)
    assert (board.pin(17).state, changes[0].payload["cause"].actor.name) == (0, "gpio")
    await hub.set("Pump", on=True)
    hub.clock.advance(400)
    assert (await hub.device("Pump"))["state"] == {"on": True}


async def test_the_maximum_on_time_insists_until_the_pin_follows(hub, board, caplog):
    await add(hub, "Pump", "relay", 17, max_on_seconds=60)
    await hub.set("Pump", on=True)
    board.pin(17).stuck = 1
    await in_time(hub, lambda: len(board.levels(17)) > 6, 30)
    assert not hub.sdk.devices.find("Pump").available
    board.pin(17).stuck = None
    await in_time(hub, lambda: state(hub, "Pump") == {"on": False})
    assert hub.sdk.devices.find("Pump").available
    assert caplog.text.count("could not be switched off") == 1


async def test_a_pin_that_does_not_follow_is_not_called_done(hub, board):
    """Case 3, late command: what was reported as failed is not left driven."""
    await add(hub, "Pump", "relay", 17)
    board.pin(17).stuck = 0
    action = await hub.set("Pump", on=True)
    assert (action["status"], "short" in action["detail"]) == ("failed", True)
    await eventually(lambda: board.levels(17) == [0, 1, 0])


async def motor(hub, seconds):
    await add(hub, "Up", "relay", 5, interlock="Awning", interlock_seconds=seconds)
    await add(hub, "Down", "relay", 6, interlock="awning ", interlock_seconds=0.01)


async def test_an_interlock_breaks_and_pauses_before_it_makes(hub, board):
    await motor(hub, 0.3)
    await hub.set("Up", on=True)
    changes = hub.record("device_state")
    assert (await hub.set("Down", on=True))["status"] == "confirmed"
    assert board.driven[2:] == [(5, 1), (5, 0), (6, 1)]
    await eventually(lambda: len(changes) == 2)
    assert changes[1].timestamp - changes[0].timestamp > 0.25


async def test_off_during_the_pause_calls_the_waiting_command_off(hub, board):
    await motor(hub, 2)
    await hub.set("Up", on=True)
    down = hub.sdk.devices.find("Down").id
    waiting = asyncio.create_task(hub.sdk.devices.set(down, {"on": True}))
    await eventually(lambda: board.pin(5).state == 0)
    await hub.sdk.devices.set(down, {"on": False})
    hub.clock.advance(2)
    assert ((await waiting).status, 1 in board.levels(6)) == ("failed", False)


async def test_racing_commands_never_have_both_on(hub, board):
    await motor(hub, 0.01)
    ids = [hub.sdk.devices.find(name).id for name in ("Up", "Down")]
    for turn in range(12):
        order = [ids[(turn >> bit) & 1] for bit in range(4)]
        await asyncio.gather(*(hub.sdk.devices.set(one, {"on": True}) for one in order))
    levels = {}
    for pin, level in board.driven:
        levels[pin] = level
        assert sum(levels.values()) <= 1
    assert 1 in board.levels(5) and 1 in board.levels(6)


async def test_a_partner_that_stays_on_blocks_the_other(hub, board):
    await motor(hub, 0.01)
    await hub.set("Up", on=True)
    board.pin(5).stuck = 1
    assert "Up is still on" in (await hub.set("Down", on=True))["detail"]
    assert board.levels(6) == [0]


async def test_an_opener_waits_for_a_person_and_pulses_once(hub, board):
    await add(hub, "Garage Door", "opener", 22, active_low=True, pulse_seconds=30, contact_pin=23)
    await board.drive(23, 0)
    await eventually(lambda: state(hub, "Garage Door") == {"open": False})
    [action] = (await hub.chat("open the garage door"))["actions"]
    assert (action["status"], board.levels(22)) == ("awaiting_approval", [1])
    await hub.api("POST", f"/approvals/{action['approval']}", {"approve": True})
    assert "still being pressed" in (await hub.set("Garage Door", pulse=True))["detail"]
    assert board.levels(22) == [1, 0]
    await in_time(hub, lambda: board.levels(22) == [1, 0, 1], 10)
    await board.drive(23, 1)
    await eventually(lambda: state(hub, "Garage Door") == {"open": True})
    await hub.set("Garage Door", pulse=True)
    await hub.stop()
    assert board.levels(22) == [1, 0, 1, 0, 1]
