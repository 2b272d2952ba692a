import pytest
from aiohttp import web

from tests.support import free_port
from tests.support.homes import SMALL_HOME


@pytest.fixture
async def hub(start_hub):
    return await start_hub(devices=SMALL_HOME)


@pytest.fixture
async def site():
    """The address of a web server of the test's own."""

    async def handle(request):
        if request.path == "/go":
            raise web.HTTPFound(request.query["to"])
        if request.path == "/big":
            return web.Response(body=bytes(6 << 20))
        if request.path == "/latin":
            return web.Response(text="café", charset="latin-1")
        seen = [request.method, request.content_type, await request.text(), dict(request.query)]
        return web.json_response(seen, status=418, headers=[("x-a", "1"), ("x-a", "2")])

    runner, port = web.ServerRunner(web.Server(handle)), free_port()
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    yield f"http://127.0.0.1:{port}"
    await runner.cleanup()
