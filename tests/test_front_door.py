"""Locks, people and the PIN, where several parts of the hub meet."""

import apsw
import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.skills import conftest
from tests.skills.household import DEVICES, DOOR_OPENS, OFF, ON, step
from tests.support import eventually
from tests.support.homes import LOCKED
from tests.support.model_server import ModelServer

household, hub = conftest.household, conftest.hub

PIN = "482916"
UNLOCK, LOCK = ("front-door", {"locked": False}), ("front-door", {"locked": True})


async def user_path(hub, name):
    users = (await hub.api("GET", "/users"))["users"]
    return f"/users/{next(user['id'] for user in users if user['name'] == name)}"


@pytest.mark.parametrize("ending", ["ignored", "declined", "undone", "restart"])
async def test_a_request_that_nobody_approves_leaves_the_relock_as_it_was(hub, ending):
    guest = await hub.add_user("guest", "guest")
    await hub.report("front-door", locked=True)
    await hub.chat("unlock the front door for 10 minutes")
    await hub.approve()
    await hub.wait(60)
    await hub.chat("unlock the front door for 5 hours", key=guest)
    if ending == "declined":
        await hub.approve(False)
    elif ending == "undone":
        await hub.chat("undo", key=guest)
    elif ending == "restart":
        await hub.restart()
    await hub.wait(530, 53)
    assert hub.sent == [UNLOCK]
    await hub.wait(11)
    assert hub.sent == [UNLOCK, LOCK]


@pytest.mark.parametrize("restart", [False, True])
async def test_the_end_of_what_was_never_approved_moves_nothing(hub, restart):
    await hub.report("garage-door", open=False, position=0)
    await hub.chat("open the garage door for 2 minutes")
    if restart:
        await hub.restart()
    await hub.report("garage-door", open=True, position=100)
    await hub.wait(150, 30)
    assert hub.sent == []


async def test_the_relock_is_on_the_disk_before_the_door_unlocks(hub):
    stored, send = [], hub.driver.send

    async def watched(key, changes):
        db = apsw.Connection(str(hub.data_dir / "hub.db"), flags=apsw.SQLITE_OPEN_READONLY)
        stored.append(db.execute("SELECT count(*) FROM jobs WHERE job LIKE '%locked%'").get)
        db.close()
        await send(key, changes)

    hub.driver.send = watched
    await hub.chat("unlock the front door for 10 minutes")
    await hub.approve()
    assert stored == [1]


async def test_undoing_more_time_brings_back_the_first_ending(hub):
    await hub.report("heater", on=False)
    await hub.chat("turn on the heater for 10 minutes")
    await hub.wait(60)
    await hub.chat("turn on the heater for 2 hours")
    assert (await hub.chat("undo"))["response"] == "The earlier timer holds again."
    await hub.wait(530)
    assert ("heater", OFF) not in hub.sent
    await hub.wait(11)
    assert hub.sent[-1] == ("heater", OFF)


@pytest.mark.parametrize("declined_first", [False, True])
async def test_undoing_an_early_lock_brings_back_the_relock(hub, declined_first):
    await hub.report("front-door", locked=True)
    await hub.chat("unlock the front door for 10 minutes")
    await hub.approve()
    await hub.wait(60)
    (locking,) = (await hub.chat("lock the front door"))["actions"]
    await hub.chat("undo")
    if declined_first:
        await hub.approve(False)
        assert (await hub.api("GET", "/timers"))["timers"] == []
        await hub.api("POST", f"/actions/{locking['id']}/undo")
    if (await hub.api("GET", "/approvals"))["approvals"]:
        await hub.approve()
    await hub.wait(530, 53)
    assert hub.sent == [UNLOCK, LOCK, UNLOCK]
    await hub.wait(11)
    assert hub.sent == [UNLOCK, LOCK, UNLOCK, LOCK]


