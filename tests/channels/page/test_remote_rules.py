"""A rule on a remote's button, with a relative step, by form."""

from playwright.async_api import expect

from tests.support.browser import button, check, page_fixture, shows
from tests.support.homes import SMALL_HOME
from tests.support.remotes import REMOTES


@page_fixture
async def hub(start_hub):
    hub = await start_hub(devices=[*SMALL_HOME, *REMOTES])
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    return hub


async def test_the_form_offers_what_the_remote_sends(hub, visit):
    page = await visit(hub, "rules/new")
    await button(page, "Use a form").tap()
    when, then = (page.get_by_role("group", name=name) for name in ("When", "Then"))
    for within, label, option in [
        (when, "What sets it off", "A button is pressed"),
        (when, "Device", "Hall Dimmer"),
        (when, "Pressed", "Once"),
        (when, "Button", "Up"),
        (then, "Device", "Hall Light"),
        (then, "Do", "Raise or lower by…"),
    ]:
        await within.get_by_label(label, exact=True).last.select_option(label=option)
    offered = when.get_by_label("Pressed", exact=True).locator("option")
    await expect(offered).to_have_text(["Any press", "Once", "Held", "Released after a hold"])
    await then.get_by_label("Brightness (± %)").fill("-10")
    await then.get_by_label("Fade (seconds)").fill("2")
    await shows(page, "is pressed, make Hall Light 10% dimmer over 2 seconds")
    await check(page, "rule-remote")
