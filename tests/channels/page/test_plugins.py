"""Plugins on the page: installing, rights, settings, widgets and tool servers."""

import asyncio
import json
import sys

from aiohttp import web
from playwright.async_api import expect

from tests.channels.mcp.test_client import ECHO, scripted
from tests.support import eventually
from tests.support.browser import answer, button, check, go, page_fixture, shows
from tests.support.installed import install
from tests.support.packages import FileServer, configure, package, sha256, version

MARKUP = "<img src=x onerror=alert(1)>"
ABOUT = "plugins/about/weather"
WEATHER = f"""
def start(sdk):
    def draw(*_):
        today = {{"town": sdk.get_setting("town"), "warning": "{MARKUP}"}}
        actions = [{{"id": "rain", "label": "Will it rain?"}}]
        sdk.ui.widget({{"id": "today", "title": "Today", "content": today, "actions": actions}})

    def pressed(item, action):
        sdk.ui.overlay({{"id": "storm", "title": "Storm tonight", "content": ["Shut the windows"]}})
        return "Take a coat."

    sdk.ui.widget({{"id": "tide", "content": ["Please set plugin.weather.port to a harbour."]}})
    print("looking at the sky", flush=True)
    sdk.register_tool("weather_version", {{}}, lambda args: "1.0")
    sdk.settings.watch(draw)
    sdk.ui.on_action(pressed)
    draw()
"""
FIELDS = {
    "town": {"label": "Town", "default": "Leeds", "required": True},
    "days": {"type": "number", "label": "Days", "default": 3, "maximum": 7},
    "alerts": {"type": "multiselect", "label": "Alerts", "options": ["Frost", "Wind"]},
    "token": {"label": "Service key", "secret": True, "section": "Account"},
}
LOOKS = {
    "themes": [{"id": "moss", "name": "Moss", "colors": {"accent": "#335500"}}],
    "languages": [{"id": "de", "name": "Deutsch", "strings": {"Log": "Protokoll"}}],
}


@page_fixture
async def hub(start_hub):
    hub = await start_hub()
    await hub.api("PATCH", "/me", {"password": "a long password"})
    return hub


def switch(page, name):
    return page.get_by_role("switch", name=name, exact=True).last


async def test_install_by_url_then_settings_widgets_log_and_removal(hub, visit, stack):
    server, go_on = await stack.enter_async_context(FileServer()), asyncio.Event()
    content = package(
        "weather",
        files={"main.py": WEATHER},
        description="Tells the weather",
        permissions=["network", "devices.read"],
        contributes={"configuration": {"properties": FIELDS}, **LOOKS},
    )

    async def slowly(request):
        response = web.StreamResponse(headers={"Content-Length": str(len(content))})
        await response.prepare(request)
        await response.write(content[:300])
        await go_on.wait()
        await response.write(content[300:])
        return response

    page = await visit(hub, "plugins")
    await button(page, "Add a plugin").tap()
    link = page.get_by_label("Link to the plugin")
    await link.fill(server.add("/page.html", b"<html>"))
    await button(page, "Continue").tap()
    await shows(page, "not a plugin that this hub can install")
    await check(page, "install")
    await link.fill(server.add("/weather.hmap", slowly))
    await button(page, "Continue").tap()
    await shows(page, "300 B of")
    go_on.set()
    await switch(page, "See your devices").tap()
    await shows(page, "use the household's memory")
    await check(page, "consent")
    assert not (await hub.api("GET", "/plugins/weather"))["alive"], "it ran before consent"
    await button(page, "Switch it on").tap()
    widget = page.locator(".screen").get_by_role("article", name="Today")
    await expect(widget).to_contain_text(MARKUP)
    rights = await hub.api("GET", "/plugins/weather/permissions")
    assert (rights["granted"], rights["requested"]) == (["network"], [])

    async def enter(label, text):
        await page.get_by_label(label, exact=True).fill(text)
        await page.keyboard.press("Enter")

    await expect(page.locator(".setting label").first).to_have_text("Town")
    await enter("Town", "")
    await shows(page, "must not be empty")
    await enter("Town", "York")
    await expect(widget).to_contain_text("York")
    await enter("Service key", "a-secret-of-mine")
    await expect(page.get_by_placeholder("Saved, and kept hidden")).to_have_value("")
    await page.get_by_label("Wind").tap()
    await expect(button(page, "Reset Alerts")).to_be_visible()
    assert (await hub.api("GET", "/settings"))["settings"]["plugin.weather.alerts"] == ["Wind"]
    await check(page, "plugin")
    await button(page, "Reset Town").tap()
    await expect(widget).to_contain_text("Leeds")

    await switch(page, "Moss").tap()
    await expect(page.locator("html")).to_have_css("--accent", "#335500")
    await switch(page, "Moss").tap()
    await switch(page, "Deutsch").tap()
    await button(page, "Protokoll").tap()
    await shows(page, "looking at the sky")
    await check(page, "log")

    await go(page, "home")
    await shows(page, "Please open the settings of Weather and enter a harbour.")
    await expect(page.get_by_role("link", name="Set it up")).to_have_attribute("href", f"#/{ABOUT}")
    await button(page.locator(".home"), "Will it rain?").tap()
    await shows(page, "Take a coat.")
    await shows(page, "Shut the windows")
    await check(page, "overlay")
    await button(page, "Dismiss").tap()
    await expect(page.get_by_text("Storm tonight")).to_have_count(0)
    await page.reload()
    await expect(page.locator(".overlay")).to_be_empty()
    guest = await visit(hub, key=await hub.add_user("Visitor", "guest"))
    await shows(guest, MARKUP)
    await expect(button(guest, "Will it rain?")).to_have_count(0)

    await go(page, ABOUT)
    await switch(page, "Weather").tap()
    await shows(page, "Switched off by owner")
    await switch(page, "Weather").tap()
    await answer(page, "Switch it on")
    await expect(widget).to_contain_text("Leeds")
    await button(page, "Remove this plugin").tap()
    await answer(page, "Remove")
    await shows(page, "No plugins added yet")
    assert await hub.api("GET", "/plugins") == []


