"""From a request to the wire, and from the device's answer to the outcome."""

import asyncio

import pytest

from tests.support import eventually
from tests.support.bridge import (
    COVER,
    FAN,
    GARAGE,
    LIGHT,
    LOCK,
    PLUG,
    THERMOSTAT,
    TWO_GANG,
    feature_group,
    power,
)


async def outcome_of_waiting(home, request):
    """Let the hub's patience run out once the command has gone and any answer has come."""
    task = asyncio.ensure_future(request)
    await eventually(lambda: home.bridge.commands)
    await home.settle()
    home.hub.clock.advance(3)
    return await task


async def test_a_sentence_over_mqtt_sends_one_command_and_is_confirmed(bridge, connect, peer):
    bridge.add("Kitchen Light", LIGHT, state="OFF")
    home = await connect(bridge_first=True)
    peer.publish("homeagent/input/hall", "turn on the kitchen light")
    reply = (await peer.take("homeagent/reply/hall")).json
    assert [action["status"] for action in reply["actions"]] == ["confirmed"]
    await home.settle()
    assert [(m.topic, m.json) for m in peer.on("zigbee2mqtt/+/set")] == [
        ("zigbee2mqtt/Kitchen Light/set", {"state": "ON"})
    ]


async def test_commands_are_not_retained(bridge, connect, broker):
    bridge.add("Plug", PLUG, state="OFF")
    await (await connect()).hub.set("Plug", on=True)
    newcomer = await broker.peer("zigbee2mqtt/+/set")
    await newcomer.flush()
    assert newcomer.messages == []


async def test_household_units_go_out_and_are_confirmed(bridge, connect):
    for name, exposes in {"Lamp": LIGHT, "Blind": COVER, "Fan": FAN, "Heat": THERMOSTAT}.items():
        bridge.add(name, exposes)
    bridge.add("Wall", TWO_GANG)
    home = await connect()
    cases = [
        ("Lamp", {"brightness": 30}, {"state": "ON", "brightness": 76}),
        ("Lamp", {"color_temp": 2700}, {"color_temp": 370}),
        ("Lamp", {"color": "#008000"}, {"color": {"x": 0.3, "y": 0.6}}),
        ("Lamp", {"brightness": 0}, {"state": "OFF"}),
        ("Lamp", {"power_on_behavior": "off"}, {"power_on_behavior": "off"}),
        ("Blind", {"position": 40}, {"position": 40}),
        ("Blind", {"open": False}, {"state": "CLOSE"}),
        ("Fan", {"speed": 50}, {"fan_state": "ON", "fan_mode": "medium"}),
        ("Fan", {"speed": 0}, {"fan_state": "OFF"}),
        ("Heat", {"target_temperature": 20.4}, {"occupied_heating_setpoint": 20.5}),
        ("Heat", {"mode": "cool"}, {"system_mode": "cool"}),
        ("Heat", {"target_temperature": 24}, {"occupied_cooling_setpoint": 24}),
        ("Heat", {"window_detection": True}, {"window_detection": "ON"}),
        ("Wall right", {"on": True}, {"state_right": "ON"}),
    ]
    for name, changes, wire in cases:
        action = await home.hub.set(name, **changes)
        assert action["status"] == "confirmed", (changes, action)
        assert wire.items() <= bridge.commands.pop()[1].items()
    assert bridge.commands == []
    assert home.state("Heat")["target_temperature"] == 24
    assert (home.state("Lamp")["color_temp"], home.state("Lamp")["color"]) == (2700, "#008000")


async def test_a_silent_device_is_never_reported_as_done(bridge, connect):
    bridge.add("Lamp", LIGHT, state="OFF")
    home = await connect()
    bridge.silent.add("Lamp")
    action = await outcome_of_waiting(home, home.hub.set("Lamp", on=True))
    assert (action["status"], home.state("Lamp")["on"]) == ("unconfirmed", False)


async def test_a_lock_is_confirmed_by_its_bolt_and_not_by_an_echo(bridge, connect):
    bridge.add("Door", LOCK, state="UNLOCK", lock_state="unlocked")
    home = await connect()
    bridge.silent.add("Door")
    follow_ups = home.hub.record("action_followed_up")
    request = asyncio.ensure_future(home.hub.set("Door", locked=True))
    await eventually(lambda: bridge.commands == [("Door", {"state": "LOCK"})])
    bridge.report("Door", state="LOCK", lock_state="not_fully_locked")
    assert (await outcome_of_waiting(home, request))["status"] == "unconfirmed"
    assert home.state("Door")["locked"] is None
    bridge.report("Door", lock_state="locked")
    assert (await eventually(lambda: follow_ups))[0].payload["action"].status == "confirmed"


