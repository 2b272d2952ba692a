"""The page loses nothing to a slip or a bad connection, and shows what the hub could not do."""

import asyncio

from playwright.async_api import expect

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.channels.page.household import HOME, furnished, say
from tests.support import eventually
from tests.support.browser import button, check, go, shows


async def shopping(hub):
    return [item["text"] for item in (await hub.api("GET", "/lists"))["lists"][0]["items"]]


async def test_a_double_tap_removes_one_item_and_cancels_one_timer(start_hub, visit):
    async def tap_twice(name):
        box = await button(page, name).bounding_box()
        await page.mouse.click(box["x"] + 9, box["y"] + 9)
        await expect(button(page, name)).to_have_count(0)
        await page.mouse.click(box["x"] + 9, box["y"] + 9)

    hub = await furnished(start_hub)
    await hub.api("POST", "/lists/shopping/items", {"items": ["eggs", "milk"]})
    for seconds, name in ((600, "pasta"), (900, "sauce")):
        await hub.api("POST", "/timers", {"seconds": seconds, "name": name})
    page = await visit(hub, "lists")
    # Both taps come at one moment, however slow this machine is.
    await page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', {get: () => self.at})")
    await page.evaluate("self.at = 1000")
    await tap_twice("Remove eggs")
    await go(page, "chat")
    await page.evaluate("self.at = 9000")
    await tap_twice("Cancel Pasta")
    await page.reload()
    await expect(button(page, "Cancel Sauce")).to_be_visible()
    assert await shopping(hub) == ["milk"]


async def test_a_sheet_opened_again_while_it_saves_keeps_only_what_is_unsaved(start_hub, visit):
    async def save_and_reopen(text):
        await field.fill(text)
        await page.route("**/memory/facts", held.put, times=1)
        await button(page, "Remember").tap()
        saving = await held.get()
        await page.keyboard.press("Escape")
        await button(page, "Remember something").tap()
        await expect(field).to_have_value(text)
        return saving

    page, held = await visit(await furnished(start_hub), "memory"), asyncio.Queue()
    field = page.get_by_label("What to remember")
    await button(page, "Remember something").tap()
    await (await save_and_reopen("the key is in the shed")).abort()
    await shows(page.get_by_role("dialog"), "Cannot reach the hub")
    await expect(field).to_have_value("the key is in the shed")

    saving = await save_and_reopen("the key is in the shed")
    await field.fill("the tent is in the loft")
    await saving.continue_()
    await shows(page.get_by_role("listitem"), "The key is in the shed")
    await button(page, "Remember something").tap()
    await expect(field).to_have_value("the tent is in the loft")

    # The list is read again after the sheet has closed, and only then is the saving over.
    go_on = asyncio.Event()

    async def read_late(route):
        await go_on.wait()
        await route.continue_()

    await page.route("**/memory/graph", read_late)
    await button(page, "Remember").tap()
    await expect(field).to_have_count(0)
    await button(page, "Remember something").tap()
    await expect(field).to_have_value("the tent is in the loft")
    go_on.set()
    await expect(field).to_have_value("")


async def test_each_item_that_could_not_be_added_is_kept(start_hub, visit):
    hub = await furnished(start_hub)
    page = await visit(hub, "lists")
    await page.route("**/items", lambda route: route.abort())
    for item in ("eggs", "milk", "tea"):
        await page.get_by_label("Add an item").fill(item)
        await page.keyboard.press("Enter")
        await shows(page, f"Not added: {item}")
    await check(page, "list-failed")
    await page.unroute("**/items")
    for left in (2, 1, 0):
        await button(page, "Try again").first.tap()
        await expect(button(page, "Try again")).to_have_count(left)
    assert await shopping(hub) == ["eggs", "milk", "tea"]


