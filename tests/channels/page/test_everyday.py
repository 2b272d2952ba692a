"""Everyday jobs on a phone: finding things, one's own Home, lists, scenes, history and the demo."""

import csv
from pathlib import Path

from playwright.async_api import expect

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.channels.page.household import HOME, furnished, say, tile
from tests.demo.test_demo_home import furnished as settled
from tests.memory.test_knowledge import pdf
from tests.support import eventually
from tests.support.browser import button, check, go, shows


async def test_search_finds_what_chat_would_and_home_is_each_persons_own(start_hub, visit):
    hub = await furnished(
        start_hub, HOME | {fake_device("Desk", Kind.LIGHT, "Study"): {"on": True}}
    )
    await hub.api("PUT", "/areas/Study", {"floor": "Upstairs"})
    guest = await hub.add_user("Visitor", "guest")
    page, second, owners = [await visit(hub, **who) for who in ({"key": guest}, {"key": guest}, {})]
    names = page.locator(".tile .name")
    await page.get_by_role("searchbox").fill("lights upstairs")
    await expect(names).to_have_text(["Desk"])
    await page.get_by_role("searchbox").fill("")

    for name, switch in (("Thermometer", "Favourite"), ("Hall Light", "Hidden")):
        await tile(page, name).get_by_role("link").tap()
        await page.get_by_role("switch", name=switch).tap()
        await expect(page.get_by_role("switch", name=switch)).to_be_checked()
        await button(page, "Close").tap()
    await page.reload()
    for phone in (page, second):
        await shows(phone, "Show 1 hidden")
        await expect(phone.locator(".room").first).to_contain_text("FavouritesThermometer (Study)")
        await expect(tile(phone, "Hall Light")).to_have_count(0)
    await expect(tile(owners, "Hall Light")).to_be_visible()
    await check(page, "own-home")
    await button(page, "Show 1 hidden").tap()
    await expect(names.last).to_have_text("Hall Light")
    await second.get_by_role("searchbox").fill("hall lamp")
    await expect(second.locator(".tile .name")).to_have_text(["Hall Light"])


async def test_a_phone_in_another_zone_shows_the_homes_times(start_hub, visit):
    hub = await furnished(start_hub)
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "Pacific/Auckland"})
    await hub.chat("wake me up at 7am on the 20th of june")
    page = await visit(hub, timezone_id="America/Los_Angeles")
    await shows(page, "All times here are the home's")
    await go(page, "chat")
    await expect(page.get_by_role("timer")).to_contain_text("at 07:00")


async def test_typed_text_outlasts_a_closed_sheet_and_a_reload(start_hub, visit):
    hub = await furnished(start_hub)
    page = await visit(hub, "chat")
    await page.get_by_label("Message").fill("half a thought")
    await go(page, "rules/new")
    await page.get_by_label("What should happen, and when?").fill("when the door")
    await go(page, "memory")
    await button(page, "Remember something").tap()
    await page.get_by_label("What to remember").fill("the key is in the shed")
    await page.keyboard.press("Escape")
    await page.reload()

    await button(page, "Remember something").tap()
    await shows(page, "It is not saved yet")
    await button(page, "Remember").tap()
    await shows(page, "The key is in the shed")
    await button(page, "Remember something").tap()
    await expect(page.get_by_label("What to remember")).to_have_value("")
    await go(page, "rules/new")
    await expect(page.get_by_label("What should happen, and when?")).to_have_value("when the door")
    await go(page, "chat")
    await expect(page.get_by_label("Message")).to_have_value("half a thought")


async def test_a_list_shows_what_is_added_stays_when_emptied_and_ticks_once(start_hub, visit):
    hub = await furnished(start_hub)
    await hub.api("POST", "/lists/shopping/items", {"items": [f"item {n}" for n in range(40)]})
    await hub.api("POST", "/lists/camping/items", {"items": ["tent"]})
    page = await visit(hub, "lists/camping")
    await button(page, "Remove tent").tap()
    await shows(page, "Nothing on this list")
    await expect(button(page, "Camping")).to_have_attribute("aria-pressed", "true")

    await button(page, "Shopping").tap()
    await page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', {get: () => self.at})")
    await page.evaluate("self.at = 1e9")  # both taps come at one moment
    box = await page.get_by_role("checkbox", name="item 0").bounding_box()
    await page.mouse.click(box["x"] + 30, box["y"] + 20)
    await expect(page.get_by_role("checkbox", name="item 0")).to_be_checked()
    await page.mouse.click(box["x"] + 30, box["y"] + 20)
    await page.get_by_label("Add an item").fill("zucchini")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("checkbox", name="zucchini")).to_be_in_viewport()
    await expect(page.get_by_role("checkbox", checked=True)).to_have_count(1)


async def test_a_scene_is_renamed_and_captured_again_whatever_its_name(start_hub, visit):
    hub = await furnished(start_hub)
    half = [{"device": "Blind", "set": {"position": 50}}]
    await hub.api("POST", "/scenes", {"name": "..", "commands": half})
    page = await visit(hub, "scenes")
    await button(page, "Start ..").tap()
    await eventually(lambda: hub.driver.sent)
    await hub.set("Blind", position=20)
    await page.get_by_role("link", name="..").tap()
    await page.get_by_label("Name").fill("Shade")
    await button(page, "Take its devices as they are now").tap()
    await expect(page.get_by_label("Position")).to_have_value("20")
    await check(page, "scene-edit")
    await button(page, "Save the scene").tap()
    await expect(button(page, "Start Shade")).to_be_visible()
    (scene,) = (await hub.api("GET", "/scenes"))["scenes"]
    assert scene["commands"][0]["set"] == {"position": 20}


