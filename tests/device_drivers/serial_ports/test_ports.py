import fcntl
import json
import os
import termios

import aiohttp

from device_drivers.serial import ports
from homeagent_edge.contracts.kernel import STORE
from tests.device_drivers.serial_ports.board import DEVICES, RELAY, THERMOMETER, add, device, opened
from tests.support import eventually, in_time
from tests.support.hub import KEY


async def listed(hub):
    return (await hub.api("GET", "/drivers/serial/ports"))["ports"]


def count_attempts(monkeypatch):
    attempts, connect = [], ports.connect
    monkeypatch.setattr(ports, "connect", lambda *given: attempts.append(1) or connect(*given))
    return attempts


async def test_unplugged_and_back_under_another_number(hub, board, caplog, monkeypatch):
    """Cases 11, serial unplug; 5, deaf after a restart; 2 and 3, ghost and late commands."""
    board.answers = {"RELAY 1": "relay=1"}
    path = await add(hub, board, "Heater", RELAY, port=str(board.dev / "ttyACM0"))
    assert (await hub.api("GET", path))["config"]["port"] == board.port
    await hub.set("Heater", on=True)
    attempts, began = count_attempts(monkeypatch), hub.clock.monotonic()
    board.unplug()
    await eventually(lambda: not device(hub, "Heater").available)
    assert (await hub.set("Heater", on=False))["status"] == "failed"
    await in_time(hub, lambda: len(attempts) >= 6)
    assert hub.clock.monotonic() - began > 20
    assert "not plugged in" in (await hub.api("GET", path))["problem"]
    board.plug("ttyACM1")
    await in_time(hub, lambda: device(hub, "Heater").available)
    board.say("relay=0")
    await eventually(lambda: device(hub, "Heater").state == {"on": False})
    assert board.received == b"RELAY 1\n"
    logged = [r.levelname for r in caplog.records if board.port in r.getMessage()]
    assert logged == ["WARNING", "INFO"]


async def test_a_port_that_is_readable_but_empty_does_not_spin(hub, board, monkeypatch, caplog):
    """Case 11: it opens each time, and then yields nothing."""
    await add(hub, board, "Shed", THERMOMETER)
    reads, read, terminal = [], os.read, os.fstat(board.terminal).st_rdev

    def empty(descriptor, size):
        if os.fstat(descriptor).st_rdev != terminal:
            return read(descriptor, size)
        reads.append(hub.clock.monotonic())
        return b""

    monkeypatch.setattr(os, "read", empty)
    await in_time(hub, lambda: board.say(b"x") or len(reads) >= 5, 0.2)
    assert reads[4] - reads[0] > 7
    assert not device(hub, "Shed").available


async def test_a_hub_starts_without_its_board_and_finds_it_later(hub, board):
    """Case 7: a rename, even while it is unplugged, keeps the id."""
    path = await add(hub, board, "Shed", THERMOMETER)
    board.unplug()
    await hub.restart()
    await eventually(lambda: not device(hub, "Shed").available)
    await hub.api("PUT", path, {"name": "jardín/caseta", "port": board.port, **THERMOMETER})
    assert not device(hub, "jardín/caseta").available
    board.plug()
    await in_time(hub, lambda: device(hub, "jardín/caseta").available)
    assert path.endswith(device(hub, "jardín/caseta").id)


async def test_a_port_stays_open_until_its_last_device_goes(hub, board, monkeypatch):
    first = await add(hub, board, "Shed", THERMOMETER)
    attempts = count_attempts(monkeypatch)
    await hub.api("PUT", first, {"name": "Hut", "port": board.port, **THERMOMETER})
    second = await add(hub, board, "Heater", RELAY)
    assert (attempts, len((await listed(hub))[0]["devices"])) == ([], 2)
    status, reply = await hub.request(
        "PUT", second, {"name": "Heater", "port": board.port, "baud": 115200, **RELAY}
    )
    assert (status, "Hut uses" in reply["error"]) == (409, True)
    await hub.api("DELETE", first)
    await hub.api("PUT", second, {"name": "Heater", "port": board.port, "baud": 115200, **RELAY})
    await opened(hub)
    modes = termios.tcgetattr(board.terminal)
    assert (modes[4], modes[2] & termios.HUPCL) == (termios.B115200, 0)
    await hub.api("DELETE", second)
    fcntl.flock(board.terminal, fcntl.LOCK_EX | fcntl.LOCK_NB)


