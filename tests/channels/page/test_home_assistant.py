"""Connecting a Home Assistant at first run, and changing it later."""

from tests.support import free_port
from tests.support.browser import button, check, go, shows
from tests.support.home_assistant import TOKEN, HomeAssistant


async def test_i_have_home_assistant(start_hub, visit, stack):
    ha = await stack.enter_async_context(HomeAssistant())
    ha.add("light.hall_light", "off")
    hub = await start_hub()
    owner = (await hub.api("GET", "/users"))["users"][0]["id"]
    await hub.api("PATCH", f"/users/{owner}", {"name": "Owner", "password": "correct horse"})
    page = await visit(hub, "first-run/devices")
    await page.get_by_text("I have Home Assistant").tap()
    await page.get_by_label("Its address").fill(f"127.0.0.1:{ha.port}")
    await page.get_by_label("Access token").fill("wrong")
    await button(page, "Connect").tap()
    await shows(page, "refused the access token")
    await check(page, "first-home-assistant")
    await page.get_by_label("Access token").fill(TOKEN)
    await button(page, "Connect").tap()
    await shows(page, "Connected to Home Assistant")
    await shows(page, "Found 1 device")
    await check(page, "first-home-assistant-found")
    await button(page, "Continue").tap()
    await button(page, "Skip for now").tap()
    await button(page, "Go to my home").tap()
    await shows(page, "Hall Light")

    port = {"key": "plugin.home_assistant.conversation_port", "value": free_port()}
    await hub.api("PUT", "/settings", port)
    await go(page, "settings")
    await page.get_by_text("I have Home Assistant").tap()
    await page.get_by_role("switch", name="Answer for Home Assistant's voice assistants").tap()
    await shows(page, f"port {port['value']}")
    await check(page, "home-assistant")
    await button(page, "Disconnect").tap()
    await button(page.get_by_role("dialog"), "Disconnect").tap()
    await shows(page, "Nothing is changed there")
    assert await hub.devices() == []
