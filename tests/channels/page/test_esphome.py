"""An ESPHome device is added on a phone, switched, and lost and found again."""

from playwright.async_api import expect

from tests.support import ROOT, eventually
from tests.support.browser import button, check, go, page_fixture, shows
from tests.support.esphome import KEY, ROUTE, Firmware
from tests.support.esphome_satellite import Satellite


@page_fixture
async def hub(start_hub):
    hub = await start_hub()
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    return hub


async def add_and_switch(hub, page, port):
    await page.get_by_label("Its address").fill(f"127.0.0.1:{port}")
    await button(page, "Add the device").tap()
    await expect(page.get_by_role("list", name="What it has")).to_contain_text("Pump")
    await check(page, "esphome-device")
    actions = hub.record("action")
    await go(page, "home")
    await page.get_by_role("switch", name="Pump").tap()
    assert (await eventually(lambda: actions))[0].payload["action"].status == "confirmed"


async def test_adding_with_a_key_and_removing(hub, visit, stack, monkeypatch):
    bench = await Satellite("Bench", key=KEY).add("Switch", "Pump", {"state": False}).start()
    stack.callback(bench.stop)

    async def find(_added):  # test_connection.py has the real search, in a network of its own
        return [bench.config | {"name": "Bench", "ip": "127.0.0.1", "encrypted": True}]

    monkeypatch.setattr("device_drivers.esphome.discovery.find", find)
    page = await visit(hub, "add-device")
    await page.get_by_role("link", name="ESPHome Wi-Fi devices").tap()
    await button(page, "Look on the network").tap()
    await page.get_by_role("button", name="Bench").tap()
    await expect(page.get_by_label("Its address")).to_have_value("127.0.0.1")
    await button(page, "Add the device").tap()
    await shows(page, "needs its encryption key")
    await check(page, "esphome-add")
    await page.get_by_label("Encryption key").fill(KEY)
    await add_and_switch(hub, page, bench.port)
    assert bench.states["Pump"].state

    await go(page, f"add-device/esphome/{bench.id}")
    await page.get_by_label("Wake word").select_option("Hey Jarvis")
    await button(page, "Save").tap()
    await shows(page, "Bench is saved.")
    await eventually(lambda: bench.wake_word == "hey_jarvis")
    await go(page, f"add-device/esphome/{bench.id}")
    await button(page, "Remove this device").tap()
    await button(page, "Remove").tap()
    await shows(page, "Bench is removed.")
    assert await hub.api("GET", ROUTE) == {"devices": []}


async def test_real_firmware_is_killed_and_restarted(hub, visit, stack, tmp_path):
    source = ROOT / "tests/device_drivers/esphome_api/firmware/bench.yaml"
    firmware = Firmware(tmp_path / "firmware", source)
    stack.push_async_callback(firmware.kill)
    await firmware.build()
    await firmware.start()
    page = await visit(hub, "add-device/esphome")
    await add_and_switch(hub, page, firmware.port)
    pump = page.get_by_role("switch", name="Pump")
    await expect(pump).to_be_checked()

    await firmware.kill()
    await shows(page, "Unavailable")
    assert (await hub.set("Pump", on=True))["status"] == "failed"
    await firmware.start()
    await expect(pump).to_be_enabled()
    await expect(pump).not_to_be_checked()  # it starts off, and the hub replays nothing
    assert (await hub.set("Pump", on=True))["status"] == "confirmed"
