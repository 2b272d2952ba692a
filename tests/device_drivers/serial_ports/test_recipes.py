"""The examples in docs/reference/wiring.md."""

import json
import subprocess
from pathlib import Path

from tests.device_drivers.serial_ports.board import add, device
from tests.docs.pages import example
from tests.support import eventually, program


async def follow(hub, board, *recipes):
    for recipe in map(json.loads, recipes):
        await add(hub, board, recipe.pop("name"), recipe, port=board.port)


async def test_the_sketch(hub, board, tmp_path):
    sketch = example("wiring.md", "void setup")
    header, binary = Path(__file__).with_name("arduino.h"), tmp_path / "sketch"
    compiler = [program("g++"), "-include", header, "-x", "c++", "-", "-o", binary]
    subprocess.run(compiler, input=sketch, text=True, check=True)
    await follow(
        hub, board, example("wiring.md", "Shed Heater"), example("wiring.md", "Shed Sensor")
    )
    board.stop_listening()
    with subprocess.Popen([binary], stdin=board.fd, stdout=board.fd) as process:
        try:
            await eventually(lambda: device(hub, "Shed Sensor").state == {"temperature": 21.3})
            for on in (True, False):
                assert (await hub.set("Shed Heater", on=on))["status"] == "confirmed"
        finally:
            process.kill()


async def test_the_other_recipes(hub, board):
    board.answers = {"MEAS?": "T: 21.5 C, RH: 40 %", "POWER ON": "OK", "DIM 255": "OK"}
    await follow(
        hub,
        board,
        example("wiring.md", "Gate Button"),
        example("wiring.md", "Desk Strip"),
        example("wiring.md", "Cellar"),
    )
    presses = hub.record("device_action")
    board.say('{"node": 8, "action": "double"}', '{"node": 7, "action": "single", "battery": 80}')
    assert (await hub.set("Desk Strip", on=True, brightness=100))["status"] == "confirmed"
    await eventually(lambda: device(hub, "Cellar").state == {"temperature": 21.5, "humidity": 40})
    assert [press.payload["action"] for press in presses] == ["single"]
