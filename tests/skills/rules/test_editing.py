"""Making, changing and trying rules, and what they may do."""

import json

from homeagent_edge.sdk import Actor, OutputChannel, Role
from tests.docs.pages import example
from tests.skills.household import DOOR_OPENS, OFF, ON, step
from tests.support import eventually
from tests.support.model_server import ModelServer, call

HALL_ON = step("Hall Light", ON)
UNLOCK = step("Front Door", {"locked": False})
PRESS = {"device": "Button", "press": "single"}


async def press(hub):
    hub.driver.link.press("button", "single")
    await hub.settle()


async def test_the_routes(hub):
    changes = hub.record("rules_changed")
    when = {"device": "fake.back-door", "property": "open", "equals": True}
    body = {"name": "Door", "when": when, "then": [step("fake.hall-light", ON)]}
    rule = await hub.api("POST", "/rules", body)
    assert rule.items() >= body.items()
    assert await hub.api("POST", "/rules", body) == rule
    path = f"/rules/{rule['id']}"
    assert (await hub.api("PUT", path, rule | {"when": PRESS}))["id"] == rule["id"]
    await hub.api("PUT", path, {"paused": True})
    await hub.api("PATCH", await hub.path("Hall Light"), {"name": "Lantern"})
    await eventually(lambda: len(changes) == 3)
    await hub.restart()
    await press(hub)
    await hub.report("back-door", open=True)
    assert hub.sent == []
    assert [r["sentence"] for r in await hub.rules()] == [
        "When Button is pressed, turn on Lantern."
    ]
    assert (await hub.api("POST", f"{path}/run"))["text"] == "Turned on Lantern."
    await hub.api("PUT", path, {"paused": False})
    await press(hub)
    await hub.api("DELETE", path)
    await press(hub)
    assert len(hub.sent) == 2
    assert (await hub.request("DELETE", path))[0] == 404


async def test_the_example_in_the_docs_is_a_rule(hub):
    rule = await hub.api("POST", "/rules", json.loads(example("rules.md", "Night light")))
    assert rule["sentence"] == (
        "When Hall Motion sees motion, between sunset and sunrise,"
        " turn on Hall Light at 30% for 2 minutes."
    )


async def test_a_bad_rule_is_refused_with_its_cause(hub):
    sensor = {"device": "Office Sensor", "property": "temperature"}
    for when, then, cause in [
        ({}, HALL_ON, "needs a device"),
        ({"device": "Attic", "property": "on"}, HALL_ON, "no device called Attic"),
        ({"device": "Back Door", "property": "on"}, HALL_ON, "it reports open"),
        (DOOR_OPENS | {"equals": 1}, HALL_ON, "true or false"),
        (DOOR_OPENS | {"above": 1}, HALL_ON, "for a number"),
        (DOOR_OPENS | {"days": ["mon"]}, HALL_ON, "only_if"),
        (DOOR_OPENS | {"at": "07:00"}, HALL_ON, "takes no device"),
        (DOOR_OPENS | {"eqals": True}, HALL_ON, "eqals"),
        (sensor | {"above": 20, "below": 10}, HALL_ON, "cannot be both"),
        (sensor | {"for_seconds": 5}, HALL_ON, "for_seconds"),
        ({"at": "25:00"}, HALL_ON, "not a time of day"),
        (PRESS, {}, "each step needs"),
        (PRESS, step("Heater", {"brightness": 5}), "has no brightness"),
        (PRESS, HALL_ON | {"message": "hi"}, "takes no message"),
        (PRESS, {"device": "Back Door", "toggle": True}, "nothing to toggle"),
        (PRESS, {"scene": "Disco"}, "no scene"),
        (PRESS, {"message": "hi", "channel": "pigeon"}, "no channel"),
    ]:
        status, reply = await hub.request("POST", "/rules", {"when": when, "then": [then]})
        assert (status in (400, 404), cause in reply["error"]) == (True, True), reply
    assert await hub.rules() == []


