from playwright.async_api import expect

from tests.support.browser import page_fixture
from tests.support.homes import SMALL_HOME


@page_fixture
async def hub(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    return hub


async def test_fahrenheit_reopens_in_a_form_as_it_was_typed(hub, visit):
    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    typed = [halves / 2 for halves in range(140, 160)]
    when, *or_when = (
        {"device": "Office Sensor", "property": "temperature", "below": round((f - 32) / 1.8, 2)}
        for f in typed
    )
    then = [{"device": "Heater", "set": {"on": True}}]
    rule = await hub.api("POST", "/rules", {"when": when, "or_when": or_when, "then": then})
    fields = (await visit(hub, f"rules/{rule['id']}/edit")).get_by_label("Below (°F)")
    await expect(fields).to_have_count(len(typed))
    assert [await one.input_value() for one in await fields.all()] == [f"{f:g}" for f in typed]
