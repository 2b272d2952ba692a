"""Each platform: what it announces, what it is sent, and the answer that confirms it."""

import asyncio
import json

import pytest

from tests.device_drivers.mqtt_discovery.conftest import state_of

MAIN = {"cmd_t": "~/set", "stat_t": "~/state"}
CASES = {
    "switch with payloads that are not text": (
        "switch",
        MAIN | {"pl_on": True, "pl_off": False, "val_tpl": "{{ value_json.relay[0] }}"},
        {"on": True},
        [("set", "True")],
        [("state", {"relay": [True]})],
    ),
    "light with a topic for each value": (
        "light",
        MAIN | {"bri_cmd_t": "~/dim", "bri_stat_t": "~/level", "bri_scl": 1023}
        | {"rgb_cmd_t": "~/rgb", "rgb_stat_t": "~/is"}
        | {"rgb_cmd_tpl": "{{ '%02x%02x%02x' | format(red, green, blue) }}"},
        {"brightness": 40, "color": "#ff8000"},
        [("dim", "409"), ("rgb", "ff8000"), ("set", "ON")],
        [("level", "409"), ("is", "255,128,0")],
    ),
    "dimmer that is switched on by its level": (
        "light",
        MAIN | {"bri_cmd_t": "~/Dimmer", "bri_stat_t": "~/state", "bri_scl": 100}
        | {"on_cmd_type": "brightness", "bri_val_tpl": "{{value_json.Dimmer}}"}
        | {"stat_val_tpl": "{{value_json.POWER}}"},
        {"on": True, "brightness": 30},
        [("Dimmer", "30")],
        [("state", {"POWER": "ON", "Dimmer": 30})],
    ),
    "JSON light": (
        "light",
        MAIN | {"schema": "json", "sup_clrm": ["color_temp", "hs"]},
        {"brightness": 40, "color_temp": 2700},
        [("set", '{"state":"ON","brightness":102,"color_temp":370}')],
        [("state", {"state": "ON", "brightness": 102, "color_temp": 370})],
    ),
    "JSON light in colour": (
        "light",
        MAIN | {"schema": "json", "sup_clrm": ["hs"]},
        {"color": "#00ff00"},
        [("set", '{"state":"ON","color":{"h":120,"s":100}}')],
        [("state", {"state": "ON", "color": {"h": 120, "s": 100}})],
    ),
    "template light": (
        "light",
        MAIN | {"schema": "template", "cmd_off_tpl": "off"}
        | {"cmd_on_tpl": "on{% if brightness is defined %},{{ brightness }}{% endif %}"}
        | {"stat_tpl": "{{ value.split(',')[0] }}", "bri_tpl": "{{ value.split(',')[1] }}"},
        {"on": True, "brightness": 100},
        [("set", "on,255")],
        [("state", "on,255")],
    ),
    "cover that counts backwards": (
        "cover",
        {"set_pos_t": "~/go", "pos_t": "~/at", "pos_open": 0, "pos_clsd": 255},
        {"position": 20},
        [("go", "204")],
        [("at", "204")],
    ),
    "valve": ("valve", MAIN, {"open": False}, [("set", "CLOSE")], [("state", "closed")]),
    "valve that answers in JSON": (
        "valve", MAIN, {"open": False}, [("set", "CLOSE")], [("state", {"state": "closed"})]
    ),
    "valve that gives its position in JSON": (
        "valve",
        MAIN | {"reports_position": True},
        {"position": 40},
        [("set", "40")],
        [("state", {"state": "opening"}), ("state", {"state": "open", "position": 40})],
    ),
    "lock": ("lock", MAIN, {"locked": True}, [("set", "LOCK")], [("state", "LOCKED")]),
    "fan with three speeds": (
        "fan",
        MAIN | {"pct_cmd_t": "~/speed", "pct_stat_t": "~/is", "spd_rng_max": 3},
        {"on": True, "speed": 50},
        [("set", "ON"), ("speed", "2")],
        [("state", "ON"), ("is", "2")],
    ),
    "thermostat in Fahrenheit": (
        "climate",
        {"temp_cmd_t": "~/aim", "temp_stat_t": "~/is", "temp_unit": "F", "modes": ["off", "heat"]}
        | {"mode_cmd_t": "~/mode", "mode_stat_t": "~/in"},
        {"target_temperature": 21, "mode": "heat"},
        [("mode", "heat"), ("aim", "70.0")],
        [("is", "70"), ("in", "heat")],
    ),
    "72 degrees, whatever its minimum": (
        "climate",
        {"temp_cmd_t": "~/aim", "temp_stat_t": "~/is", "min_temp": 44.6, "max_temp": 95},
        {"target_temperature": 22.22},
        [("aim", "72.0")],
        [("is", "72")],
    ),
    "thermostat with two targets": (
        "climate",
        {"temp_lo_cmd_t": "~/lo", "temp_lo_stat_t": "~/l", "temp_hi_cmd_t": "~/hi"}
        | {"temp_hi_stat_t": "~/h", "temp_hi_stat_tpl": "{{ value_json.t }}"},
        {"target_high": 25.5},
        [("hi", "25.5")],
        [("h", {"t": 25.5})],
    ),
    "thermostat with a power topic": (
        "climate",
        {"power_command_topic": "~/power", "pl_off": "0", "mode_stat_t": "~/in"},
        {"on": False},
        [("power", "0")],
        [("in", "off")],
    ),
    "water heater": (
        "water_heater",
        {"temp_cmd_t": "~/aim", "temp_stat_t": "~/is", "mode_cmd_t": "~/mode", "max_temp": 140}
        | {"mode_stat_t": "~/in"},
        {"mode": "eco", "target_temperature": 50},
        [("mode", "eco"), ("aim", "122.0")],
        [("in", "eco"), ("is", "122")],
    ),
    "humidifier": (
        "humidifier",
        MAIN | {"hum_cmd_t": "~/aim", "hum_stat_t": "~/is", "hum_state_tpl": "{{ value_json.h }}"},
        {"on": True, "target_humidity": 45},
        [("set", "ON"), ("aim", "45")],
        [("state", "ON"), ("is", {"h": 45})],
    ),
    "siren": (
        "siren", MAIN, {"on": True}, [("set", '{"state":"ON"}')], [("state", {"state": "ON"})]
    ),
    "siren with templates": (
        "siren",
        MAIN | {"cmd_tpl": "wail {{ value }}", "cmd_off_tpl": "hush {{ state }}"},
        {"on": False},
        [("set", "hush OFF")],
        [("state", "OFF")],
    ),
    "media player": (
        "media_player",
        {"command_play_topic": "~/play", "command_pause_topic": "~/pause"}
        | {"command_volume_topic": "~/vol", "state_volume_topic": "~/v"}
        | {"state_state_topic": "~/state"},
        {"playing": False, "volume": 35},
        [("vol", "0.35"), ("pause", "Pause")],
        [("v", "0.35"), ("state", "paused")],
    ),
    "JSON light that fades": (
        "light",
        MAIN | {"schema": "json", "brightness": True},
        {"on": False, "transition": 30},
        [("set", '{"state":"OFF","transition":30}')],
        [("state", {"state": "OFF"})],
    ),
    "template light that fades": (
        "light",
        MAIN | {"schema": "template", "cmd_off_tpl": "off", "cmd_on_tpl": "on,{{ transition }}"},
        {"on": True, "transition": 2.5},
        [("set", "on,2.5")],
        [("state", "on")],
    ),
    "number": (
        "number",
        MAIN | {"cmd_tpl": '{"level": {{ value }}}', "step": 0.5},
        {"thing": 2.5},
        [("set", '{"level": 2.5}')],
        [("state", "2.5")],
    ),
    "select": ("select", MAIN | {"ops": ["b"]}, {"thing": "b"}, [("set", "b")], [("state", "b")]),
    "text stays text": (
        "text",
        MAIN | {"cmd_tpl": "say {{ value }}"},
        {"thing": "{{ 7 * 7 }}"},
        [("set", "say {{ 7 * 7 }}")],
        [("state", "{{ 7 * 7 }}")],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
async def test_a_command_is_sent_as_announced_and_confirmed(hub, peer, announce, case):
    platform, config, changes, expected, answers = CASES[case]
    announce(f"{platform}/thing", config | {"~": "thing", "name": "Thing", "ret": True})
    await state_of(hub, "Thing")
    command = asyncio.create_task(hub.set("Thing", **changes))
    for topic, payload in expected:
        message = await peer.take("thing/#")
        assert (message.topic, message.payload.decode()) == (f"thing/{topic}", payload)
    for topic, payload in answers:
        peer.publish(f"thing/{topic}", payload if isinstance(payload, str) else json.dumps(payload))
    assert (await command)["status"] == "confirmed"


async def test_a_dimmer_that_is_switched_on_by_its_level_keeps_that_level(hub, peer, announce):
    config = {"bri_cmd_t": "~/dim", "bri_stat_t": "~/level", "on_cmd_type": "brightness"}
    announce("light/strip", MAIN | config | {"~": "strip", "name": "Strip", "bri_scl": 100})
    await state_of(hub, "Strip")
    for level in (20, 0):
        peer.publish("strip/level", str(level), retain=True)
        await state_of(hub, "Strip", brightness=level)
    command = asyncio.create_task(hub.set("Strip", on=True))
    assert (await peer.take("strip/dim")).payload == b"20"
    peer.publish("strip/state", "ON")
    assert (await command)["status"] == "confirmed"


async def test_a_cover_on_its_way_is_not_open_and_a_jam_fails(hub, peer, announce):
    announce("cover/blind", MAIN | {"~": "blind", "name": "Blind"})
    announce("lock/bolt", MAIN | {"~": "bolt", "name": "Bolt"})
    for word, expected in [
        ("closed", {"open": False}),
        ("opening", {"open": False, "moving": True}),
        ("stopped", {"open": True, "moving": False}),
    ]:
        peer.publish("blind/state", word, retain=True)
        await state_of(hub, "Blind", **expected)
    assert (await state_of(hub, "Bolt"))["guarded"]
    command = asyncio.create_task(hub.set("Bolt", locked=True))
    await peer.take("bolt/set")
    peer.publish("bolt/state", "JAMMED")
    assert (await command)["detail"] == "it is jammed"


@pytest.mark.parametrize("state", [{}, {"stat_t": "echo"}], ids=["no state", "its own echo"])
async def test_without_the_devices_word_nothing_is_confirmed(hub, peer, announce, state):
    announce("switch/plug", {"name": "Plug", "cmd_t": "echo", "opt": True} | state)
    await state_of(hub, "Plug")
    action = await hub.set("Plug", on=True)
    assert (action["status"], action["detail"]) == ("unconfirmed", "it does not report that")
    assert (await peer.take("echo")).payload == b"ON"
