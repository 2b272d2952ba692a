"""Vacuums, alarm panels, thermostats' units, shared ids, and what is not supported."""

import asyncio
import contextlib
import json

import msgspec
import pytest

from device_drivers.gpio import configs
from device_drivers.mqtt_discovery import announcements, esphome_ids
from device_drivers.mqtt_discovery.device_grouping import gather
from device_drivers.mqtt_discovery.payload import Payload
from homeagent_edge.sdk import DeviceInfo, InvalidError
from tests.device_drivers.mqtt_discovery.conftest import ROUTE, names_become, state_of
from tests.device_drivers.mqtt_discovery.test_platforms import CASES, MAIN
from tests.support import eventually

ROBOT = {"dev": {"ids": ["robot"], "name": "Dusty"}, "~": "robot"}
VACUUM = ROBOT | MAIN | {"pl_ret": "HOME", "sup_feat": ["start", "return_home", "fan_speed"]}
VACUUM |= {"fanspd_lst": ["low", "max"], "set_fan_spd_t": "~/fan"}
BATTERY = ROBOT | {"stat_t": "~/battery", "dev_cla": "battery", "ent_cat": "diagnostic"}
PANEL = MAIN | {"~": "panel", "name": "Panel", "sup_feat": ["arm_away", "trigger"]}
PANEL |= {"cmd_tpl": "{{ action }} {{ code }}"}
CODE = "739184"


def entries(*announced, us=False, listed=False):
    read = [
        announcements.read(f"{platform}/{number}", json.dumps(config).encode())
        for number, (platform, config) in enumerate(announced)
    ]
    return gather(read, us, lambda _key: listed)[0]


async def answered(hub, peer, name, topic, answer, **changes):
    command = asyncio.create_task(hub.set(name, **changes))
    sent = (await peer.take(f"{topic}/set")).payload.decode()
    peer.publish(f"{topic}/state", answer)
    return sent, (await command)["status"]


async def test_a_vacuum(hub, peer, announce):
    announce("vacuum/robot", VACUUM)
    announce("sensor/battery", BATTERY)
    peer.publish("robot/battery", "80", retain=True)
    peer.publish("robot/state", {"state": "cleaning", "fan_speed": "max"}, retain=True)
    await state_of(hub, "Dusty", activity="cleaning", battery=80, fan_speed="max", problem=False)
    for activity in ("returning", "docked"):
        outcome = await answered(
            hub, peer, "Dusty", "robot", {"state": "docked"}, activity=activity
        )
        assert outcome == ("HOME", "confirmed")
    assert (await hub.set("Dusty", activity="paused"))["detail"] == "it has no command to pause"
    outcome = await answered(hub, peer, "Dusty", "robot", {"state": "error"}, activity="cleaning")
    assert outcome == ("start", "failed")
    await state_of(hub, "Dusty", activity=None, problem=True)


def test_an_appliance_takes_no_reading_from_an_entry_that_rules_may_name():
    def with_battery(*announced, **more):
        found = entries(("vacuum", VACUUM), ("sensor", BATTERY), *announced, **more)
        return {one.info.kind for one in found for p in one.info.properties if p.name == "battery"}

    assert with_battery() == {"vacuum"}
    assert with_battery(listed=True) == {"vacuum", "sensor"}
    assert with_battery(("switch", ROBOT | MAIN)) == {"vacuum", "switch"}


async def test_a_panel_keeps_its_mode_through_delays_and_alarms(hub, peer, announce):
    announce("alarm_control_panel/a", PANEL | {"code": CODE})
    assert (await state_of(hub, "Panel"))["guarded"]
    assert hub.sdk.devices.all()[0].properties["armed"].choices == ("disarmed", "away")
    for word, armed, triggered, countdown in [
        ("disarmed", "disarmed", False, False),
        ("arming", "disarmed", False, True),
        ("armed_away", "away", False, False),
        ("pending", "away", False, True),
        ("triggered", "away", True, False),
    ]:
        peer.publish("panel/state", word)
        await state_of(hub, "Panel", armed=armed, triggered=triggered, countdown=countdown)
    outcome = await answered(hub, peer, "Panel", "panel", "disarmed", armed="disarmed")
    assert outcome == (f"DISARM {CODE}", "confirmed")