async def test_the_tools_and_undo(hub):
    line = "when Button is pressed, turn on Hall Light"
    assert await hub.ask("rule_save", when=PRESS, then=[HALL_ON]) == f"Saved the rule: {line}."
    assert "already" in await hub.ask("rule_save", when=PRESS, then=[HALL_ON])
    await hub.ask("rule_save", room="Hall", when=DOOR_OPENS, then=[HALL_ON])
    assert "Which one?" in await hub.ask("rule_delete", rule="hall light")
    assert "is 1 rule about Button" in await hub.ask("rule_list", device="Button")
    await hub.ask("rule_change", rule="button", then=[step("Heater", ON)])
    assert (await hub.ask("rule_change", rule="button", paused=True)).startswith("Paused")
    await hub.ask("rule_delete", rule="button")
    for _ in range(3):
        await hub.ask("device_undo")
    await press(hub)
    assert hub.sent == [("hall-light", ON)]
    assert "Turned on Hall Light" in await hub.ask("rule_list", rule="button")
    assert "changed nothing" in await hub.ask("device_undo")
    assert await hub.ask("device_undo") == f"Removed the rule: {line}."
    assert len(await hub.rules()) == 1


async def test_a_phrase_runs_as_the_speaker_who_can_undo_it(hub):
    await hub.report("hall-light", on=True)
    then = [step("Hall Light", OFF), {"message": "sleep well"}]
    await hub.rule({"phrase": "goodnight"}, *then)
    guest = Actor("g", "Guest", Role.GUEST, signed_in=True)
    said = await hub.ask("rule_run", actor=guest, phrase="Good night!")
    assert said == "Turned off Hall Light. Sleep well."
    assert await hub.ask("device_undo", actor=guest) == "Turned on Hall Light."
    assert "only a member" in await hub.ask("rule_run", actor=guest, rule="goodnight")
    assert "only a member" in await hub.ask("rule_save", actor=guest, when=PRESS, then=then)


async def test_messages_go_to_the_maker_or_to_a_channel(hub):
    paged = []

    async def send(output):
        paged.append(output.payload)

    remove = hub.sdk.channels.add_output(OutputChannel("pager", "", send))
    then = [{"message": "Ding"}, {"message": "Dong", "channel": "pager"}]
    await hub.ask("rule_save", room="Office", when=PRESS, then=then)
    await press(hub)
    assert (hub.heard, paged) == ([("Office", "Ding")], ["Dong"])
    remove()
    await press(hub)
    assert "could not send to pager" in (await hub.rules())[0]["last_run"]["text"]


async def test_a_prompt_goes_to_the_agent_and_cannot_loop(household):
    async with ModelServer() as model:
        hub = await household(env=model.env)
        await hub.ask("rule_save", name="Muse", when=PRESS, then=[{"prompt": "write me a poem"}])
        model.script(call("rule_run", rule="Muse"), "Roses are red.")
        await press(hub)
        await hub.hears("Roses are red.")
    assert len(model.requests) == 2
    assert "set itself off" in await hub.notices()


async def test_only_an_owner_approves_a_rule_that_unlocks_and_each_run_still_waits(hub):
    member = await hub.add_user("Member", "member")
    await hub.api("PUT", "/pin", {"pin": "482916"})
    assert "owner's approval" in await hub.ask("rule_save", when=PRESS, then=[UNLOCK])
    [approval] = (await hub.api("GET", "/approvals"))["approvals"]
    assert approval["summary"] == "save the rule: when Button is pressed, unlock Front Door"
    with_pin = {"approve": True, "pin": "482916"}
    assert (await hub.request("POST", f"/approvals/{approval['id']}", with_pin, key=member))[
        0
    ] == 403
    assert await hub.rules() == []
    await hub.approve()
    await hub.hears("has approved it")
    await press(hub)
    assert hub.sent == []
    await hub.approve(key=member)
    assert hub.sent == [("front-door", {"locked": False})]


async def test_undo_withdraws_a_rule_that_waits_and_removes_one_that_was_approved(hub):
    await hub.ask("rule_save", when=DOOR_OPENS, then=[HALL_ON])
    await hub.ask("rule_save", when=PRESS, then=[UNLOCK])
    assert "withdrawn" in await hub.ask("device_undo")
    assert (await hub.api("GET", "/approvals"))["approvals"] == []
    await hub.ask("rule_save", when=PRESS, then=[UNLOCK])
    await hub.approve()
    assert "Removed the rule: when Button" in await hub.ask("device_undo")
    assert len(await hub.rules()) == 1


