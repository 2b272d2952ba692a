"""Renaming a scene, and naming one device twice in it."""

import pytest

from tests.channels.page.household import furnished
from tests.support import eventually


@pytest.fixture
async def hub(start_hub):
    return await furnished(start_hub)


def scene(name, *changes):
    return {"name": name, "commands": [{"device": "Hall Light", "set": one} for one in changes]}


async def test_rules_follow_a_scene_to_its_new_name(hub):
    for name in ("Dusk", "Dawn"):
        await hub.api("POST", "/scenes", scene(name, {"brightness": 30}))
    rule = await hub.api("POST", "/rules", {"when": {"at": "19:00"}, "then": [{"scene": "Dusk"}]})
    assert (await hub.request("PATCH", "/scenes/Dusk", {"name": "dawn"}))[0] == 409
    for old, new in (("Dusk", "Evening"), ("Evening", "EVENING")):
        await hub.api("PATCH", f"/scenes/{old}", {"name": new})

    async def follows():
        return (await hub.api("GET", f"/rules/{rule['id']}"))["then"] == [{"scene": "EVENING"}]

    await eventually(follows)
    await hub.restart()
    assert {one["name"] for one in (await hub.api("GET", "/scenes"))["scenes"]} == {
        "Dawn",
        "EVENING",
    }


async def test_two_commands_for_one_device_are_joined_unless_they_contradict(hub):
    saved = await hub.api("POST", "/scenes", scene("Dusk", {"brightness": 30}, {"on": True}))
    assert [one["set"] for one in saved["commands"]] == [{"on": True, "brightness": 30}]
    for other in ({"brightness": 60}, {"on": False}):
        status, reply = await hub.request(
            "POST", "/scenes", scene("Dusk", {"brightness": 30}, other)
        )
        assert (status, "Hall Light" in reply["error"]) == (400, True)
