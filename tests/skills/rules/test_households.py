"""Automations of the kind that real households keep, each made and run. Model-labelled."""

import pytest

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import OFF, ON, step
from tests.skills.rules.parts import HOME, branch, heard, press, reading, taken, teach
from tests.support import eventually

MORE = [
    fake_device("Panel", Kind.ALARM_PANEL, "Hall"),
    fake_device("Wall Button", Kind.BUTTON, "Hall"),
    fake_device("Coffee Plug", Kind.SWITCH, "Kitchen"),
]
HALL_ON, HALL_OFF = ("hall-light", ON), ("hall-light", OFF)


@pytest.fixture
async def hub(household):
    return await household(devices=[*HOME, *MORE])


async def mode(hub, name, **more):
    await hub.api("POST", "/modes", {"name": name, **more})


async def state(hub, name):
    await hub.settle()
    return (await hub.device(name))["state"]


async def person(hub, name):
    """Gives a function that says whether they are at home."""
    await hub.add_user(name, "member")
    people = (await hub.api("GET", "/people"))["people"]
    entry = next((one for one in people if one["name"] == name), None)
    entry = entry or await hub.api("POST", "/people", {"name": name})

    async def is_home(home):
        await hub.api("POST", f"/devices/{entry['id']}/set", {"home": home})
        await hub.settle()

    await is_home(False)
    return is_home


async def action(hub, name):
    """Stands in for a plugin that reaches an outside service. Gives the calls that it gets."""
    calls = []
    declared = {"title": name, "say": name, "fields": [{"key": "what"}]}
    await hub.sdk.call("rules.add_action", **{"name": name, "def": declared, "fn": calls.append})
    return calls


async def scene(hub, name):
    await hub.api("POST", "/scenes", {"name": name, "commands": [step("Hall Light", ON)]})


def buttons(*names):
    return [{"device": "Hall Dimmer", "press": "single", "button": name} for name in names]


async def click(hub, button):
    await press(hub, "hall-dimmer", f"{button}_press {button}_press_release")
    return taken(hub)


async def test_a_dimmer_steps_and_cycles_colours(hub):
    await mode(hub, "Colour", kind="choice", options=["Warm", "Cool"])
    await hub.report("hall-light", on=False, brightness=20)
    warm, cool = (
        [step("Colour", {"option": name}), step("Hall Light", {"color_temp": white})]
        for name, white in (("Warm", 2700), ("Cool", 5000))
    )
    cycle = branch([reading("Colour", "option", "Warm")], *cool, **{"else": warm})
    when, *or_when = buttons("on", "up", "off")
    rule = await hub.rule(
        when,
        branch(
            [{"trigger": 1}],
            branch([reading("Hall Light", "on")], cycle, **{"else": [step("Hall Light", ON)]}),
        ),
        branch([{"trigger": 2}], {"device": "Hall Light", "adjust": {"brightness": 10}}),
        branch([{"trigger": 3}], step("Hall Light", OFF)),
        or_when=or_when,
    )
    assert (
        "; when the up button of Hall Dimmer is pressed, make Hall Light 10% brighter;"
        in rule["sentence"]
    )
    sent = [(await click(hub, button))[0][1] for button in ("on", "on", "on", "up", "off")]
    assert sent == [ON, {"color_temp": 5000}, {"color_temp": 2700}, {"brightness": 30}, OFF]


async def test_heating_at_six_or_before_the_alarm(hub):
    await mode(hub, "Auto Heating", value=True)
    await mode(hub, "Comfort", kind="number", value=21)
    await hub.report("thermostat", target_temperature=16)
    await teach(
        hub,
        "at 6am or 30 minutes before my alarm, if auto heating is on and the thermostat "
        "target is below comfort, set the thermostat to comfort",
    )
    await hub.ask("timer_set", at="05:30")
    await hub.wait_until("2026-06-11T05:00:01")
    assert taken(hub) == [("thermostat", {"target_temperature": 21})]
    await hub.wait_until("2026-06-11T06:00:01")
    assert taken(hub) == []


