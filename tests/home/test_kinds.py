"""What a kind's declaration means for commands, guards, scenes and fades."""

import asyncio

import pytest

from homeagent_edge.sdk import DeviceKind, HubError, Kind, Property, Verb
from homeagent_edge.sdk.testing import FakeClock, fake_device
from tests.support import eventually

RELAY = Property("on", "boolean", True)
FADES = Property("transition", "number", True, False, True, "s", 0, 600)


async def test_an_alarm_panel_lifts_no_protection_without_approval(start_hub):
    hub = await start_hub(devices=[fake_device("Panel", Kind.ALARM_PANEL)])

    async def status(sentence, **now):
        hub.driver.link.report("panel", {"triggered": False} | now)
        return (await hub.chat(sentence))["actions"][0]["status"]

    assert await status("arm the alarm", armed="disarmed") == "confirmed"
    assert await status("arm the alarm", armed="home") == "confirmed"
    assert await status("disarm the alarm", armed="away") == "awaiting_approval"
    assert await status("arm the alarm for home", armed="away") == "awaiting_approval"
    assert await status("arm the alarm for home", armed=None) == "awaiting_approval"
    assert await status("arm the alarm", armed="away", triggered=True) == "awaiting_approval"


async def test_a_vacuum_that_is_already_docked_confirms_being_sent_home(start_hub):
    hub = await start_hub(devices=[fake_device("Robot", Kind.VACUUM)])
    hub.driver.silent.add("robot")
    sending = asyncio.create_task(hub.set("Robot", activity="returning"))
    await eventually(lambda: hub.driver.sent)
    hub.driver.link.report("robot", {"activity": "docked"})
    assert (await sending)["status"] == "confirmed"


async def test_a_vacuum_that_is_slow_to_start_is_said_to_be_starting(start_hub):
    hub = await start_hub(devices=[fake_device("Robot", Kind.VACUUM)])
    hub.driver.silent.add("robot")
    assert (await hub.chat("start the vacuum"))["response"].startswith("I am starting Robot. It")


async def test_a_new_title_confirms_a_skipped_track(start_hub):
    hub = await start_hub(devices=[fake_device("Radio", Kind.MEDIA_PLAYER)])
    hub.driver.silent.add("radio")
    hub.driver.link.report("radio", {"title": "One"})
    sending = asyncio.create_task(hub.set("Radio", next=True))
    await eventually(lambda: hub.driver.sent)
    hub.driver.link.report("radio", {"title": "One", "volume": 5})
    await hub.settle()
    assert not sending.done()
    hub.driver.link.report("radio", {"title": "Two"})
    assert (await sending)["status"] == "confirmed"


async def test_a_relay_that_is_a_valve_opens_and_still_takes_on(start_hub):
    hub = await start_hub(
        devices=[fake_device("Tap", Kind.SWITCH, None, RELAY, device_class="valve")]
    )
    assert (await hub.device("Tap"))["kind"] == "valve"
    assert (await hub.set("Tap", open=True))["status"] == "confirmed"
    assert (await hub.set("Tap", on=False))["status"] == "confirmed"
    assert hub.driver.sent == [("tap", {"on": True}), ("tap", {"on": False})]
    assert (await hub.device("Tap"))["state"]["open"] is False


async def test_the_models_tool_takes_what_the_homes_kinds_do(start_hub):
    hub = await start_hub(devices=[fake_device("Plug", Kind.SWITCH)])

    async def taken():
        tools = (await hub.api("GET", "/tools"))["tools"]
        return next(t for t in tools if t["name"] == "device_set")["parameters"]["properties"]

    assert (await taken()).keys() == {"device", "on"}
    hub.driver.link.add(fake_device("Robot", Kind.VACUUM))
    await hub.settle()
    assert "returning" in (await taken())["activity"]["description"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "light"}, "already a kind called light"),
        ({"off": {"speed": 0}}, "speed, which is no settable property"),
        ({"level": "on"}, "must be a number"),
        ({"verbs": (Verb(("wind",), {"on": True}),)}, "needs one {}"),
        ({"verbs": (Verb(("wind {}", "{} up"), {"on": True}),)}, "must start with a word"),
        ({"states": {"wound": {}}}, "must give one property"),
    ],
)
async def test_a_bad_declaration_is_refused_with_its_cause(start_hub, fields, cause):
    hub = await start_hub()
    with pytest.raises(HubError) as refusal:
        hub.sdk.devices.declare_kind(DeviceKind(**{"name": "toy", "properties": (RELAY,)} | fields))
    assert cause in str(refusal.value)


