"""Gestures, rules on them, and relative steps. The sentences are model-labelled."""

import gzip
import json

import pytest

from homeagent_edge.contracts.gestures import GESTURES
from homeagent_edge.home.adapters.action_names import gestures_of, meanings
from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import DEVICES, ON, step
from tests.support import shared
from tests.support.remotes import REMOTES

MORE = [
    fake_device("Speaker", Kind.MEDIA_PLAYER, "Hall"),
    fake_device("Fan", Kind.FAN, "Hall"),
    fake_device("Thermostat", Kind.CLIMATE, "Hall"),
    fake_device("Vacuum", Kind.VACUUM, "Hall"),
    fake_device("Dishwasher", Kind.SENSOR, "Kitchen", Property("running", "boolean")),
]
UP = {"device": "Hall Dimmer", "press": "single", "button": "up"}


@pytest.fixture
async def hub(household):
    return await household(devices=[*DEVICES, *REMOTES, *MORE])


async def send(hub, key, actions):
    """A number is a pause, in seconds."""
    for action in actions.split():
        if action.replace(".", "").isdigit():
            await hub.wait(float(action))
        else:
            hub.driver.link.press(key, action)
    await hub.settle()


async def read(hub, sentence):
    answer = await hub.api("POST", "/rules/draft", {"sentence": sentence})
    return " ".join(draft["sentence"] for draft in answer["drafts"]) or answer["say"]


async def test_one_gesture_is_one_event(hub):
    events = hub.record("device_action")
    for key, actions, expected in [
        ("hall-dimmer", "up_press up_press_release " * 2, "up press, up press"),
        ("hall-dimmer", "on_press .8 on_hold .8 on_hold on_hold_release", "on hold, on release"),
        ("hall-dimmer", "off_press recall_0 2 off_press_release", "off press"),
        ("hall-dimmer", "down_press_release", "down press"),
        ("smart-button", "press on release off press release", "press, press"),
        ("smart-button", "press hold brightness_step_up .8 hold release", "hold, release"),
        ("smart-button", "on", "press"),
        ("tap-dial", "brightness_step_up dial_rotate_right_step", "right turn"),
        ("rocker", "on brightness_move_down brightness_stop", "on press, off hold, off release"),
        ("shortcut", "off brightness_move_up brightness_stop", "double, hold, release"),
        ("somrig", "1_initial_press 1_double_press 1_initial_press", "1 double, 1 press"),
        ("bed-remote", "hold_left 2 hold_left", "left hold, left hold"),
        ("mini", "single single shake hold release", "press, press, shake, hold, release"),
        ("tasmota", "PENTA HOLD CLEAR", "quintuple, hold, release"),
        ("unlisted", "on_press on_press_release " * 2, "on press, on press"),
        ("unlisted", "btn_down btn_up single_push 2_double", "press, 2 double"),
    ]:
        events.clear()
        await send(hub, key, f"{actions} 5")
        told = (f"{one.payload['button']} {one.payload['gesture']}".strip() for one in events)
        assert ", ".join(told) == expected, actions


def test_the_zigbee_catalogue():
    with gzip.open(shared("data/zigbee/definitions.jsonl.gz")) as lines:
        models = [json.loads(line) for line in lines if b'"action"' in line]
    listed = raw = 0
    for model in models:
        own = [one for one in model["exposes"] if one.get("property") == "action"]
        actions = [str(value) for one in own for value in one.get("values", ())]
        known = gestures_of(actions, model["model"])
        held = {one.button for one in known if one.gesture == "hold"}
        assert {one.button for one in known if one.gesture == "release"} <= held
        assert all(one.gesture in (*GESTURES, *actions) for one in known)
        if any(one.gesture in GESTURES for one in known):
            found = meanings(actions, model["model"])
            listed += len(actions)
            raw += sum(found[action].role == "raw" for action in actions)
    assert listed > 5000 and raw / listed < 0.35


async def test_raw_actions_run_as_they_are_sent_and_gestures_once(hub):
    presses = {"on_hold": 2, "on_press_release": 1, "any": 2, "single": 1, "hold": 1, "release": 1}
    rules = [
        await hub.rule({"device": "Hall Dimmer", "press": p}, step("Heater", ON)) for p in presses
    ]
    await hub.restart()
    await send(hub, "hall-dimmer", "on_press on_press_release on_press on_hold on_hold")
    await send(hub, "hall-dimmer", "on_hold_release")
    assert [len(await hub.runs(rule)) for rule in rules] == list(presses.values())
    await hub.api("PUT", f"/rules/{rules[0]['id']}", {"once": True})


