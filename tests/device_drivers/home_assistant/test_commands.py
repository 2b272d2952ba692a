"""What is sent, and when it counts as done."""

import asyncio

from tests.device_drivers.home_assistant.steps import setting, shows
from tests.support import eventually


async def calls_made(hub, ha, count, name, **changes):
    """Without waiting for the device's answer, once there are `count` of them."""
    ha.calls.clear()
    action = asyncio.create_task(hub.set(name, **changes))
    await eventually(lambda: len(ha.calls) >= count)
    await hub.wait(3)
    await action
    return [call[1:] for call in ha.calls]


async def test_a_command_is_confirmed_only_by_the_state(ha, bridged):
    ha.add("switch.radio_plug", "off", assumed_state=True)
    hub = await bridged()
    assert (await hub.set("Hall Light", on=True, brightness=30))["status"] == "confirmed"
    assert ha.calls == [("light.hall_light", "turn_on", {"brightness_pct": 30})]
    assert (await hub.set("Hall Light", on=True))["status"] == "confirmed"  # it already was
    ha.silent.add("light.hall_light")
    assert (await hub.set("Hall Light", on=False))["status"] == "unconfirmed"
    ha.errors["light.hall_light"] = "The bridge is busy"
    action = await hub.set("Hall Light", on=True)
    assert (action["status"], action["detail"]) == (
        "failed",
        "Home Assistant says: The bridge is busy",
    )
    assert (await hub.set("Radio Plug", on=True))["status"] == "unconfirmed"
    await shows(hub, "Radio Plug", on=True)


async def test_something_on_its_way_is_not_there_yet(ha, bridged):
    ha.add("lock.door", "unlocked")
    ha.add("cover.blind", "open", supported_features=15, current_position=40)
    ha.silent.add("lock.door")
    hub = await bridged()
    assert (await hub.set("Blind", open=True))["started"]
    locking = asyncio.create_task(hub.set("Door", locked=True))
    await eventually(lambda: len(ha.calls) == 2)
    ha.set("lock.door", "locking")
    ha.set("lock.door", "jammed")
    assert (await locking)["detail"] == "it is jammed"
    assert (await hub.device("Door"))["state"] == {"locked": None}


async def test_each_kind_calls_its_own_services(ha, bridged):
    ha.config["unit_system"]["temperature"] = "°F"
    limits = {"min_temp": 44.6, "max_temp": 95, "hvac_modes": ["off", "heat", "heat_cool"]}
    ha.add("climate.one", "off", supported_features=1, temperature=60, **limits)
    ends = {"target_temp_low": 66, "target_temp_high": 77}
    ha.add("climate.two", "heat_cool", supported_features=2, **ends, **limits)
    ha.add("light.lamp", "on", supported_color_modes=["xy"], supported_features=32)
    ha.add("fan.fan", "off", supported_features=49)
    ha.add("valve.tap", "closed", supported_features=4)
    ha.add(
        "media_player.tv", "playing", supported_features=2048 | 4096 | 4, source_list=["Jazz FM"]
    )
    ha.add("media_player.radio", "idle", supported_features=4194304 | 512)
    song = {"media_content_id": "lib://7", "media_content_type": "artist"}
    ha.responses["search_media"] = {"media_player.radio": {"result": [song]}}
    ha.add("vacuum.robot", "cleaning", supported_features=16)
    ha.add("input_select.house", "Day", options=["Day", "Night"])
    hub = await bridged()
    for name, changes, *calls in [
        (
            "One",
            {"on": True, "target_temperature": 20},
            ("set_hvac_mode", {"hvac_mode": "heat"}),
            ("set_temperature", {"temperature": 68}),
        ),
        ("Two", {"target_low": 20}, ("set_temperature", ends | {"target_temp_low": 68})),
        (
            "Lamp",
            {"color": "#00ff00", "transition": 5},
            ("turn_on", {"hs_color": [120, 100], "transition": 5}),
        ),
        ("Fan", {"speed": 50}, ("turn_on", {"percentage": 50})),
        ("Tap", {"open": True}, ("set_valve_position", {"position": 100})),
        (
            "Tv",
            {"playing": False, "volume": 20},
            ("volume_set", {"volume_level": 0.2}),
            ("media_stop", {}),
        ),
        ("Tv", {"play": "jazz fm"}, ("select_source", {"source": "Jazz FM"})),
        (
            "Radio",
            {"play": "Bach"},
            ("search_media", {"search_query": "Bach"}),
            ("play_media", song),
        ),
        ("Robot", {"activity": "returning"}, ("return_to_base", {})),
        ("House", {"option": "Night"}, ("select_option", {"option": "Night"})),
    ]:
        assert await calls_made(hub, ha, len(calls), name, **changes) == calls


async def test_a_panel_gets_the_code_that_an_owner_stored(ha, bridged):
    panel = "alarm_control_panel.alarm"
    ha.add(panel, "armed_away", supported_features=2, code_format="number", code_arm_required=False)
    ha.errors[panel] = "Invalid code"
    hub = await bridged()
    assert "store in Settings" in (await hub.set("Alarm", armed="disarmed"))["detail"]
    [key] = (await hub.api("GET", "/settings?prefix=plugin.home_assistant.code_"))["meta"]
    await setting(hub, key.rpartition(".")[2], "246810")
    await hub.set("Alarm", armed="disarmed")
    await hub.set("Alarm", armed="away")
    assert [call[1:] for call in ha.calls[1:]] == [
        ("alarm_disarm", {"code": "246810"}),
        ("alarm_arm_away", {}),
    ]