async def test_only_the_undo_of_what_cut_it_short_brings_back_an_ending(hub):
    await hub.report("heater", on=False)
    for text in (
        "on the heater for 10 minutes",
        "off the heater",
        "on the heater",
        "off the heater",
    ):
        await hub.chat(f"turn {text}")
    for endings in (0, 0, 1):
        await hub.chat("undo")
        await hub.wait(1)
        assert len((await hub.api("GET", "/timers"))["timers"]) == endings
    await hub.wait(600, 60)
    assert hub.sent[-2:] == [("heater", ON), ("heater", OFF)]


async def test_an_undo_that_only_drops_an_ending_says_so(hub):
    await hub.report("heater", on=True)
    await hub.chat("turn on the heater for 10 minutes")
    assert "No device had to change" in (await hub.chat("undo"))["response"]
    assert (await hub.api("GET", "/timers"))["timers"] == []


@pytest.mark.parametrize("told", ["remember the key is in the shed", "forget the ladder"])
async def test_undo_after_a_change_to_memory_moves_no_device(hub, told):
    await hub.report("heater", on=True)
    await hub.chat("turn off the heater")
    await hub.chat(told)
    assert "does not reach my memory" in (await hub.chat("undo"))["response"]
    assert hub.sent == [("heater", OFF)]
    await hub.chat("undo")
    assert hub.sent == [("heater", OFF), ("heater", ON)]


async def test_someone_who_is_removed_sets_nothing_off_but_what_shuts(hub):
    key = await hub.add_user("lodger", "member")
    for actions in (
        [step("Heater", ON)],
        [step("Front Door", {"locked": False})],
        [step("Kitchen Light", OFF)],
    ):
        await hub.api("POST", "/timers", {"seconds": 100, "actions": actions}, key=key)
    await hub.chat("remind me in 2 hours to hide the zebra", key=key)
    await hub.chat("turn on the hall light for 2 minutes", key=key)
    await hub.chat("open the garage door", key=key)
    await hub.api("DELETE", await user_path(hub, "lodger"))
    assert (await hub.api("GET", "/approvals"))["approvals"] == []
    await hub.wait(130, 10)
    assert hub.sent == [("hall-light", ON), ("kitchen-light", OFF), ("hall-light", OFF)]
    assert (await hub.api("GET", "/approvals"))["approvals"] == []
    await hub.stop()
    assert b"zebra" not in (hub.data_dir / "hub.db").read_bytes()


@pytest.mark.parametrize("removed", [False, True])
async def test_a_rules_prompt_has_the_rights_that_its_maker_has_now(household, removed):
    async with ModelServer() as model:
        hub = await household(env=model.env)
        key = await hub.add_user("lodger", "member")
        await hub.chat("remember that the spare key is under the zebra")
        made = {"when": DOOR_OPENS, "then": [{"prompt": "where is the spare key"}]}
        rule = await hub.api("POST", "/rules", made, key=key)
        path = await user_path(hub, "lodger")
        await (hub.api("DELETE", path) if removed else hub.api("PATCH", path, {"role": "guest"}))
        told = hub.record("agent_output")
        model.script("I do not know.")
        await hub.report("back-door", open=False)
        await hub.report("back-door", open=True)
        [run] = await eventually(lambda: hub.runs(rule))
        assert ("has been removed" in run.get("note", "")) == removed
        assert bool(told) != removed
        assert "zebra" not in f"{told}{model.requests}"