async def test_files_the_catalogue_updates_and_requests(hub, visit, stack):
    server = await stack.enter_async_context(FileServer())
    newer = package(version="3.0", permissions=["devices.control"])
    entry = {"name": "sample", "version": "3.0", "url": server.add("/3.hmap", newer)}
    listing = {"plugins": [entry | {"sha256": sha256(newer), "description": "A sample"}]}
    page = await visit(hub, "plugins")

    async def upload(content):
        await button(page, "Add a plugin").tap()
        await button(page, "File").tap()
        file = {"name": "sample.hmap", "mimeType": "application/zip", "buffer": content}
        await page.locator("dialog input[type=file]").set_input_files(file)

    await upload(package())
    await button(page, "Don't install").tap()
    await expect(page.get_by_role("dialog")).to_have_count(0)
    assert await hub.api("GET", "/plugins") == []

    await hub.api("POST", "/plugins", {"url": server.add("/1.hmap", package())})
    await upload(package(version="2.0"))
    await shows(page, "You have version 1.0")
    await button(page, "Replace").tap()
    await shows(page, "now at version 2.0")
    assert await version(hub) == "2.0"

    await configure(hub, catalogue=server.add("/list.json", json.dumps(listing).encode()))
    await button(page, "Add a plugin").tap()
    await button(page, "Catalogue").tap()
    await shows(page, "A sample")
    await check(page, "catalogue")
    await button(page, "Update Sample").tap()
    await button(page, "Replace").tap()
    await shows(page, "It also asks to")
    await button(page, "Close").tap()
    await install(hub, "broken", {"main.py": "def start(sdk): raise ValueError('no sky today')"})
    await shows(page, "no sky today")
    await check(page, "plugins")
    await button(page.get_by_role("group", name="Control your devices"), "Allow").tap()
    await expect(page.locator(".plugin-request")).to_have_count(0)
    assert (await hub.api("GET", "/plugins/sample/permissions"))["granted"] == ["devices.control"]
    assert await version(hub) == "3.0"

    await go(page, "plugins/about/sample")
    await button(page, "Update").tap()
    await page.get_by_label("Link to the plugin").fill(server.add("/old.hmap", package()))
    await button(page, "Continue").tap()
    await shows(page, "That is an older version")
    await button(page, "Cancel").tap()
    assert await version(hub) == "3.0"
    await page.get_by_label("Link to the plugin").fill(
        server.add("/4.hmap", package(version="4.0"))
    )
    await button(page, "Continue").tap()
    await shows(page, "now at version 4.0")
    await switch(page, "Control your devices").tap()
    await expect(switch(page, "Control your devices")).not_to_be_checked()
    assert (await hub.api("GET", "/plugins/sample/permissions"))["granted"] == []


async def test_built_ins_and_tool_servers(hub, visit, tmp_path):
    page = await visit(hub, "plugins/built-in")
    await expect(switch(page, "This page")).to_be_disabled()
    await switch(page, "MQTT broker").tap()
    await expect(page.get_by_role("dialog")).to_contain_text("Zigbee")
    await answer(page, "Switch it off")
    await shows(page, "Needs MQTT broker")
    await check(page, "built-in")
    await switch(page, "MQTT broker").tap()
    await expect(page.get_by_text("Needs MQTT broker")).to_have_count(0)

    await button(page, "Tool servers").tap()
    await button(page, "Add a tool server").tap()
    await button(page, "On the hub").tap()
    (script := tmp_path / "server.py").write_text(
        (arguments := scripted(tmp_path, ECHO)["args"])[2]
    )
    await page.get_by_label("Name", exact=True).fill("Pantry")
    await page.get_by_label("Program").fill(sys.executable)
    await page.get_by_label("Arguments").fill(f"{script}\n{arguments[3]}\n")
    await check(page, "add-server")
    await button(page, "Connect").tap()
    await switch(page, "Echo").tap()

    async def allowed():
        return (await hub.api("GET", "/mcp/servers"))["servers"][0]["tools"][0]["allowed"]

    await eventually(allowed)
    await check(page, "server")
    await button(page, "Remove this server").tap()
    await answer(page, "Remove")
    await shows(page, "No tool servers")
