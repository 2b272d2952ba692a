from playwright.async_api import expect

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.support.browser import page_fixture, shows
from tests.support.homes import SMALL_HOME

PROBE = fake_device(
    "Probe",
    Kind.SENSOR,
    "Office",
    Property("temperature_drop", "number", unit="°C"),
    Property("deadband", "number", settable=True, unit="°C"),
    Property("frost_limit", "number", settable=True, unit="°C"),
)


@page_fixture
async def hub(start_hub):
    hub = await start_hub(devices=[*SMALL_HOME, PROBE])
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


async def test_a_difference_is_not_shown_as_a_temperature(hub, visit):
    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    hub.driver.link.report("probe", {"temperature_drop": 2, "deadband": 1.5})
    when = {"device": "Probe", "property": "temperature_drop", "above": 3}
    rule = await hub.api("POST", "/rules", {"when": when, "then": [{"message": "A draught"}]})
    assert "rises above 3°C" in rule["sentence"]
    page = await visit(hub)
    await page.get_by_role("link", name="Probe").first.tap()
    await expect(page.get_by_label("Deadband")).to_have_value("1.5")
    await expect(page.get_by_text("Temperature drop: 2 °C").first).to_be_visible()


async def test_any_temperature_that_was_set_is_listed_in_fahrenheit(hub, visit):
    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    await hub.set("Probe", frost_limit=5)
    await shows(await visit(hub, "activity"), "Probe: Frost limit 41 °F")
