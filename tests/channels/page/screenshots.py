"""Make the README's pictures from the demo: `python -m tests.channels.page.screenshots`."""

import asyncio
import tempfile
from pathlib import Path

from playwright.async_api import expect

from tests.channels.page.household import tile
from tests.support import ROOT
from tests.support.browser import DESKTOP, chromium, go, open_page, shows
from tests.support.hub import KEY, HubProcess

SENTENCES = ["Any windows open?", "Set a pasta timer for 9 minutes", "Dim the kitchen light to 40%"]
FAVOURITES = ["Floor Lamp", "Front Door Lock", "Kitchen Sensor"]


async def keep(page, name):
    await page.screenshot(path=ROOT / f"docs/images/{name}.png", animations="disabled")


async def take(hub, browser):
    await hub.path("Lodger")  # among the last that the demo sets up
    for name in FAVOURITES:
        await hub.api("PUT", f"/me/home/{(await hub.device(name))['id']}", {"favourite": True})
    for alert in (await hub.api("GET", "/alerts"))["alerts"]:
        await hub.api("POST", "/alerts/seen", {"id": alert["id"]})
    for sentence in SENTENCES:
        await hub.chat(sentence)
    async with open_page(browser, hub.url, key=KEY, **DESKTOP) as page:
        await expect(page.get_by_text("Answered on the hub")).to_have_count(len(SENTENCES))
        await expect(tile(page, "Kitchen Sensor").locator(".sparkline")).to_be_attached()
        await keep(page, "page")

    await hub.chat("Unlock the front door")
    async with open_page(browser, hub.url, key=KEY, device_scale_factor=2) as page:
        await go(page, "chat")
        await expect(page.get_by_role("button", name="Approve")).to_be_enabled()
        await keep(page, "chat")

        await page.emulate_media(color_scheme="dark")
        await hub.chat("Set the floor lamp to 60%")
        await go(page, f"home/{(await hub.device('Floor Lamp'))['id']}")
        await shows(page, "On for")
        await expect(page.locator(".device-why")).to_contain_text("Floor Lamp")
        await keep(page, "device")


async def main():
    with tempfile.TemporaryDirectory() as folder:
        hub = HubProcess(Path(folder) / "data", "--demo")
        try:
            await hub.start()
            async with chromium() as browser:
                await take(hub, browser)
        finally:
            await hub.stop()


if __name__ == "__main__":
    asyncio.run(main())
