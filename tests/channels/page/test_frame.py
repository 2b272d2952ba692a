"""Finding one's way, signing in, looks, installing, and losing the hub."""

import asyncio
import json
import time

from playwright.async_api import expect

from homeagent_edge.contracts.kernel import AUTH, HOST
from homeagent_edge.sdk import Tool
from tests.channels.page.household import PASSWORD, furnished, tile
from tests.channels.page.strings import strings
from tests.support import eventually
from tests.support.browser import (
    DESKTOP,
    button,
    check,
    chromium,
    go,
    open_page,
    page_fixture,
    shows,
)
from tests.support.hub import KEY, plugin
from tests.support.installed import write_plugin

HIDE = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
FETCHED = """() => performance.getEntries()
  .filter(({ name, encodedBodySize }) => encodedBodySize && !name.includes("/api/"))
  .map(({ name, encodedBodySize }) => [name, encodedBodySize])"""


@page_fixture
async def hub(start_hub):
    return await furnished(start_hub)


async def test_the_first_load_the_menu_the_back_button_and_screens_by_role(hub, visit):
    page = await visit(hub)
    await expect(tile(page, "Blind")).to_be_visible()
    files = dict(await page.evaluate(FETCHED))
    assert 20_000 < sum(files.values()) < 150_000
    assert not [name for name in files if "/screens/" in name]
    await page.get_by_role("link", name="More").tap()
    await check(page, "more")
    await page.get_by_role("link", name="Account").tap()
    await shows(page, "Sign out")
    await check(page, "account")
    await button(page, "Back").tap()
    await expect(page.get_by_role("link", name="Settings")).to_be_visible()
    await page.go_back()
    await expect(tile(page, "Blind")).to_be_visible()

    page = await visit(hub, "settings", key=await hub.add_user("Visitor", "guest"), **DESKTOP)
    await shows(page, "There is no such screen for you")
    links = page.get_by_role("navigation").get_by_role("link")
    await expect(links).to_have_text(["Home", "Chat", "Lists", "Scenes", "Alerts", "Account"])
    await page.get_by_role("link", name="Go home").click()
    await expect(page.get_by_label("Message")).to_be_in_viewport()
    await expect(tile(page, "Blind")).to_be_in_viewport()


async def test_staying_signed_in_signing_out_and_a_forgotten_password(hub, visit):
    async def sign_in(name, password):
        await page.get_by_label("Name").fill(name)
        await page.get_by_label("Password").fill(password)
        await button(page, "Sign in").tap()

    async def days_signed_in():
        await expect(tile(page, "Blind")).to_be_visible()
        [cookie] = await page.context.cookies()
        return round((cookie["expires"] - time.time()) / 86400)

    page = await visit(hub, key=None)
    await sign_in("owner", "forgotten")
    await shows(page, "That name or password is wrong")
    await check(page, "sign-in")
    await sign_in("owner", PASSWORD)
    assert await days_signed_in() == 180

    await page.context.clear_cookies()
    await page.goto(f"{hub.url}/login?code={hub.sdk.services.get(AUTH).new_link()}")
    await go(page, "account")
    await button(page, "Change name and password").tap()
    await page.get_by_label("Your name").fill("keeper")
    for password, answer in [("short", "at least 8 characters"), ("another password", "are saved")]:
        await page.get_by_label("New password").fill(password)
        await button(page, "Save").tap()
        await shows(page, answer)
    await button(page, "Sign out").tap()
    await page.get_by_label("Stay signed in").uncheck()
    await sign_in("keeper", "another password")
    assert await days_signed_in() <= 1


async def test_a_plugins_language_pack_and_theme(start_hub, visit, tmp_path):
    words = {"Home": "<b>Zuhause</b>", "{amount} humidity": "{amount} Feuchte"}
    assert words.keys() <= strings().keys()
    source = f"""
        def start(sdk):
            sdk.ui.language({json.dumps({"id": "de", "name": "Deutsch", "strings": words})})
            sdk.ui.theme({{"id": "night", "name": "Night", "colors": {{"page": "#001"}}}})
    """
    write_plugin(
        tmp_path / "data", "look", {"main.py": source}, permissions=["ui.contribute", "ui.themes"]
    )
    hub = await furnished(start_hub)
    await hub.api("POST", "/plugins/look/permissions", {"grant": ["ui.contribute", "ui.themes"]})
    page = await visit(hub, locale="de-AT")
    await shows(page, "<b>Zuhause</b>")
    await shows(page, "19,5 °C · 40% Feuchte")
    await go(page, "account")
    await page.get_by_label("Theme").select_option(label="Night")
    await page.get_by_label("Language").select_option(label="English")
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(0, 0, 17)")
    await expect(page.locator("html")).to_have_css("color-scheme", "dark")
    await expect(page.get_by_role("link", name="Home", exact=True)).to_be_visible()
    await page.get_by_label("Theme").select_option(label="Light")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(245, 243, 238)")


