"""The demo's relay, button and serial sensor."""

import os

import pytest

from device_drivers.gpio import backends
from tests.support import in_time


@pytest.fixture
async def hub(start_hub):
    hub = await start_hub(demo=True)
    for name in ("Garden Pump", "Doorbell", "Greenhouse Sensor"):
        await hub.path(name)
    return hub


async def test_the_real_drivers_run_them(hub):
    assert (await hub.chat("turn on the garden pump"))["actions"][0]["status"] == "confirmed"
    sensor, presses = hub.sdk.devices.find("Greenhouse Sensor"), hub.record("device_action")
    await in_time(hub, lambda: sensor.state["soil_moisture"], 1)
    assert "24" in (await hub.chat("what is the temperature in the garden"))["response"]
    hub.clock.advance(300)
    await in_time(hub, lambda: presses, 0)
    assert presses[0].payload["device"] == hub.sdk.devices.find("Doorbell").id
    await hub.restart()
    drivers = [device.driver for device in hub.sdk.devices.all()]
    assert (drivers.count("gpio"), drivers.count("serial")) == (2, 1)


async def test_it_touches_no_real_pin_or_port(hub, start_hub, tmp_path, monkeypatch):
    assert (await hub.api("GET", "/drivers/gpio/header"))["backend"] == "simulated"
    board, terminal = os.openpty()
    try:
        config = {"name": "Real", "port": os.ttyname(terminal), "properties": {"on": {}}}
        for route in ("devices", "preview"):
            reply = (await hub.request("POST", f"/drivers/serial/{route}", config))[1]
            assert "only simulated ports" in reply["error"]
    finally:
        os.close(board)
        os.close(terminal)
    await hub.stop()
    monkeypatch.setattr(backends, "DEV", tmp_path)
    real = await start_hub()
    assert await real.api("GET", "/drivers/gpio/devices") == {"devices": []}