async def test_a_stored_code_goes_only_to_its_own_panel(hub, peer, announce, caplog):
    remote = PANEL | {"code": "REMOTE_CODE", "cod_arm_req": False}
    announce("alarm_control_panel/a", remote)
    await state_of(hub, "Panel")
    outcome = await answered(hub, peer, "Panel", "panel", "armed_away", armed="away")
    assert outcome == ("ARM_AWAY None", "confirmed")
    assert "needs its code" in (await hub.set("Panel", armed="disarmed"))["detail"]
    meta = (await hub.api("GET", "/settings"))["meta"]
    [key] = [key for key, about in meta.items() if about["label"] == "Code of Panel"]
    await hub.api("PUT", "/settings", {"key": key, "value": CODE})
    await hub.restart()
    await state_of(hub, "Panel")
    outcome = await answered(hub, peer, "Panel", "panel", "disarmed", armed="disarmed")
    assert outcome == (f"DISARM {CODE}", "confirmed")
    shown = [await hub.api("GET", path) for path in ("/settings", "/devices", "/audit", ROUTE)]
    assert CODE not in json.dumps(shown) + caplog.text
    announce("alarm_control_panel/a", remote | {"~": "elsewhere", "name": "Moved"})
    await state_of(hub, "Moved")
    assert "needs its code" in (await hub.set("Moved", armed="disarmed"))["detail"]


async def test_a_description_may_not_hold_a_code(hub):
    entity = PANEL | {"platform": "alarm_control_panel", "code": CODE}
    with pytest.raises(AssertionError, match="store the code itself in Settings"):
        await hub.api("POST", f"{ROUTE}/devices", {"name": "Panel", "entities": [entity]})
    entity["code"] = "REMOTE_CODE"
    await hub.api("POST", f"{ROUTE}/devices", {"name": "Panel", "entities": [entity]})
    assert "needs its code" in (await hub.set("Panel", armed="away"))["detail"]


@pytest.mark.parametrize(
    ("platform", "config", "us", "unit"),
    [
        ("climate", {}, False, "°C"),
        ("climate", {}, True, "°F"),
        ("climate", {"temp_unit": "C"}, True, "°C"),
        ("climate", {"min_temp": 5, "max_temp": 30}, True, "°C"),
        ("climate", {"min_temp": 40, "max_temp": 99}, False, "°F"),
        ("climate", {"min_temp": 30, "max_temp": 80}, False, "°C"),
        ("climate", {"min_temp": 40, "max_temp": 90, "name": "Sauna"}, False, "°C"),
        ("water_heater", {"min_temp": 40, "max_temp": 85}, True, "°C"),
        ("water_heater", {"max_temp": 140}, False, "°F"),
    ],
)
def test_a_thermostats_unit(platform, config, us, unit):
    [entry] = entries((platform, config | {"temp_cmd_t": "aim"}), us=us)
    assert entry.info.properties[0].unit == unit


@pytest.mark.parametrize(
    ("measure", "unit", "sent", "value"),
    [("temperature", "F", "77", 25), ("power", "kW", "2", 2000)],
)
async def test_a_described_sensor_states_its_unit(hub, peer, measure, unit, sent, value):
    entity = {"platform": "sensor", "stat_t": "probe", "dev_cla": measure, "unit_of_meas": unit}
    await hub.api("POST", f"{ROUTE}/devices", {"name": "Probe", "entities": [entity]})
    peer.publish("probe", sent, retain=True)
    await state_of(hub, "Probe", **{measure: value})


async def test_a_thermostat_with_no_unit_follows_the_households(hub, peer, announce):
    announce("climate/den", {"name": "Den", "curr_temp_t": "den"})
    peer.publish("den", "68", retain=True)
    await state_of(hub, "Den", temperature=68)
    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    await state_of(hub, "Den", temperature=20)


