"""Rooms are renamed, merged, removed and ordered, and whatever names one follows."""

import pytest

from homeagent_edge.sdk import Area
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually

MOTION = {
    "name": "Motion",
    "when": {"any_device": True, "property": "on", "equals": True, "area": "office"},
    "then": [{"device": "Hall Light", "set": {"on": True}}],
}


@pytest.fixture
async def hub(start_hub):
    return await start_hub(
        devices=[
            fake_device("Office Lamp", "light"),
            fake_device("Printer", "switch", "office"),
            fake_device("Hall Light", "light"),
            fake_device("Bedroom Light", "light"),
            fake_device("Robot", "switch"),
        ]
    )


async def rooms(hub):
    return [area["name"] for area in (await hub.api("GET", "/devices"))["areas"]]


async def where(hub):
    return {one["name"]: one["area"] for one in await hub.devices()}


async def say(hub, *sentences):
    return [(await hub.chat(sentence))["response"] for sentence in sentences][-1]


async def test_a_room_is_one_room_whatever_its_case(hub):
    hub.driver.link.add(fake_device("Heater", "switch", " OFFICE "))
    hub.driver.link.add(fake_device("Television", "switch", "tv room"))
    assert await rooms(hub) == ["Office", "Bedroom", "Hall", "tv room"]
    assert (await where(hub))["Heater"] == (await where(hub))["Printer"] == "Office"
    await hub.api("PATCH", await hub.path("Robot"), {"area": "TV Room"})
    assert (await where(hub))["Television"] == "TV Room"
    await hub.api("PATCH", await hub.path("Heater"), {"area": "tv room"})
    assert await rooms(hub) == ["TV Room", "Office", "Bedroom", "Hall"]


@pytest.mark.parametrize(
    ("method", "path", "body", "now"),
    [
        ("PUT", "/areas/office", {"name": "Den"}, "Den"),
        ("PUT", "/areas/office", {"name": "Den", "aliases": []}, "Den"),
        ("POST", "/areas/office/merge", {"into": "bedroom"}, "Bedroom"),
    ],
)
async def test_devices_rules_scenes_timers_and_sites_follow(hub, method, path, body, now):
    await hub.set("Office Lamp", on=False)
    await hub.api("POST", "/rules", MOTION)
    await hub.api("POST", "/scenes", {"name": "Work", "area": "Office"})
    await hub.chat("set a timer for 10 minutes", area="office")
    await hub.api("PATCH", "/voice/sites/desk", {"area": "Office"})
    await hub.api("PATCH", "/voice/sites/office", {"role": "text"})

    await hub.api(method, path, body)
    await hub.restart()

    assert "Office" not in await rooms(hub)
    assert (await where(hub))["Printer"] == (await where(hub))["Office Lamp"] == now
    assert (await hub.api("GET", "/rules"))["rules"][0]["when"]["area"] == now
    for what, route in (("scenes", "/scenes"), ("timers", "/timers"), ("sites", "/voice/sites")):
        assert {one["area"] for one in (await hub.api("GET", route))[what]} == {now}, what
    await hub.set("Office Lamp", on=False)
    await hub.set("Office Lamp", on=True)

    async def lit():
        return (await hub.device("Hall Light"))["state"]["on"]

    await eventually(lit)


async def test_a_former_name_can_go_to_another_room(hub):
    await hub.api("PUT", "/areas/Office", {"name": "Nursery"})
    await hub.api("PUT", "/areas/Bedroom", {"name": "Office"})
    found = await where(hub)
    assert (found["Office Lamp"], found["Bedroom Light"]) == ("Nursery", "Office")
    for method, path in (("PUT", "/areas/Hall"), ("POST", "/areas")):
        status, reply = await hub.request(method, path, {"name": "nursery"})
        assert (status, "already a room called Nursery" in reply["error"]) == (409, True)
    assert (await hub.request("PUT", "/areas/Moon", {"name": "Sun"}))[0] == 404


