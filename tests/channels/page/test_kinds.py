"""Tiles that come from a kind's declaration, and the manual's plugin that adds a kind."""

from playwright.async_api import expect

from tests.channels.page.household import furnished, tile
from tests.docs.pages import example
from tests.support.browser import button, check
from tests.support.installed import install


async def test_the_demos_appliances_have_tiles_that_work(demo, visit):
    page = await visit(demo, "home")
    await button(page, "Play Kitchen Speaker").tap()
    await button(page, "Next Kitchen Speaker").tap()
    await expect(tile(page, "Kitchen Speaker")).to_contain_text("Playing · Gymnopédie")
    await expect(tile(page, "Robot Vacuum").get_by_role("button")).to_have_count(1)
    await button(page, "Start Robot Vacuum").tap()
    await expect(button(page, "Pause Robot Vacuum")).to_be_visible()
    await expect(tile(page, "Robot Vacuum")).to_contain_text("Cleaning")
    await button(page, "Close Water Main").tap()
    await expect(tile(page, "Water Main")).to_contain_text("Closed")
    await page.get_by_label("Bedroom Humidifier target").fill("60")
    await button(page, "Night Alarm Panel").tap()
    await page.get_by_role("dialog").get_by_role("button", name="Arm in night mode").tap()
    await expect(tile(page, "Alarm Panel")).to_contain_text("Armed: night")
    assert (await demo.device("Bedroom Humidifier"))["state"]["target_humidity"] == 60
    await check(page, "kinds")


async def test_a_plugins_kind_gets_a_tile_a_sentence_and_a_place_in_a_scene(start_hub, visit):
    hub = await furnished(start_hub)
    source = example("add-a-kind.md", "declare_kind({")
    await install(hub, "mower", {"main.lua": source}, grant=["devices.provide"])

    async def reply(sentence):
        return (await hub.chat(sentence))["response"]

    assert await reply("is the mower parked?") == "Yes, Garden Mower is parked."
    assert await reply("set the mower to 35") == "Set Garden Mower to height 35 mm."
    assert await reply("mow the lawn") == "Started Garden Mower."
    mower = (await hub.device("Garden Mower"))["id"]
    await hub.api("POST", "/scenes", {"name": "Lawn Day", "devices": [mower]})

    page = await visit(hub, "home")
    await expect(tile(page, "Garden Mower").locator(".badge path")).to_have_attribute(
        "d", "M4 16h13l3-11M7 16v3M14 16v3"
    )
    await button(page, "Park Garden Mower").tap()
    await expect(tile(page, "Garden Mower")).to_contain_text("Parked")
    await reply("activate the lawn day scene")
    await expect(tile(page, "Garden Mower")).to_contain_text("Mowing")
    await reply("park the mower")
    assert "park Garden Mower in 1 hour" in await reply("run the mower for an hour")

    await hub.api("POST", "/plugins/reload")
    await hub.restart()
    assert await reply("mow the lawn") == "Started Garden Mower."