@pytest.mark.parametrize(
    "words",
    [
        [f"unlock the shed {PIN}"],
        [f"unlock the shed with {PIN}"],
        [f"please unlock the shed, {PIN}, thanks"],
        [f"unlock the shed ({PIN})"],
        [f"{PIN} unlock the shed"],
        ["unlock the shed", f"yes {PIN}"],
        ["unlock the shed", f"{PIN} please"],
        [f"unlock room 1204 {PIN}"],
        ["unlock room 1204", PIN],
        [f"unlock the shed,{PIN}"],
        [f"unlock the shed with pin {PIN} for 5 minutes"],
        [f"my pin is {PIN}, unlock the shed"],
        [f"unlock the shed, my pin's {PIN}"],
        ["unlock the shed", f"it\u2019s {PIN}"],
        ["unlock the shed", f"here it is: {PIN}#"],
        ["unlock the shed", "111111", f"oops, I meant {PIN}"],
        ["unlock the shed", "four eight two nine one six"],
    ],
)
async def test_a_pin_with_no_cue_word_is_used_and_never_stored(household, words):
    locks = [fake_device(name, Kind.LOCK, "Garden", LOCKED) for name in ("Shed", "Room 1204")]
    hub = await household(devices=[*DEVICES, *locks])
    await hub.api("PUT", "/pin", {"pin": PIN})
    guest = await hub.add_user("guest", "guest")
    for text in words:
        await hub.chat(text, key=guest)
    assert hub.sent == [("shed" if "shed" in words[0] else "room-1204", {"locked": False})]
    await hub.chat(f"let me in {PIN}", key=guest)
    await hub.chat(f"it is cold out here, open the door {PIN}", key=guest)
    await hub.chat(f"open the garage {PIN} and turn on the heater", key=guest)
    await hub.stop()
    assert PIN.encode() not in (hub.data_dir / "hub.db").read_bytes()


async def test_a_pin_in_an_unclear_sentence_is_hidden_and_not_used(hub):
    await hub.api("PUT", "/pin", {"pin": PIN})
    await hub.chat("unlock the front door")
    for text in (
        f"I told you {PIN} already",
        f"unlok the front door {PIN}",
        f"front door unlock {PIN}",
        f"I'm home, unlock the front door lock {PIN} now",
    ):
        assert "seemed to hold a PIN" in (await hub.chat(text))["response"]
    assert hub.sent == []
    await hub.stop()
    assert PIN.encode() not in (hub.data_dir / "hub.db").read_bytes()


async def test_a_reminder_or_a_fact_keeps_the_code_that_ends_it(hub):
    await hub.api("PUT", "/pin", {"pin": PIN})
    for text in ("remind me in an hour to use code 5521", "remember the voucher has code 5521"):
        assert "code 5521" in (await hub.chat(text))["response"]
    assert "do not keep" in (await hub.chat(f"remember the door has pin {PIN}"))["response"]


async def test_times_and_amounts_are_not_taken_for_a_pin(hub):
    await hub.api("PUT", "/pin", {"pin": PIN})
    said = [
        "unlock the front door for 1200 seconds",
        "unlock the front door at 1830",
        "open the garage door on 2026-06-12",
        "open the garage door and set the hall light to 2700",
        "remind me in an hour to unlock locker 1234",
        "remind me in an hour to count one two three four",
        "was the front door opened 2026-06-12",
        "add gate paint RAL 7016 to groceries",
        "open the garage door when the power goes above 1500",
    ]
    for text in said:
        await hub.chat(text)
    assert [turn["text"] for turn in (await hub.api("GET", "/turns"))["turns"]] == said[::-1]


async def test_whoever_may_approve_is_not_sent_to_find_someone_who_may(hub):
    guest = await hub.add_user("guest", "guest")
    await hub.report("front-door", locked=True)

    async def yes(**who):
        await hub.chat("unlock the front door", **who)
        return (await hub.chat("yes", **who))["response"]

    assert await yes() == "Words alone cannot approve that: choose Approve on the request."
    assert "signed in" in await yes(key=guest)
    told = hub.record("agent_output")
    await hub.chat("open the garage door in 1 minute")
    await hub.wait(61)
    assert told[-1].payload["content"] == "I need your approval to open Garage Door."
    assert hub.sent == []


@pytest.mark.parametrize(
    ("answer", "shown"), [(True, "scheduled"), (False, "failed"), (None, "failed")]
)
async def test_a_relock_is_shown_as_scheduled_only_while_its_unlock_may_happen(hub, answer, shown):
    await hub.report("front-door", locked=True)
    _, relock = (await hub.chat("unlock the front door for 1 hour"))["actions"]
    await (hub.wait(900, 60) if answer is None else hub.approve(answer))
    entries = (await hub.api("GET", "/audit"))["entries"]
    assert [entry["status"] for entry in entries if entry["id"] == relock["id"]] == [shown]
    assert len((await hub.api("GET", "/timers"))["timers"]) == (shown == "scheduled")
