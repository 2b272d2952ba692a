"""Real ESPHome firmware obeys every kind of command. Opt-in: see CONTRIBUTING.md."""

from pathlib import Path

import pytest

from tests.support import eventually
from tests.support.esphome import ROUTE, Firmware

COMMANDS = (
    ("Pump", {"on": True}),
    ("Pump", {"on": True}),
    ("Desk Lamp", {"brightness": 40}),
    ("Desk Lamp", {"color": "#ff8800"}),
    ("Desk Lamp", {"color": "#004080"}),
    ("Desk Lamp", {"color_temp": 3000}),
    ("Desk Lamp", {"color_temp": 6500}),
    ("Desk Lamp", {"brightness": 10, "transition": 30}),
    ("Desk Lamp", {"on": False}),
    ("Extractor", {"speed": 50}),
    ("Extractor", {"oscillating": True}),
    ("Skylight", {"open": True}),
    ("Skylight", {"open": False}),
    ("Garden Tap", {"open": True}),
    ("Shed Lock", {"locked": True}),
    ("Shed Lock", {"locked": False}),
    ("Heater", {"mode": "heat", "target_temperature": 21.5}),
    ("Heater", {"on": False}),
    ("Boiler", {"mode": "eco", "target_temperature": 55}),
    ("Shed Alarm", {"armed": "away"}),
    ("Shed Alarm", {"armed": "disarmed"}),
    ("Bench", {"run_time": 12}),
    ("Bench", {"programme": "Long"}),
)


@pytest.mark.timeout(900)
async def test_every_kind_is_confirmed(start_hub, tmp_path):
    firmware = Firmware(tmp_path / "firmware", Path(__file__).parent / "firmware/bench.yaml")
    await firmware.build()
    await firmware.start()
    try:
        hub = await start_hub()
        await hub.api("POST", ROUTE, {"host": "127.0.0.1", "port": firmware.port, "code": "482913"})
        for name in ("Shed Lock", "Shed Alarm"):  # or the board's settings would need approval
            await hub.api("PATCH", await hub.path(name), {"guarded": False})
        outcomes = [(name, changes, await hub.set(name, **changes)) for name, changes in COMMANDS]
        assert [one for one in outcomes if one[2]["status"] != "confirmed"] == []
        assert (await hub.set("Stuck Relay", on=True))["status"] == "unconfirmed"
        bench, door = await hub.device("Bench"), await hub.device("Shed Door")
        assert (bench["state"]["temperature"], bench["area"]) == (18.3, "Workshop")
        assert door["state"] == {"open": True}
        presses = hub.record("device_action")
        await hub.set("Chime", pulse=True)
        assert (await eventually(lambda: presses))[0].payload["action"] == "double"
    finally:
        await firmware.kill()
