import json

import pytest

from homeagent_edge.sdk import Setting
from tests.support.hub import plugin

LEVEL = Setting("level", 3, "Level", minimum=1, maximum=9, env="TEST_LEVEL")
LOUD = Setting("loud", False, "Loud")
TONE = Setting("tone", "low", "Tone", options=("low", "high"))
DAYS = Setting("days", (), "Days", options=("sat", "sun"))
TOKEN = Setting("token", "", "Token", secret=True)


class Bell:
    def __init__(self):
        self.seen = []
        self.plugin = plugin("bell", self.start)

    async def start(self, sdk):
        self.sdk = sdk
        sdk.settings.define(LEVEL, LOUD, TONE, DAYS, TOKEN)
        sdk.settings.watch(lambda: self.seen.append(sdk.settings.get(LEVEL)))


async def put(hub, key, value):
    return await hub.request("PUT", "/settings", {"key": f"plugin.bell.{key}", "value": value})


async def test_a_change_reaches_the_running_plugin_and_lasts(start_hub):
    bell = Bell()
    hub = await start_hub(plugins=[bell.plugin])
    assert await put(hub, "level", 7) == (200, {"status": "ok"})
    assert bell.seen == [7]
    await put(hub, "loud", "true")
    await put(hub, "days", ["sun"])
    await hub.restart()
    assert [bell.sdk.settings.get(s) for s in (LEVEL, LOUD, DAYS)] == [7, True, ("sun",)]
    await put(hub, "level", None)
    assert bell.seen[-1] == 3


async def test_wrong_values_are_refused_and_change_nothing(start_hub):
    bell = Bell()
    hub = await start_hub(plugins=[bell.plugin])
    for key, value, cause in [
        ("level", 10, "from 1 to 9"),
        ("level", "many", "must be a whole number"),
        ("level", True, "must be a whole number"),
        ("tone", "shrill", "low, high"),
        ("days", ["mon"], "sat, sun"),
        ("colour", 1, "no setting called plugin.bell.colour"),
    ]:
        status, reply = await put(hub, key, value)
        assert (status in (400, 404), cause in reply["error"]) == (True, True), reply
    assert bell.seen == []


async def test_environment_beats_stored_which_beats_the_profile(start_hub, tmp_path):
    (tmp_path / "data").mkdir()
    profile = {"entries": {"bell": {"config": {"level": 4}}}}
    (tmp_path / "data/plugins.json").write_text(json.dumps(profile))
    bell = Bell()
    hub = await start_hub(plugins=[bell.plugin])
    assert bell.sdk.settings.get(LEVEL) == 4
    await put(hub, "level", 5)
    assert bell.sdk.settings.get(LEVEL) == 5
    hub.env["TEST_LEVEL"] = "6"
    await hub.restart()
    assert bell.sdk.settings.get(LEVEL) == 6
    status, reply = await put(hub, "level", 7)
    assert (status, "TEST_LEVEL" in reply["error"]) == (409, True)


async def test_a_bad_environment_value_is_shown(start_hub):
    hub = await start_hub(plugins=[Bell().plugin], env={"TEST_LEVEL": "loud"})
    assert "The value from TEST_LEVEL is not used" in str(await hub.api("GET", "/status"))


async def test_a_secret_is_masked_and_the_mask_does_not_replace_it(start_hub):
    bell = Bell()
    hub = await start_hub(plugins=[bell.plugin])
    await put(hub, "token", "ding-dong-42")
    listed = await hub.api("GET", "/settings?prefix=plugin.bell.to")
    assert listed["settings"] == {"plugin.bell.token": "********", "plugin.bell.tone": "low"}
    assert listed["meta"]["plugin.bell.tone"]["type"] == "select"
    await put(hub, "token", "********")
    assert bell.sdk.settings.get(TOKEN) == "ding-dong-42"


@pytest.mark.parametrize("key", ["timezone", "core.timezone"])
async def test_the_time_zone_applies_at_once(start_hub, key):
    hub = await start_hub()
    await hub.api("PUT", "/settings", {"key": key, "value": "Asia/Kathmandu"})
    assert (await hub.api("GET", "/status"))["startedAt"].endswith("+05:45")
    status, reply = await hub.request("PUT", "/settings", {"key": key, "value": "../etc"})
    assert (status, "not a time zone" in reply["error"]) == (400, True)
