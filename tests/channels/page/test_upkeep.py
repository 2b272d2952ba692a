"""Backups, updates, the doctor and the appliance's own screen, on a phone."""

from playwright.async_api import expect

from homeagent_edge.contracts.kernel import AUTH
from tests.support import eventually
from tests.support.browser import button, check, go, shows
from tests.support.packages import FileServer
from tests.upkeep.helper import Card
from tests.upkeep.steps import PASSPHRASE, restarted, rooms

SLOW_MS = 60_000


async def test_download_a_backup_and_restore_it_at_first_run(start_hub, visit, tmp_path):
    hub = await start_hub()
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    page = await visit(hub, "system")
    await page.get_by_role("link", name="Backups").tap()
    await button(page, "Back up now").tap()
    await expect(page.get_by_text("Made on request")).to_be_visible(timeout=SLOW_MS)
    await check(page, "backups")
    await page.get_by_text("Made on request").tap()
    await page.get_by_label("Passphrase", exact=True).fill(PASSPHRASE)
    await page.get_by_label("Passphrase again").fill("another one")
    await button(page, "Download, encrypted").tap()
    await shows(page, "The two passphrases differ")
    await check(page, "backup")
    await page.get_by_label("Passphrase again").fill(PASSPHRASE)
    async with page.expect_download(timeout=SLOW_MS) as saving:
        await button(page, "Download, encrypted").tap()
    file = await (await saving.value).path()

    fresh = await start_hub(tmp_path / "fresh", env={"HOMEAGENT_API_KEY": ""})
    page = await visit(fresh, key=None)
    await shows(page, "open the link that it printed")
    await page.goto(f"{fresh.url}/login?code={fresh.sdk.services.get(AUTH).new_link()}")
    await button(page, "Restore a backup").tap()
    await page.get_by_label("Backup file").set_input_files(file)
    await page.get_by_label("Passphrase").fill(PASSPHRASE)
    await check(page, "first-restore")
    await button(page, "Restore").tap()
    await eventually(lambda: fresh.hub.lifecycle.restarting, 60)
    await restarted(fresh)
    await expect(button(page, "Sign in")).to_be_visible(timeout=SLOW_MS)
    await page.get_by_label("Name").fill("owner")
    await page.get_by_label("Password").fill("correct horse")
    await button(page, "Sign in").tap()
    await shows(page, "No devices yet")


async def test_the_offer_after_damage_and_the_doctor(start_hub, visit):
    hub = await start_hub()
    await hub.api("PUT", "/areas/Attic", {})
    await hub.api("POST", "/backups")
    await hub.stop()
    (hub.data_dir / "hub.db").write_bytes(b"ruined" * 1000)
    await hub.start()
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    page = await visit(hub, "doctor")
    await expect(page.get_by_text("The likeliest cause first")).to_be_visible(timeout=SLOW_MS)
    await check(page, "doctor")
    await page.get_by_text("Check the hardware too").tap()
    await expect(page.get_by_text("cores and")).to_be_attached(timeout=SLOW_MS)
    await go(page, "backups")
    await button(page, "Restore it").tap()
    await button(page, "Restore and restart").tap()
    await eventually(lambda: hub.hub.lifecycle.restarting, 60)
    await restarted(hub)
    assert await rooms(hub) == ["Attic"]


