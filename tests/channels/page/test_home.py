"""Rooms, tiles and a device's sheet."""

import asyncio

from playwright.async_api import expect

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.channels.page.household import furnished, tile
from tests.support import eventually
from tests.support.browser import button, check, go, page_fixture, shows


@page_fixture
async def hub(model, start_hub):
    return await furnished(start_hub, env=model.env)


@page_fixture
async def page(hub, visit):
    page = await visit(hub, "home")
    await expect(page.get_by_text("Talk to your home")).to_be_attached()
    return page


async def test_tiles_send_commands_and_follow_reports(hub, page):
    await page.get_by_role("switch", name="Hall Light").tap()
    await expect(tile(page, "Hall Light")).to_contain_text("On · 80%")
    await page.get_by_label("Hall Light brightness").fill("30")
    await expect(tile(page, "Hall Light")).to_contain_text("On · 30%")
    await button(page, "Close Blind").tap()
    await page.get_by_label("Heating mode").select_option("off")
    await button(page, "Heating warmer").tap()
    await eventually(lambda: len(hub.driver.sent) == 5)
    assert hub.driver.sent == [
        ("hall-light", {"on": True}),
        ("hall-light", {"on": True, "brightness": 30}),
        ("blind", {"open": False}),
        ("heating", {"mode": "off"}),
        ("heating", {"target_temperature": 20.5}),
    ]
    hub.driver.link.report("thermometer", {"temperature": 21.25, "battery": 5})
    await shows(page, "21.3 °C · 40% humidity · Battery low")
    await button(page, "1 to check").tap()
    await expect(page.locator(".tile .name")).to_have_text(["Thermometer"])
    await button(page, "1 to check").tap()

    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    await shows(page, "70.3 °F")
    await button(page, "Heating warmer").tap()
    await eventually(lambda: hub.driver.sent[-1] == ("heating", {"target_temperature": 21.1}))
    await expect(page.get_by_label("Heating target")).to_have_text("70 °F")
    await hub.api("PATCH", await hub.path("Blind"), {"area": "Loft"})
    await expect(page.locator(".room", has_text="Loft")).to_contain_text("Blind")
    hub.clock.advance(120)
    await page.get_by_role("link", name="Hall Light").tap()
    await shows(page, "On for 2 minutes")


async def test_a_slider_takes_a_drag_but_not_a_scroll_that_starts_on_it(hub, page):
    home, slider = page.locator(".home"), page.get_by_label("Hall Light brightness")
    screen = await page.context.new_cdp_session(page)

    async def swipe(right, down):
        box = await slider.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step, kind in enumerate(["touchStart", *["touchMove"] * 5, "touchEnd"]):
            points = [] if kind == "touchEnd" else [{"x": x + right * step, "y": y + down * step}]
            await screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    await page.set_viewport_size({"width": 390, "height": 560})
    scrolled = await home.evaluate("home => (home.scrollBy(0, 9999), home.scrollTop)")
    await swipe(1, 15)
    await eventually(lambda: home.evaluate("(home, from) => home.scrollTop < from", scrolled))
    await expect(slider).to_have_value("0")
    await slider.hover()
    await swipe(20, 0)
    await expect(tile(page, "Hall Light")).to_contain_text("On · 100%")
    assert hub.driver.sent == [("hall-light", {"on": True, "brightness": 100})]


async def test_pending_unconfirmed_and_unavailable_never_look_done(hub, page):
    light, switch = tile(page, "Hall Light"), page.get_by_role("switch", name="Hall Light")
    looks = set()

    async def becomes(status):
        await expect(light).to_have_attribute("data-status", status)
        looks.add(await light.evaluate("tile => getComputedStyle(tile).border"))

    held = asyncio.Queue()
    await page.route("**/set", held.put, times=1)
    hub.driver.silent.add("hall-light")
    await switch.tap()
    await becomes("pending")
    await expect(switch).not_to_be_checked()
    await (await held.get()).continue_()
    await eventually(lambda: hub.driver.sent)
    hub.clock.advance(3)
    await becomes("unconfirmed")
    await check(page, "unconfirmed")
    await expect(switch).not_to_be_checked()
    hub.driver.link.report("hall-light", {"on": True})
    await becomes("done")
    await expect(switch).to_be_checked()
    hub.driver.link.set_available("hall-light", False)
    await becomes("unavailable")
    await expect(switch).to_be_disabled()
    assert len(looks) == 4


async def test_a_guest_can_ask_but_not_approve_and_is_signed_out_when_revoked(hub, visit):
    key = await hub.add_user("guest", "guest")
    page = await visit(hub, key=key)
    await page.get_by_role("link", name="Hall Light").tap()
    await expect(button(page, "Red")).to_be_visible()
    await expect(page.locator(".device-history, .device-why, .device-fold")).to_have_count(0)
    await page.go_back()
    await button(page, "Unlock Front Door").tap()
    await button(page, "Unlock").tap()
    await expect(tile(page, "Front Door")).to_contain_text("Waiting for approval")
    await expect(button(page, "Withdraw")).to_be_visible()
    await expect(button(page, "Approve")).to_be_hidden()
    assert not hub.driver.sent
    await hub.api("DELETE", f"/users/{(await hub.api('GET', '/me', key=key))['id']}")
    await hub.set("Hall Light", on=True)
    await shows(page, "Welcome home")


