"""The demo's modes and people: their tiles and their screens."""

from playwright.async_api import expect

from tests.channels.page.household import tile
from tests.support.browser import button, check, go, shows


async def test_modes_are_made_on_their_screen_and_set_on_their_tiles(demo, visit):
    page = await visit(demo, "modes")
    await button(page, "New mode").tap()
    await page.get_by_label("Name").fill("Coffees")
    await button(page, "Counter").tap()
    await button(page, "Save").tap()
    await page.get_by_role("button", name="House Mode").tap()
    await page.get_by_label("Options").fill("day\nnight\n\nparty ")
    await check(page, "mode")
    await button(page, "Save").tap()
    await page.get_by_role("button", name="Holiday Mode").tap()
    await button(page, "Delete this mode").tap()
    await button(page, "Delete").tap()
    await expect(page.get_by_role("button", name="Holiday Mode")).to_have_count(0)

    await go(page, "home")
    await page.get_by_role("searchbox").fill("coffees")
    await button(page, "Raise Coffees").tap()
    await expect(tile(page, "Coffees").locator(".reading")).to_have_text("1")
    await page.get_by_role("searchbox").fill("mode")
    await page.get_by_role("combobox", name="House Mode").select_option("party")
    await expect(tile(page, "House Mode").locator(".reading")).to_have_text("Party")
    await check(page, "mode-tiles")


async def test_people_have_tiles_sources_and_a_personal_address(demo, visit):
    page = await visit(demo, "home")
    await page.get_by_role("searchbox").fill("person")
    await expect(tile(page, "Household")).to_contain_text("Someone is home")
    await check(page, "people-tiles")
    await button(page, "Mark away Owner").tap()
    await expect(tile(page, "Household")).to_contain_text("Nobody is home")

    await go(page, "people")
    await shows(page, "known to be away")
    await check(page, "people")
    await page.locator(".list").get_by_role("link", name="Lodger").tap()
    await page.get_by_label("Phones on the home network").fill("my phone")
    await button(page, "Save").tap()
    await shows(page, "no phone's address")
    await button(page, "Make an address").tap()
    address = await page.locator(".copyable code").first.inner_text()
    assert (await demo.request("POST", address.removeprefix(demo.url), key=None))[0] == 200
    await expect(button(page, "Home")).to_have_attribute("aria-pressed", "true")
    await check(page, "person")