async def test_logins_the_stick_and_a_refused_update(start_hub, visit, stack, tmp_path):
    card = await stack.enter_async_context(Card(tmp_path / "card"))
    (keys := tmp_path / "keys").write_text("ed25519:" + "0" * 64)
    (tmp_path / "releases").mkdir()
    env = {"HOMEAGENT_RELEASES_DIR": str(tmp_path / "releases"), "HOMEAGENT_UPDATE_KEY": str(keys)}
    hub = await start_hub(env=card.env | env)
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    page = await visit(hub, "appliance/logins")
    await button(page, "New login").tap()
    await page.get_by_label("Name").fill("Hall")
    await page.get_by_label("It is for").select_option("satellite")
    await button(page, "Make the login").tap()
    await shows(page, "Copy the password now")
    await check(page, "login")
    await button(page, "Done").tap()
    assert await hub.api("GET", "/appliance/logins") == {
        "logins": [{"name": "hall", "kind": "satellite"}]
    }

    await button(page, "New login").tap()
    await page.get_by_label("It is for").select_option("tasmota")
    await page.get_by_label("Name").fill("tasmota_A1B2C3")
    await page.get_by_label("MAC address").fill("A4:CF:12:A1:B2:C3")
    await check(page, "tasmota-login")
    await button(page, "Make the login").tap()
    await button(page, "Done").tap()
    assert "tele/tasmota_A1B2C3/#" in (card.root / "etc/mosquitto/homeagent/access").read_text()

    await button(page, "Zigbee").tap()
    await page.get_by_text("SkyConnect").tap()
    await page.get_by_label("Baud rate").fill("230400")
    await check(page, "stick")
    await button(page, "Use this stick").tap()
    await button(page, "Erase and use it").tap()
    await shows(page, "Zigbee is starting")
    await check(page, "zigbee")
    chosen = (await hub.api("GET", "/appliance/zigbee"))["chosen"]
    assert (chosen["adapter"], chosen["baudrate"], chosen["rtscts"]) == ("ember", 230400, True)

    await go(page, "update")
    await shows(page, "Running version")
    unsigned = {"name": "new.haupdate", "mimeType": "", "buffer": b"PK" * 100}
    await page.locator(".page input[type=file]").set_input_files(unsigned)
    await expect(page.get_by_text("it is not signed")).to_be_visible(timeout=SLOW_MS)
    server = await stack.enter_async_context(FileServer())
    address = server.add("/homeagent-update.json", b'{"version": "9.0", "url": "gone"}')
    await page.get_by_label("Address to check for updates").fill(address)
    await button(page, "Save and check now").tap()
    await button(page, "Install version 9.0").tap()
    await shows(page, "/gone answered HTTP 404")
    await check(page, "update")


async def test_a_lost_password_with_the_card_in_hand(start_hub, visit):
    hub = await start_hub(env={"HOMEAGENT_RESET_CODE": "blue otter 42"})
    await hub.api("PATCH", "/me", {"name": "Head", "password": "the lost one"})
    page = await visit(hub, key=None)
    await button(page, "Lost your password?").tap()
    await page.get_by_label("Reset code").fill("a guess")
    await page.get_by_label("New password").fill("correct horse")
    await button(page, "Save and sign in").tap()
    await shows(page, "not the reset code")
    await check(page, "lost-password")
    await page.get_by_label("Reset code").fill("Blue Otter 42")
    await button(page, "Save and sign in").tap()
    await shows(page, "You sign in as Head")


async def test_a_usb_stick_from_the_offer_to_a_new_card(start_hub, visit, stack, tmp_path):
    card = await stack.enter_async_context(Card(tmp_path / "card"))
    card.plug_in(tmp_path / "stick")
    hub = await start_hub(env=card.env)
    await hub.api("PATCH", "/me", {"password": "correct horse"})
    page = await visit(hub, "backups")
    await page.get_by_text("KEYRING").tap()
    await page.get_by_label("Passphrase", exact=True).fill(PASSPHRASE)
    await page.get_by_label("Passphrase again").fill(PASSPHRASE)
    await check(page, "usb-stick")
    await button(page, "Use it, and back up now").tap()
    await expect(page.get_by_text("Gets a copy of each backup")).to_be_visible(timeout=SLOW_MS)
    await check(page, "usb-backups")

    env = card.env | {"HOMEAGENT_API_KEY": "", "HOMEAGENT_APPLIANCE": "1"}
    fresh = await start_hub(tmp_path / "fresh", env=env)
    page = await visit(fresh, key=None)
    await shows(page, "The USB stick holds a backup")
    await check(page, "usb-first-run")
    await button(page, "Restore from it").tap()
    await page.get_by_label("Passphrase").fill(PASSPHRASE)
    await button(page, "Restore").tap()
    await eventually(lambda: fresh.hub.lifecycle.restarting, 60)
    await restarted(fresh)
    await expect(button(page, "Sign in")).to_be_visible(timeout=SLOW_MS)