async def test_ways_in_wait_for_a_person(bridge, connect):
    bridge.add("Door", [*LOCK, *TWO_GANG], lock_state="locked")
    bridge.add("Garage", GARAGE, garage_door_contact=True)
    home = await connect()
    assert (home.device("Garage").device_class, home.state("Garage")["open"]) == ("garage", False)
    for name, changes in [
        ("Door", {"locked": False}),
        ("Door", {"auto_relock_time": 0}),
        ("Door left", {"on": True}),
        ("Garage", {"pulse": True}),
    ]:
        action = await home.hub.sdk.devices.set(home.device(name).id, changes)
        assert action.status == "awaiting_approval", name
    await home.settle()
    assert bridge.commands == []
    approval = home.hub.api("POST", f"/approvals/{action.approval}", {"approve": True})
    await outcome_of_waiting(home, approval)
    assert bridge.commands == [("Garage", {"trigger": True})]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (
            "z2m: Publish 'set' 'state' to 'Bob's wall' failed: 'Error: ZCL command 0x1/1"
            ' genOnOff.on({}, {"timeout":10000}) failed (Timeout - 1 - 2 after 10000ms)\'',
            "did not answer",
        ),
        (
            "Publish 'set' 'state' to 'Bob's wall' failed: 'Error: Command 0x1/1 genOnOff.on({},"
            " {}) failed (Data request failed with error: 'No network route' (205))'",
            "No network route",
        ),
        ("No converter available for 'state' on 'Bob's wall': (\"ON\")", "cannot set"),
        ("No converter available for 'state' (\"ON\")", "cannot set"),
        ("Entity 'Bob's wall' is unknown", "does not know"),
    ],
)
async def test_a_failure_in_the_bridges_log_fails_the_command(bridge, connect, line, reason):
    bridge.add("Bob's wall", TWO_GANG)
    home = await connect()
    bridge.silent.add("Bob's wall")
    request = asyncio.ensure_future(home.hub.set("Bob's wall right", on=True))
    await eventually(lambda: bridge.commands)
    bridge.log("Publish 'get' 'state' to 'Bob's wall' failed: 'Error: of a get'")
    bridge.log("Publish 'set' 'state' to 'Marker' failed: 'Error: of another device'")
    bridge.log("Publish 'set' 'backlight' to 'Bob's wall' failed: 'Error: of another key'")
    bridge.log(line)
    action = await request
    assert (action["status"], reason in action["detail"]) == ("failed", True), action


async def test_an_earlier_commands_failure_does_not_fail_one_that_may_yet_arrive(bridge, connect):
    bridge.add("Lamp", LIGHT, state="OFF")
    home = await connect()
    bridge.silent.add("Lamp")
    await outcome_of_waiting(home, home.hub.set("Lamp", on=True))
    again = asyncio.ensure_future(home.hub.set("Lamp", on=True))
    await eventually(lambda: len(bridge.commands) == 2)
    bridge.log("Publish 'set' 'state' to 'Lamp' failed: 'Error: Timeout'")
    bridge.report("Lamp", state="ON")
    assert (await again)["status"] == "confirmed"


async def test_a_command_refused_while_the_broker_is_down_never_arrives(bridge, connect, broker):
    bridge.add("Lamp", LIGHT, state="OFF")
    bridge.add("Plug", PLUG, state="OFF")
    home = await connect()
    await broker.stop()
    await eventually(lambda: not home.device("Lamp").available)
    action = await home.hub.set("Lamp", on=True)
    assert (action["status"], "broker" in action["detail"]) == ("failed", True)
    await broker.start()
    await (await broker.peer("homeagent/status")).hub_online()
    await bridge.peer.ready()
    assert (await home.hub.set("Plug", on=True))["status"] == "confirmed"
    assert bridge.commands == [("Plug", {"state": "ON"})]


async def test_names_that_the_bridge_would_misread_go_by_address(bridge, connect, peer):
    names = ["bridge lamp", "Küche/Lampe é", "Küche"]
    addresses = [bridge.add(name, LIGHT) for name in names]
    home = await connect()
    for name in names:
        assert (await home.hub.set(name, on=True))["status"] == "confirmed"
    await eventually(lambda: len(peer.on("zigbee2mqtt/+/set")) == 3)
    assert [m.topic.split("/")[1] for m in peer.on("zigbee2mqtt/+/set")] == [
        *addresses[:2],
        "Küche",
    ]


