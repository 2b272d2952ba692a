"""Rules, scenes and lists on a phone."""

import re

from playwright.async_api import expect

from tests.support import eventually
from tests.support.browser import button, check, go, page_fixture, shows
from tests.support.homes import SMALL_HOME

MARKUP = "<img src=x onerror=alert(1)> a/b"


@page_fixture
async def hub(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    return hub


async def rules(hub):
    return (await hub.api("GET", "/rules"))["rules"]


async def pick(within, label, option):
    await within.get_by_label(label, exact=True).last.select_option(label=option)


async def test_a_rule_by_sentence_its_trial_its_switch_and_its_end(hub, visit):
    page = await visit(hub, "rules")
    await shows(page, "No rules yet")
    await page.get_by_role("link", name="Make a rule").tap()
    box = page.get_by_label("What should happen, and when?")
    await box.fill("turn on the heater")
    await button(page, "Continue").tap()
    await shows(page, "done now or just once")
    await check(page, "rule-not-one")
    await box.fill("turn on the hall light at 7pm every day")
    await box.press("Enter")
    await shows(page, "The hub understood")
    assert (hub.driver.sent, await rules(hub)) == ([], [])
    await check(page, "rule-sentence")
    await button(page, "Save the rule").tap()

    await button(page, "Try it now").tap()
    await expect(page.get_by_role("list", name="Recent runs")).to_contain_text("Hall Light")
    assert (await hub.device("Hall Light"))["state"]["on"]
    await check(page, "rule")
    await go(page, "activity")
    await shows(
        page, re.compile(r"^\d\d:\d\d · The rule “every day at 19:00, turn on Hall Light”$")
    )
    await page.go_back()
    await page.get_by_role("switch").tap()
    await shows(page, "Paused")
    [rule] = await rules(hub)
    assert (rule["when"], rule["paused"]) == ({"at": "19:00"}, True)

    await button(page, "Delete this rule").tap()
    await button(page, "Delete").tap()
    await shows(page, "No rules yet")
    await button(page, "Undo").tap()
    await shows(page, rule["sentence"])


async def test_every_example_that_is_offered_makes_a_rule(demo, page):
    await demo.path("Back Door")
    await go(page, "rules/new")
    examples = page.locator(".screen").get_by_role("listitem")
    await expect(examples).to_have_count(4)
    for sentence in await examples.all_inner_texts():
        assert (await demo.api("POST", "/rules/draft", {"sentence": sentence}))["drafts"], sentence


async def test_a_rule_by_form_in_fahrenheit(hub, visit):
    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    page = await visit(hub, "rules/new")
    await button(page, "Use a form").tap()
    when, only_if, then = (page.get_by_role("group", name=n) for n in ("When", "Only if", "Then"))
    await pick(when, "Device", "Office Sensor")
    await pick(when, "What", "Temperature")
    await pick(when, "Becomes", "Below")
    await when.get_by_label("Below (°F)").fill("59")
    await button(page, "Add a condition").tap()
    await pick(only_if, "From", "A time")
    await button(only_if, "Sunday").tap()
    await pick(then, "Device", "Heater (Office)")
    await then.get_by_label("For (minutes)").fill("30")
    await page.get_by_label("Name (optional)").fill(MARKUP)
    await check(page, "rule-form")
    await expect(page.locator(".rule-reading")).to_contain_text("Heater for 30 minutes")
    await button(page, "Save the rule").tap()
    await expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    [rule] = await rules(hub)
    assert (rule["when"]["property"], rule["when"]["below"]) == ("temperature", 15)
    assert rule["only_if"] == [{"after": "22:00", "days": "mon tue wed thu fri sat".split()}]
    assert rule["then"] == [{"device": "fake.heater", "set": {"on": True}, "for_seconds": 1800}]


async def test_the_form_keeps_whatever_was_not_touched(hub, visit):
    warm = {"device": "Heater", "set": {"on": True}}
    await hub.api("POST", "/scenes", {"name": "Warm", "commands": [warm]})
    cold = {"device": "Office Sensor", "property": "temperature", "below": 17.25, "hysteresis": 2}
    made = {
        "when": cold | {"for_seconds": 100},
        "or_when": [
            {"at": "sunset", "offset_minutes": -20, "days": ["sat"]},
            {"phrase": "brr"},
            {"device": "Heater", "property": "available", "equals": False},
            {"device": "Heater", "property": "on", "equals": False, "delay_seconds": 90},
        ],
        "only_if": [{"device": "Heater", "property": "on", "equals": False, "before": "06:30"}],
        "then": [
            {"device": "Hall Light", "set": {"on": True, "brightness": 30}},
            {"device": "Heater", "toggle": True},
            {"scene": "Warm"},
            {"message": "It is cold"},
        ],
        "paused": True,
    }
    before = await hub.api("POST", "/rules", made)
    page = await visit(hub, f"rules/{before['id']}/edit")
    await page.get_by_label("Name (optional)").fill("Cold")
    await check(page, "rule-change")
    await button(page, "Save the rule").tap()
    await shows(page, "The rule is saved.")
    assert await rules(hub) == [before | {"name": "Cold"}]
    await go(page, "rules")
    await page.get_by_role("switch", name="Cold").tap()
    await expect(page.get_by_role("switch", name="Cold")).to_be_checked()
    await check(page, "rules")


async def test_a_members_rule_that_unlocks_waits_for_an_owner(hub, visit):
    page = await visit(hub, "rules/new", key=await hub.add_user("Member", "member"))
    await button(page, "Use a form").tap()
    await pick(page, "What sets it off", "It is a time of day")
    await pick(page, "Device", "Front Door (Hall)")
    await pick(page, "Do", "Unlock")
    await button(page, "Save the rule").tap()
    await shows(page, "an owner must approve it first")
    assert await rules(hub) == []


async def test_a_scene_is_made_changed_started_and_deleted(hub, visit):
    await hub.set("Kitchen Light", on=False)
    page = await visit(hub, "scenes")
    await page.get_by_role("link", name="Make a scene").tap()
    await page.get_by_label("Name").fill(MARKUP)
    await pick(page, "Where", "Kitchen")
    await check(page, "scene-new")
    await button(page, "Save the scene").tap()
    await page.get_by_role("link", name="Kitchen Light").tap()
    await pick(page, "Do", "Turn on")
    await page.get_by_label("Brightness (%)").fill("40")
    await check(page, "scene-change")
    await button(page, "Save the scene").tap()
    await button(page, f"Start {MARKUP}").tap()
    await shows(page, f"{MARKUP} is set.")
    assert (await hub.device("Kitchen Light"))["state"]["brightness"] == 40
    await check(page, "scenes")
    await page.get_by_role("link", name="Kitchen Light").tap()
    await button(page, "Delete this scene").tap()
    await button(page, "Delete").tap()
    await shows(page, "No scenes yet")

    hub.driver.sent.clear()
    await hub.set("Heater", on=False)  # what is already so still belongs to the scene
    await page.get_by_role("link", name="Make a scene").tap()
    await page.get_by_label("Name").fill("Evening")
    await button(page, "Describe it").tap()
    for sentence, answer in [
        ("turn on the heater in ten minutes", "A scene only sets devices"),
        ("set the hall light to 20% and turn off the heater", "what the hub understood"),
    ]:
        await page.get_by_label("What should it do?").fill(sentence)
        await button(page, "Continue").tap()
        await shows(page, answer)
    await check(page, "scene-sentence")
    await button(page, "Save the scene").tap()
    await expect(button(page, "Start Evening")).to_be_visible()
    [scene] = (await hub.api("GET", "/scenes"))["scenes"]
    assert {one["device"]: one["set"] for one in scene["commands"]} == {
        "fake.hall-light": {"brightness": 20},
        "fake.heater": {"on": False},
    }
    assert hub.driver.sent == [("heater", {"on": False})]
    assert (await hub.api("GET", "/timers"))["timers"] == []


async def test_lists_follow_the_hub_and_a_removal_can_be_undone(hub, visit):
    async def shopping():
        found = (await hub.api("GET", "/lists"))["lists"][0]
        return {item["text"]: item["done"] for item in found["items"]}

    page = await visit(hub, "lists")
    await shows(page, "Nothing on this list")
    for text in ("milk", MARKUP):
        await page.get_by_label("Add an item").fill(text)
        await button(page, "Add").tap()
    await hub.chat("add eggs to the shopping list")
    await page.get_by_role("checkbox", name="eggs").tap()
    await expect(page.get_by_role("list", name="Ticked off")).to_have_text("eggs")
    await check(page, "lists")
    whole = {"milk": False, MARKUP: False, "eggs": True}
    assert await shopping() == whole
    await button(page, "Clear").tap()
    await button(page, "Undo").tap()
    await expect(page.get_by_role("list", name="Ticked off")).to_have_text("eggs")
    await button(page, "Remove milk").tap()

    async def milk_is_gone():
        return await shopping() == {MARKUP: False, "eggs": True}

    await eventually(milk_is_gone)
    await button(page, "New list").tap()
    await page.get_by_label("Name").fill("Packing")
    await page.get_by_label("First item").fill("socks")
    await button(page, "Make the list").tap()
    await expect(page.get_by_role("list", name="Packing")).to_have_text("socks")
