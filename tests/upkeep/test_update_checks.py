import json

import pytest

from homeagent_edge import __version__
from tests.support import eventually, notices
from tests.support.packages import FileServer
from tests.upkeep.publisher import Publisher


@pytest.fixture
def publisher(tmp_path):
    (tmp_path / "releases").mkdir()
    return Publisher(tmp_path)


async def give(hub, address):
    setting = {"key": "plugin.update.check_url", "value": address}
    return (await hub.request("PUT", "/settings", setting))[0]


async def test_the_hub_tells_of_an_update_once_and_installs_only_when_told(start_hub, publisher):
    hub = await start_hub(env=publisher.env)
    async with FileServer() as server:
        server.add("/latest/bundle", publisher.stub("9.0"))
        announcement = (publisher.folder / "homeagent-update.json").read_bytes()
        assert await give(hub, server.add("/latest/homeagent-update.json", announcement)) == 200
        hub.clock.advance(600)
        assert "Version 9.0" in await eventually(lambda: notices(hub))
        assert list(publisher.folder.glob("releases/*")) == []

        [notice] = (await hub.api("GET", "/status"))["notices"]
        await hub.api("DELETE", f"/notices/{notice['id']}")
        newer = (await hub.api("POST", "/update/check"))["check"]["newer"]
        assert await notices(hub) == ""
        assert (await hub.api("POST", "/update", {"url": newer["url"]}))["version"] == "9.0"


async def test_an_answer_that_is_old_or_wrong_offers_nothing(start_hub, publisher):
    hub = await start_hub(env=publisher.env)
    assert await give(hub, "ftp://example.org") == 400
    assert (await hub.api("POST", "/update/check"))["check"]["at"] is None
    async with FileServer() as server:
        for number, (answer, problem) in enumerate(
            [
                ({"version": __version__, "url": "bundle"}, "None"),
                ({"version": "9 <b>", "url": "bundle"}, "no version"),
                ({"version": "9", "url": "file:///nowhere"}, "http://"),
                ({"version": "9"}, "url"),
                ({"version": "9", "url": "x" * 70_000}, "too large"),
            ]
        ):
            await give(hub, server.add(f"/{number}", json.dumps(answer).encode()))
            check = (await hub.api("POST", "/update/check"))["check"]
            assert check["newer"] is None and problem in str(check["problem"]), check
    assert await notices(hub) == ""