async def test_groups_take_their_abilities_from_their_members(bridge, connect):
    for name, exposes in {
        "A": LIGHT,
        "B": LIGHT,
        "Plug": PLUG,
        "Blind": COVER,
        "Door": LOCK,
    }.items():
        bridge.add(name, exposes)
    bridge.add("Wall", TWO_GANG, listed={"endpoints": {"2": {"name": "right"}}})
    bridge.add_group("Spots", "A", "B")
    bridge.add_group("Mixed", "A", "Plug")
    bridge.add_group("Gang", "Wall", endpoint=2)
    bridge.add_group("Risky", "A", "Door")
    for name, *members in (["default_bind_group", "A"], ["Empty"], ["Odd", "A", "Blind"]):
        bridge.add_group(name, *members)
    home = await connect()
    groups = {d.name: d for d in home.hub.sdk.devices.all() if d.members}
    assert {name: (d.kind, d.guarded) for name, d in groups.items()} == {
        "Spots": ("light", False),
        "Mixed": ("switch", False),
        "Gang": ("switch", False),
        "Risky": ("light", True),
    }
    assert groups["Spots"].members == (home.device("A").id, home.device("B").id)
    assert groups["Gang"].members == (home.device("Wall right").id,)
    assert (await home.hub.set("Spots", brightness=50))["status"] == "confirmed"
    assert bridge.commands == [("Spots", {"state": "ON", "brightness": 127})]
    assert home.state("B")["brightness"] == 50


async def test_a_group_is_confirmed_by_its_members_and_not_by_the_echo(bridge, connect):
    for name in "AB":
        bridge.add(name, LIGHT, state="OFF")
    bridge.add_group("Spots", "A", "B")
    home = await connect()
    bridge.silent.add("B")  # the bridge still repeats the group's command in B's name
    request = asyncio.ensure_future(home.hub.set("Spots", on=True))
    await eventually(lambda: ("B", {"state": ""}) in bridge.gets)
    assert (await outcome_of_waiting(home, request))["status"] == "unconfirmed"
    bridge.silent.clear()
    assert (await home.hub.set("Spots", on=True))["status"] == "confirmed"


async def test_a_cover_is_confirmed_on_arrival_and_not_by_the_echo(bridge, connect):
    bridge.add("Blind", COVER, position=100)
    home = await connect()
    bridge.silent.add("Blind")
    follow_ups = home.hub.record("action_followed_up")
    request = asyncio.ensure_future(home.hub.set("Blind", position=20))
    await eventually(lambda: bridge.commands)
    bridge.report("Blind", position=20)
    await eventually(lambda: bridge.gets)
    assert home.state("Blind")["position"] == 100
    bridge.report("Blind", position=90)
    action = await outcome_of_waiting(home, request)
    assert (action["status"], action["started"]) == ("unconfirmed", True)

    bridge.states["Blind"]["position"] = 20  # it arrives, and says so only when asked
    bridge.silent.clear()
    home.hub.clock.advance(5)
    assert (await eventually(lambda: follow_ups))[0].payload["action"].status == "confirmed"


DATAPOINT_RELAY = [feature_group("switch", power() | {"access": 3})]


@pytest.mark.parametrize(
    ("exposes", "listed"),
    [(DATAPOINT_RELAY, {}), (PLUG, {"manufacturer": "_TZE200_b0ihkhxh", "model_id": "TS0601"})],
)
async def test_an_echo_that_comes_before_any_answer_confirms_nothing(
    bridge, connect, exposes, listed
):
    bridge.add("Relay", exposes, listed=listed, state="OFF")
    home = await connect()
    bridge.silent.add("Relay")

    async def switch_on(reports):
        count = len(bridge.commands)
        action = asyncio.create_task(home.hub.set("Relay", on=True))
        await eventually(lambda: len(bridge.commands) > count)
        for _ in range(reports):
            bridge.report("Relay", state="ON")
        await home.settle()
        for _ in range(3):
            home.hub.clock.advance(6)
            await home.settle()
        return (await action)["status"], home.state("Relay")["on"]

    assert await switch_on(reports=1) == ("unconfirmed", False)
    assert await switch_on(reports=2) == ("confirmed", True)


async def test_with_no_echo_the_first_report_confirms(bridge, connect):
    bridge.add("Relay", DATAPOINT_RELAY, state="OFF")
    home = await connect()
    bridge.publish("bridge/info", {"config": {"device_options": {"optimistic": False}}})
    await home.settle()
    assert (await home.hub.set("Relay", on=True))["status"] == "confirmed"