async def test_the_demo_has_sparklines_scenes_charts_and_colours(demo, visit):
    page = await visit(demo)
    sheet = page.get_by_role("dialog")
    await shows(page, "Simulated home")
    await expect(tile(page, "Kitchen Sensor").locator(".sparkline")).to_be_attached()
    await check(page, "home")
    await button(page, "Movie Night").tap()
    await shows(page, "Movie Night is set.")

    await page.get_by_role("link", name="Floor Lamp").tap()
    await expect(sheet.locator(".device-why")).to_contain_text("Movie Night")
    await button(sheet, "Blue").tap()
    await expect(button(sheet, "Blue")).to_have_attribute("aria-pressed", "true")
    await sheet.get_by_label("Floor Lamp white").fill("4000")
    await shows(sheet, "4,000 K")
    await shows(sheet, "On for")
    await check(page, "lamp")
    await button(sheet, "Close").tap()

    await page.get_by_role("link", name="Kitchen Sensor").tap()
    await sheet.get_by_label("Reading").select_option("humidity")
    await button(sheet, "Week").tap()
    found = await demo.api(
        "GET", "/history/summary?device=Kitchen Sensor&property=humidity&start=-7d"
    )
    low, high = (f"{round(found['summary'][end]['value'], 1):g}%" for end in ("minimum", "maximum"))
    await expect(sheet.get_by_role("img", name=f"Humidity: {low} to {high}")).to_be_visible()
    await check(page, "sensor")
    await sheet.get_by_role("img").hover()
    await expect(sheet.locator("figcaption")).to_contain_text(" at ")
    await go(page, "home/gone")
    await shows(page, "No such device")


async def test_a_sheet_renames_guards_and_changes_a_devices_own_settings(start_hub, visit):
    pump = fake_device(
        "Pump",
        Kind.SWITCH,
        "Garden",
        Property("on", "boolean", settable=True),
        Property("child_lock", "boolean", settable=True, setting=True),
        Property("run_time", "number", settable=True, setting=True, unit="s", maximum=600),
        Property("indicator", "choice", settable=True, setting=True, choices=("off", "when_on")),
        Property("update", "json", setting=True),
    )
    hub = await furnished(start_hub, {pump: {"on": False, "update": {"state": "idle"}}})
    page = await visit(hub, "home/fake.pump")
    await page.get_by_text("Device settings").tap()
    await shows(page, "State: idle")
    await page.get_by_role("switch", name="Child lock").tap()
    await page.get_by_label("Indicator").select_option(label="When on")
    for seconds in ("900", "90"):
        await page.get_by_label("Run time").fill(seconds)
        await page.keyboard.press("Enter")
    await eventually(lambda: len(hub.driver.sent) == 3)
    sent = [changes for _, changes in hub.driver.sent]
    assert sent == [{"child_lock": True}, {"indicator": "when_on"}, {"run_time": 90}]

    await page.get_by_text("Name and room").tap()
    await page.get_by_label("Name", exact=True).fill("Fountain")
    await page.get_by_label("Room", exact=True).fill("Pond")
    await page.get_by_label("Also called").fill("water feature, spout,")
    hub.driver.link.report("pump", {"on": True})  # must not undo the typing
    await expect(page.locator(".device-now")).to_contain_text("On")
    await button(page, "Save").tap()
    await expect(page.get_by_role("dialog", name="Fountain")).to_be_visible()
    await page.get_by_text("Safety").tap()
    guarded = page.get_by_role("switch", name="Guarded")
    await guarded.tap()
    await expect(guarded).to_be_checked()
    await check(page, "settings")
    await guarded.tap()
    await button(page, "Cancel").tap()
    device = await hub.device("Fountain")
    assert (device["area"], device["guarded"]) == ("Pond", True)
    assert device["aliases"] == ["water feature", "spout"]
    await guarded.tap()
    await button(page, "Stop guarding").tap()
    await expect(guarded).not_to_be_checked()


async def test_a_thousand_devices_are_drawn_as_needed_and_all_can_be_found(start_hub, visit):
    lamps = {fake_device(f"Lamp {n}", Kind.LIGHT, f"Room {n // 20}"): {} for n in range(999)}
    hub = await furnished(start_hub, lamps | {fake_device("Café Fan", Kind.FAN): {"on": False}})
    await hub.api("PATCH", await hub.path("Lamp 998"), {"aliases": ["lava"]})
    page = await visit(hub)
    tiles, search = page.locator(".tile .name"), page.get_by_role("searchbox")
    await expect(tiles).to_have_count(40)
    await tiles.last.scroll_into_view_if_needed()
    await expect(tiles).to_have_count(80)
    for query, name in [("LAVA", "Lamp 998"), ("room 777", "Lamp 777"), ("fan cafe", "Café Fan")]:
        await search.fill(query)
        await expect(tiles).to_have_text([name])
    await page.get_by_label("Café Fan speed").fill("60")
    await shows(page, "On · 60%")
    await search.fill("toaster")
    await button(page, "Show everything").tap()
    await expect(tiles).to_have_count(40)