async def test_a_service_is_called_every_five_minutes(hub):
    calls = await action(hub, "refresh")
    await teach(hub, "every 5 minutes, refresh")
    await hub.wait(602, 301)
    await eventually(lambda: len(calls) == 2)


async def test_buttons_set_and_clear_a_sleep_mode(hub):
    await mode(hub, "Sleep Mode")
    await teach(
        hub,
        "when I press off on the hall dimmer and sleep mode is off, turn on sleep mode and "
        "turn off the hall light, and when I press on, turn off sleep mode",
    )
    assert (await click(hub, "off"), await click(hub, "off")) == ([HALL_OFF], [])
    await click(hub, "on")
    assert await state(hub, "Sleep Mode") == OFF


async def test_a_weekly_flag(hub):
    await mode(hub, "Green Bin")
    await teach(hub, "turn on green bin every Thursday at 6pm")
    await hub.wait_until("2026-06-10T18:01")
    assert await state(hub, "Green Bin") == OFF
    await hub.wait_until("2026-06-11T18:00:01")
    assert await state(hub, "Green Bin") == ON


async def test_the_washers_door_resets_its_state(hub):
    await mode(
        hub, "Washer", kind="choice", options=["Off", "Washing", "Finished"], value="Finished"
    )
    await teach(
        hub, "when the back door opens and the washer is washing or finished, set the washer to off"
    )
    await hub.report("back-door", open=True)
    assert await state(hub, "Washer") == {"option": "Off"}


async def test_whoever_arrives_is_told_of_the_laundry(hub):
    await mode(hub, "Laundry Done", value=True)
    await person(hub, "Ada")
    bo = await person(hub, "Bo")
    await teach(
        hub,
        "when Ada or Bo gets home, set the thermostat to 21, and if it is dark turn on the "
        "hall light, and if laundry done is on, tell them that the laundry is waiting",
    )
    await hub.set_clock("2026-06-10T23:30")
    await bo(True)
    assert taken(hub) == [("thermostat", {"target_temperature": 21}), HALL_ON]
    users = {user["name"]: user["id"] for user in (await hub.api("GET", "/users"))["users"]}
    for name, told in (("Bo", True), ("Ada", False)):
        key = (await hub.api("POST", "/keys", {"user": users[name]}))["key"]
        assert ("laundry is waiting" in str(await hub.api("GET", "/alerts", key=key))) is told


async def test_the_doorbell_tells_everyone(hub):
    calls = await action(hub, "snapshot")
    await teach(
        hub, "when the wall button is pressed, snapshot and urgently tell everyone At the door"
    )
    await press(hub, "wall-button")
    await eventually(lambda: calls)
    assert "At the door" in str(await hub.api("GET", "/alerts"))


async def test_any_device_offline_for_five_minutes(hub):
    await teach(hub, "tell me if any device is offline for 5 minutes")
    hub.driver.link.set_available("heater", False)
    await hub.wait(299)
    assert heard(hub) == []
    await hub.wait(2)
    assert heard(hub)[0].endswith("It is Heater.")


async def test_a_dark_theme_at_nine_or_at_the_start(hub):
    await mode(hub, "Dark Theme")
    await teach(
        hub, "every day at 9pm or when the hub starts, turn on dark theme if it is after 9pm"
    )
    await hub.power_cut("2026-06-10T15:00")
    assert await state(hub, "Dark Theme") == OFF
    await hub.power_cut("2026-06-10T22:00")
    assert await state(hub, "Dark Theme") == ON


async def test_a_button_turns_a_light_off(hub):
    await hub.report("hall-light", on=True)
    await teach(hub, "when I press the wall button, if the hall light is on, turn it off")
    await press(hub, "wall-button")
    await press(hub, "wall-button")
    assert taken(hub) == [HALL_OFF]


