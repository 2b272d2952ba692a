"""A thermostat's two targets, and Zigbee devices that cannot be used."""

from playwright.async_api import expect

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.channels.page.household import furnished, tile
from tests.support import eventually
from tests.support.browser import button, check, go, shows


async def test_a_tile_has_both_targets_while_both_apply(start_hub, visit):
    pair = [
        Property(name, "number", True, unit="°C", minimum=10, maximum=30, step=0.5)
        for name in ("target_low", "target_high")
    ]
    mode = Property("mode", "choice", True, choices=("off", "heat", "cool", "auto"))
    unit = fake_device("Unit", Kind.CLIMATE, "Study", *pair, mode)
    hub = await furnished(start_hub, {unit: {"mode": "auto", "target_low": 19, "target_high": 25}})
    page = await visit(hub, "home")
    await expect(page.get_by_label("Unit heating target")).to_contain_text("19")
    await check(page, "two-targets")
    await button(page, "Unit cooling cooler").tap()
    await eventually(lambda: hub.driver.sent == [("unit", {"target_high": 24.5})])
    await page.get_by_label("Unit mode").select_option("cool")
    await expect(tile(page, "Unit").locator("output")).to_have_count(1)
    await expect(page.get_by_label("Unit target")).to_contain_text("24.5")


async def test_what_zigbee_cannot_use_is_shown_with_the_reason(demo, page):
    await demo.path("Hall Light")
    listed = '[{"ieee_address": "0x1", "friendly_name": "Odd"}, {"friendly_name": "<b>Bad</b>"}]'
    demo.sdk.mqtt.publish("zigbee2mqtt/bridge/devices", listed.encode())
    await go(page, "add-device/zigbee")
    await expect(page.get_by_role("button", name="Odd")).to_contain_text("does not know this model")
    await shows(page, "Device 2 (<b>Bad</b>)")
    await check(page, "add-zigbee-problems")
