import json

from tests.support import eventually, notices
from tests.upkeep.helper import STICK, Card


async def test_logins_and_the_stick_through_the_root_helper(start_hub, tmp_path):
    async with Card(tmp_path / "card") as card:
        hub = await start_hub(env=card.env)
        made = await hub.api("POST", "/appliance/logins", {"name": "hall", "kind": "satellite"})
        assert (await hub.request("POST", "/appliance/logins", {"name": "hall"}))[0] == 409
        assert (await hub.request("POST", "/appliance/logins", {"name": "a", "op": "export"}))[
            0
        ] == 400
        audit = json.dumps(await hub.api("GET", "/audit"))
        assert "made the broker login hall" in audit and made["password"] not in audit
        member = await hub.add_user("Member", "member")
        assert (await hub.request("DELETE", "/appliance/logins/hall", key=member))[0] == 403
        await hub.api("DELETE", "/appliance/logins/hall")
        assert await hub.api("GET", "/appliance/logins") == {"logins": []}

        stick = {"port": f"/dev/serial/by-id/{STICK}", "adapter": "ember"}
        await hub.api("PUT", "/appliance/zigbee", stick | {"erase": True})
        assert (await hub.api("PUT", "/appliance/zigbee", {"port": None}))["state"] == "off"
        status, reply = await hub.request("PUT", "/appliance/wifi", {"ssid": "Home"})
        assert (status, reply["error"]) == (409, "this hub has no Wi-Fi")


async def test_a_restored_state_is_tried_again_and_never_dropped(start_hub, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/appliance-state.json").write_text('{"format": 99}')
    async with Card(tmp_path / "card") as card:
        card.broken = True
        hub = await start_hub(env=card.env)
        assert "not been put back" in await eventually(lambda: notices(hub))
        card.broken = False
        hub.clock.advance(60)
        await eventually((hub.data_dir / "appliance-state.refused").exists)
        assert "newer card" in await notices(hub)
        await hub.restart()
        assert (await hub.api("GET", "/appliance/zigbee"))["chosen"] is None
        assert "zigbee.owned" not in card.asked  # the stick may hold the only copy of the network


async def test_no_stick_is_taken_until_an_owner_agrees_to_erase_it(start_hub, tmp_path):
    async with Card(tmp_path / "card") as card:
        hub = await start_hub(env=card.env)
        hub.clock.advance(600)
        stick = {"port": f"/dev/serial/by-id/{STICK}", "adapter": "ember"}
        status, reply = await hub.request("PUT", "/appliance/zigbee", stick)
        assert (status, "erases" in reply["error"]) == (409, True)
        assert not (card.root / "etc/homeagent/zigbee.env").exists()
        await hub.api("PUT", "/appliance/zigbee", stick | {"erase": True})
        chosen = (await hub.api("PUT", "/appliance/zigbee", stick | {"baudrate": 230400}))["chosen"]
        assert chosen == stick | {"baudrate": 230400, "rtscts": True}


async def test_off_the_appliance_it_says_why_not(start_hub):
    hub = await start_hub()
    assert not (await hub.api("GET", "/status"))["appliance"]["available"]
    status, reply = await hub.request("GET", "/appliance/zigbee")
    assert status == 503 and "not installed as an appliance" in reply["error"]