async def test_a_button_turns_a_light_on_to_suit_the_hour(hub):
    day = ON | {"brightness": 100, "color_temp": 4000}
    night = ON | {"brightness": 10, "color_temp": 2700}
    await hub.report("hall-light", on=False)
    await teach(
        hub,
        "when I press the wall button and the hall light is off, set it to 100% and 4000 kelvin if"
        " it is between 7am and 9pm, otherwise set it to 10% and 2700 kelvin",
    )
    await press(hub, "wall-button")
    await hub.set_clock("2026-06-10T23:00")
    await hub.report("hall-light", on=False)
    await press(hub, "wall-button")
    assert taken(hub) == [("hall-light", day), ("hall-light", night)]


@pytest.mark.parametrize(
    ("device", "name", "value", "minutes", "changes"),
    [
        ("TV", "playing", False, 5, OFF),
        ("Coffee Plug", "on", False, 30, ON),
        ("Hall Light", "on", True, 10, OFF),
    ],
)
async def test_a_device_that_stays_so_is_switched(hub, device, name, value, minutes, changes):
    key = device.lower().replace(" ", "-")
    word = "idle" if name == "playing" else "on" if value else "off"
    await mode(hub, "Auto Mode", value=True)
    await hub.report(key, **{name: not value})
    await teach(
        hub,
        f"when the {device} has been {word} for {minutes} minutes and auto mode is on,"
        f" turn it {'on' if changes == ON else 'off'}",
    )
    await hub.report(key, **{name: value})
    await hub.wait(minutes * 60 - 5)
    assert taken(hub) == []
    await hub.wait(6)
    assert taken(hub) == [(key, changes)]


async def test_the_garage_is_announced_and_the_volume_goes_back(hub):
    await hub.report("speaker", volume=20)
    await hub.report("garage-door", open=False)
    await teach(
        hub,
        "when the garage door opens between 7am and 11pm, set the speaker volume to 70 for 10"
        " seconds, and if it is dark turn on the hall light for 5 minutes, then wait 2 "
        "seconds and say the garage is open",
    )
    await hub.set_clock("2026-06-10T22:30")
    await hub.report("garage-door", open=True)
    assert (taken(hub), heard(hub)) == ([("speaker", {"volume": 70}), HALL_ON], [])
    await hub.wait(12, 3)
    assert (taken(hub), heard(hub)) == ([("speaker", {"volume": 20})], ["the garage is open"])


async def test_a_scene_when_the_sun_is_low_and_someone_is_home(hub):
    await (await person(hub, "Ada"))(True)
    await hub.report("tv", on=False)
    await scene(hub, "Dusk")
    await teach(hub, "when the sun is low, if Ada is home and the TV is off, activate dusk")
    await hub.wait((await hub.rules())[0]["next_run"] - hub.clock.time() + 1)
    assert taken(hub) == [HALL_ON]


async def test_lights_off_when_someone_leaves(hub):
    ada = await person(hub, "Ada")
    await teach(hub, "turn off the hall light when Ada leaves")
    await ada(True)
    await ada(False)
    assert taken(hub) == [HALL_OFF]


async def test_a_scene_when_the_tv_turns_on_near_sunset(hub):
    await scene(hub, "Film")
    await teach(hub, "when the TV turns on and the sun is low, activate the film scene")
    for time, sent in (("20:00", []), ("21:00", [HALL_ON])):
        await hub.set_clock(f"2026-06-10T{time}")
        await hub.report("tv", on=False)
        await hub.report("tv", on=True)
        assert taken(hub) == sent


async def test_a_burglar_alarm_sounds_flashes_and_alerts(hub):
    await teach(
        hub,
        "when the house alarm is triggered, sound the siren, send everyone an emergency "
        "alert, and flash the hall light twice",
    )
    await hub.report("hall-light", on=False)
    await hub.report("panel", triggered=True)
    await hub.wait(6, 1.1)
    assert taken(hub) == [("siren", ON), HALL_ON, HALL_OFF, HALL_ON, HALL_OFF]
    assert "The house alarm is triggered" in str(await hub.api("GET", "/alerts"))
