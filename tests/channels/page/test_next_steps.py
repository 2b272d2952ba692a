"""A problem shows once, in plain words, and leads to where it is mended."""

from playwright.async_api import expect

from homeagent_edge.contracts.kernel import STATUS
from tests.channels.page.household import tile
from tests.support import eventually
from tests.support.broker import Broker
from tests.support.browser import button, check, go, shows

DEVICES = "/drivers/mqtt_discovery/devices"


async def connected(start_hub, stack, tmp_path):
    broker = await stack.enter_async_context(Broker(tmp_path))
    hub = await start_hub()
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    url = f"mqtt://localhost:{broker.port}"
    await hub.api("PUT", "/settings", {"key": "plugin.mqtt.url", "value": url})

    async def online():
        return (await hub.api("GET", "/status"))["mqtt"]["connected"]

    await eventually(online)
    return hub, broker


async def test_a_dead_broker_is_one_problem_with_a_way_on(start_hub, visit, stack, tmp_path):
    hub, broker = await connected(start_hub, stack, tmp_path)
    for name in ("Pump", "Fountain"):
        entities = [{"platform": "switch", "command_topic": f"pond/{name}"}]
        await hub.api("POST", DEVICES, {"name": name, "entities": entities})
    page = await visit(hub)
    guest = await visit(hub, key=await hub.add_user("Visitor", "guest"))
    await broker.stop()
    await expect(tile(page, "Pump")).to_contain_text("The MQTT broker is not connected.")
    assert not (await hub.api("GET", "/healthcheck"))["ok"]
    assert [one["key"] for one in (await hub.api("GET", "/status"))["notices"]] == ["broker"]
    await shows(guest, "Tell the hub's owner")
    await check(page, "broker-down")
    await go(page, "system/health")
    await shows(page, "Self-check")
    await check(page, "health-broker-down")
    await page.locator(".screen").get_by_role("link", name="Fix it").tap()
    await expect(page.get_by_role("link", name="Ask the doctor")).to_be_visible()
    await button(page, "Change the broker").tap()
    await expect(page.get_by_label("Its address")).to_have_value("localhost")
    await expect(page.get_by_label("Port", exact=True)).to_have_value(str(broker.port))
    await check(page, "broker-again")


async def test_a_described_device_says_why_it_is_silent(start_hub, visit, stack, tmp_path):
    hub, broker = await connected(start_hub, stack, tmp_path)
    stack.callback((peer := await broker.peer()).close)
    page = await visit(hub, "add-device/mqtt/new")
    await page.get_by_label("Name", exact=True).fill("Tank")
    await page.get_by_label("It is").select_option("sensor")
    await page.get_by_label("It measures").select_option("temperature")
    await page.get_by_label("Topic that it reports on").fill("tele/tank/SENSOR ")
    await button(page, "Add the device").tap()
    await shows(page, "Tank is added.")
    await go(page, "home")
    peer.publish("tele/tank/SENSOR", '{"DS18B20-1": {"Temperature": 41.5}}', retain=True)
    await expect(tile(page, "Tank")).to_contain_text("one of its fields: DS18B20-1.Temperature")
    await check(page, "silent-tile")
    await tile(page, "Tank").get_by_role("link").tap()
    await page.get_by_text("Device settings").tap()
    await page.get_by_role("link", name="Change or remove it").tap()
    await page.get_by_text("More settings").tap()
    await page.get_by_label("Field in the report").press_sequentially("DS18B20-1.Temperature")
    await button(page, "Save").tap()
    await shows(page, "Tank is saved.")
    await go(page, "home")
    await expect(tile(page, "Tank")).to_contain_text("41.5")
    await expect(tile(page, "Tank")).not_to_contain_text("Needs a look")


async def test_every_plugins_notice_leads_to_a_screen(demo, page):
    names = (await demo.api("GET", "/settings"))["plugins"]
    for name in names:
        demo.sdk.services.get(STATUS).warn(name, "trouble", f"{name} has trouble")
    links = page.locator(".home .notice").filter(has_text="has trouble.").get_by_role("link")
    await expect(links).to_have_count(len(names))
    await check(page, "notices")


async def test_a_form_names_a_field_by_its_label(demo, page):
    await go(page, "add-device/serial")
    await page.get_by_text("Type a port").tap()
    await page.get_by_label("Path of the port").fill("/dev/serial0 ")
    await check(page, "serial-typed")
    await button(page, "Continue").tap()
    await page.get_by_label("Name", exact=True).fill("Meter")
    await page.get_by_text("More settings").tap()
    await page.get_by_label("Seconds to wait for an answer").fill("99999")
    await button(page, "Add the device").tap()
    await shows(page, "“Seconds to wait for an answer” must be at most")


async def test_a_name_changes_alone_and_a_sign_in_is_no_key(start_hub, visit):
    hub = await start_hub()
    await hub.api("POST", "/users", {"name": "Member", "password": "correct horse"})
    await hub.api("PATCH", "/me", {"password": "battery staple"})
    page = await visit(hub, "account", key=None)
    await page.get_by_label("Name").fill("member")
    await page.get_by_label("Password").fill("correct horse")
    await button(page, "Sign in").tap()
    await button(page, "Change name and password").tap()
    await page.get_by_label("Your name").fill("Lodger")
    await button(page, "Save").tap()
    await expect(page.locator(".who")).to_contain_text("Lodger")
    await go(page, "keys")
    await shows(page, "No keys yet")
    await page.get_by_text("Browsers that are signed in").tap()
    await shows(page, "A sign-in")
    await check(page, "sign-ins")


async def test_a_screen_whose_plugin_is_off_says_so(demo, page):
    for name in ("memory", "alerts", "people", "modes"):
        await demo.api("POST", f"/plugins/{name}/disable")
        await go(page, name)
        await shows(page.locator(".screen"), "is off")
        await expect(page.get_by_role("link", name="See which plugins are off")).to_be_visible()