async def test_it_can_be_installed_and_shows_no_old_state_without_the_hub(hub, stack):
    browser = await stack.enter_async_context(chromium(whole=True))
    opening = open_page(browser, hub.url, key=KEY, service_workers="allow")
    page = await stack.enter_async_context(opening)
    await expect(tile(page, "Front Door")).to_contain_text("Locked")
    await eventually(lambda: page.evaluate("Boolean(navigator.serviceWorker.controller)"))
    tools = await page.context.new_cdp_session(page)
    found = (await tools.send("Page.getInstallabilityErrors"))["installabilityErrors"]
    assert {error["errorId"] for error in found} <= {"in-incognito"}
    manifest = json.loads((await tools.send("Page.getAppManifest"))["data"])
    for icon in manifest["icons"]:
        assert (await page.request.get(hub.url + icon["src"])).headers["content-type"] == icon[
            "type"
        ]

    await hub.stop()
    await page.reload()
    await shows(page, "The hub is out of reach")
    await expect(page.get_by_text("Front Door")).to_have_count(0)
    await check(page, "offline")
    await hub.start()
    hub.driver.link.report("front-door", {"locked": False})
    await page.get_by_role("link", name="Try again").tap()
    await expect(tile(page, "Front Door")).to_contain_text("Unlocked")


async def test_after_sleep_it_catches_up_and_follows_again(hub, visit):
    page = await visit(hub)
    switch = page.get_by_role("switch", name="Hall Light")
    await expect(page.get_by_text("Talk to your home")).to_be_attached()
    await page.evaluate(HIDE, True)
    await hub.chat("turn on the hall light")
    await expect(page.locator(".stale")).to_be_attached()
    await expect(switch).not_to_be_checked()
    await page.evaluate(HIDE, False)
    await expect(switch).to_be_checked()
    await expect(page.get_by_text("Turned on Hall Light")).to_have_count(1)
    await expect(page.locator(".stale")).to_have_count(0)

    async with page.expect_response("**/chat/events"):  # a closed lid: only the time tells
        await page.evaluate("{ const now = Date.now; Date.now = () => now() + 60_000; 0 }")
    hub.driver.link.report("hall-light", {"on": False})
    await expect(switch).not_to_be_checked()


async def test_a_slow_reading_from_before_sleep_is_not_taken_for_the_present(hub, visit):
    async def hold():
        route = await held.get()
        return route, await route.fetch()

    async def deliver(route, response):
        async with page.expect_request_finished(lambda request: request is route.request):
            await route.fulfill(response=response)
        await page.evaluate("fetch('/healthz').then(() => {})")  # the page has dealt with it

    page, held = await visit(hub), asyncio.Queue()
    door = tile(page, "Front Door")
    await expect(door).to_contain_text("Locked")
    await page.route("**/api/v1/devices", held.put)
    readings = []
    for locked in (True, True, False):
        hub.driver.link.report("front-door", {"locked": locked})
        await page.evaluate(HIDE, False)
        readings.append(await hold())

    await deliver(*readings[0])
    assert await page.locator(".stale").count() == 1
    await deliver(*readings[2])
    await expect(page.locator(".stale")).to_have_count(0)
    await deliver(*readings[1])
    assert "Unlocked" in await door.inner_text()


async def test_outages_are_explained_and_the_page_recovers(start_hub, visit):
    async def offer(sdk):
        sdk.tools.add(Tool("forecast", "Tomorrow's weather", handler=None))

    hub = await furnished(start_hub, plugins=[plugin("weather", offer)])
    await hub.api("GET", "/healthcheck")
    page = await visit(hub)
    await expect(tile(page, "Hall Light")).to_be_visible()
    hub.sdk.services.get(HOST)._ready.clear()  # as in the moment before it stops
    async with page.expect_response("**/api/v1/devices"):
        hub.sdk.events.publish("devices_changed", {})
    await hub.stop()
    await shows(page, "Cannot reach the hub")
    await expect(page.get_by_role("switch", name="Hall Light")).to_be_disabled()
    await check(page, "outage")
    hub.plugins = ()
    await hub.start()
    hub.driver.link.report("hall-light", {"on": True})
    await expect(page.get_by_role("switch", name="Hall Light")).to_be_checked()
    await expect(page.get_by_text("Cannot reach the hub")).to_be_hidden()

    await hub.api("GET", "/healthcheck")
    await shows(page, "These tools have vanished")
    await button(page, "Got it").tap()
    await expect(page.get_by_text("These tools have vanished")).to_be_hidden()

    await hub.api("POST", "/plugins/agent/disable")
    await shows(page, "The devices cannot be shown")
    await expect(page.get_by_text("Chat is not available")).to_be_attached()
    await hub.api("POST", "/plugins/agent/enable")
    await expect(tile(page, "Hall Light")).to_be_visible()
