"""What the hub makes of what the bridge publishes."""

import asyncio
import json

import pytest

from tests.support import eventually
from tests.support.bridge import (
    BUTTON,
    CLIMATE,
    CONTACT,
    LIGHT,
    LOCK,
    MOTION,
    PLUG,
    THERMOSTAT,
    TWO_GANG,
)

SLEEPY = {"type": "EndDevice", "power_source": "Battery"}


async def test_each_function_is_an_entry_in_household_terms(bridge, connect):
    wall = bridge.add("Wall", TWO_GANG, state_left="ON", state_right="OFF", power_right=3)
    bridge.add("Back Door", CONTACT, contact=True, battery=None)
    bridge.add("Kitchen Window", CONTACT, contact=False)
    bridge.add("Radiator", THERMOSTAT, window_detection="ON", local_temperature=19.5)
    bridge.add("Plug", PLUG, child_lock="LOCK")
    home = await connect()
    listed = {d.name: (d.kind, d.device_class) for d in home.hub.sdk.devices.all()}
    assert listed == {
        "Wall left": ("switch", ""),
        "Wall right": ("switch", ""),
        "Back Door": ("sensor", "door"),
        "Kitchen Window": ("sensor", "window"),
        "Radiator": ("climate", ""),
        "Plug": ("switch", ""),
        "Marker": ("sensor", "temperature"),
    }
    left, right = home.device("Wall left"), home.device("Wall right")
    assert (left.address, right.address, left.state["on"]) == (wall, wall, True)
    assert dict(right.state) == {"on": False, "power": 3, "running": False}
    assert left.properties["backlight"].setting
    assert (home.state("Back Door")["open"], home.state("Back Door").get("battery")) == (
        False,
        None,
    )
    assert (home.state("Kitchen Window")["open"], home.device("Kitchen Window").area) == (
        True,
        "Kitchen",
    )
    assert home.state("Radiator")["on"] is None  # its window detection is no power switch
    assert (home.device("Plug").can_set("locked"), home.state("Plug")["child_lock"]) == (
        False,
        True,
    )


async def test_partial_reports_merge_and_nonsense_is_unknown_or_dropped(bridge, connect, caplog):
    bridge.add("Room", CLIMATE, temperature=20, humidity=40, battery=90)
    home = await connect()
    deep = b'{"humidity":' + b"[" * 5000 + b"]" * 5000 + b"}"
    for junk in (b'{"humidity":"\x92"}', b"{", b"[1]", b"", deep, b" " * 70_000 + b"{}"):
        bridge.publish("Room", junk)
    bridge.publish("Room", {"temperature": "warm", "battery": None, "unlisted": 1})
    await home.settle()
    assert home.state("Room") == {"temperature": None, "humidity": 40, "battery": None}
    assert caplog.text.count("unreadable report") == 1
    assert "a handler failed" not in caplog.text


async def test_codes_never_enter_state(bridge, connect, caplog):
    codes = {"pin_code": {"pin_code": 471100}, "users": {"1": {"pin_code": "471100"}}}
    bridge.add("Door", LOCK, lock_state="locked", last_used_pin_code="471100", **codes)
    home = await connect()
    assert home.state("Door")["locked"] is True
    assert "471100" not in json.dumps(await home.hub.devices()) + str(home.changes) + caplog.text


async def test_retained_messages_set_state_and_set_off_nothing(bridge, connect, caplog):
    bridge.add("Button", BUTTON)
    bridge.add("Motion", MOTION)
    bridge.report("Button", action="single", battery=50, retain=True)
    bridge.report("Motion", occupancy=True, retain=True)
    bridge.publish("Button/action", "single", retain=True)
    bridge.publish("Motion/set", "ON", retain=True)
    home = await connect(bridge_first=True)
    assert (home.state("Button")["battery"], home.state("Motion")["occupancy"]) == (50, True)
    assert (home.pressed(), home.news("Motion")) == ([], [])
    assert "retained command on 'zigbee2mqtt/Motion/set'" in caplog.text


@pytest.mark.parametrize("output", ["json", "attribute", "attribute_and_json"])
async def test_a_starting_bridges_replay_sets_off_nothing(bridge, connect, output):
    bridge.output = output
    bridge.add("Button", BUTTON, battery=50)
    bridge.add("Motion", MOTION, battery=50, occupancy=False)
    home = await connect()
    bridge.states["Button"]["action"] = "single"
    bridge.states["Motion"]["occupancy"] = True
    await bridge.start()
    await home.settle()
    assert (home.pressed(), home.news("Motion")) == ([], [])
    assert home.state("Motion")["occupancy"] is True
    for _ in range(2):
        bridge.report("Button", action="double")
    bridge.report("Motion", occupancy=False)
    await home.settle()
    assert (home.pressed(), home.news("Motion")) == (["double"] * 2, [{"occupancy": False}])


