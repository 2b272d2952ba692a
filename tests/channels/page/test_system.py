"""Settings, activity and the system's screens."""

from playwright.async_api import expect

from tests.support import eventually, free_port
from tests.support.browser import answer, button, check, go, shows
from tests.support.certificates import self_signed
from tests.support.model_server import call


async def test_a_setting_applies_at_once_and_a_bad_one_says_why(demo, visit):
    page = await visit(demo, "settings")
    await page.get_by_label("Units").select_option("Fahrenheit")
    await expect(button(page, "Reset Units")).to_be_visible()
    assert "°F" in (await demo.chat("how warm is the living room"))["response"]
    await check(page, "settings")

    await page.get_by_label("Find a setting").fill("wake word thresh")
    await page.get_by_label("Wake word threshold", exact=True).fill("7")
    await page.keyboard.press("Enter")
    await expect(page.locator(".setting .error")).to_contain_text("1")
    await page.get_by_label("Wake word threshold", exact=True).fill("0.5")
    await page.keyboard.press("Enter")
    await expect(button(page, "Reset Wake word threshold")).to_be_visible()

    await go(page, "settings/mqtt_discovery")
    await page.get_by_role("switch", name="Add devices that announce themselves").tap()
    await page.get_by_label("Drivers whose devices are offered").fill("gpio\n\n")
    await page.keyboard.press("Tab")
    await expect(button(page, "Reset Drivers whose devices are offered")).to_be_visible()
    await check(page, "settings-group")
    saved = (await demo.api("GET", "/settings"))["settings"]
    assert saved["plugin.voice.wake_threshold"] == 0.5
    assert saved["plugin.mqtt_discovery.discover"] is False
    assert saved["plugin.mqtt_discovery.export_drivers"] == ["gpio"]


async def test_adding_a_model_and_following_a_change_to_its_prompt(demo, visit, model):
    page = await visit(demo, "system/models")
    await button(page, "Add a model").tap()
    await page.get_by_label("Address").fill(model.env["HOMEAGENT_LLM_URL"])
    await expect(free := page.get_by_label("It costs nothing")).to_be_checked()
    await free.uncheck()
    model.script(call("ping", word="hello"))
    await button(page, "Test it").tap()
    await shows(page, "It works:")
    await check(page, "add-model")
    await button(page, "Save").tap()
    await shows(page, "My server")

    await demo.path("Kitchen Light")
    model.script(call("device_set", device="Kitchen Light", on=True), "Enjoy.")
    await demo.chat("make things <i>cosy</i> in a poetic way")
    await expect(page.locator(".spend-today")).to_have_text("330")
    await page.get_by_text("Tokens by day").tap()
    await check(page, "models")

    await demo.chat("unlock the front door")
    [approval] = (await demo.api("GET", "/approvals"))["approvals"]
    await demo.api("POST", f"/approvals/{approval['id']}", {"approve": False})
    await go(page, "activity")
    await shows(page, "Declined: unlock")
    await check(page, "activity")
    await page.get_by_role("link", name="You asked the model").tap()
    await shows(page, "The tool “Device set” began")
    await expect(page.locator(".turn-figures")).to_contain_text("220")
    await check(page, "turn")
    request = page.locator("details", has_text="Request 2")
    await request.get_by_text("Request 2").tap()
    system, asked = (message["content"] for message in model.requests[-1]["messages"][:2])
    await expect(request.locator(".value-text").nth(0)).to_have_text(system)
    await expect(request.locator(".value-text").nth(1)).to_have_text(asked)
    await expect(request).not_to_contain_text('{"')
    async with page.expect_download() as saving:
        await button(request, "Save it exactly as sent").tap()
    assert (await (await saving.value).path()).read_bytes() == model.bodies[-1]
    await check(page, "prompt")
    turn = page.url.partition("#/")[2]
    await go(page, "activity/conversations")
    await shows(page, "<i>cosy</i>")
    await check(page, "conversations")

    source = {"url": model.env["HOMEAGENT_LLM_URL"], "api": "anthropic"}
    await demo.api("PUT", "/models/sources/other", source)
    await go(page, "system/models")
    await button(page, "Ask other sooner").tap()
    await expect(button(page, "Ask My server sooner")).to_be_visible()
    model.script(call("device_find", query="lamp"), "There.")
    reply = await demo.chat("write me a poem")
    await go(page, f"activity/turn/{reply['turn']}")
    await request.get_by_text("Request 2").tap()
    assert "system" in model.requests[-1]
    for heading in ("Instructions", "The model used the tool “Device find”", "A tool's answer"):
        await shows(request, heading)
    await expect(request).not_to_contain_text('{"')

    page = await visit(demo, "activity", key=await demo.add_user("Sam", "member"))
    await shows(page, "Owner asked the model")
    await expect(page.get_by_role("link", name="asked the model")).to_have_count(0)
    await go(page, turn)
    await shows(page, "There is no record of this for you")


