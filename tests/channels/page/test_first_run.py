"""From a new hub to a working home, on a phone."""

from functools import partial

from playwright.async_api import expect

from homeagent_edge.contracts.kernel import AUTH
from tests.support import free_port
from tests.support.bridge import LIGHT, Bridge
from tests.support.broker import Broker
from tests.support.browser import button, check, shows
from tests.support.model_server import call

PASSWORD = "correct horse"


async def claim(page):
    await page.get_by_label("Your name").fill("Owner One")
    await page.get_by_label("New password").fill(PASSWORD)
    await button(page, "Continue").tap()


async def test_every_step_and_coming_back_to_it(start_hub, visit, stack, model, tmp_path):
    broker = await stack.enter_async_context(Broker(tmp_path / "broker"))
    bridge = await Bridge.on(broker)
    bridge.add("Kitchen Light", LIGHT, state="OFF")
    await bridge.start()
    hub = await start_hub(env={"HOMEAGENT_API_KEY": "", "HOMEAGENT_SETUP_CODE": "blue-otter-42"})
    page = await visit(hub, key=None, locale="en-US", timezone_id="Asia/Calcutta")

    await page.get_by_label("Setup code").fill("wrong-code")
    await claim(page)
    await expect(page.get_by_role("alert")).to_contain_text("code")
    await check(page, "first-owner")
    await page.get_by_label("Setup code").fill("blue-otter-42")
    await button(page, "Continue").tap()

    await expect(page.get_by_label("Time zone", exact=True)).to_have_value("Asia/Kolkata")
    await button(page, "Fahrenheit (°F)").tap()
    await page.get_by_label("Location").fill("22.57, 88.36")
    await check(page, "first-place")
    await button(page, "Continue").tap()

    await shows(page, "Find your devices")
    [session] = await page.context.cookies()
    read = partial(hub.api, "GET", key=session["value"])
    await page.goto(hub.url)  # as after closing the browser
    await page.get_by_text("Password and port").tap()
    await page.get_by_label("Port", exact=True).fill(str(free_port()))
    await button(page, "Find my devices").tap()
    await shows(page, "No broker is running on this hub")
    assert not (await read("/status"))["mqtt"]["configured"]
    await check(page, "first-broker")
    await page.get_by_label("Port", exact=True).fill(str(broker.port))
    await button(page, "Find my devices").tap()
    await shows(page, "Found 1 device")
    await check(page, "first-found")
    await button(page, "Continue").tap()

    await page.get_by_label("Address").fill(model.url)
    model.script(call("ping", word="hello"))
    await button(page, "Test").tap()
    await shows(page, "It works")
    assert (await read("/models/sources"))["sources"] == []
    await check(page, "first-model")
    await button(page, "Save and continue").tap()
    await shows(page, "Your hub is ready")
    await shows(page, "Add your household")
    await check(page, "first-done")
    await button(page, "Go to my home").tap()
    await page.reload()
    await expect(page.locator(".tile")).to_contain_text("Kitchen Light")

    settings = (await read("/settings"))["settings"]
    chosen = [settings[key] for key in ("core.timezone", "core.units", "plugin.rules.location")]
    assert chosen == ["Asia/Kolkata", "us", "22.57, 88.36"]
    assert (await read("/models/sources"))["sources"][0]["url"] == model.url
    login = {"username": "Owner One", "password": PASSWORD}
    assert (await hub.request("POST", "/login", login, key=None))[0] == 200


async def test_a_hub_that_lost_its_owner_says_how_to_get_back_in(start_hub, visit):
    hub = await start_hub(env={"HOMEAGENT_API_KEY": "", "HOMEAGENT_APPLIANCE": "1"})
    await hub.api("POST", "/setup", {"name": "Keeper", "password": "a long password"}, key=None)
    await hub.stop()
    (hub.data_dir / "hub.db").unlink()
    await hub.start()
    await shows(await visit(hub, key=None), "set a setup code in homeagent.txt")


async def test_a_late_owner_comes_by_link_and_needs_no_broker_or_model(start_hub, visit):
    hub = await start_hub(env={"HOMEAGENT_API_KEY": "", "HOMEAGENT_APPLIANCE": "1"})
    hub.clock.advance(3601)
    page = await visit(hub, key=None)
    await shows(page, "only in the first hour")
    await check(page, "first-closed")
    await page.goto(f"{hub.url}/login?code={hub.sdk.services.get(AUTH).new_link()}")
    await claim(page)
    await shows(page, "Time zone")
    await button(page, "Continue").tap()
    for title in ("Find your devices", "Add a language model?"):
        await shows(page, title)
        await button(page, "Skip for now").tap()
    await button(page, "Go to my home").tap()
    await expect(page.get_by_role("link", name="Rules")).to_be_visible()
    [session] = await page.context.cookies()
    assert (await hub.api("GET", "/me", key=session["value"]))["has_password"]
