"""The conversation."""

import asyncio
import base64
import json
import math
import re

from playwright.async_api import expect

from homeagent_edge.channels.webui.page import FOLDER
from homeagent_edge.sdk import Stage
from tests.channels.page.household import furnished, say, tile
from tests.support import eventually
from tests.support.browser import button, check, go, page_fixture, shows
from tests.support.model_server import Raw, chunk

MARKDOWN = """## Soup
Use **two** *ripe* `tomatoes`, 2 * 3 * 4 and snake_case_name.

1. Chop
   - finely
2. Boil

| What | Time |
|---|---|
| Simmer | 20 min |

> [The recipe](https://example.org/a_(b)) or [this](javascript:alert(1))

![pixel](https://example.org/p.png) <b>bold</b>
At /api/v1/plugins/files/shared/soup.txt. Not [there](/api/v1/plugins/files/shared/../../x).
```html
<script>**alert(1)**</script>
```"""


@page_fixture
async def hub(model, start_hub):
    return await furnished(start_hub, env=model.env)


@page_fixture
async def page(hub, visit):
    page = await visit(hub, "chat")
    await expect(page.get_by_text("Talk to your home")).to_be_attached()
    return page


async def test_unlocking_takes_a_second_step_by_tile_and_by_chat(hub, page):
    await go(page, "home")
    await button(page, "Unlock Front Door").tap()
    await button(page, "Cancel").tap()
    await button(page, "Unlock Front Door").tap()
    assert not hub.driver.sent
    await button(page, "Unlock").tap()
    await expect(tile(page, "Front Door")).to_contain_text("Unlocked")
    await button(page, "Lock Front Door").tap()
    await expect(button(page, "Unlock Front Door")).to_be_visible()

    hub.driver.sent.clear()
    for count, (answer, status) in enumerate([("Decline", "failed"), ("Approve", "done")]):
        await say(page, "unlock the front door")
        result = page.locator(".result").nth(count)
        await expect(result).to_contain_text("Waiting for approval")
        assert not hub.driver.sent
        if count:
            await expect(button(page, answer)).to_be_enabled()
            await check(page, "approval")
        await button(page, answer).tap()
        await expect(result).to_have_attribute("data-status", status)
        await expect(button(page, answer)).to_be_hidden()
    assert hub.driver.sent == [("front-door", {"locked": False})]

    await hub.chat("unlock the front door")
    await hub.set("Front Door", locked=True)
    await page.reload()
    await expect(page.locator(".result").last).to_contain_text("No longer waiting")


async def test_a_pin_does_not_stay_on_the_screen(hub, page):
    await hub.api("PUT", "/pin", {"pin": "482916"})
    await say(page, "unlock the front door")
    await shows(page, "Waiting for approval")
    await say(page, "482916")
    await shows(page, "Unlocked Front Door.")
    await expect(page.locator(".user")).to_have_text(["unlock the front door", "••••"])


async def test_chat_has_undo_other_screens_messages_and_history(hub, page):
    await button(page, "Turn on the Hall Light").tap()
    await shows(page, "Answered on the hub")
    await button(page, "Undo Hall Light").tap()
    await expect(page.locator(".result").last).to_contain_text("Turn off · Done")
    await expect(button(page, "Undo Hall Light")).to_be_hidden()
    assert hub.driver.sent[-1] == ("hall-light", {"on": False})

    await hub.chat("is the blind open?", conversation="a script")
    for _ in range(25):
        await hub.chat("is the front door locked?")
    sentences = ["Turn on the Hall Light", *["is the front door locked?"] * 25]
    await expect(page.locator(".user")).to_have_text(sentences)
    await page.reload()
    await button(page, "Show earlier messages").tap()
    await expect(page.locator(".user")).to_have_text(sentences)


async def test_a_models_answer_streams_and_can_be_stopped(hub, page, model):
    proceed = asyncio.Event()
    opening = chunk(content="Roses are red. Violets ")
    model.script(Raw(opening, proceed.wait, chunk("stop", content="are blue."), "[DONE]"))
    await say(page, "write me a poem")
    await expect(page.locator(".draft")).to_contain_text("Roses are red.")
    proceed.set()
    await shows(page, "From the model")
    await expect(page.locator(".assistant .text")).to_have_text(
        ["Roses are red. Violets are blue."]
    )

    model.script(Raw(opening, asyncio.Event().wait))
    await say(page, "write me a longer poem")
    await expect(page.locator(".draft")).to_be_visible()
    await button(page, "Stop").tap()
    await expect(button(page, "Stop")).to_be_hidden()
    await expect(page.locator(".draft")).to_be_hidden()


