import contextlib

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device_drivers.serial import connection
from device_drivers.serial.configs import SerialConfig
from device_drivers.serial.dialect import Dialect
from device_drivers.serial.lines import Splitter
from homeagent_edge.sdk import InvalidError
from tests.device_drivers.serial_ports.board import THERMOMETER, add, device, opened
from tests.support import eventually, in_time

ROOM = {"temperature": {"key": "t", "minimum": -55}, "humidity": {"key": "h"}, "open": {}}


def dialect(properties=ROOM, **more):
    config = {"name": "Room", "port": "/none", "properties": properties, **more}
    return Dialect(msgspec.convert(config, SerialConfig))


@pytest.mark.parametrize(
    ("line", "state"),
    [
        ('{"t": 21.5, "open": true, "other": 1}', {"temperature": 21.5, "open": True}),
        ('{"t": null, "h": "40"}', {"temperature": None, "humidity": 40}),
        ('{"t": true, "h": [1], "open": 7}', {}),
        ('{"t": 21.5, "h": 4', {}),
        ("t=21.5, h: 4}", {}),
        ("t=21.5 h=40", {"temperature": 21.5, "humidity": 40}),
        ("t=21,h=40;open=OFF", {"temperature": 21, "humidity": 40, "open": False}),
        ("t: -3.5°C\th: 40%", {"temperature": -3.5, "humidity": 40}),
        ("t=21,5 h=nan", {"temperature": 21.5, "humidity": None}),
        ("t= h=40", {"humidity": 40}),
        ("t=-127 h=140", {}),
        ("t=21.521.6 h=1e999", {}),
        ("at=5 Booting...", {}),
    ],
)
def test_json_and_pairs(line, state):
    """Case 6, shifting payloads: either form is read, and null is unknown."""
    assert dialect().read(line) == (state, None)


def test_a_temperature_that_names_its_scale_is_read_and_set_in_it():
    stove = dialect({"target_temperature": {"key": "t", "command": "AIM {value}"}})
    assert stove.read("t=72.5F")[0] == {"target_temperature": 22.5}
    assert stove.fields["target_temperature"].command(22.22) == "AIM 72"
    assert stove.read("t=21°C")[0] == {"target_temperature": 21}
    stated = dialect({"temperature": {"key": "t", "unit": "°F"}})
    assert stated.describe("a").properties[0].unit == "°F"
    assert [stated.read(line)[0]["temperature"] for line in ("t=72.5F", "t=20C")] == [72.5, 68]


def test_a_buttons_actions_are_known_only_if_listed():
    assert dialect({}, kind="button").describe("a").actions == ()
    assert dialect({}, kind="button", actions=["up", "down"]).describe("a").actions == (
        "up",
        "down",
    )
    with pytest.raises(InvalidError, match="actions needs action_key"):
        dialect(actions=["up"])


def test_patterns_nesting_scales_and_matches():
    patterned = dialect(pattern="[{}] T {t} C {h} {open}")
    assert patterned.read("[12:00]  T  21.5 C 40   1")[0] == dialect().read("t=21.5 h=40 open=1")[0]
    assert patterned.read("T 21.5 C 40 1")[0] == {}
    nested = dialect({"temperature": {"key": "env.t", "scale": 0.1}}, match={"node": 7})
    assert nested.read('{"node": 7, "env": {"t": 215}}')[0] == {"temperature": 21.5}
    assert nested.read('{"node": 8, "env": {"t": 215}}')[0] == {}


@given(st.text('th=:,;"{}[] .-1e%\\', max_size=60) | st.text())
def test_no_line_is_an_error(line):
    for one in (dialect(), dialect(pattern="{t},{h} {open}")):
        assert one.read(line)[0].keys() <= ROOM.keys()


@given(st.lists(st.binary(max_size=1500) | st.just(b"x" * 900), max_size=6))
def test_the_line_after_any_noise_arrives(chunks):
    splitter = Splitter()
    lines = [line for chunk in (*chunks, b"\nt=", b"1\r\n") for line in splitter.feed(chunk)]
    assert lines[-1] == "t=1"
    assert all(len(line) <= 1024 for line in lines if isinstance(line, str))


@given(st.text(max_size=8) | st.text('a;\r\n\x00\x85\u2028 "{}$,=', max_size=8))
def test_a_value_is_sent_whole_or_refused(text):
    field = dialect({"note": {"type": "text", "command": "SAY {value}"}}).fields["note"]
    with contextlib.suppress(InvalidError):
        assert field.command(text).split(" ") == ["SAY", text]
        assert text.isascii() and text.isprintable() and not set(text) & set(';",={}$')


async def test_noise_is_dropped_and_logged_once(hub, board, caplog):
    """Case 12, serial noise, and case 4, bytes that are not UTF-8."""
    await add(hub, board, "Shed", THERMOMETER)
    changes = hub.record("device_state")
    board.say(b"temperature=9\xc3\n" * 100, b"\x92temperature=8\n", b"temperature=7\x00\n")
    board.say(b"x" * 3000 + b" temperature=6\n", b"tempera", b"ture=21.5\n")
    await eventually(lambda: changes)
    assert [event.payload["changes"] for event in changes] == [{"temperature": 21.5}]
    assert caplog.text.count("dropped a line") == 1
    assert (await hub.api("GET", "/drivers/serial/ports"))["ports"][0]["dropped_lines"] >= 103


async def test_opening_sets_nothing_off(hub, board, monkeypatch):
    """Case 1, replayed press: old lines, half a line and a press repeated at boot."""
    await add(hub, board, "Pad", THERMOMETER, pattern="{temperature} {action}", kind="button")
    await hub.stop()
    monkeypatch.setattr(connection, "MID_LINE_SECONDS", 100)
    monkeypatch.setattr(connection, "BOOT_SECONDS", 100)
    board.say("5 stale")
    await hub.start()
    presses, changes = hub.record("device_action"), hub.record("device_state")
    await opened(hub)
    board.say("1.5 cut", "21.5 repeated")
    await eventually(lambda: changes)
    hub.clock.advance(100)
    board.say("22 single")
    await eventually(lambda: presses)
    assert [press.payload["action"] for press in presses] == ["single"]
    seen = [(e.payload["changes"]["temperature"], e.payload["live"]) for e in changes]
    assert seen == [(21.5, False), (22, True)]


async def test_unknown_is_not_unavailable_until_it_stays_silent(hub, board, caplog):
    await add(hub, board, "Shed", THERMOMETER, silence_seconds=600)
    assert (device(hub, "Shed").available, device(hub, "Shed").state["temperature"]) == (True, None)
    await in_time(hub, lambda: not device(hub, "Shed").available, 300)
    board.say("temperature=4")
    await eventually(lambda: device(hub, "Shed").available)
    assert (caplog.text.count("said nothing"), caplog.text.count("works again")) == (1, 1)


async def test_polled_devices_each_get_their_own_bare_answer(hub, board):
    board.answers = {"A?": "11", "B?": "22"}
    for name in "AB":
        await add(hub, board, name, THERMOMETER, pattern="{temperature}", poll=f"{name}?")
    await eventually(lambda: device(hub, "B").state == {"temperature": 22})
    assert device(hub, "A").state == {"temperature": 11}
    board.answers = {}
    path = await add(hub, board, "C", THERMOMETER, poll="C?")
    await in_time(hub, lambda: not device(hub, "C").available, 0.7)
    assert (await hub.api("GET", path))["problem"] == "it does not answer C?"
    board.answers = {"C?": "temperature=3"}
    await in_time(hub, lambda: device(hub, "C").available, 0.7)
