"""The home's electricity, by sentence and route. The sentences are model-labelled."""

import pytest
from msgspec.structs import replace

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device
from homeagent_edge.skills.history.service import History
from tests.language.talk import same
from tests.skills.history.conftest import Home, StillClock

HOUR = 3600
ON = Property("on", "boolean", settable=True)


def numbers(*names):
    return [Property(n, "number", unit="W" if "power" in n else "kWh") for n in names]


def plug(name, *names, area="Kitchen"):
    return fake_device(name, Kind.SWITCH, area, ON, *numbers(*names or ("power", "energy")))


def meter(name, *names):
    return fake_device(name, Kind.SENSOR, "Hall", *numbers(*names or ("power", "energy")))


async def start(start_hub, *devices):
    home = Home(await start_hub(devices=devices, clock=StillClock()))
    await setting(home, "core.timezone", "UTC")
    return home


async def setting(home, key, value):
    key = key if "." in key else f"plugin.history.{key}"
    return await home.hub.request("PUT", "/settings", {"key": key, "value": value})


@pytest.fixture
async def home(start_hub):
    """At noon on Tuesday. Monday took 10 kWh, of which the dryer 2 and the fridge 1.2."""
    devices = meter("Main Meter"), plug("Dryer", area="Garage"), plug("Fridge", "power")
    home = await start(start_hub, *devices, meter("Solar Inverter"))
    await home.report("fridge", on=True, power=50)
    for main, dryer, hours in ((100, 7, 12), (110, 9, 23), (114, 9.5, 1)):
        await home.report("main-meter", power=2400, energy=main)
        await home.report("solar-inverter", power=900, energy=main)
        await home.report("dryer", power=2000, energy=dryer, lasting=hours * HOUR)
    return home


async def say(home, *sentences):
    for sentence in sentences:
        reply = await home.hub.chat(sentence, conversation=sentences[0])
    return reply["response"]


SOLAR = " That leaves out Solar Inverter."
NOW = "The home is using 2.4 kW, by Main Meter."
MONDAY = "The home used 10 kWh yesterday, by Main Meter. That cost £3.50, with £0.50 of standing"
ANSWERS = {
    NOW: """how much power are we using?; how much electricity are we using right now;
        how many watts are we drawing; total power; power usage; what are we drawing in watts;
        how much energy is being used at the moment; please tell me how much power we're using""",
    f"{NOW} That is £0.72 an hour.": "what is the electricity costing us right now",
    MONDAY: """how much electricity did we use yesterday?; yesterday's energy usage;
        how many kWh did the house use yesterday; what did electricity cost yesterday;
        how much did we spend on electricity yesterday; what was our consumption yesterday;
        how much power did we get through yesterday; what was yesterday's electricity bill;
        how much electricity did we use yesterday|what did it cost?;
        how much electricity have we used today|and yesterday?""",
    "The home used 14 kWh this week, by Main Meter. That cost £5.20, with £1.00": """
        how much electricity have we used this week; total energy this week""",
    "The home used 4 kWh today": "how much electricity have we used; energy use today",
    "Dryer used 2 kWh yesterday. That cost £0.60.": """how much did the dryer cost yesterday;
        what did the dryer cost to run yesterday; how much energy did the dryer use yesterday;
        how much electricity did the garage use yesterday;
        how much electricity did we use yesterday|what about the dryer""",
    "Fridge used about 1.2 kWh yesterday.": "how much electricity did the fridge use yesterday",
    "Dryer used the most electricity yesterday: 2 kWh. Then Fridge (1.2 kWh).": """
        what used the most energy yesterday; which appliance used the most electricity yesterday""",
    "Solar Inverter counted 10 kWh yesterday.": "what did the solar inverter use in kWh yesterday",
    "I have no reading of electricity from": "how much electricity did we use last week",
}


async def test_questions_about_use_and_cost(home):
    for key, value in {"energy_price": 0.3, "standing_charge": 0.5, "currency": "£"}.items():
        await setting(home, key, value)
    wanted = {s.strip(): answer for answer, listed in ANSWERS.items() for s in listed.split(";")}
    found = {text: await say(home, *text.split("|")) for text in wanted}
    same({t: wanted[t] if found[t].startswith(wanted[t]) else found[t] for t in found}, wanted)


async def test_other_sentences_about_power_and_cost_are_left_alone(home):
    for text in (
        "how much does a dryer cost",
        "how much did the dryer cost",
        "what did it cost",
        "how much did we spend yesterday",
        "how much does electricity cost",
        "how much electricity does France use",
        "how much electricity will we use tomorrow",
        "use less power",
    ):
        reply = await say(home, text)
        assert "kW" not in reply, (text, reply)


async def test_no_cost_is_made_up_and_guests_learn_nothing(home):
    assert "don't know your price" in await say(home, "what did electricity cost yesterday")
    key = await home.hub.add_user("Visitor", "guest")
    assert "kWh" not in str(await home.hub.chat("how much energy did we use today", key=key))
    assert (await home.hub.request("GET", "/energy", key=key))[0] == 403


