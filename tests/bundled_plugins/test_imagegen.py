import asyncio
import base64

import aiohttp
from aiohttp import web

from tests.support import eventually
from tests.support.hub import KEY
from tests.support.packages import FileServer

PATH = "/v1/images/generations"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def drawn(picture=PNG):
    return {"created": 1, "data": [{"b64_json": base64.b64encode(picture).decode()}]}


async def picture(hub, said):
    url, headers = hub.url + said.split()[-1], {"Authorization": f"Bearer {KEY}"}
    async with aiohttp.request("GET", url, headers=headers) as response:
        return response.content_type, await response.read()


async def test_a_picture_is_kept_where_members_can_see_it(example, service):
    plugin = await example("imagegen")
    assert "set plugin.imagegen.base_url" in await plugin.refusal("imagegen_draw", prompt="a cat")
    await plugin.set(base_url=f"{service.url}/v1/", api_key="key-for-tests", model="painter")
    asked = service.reply(PATH, drawn())
    said = await plugin.call("imagegen_draw", prompt="a cat")
    assert await picture(plugin.hub, said) == ("image/png", PNG)
    assert asked[0]["body"] == {"prompt": "a cat", "n": 1, "model": "painter", "size": "1024x1024"}
    assert asked[0]["headers"]["Authorization"] == "Bearer key-for-tests"

    fetched = service.reply("/cat", b"\xff\xd8\xffcat", kind="image/jpeg")
    service.reply(PATH, {"created": 1, "data": [{"url": f"{service.url}/cat"}]})
    said = await plugin.call("imagegen_draw", prompt="a cat")
    assert await picture(plugin.hub, said) == ("image/jpeg", b"\xff\xd8\xffcat")
    assert "Authorization" not in fetched[0]["headers"]

    await plugin.set(daily_limit=7)
    async with FileServer() as neighbour:
        for body, status, cause in [
            ({"data": [{"url": neighbour.add("/camera", PNG)}]}, 200, "not a public address"),
            ({"error": {"message": "Incorrect key"}}, 401, "set plugin.imagegen.api_key"),
            ({"error": {"message": "Rejected as unsafe"}}, 400, "400 Rejected as unsafe"),
            (drawn(b"<svg onload=x>"), 200, "not a PNG"),
            ({"data": []}, 200, "holds no picture"),
            (drawn(), 200, "limit of 7"),
        ]:
            service.reply(PATH, body, status)
            assert cause in await plugin.refusal("imagegen_draw", prompt="a cat")
        assert neighbour.asked == []


async def test_a_slow_picture_is_announced_and_the_oldest_makes_room(example, service):
    plugin, ready = await example("imagegen"), asyncio.Event()
    (folder := plugin.hub.data_dir / "plugin_data/imagegen/shared").mkdir()
    for number in range(50):
        (folder / f"picture-2001{number:04}.png").touch()

    async def slowly(request):
        await ready.wait()
        return web.json_response(drawn())

    service.add(PATH, slowly)
    said = plugin.hub.record("agent_output")
    await plugin.set(base_url=f"{service.url}/v1", wait_seconds=0)
    assert "will follow" in await plugin.call("imagegen_draw", prompt="a cat")
    assert "still being drawn" in await plugin.refusal("imagegen_draw", prompt="a dog")
    ready.set()
    [event] = await eventually(lambda: said)
    assert await picture(plugin.hub, event.payload["content"]) == ("image/png", PNG)
    kept = sorted(path.name for path in folder.iterdir())
    assert (len(kept), kept[0]) == (50, "picture-20010001.png")
