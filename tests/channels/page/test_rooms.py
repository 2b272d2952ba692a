"""A member manages the rooms on a phone."""

from playwright.async_api import expect

from tests.channels.page.household import tile
from tests.support.browser import button, check, go, shows


async def test_a_room_is_renamed_ordered_merged_and_removed(demo, visit):
    page = await visit(demo, "rooms", key=await demo.add_user("Member", "member"))
    rows = page.get_by_role("list", name="Rooms").locator(".row-title")
    await page.get_by_role("button", name="Office").first.tap()
    await page.get_by_label("Name").fill("kitchen")
    await button(page, "Save").tap()
    await shows(page, "There is already a room called Kitchen")
    await page.get_by_label("Name").fill("tv room")
    await page.get_by_label("Floor", exact=True).fill("Attic")
    await check(page, "room")
    await button(page, "Save").tap()
    await shows(page, "Attic ·")

    second = await rows.nth(1).inner_text()
    await button(page, f"Move {second} up").tap()
    await expect(rows.first).to_have_text(second)
    await check(page, "rooms")

    await rows.get_by_text("Bathroom").tap()
    await page.get_by_text("Merge into another room").tap()
    await page.get_by_label("The room to keep").select_option("Hall")
    await button(page, "Merge").tap()
    await button(page.get_by_role("dialog", name="Merge Bathroom"), "Merge").tap()
    await shows(page, "Bathroom is now part of Hall.")
    await rows.get_by_text("Garden").tap()
    await button(page, "Remove this room").tap()
    await button(page, "Remove").tap()
    await shows(page, "Garden is removed.")
    assert (await demo.device("Garden Pump"))["area"] is None

    await go(page, "home")
    await expect(page.locator(".room h2").first).to_have_text(second)
    name = next(one["name"] for one in await demo.devices() if one["area"] == "tv room")
    await page.get_by_role("searchbox").fill(name)
    await tile(page, name).get_by_role("link").tap()
    await page.get_by_text("Name and room").tap()
    await page.get_by_label("Room", exact=True).fill("Kitchen")
    await page.get_by_label("Name", exact=True).fill("kitchen light")
    await button(page, "Save").tap()
    await shows(page, "Another device is called kitchen light.")
    await page.get_by_label("Name", exact=True).fill(name)
    await page.get_by_label("Room", exact=True).fill("TV room")
    await button(page, "Save").tap()
    await expect(page.locator(".device-now")).to_contain_text("TV room")