async def test_people_keys_health_and_voice(demo, visit):
    await demo.api("PATCH", "/voice/sites/satellite_one", {"role": "full"})
    page = await visit(demo, "system")
    await shows(page, "All is well")
    await check(page, "system")
    for screen in ("backups", "update", "appliance", "doctor"):
        await expect(page.locator(f".screen a[href='#/{screen}']")).to_be_visible()
    await page.get_by_role("link", name="People and the PIN").tap()
    await button(page, "Add a person").tap()
    await page.get_by_label("Name", exact=True).fill("Sam")
    await page.get_by_label("Role").select_option("Guest")
    await page.get_by_label("Password").fill("a long password")
    await check(page, "person")
    await button(page, "Save").tap()
    await page.get_by_role("button", name="Set a PIN").tap()
    await page.get_by_label("New PIN").fill("482916")
    await button(page, "Save").tap()
    await shows(page, "Change the PIN")
    await check(page, "people")

    await go(page, "keys")
    await button(page, "New key").tap()
    await page.get_by_label("What it is for").fill("Doorbell")
    await page.get_by_label("Acts as").select_option("Sam")
    await button(page, "Make the key").tap()
    key = await page.locator(".copyable code").inner_text()
    await check(page, "key")
    me = await demo.api("GET", "/me", key=key)
    assert (me["name"], me["role"], me["has_password"]) == ("Sam", "guest", True)
    await button(page, "Done").tap()
    await button(page, "Revoke Doorbell").tap()
    await answer(page, "Revoke")
    await shows(page, "No keys yet")
    assert (await demo.request("GET", "/me", key=key))[0] == 401

    await go(page, "system/health")
    await shows(page, "All of it can be read")
    await check(page, "health")
    await go(page, "system/voice")
    await page.get_by_role("button", name="Satellite one").tap()
    await page.get_by_role("dialog").get_by_label("Room").select_option("Kitchen")
    await check(page, "site")
    await button(page, "Save").tap()
    await expect(page.get_by_role("button", name="Satellite one")).to_contain_text("Kitchen")
    await check(page, "voice")


async def test_https_with_the_trust_steps_or_an_own_certificate(demo, visit, tmp_path):
    guest = await visit(demo, "https", key=await demo.add_user("Visitor", "guest"))
    await shows(guest, "Ask the hub's owner")
    await demo.api(
        "PUT", "/settings", {"key": "plugin.webui.https_port", "value": (port := free_port())}
    )
    page = await visit(demo, "https", user_agent="Mozilla/5.0 (Linux; Android 14)")
    await page.get_by_role("switch", name="HTTPS").tap()
    await shows(page, "search for “CA certificate”")
    await button(page, "iPhone").tap()
    await shows(page, "Certificate Trust Settings")
    secure = page.get_by_role("link", name="Open the secure page")
    await expect(secure).to_have_attribute("href", f"https://127.0.0.1:{port}/")
    await check(page, "https")
    await guest.reload()
    await shows(guest, "Download the certificate")
    await expect(guest.get_by_role("switch", name="HTTPS")).to_have_count(0)

    certificate, key = self_signed(tmp_path / "own")
    await button(page, "Use your own certificate").tap()
    await page.get_by_label("Certificate", exact=True).set_input_files(certificate)
    await button(page, "Upload").tap()
    await shows(page, "not a certificate with its own key")
    await check(page, "certificate")
    await page.get_by_label("Private key").set_input_files(key)
    await button(page, "Upload").tap()
    await shows(page, "Go back to the hub's certificate")

    async def in_use():
        about = await demo.api("GET", "/https")
        return about["own_certificate"] and not about["problem"]

    await eventually(in_use)


async def test_a_model_loses_its_key_and_a_free_ones_tokens_count(demo, visit, model):
    url = model.env["HOMEAGENT_LLM_URL"]
    await demo.api("PUT", "/models/sources/Mine", {"url": f"{url}/old", "key": "a-secret-key"})
    page = await visit(demo, "system/models")
    await page.get_by_role("button", name="Mine").tap()
    await page.get_by_label("Address").fill(url)
    await button(page, "Save").tap()
    await shows(page, "Saved.")
    (source,) = (await demo.api("GET", "/models/sources"))["sources"]
    assert (source["has_key"], source["free"]) == (False, True)
    model.script("Roses are red.")
    await demo.chat("write me a poem")
    await go(page, "system")
    await shows(page, "110 tokens used today")
