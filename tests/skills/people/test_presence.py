"""Each person and the household: saying so, secret addresses, and other drivers' devices."""

from homeagent_edge.sdk import Actor, Kind, Role
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import DEVICES, step
from tests.skills.people.conftest import follow, light_follows, switched, where

OWNER = Actor("owner", "owner", Role.OWNER, signed_in=True)


async def test_unknown_is_never_away_and_a_restart_sets_off_nothing(hub):
    assert await where(hub) == {"any": None}
    for name in ("Parent", "Lodger"):
        await follow(hub, name)
    await light_follows(hub)
    await hub.set("Parent", home=False)
    assert await where(hub) == {"Parent": False, "Lodger": None, "any": None}
    assert await hub.ask("presence_get") == "Parent is away. I do not know where Lodger is."
    assert switched(hub) == []
    for name, home in (("Lodger", False), ("Parent", True), ("Lodger", True), ("Parent", False)):
        await hub.set(name, home=home)
        await hub.settle()
    assert switched(hub) == [False, True]
    await hub.restart()
    await hub.wait(60)
    assert await where(hub) == {"Parent": False, "Lodger": True, "any": True}
    assert (await hub.device("Household"))["state"] == {"home": True, "everyone_home": False}
    assert switched(hub) == [False, True]
    await hub.set("Lodger", home=False)
    await hub.settle()
    assert switched(hub) == [False, True, False]


async def test_removing_the_last_one_at_home_sets_off_nothing(hub):
    lodger = await follow(hub, "Guest room lodger")
    await follow(hub, "Parent")
    await hub.set("Guest room lodger", home=True)
    await hub.set("Parent", home=False)
    await light_follows(hub)
    assert (await hub.device("Guest room lodger"))["area"] is None
    await hub.api("DELETE", f"/people/{lodger['id']}")
    assert await where(hub) == {"Parent": False, "any": False}
    assert switched(hub) == []


async def test_a_speaker_is_taken_for_someone_only_when_there_is_nobody_else(hub):
    assert await hub.ask("presence_set", home=True) == "Marked Owner as home."
    await follow(hub, "Lodger")
    assert "cannot tell who is speaking" in await hub.ask("presence_set", home=False)
    assert await hub.ask("presence_set", home=False, actor=OWNER) == "Marked Owner as away."
    assert await hub.ask("device_undo", actor=OWNER) == "Marked Owner as home."
    said = await hub.ask("presence_set", home=False, person="everyone")
    assert said == "Marked Owner and Lodger as away."


async def test_a_member_sets_up_only_their_own_entry_which_goes_with_their_account(hub):
    own, other = await follow(hub, "Lodger"), await follow(hub, "Parent")
    key = await hub.add_user("lodger", "member")
    assert (await hub.api("POST", "/people", {}, key=key))["id"] == own["id"]
    await hub.api("POST", f"/people/{own['id']}/address", key=key)
    for method, path, body in (
        ("POST", "/people", {"name": "Cousin"}),
        ("POST", f"/people/{other['id']}/address", None),
        ("PATCH", f"/people/{other['id']}", {"owntracks": "a/b"}),
        ("DELETE", f"/people/{other['id']}", None),
    ):
        assert (await hub.request(method, path, body, key=key))[0] == 403
    listed = (await hub.api("GET", "/people", key=key))["people"]
    assert ["phones" in one for one in listed] == [True, False]
    await hub.api("DELETE", f"/users/{(await hub.api('GET', '/me', key=key))['id']}")
    assert await where(hub) == {"Parent": None, "any": None}


async def test_bad_sources_are_refused_with_their_cause(hub):
    person = await follow(hub, "Lodger")
    await follow(hub, "Parent")
    for body, cause in (
        ({"name": "parent"}, "taken"),
        ({"phones": ["my phone"]}, "no phone's address"),
        ({"phones": ["8.8.8.8"]}, "not an address on a home network"),
        ({"owntracks": "owntracks/#"}, "no + or #"),
        ({"trackers": ["Hall Light"]}, "no tracker"),
        ({"trackers": ["Household"]}, "no tracker"),
    ):
        status, reply = await hub.request("PATCH", f"/people/{person['id']}", body)
        assert 400 <= status < 500 and cause in reply["error"], reply


async def test_a_personal_address_needs_no_key_and_can_be_ended(hub):
    path = f"/people/{(await follow(hub, 'Lodger'))['id']}/address"
    await light_follows(hub, "Lodger")
    old, new = await hub.api("POST", path), await hub.api("POST", path)
    await hub.restart()
    assert (await hub.request("POST", old["home"], key=None))[0] == 404
    assert (await hub.request("GET", new["home"], key=None))[0] == 405  # as a link's preview does
    for name in ("home", "home", "away"):
        assert await hub.request("POST", new[name], key=None) == (200, {"home": name == "home"})
        await hub.settle()
    assert switched(hub) == [True, False]
    kept = [await hub.api("GET", one) for one in ("/people", "/audit")]
    assert new["home"].split("/")[3] not in str([kept, await hub.sdk.database.query(STORED)])
    await hub.api("DELETE", path)
    assert (await hub.request("POST", new["home"], key=None))[0] == 404