async def lamp(start_hub, *more, **now):
    usual = fake_device("Lamp", Kind.LIGHT).properties
    hub = await start_hub(
        devices=[fake_device("Lamp", Kind.LIGHT, None, *usual, *more)], clock=FakeClock()
    )
    hub.driver.link.report("lamp", now)
    return hub


def levels(hub):
    return [changes.get("brightness") for _, changes in hub.driver.sent]


async def test_a_lamp_that_can_fade_is_told_once(start_hub):
    hub = await lamp(start_hub, FADES, on=True, brightness=20)
    assert (await hub.set("Lamp", brightness=80, transition=20))["status"] == "confirmed"
    assert hub.driver.sent == [("lamp", {"brightness": 80, "transition": 20})]


async def test_the_hub_fades_any_other_in_steps(start_hub):
    hub = await lamp(start_hub, on=False, brightness=20)
    action = await hub.set("Lamp", on=True, brightness=81, transition=4)
    assert (action["status"], action["started"]) == ("unconfirmed", True)
    await hub.wait(5, stride=1)
    assert levels(hub) == [1, 21, 41, 61, 81]
    entries = (await hub.api("GET", "/audit"))["entries"]
    assert [(e["summary"], e["status"]) for e in entries if e.get("device")] == [
        ("turn on Lamp at 81% over 4 seconds", "confirmed")
    ]


async def test_a_lamp_that_was_faded_out_comes_on_at_its_old_level(start_hub):
    hub = await lamp(start_hub, on=True, brightness=61)
    await hub.set("Lamp", on=False, transition=3)
    await hub.wait(4, stride=1)
    await hub.set("Lamp", on=True)
    assert levels(hub) == [61, 41, 21, None, 61]


@pytest.mark.parametrize(
    ("seconds", "by_hand", "level"), [(2, None, 61), (4, None, 61), (4, 90, None)]
)
async def test_the_old_level_outlasts_another_off_but_not_a_new_level(
    start_hub, seconds, by_hand, level
):
    hub = await lamp(start_hub, on=True, brightness=61)
    await hub.set("Lamp", on=False, transition=3)
    await hub.wait(seconds, stride=1)
    if by_hand:
        hub.driver.link.report("lamp", {"on": True, "brightness": by_hand})
    await hub.set("Lamp", on=False)
    await hub.set("Lamp", on=True)
    assert levels(hub)[-1] == level


@pytest.mark.parametrize("meanwhile", ["nothing", "restart", "second fade", "the end"])
async def test_a_rule_that_lights_a_fading_lamp_gives_it_its_old_level(start_hub, meanwhile):
    hub = await lamp(start_hub, on=True, brightness=61)
    for phrase, changes in {"bye": {"on": False, "transition": 6}, "hi": {"on": True}}.items():
        steps = [{"device": "Lamp", "set": changes}]
        await hub.api("POST", "/rules", {"when": {"phrase": f"{phrase} lamp"}, "then": steps})
    await hub.chat("bye lamp")
    await hub.wait(3 if meanwhile in ("nothing", "second fade") else 7, stride=1)
    if meanwhile == "second fade":
        await hub.chat("bye lamp")
        await hub.wait(2, stride=1)
    elif meanwhile == "restart":
        await hub.restart()
        hub.driver.link.report("lamp", {"on": False, "brightness": 11}, live=False)
    await hub.chat("hi lamp")
    assert hub.driver.sent[-1] == ("lamp", {"on": True, "brightness": 61})


@pytest.mark.parametrize("by_hand", [{"on": False}, {"brightness": 100}, None])
async def test_a_fade_gives_way_to_a_person(start_hub, by_hand):
    hub = await lamp(start_hub, on=True, brightness=10)
    await hub.set("Lamp", brightness=70, transition=30)
    await hub.wait(3, stride=1)
    if by_hand:
        hub.driver.link.report("lamp", by_hand)
    else:
        await hub.set("Lamp", on=False)
    sent = len(hub.driver.sent)
    await hub.wait(35, stride=1)
    assert len(hub.driver.sent) == sent


@pytest.mark.parametrize("end", [{"on": False}, {"brightness": 90}])
async def test_a_fade_that_a_restart_cuts_is_finished_or_reported(start_hub, end):
    hub = await lamp(start_hub, on=True, brightness=50)
    await hub.set("Lamp", **end, transition=10)
    await hub.restart()
    hub.driver.sent.clear()
    await hub.wait(45, stride=1)
    notices = str((await hub.api("GET", "/status"))["notices"])
    if "on" in end:
        assert hub.driver.sent == [("lamp", end)]
    else:
        assert not hub.driver.sent
        assert "did not set Lamp to 90%" in notices
