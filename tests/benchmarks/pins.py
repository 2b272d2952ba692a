"""What the GPIO and serial drivers cost: `python -m tests.benchmarks.pins`."""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

from device_drivers.gpio import backends
from tests.device_drivers.gpio import wiring
from tests.device_drivers.serial_ports import board as serial
from tests.support import eventually
from tests.support.hub import RunningHub

COMMANDS, LINES, UNPLUGGED_SECONDS = 500, 3000, 10


async def command_ms(hub, name):
    device, times = hub.sdk.devices.find(name).id, []
    for turn in range(COMMANDS):
        began = time.perf_counter()
        action = await hub.sdk.devices.set(device, {"on": turn % 2 == 0})
        times.append(time.perf_counter() - began)
        assert action.status == "confirmed"
    return statistics.median(times) * 1000


async def line_us(hub, board):
    state, began = hub.sdk.devices.find("Shed").state, time.process_time()
    for start in range(0, LINES, 100):
        last = start + 99
        os.write(board.fd, b"".join(b"temperature=%d\n" % n for n in range(start, last + 1)))
        await eventually(lambda last=last: state["temperature"] == last)
    return (time.process_time() - began) / LINES * 1e6


async def measure(folder):
    hub, board = RunningHub(folder / "data"), serial.Board(folder / "dev")
    board.plug()
    board.answers = {f"RELAY {level}": f"relay={level}" for level in (0, 1)}
    await hub.start()
    try:
        await wiring.add(hub, "Pump", "relay", 17)
        await serial.add(hub, board, "Heater", serial.RELAY)
        print(f"GPIO command, confirmed: {await command_ms(hub, 'Pump'):.2f} ms (median)")
        print(f"serial command, confirmed: {await command_ms(hub, 'Heater'):.2f} ms (median)")
        await serial.add(hub, board, "Shed", serial.THERMOMETER)
        print(f"serial line to state: {await line_us(hub, board):.0f} us of CPU")
        board.unplug()
        began = time.process_time()
        await asyncio.sleep(UNPLUGGED_SECONDS)
        share = (time.process_time() - began) / UNPLUGGED_SECONDS
        print(f"whole hub with the port unplugged: {share:.2%} of a core")
    finally:
        await hub.stop()
        board.unplug()


def main():
    pins = mock.patch.object(backends, "open_pins", lambda sdk: ("mock", wiring.Board()))
    with tempfile.TemporaryDirectory() as folder, pins:
        asyncio.run(measure(Path(folder)))


if __name__ == "__main__":
    main()