async def test_chat_and_activity_say_what_really_happened(start_hub, visit):
    hub = await furnished(start_hub)
    guest = await hub.add_user("Visitor", "guest")
    for who, approve in (({"key": guest}, False), ({}, True)):
        (action,) = (await hub.chat("unlock the front door", key=guest))["actions"]
        await hub.api("POST", f"/approvals/{action['approval']}", {"approve": approve}, **who)
    page = await visit(hub)
    await say(page, "turn off the hall light")
    await shows(page, "Hall Light was already off.")
    await expect(button(page, "Undo Hall Light")).to_have_count(0)
    (action,) = (await hub.chat("close the blind"))["actions"]
    await expect(button(page, "Undo Blind")).to_be_visible()
    await hub.api("POST", f"/actions/{action['id']}/undo")  # on another phone
    await shows(page, "Undone")

    await go(page, "activity")
    await shows(page, "Withdrawn: unlock Front Door")
    await page.get_by_label("Show", exact=True).select_option(label="Front Door (Hall)")
    await expect(page.get_by_text("Withdrawn: unlock")).to_have_count(0)
    await shows(page, f"Approved by {(await hub.api('GET', '/me'))['name']}")


async def test_memory_puts_an_exact_match_first_and_opens_its_page(start_hub, visit):
    hub = await furnished(start_hub)
    await hub.chat("remember that the fault with the car is the clutch")
    manual = pdf("Welcome.", "Cleaning.", "Fault F22 means that the pressure is low.")
    page = await visit(hub, "memory/notes")
    await button(page, "Upload a file").tap()
    file = {"name": "Boiler.pdf", "mimeType": "application/pdf", "buffer": manual}
    await page.get_by_label("File", exact=True).set_input_files(file)
    await button(page, "Upload").tap()
    await shows(page, "The hub has read")
    await page.get_by_label("Search or ask").fill("fault F22")
    results = page.get_by_role("list", name="Results").get_by_role("button")
    await expect(results).to_have_count(1)
    await results.tap()
    await shows(page, "Page 3 of 3")
    await expect(page.locator("mark")).to_have_text(["Fault", "F22"])
    await check(page, "manual")
    await button(page, "Previous page").tap()
    await expect(page.locator(".memory-text")).to_have_text("Cleaning.")


async def test_energy_and_its_export_and_a_rule_tried_in_the_demo(demo, visit):
    async def has_a_past():
        return (await demo.api("GET", "/energy?start=-7d&device=TV"))["kwh"]

    await settled(demo)
    await eventually(has_a_past)
    page = await visit(demo, "energy")
    devices = page.get_by_role("list", name="By device")
    await expect(devices).to_contain_text("Coffee Maker")
    days = page.get_by_role("group", name="By day").get_by_role("button")
    await expect(days).to_have_count(7)
    await check(page, "energy")
    date, kwh = (await days.first.get_attribute("aria-label")).split(": ")
    await days.first.tap()
    await expect(page.locator(".energy-totals [role=status]")).to_have_text(date + kwh)

    await button(page, "Export history").tap()
    await page.get_by_label("Device", exact=True).select_option(label="TV (Living Room)")
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download").tap()
    text = Path(await (await download.value).path()).read_text("utf-8-sig")
    assert {row["device"] for row in csv.DictReader(text.splitlines())} == {"TV"}

    await demo.chat("when the front door opens, turn on the office light")
    await go(page, "simulate")
    await shows(page, "Spill water")
    await check(page, "simulate")
    await button(page.locator(".card", has_text="Front Door"), "Open it").tap()
    await eventually(lambda: demo.sdk.devices.find("Office Light").state["on"])


async def test_the_form_makes_a_light_go_off_after_the_last_motion(start_hub, visit):
    sensor = fake_device("Hall Motion", Kind.SENSOR, "Hall", Property("occupancy", "boolean"))
    hub = await furnished(start_hub, HOME | {sensor: {"occupancy": False}})
    page = await visit(hub, "rules/new")
    await button(page, "Use a form").tap()
    for group, name in (("When", "Hall Motion"), ("Then", "Hall Light")):
        card = page.get_by_role("group", name=group)
        await card.get_by_label("Device", exact=True).select_option(label=name)
    await page.get_by_label("For (minutes)").fill("5")
    await page.reload()
    await button(page, "Count from the last").tap()
    await expect(page.get_by_label("Minutes after the last motion")).to_have_value("5")
    await expect(page.get_by_label("For (minutes)")).to_have_value("")
    await button(page, "Save the rule").tap()
    await shows(page, "The rule is saved.")
    (rule,) = (await hub.api("GET", "/rules"))["rules"]
    assert (rule["put_back_after_seconds"], "for_seconds" in rule["then"][0]) == (300, False)
    await go(page, "rules/new")
    await expect(page.get_by_label("What should happen, and when?")).to_be_visible()


async def test_memorys_screen_says_when_its_plugin_is_off(start_hub, visit):
    hub = await furnished(start_hub)
    await hub.api("POST", "/plugins/memory/disable")
    page = await visit(hub, "memory")
    await shows(page, "See which plugins are off")
