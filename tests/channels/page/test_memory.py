"""Memory on the page."""

import asyncio

from aiohttp import web
from playwright.async_api import expect

from homeagent_edge.support.model_files import named
from tests.support.browser import button, check, shows
from tests.support.packages import FileServer


async def test_a_member_tells_corrects_finds_uploads_and_forgets(demo, visit):
    key = await demo.add_user("Sam", "member")
    ties = [("Anna", "likes", "jazz"), ("Anna", "sister", "Ben"), ("Ben", "location", "Leeds")]
    triples = [dict(zip(("subject", "relation", "object"), tie, strict=True)) for tie in ties]
    await demo.api("POST", "/memory", {"triples": triples})
    page = await visit(demo, "memory", key=key)
    sheet = page.get_by_role("dialog").last

    async def answer(question, **who):
        return (await demo.api("GET", f"/memory/search?q={question}", **who))["answer"]

    await button(page, "Remember something").tap()
    await page.get_by_label("What to remember").fill("the present is in the <b>loft</b>")
    await page.get_by_label("Only for me").check()
    await button(page, "Remember").tap()
    await page.get_by_role("button", name="The present is in the <b>loft</b>").tap()
    await check(page, "fact")
    await page.get_by_label("What the hub knows").fill("the present is in the garage")
    await button(page, "Save").tap()
    await shows(page, "Corrected.")
    assert "garage" in await answer("where is the present", key=key)
    assert await answer("where is the present") is None
    await expect(page.get_by_text("Better search")).to_have_count(0)

    await button(page, "Map").tap()
    await shows(page, "jazz")
    await check(page, "map")
    await button(page, "Ben").first.tap()
    await expect(page.locator(".map-node")).to_have_text(["Ben", "Leeds", "Anna", "Ben"])

    await button(page, "Notes and manuals").tap()
    await button(page, "Upload a file").tap()
    manual = {"name": "oven & hob.txt", "mimeType": "text/plain", "buffer": b"Pyrolysis takes 2 h."}
    await page.get_by_label("File", exact=True).set_input_files(manual)
    await check(page, "upload")
    await button(page, "Upload").tap()
    await page.get_by_role("button", name="Oven & hob.txt").tap()
    await button(page, "Edit").tap()
    await page.get_by_label("Text").fill("Pyrolysis takes 3 h.")
    await button(page, "Save").tap()
    await shows(page, "Saved.")
    await check(page, "notes")

    search = page.get_by_label("Search or ask")
    await search.fill("pyrolysis")
    await page.get_by_role("button", name="Pyrolysis takes 3 h.").tap()
    await button(page, "Forget this").tap()
    await button(sheet, "Forget").tap()
    await shows(page, "Nothing about that")
    await search.fill("spare key")
    await shows(page, "The spare key is under the blue flowerpot.")
    await check(page, "memory-search")
    await page.get_by_role("button", name="Forget everything about").tap()
    await button(sheet, "Forget").tap()
    await shows(page, "Forgotten.")
    await expect(page.locator(".screen").get_by_text("flowerpot")).to_have_count(0)
    assert await answer("where is the spare key") is None


async def test_fetching_a_model_shows_progress_and_why_it_failed(
    start_hub, visit, stack, monkeypatch
):
    mirror, give_up = await stack.enter_async_context(FileServer()), asyncio.Event()
    weights = named("embeddings")

    async def half(request):
        response = web.StreamResponse(headers={"Content-Length": str(weights.files[0].size)})
        await response.prepare(request)
        await response.write(bytes(8_000_000))
        await give_up.wait()
        mirror.files.clear()
        response.force_close()
        return response

    mirror.add(f"/{weights.repo}/resolve/{weights.revision}/{weights.files[0].path}", half)
    hub = await start_hub(demo=True, env={"HF_ENDPOINT": mirror.url})
    stack.callback(give_up.set)
    with monkeypatch.context() as bare:  # as installed without the extra
        bare.setattr("homeagent_edge.memory.embedding_model._extension", lambda: None)
        page = await visit(hub, "memory")
        await shows(page, "install homeagent-edge[memory]")
        await expect(button(page, "Fetch: Search by meaning")).to_be_hidden()
    await page.reload()
    await button(page, "Fetch: Search by meaning").tap()
    await shows(page, "MB of 23.7 MB")
    await check(page, "memory")
    give_up.set()
    await expect(button(page, "Try again: Search by meaning")).to_be_visible()
    await expect(page.locator(".screen .error")).not_to_be_empty()