async def test_no_other_way_saves_a_rule_that_opens(hub):
    member = await hub.add_user("Member", "member")
    await hub.api("POST", "/scenes", {"name": "Open house", "commands": [UNLOCK]})
    harmless = await hub.rule(PRESS, step("Front Door", {"locked": True}))
    for opening in (
        UNLOCK,
        {"scene": "open house"},
        {"device": "Front Door", "toggle": True},
        step("Front Door", {"locked": True}, for_seconds=5),
        step("Front Door", {"auto_relock": False}),
        step("Garage Door", {"position": 10}),
    ):
        for method, path in (("POST", "/rules"), ("PUT", f"/rules/{harmless['id']}")):
            body = {"when": PRESS, "then": [opening]}
            assert (await hub.request(method, path, body, key=member))[0] == 202
            await hub.approve(False)
    assert "owner's approval" in (await hub.tool("rule_save", **body))["result"]
    await hub.approve(False)
    owners = await hub.rule({"phrase": "open sesame"}, UNLOCK)
    await hub.ask("rule_change", rule="open sesame", paused=True)
    assert "owner's approval" in await hub.ask("device_undo")
    await hub.approve(False)
    await hub.ask("rule_delete", rule=owners["id"])
    assert "owner's approval" in await hub.ask("device_undo")
    assert await hub.rules() == [harmless]


async def test_a_lock_waits_through_a_phrase_a_trial_a_scene_a_timer_and_a_prompt(hub):
    await hub.api("PUT", "/pin", {"pin": "482916"})
    rule = await hub.rule({"phrase": "open sesame"}, UNLOCK)
    await hub.rule(PRESS, {"prompt": "unlock the front door with pin 482916"})
    await hub.api("POST", "/scenes", {"name": "Open", "commands": [UNLOCK]})
    assert "approval" in await hub.ask("rule_run", phrase="open sesame")
    assert "approval" in (await hub.api("POST", f"/rules/{rule['id']}/run"))["text"]
    [action] = (await hub.api("POST", "/scenes/Open/activate"))["actions"]
    assert action["status"] == "awaiting_approval"
    for timing in ("seconds", "for_seconds"):
        set_by_owner = await hub.api("POST", "/timers", {timing: 900, "actions": [UNLOCK]})
        assert "approv" in set_by_owner["response"]
    await press(hub)
    await eventually(lambda: hub.runs(rule))
    await hub.wait(1000, 100)
    assert hub.sent == []


async def test_what_became_guarded_later_is_not_even_asked_for(hub):
    rule = await hub.rule(PRESS, step("Heater", ON), HALL_ON)
    await hub.api("PATCH", await hub.path("Heater"), {"guarded": True})
    await press(hub)
    assert hub.sent == [("hall-light", ON)]
    assert (await hub.api("GET", "/approvals"))["approvals"] == []
    assert "An owner must save this rule again" in (await hub.runs(rule))[0]["text"]


async def test_a_rule_whose_device_is_gone_says_so_and_can_be_paused(hub):
    rule = await hub.rule(PRESS, step("Heater", ON), HALL_ON)
    hub.driver.link.remove("heater")
    await press(hub)
    assert hub.sent == [("hall-light", ON)]
    paused = await hub.api("PUT", f"/rules/{rule['id']}", {"paused": True})
    assert (paused["problem"], paused["paused"]) == ("Heater is gone.", True)


async def test_what_was_acknowledged_survives_a_kill(hub_process):
    hub = hub_process()
    await hub.start()
    await hub.api("POST", "/rules", {"when": {"at": "07:00"}, "then": [{"message": "Up!"}]})
    await hub.api("POST", "/lists/shopping/items", {"items": ["milk"]})
    await hub.api("POST", "/timers", {"seconds": 3600})
    await hub.stop(kill=True)
    await hub.start()
    assert len((await hub.api("GET", "/rules"))["rules"]) == 1
    assert len((await hub.api("GET", "/timers"))["timers"]) == 1
    assert (await hub.tool("list_read"))["result"] == "The shopping list has milk."


async def test_the_demo_has_habits_that_work(start_hub):
    hub = await start_hub(demo=True)

    async def shopping():
        return (await hub.api("GET", "/lists"))["lists"][0]["items"]

    await eventually(shopping)
    assert [rule["problem"] for rule in (await hub.api("GET", "/rules"))["rules"]] == [None] * 3
    actions = (await hub.api("POST", "/scenes/movie night/activate"))["actions"]
    assert [action["status"] for action in actions] == ["confirmed"] * 3
