import asyncio

import pytest

from homeagent_edge.contracts.alerts import ALERTS
from homeagent_edge.contracts.timers import retry_wait
from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually, notices
from tests.support.homes import SMALL_HOME
from tests.support.telegram_server import TOKEN, Telegram

SAM, STRANGER = 5_000_000_001, 42
SMOKE = fake_device("Smoke Alarm", Kind.SENSOR, None, Property("smoke", "boolean"))


@pytest.fixture
async def telegram():
    async with Telegram() as server:
        yield server


@pytest.fixture
async def bot(example, start_hub, telegram):
    """`key` is that of the member Sam."""
    bot = await example("telegram", await start_hub(devices=[*SMALL_HOME, SMOKE]))
    await bot.set(base_url=telegram.url, token=f" {TOKEN}\n")
    bot.key = await bot.hub.add_user("Sam", "member")
    return bot


async def offer(bot, part="@our_home_bot"):
    async def check():
        link = {"transport": "telegram"}
        made = await bot.hub.api("POST", "/alerts/destinations", link, key=bot.key)
        return part in made["help"] and made

    return await eventually(check)


async def link(bot, telegram):
    start = (await offer(bot))["url"].removeprefix("https://t.me/our_home_bot?start=")
    assert "linked to Sam" in await telegram.ask(SAM, f"/start {start}")
    return start


async def test_only_a_chat_that_sends_a_fresh_code_is_heard(bot, telegram):
    hub, old = bot.hub, (await offer(bot))["code"]
    hub.clock.advance(601)
    code = (await offer(bot))["code"]
    for text in ("/start", "turn on the heater", old, "", "é" * 4096):
        telegram.write(STRANGER, text)
    telegram.write(-100, code, kind="group")
    assert "linked to Sam" in await telegram.ask(SAM, f"{code[:5]} {code[5:]}".lower())
    telegram.write(STRANGER, code)
    assert await telegram.ask(SAM, "turn on the hall light") == "Turned on Hall Light."
    assert "have not done it" in await telegram.ask(SAM, "turn on the heater", age=3600)
    forwarded = {"forward_origin": {"type": "hidden_user"}}
    assert "written yourself" in await telegram.ask(SAM, "turn on the heater", **forwarded)
    assert "approv" in await telegram.ask(SAM, "unlock the front door")
    assert "Sam asks to unlock Front Door" in (await telegram.next())["text"]
    assert (hub.driver.sent, telegram.sent) == ([("hall-light", {"on": True})], [])
    entries = (await hub.api("GET", "/audit"))["entries"]
    [cause] = [it["cause"] for it in entries if "Hall Light" in str(it)]
    assert {"Sam", "telegram"} <= {*map(str, cause.values())}

    [chat] = (await hub.api("GET", "/alerts/setup", key=bot.key))["destinations"]
    await hub.api("DELETE", f"/alerts/destinations/{chat['id']}", key=bot.key)
    telegram.write(SAM, "turn on the heater")
    await link(bot, telegram)
    assert len(hub.driver.sent) == 1


async def test_alerts_and_reminders_arrive_once_and_are_answered_by_button(bot, telegram):
    hub = bot.hub
    await link(bot, telegram)
    assert "remind you" in await telegram.ask(SAM, "remind me in 5 seconds to take the pills")
    # A message that the hub has not yet seen arrive is rightly sent again after a restart.
    await eventually(lambda: not any(hub.sdk.services.get(ALERTS).outbox._waiting()))
    await hub.restart()
    await offer(bot)
    hub.clock.advance(5)
    assert (await telegram.next())["text"] == "Reminder: take the pills."
    assert "pills" not in str([await hub.api("GET", path) for path in ("/alerts", "/timers")])

    hub.driver.link.report("smoke-alarm", {"smoke": True})
    alarm = await telegram.next()
    assert (alarm["text"], "parse_mode" in alarm) == ("Smoke\nSmoke Alarm reports smoke.", False)
    telegram.press(STRANGER, alarm)
    telegram.press(SAM, alarm)
    await eventually(lambda: telegram.answers)
    assert telegram.answers == ["I will stop repeating it: Smoke Alarm reports smoke."]
    assert (await hub.api("GET", "/alerts"))["alerts"][0]["answered_by"] == "Sam"

    await hub.api("POST", "/alerts", {"text": "🔥" * 3000}, key=bot.key)
    pieces = [(await telegram.next())["text"] for _ in range(2)]
    assert "".join(pieces) == "From Sam\n" + "🔥" * 3000


async def test_refusals_are_shown_without_the_token(bot, telegram):
    hub = bot.hub

    async def shown(words):
        return words in str(await hub.api("GET", "/status", key=bot.key))

    await link(bot, telegram)
    telegram.retry_after = 1
    await hub.api("POST", "/alerts", {"text": "Hello"}, key=bot.key)
    await eventually(lambda: shown("retry after 1"))
    await asyncio.sleep(1)  # the plugin keeps the pause by the real clock
    hub.clock.advance(retry_wait(0))
    await eventually(lambda: telegram.sent)
    telegram.blocked.add(SAM)
    await hub.api("POST", "/alerts", {"text": "Hello"}, key=bot.key)
    await eventually(lambda: shown("takes no more alerts"))
    await bot.set(token="123456:revoked")
    await offer(bot, "refused the token")
    assert "123456:" not in await bot.log() + await notices(hub)
