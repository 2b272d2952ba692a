import asyncio

import pytest

from homeagent_edge.sdk import Kind, UnavailableError
from homeagent_edge.sdk.testing import fake_device
from tests.support import eventually
from tests.support.homes import SMALL_HOME, sent


@pytest.fixture
async def hub(start_hub):
    return await start_hub(devices=SMALL_HOME)


async def unanswered(hub, request, meanwhile=None):
    """Send to devices that stay silent, and let the wait for them run out."""
    hub.driver.silent = {device.key for device in SMALL_HOME}
    count = len(hub.driver.sent)
    task = asyncio.create_task(request)
    await sent(hub, count + 1)
    if meanwhile:
        meanwhile()
    await asyncio.sleep(0)
    hub.clock.advance(3)
    return await task


async def trail(hub, key):
    return (await hub.api("GET", f"/audit?device=fake.{key}"))["entries"]


async def test_replies_follow_the_households_units(start_hub):
    hub = await start_hub(devices=[fake_device("Thermostat", Kind.CLIMATE, "Hall")])
    assert "21 °C" in (await hub.chat("set the thermostat to 21 degrees"))["response"]
    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    assert "68 °F" in (await hub.chat("set the thermostat to 68 degrees"))["response"]
    assert hub.driver.sent[-1] == ("thermostat", {"target_temperature": 20})
    why = await hub.api("GET", "/devices/fake.thermostat/why")
    assert why["text"].startswith("You set Thermostat to 68 °F")


async def test_a_command_is_confirmed_by_the_devices_report(hub):
    action = await hub.set("Kitchen Light", on=True, brightness=40)
    assert (action["device"], action["status"]) == ("fake.kitchen-light", "confirmed")
    assert hub.driver.sent == [("kitchen-light", {"on": True, "brightness": 40})]


@pytest.mark.parametrize(
    ("report", "live"),
    [
        ({}, True),
        ({"on": True}, True),
        ({"on": True, "brightness": 41}, True),
        ({"on": True, "brightness": 40}, False),
    ],
    ids=["known before", "in part", "another value", "retained"],
)
async def test_nothing_less_confirms_it(hub, report, live):
    link = hub.driver.link
    link.report("kitchen-light", {"on": True, "brightness": 40})
    request = hub.set("Kitchen Light", on=True, brightness=40)
    action = await unanswered(hub, request, lambda: link.report("kitchen-light", report, live=live))
    assert action["status"] == "unconfirmed"
    assert len(hub.driver.sent) == 1


async def test_partial_reports_add_up(hub):
    def answer():
        hub.driver.link.report("kitchen-light", {"on": True})
        hub.driver.link.report("kitchen-light", {"brightness": 40})

    action = await unanswered(hub, hub.set("Kitchen Light", on=True, brightness=40), answer)
    assert action["status"] == "confirmed"


async def test_a_silent_device_is_never_said_to_be_done_but_a_late_report_is_recorded(hub):
    reply = await unanswered(hub, hub.chat("turn on the heater"))
    assert reply["response"] == (
        "I tried to turn on Heater, but it has not answered, so I cannot confirm it."
    )
    hub.driver.link.report("heater", {"on": True})

    async def confirmed():
        return [entry["status"] for entry in await trail(hub, "heater")] == ["confirmed"]

    await eventually(confirmed)


@pytest.mark.parametrize("arrives", [True, False])
async def test_a_slow_device_is_started_and_then_followed_up(hub, arrives):
    outputs = hub.record("agent_output")
    reply = await unanswered(hub, hub.chat("open the office blind"))
    assert reply["response"].startswith("I have started to open Office Blind.")
    assert (reply["actions"][0]["status"], reply["actions"][0]["started"]) == ("unconfirmed", True)
    hub.clock.advance(30)
    hub.driver.link.report("office-blind", {"open": True} if arrives else {})
    await asyncio.sleep(0)
    hub.clock.advance(0 if arrives else 100)
    await eventually(lambda: len(outputs) == 2)
    news = outputs[1].payload
    assert (news["turn"], news["follow_up"]) == (reply["turn"], True)
    assert news["content"].startswith("Opened Office Blind." if arrives else "I tried to open")


async def test_failures_name_their_cause(hub):
    link = hub.driver.link
    action = await unanswered(
        hub, hub.set("Heater", on=True), lambda: link.fail("heater", "no route")
    )
    assert (action["status"], action["detail"]) == ("failed", "no route")

    async def refuse(key, changes):
        raise UnavailableError("the port is closed")

    hub.driver.send = refuse
    assert (await hub.chat("turn on the heater"))["response"] == (
        "I could not turn on Heater: the port is closed."
    )
    link.set_offline("the broker is down")
    assert (await hub.set("Heater", on=True))["detail"] == "the broker is down"


