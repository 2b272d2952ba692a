"""Connecting, losing the connection, and what counts as news."""

import asyncio
import sys

import pytest
from aiohttp import web

from device_drivers.home_assistant.settings import addresses
from homeagent_edge.sdk import InvalidError
from tests.device_drivers.home_assistant.steps import ROUTE, connected, lists, noticed, shows
from tests.support import eventually, free_port, notices
from tests.support.home_assistant import TOKEN

DOOR = "binary_sensor.door"


@pytest.fixture
async def hub(ha, bridged):
    """The light follows the door."""
    ha.add(DOOR, "off", device_class="door")
    ha.add("sensor.marker", "0", state_class="measurement")
    hub = await bridged()
    door, light = (hub.sdk.devices.find(name).id for name in ("Door", "Hall Light"))
    when = {"device": door, "property": "open", "equals": True}
    rule = {"name": "Welcome", "when": when, "then": [{"device": light, "set": {"on": True}}]}
    await hub.api("POST", "/rules", rule)
    return hub


async def calls_so_far(hub, ha):
    for _ in range(2):  # once for the news to reach the hub, and once for its calls to come back
        number = int(ha.states["sensor.marker"]["s"]) + 1
        ha.set("sensor.marker", str(number))
        await shows(hub, "Marker", marker=number)
        await hub.settle()
    return len(ha.calls)


async def test_a_restart_of_either_side_sets_off_no_rule_and_repeats_no_command(ha, hub):
    await ha.stop()
    await connected(hub, False)
    action = await hub.set("Hall Light", on=True)
    assert (action["status"], action["detail"]) == ("failed", "Home Assistant is not connected")
    await noticed(hub, "nothing listens on that port")
    ha.config["state"] = "STARTING"
    await ha.start()
    await noticed(hub, "is starting")
    ha.set(DOOR, "on")
    ha.config["state"] = "RUNNING"
    hub.clock.advance(1)
    await connected(hub)
    assert (await hub.device("Door"))["state"] == {"open": True}
    assert (await calls_so_far(hub, ha), await notices(hub)) == (0, "")
    await hub.restart()
    await connected(hub)
    assert await calls_so_far(hub, ha) == 0
    ha.set(DOOR, "off")
    ha.set(DOOR, "on")
    await eventually(lambda: ha.calls)
    assert await calls_so_far(hub, ha) == 1


async def test_a_value_that_comes_with_an_entitys_return_is_not_news(ha, hub):
    for states in (["unavailable", "on"], ["off", "unavailable", "unknown", "on"]):
        for state in states:
            ha.set(DOOR, state)
        assert await calls_so_far(hub, ha) == 0
    ha.set(DOOR, "off")
    ha.set(DOOR, "unavailable")
    await eventually(lambda: not hub.sdk.devices.find("Door").available)
    ha.set(DOOR, "unknown")
    await eventually(lambda: hub.sdk.devices.find("Door").available)
    hub.clock.advance(3600)  # a sleeping sensor says nothing until its door moves
    ha.set(DOOR, "on")
    await eventually(lambda: ha.calls)
    assert await calls_so_far(hub, ha) == 1


async def test_only_a_new_press_is_one(ha, bridged):
    ha.add("event.bell", "2027-01-01T10:00:00", event_types=["ring"], event_type="ring")
    hub = await bridged()
    presses = hub.record("device_raw_action")
    for state in ("unavailable", "2027-01-01T10:00:00", "2027-01-01T11:00:00"):
        ha.set("event.bell", state)
    ha.set("event.bell", friendly_name="Doorbell")
    await lists(hub, "Doorbell", "Hall Light")
    assert [event.payload["action"] for event in presses] == ["ring"]


async def test_a_bad_token_says_so_and_is_not_tried_again(ha, start_hub):
    hub = await start_hub(env=ha.env | {"HOMEAGENT_HA_TOKEN": "stale"})
    await noticed(hub, "refused the access token")
    hub.clock.advance(3600)
    await asyncio.sleep(0.1)
    assert ha.tokens == ["stale"]


async def test_an_owner_connects_and_disconnects(ha, start_hub):
    hub = await start_hub()
    status, reply = await hub.request("PUT", ROUTE, {"url": ha.url, "token": "wrong"})
    assert status == 400 and "refused the access token" in reply["error"]
    status, reply = await hub.request("PUT", ROUTE, {"url": hub.url, "token": TOKEN})
    assert "Home Assistant does not answer at" in reply["error"]
    assert (await hub.api("GET", ROUTE))["url"] == ""
    login = {"url": f" 127.0.0.1:{ha.port}/lovelace/0 ", "token": f"{TOKEN}\n"}
    member = await hub.add_user("Member", "member")
    assert (await hub.request("PUT", ROUTE, login, key=member))[0] == 403
    assert (await hub.api("PUT", ROUTE, login))["url"] == ha.url
    await lists(hub, "Hall Light")
    await hub.restart()
    await connected(hub)
    assert TOKEN not in str(await hub.api("GET", "/settings"))
    await hub.api("DELETE", ROUTE)
    await lists(hub)
    assert ((await hub.api("GET", "/areas"))["areas"], await notices(hub)) == ([], "")


async def test_the_token_does_not_follow_a_redirect(ha, start_hub):
    async def elsewhere(request):
        raise web.HTTPFound(f"{ha.url}/api/websocket")

    await (runner := web.ServerRunner(web.Server(elsewhere))).setup()
    await web.TCPSite(runner, "127.0.0.1", port := free_port()).start()
    hub = await start_hub()
    _, reply = await hub.request("PUT", ROUTE, {"url": f"127.0.0.1:{port}", "token": TOKEN})
    await runner.cleanup()
    assert f"leads on to {ha.url}" in reply["error"]
    assert not ha.tokens


def test_addresses_as_people_type_them():
    assert addresses("ha.local") == ["http://ha.local:8123", "http://ha.local"]
    assert addresses("HTTPS://ha.example/profile/security") == ["https://ha.example"]
    assert addresses("ws://[fd00::1]:8123/api/websocket") == ["http://[fd00::1]:8123"]
    for text in ("", "ftp://ha", "ha:port", "http://me:secret@ha", "home assistant", "http://["):
        with pytest.raises(InvalidError):
            addresses(text)


async def test_until_it_is_set_up_only_its_settings_are_loaded(tmp_path):
    code = f"""
import asyncio, pathlib, sys
from tests.support.hub import RunningHub
async def main():
    await (hub := RunningHub(pathlib.Path({str(tmp_path)!r}))).start()
    await hub.stop()
asyncio.run(main())
print(sorted(name.split(".")[-1] for name in sys.modules if ".home_assistant." in name))
"""
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stdout=-1)
    assert (await child.communicate())[0].endswith(b"['plugin', 'settings']\n")