async def test_single_keeps_to_the_main_button(hub):
    rule = await hub.rule({"device": "Round Remote", "press": "single"}, step("Heater", ON))
    await send(hub, "round-remote", "arrow_left_click toggle")
    assert len(await hub.runs(rule)) == 1


async def test_what_is_never_sent_is_refused(hub):
    for when in ({"press": "triple"}, {"press": "hold", "button": "right"}):
        body = {"when": {"device": "Bed Remote", **when}, "then": [step("Heater", ON)]}
        with pytest.raises(Exception, match=r"never sends.*a hold of left"):
            await hub.api("POST", "/rules", body)


async def test_sentences(hub):
    for said, meant in {
        "I press up on the hall dimmer": "the up button of Hall Dimmer is pressed",
        "I press on on the hall dimmer": "the on button of Hall Dimmer is pressed",
        "I hold down on the hall dimmer": "the down button of Hall Dimmer is held",
        "I hold down the bed remote": "Bed Remote is held",
        "I let go of the top button on the hall dimmer": "the up button of Hall Dimmer is released",
        "I double press the left button of the bed remote": (
            "the left button of Bed Remote is pressed twice"
        ),
        "the bed remote right button is pressed": "the right button of Bed Remote is pressed",
        "I press button one on the tap dial": "button 1 of Tap Dial is pressed",
        "I turn the dial right": "Tap Dial is turned right",
        "I press the round remote": "any button of Round Remote is pressed",
        "the vacuum is docked": "Vacuum is docked",
        "the dishwasher finishes": "Dishwasher finishes",
    }.items():
        assert (
            await read(hub, f"when {said}, turn on the heater") == f"When {meant}, turn on Heater."
        )
    for said, meant in {
        "make the hall light 10% brighter": "make Hall Light 10% brighter",
        "dim the hall light": "make Hall Light 25% dimmer",
        "turn the speaker up": "make Speaker 10% louder",
        "turn the fan down by 20%": "make Fan 20% slower",
        "open the office blind a bit": "open Office Blind 10% further",
        "make the hall light warmer": "make the white of Hall Light 800 K warmer",
        "turn the thermostat up 2 degrees": "raise the target temperature of Thermostat by 2 °C",
    }.items():
        assert (
            await read(hub, f"when I press the mini, {said}") == f"When Mini is pressed, {meant}."
        )


async def test_quick_steps_add_up_before_the_lamp_reports(hub):
    await hub.rule(UP, {"device": "Hall Light", "adjust": {"brightness": 10}})
    await hub.report("hall-light", on=True, brightness=75)
    hub.driver.silent.add("hall-light")
    await send(hub, "hall-dimmer", "up_press up_press_release " * 4)
    assert [changes["brightness"] for _, changes in hub.sent] == [85, 95, 100]
    await hub.wait(30, 3)
    await hub.report("hall-light", brightness=20)
    await send(hub, "hall-dimmer", "up_press up_press_release")
    assert hub.sent[-1] == ("hall-light", {"brightness": 30})


async def test_a_step_never_goes_the_wrong_way(hub):
    for key, name, state, size, expected in [
        ("hall-light", "brightness", {"on": True, "brightness": 5}, -10, [{"brightness": 1}]),
        ("hall-light", "brightness", {"on": False}, -10, []),
        ("hall-light", "brightness", {"on": False}, 10, [{"on": True, "brightness": 10}]),
        ("office-blind", "position", {"position": 5}, -10, [{"position": 0}]),
        ("thermostat", "target_temperature", {"target_temperature": 90}, 1, []),
    ]:
        rule = await hub.rule(UP, {"device": f"fake.{key}", "adjust": {name: size}})
        await hub.report(key, **state)
        hub.sent.clear()
        await hub.api("POST", f"/rules/{rule['id']}/run")
        assert [changes for _, changes in hub.sent] == expected


async def test_a_rule_needs_what_it_adjusts_and_no_fade(hub):
    dim = {"device": "Hall Light", "adjust": {"brightness": -10}, "set": {"transition": 2}}
    await hub.rule(UP, dim)
    (use,) = (await hub.api("GET", "/devices/fake.hall-light/dependents"))["dependents"]
    assert use["properties"] == ["brightness"]
    hub.driver.link.add(fake_device("Hall Light", Kind.SWITCH, "Hall"))
    assert (await hub.rules())[0]["problem"] == "Hall Light no longer has brightness."


async def test_a_step_waits_at_a_guard(hub):
    await hub.rule(UP, {"device": "Garage Door", "adjust": {"position": 10}})
    await hub.report("garage-door", position=0)
    await send(hub, "hall-dimmer", "up_press up_press_release " * 2)
    assert hub.sent == [] and (await hub.api("GET", "/approvals"))["approvals"]