@pytest.mark.parametrize("pause", [0, 0.05])
async def test_a_replay_by_attributes_may_come_last_and_with_a_pause(bridge, connect, pause):
    bridge.output = "attribute"
    bridge.add("Button", BUTTON, battery=50)
    home = await connect()
    bridge.presence("bridge/state", True)
    bridge.publish("Button/battery", "40")
    await asyncio.sleep(pause)  # as a delayed acknowledgement causes
    bridge.publish("Button/action", "single")
    bridge.log("z2m: Zigbee2MQTT started!", "info")
    await home.settle()
    assert (home.pressed(), home.news("Button"), home.state("Button")["battery"]) == ([], [], 40)


@pytest.mark.parametrize("topic_first", [False, True])
async def test_a_press_on_both_topics_fires_once(bridge, connect, topic_first):
    bridge.add("Button", BUTTON)
    home = await connect()
    for _ in range(2):
        both = [("Button", {"action": "single"}), ("Button/action", "single")]
        for path, payload in reversed(both) if topic_first else both:
            bridge.publish(path, payload)
        bridge.publish("Button", {"action": ""})
    await home.settle()
    assert home.pressed() == ["single", "single"]
    assert home.state("Button").get("action") is None


async def test_attribute_output(bridge, connect):
    bridge.output = "attribute"
    bridge.add("hall/lamp", LIGHT, state="OFF", brightness=254, color={"x": 0.64, "y": 0.33})
    bridge.add("hall", CONTACT, contact=False, battery=None)
    home = await connect()
    assert home.state("hall/lamp").items() >= {"brightness": 100, "color": "#ff0000"}.items()
    assert home.state("hall")["open"] is True
    assert (await home.hub.set("hall/lamp", brightness=40))["status"] == "confirmed"


async def test_state_that_comes_before_the_list_is_kept(bridge, connect):
    home = await connect()
    bridge.add("kitchen/new", MOTION)
    bridge.report("kitchen/new", occupancy=True)
    bridge.presence("kitchen/new/availability", False)
    await home.settle()
    bridge.list_devices()
    await eventually(lambda: home.device("kitchen/new"))
    assert (home.state("kitchen/new")["occupancy"], home.news("kitchen/new")) == (True, [])
    assert not home.device("kitchen/new").available


@pytest.mark.parametrize("version", [1, 2])
async def test_availability_and_the_bridges_state(bridge, connect, version, caplog):
    bridge.version = version
    bridge.add("Lamp", LIGHT, state="OFF")
    bridge.add("Plug", PLUG)
    bridge.add("Retired", PLUG, listed={"disabled": True})
    home = await connect()

    async def available():
        await home.settle()
        return [home.device(name).available for name in ("Lamp", "Plug", "Retired")]

    bridge.presence("Lamp/availability", False)
    assert await available() == [False, True, False]
    for _ in range(2):
        bridge.presence("bridge/state", False)
    assert await available() == [False, False, False]
    action = await home.hub.set("Plug", on=True)
    assert (action["status"], "Zigbee2MQTT is offline" in action["detail"]) == ("failed", True)
    await bridge.start()
    assert await available() == [False, True, False]
    bridge.presence("Lamp/availability", True)
    assert await available() == [True, True, False]
    assert bridge.commands == []
    assert [caplog.text.count(f"Zigbee2MQTT is {word}") for word in ("offline", "back")] == [1, 1]


async def test_state_is_fetched_on_connect_and_the_answers_set_off_nothing(bridge, connect):
    bridge.add("Lamp", LIGHT, state="ON", brightness=254, color_temp=250, color=None)
    bridge.add("Uncached", LIGHT, state="ON")
    bridge.add("Dead", LIGHT)
    bridge.add("Asleep", [CLIMATE[0] | {"access": 5}], listed=SLEEPY)
    bridge.silent.add("Dead")
    home = await connect(bridge_first=True)
    await eventually(lambda: len(bridge.gets) == 6)
    await home.settle()
    assert [(name, *asked) for name, asked in bridge.gets] == [
        *((name, "state") for name in ("Lamp", "Uncached", "Dead")),
        *(("Uncached", key) for key in ("brightness", "color_temp", "color")),
    ]
    assert home.state("Lamp").items() >= {"on": True, "color_temp": 4000}.items()
    assert (home.news("Lamp"), bridge.commands) == ([], [])
    bridge.report("Lamp", state="OFF")
    await home.settle()
    assert home.news("Lamp") == [{"on": False}]