async def test_notices_are_dismissed_and_a_replacement_is_one_tap(start_hub, visit):
    hub = await furnished(start_hub)
    opening = [{"device": "Blind", "set": {"position": 50}}]
    await hub.api("POST", "/timers", {"seconds": 60, "actions": opening})
    dim = [{"device": "Hall Light", "set": {"brightness": 30}}]
    await hub.api("POST", "/scenes", {"name": "Dusk", "commands": dim})
    hub.driver.link.set_available("blind", False)
    hub.clock.advance(61)
    hub.driver.link.sync([*list(HOME)[1:], new := fake_device("Hall  Light", Kind.LIGHT)])
    page = await visit(hub)
    await shows(page, "which breaks the scene “Dusk”")
    await expect(button(page, "Got it")).to_be_visible()
    await check(page, "notices")
    await button(page, "Replace").tap()
    await button(page, "Dusk").tap()
    await eventually(lambda: hub.driver.sent == [(new.key, {"brightness": 30})])
    await page.reload()
    await button(page, "Got it").tap()
    await expect(button(page, "Got it")).to_have_count(0)


async def test_an_open_chat_drops_what_is_forgotten_and_shows_what_was_undone(start_hub, visit):
    hub = await furnished(start_hub)
    page = await visit(hub)
    await say(page, "remember that the spare key is under the flowerpot")
    await shows(page, "I'll remember")
    await hub.api("POST", "/memory/forget", {"text": "flowerpot"})
    await expect(page.get_by_text("flowerpot")).to_have_count(0)
    await say(page, "turn on the hall light")
    await button(page, "Undo Hall Light").tap()
    await eventually(lambda: len(hub.driver.sent) == 2)
    await shows(page, "Off · Done")
    await page.reload()
    await shows(page, "Undone")


async def test_a_fact_is_made_private_on_its_sheet(start_hub, visit):
    hub = await furnished(start_hub)
    other = await hub.add_user("Other", "member")
    await hub.chat("remember that the present is in the loft")
    page = await visit(hub, "memory")
    await page.get_by_role("button", name="The present is in the loft").first.tap()
    await page.get_by_label("Only for me").check()
    await button(page, "Save").tap()
    await shows(page, "Saved, only for you.")
    assert "loft" not in (await hub.chat("where is the present", key=other))["response"]


async def test_an_unsent_message_outlasts_a_reload_but_not_a_sign_out(start_hub, visit):
    async def kept():
        return await page.evaluate("JSON.stringify(sessionStorage)")

    hub = await furnished(start_hub)
    await hub.api(
        "POST", "/users", {"name": "Keeper", "role": "member", "password": "a long password"}
    )
    page = await visit(hub, key=None)
    await page.request.post(
        f"{hub.url}/api/v1/login", data={"username": "Keeper", "password": "a long password"}
    )
    await page.reload()
    await page.route("**/api/v1/chat", lambda route: route.abort(), times=3)
    messages = ("turn on the hall light", "the present is in the loft", "unlock it, PIN 4821")
    for count, message in enumerate(messages, 1):
        await say(page, message)
        await expect(button(page, "Send again")).to_have_count(count)
    await page.get_by_label("Message").fill("my PIN is 48 21")
    assert "PIN" not in await kept()
    await page.reload()
    await expect(button(page, "Send again")).to_have_count(2)
    await button(page, "Send again").first.tap()
    await expect(button(page, "Undo Hall Light")).to_be_visible()
    await page.reload()
    await expect(button(page, "Send again")).to_have_count(1)
    assert len(hub.driver.sent) == 1 and "loft" in await kept()
    await go(page, "account")
    await button(page, "Sign out").tap()
    await expect(button(page, "Sign in")).to_be_visible()
    assert await kept() == "{}"


async def test_changes_to_a_scene_outlast_a_reload(start_hub, visit):
    hub = await furnished(start_hub)
    half = [{"device": "Blind", "set": {"position": 50}}]
    await hub.api("POST", "/scenes", {"name": "Shade", "commands": half})
    page = await visit(hub, "scenes/edit/Shade")
    position = page.get_by_label("Position")
    await position.fill("20")
    await page.reload()
    await expect(position).to_have_value("20")
    await button(page, "Discard").tap()
    await expect(position).to_have_value("50")
    await position.fill("30")
    await page.reload()
    await button(page, "Save the scene").tap()
    await expect(button(page, "Start Shade")).to_be_visible()
    (scene,) = (await hub.api("GET", "/scenes"))["scenes"]
    assert scene["commands"][0]["set"] == {"position": 30}
    assert await page.evaluate("sessionStorage.length") == 0
