"""Ready-made rules, and the parts of the form that the hub declares."""

from playwright.async_api import expect

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.channels.page.test_rules import pick, rules
from tests.skills.rules.parts import HOME
from tests.support import eventually
from tests.support.browser import button, check, go, page_fixture, shows

LIGHT = {"Light": "Hall Light"}
READY = {
    "Motion light": ({"Sensor": "Hall Motion"} | LIGHT, "2 minutes after that ends"),
    "Dimmer remote": ({"Remote": "Hall Dimmer"} | LIGHT, "is released, stop"),
    "Appliance finished": ({"Its plug": "Washer"}, "When Washer finishes"),
    "Window and heating": ({"Window": "Office Window", "Heating": "Heater (Office)"}, "While"),
    "Low battery": ({}, "battery of any device drops below 15%"),
    "Wake-up light": (LIGHT, "20 minutes before an alarm clock rings in Hall"),
    "Warmer light in the evening": (LIGHT, "if it is dark"),
    "Holiday lights": (LIGHT, "from sunset until 23:00, from 1 December to 6 January"),
}


@page_fixture
async def hub(start_hub):
    washer = fake_device("Washer", Kind.SENSOR, None, Property("running", "boolean"))
    hub = await start_hub(devices=[*HOME, washer])
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    return hub


async def test_each_ready_made_rule_is_saved_and_the_remote_dims_while_held(hub, visit):
    page = await visit(hub, "rules")
    for name, (devices, words) in READY.items():
        await go(page, "rules/new")
        await button(page, "Ready-made").tap()
        if not devices:
            await check(page, "rules-ready-made")
        await page.get_by_role("list", name="Ready-made rules").get_by_text(name, exact=True).tap()
        for label, device in devices.items():
            await pick(page, label, device)
        if devices:
            await button(page, "Continue").tap()
        await button(page, "Save the rule").tap()
        await expect(page.locator(".rule-sentence")).to_contain_text(words)

    hub.driver.link.report("hall-light", {"on": True, "brightness": 10})
    hub.driver.link.press("hall-dimmer", "up_hold")
    await eventually(lambda: ("hall-light", {"brightness": 30}) in hub.driver.sent)
    hub.driver.link.press("hall-dimmer", "up_hold_release")

    async def has_stopped():
        return not (await rules(hub))[1]["waiting"]

    await eventually(has_stopped)
    assert (await hub.device("Hall Light"))["state"]["brightness"] < 100


async def test_a_webhook_with_a_wait_and_a_branch_by_form(hub, visit):
    page = await visit(hub, "rules/new")
    await button(page, "Use a form").tap()
    await pick(page, "What sets it off", "Its web address is called")
    await pick(page, "Action", "Wait")
    await page.get_by_label("Wait for (minutes)").fill("2")
    await button(page, "Add an action").tap()
    await pick(page, "Action", "If… then… otherwise…")
    await pick(page, "Depends on", "Dark or light")
    await pick(page, "Action", "Send a message")
    await page.locator(".screen").get_by_label("Message", exact=True).fill("Got {value}")
    await pick(page, "To", "Everyone")
    for x in (20, 90):  # two quick taps on one spot count as one
        await button(page, "Do this earlier").tap(position={"x": x, "y": 20})
    await check(page, "rule-steps")
    await button(page, "Save the rule").tap()
    await shows(page, "Its web address")
    [rule] = await rules(hub)
    message = {"message": "Got {value}", "to": "everyone"}
    assert rule["then"] == [{"wait_seconds": 120}, {"if": [{"dark": True}], "then": [message]}]
    await shows(page, rule["webhook_path"])
    await check(page, "rule-webhook")

    warm = {"device": "Office Sensor", "property": "temperature"}
    more = {
        "or_when": [{"date": "12-24", "at": "sunset"}, {"every_seconds": 90}],
        "only_if": [{"not": {"any_of": [warm | {"compare": warm | {"test": "above"}}]}}],
        "then": [{"device": "Thermostat", "set_from": {"target_temperature": warm}}],
    }
    before = await hub.api("PUT", f"/rules/{rule['id']}", more)
    await go(page, f"rules/{rule['id']}/edit")
    await page.get_by_label("Name (optional)").fill("Kept")
    await check(page, "rule-compare")
    await button(page, "Save the rule").tap()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Kept")
    assert await rules(hub) == [before | {"name": "Kept"}]