STORED = "SELECT value FROM plugin_values"


async def test_a_tracker_counts_once_it_is_someones_and_only_its_changes_do(hub):
    await hub.report("key-tag", home=True)
    assert await where(hub) == {"any": None}
    await follow(hub, "Lodger", trackers=["Key Tag"])
    assert await where(hub) == {"Lodger": True, "any": True}
    await light_follows(hub)
    for available, expected in ((False, None), (True, True)):
        hub.driver.link.set_available("key-tag", available)
        assert await where(hub) == {"Lodger": expected, "any": expected}
    await hub.set("Lodger", home=False)
    await hub.restart()
    await hub.report("key-tag", home=True, live=False)
    assert await where(hub) == {"Lodger": False, "any": False}
    await hub.report("key-tag", home=False)
    await hub.report("key-tag", home=True)
    await hub.report("key-tag", home=False, live=False)
    assert await where(hub) == {"Lodger": False, "any": False}
    assert switched(hub) == [False, True]


async def test_someone_has_left_only_when_all_their_trackers_have(household):
    tags = [fake_device(name, Kind.PERSON, device_class="tracker") for name in ("Phone", "Watch")]
    hub = await household(devices=tags)
    await follow(hub, "Lodger", trackers=["Phone", "Watch"])
    for key, home, expected in (
        *(("phone", True, True), ("watch", True, True), ("watch", False, True)),
        *(("phone", None, None), ("phone", False, False)),
    ):
        await hub.report(key, home=home)
        assert (await where(hub))["Lodger"] is expected, (key, home)


async def test_another_drivers_person_counts_once(household):
    hub = await household(devices=[*DEVICES, fake_device("Lodger", Kind.PERSON)])
    await hub.report("lodger", home=True, live=False)
    await light_follows(hub)
    await hub.report("lodger", home=False)
    assert await where(hub) == {"Lodger": False, "any": False}
    assert await hub.ask("presence_set", person="lodger", home=True) == "Marked Lodger as home."
    assert await hub.ask("presence_get") == "Lodger is home."
    assert hub.sdk.devices.find("Lodger").driver == "people"
    await hub.report("lodger", home=True)
    await hub.report("lodger", home=False)
    assert await where(hub) == {"Lodger": False, "any": False}
    assert switched(hub) == [False, True, False]


async def test_rules_that_undo_each_other_through_the_household_are_stopped(hub):
    await follow(hub, "Lodger")
    for home in (True, False):
        when = {"device": "Household", "property": "home", "equals": home}
        await hub.rule(when, step("Lodger", {"home": not home}))
    await hub.set("Lodger", home=True)
    for _ in range(5):
        await hub.settle()
    assert "stopped the loop" in await hub.notices()


async def test_presence_unlocks_only_by_a_rule_that_an_owner_approved(hub):
    await follow(hub, "Lodger")
    member = await hub.add_user("Member", "member")
    arrives = {"device": "Lodger", "property": "home", "equals": True}
    rule = {"when": arrives, "then": [step("Front Door", {"locked": False})]}

    async def arrive():
        for home in (False, True):
            await hub.set("Lodger", home=home)
            await hub.settle()

    await hub.rule(arrives, {"prompt": "unlock the front door"})
    await arrive()
    assert hub.sent == []
    for waiting in (await hub.api("GET", "/approvals"))["approvals"]:
        await hub.api("POST", f"/approvals/{waiting['id']}", {"approve": False})
    await hub.api("DELETE", f"/rules/{(await hub.rules())[0]['id']}")

    assert (await hub.request("POST", "/rules", rule, key=member))[0] == 202
    await arrive()
    assert (await hub.approve(key=member))[0] >= 400
    assert hub.sent == [] and await hub.rules() == []
    await hub.approve()
    await arrive()
    assert hub.sent == []  # even now, each opening waits for a person
    await hub.approve(key=member)
    assert hub.sent == [("front-door", {"locked": False})]
    [saved] = await hub.rules()
    other = rule | {"when": {"device": "Household", "property": "home", "equals": True}}
    assert (await hub.request("PUT", f"/rules/{saved['id']}", other, key=member))[0] == 202


async def test_the_last_member_to_say_so_leaves_the_house_empty(hub):
    first, second = [await hub.add_user(name, "member") for name in ("Parent", "Lodger")]
    for key in (first, second):
        await hub.chat("I'm home", key=key)
    await light_follows(hub)
    await hub.chat("I'm leaving", key=first)
    assert (await hub.chat("who is home?"))["response"] == "Lodger is home. Parent is away."
    assert switched(hub) == []
    await hub.chat("I'm leaving", key=second)
    await hub.settle()
    assert switched(hub) == [False]
