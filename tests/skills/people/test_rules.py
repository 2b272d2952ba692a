"""Where presence meets rules: phrases, messages and locks."""

import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import ON, step
from tests.skills.people.conftest import TAG, follow, switched, where
from tests.support import eventually

ARRIVES = {"device": "Sam", "property": "home", "equals": True}
UNLOCK = step("Front Door", {"locked": False})


async def texts(hub, **options):
    await hub.settle()
    return [it["text"] for it in (await hub.api("GET", "/alerts", **options))["alerts"]]


async def test_a_taught_phrase_still_says_where_its_speaker_is(hub):
    for phrase in ("I'm home", "we're leaving", "movie time"):
        await hub.rule({"phrase": phrase}, step("Hall Light", ON))
    await hub.chat("I'm home")
    assert await where(hub) == {"any": None}
    me = (await hub.api("POST", "/people", {}))["name"]
    await follow(hub, "Sam")
    assert me in (await hub.chat("I'm home"))["response"]
    await hub.chat("movie time")
    await hub.chat("we're leaving", key=await hub.add_user("Visitor", "guest"))
    assert await where(hub) == {me: True, "Sam": None, "any": True}
    await hub.chat("we're leaving")
    assert await where(hub) == {me: False, "Sam": False, "any": False}
    assert switched(hub) == [True] * 5


async def test_anyone_arriving_counts_each_person_once(hub):
    when = {"any_device": True, "property": "home", "equals": True}
    await hub.rule(when, {"message": "{device} is back", "to": "everyone"})
    await follow(hub, "Sam", trackers=[TAG.name])
    await follow(hub, "Alex")
    for name in ("Alex", "Robin"):  # as Home Assistant's are
        hub.driver.link.add(fake_device(name, Kind.PERSON))
    for key in ("key-tag", "alex", "robin"):
        await hub.report(key, home=False, live=False)
    for key in ("key-tag", "alex", "robin"):
        await hub.report(key, home=True)
    assert await texts(hub) == ["Robin is back", "Alex is back", "Sam is back"]
    await hub.restart()
    await hub.set("Sam", home=False)
    await hub.set("Sam", home=True)
    assert (await texts(hub))[:2] == ["Sam is back", "Robin is back"]


async def test_whoever_arrives_is_told_under_any_name(hub):
    key = await hub.add_user("samuel", "member")
    person = await hub.api("POST", "/people", {}, key=key)
    await hub.api("PATCH", f"/people/{person['id']}", {"name": "Sam"})
    await hub.rule(ARRIVES, {"message": "The washing is done", "to": "{device}"})
    await hub.set("Sam", home=True)
    assert (await texts(hub, key=key), await texts(hub)) == (["The washing is done"], [])


@pytest.fixture
async def unguarded(hub):
    await follow(hub, "Sam")
    await hub.set("Sam", home=False)
    await hub.api("POST", "/modes", {"name": "Night"})
    await hub.api("PATCH", await hub.path("Front Door"), {"guarded": False})
    await hub.report("front-door", locked=False)
    return hub


async def test_presence_at_second_hand_needs_an_owner_too(unguarded):
    hub, sam = unguarded, {"device": "Sam", "property": "home"}
    key, night = await hub.add_user("Other", "member"), {"device": "Night", "property": "on"}
    for when, then in (
        (night | {"compare": sam}, UNLOCK),
        ({"every_seconds": 60}, {"device": "Front Door", "set_from": {"locked": sam}}),
    ):
        assert (await hub.request("POST", "/rules", {"when": when, "then": [then]}, key=key))[
            0
        ] == 202


async def test_presence_does_not_unlock_by_ending_another_rule(unguarded):
    hub, night = unguarded, {"device": "Night", "property": "on", "equals": True}
    await hub.rule(night, step("Front Door", {"locked": True}), put_back=True)
    await hub.rule(ARRIVES, step("Night", {"on": False}))
    for end in ({"name": "Night", "on": False}, {"name": "Sam", "home": True}):
        await hub.set("Night", on=True)
        await hub.wait(1)
        await hub.set(**end)
        await hub.wait(1)
    assert [changes["locked"] for _, changes in hub.sent] == [True, False, True]
    assert "I have not put Front Door back as it was: presence" in await hub.notices()


PARTY_ON = step("Party Mode", ON)


@pytest.mark.parametrize(
    ("sets", "when"),
    [
        ([PARTY_ON], {"equals": True}),
        ([PARTY_ON], {"equals": True, "for_seconds": 30}),
        ([{"wait_seconds": 30}, PARTY_ON], {"equals": True}),
        ([PARTY_ON | {"for_seconds": 30}], {"equals": False}),
        ([{"prompt": "turn on party mode"}], {"equals": True}),
        ([{"prompt": "turn on party mode in 30 seconds"}], {"equals": True}),
    ],
)
async def test_presence_does_not_unlock_by_way_of_a_mode(unguarded, sets, when):
    hub = unguarded
    await hub.api("POST", "/modes", {"name": "Party Mode"})
    await hub.report("front-door", locked=True)
    await hub.rule(
        {"device": "Party Mode", "property": "on"} | when, UNLOCK, step("Hall Light", ON)
    )
    await hub.rule(ARRIVES, *sets)
    await hub.set("Sam", home=True)

    async def has_run():
        return any(rule["last_run"] or rule["waiting"] for rule in await hub.rules())

    await eventually(has_run)
    await hub.restart()
    await hub.wait(40)
    await hub.settle()
    assert [changes for _, changes in hub.sent] == [ON]