async def test_a_removed_room_stays_away_and_its_rule_does_not_widen(hub):
    offered = [Area("Office"), Area("Cellar")]
    hub.driver.link.sync_areas(offered)
    await hub.api("POST", "/rules", MOTION)
    for name in ("office", "cellar"):
        await hub.api("DELETE", f"/areas/{name}")
    await hub.restart()
    hub.driver.link.sync_areas(offered)
    assert await rooms(hub) == ["Bedroom", "Hall"]
    (rule,) = (await hub.api("GET", "/rules"))["rules"]
    assert (rule["when"]["area"], rule["problem"]) == ("Office", "The room Office is gone.")


async def test_the_order_outlasts_a_rename_and_a_restart(hub):
    ordered = await hub.api("PATCH", "/areas", {"order": ["hall", "bedroom"]})
    assert [area["name"] for area in ordered["areas"]] == ["Hall", "Bedroom", "Office"]
    await hub.api("PUT", "/areas/Hall", {"name": "Lobby"})
    await hub.restart()
    assert await rooms(hub) == ["Lobby", "Bedroom", "Office"]
    await say(hub, "put the office first", "list the lobby last")
    assert await rooms(hub) == ["Office", "Bedroom", "Lobby"]
    await say(hub, "put the lobby before the bedroom")
    assert await rooms(hub) == ["Office", "Lobby", "Bedroom"]


async def test_sentences_manage_rooms(hub):
    assert "now called Music Room" in await say(hub, "rename the office to music room")
    assert await say(hub, "undo") == "Office is back as it was."
    await say(hub, "the bedroom is upstairs", "the hall is on the ground floor")
    assert await say(hub, "which rooms are upstairs?") == "Bedroom."
    assert await say(hub, "what floor is the hall on") == "The floor of Hall is Ground floor."
    await say(hub, "add a room called Den", "move the robot to the den")
    assert (await where(hub))["Robot"] == "Den"
    await say(hub, "merge the den into the hall", "no", "delete the office room", "no")
    assert len(await rooms(hub)) == 4
    await say(hub, "rename the den to hall", "yes", "remove the office", "yes")
    assert await rooms(hub) == ["Hall", "Bedroom"]


@pytest.mark.parametrize(
    "sentence",
    [
        "is the bedroom upstairs?",
        "the bedroom is upstairs?",
        "the bedroom is not upstairs",
        "don't rename the office to den",
        "the office is on the wet floor",
        "the office is cold",
        "put the hall on",
        "remove the office lamp",
    ],
)
async def test_other_sentences_leave_rooms_alone(hub, sentence):
    before = await hub.api("GET", "/areas")
    await say(hub, sentence, "yes")
    assert await hub.api("GET", "/areas") == before


async def test_a_guest_changes_no_room(hub):
    guest = await hub.add_user("Visitor", "guest")
    await hub.chat("rename the office to den", key=guest)
    assert (await hub.request("POST", "/areas/Hall/merge", {"into": "Office"}, key=guest))[0] == 403
    assert await rooms(hub) == ["Office", "Bedroom", "Hall"]


async def test_a_command_to_a_floor_names_what_has_no_floor(hub):
    await say(hub, "the hall is downstairs", "the bedroom is upstairs", "turn on all the lights")
    said = await say(hub, "turn off all the lights downstairs")
    assert "I left Office Lamp alone: no floor is set." in said
    assert "Bedroom" not in said
    await say(hub, "turn off the office lamp")
    assert "I left" not in await say(hub, "turn off all the lights upstairs")


async def test_rooms_are_not_merged_while_two_devices_would_share_a_name(hub):
    await hub.api("PATCH", await hub.path("Printer"), {"name": "hall light"})
    status, reply = await hub.request("POST", "/areas/Office/merge", {"into": "Hall"})
    assert (status, "a device called Hall Light in Hall" in reply["error"]) == (409, True)
    assert "Office" in await rooms(hub)
