import asyncio
import termios

from tests.device_drivers.serial_ports.board import RELAY, add, device
from tests.support import eventually, in_time

SIGN = {"properties": {"note": {"type": "text", "command": "SAY {value}", "allow": " !"}}}
DIMMER = {
    "kind": "light",
    "reply": "OK",
    "error": "ERR {}",
    "properties": {"brightness": {"command": "DIM {value}", "scale": 0.392, "reported": False}},
}


async def test_done_comes_from_the_board(hub, board):
    board.answers = {"RELAY 1": "relay=1", "RELAY 0": "relay=1"}
    await add(hub, board, "Heater", RELAY, line_ending="\r\n")
    assert (await hub.chat("turn on the heater"))["actions"][0]["status"] == "confirmed"
    request = asyncio.create_task(hub.set("Heater", on=False))
    await eventually(lambda: board.received == b"RELAY 1\r\nRELAY 0\r\n")
    await in_time(hub, request.done)
    assert (request.result()["status"], device(hub, "Heater").state) == (
        "unconfirmed",
        {"on": True},
    )


async def test_a_reply_confirms_and_an_error_fails(hub, board):
    board.answers = {"DIM 102": "debug\nOK", "DIM 255": "ERR too hot"}
    await add(hub, board, "Strip", DIMMER)
    assert (await hub.set("Strip", brightness=40))["status"] == "confirmed"
    action = await hub.set("Strip", brightness=100)
    assert (action["status"], action["detail"]) == ("failed", "it answered 'ERR too hot'")
    assert device(hub, "Strip").state == {"brightness": 40}


async def test_a_late_reply_does_not_confirm_the_next_command(hub, board):
    await add(hub, board, "Strip", DIMMER, timeout_seconds=2)
    strip = device(hub, "Strip").id
    first = asyncio.create_task(hub.sdk.devices.set(strip, {"brightness": 40}))
    await eventually(lambda: board.received)
    hub.clock.advance(2)
    assert (await first).status == "unconfirmed"
    board.answers = {"DIM 255": "ERR too hot"}
    second = asyncio.create_task(hub.sdk.devices.set(strip, {"brightness": 100}))
    await asyncio.sleep(0)
    board.say("OK")
    assert (await second).status == "failed"
    assert device(hub, "Strip").state == {"brightness": 40}


async def test_a_value_cannot_start_a_second_command(hub, board):
    await add(hub, board, "Sign", SIGN)
    for text in ("hi\nRELAY 1", "hi\rRELAY 1", "hi;RELAY 1", 'hi","relay":"1', "hi\x00"):
        assert "another command" in (await hub.set("Sign", note=text))["detail"]
    board.answers = {"SAY Hello there!": 'note="Hello there!"'}
    assert (await hub.set("Sign", note="Hello there!"))["status"] == "confirmed"
    assert board.received == b"SAY Hello there!\n"


async def test_a_port_that_takes_nothing_fails_at_once(hub, board):
    """Case 3, late command: what failed does not arrive when the port moves again."""
    board.answers = {"RELAY 0": "relay=0"}
    await add(hub, board, "Heater", RELAY)
    termios.tcflow(board.terminal, termios.TCOOFF)
    assert "not taking" in (await hub.set("Heater", on=True))["detail"]
    termios.tcflow(board.terminal, termios.TCOON)
    assert (await hub.set("Heater", on=False))["status"] == "confirmed"
    assert b"RELAY 1" not in board.received


async def test_a_bolt_waits_for_a_person_whatever_its_kind(hub, board):
    await add(hub, board, "Bolt", {"properties": {"locked": {"command": "LOCK {value}"}}})
    action = (await hub.tool("device_set", device="Bolt", locked=False))["result"]
    assert (action["status"], board.received) == ("awaiting_approval", b"")