async def test_commands_are_checked_before_they_are_sent(hub):
    for name, changes, cause in [
        ("Kitchen Light", {"brightness": 255}, "from 0 to 100 %"),
        ("Kitchen Light", {"brightness": True}, "must be a number"),
        ("Kitchen Light", {"on": "yes"}, "true or false"),
        ("Kitchen Light", {"on": True, "brightness": 0}, "means off"),
        ("Kitchen Light", {"color": "red"}, "#ff8800"),
        ("Kitchen Light", {}, "nothing to set"),
        ("Front Door", {"on": False}, "has no on to set; it takes locked"),
        ("Office Blind", {"open": False, "position": 50}, "contradict"),
        ("Office Sensor", {"temperature": 5}, "only reports"),
    ]:
        status, reply = await hub.request("POST", f"{await hub.path(name)}/set", changes)
        assert (status, cause in reply["error"]) == (400, True), reply
    assert hub.driver.sent == []
    assert (await hub.set("Kitchen Light", brightness=0))["set"] == {"on": False}
    assert (await hub.set("Kitchen Light", color_temp=9000))["set"] == {"color_temp": 6500}
    assert (await hub.set("Office Blind", stop=True))["detail"] == "it does not report that"


async def test_each_change_is_linked_to_its_cause(hub):
    key = await hub.add_user("guest", "guest")
    hub.driver.link.report("heater", {"on": False})
    reply = await hub.chat("turn on the heater", key=key)
    hub.driver.link.report("heater", {"on": False})
    outside, action = await trail(hub, "heater")
    assert (outside["kind"], outside["cause"], outside["summary"]) == (
        "outside",
        None,
        "turn off Heater",
    )
    cause = {"name": "guest", "channel": "webui", "via": "local", "turn": reply["turn"]}
    assert cause.items() <= action["cause"].items()
    assert action["id"] == reply["actions"][0]["id"]
    assert (await hub.api("GET", f"/turns/{reply['turn']}", key=key))[
        "text"
    ] == "turn on the heater"


async def test_undo_restores_the_earlier_state_turn_by_turn(hub):
    hub.driver.link.report("kitchen-light", {"on": False, "brightness": 70})
    await hub.chat("set the kitchen light to 20%")
    hub.driver.link.report("kitchen-light", {"on": True})
    await hub.chat("set the kitchen light to 90%")
    assert (await hub.chat("undo", conversation="other"))["actions"] == []
    assert (await hub.chat("undo"))["actions"][0]["set"]["brightness"] == 20
    assert (await hub.chat("undo"))["actions"][0]["set"] == {"on": False}
    assert (await hub.chat("undo"))["response"] == "There is nothing recent to undo."


async def test_undo_leaves_alone_what_the_command_did_not_change(start_hub):
    lamps = [fake_device(name, Kind.LIGHT, "Den") for name in ("Desk Lamp", "Floor Lamp")]
    hub = await start_hub(devices=[*lamps, fake_device("Blind", Kind.COVER, "Den")])
    hub.driver.link.report("desk-lamp", {"on": False})
    hub.driver.link.report("floor-lamp", {"on": True})
    hub.driver.link.report("blind", {"open": True, "position": 100})
    for idle in ("turn off the desk lamp", "open the blind"):
        [action] = (await hub.chat(idle))["actions"]
        reply = await hub.chat("undo")
        assert reply["response"] == "That changed nothing, so there is nothing to undo."
        status, reply = await hub.request("POST", f"/actions/{action['id']}/undo")
        assert (status, "changed nothing" in reply["error"]) == (409, True)
    assert len(hub.driver.sent) == 2

    await hub.chat("turn off all the lights")
    hub.driver.link.report("desk-lamp", {"on": True})  # by hand, and none of undo's business
    assert (await hub.chat("undo"))["response"] == "Turned on Floor Lamp."
    assert hub.driver.sent[4:] == [("floor-lamp", {"on": True})]


async def test_an_action_can_be_undone_by_its_id_where_the_state_before_is_known(hub):
    first = await hub.set("Heater", on=False)
    second = await hub.set("Heater", on=True)
    await hub.restart()
    assert (await hub.api("POST", f"/actions/{second['id']}/undo"))["set"] == {"on": False}
    status, reply = await hub.request("POST", f"/actions/{first['id']}/undo")
    assert (status, "earlier state is not known" in reply["error"]) == (409, True)