async def test_bad_descriptions_are_refused_by_cause_and_not_saved(hub, board, tmp_path):
    (tmp_path / "notes.txt").write_text("kept")
    fcntl.flock(board.terminal, fcntl.LOCK_EX)
    for change, status, cause in (
        ({}, 409, "in use by another program"),
        ({"port": str(board.dev / "ttyUSB7")}, 503, "not plugged in"),
        ({"port": str(tmp_path / "notes.txt")}, 400, "not a serial port"),
        ({"port": "COM3"}, 400, "a port is a path"),
        ({"properties": {}}, 400, "needs properties"),
        ({"pattern": "T={t}"}, 400, "has no {temperature}"),
        ({"pattern": "{temperature}{h}"}, 400, "between its values"),
        ({"pattern": "T=(?P<temperature>.*)"}, 400, "not a regular expression"),
        ({"error": "ERR"}, 400, "needs reply"),
        ({"properties": {"on": {"command": "ON"}}}, 400, "needs {value}"),
        ({"properties": {"on": {"type": "text"}}}, 400, "always a boolean"),
        ({"properties": {"note": {"type": "text", "allow": "\n"}}}, 400, "allow"),
    ):
        config = {"name": "New", "port": board.port, **THERMOMETER, **change}
        answer = await hub.request("POST", DEVICES, config)
        assert (answer[0], cause in answer[1]["error"]) == (status, True), answer
    await hub.restart()
    assert await hub.devices() == []


async def test_a_stored_description_that_is_unusable_is_named_and_kept(hub, board):
    await add(hub, board, "Shed", THERMOMETER)
    store = hub.sdk.services.get(STORE)
    for key, config in (("a", {"name": "A"}), ("b", {"name": "B", "port": board.port})):
        row = (f"configured/device/{key}", json.dumps(config))
        await store.execute("INSERT INTO plugin_values VALUES ('serial', ?, ?)", row)
    await hub.restart()
    notices = json.dumps((await hub.api("GET", "/status"))["notices"])
    assert "serial.a is left out" in notices and "serial.b is left out" in notices
    assert [one["name"] for one in await hub.devices()] == ["Shed"]
    store = hub.sdk.services.get(STORE)
    assert len(await store.query("SELECT 1 FROM plugin_values WHERE plugin = 'serial'", ())) == 3


def preview(hub, **options):
    url, headers = f"{hub.url}/api/v1/drivers/serial/preview", {"Authorization": f"Bearer {KEY}"}
    return aiohttp.request("POST", url, headers=headers, json=options)


async def next_event(response):
    while not (line := await response.content.readline()).startswith(b"data: "):
        assert line
    return json.loads(line[6:])


async def test_a_preview_shows_lines_while_a_device_is_added(hub, board):
    assert [(row["port"], row["open"]) for row in await listed(hub)] == [(board.port, False)]
    async with preview(hub, port=board.port) as response:
        await opened(hub)
        assert await next_event(response) == {"problem": None}
        board.say(b"\xff\n", "temperature=21.5")
        assert await next_event(response) == {"noise": "not text"}
        assert (await next_event(response))["values"] == {"temperature": "21.5"}
        await add(hub, board, "Shed", THERMOMETER)
        board.say("temperature=22")
        assert (await next_event(response))["line"] == "temperature=22"
        hub.clock.advance(120)
        await response.read()
    async with preview(hub, port=board.port, baud=300) as response:
        assert response.status == 409
    board.say("temperature=23")
    await eventually(lambda: device(hub, "Shed").state == {"temperature": 23})
    assert board.received == b""


async def test_a_preview_that_is_left_frees_the_port(hub, board):
    async with preview(hub, port=board.port, seconds=600) as response:
        await opened(hub)
        response.close()

    async def closed():
        board.say("anyone?")
        return not (await listed(hub))[0]["open"]

    await eventually(closed)
