"""Automations of the kind that real households keep, each rebuilt and run. Model-labelled."""

import pytest

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import OFF, ON, step
from tests.skills.rules.parts import HOME, PRESS, branch, heard, press, reading, spoken, taken
from tests.support import eventually

MORE = [
    fake_device("Panel", Kind.SENSOR, "Hall", Property("triggered", "boolean")),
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
    return {"plugin": f"{hub.sdk.name}.{name}"}, calls


async def scene(hub, name):
    await hub.api("POST", "/scenes", {"name": name, "commands": [step("Hall Light", ON)]})
    return {"scene": name}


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
    comfort = {"device": "Comfort", "property": "value"}
    low = {
        "device": "Thermostat",
        "property": "target_temperature",
        "compare": comfort | {"test": "below"},
    }
    await hub.rule(
        {"at": "06:00"},
        {"device": "Thermostat", "set_from": {"target_temperature": comfort}},
        or_when=[{"alarm": True, "offset_minutes": -30}],
        only_if=[reading("Auto Heating", "on"), low],
    )
    await hub.ask("timer_set", at="05:30")
    await hub.wait_until("2026-06-11T05:00:01")
    assert taken(hub) == [("thermostat", {"target_temperature": 21})]
    await hub.wait_until("2026-06-11T06:00:01")
    assert taken(hub) == []


async def test_a_service_is_called_every_five_minutes(hub):
    refresh, calls = await action(hub, "refresh")
    await hub.rule({"every_seconds": 300}, refresh)
    await hub.wait(602, 301)
    await eventually(lambda: len(calls) == 2)


async def test_buttons_set_and_clear_a_sleep_mode(hub):
    await mode(hub, "Sleep Mode")
    asleep = reading("Sleep Mode", "on")
    when, *or_when = buttons("off", "on")
    bedtime = branch(
        [{"trigger": 1}, {"not": asleep}], step("Sleep Mode", ON), step("Hall Light", OFF)
    )
    await hub.rule(
        when, bedtime, branch([{"trigger": 2}], step("Sleep Mode", OFF)), or_when=or_when
    )
    assert (await click(hub, "off"), await click(hub, "off")) == ([HALL_OFF], [])
    await click(hub, "on")
    assert await state(hub, "Sleep Mode") == OFF


async def test_a_weekly_flag(hub):
    await mode(hub, "Green Bin")
    await hub.rule({"at": "18:00", "days": ["thu"]}, step("Green Bin", ON))
    await hub.wait_until("2026-06-10T18:01")
    assert await state(hub, "Green Bin") == OFF
    await hub.wait_until("2026-06-11T18:00:01")
    assert await state(hub, "Green Bin") == ON


async def test_the_washers_door_resets_its_state(hub):
    await mode(
        hub, "Washer", kind="choice", options=["Off", "Washing", "Finished"], value="Finished"
    )
    busy = {"any_of": [reading("Washer", "option", one) for one in ("Washing", "Finished")]}
    await hub.rule(reading("Back Door", "open"), step("Washer", {"option": "Off"}), only_if=[busy])
    await hub.report("back-door", open=True)
    assert await state(hub, "Washer") == {"option": "Off"}


async def test_whoever_arrives_is_told_of_the_laundry(hub):
    await mode(hub, "Laundry Done", value=True)
    await person(hub, "Ada")
    bo = await person(hub, "Bo")
    await hub.rule(
        reading("Ada", "home"),
        step("Thermostat", {"target_temperature": 21}),
        branch([{"dark": True}], step("Hall Light", ON)),
        branch(
            [reading("Laundry Done", "on")], {"message": "{device}, the laundry", "to": "{device}"}
        ),
        or_when=[reading("Bo", "home")],
    )
    await hub.set_clock("2026-06-10T23:30")
    await bo(True)
    assert taken(hub) == [("thermostat", {"target_temperature": 21}), HALL_ON]
    users = {user["name"]: user["id"] for user in (await hub.api("GET", "/users"))["users"]}
    for name, told in (("Bo", True), ("Ada", False)):
        key = (await hub.api("POST", "/keys", {"user": users[name]}))["key"]
        assert ("Bo, the laundry" in str(await hub.api("GET", "/alerts", key=key))) is told


async def test_the_doorbell_tells_everyone(hub):
    snapshot, calls = await action(hub, "snapshot")
    await hub.rule(
        PRESS, {"message": "At the door", "to": "everyone", "urgency": "urgent"}, snapshot
    )
    await press(hub)
    await eventually(lambda: calls)
    assert "At the door" in str(await hub.api("GET", "/alerts"))


async def test_any_device_offline_for_five_minutes(hub):
    when = {"any_device": True, "property": "available", "equals": False, "for_seconds": 300}
    await spoken(hub, when, {"message": "{device} is offline"})
    hub.driver.link.set_available("heater", False)
    await hub.wait(299)
    assert heard(hub) == []
    await hub.wait(2)
    assert heard(hub) == ["Heater is offline"]


async def test_a_dark_theme_at_nine_or_at_the_start(hub):
    await mode(hub, "Dark Theme")
    await hub.rule(
        {"at": "21:00"},
        step("Dark Theme", ON),
        or_when=[{"startup": True}],
        only_if=[{"after": "21:00"}],
    )
    await hub.power_cut("2026-06-10T15:00")
    assert await state(hub, "Dark Theme") == OFF
    await hub.power_cut("2026-06-10T22:00")
    assert await state(hub, "Dark Theme") == ON


async def test_a_button_turns_a_light_off(hub):
    await hub.report("hall-light", on=True)
    await hub.rule(PRESS, step("Hall Light", OFF), only_if=[reading("Hall Light", "on")])
    await press(hub)
    await press(hub)
    assert taken(hub) == [HALL_OFF]


async def test_a_button_turns_a_light_on_to_suit_the_hour(hub):
    day, night = {"brightness": 100, "color_temp": 4000}, {"brightness": 10, "color_temp": 2700}
    by_hour = branch(
        [{"after": "07:00", "before": "21:00"}],
        step("Hall Light", day),
        **{"else": [step("Hall Light", night)]},
    )
    await hub.report("hall-light", on=False)
    await hub.rule(PRESS, by_hour, only_if=[reading("Hall Light", "on", False)])
    await press(hub)
    await hub.set_clock("2026-06-10T23:00")
    await hub.report("hall-light", on=False)
    await press(hub)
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
    await mode(hub, "Automations", value=True)
    await hub.report(key, **{name: not value})
    when = reading(device, name, value, for_seconds=minutes * 60)
    await hub.rule(when, step(device, changes), only_if=[reading("Automations", "on")])
    await hub.report(key, **{name: value})
    await hub.wait(minutes * 60 - 5)
    assert taken(hub) == []
    await hub.wait(6)
    assert taken(hub) == [(key, changes)]


async def test_the_garage_is_announced_and_the_volume_goes_back(hub):
    await hub.report("speaker", volume=20)
    await hub.report("garage-door", open=False)
    await spoken(
        hub,
        reading("Garage Door", "open"),
        step("Speaker", {"volume": 70}, for_seconds=10),
        branch([{"dark": True}], step("Hall Light", ON, for_seconds=300)),
        {"wait_seconds": 2},
        {"message": "{device} is {value}"},
        only_if=[{"after": "07:00", "before": "23:00"}],
    )
    await hub.set_clock("2026-06-10T22:30")
    await hub.report("garage-door", open=True)
    assert (taken(hub), heard(hub)) == ([("speaker", {"volume": 70}), HALL_ON], [])
    await hub.wait(12, 3)
    assert (taken(hub), heard(hub)) == ([("speaker", {"volume": 20})], ["Garage Door is open"])


async def test_a_scene_when_the_sun_is_low_and_someone_is_home(hub):
    await (await person(hub, "Ada"))(True)
    await hub.report("tv", on=False)
    only_if = [reading("Ada", "home"), reading("TV", "on", False)]
    rule = await hub.rule(
        {"at": "sunset", "offset_minutes": -45}, await scene(hub, "Dusk"), only_if=only_if
    )
    await hub.wait(rule["next_run"] - hub.clock.time() + 1)
    assert taken(hub) == [HALL_ON]


async def test_lights_off_when_someone_leaves(hub):
    ada = await person(hub, "Ada")
    await hub.rule(reading("Ada", "home", False), step("Hall Light", OFF))
    await ada(True)
    await ada(False)
    assert taken(hub) == [HALL_OFF]


async def test_a_scene_when_the_tv_turns_on_near_sunset(hub):
    await hub.rule(
        reading("TV", "on"),
        await scene(hub, "Film"),
        only_if=[{"dark": True, "margin_minutes": 45}],
    )
    for time, sent in (("20:00", []), ("21:00", [HALL_ON])):
        await hub.set_clock(f"2026-06-10T{time}")
        await hub.report("tv", on=False)
        await hub.report("tv", on=True)
        assert taken(hub) == sent


async def test_a_burglar_alarm_sounds_flashes_and_alerts(hub):
    second = {"wait_seconds": 1}
    flash = {"repeat": 2, "then": [step("Hall Light", ON), second, step("Hall Light", OFF), second]}
    alert = {"message": "The alarm is going", "to": "everyone", "urgency": "emergency"}
    await hub.rule(reading("Panel", "triggered"), step("Siren", ON), alert, flash)
    await hub.report("panel", triggered=True)
    await hub.wait(6, 1.1)
    assert taken(hub) == [("siren", ON), HALL_ON, HALL_OFF, HALL_ON, HALL_OFF]
    assert "The alarm is going" in str(await hub.api("GET", "/alerts"))
