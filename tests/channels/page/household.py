"""A small home of fake devices, and how tests find things on its page."""

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.support.browser import button

PASSWORD = "a long password"
HOME = {
    fake_device("Hall Light", Kind.LIGHT, "Hall"): {"on": False, "brightness": 80},
    fake_device("Front Door", Kind.LOCK, "Hall"): {"locked": True},
    fake_device("Blind", Kind.COVER, "Study"): {"open": True, "position": 100},
    fake_device("Heating", Kind.CLIMATE, "Study"): {"target_temperature": 20, "mode": "heat"},
    fake_device("Thermometer", Kind.SENSOR, "Study"): {"temperature": 19.5, "humidity": 40},
}


async def furnished(start_hub, devices=HOME, **options):
    hub = await start_hub(devices=devices, **options)
    await hub.api("PATCH", "/me", {"password": PASSWORD})
    for device, state in devices.items():
        hub.driver.link.report(device.key, state)
    return hub


def tile(page, name):
    return page.locator(".tile").filter(has=page.get_by_text(name, exact=True))


async def say(page, text):
    await page.get_by_role("link", name="Chat").tap()
    await page.get_by_label("Message").fill(text)
    await button(page, "Send").tap()
