import os

import pytest

from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.sdk import Kind, Tool
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually
from tests.support.hub import plugin
from tests.support.model_server import ModelServer

DEVICES = [fake_device("Lamp", Kind.LIGHT), fake_device("Kettle", Kind.SWITCH)]


async def add_forecast(sdk):
    async def forecast(arguments, origin):
        return "rain"

    sdk.tools.add(Tool("forecast", "Tomorrow's weather", forecast))


async def crash(sdk):
    raise RuntimeError("no licence")


WEATHER = plugin("weather", add_forecast)


async def notices(hub):
    found = (await hub.api("GET", "/status"))["notices"]
    return {notice["key"]: notice["text"] for notice in found if notice["plugin"] == "healthcheck"}


async def problems(hub):
    report = await hub.api("GET", "/healthcheck")
    found = {check["name"]: check["detail"] for check in report["checks"] if not check["ok"]}
    assert report["ok"] == (not found)
    return found


async def scheduled_check(hub):
    async def checked_at():
        return (await hub.api("GET", "/status"))["healthcheck"]["checked_at"]

    async def has_run():
        return await checked_at() != before

    before = await checked_at()
    hub.clock.advance(30 * 60)
    await eventually(has_run)


async def test_a_sound_hub_passes_by_route_and_by_tool(start_hub):
    hub = await start_hub(devices=DEVICES, plugins=[WEATHER])
    report = await hub.api("GET", "/healthcheck")
    names = ["database", "devices", "disk", "plugins", "tools"]
    assert [(check["name"], check["ok"]) for check in report["checks"]] == [
        (n, True) for n in names
    ]
    assert report["tools"]["forecast"] == "weather"
    assert "all well" in (await hub.tool("healthcheck"))["result"]


async def test_only_an_owner_acknowledges_and_guests_do_not_check(start_hub):
    hub = await start_hub()
    member, guest = await hub.add_user("member", "member"), await hub.add_user("guest", "guest")
    assert (await hub.request("POST", "/healthcheck/acknowledge", key=member))[0] == 403
    assert (await hub.request("GET", "/healthcheck", key=guest))[0] == 403


async def test_devices_out_of_reach_are_named_until_they_return(start_hub):
    hub = await start_hub(devices=DEVICES)
    await scheduled_check(hub)
    hub.driver.link.set_available("lamp", False)
    assert not await notices(hub)
    await scheduled_check(hub)
    assert "Out of reach: Lamp." in (await notices(hub))["devices"]
    assert "Lamp" in (await hub.tool("healthcheck"))["result"]

    async def cleared():
        return not await notices(hub)

    hub.driver.link.set_available("lamp", True)
    await eventually(cleared)


@pytest.mark.parametrize(
    ("blocks", "flag", "cause"), [(3000, 0, "only 12 MB left"), (10**6, os.ST_RDONLY, "read-only")]
)
async def test_a_full_or_read_only_disk_is_a_notice(start_hub, monkeypatch, blocks, flag, cause):
    hub = await start_hub()
    disk = os.statvfs_result((4096, 4096, 10**6, blocks, blocks, 1, 1, 1, flag, 255))
    with monkeypatch.context() as patch:
        patch.setattr(os, "statvfs", lambda path: disk)
        await scheduled_check(hub)
    assert cause in (await notices(hub))["disk"]
    await scheduled_check(hub)
    assert not await notices(hub)


async def test_a_deleted_database_is_noticed(start_hub):
    hub = await start_hub()
    (hub.data_dir / "hub.db").unlink()
    assert "No such file" in (await problems(hub))["database"]


async def test_a_damaged_table_is_noticed(start_hub):
    hub = await start_hub()
    store = hub.sdk.services.get(STORE)
    await store.execute("CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')")
    [(page, size)] = await store.query(
        "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'notes'"
    )
    await store.query("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory")
    with (hub.data_dir / "hub.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * 100)
    assert "damaged" in (await problems(hub))["database"]


@pytest.mark.parametrize("after", [[], [plugin("weather", crash)]], ids=["missing", "broken"])
async def test_a_vanished_tool_is_loud_until_acknowledged(start_hub, caplog, after):
    hub = await start_hub(plugins=[WEATHER])
    assert not await problems(hub)
    hub.plugins = after
    for _ in range(2):
        caplog.clear()
        await hub.restart()
        assert "forecast (from weather)" in (await eventually(lambda: notices(hub)))["tools"]
        assert "vanished: forecast" in caplog.text
    assert ("weather" in (await problems(hub)).get("plugins", "")) == bool(after)

    assert (await hub.api("POST", "/healthcheck/acknowledge"))["vanished"] == {}
    assert not await notices(hub)
    await hub.restart()
    assert "tools" not in await problems(hub)


async def test_a_tool_that_returns_ends_the_notice(start_hub):
    hub = await start_hub(plugins=[WEATHER])
    await problems(hub)
    for hub.plugins, vanished in (([], True), ([WEATHER], False)):
        await hub.restart()
        assert ("tools" in await problems(hub)) == vanished


@pytest.mark.parametrize("disabled", ["weather", "home"])
async def test_tools_of_a_plugin_that_is_off_on_purpose_are_not_missed(start_hub, disabled):
    hub = await start_hub(plugins=[WEATHER])
    await problems(hub)
    await hub.api("POST", f"/plugins/{disabled}/disable")
    assert not await problems(hub)
    hub.plugins = []
    await hub.restart()
    assert not await problems(hub)


async def test_tools_that_were_removed_on_purpose_are_not_missed(start_hub):
    hub = await start_hub(plugins=[WEATHER])
    withdraw = hub.sdk.tools.add(Tool("spare", "", crash))
    await problems(hub)
    withdraw()
    assert not await problems(hub)
    hub.plugins = []
    await hub.restart()
    assert "tools" in await problems(hub)
    hub.sdk.events.publish("plugin_removed", {"name": "weather"})
    await eventually(lambda: _no_problems(hub))


async def _no_problems(hub):
    return not await problems(hub)


async def test_an_unchanged_hub_is_checked_with_no_model_and_no_write(start_hub):
    async with ModelServer() as model:
        hub = await start_hub(devices=DEVICES, plugins=[WEATHER], env=model.env)
        await problems(hub)
        await hub.restart()
        await scheduled_check(hub)
        store = hub.sdk.services.get(STORE)
        rows = "SELECT rowid FROM plugin_values WHERE plugin = 'healthcheck'"  # new at each write
        assert (before := await store.query(rows))
        for _ in range(3):
            await scheduled_check(hub)
            assert not await problems(hub)
        assert await store.query(rows) == before
        assert not model.requests