async def test_the_route_gives_use_by_day_and_by_device(home):
    await setting(home, "energy_price", 0.25)
    reply = await home.hub.api("GET", "/energy?start=yesterday")
    assert (reply["kwh"], reply["cost"], reply["basis"]) == (14, 3.5, "main_meter")
    assert reply["days"] == [
        {"date": "2026-01-05", "kwh": 10, "cost": 2.5},
        {"date": "2026-01-06", "kwh": 4, "cost": 1},
    ]
    assert [(d["name"], d["days"], d["counted"], d["estimated"]) for d in reply["devices"]] == [
        ("Main Meter", [10, 4], True, False),
        ("Dryer", [2, 0.5], False, False),
        ("Fridge", [1.2, 0.6], False, True),
    ]
    assert (await home.hub.request("GET", "/energy?start=-900d"))[0] == 400


async def test_a_device_may_go_while_its_use_is_being_read(home, monkeypatch):
    read = History.use

    async def use(*arguments, **options):
        home.hub.driver.link.remove("dryer")
        return await read(*arguments, **options)

    monkeypatch.setattr(History, "use", use)
    found = await home.hub.api("GET", "/energy?start=yesterday&end=today")
    assert [one["name"] for one in found["devices"]] == ["Main Meter", "Fridge"]


async def test_with_the_main_meter_out_of_reach_it_says_what_it_summed(home):
    home.link.set_available("main-meter", False)
    assert await say(home, "how much power are we using") == (
        "Dryer and Fridge are using 2.05 kW in all. With no reading from a main meter, that is"
        f" only what I can measure. I have nothing from Main Meter.{SOLAR}"
    )


async def test_a_plug_that_shows_its_last_power_when_off_or_gone_is_not_believed(start_hub):
    home = await start(start_hub, plug("Heater", "power"))
    await home.report("heater", on=True, power=1000, lasting=HOUR)
    await home.report("heater", on=False, lasting=2 * HOUR)
    await home.report("heater", on=True, lasting=20 * HOUR)
    assert (await home.hub.api("GET", "/energy"))["kwh"] == 1 + 6


def at(address, device):
    return replace(device, address=address)


PHASES = {"power_a": 100, "power_b": 200, "power_c": 300}
HOMES = {
    "plugs": (30, [(plug("A"), 10), (plug("B"), 20), (plug("Main Light"), 0)]),
    "a group": (10, [(plug("A"), 10), (replace(plug("All"), members=("a",)), 10)]),
    "an unnamed main meter": (500, [(meter("Shelly EM"), 500), (plug("A"), 100)]),
    "a meter too small to be one": (550, [(meter("Shed"), 50), (plug("A"), 500)]),
    "an appliance's meter": (600, [(meter("Oven"), 500), (plug("A"), 100)]),
    "two main meters": (500, [(meter("Grid"), 490), (meter("Smart Meter"), 500)]),
    "export": (-300, [(meter("Grid"), -300), (meter("PV"), 800), (plug("A"), 100)]),
    "phases": (600, [(meter("Mains", *PHASES), PHASES)]),
    "phases and their sum": (600, [(meter("Mains", "power", *PHASES), PHASES | {"power": 600})]),
    "a first phase with no letter": (
        30,
        [(meter("Mains", "power", "power_phase_b"), {"power": 10, "power_phase_b": 20})],
    ),
    "a strip and its total": (
        30,
        [
            (at("s", plug("Strip 1")), 10),
            (at("s", plug("Strip 2")), 20),
            (at("s", meter("Strip")), 30),
        ],
    ),
    "a total on the first channel": (
        30,
        [
            (at("s", plug("Strip 1", "power", "raw_power")), {"power": 10, "raw_power": 30}),
            (at("s", plug("Strip 2")), 20),
        ],
    ),
}


async def test_nothing_counts_twice(start_hub):
    home, found = await start(start_hub), {}
    for name, (_, rows) in HOMES.items():
        home.link.sync([device for device, _ in rows])
        for device, watts in rows:
            home.link.report(device.key, watts if isinstance(watts, dict) else {"power": watts})
        found[name] = (await home.hub.api("GET", "/energy/power"))["watts"]
    assert found == {name: watts for name, (watts, _) in HOMES.items()}


async def test_an_owner_marks_the_main_meter(start_hub):
    home = await start(start_hub, meter("Cellar"), plug("Dryer"), fake_device("Lamp", Kind.LIGHT))
    await home.report("cellar", power=700)
    await home.report("dryer", power=400)
    assert "not added 400 W of Dryer" in await say(home, "how much power are we using")
    for wrong in ("Lamp", "Nothing"):
        assert (await setting(home, "main_meter", [wrong]))[0] == 400
    await setting(home, "main_meter", ["Cellar"])
    await home.hub.api("PATCH", "/devices/fake.cellar", {"name": "Fuse Box"})
    assert await say(home, "how much power are we using") == "The home is using 700 W, by Fuse Box."
