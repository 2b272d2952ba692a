"""What rings, and where alerts go."""

import json

from playwright.async_api import expect

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.channels.page.household import furnished
from tests.support import eventually
from tests.support.browser import PLAIN_HOST, button, check, chromium, go, open_page, shows
from tests.support.hub import KEY
from tests.support.push_service import PushService
from tests.support.telegram_server import TOKEN, Telegram

LEAK = fake_device("Cellar Leak", Kind.SENSOR, "Cellar", Property("water_leak", "boolean"))
COUNT_TONES = """() => {
  const start = OscillatorNode.prototype.start;
  OscillatorNode.prototype.start = function (at) {
    window.tones = this.context;
    start.call(this, at);
  };
}"""
SOUNDS, IS_SILENT = "() => window.tones?.state === 'running'", "() => tones.state === 'closed'"
HIDE_WHEN_DUE = """() => {
  const now = Date.now;
  Date.now = () => now() + 300_000;
  Object.defineProperty(document, "hidden", { value: true, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
# A browser's own subscription comes from its maker's service.
SUBSCRIBES = """(made) => {
  Notification.requestPermission = async () => "granted";
  PushManager.prototype.subscribe = async ({ applicationServerKey: key }) => {
    window.keyBytes = key.length;
    return { toJSON: () => made };
  };
}"""


async def claimed(start_hub):
    return await furnished(start_hub, {LEAK: {"water_leak": False}})


async def test_a_timer_rings_on_every_page_until_one_answers(start_hub, visit):
    hub = await claimed(start_hub)
    await hub.api("POST", "/timers", {"seconds": 300, "name": "pasta"})
    hidden = await visit(hub, "chat")
    await expect(hidden.get_by_role("timer")).to_be_visible()
    await hidden.get_by_role("timer").tap()
    await hidden.evaluate(COUNT_TONES)
    await hidden.evaluate(HIDE_WHEN_DUE)
    hub.clock.advance(300)
    await eventually(lambda: hidden.evaluate(SOUNDS))

    page = await visit(hub, "lists")
    await shows(page.locator(".ringing"), "The pasta timer is done.")
    await check(page, "ringing")
    await button(page, "Snooze").tap()
    await expect(page.locator(".ringing li")).to_have_count(0)
    await eventually(lambda: hidden.evaluate(IS_SILENT))
    await hub.restart()
    await eventually(lambda: hub.clock.advance(20) or button(page, "Stop").is_visible())
    await button(page, "Stop").tap()
    await expect(page.locator(".ringing li")).to_have_count(0)
    assert await hub.api("GET", "/timers") == {"timers": [], "ringing": []}


async def test_a_leak_is_on_every_screen_and_a_message_on_home(start_hub, visit):
    hub = await claimed(start_hub)
    page = await visit(hub)
    await hub.api("POST", "/alerts", {"text": "<b>Dinner</b> is ready."})
    await shows(page, "<b>Dinner</b> is ready.")
    hub.driver.link.report("cellar-leak", {"water_leak": True})
    await expect(page.get_by_text("Cellar Leak reports a water leak.")).to_have_count(1)
    await check(page, "emergency")
    await button(page, "Dismiss").tap()
    await expect(page.get_by_text("Dinner")).to_have_count(0)
    await go(page, "alerts/latest")
    await button(page, "I am on it").tap()
    await shows(page, "Answered: owner")
    await check(page, "alerts-latest")

    await button(page, "Where they go").tap()
    await page.get_by_label("Other alerts wait during").select_option("own")
    await page.get_by_label("Until").fill("06:30")
    await button(page, "Save").tap()
    await shows(page, "Saved.")
    await page.get_by_role("switch", name="Cellar Leak").tap()
    await expect(page.get_by_role("switch", name="Cellar Leak")).not_to_be_checked()
    assert (await hub.api("GET", "/alerts/setup"))["quiet_hours"]["own"] == "22:00-06:30"
    await check(page, "alerts-setup")


async def test_the_demo_shows_an_alert_and_plain_http_says_what_push_needs(demo, browser):
    url = demo.url.replace("127.0.0.1", PLAIN_HOST)
    async with open_page(browser, url, key=KEY) as page:
        await shows(page, "The battery of Back Door is down to")
        await go(page, "alerts")
        await shows(page, "It takes a secure connection first.")


async def test_telegram_is_got_from_the_page_and_linked_by_its_code(start_hub, visit, stack):
    hub, telegram = await claimed(start_hub), await stack.enter_async_context(Telegram())
    page = await visit(hub, "plugins")
    await expect(button(page, "Get Telegram")).to_be_visible()
    await check(page, "bundled")
    await button(page, "Get Telegram").tap()
    await shows(page, "Carry alerts")
    await button(page, "Switch it on").tap()
    await shows(page, "Bot token")
    for key, value in {"base_url": telegram.url, "token": TOKEN}.items():
        await hub.api("PUT", "/settings", {"key": f"plugin.telegram.{key}", "value": value})

    async def connected():
        return "@our_home_bot" in str(await hub.api("GET", "/alerts/setup"))

    await eventually(connected)
    await go(page, "alerts")
    await button(page, "Telegram").tap()
    address = await page.get_by_role("link", name="Open Telegram").get_attribute("href")
    await check(page, "alerts-link")
    await telegram.ask(77, "/start " + address.rpartition("=")[2])
    await shows(page, "Telegram is linked.")
    await button(page, "Test Telegram (Sam)").tap()
    assert (await telegram.next())["text"] == "Alerts reach you here."


async def test_push_is_shown_by_the_worker_answered_there_and_ended_by_signing_out(
    start_hub, stack
):
    hub = await claimed(start_hub)
    push = await stack.enter_async_context(PushService(hub.clock))
    push.key = (await hub.api("GET", "/alerts/push"))["key"]
    browser = await stack.enter_async_context(chromium(whole=True))
    options = {"service_workers": "allow", "permissions": ["notifications"]}
    page = await stack.enter_async_context(
        open_page(browser, f"{hub.url}/#/alerts", key=KEY, **options)
    )
    await page.evaluate("async () => { await navigator.serviceWorker.ready }")
    await page.evaluate(SUBSCRIBES, push.subscription)
    await button(page, "Alert this device").tap()
    await shows(page, "A test is on its way")
    hub.driver.link.report("cellar-leak", {"water_leak": True})
    await eventually(lambda: len(push.messages) == 2)
    assert await page.evaluate("keyBytes") == 65

    [worker] = page.context.service_workers
    [leak] = [one for one in push.messages if one["urgency"] == "emergency"]
    # Chromium forgets a notification that is asked for while it is being put on the screen.
    await worker.evaluate(
        """(data) => new Promise((waitUntil) => {
          dispatchEvent(Object.assign(new PushEvent("push", { data }), { waitUntil }));
        })""",
        json.dumps({k: v for k, v in leak.items() if k != "headers"}),
    )
    shown = "async () => (await registration.getNotifications()).map((it) => [it.title, it.body])"
    assert await worker.evaluate(shown) == [["Water leak", "Cellar Leak reports a water leak."]]
    await worker.evaluate("""async () => {
      const [notification] = await registration.getNotifications();
      const click = { notification, action: notification.actions[0].action };
      const event = new NotificationEvent("notificationclick", click);
      dispatchEvent(Object.assign(event, { waitUntil() {} }));
    }""")

    async def answered():
        return (await hub.api("GET", "/alerts"))["alerts"][0]["answered_by"]

    await eventually(answered)
    await go(page, "account")
    await button(page, "Sign out").tap()
    await expect(button(page, "Sign in")).to_be_visible()
    assert (await hub.api("GET", "/alerts/setup"))["destinations"] == []