async def test_two_esphome_relays_and_the_one_already_known_keeps_its_id(
    hub, peer, announce, monkeypatch
):
    def relay(plug):
        config = {"name": "Relay", "uniq_id": "ESPswitchrelay", "cmd_t": f"{plug}/set"}
        return config | {"dev": {"ids": plug, "name": plug}}

    with monkeypatch.context() as as_released:
        as_released.setattr(esphome_ids, "needs_address", lambda *_: False)
        announce("switch/Old/relay", relay("Old"))
        known = (await state_of(hub, "Old Relay"))["id"]
    await hub.restart()
    await peer.hub_online()
    announce("switch/Old/relay", b"")
    await names_become(hub)
    for plug in ("New", "Old"):
        announce(f"switch/{plug}/relay", relay(plug))
        await state_of(hub, f"{plug} Relay")
    await hub.restart()
    for plug, wanted in (("Old", known), ("New", f"{known}.New")):
        assert (await state_of(hub, f"{plug} Relay"))["id"] == wanted
        await hub.set(f"{plug} Relay", on=True)
        assert (await peer.take("+/set")).topic == f"{plug}/set"


async def test_what_is_unsupported_or_bad_is_listed_and_moves_nothing(hub, peer, announce):
    announce("lawn_mower/a", {"name": "Mower"})
    announce("device/b", {"dev": {"name": "Box"}, "cmps": {"x": {"p": "teleporter", "name": []}}})
    announce("vacuum/c", VACUUM | {"schema": "legacy"})
    announce("alarm_control_panel/d", PANEL | {"pl_arm_away": "DISARM"})
    announce("media_player/e", {"name": "Radio", "cmd_t": "radio/set"})
    announce("vacuum/f", {"cmd_t": "f/set", "pl_strt": "stop"})
    announce("climate/g", {"temp_cmd_t": "g/set", "min_temp": 30, "max_temp": 10})
    for platform in ("climate", "cover", "vacuum", "valve", "water_heater"):
        announce(f"{platform}/no_topics", {"name": platform})

    async def overview():
        found = await hub.api("GET", ROUTE)
        return len(found["problems"]) == 10 and found

    found = await eventually(overview)
    assert sorted((one["name"], one["reason"]) for one in found["unsupported"]) == [
        ("Box", "the hub does not know this platform"),
        ("Mower", "the hub has no kind for lawn mowers"),
    ]
    assert "both arms and disarms" in found["problems"]["alarm_control_panel/d"]
    assert "both starts and stops" in found["problems"]["vacuum/f"]
    assert "min_temp (30) is above" in found["problems"]["climate/g"]
    assert "neither a state topic" in found["problems"]["valve/no_topics"]
    await names_become(hub)
    assert peer.on("+/set") == []


def test_known_actions_are_listed():
    def trigger(kind):
        return "device_automation", {"dev": {"ids": "r"}, "t": kind, "type": kind, "stype": "up"}

    [remote] = entries(trigger("button_short_press"), trigger("button_long_press"))
    [bell] = entries(("event", {"stat_t": "bell", "evt_typ": ["ring", "knock"]}))
    assert (remote.info.actions, bell.info.actions) == (("up_single", "up_long"), ("ring", "knock"))
    for seconds, actions in ((0.3, ("single", "double", "long")), (0, ("single", "long"))):
        config = configs.Button(name="Bell", pin=4, double_seconds=seconds)
        assert configs.describe("a", config).actions == actions


WRONG = (None, True, -1, 1e300, "", "x", "{{", [], [[]], [None], {}, {"a": []})
FIELDS = ("state", "battery_level", "fan_speed", "position")
SAMPLES = [
    ("vacuum", VACUUM | {"sup_feat": ["battery", "fan_speed", "start"]}),
    ("alarm_control_panel", PANEL | {"code": CODE}),
    *((case[0], case[1] | {"~": "thing"}) for case in CASES.values() if case[0] != "light"),
]


@pytest.mark.parametrize(("platform", "config"), SAMPLES)
def test_wrong_types_are_refused_or_passed_over(platform, config):
    def built(config):
        with contextlib.suppress(InvalidError):
            return entries((platform, config))
        return []

    for key in (*config, "modes", "min_temp", "temp_step", "temp_unit", "max_hum"):
        for entry in (one for wrong in WRONG for one in built(config | {key: wrong})):
            assert (
                msgspec.json.decode(msgspec.json.encode(entry.info), type=DeviceInfo) == entry.info
            )
    [entry] = built(config)
    for message in (*WRONG, *({name: wrong} for name in FIELDS for wrong in WRONG)):
        for _, read in entry.entities[0].readers:
            with contextlib.suppress(InvalidError):
                state = read(Payload(json.dumps(message)))
                assert not any(isinstance(value, list | dict) for value in state.values())
