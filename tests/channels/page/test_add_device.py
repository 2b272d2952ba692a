"""Adding, changing and removing devices on a phone, with the demo's simulated hardware."""

from playwright.async_api import expect

from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import MqttMessage
from tests.support import eventually
from tests.support.browser import button, check, go, shows


async def described(hub, driver, name):
    entries = (await hub.api("GET", f"/drivers/{driver}/devices"))["devices"]
    return next((one["config"] for one in entries if one["config"]["name"] == name), None)


async def as_time_passes(hub, locator):
    async def seen():
        hub.clock.advance(0.5)
        return await locator.count()

    await eventually(seen, 30)


async def remove(page):
    await button(page, "Remove this device").tap()
    await button(page, "Remove").tap()
    await shows(page, "is removed")


async def test_a_relay_on_a_free_pin(demo, page):
    await demo.path("Garden Pump")
    await go(page, "add-device")
    await shows(page, "Change or remove")
    await check(page, "add")
    await page.get_by_role("link", name="Wired to the Pi's pins").tap()
    await shows(page, "What is wired?")
    await check(page, "add-gpio")
    await page.get_by_role("link", name="Relay Switches").tap()
    await page.get_by_label("Name").fill("Shed Lamp")
    await page.get_by_label("Room", exact=True).fill("Shed")
    await page.get_by_label("It switches").select_option("light")
    await page.get_by_label("It is on when the pin is low").check()
    await button(page, "Pin: Choose a pin").tap()
    await expect(page.get_by_role("button", name="GPIO17 Garden Pump")).to_be_disabled()
    await check(page, "add-pins")
    await button(page, "15 GPIO22").tap()
    await shows(page, "GPIO22, pin 15 on the header")
    await check(page, "add-relay")
    await button(page, "Add the device").tap()
    await shows(page, "Shed Lamp is added.")
    config = await described(demo, "gpio", "Shed Lamp")
    assert (config["pin"], config["kind"], config["active_low"]) == (22, "light", True)
    assert (await demo.set("Shed Lamp", on=True))["status"] == "confirmed"

    await page.get_by_role("link", name="Shed Lamp").tap()
    await page.get_by_label("Switch off by itself").fill("5")
    await button(page, "Save").tap()
    await shows(page, "Shed Lamp is saved.")
    assert await described(demo, "gpio", "Shed Lamp") == config | {"max_on_seconds": 300}
    await page.get_by_role("link", name="Shed Lamp").tap()
    await remove(page)
    assert await demo.device("Shed Lamp") is None


async def test_pairing_shows_its_progress(demo, page):
    await go(page, "add-device/zigbee")
    await button(page, "Start pairing").tap()
    await shows(page, "Looking for devices")
    news = page.get_by_role("list", name="New devices")
    await as_time_passes(demo, news.get_by_role("listitem"))
    await as_time_passes(demo, news.get_by_role("button", name="Ready"))
    await check(page, "add-zigbee")
    await news.get_by_role("button").tap()
    await page.get_by_label("Name").fill("Reading Lamp")
    await page.get_by_label("Room", exact=True).fill("Study")
    await check(page, "add-zigbee-name")
    await button(page, "Save").tap()
    await shows(page, "Reading Lamp is saved.")
    assert (await demo.device("Reading Lamp"))["area"] == "Study"
    await button(page, "Stop looking").tap()
    await expect(button(page, "Start pairing")).to_be_visible()
    await page.get_by_role("button", name="Reading Lamp").tap()
    await remove(page)
    assert await demo.device("Reading Lamp") is None


async def test_a_serial_sensor_from_the_lines_that_it_sends(demo, page):
    await demo.path("Greenhouse Sensor")
    await go(page, "add-device/serial")
    await page.get_by_role("button", name="Simulated Greenhouse Board").tap()
    await as_time_passes(demo, page.get_by_role("log").get_by_text("temperature="))
    await button(page, "Use temperature").tap()
    await button(page, "Use soil").tap()
    await page.get_by_role("textbox", name="Unit").fill("%")
    await page.get_by_label("Name").fill("Seed Tray")
    await check(page, "add-serial")
    await button(page, "Add the device").tap()
    await shows(page, "Seed Tray is added.")

    async def reads():
        demo.clock.advance(0.5)
        state = (await demo.device("Seed Tray"))["state"]
        return state.get("temperature") and state.get("soil")

    await eventually(reads)
    before = await described(demo, "serial", "Greenhouse Sensor")
    await page.get_by_role("link", name="Greenhouse Sensor").tap()
    await button(page, "Save").tap()
    await shows(page, "Greenhouse Sensor is saved.")
    assert await described(demo, "serial", "Greenhouse Sensor") == before


async def test_an_mqtt_device_described_by_hand(demo, page):
    await go(page, "add-device/mqtt")
    await shows(page, "None so far")
    await check(page, "add-mqtt")
    await page.get_by_role("link", name="Describe a device by hand").tap()
    await page.get_by_label("Name").fill("Pond Pump")
    await page.get_by_label("Topic for commands").fill("pond/relay")
    await page.get_by_label("Topic that it reports on").fill("pond/status")
    await page.get_by_text("More settings").tap()
    await page.get_by_label("Field in the report").fill("{{ broken")
    await button(page, "Add the device").tap()
    await expect(page.get_by_role("alert")).to_contain_text("“Field in the report” is not")
    await check(page, "add-mqtt-form")
    await page.get_by_label("Field in the report").clear()
    await page.get_by_label("Field in the report").press_sequentially("a.relay")
    await button(page, "Add the device").tap()
    await shows(page, "Pond Pump is added.")
    assert (await described(demo, "mqtt_discovery", "Pond Pump"))["entities"] == [
        {"platform": "switch", "command_topic": "pond/relay", "state_topic": "pond/status"}
        | {"value_template": "{{ value_json.a.relay }}"}
    ]


async def test_what_is_not_supported_is_listed_with_the_reason(demo, page):
    announcement = MqttMessage("homeassistant/camera/a/config", b'{"name": "<b>Yard"}', True)
    demo.sdk.services.get(MQTT).deliver(announcement)

    async def listed():
        return (await demo.api("GET", "/drivers/mqtt_discovery"))["unsupported"]

    await eventually(listed)
    await go(page, "add-device/mqtt")
    rows = page.get_by_role("list", name="Not supported")
    await expect(rows).to_contain_text("<b>Yard")
    await expect(rows).to_contain_text("Camera: the hub shows no video")
    await check(page, "add-mqtt-unsupported")


async def test_with_no_broker_it_says_what_to_do(start_hub, visit):
    hub = await start_hub()
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    page = await visit(hub, "add-device/zigbee")
    await button(page, "Connect a broker").tap()
    await button(page, "Another computer").tap()
    await check(page, "add-broker")


async def test_a_zigbee_device_is_removed_from_its_own_sheet(demo, page):
    await go(page, f"home/{(await demo.path('Floor Lamp')).removeprefix('/devices/')}")
    await page.get_by_text("Device settings").tap()
    await page.get_by_role("link", name="Change or remove it").tap()
    await remove(page)
    await expect(page.get_by_role("button", name="Floor Lamp")).to_have_count(0)
    assert await demo.device("Floor Lamp") is None