async def test_a_lost_reply_can_be_asked_for_again_without_acting_twice(hub, page):
    async def lose_the_reply(route):
        await route.fetch()
        await route.abort()

    await page.route("**/api/v1/chat", lose_the_reply, times=1)
    await say(page, "turn on the hall light")
    await button(page, "Send again").tap()
    await expect(page.locator(".error, .working")).to_have_count(0)
    await expect(page.locator(".message")).to_have_count(2)
    assert len(hub.driver.sent) == 1

    hub.sdk.stages.add(Stage.ON_INPUT, lambda turn: setattr(turn, "veto", "quiet hours"))
    await say(page, "turn off the hall light")
    await expect(page.locator(".error")).to_contain_text("quiet hours")


async def test_names_and_replies_stay_text_and_fit_the_screen(hub, page, model):
    markup = "<img src=x onerror=alert(1)>" + "W" * 30
    await hub.api("PATCH", await hub.path("Hall Light"), {"name": markup, "area": markup})
    hub.sdk.status.warn("test", markup)
    await go(page, "home")
    await expect(page.get_by_text(markup)).to_have_count(4)  # with the chat's example
    overflow = "element => element.scrollWidth - element.clientWidth"
    assert await page.locator(".home").evaluate(overflow) == 0
    model.script(markup)
    await say(page, f"write a poem about {markup}")
    await expect(page.locator(".assistant .text")).to_have_text(markup)
    assert await page.locator(".scroll").evaluate(overflow) == 0
    await expect(page.locator("main img")).to_have_count(0)


async def test_markdown_is_drawn_but_never_run_or_fetched(page, model):
    model.script(MARKDOWN)
    await say(page, "write me a recipe")
    await shows(page, "From the model")
    answer = page.locator(".rich")
    for selector, texts in {
        "strong": ["Soup", "two"],
        "em": ["ripe"],
        "code": ["tomatoes", "<script>**alert(1)**</script>"],
        "ol ul li": ["finely"],
        "td": ["Simmer", "20 min"],
        "a": ["The recipe (example.org)", "pixel (example.org)", "soup.txt"],
        "img, script, b": [],
    }.items():
        assert await answer.locator(selector).all_text_contents() == texts
    await expect(answer.locator("a").first).to_have_attribute("href", "https://example.org/a_(b)")
    await expect(answer).to_contain_text("2 * 3 * 4 and snake_case_name")
    await check(page, "markdown")


async def test_photos_reach_the_model_as_jpeg_and_other_files_are_refused(page, model):
    picker = page.locator("input[type=file]")
    await picker.set_input_files(FOLDER / "offline.html")
    await shows(page, "offline.html cannot be read as a photo")
    await picker.set_input_files([FOLDER / "icon-512.png"] * 2)
    await button(page, "Remove photo 2").tap()
    model.script("A green house.")
    await say(page, "what is this?")
    await shows(page, "A green house.")
    await expect(page.locator(".chat img")).to_have_count(1)
    [photo] = re.findall(r"data:image/jpeg;base64,([^\"]+)", json.dumps(model.requests[0]))
    assert base64.b64decode(photo).startswith(b"\xff\xd8")


async def test_timers_count_down_pause_ring_and_cancel(hub, page):
    await say(page, "set a pasta timer for 10 minutes")
    await expect(page.get_by_role("timer")).to_have_text(re.compile(r"^9:\d\d"))
    await button(page, "Pause Pasta").tap()
    await expect(button(page, "Resume Pasta")).to_be_visible()
    [timer] = (await hub.api("GET", "/timers"))["timers"]
    minutes, seconds = divmod(math.ceil(timer["seconds_left"]), 60)
    await expect(page.get_by_role("timer")).to_have_text(f"{minutes}:{seconds:02}")
    await say(page, "turn on the hall light in 5 minutes")
    await expect(page.get_by_role("timer")).to_have_count(2)
    await say(page, "wake me at 6:30 pm tomorrow")
    await expect(page.locator("p > [role=timer]")).to_have_text(re.compile(r" at \d\d:30$"))
    await check(page, "timers")
    await expect(button(page, "Pause 18:30 alarm")).to_be_hidden()  # it would ring at another time
    await button(page, "Cancel 18:30 alarm").tap()
    await button(page, "Cancel Turn on Hall Light").tap()
    await button(page, "Resume Pasta").tap()
    await expect(button(page, "Pause Pasta")).to_be_visible()
    await go(page, "more")
    await eventually(lambda: hub.clock.advance(60) or page.locator(".ringing li").is_visible())
    await expect(page.locator(".ringing")).to_contain_text("asta")
    await expect(page.locator(".timers")).to_have_count(0)
    assert not hub.driver.sent


async def test_the_parser_is_loaded_while_a_sentence_is_typed(page):
    async with page.expect_response("**/chat/prepare") as prepared:
        await page.get_by_label("Message").focus()
    assert (await prepared.value).status == 200
