import pytest

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device


def sensor(name, unit, **more):
    return fake_device("Meter", Kind.SENSOR, "Hall", Property(name, "number", unit=unit, **more))


def shown(hub, name):
    device = hub.sdk.devices.get("fake.meter")
    return device.state[name], device.properties[name].unit


READINGS = [
    ("temperature", "F", 72, 22.22, "°C"),
    ("temperature", "℉", -40, -40, "°C"),
    ("temperature", "K", 293.15, 20, "°C"),
    ("temperature", "  C", 20.123, 20.123, "°C"),
    ("temperature", "", 20, 20, "°C"),
    ("temperature_calibration", "°F", 1.8, 1, "°C"),
    ("hysteresis_temperature", "K", 2, 2, "K"),
    ("color_temp", "K", 2700, 2700, "K"),
    ("power", "kW", 1.1, 1100, "W"),
    ("power", "KW", 0.007, 7, "W"),
    ("power", "mW", 2500, 2.5, "W"),
    ("power", "MW", 0.002, 2000, "W"),
    ("power", "kW", None, None, "W"),
    ("power", "kW", 10**400, None, "W"),
    ("power", "", 5, 5, "W"),
    ("power", "dBm", 5, 5, "dBm"),
    ("energy", "Wh", 123456789, 123456.789, "kWh"),
    ("current", "mA", 350, 0.35, "A"),
    ("leakage", "mA", 30, 30, "mA"),
    ("voltage", "mV", 2985, 2985, "mV"),
    ("pressure", "kPa", 101.3, 1013, "hPa"),
    ("pressure", "Bar", 2.3, 2.3, "bar"),
    ("illuminance", "lux", 40, 40, "lx"),
]


async def test_readings_arrive_in_household_units(start_hub):
    hub = await start_hub(devices=[])
    for name, unit, value, *expected in READINGS:
        hub.driver.link.remove("meter")
        hub.driver.link.add(sensor(name, unit))
        hub.driver.link.report("meter", {name: value})
        assert shown(hub, name) == tuple(expected), (name, unit)


@pytest.mark.parametrize(
    ("name", "first", "later", "value", "expected"),
    [("power", "W", "kW", 2, 2000), ("pressure", "bar", "kPa", 230, 2.3)],
)
async def test_a_device_that_changes_its_unit_reads_as_before(
    start_hub, name, first, later, value, expected
):
    hub = await start_hub(devices=[sensor(name, first)])
    hub.driver.link.add(sensor(name, later))
    hub.driver.link.report("meter", {name: value})
    assert shown(hub, name) == (expected, first)


@pytest.mark.parametrize("step", [None, 0.5])
async def test_every_half_degree_fahrenheit_is_sent_as_asked_and_confirmed(start_hub, step):
    limits = {"settable": True, "minimum": 40, "maximum": 99, "step": step}
    hub = await start_hub(devices=[sensor("limit", "°F", **limits)])
    for halves in range(80, 199):
        action = await hub.set("Meter", limit=round((halves / 2 - 32) / 1.8, 2))
        assert (hub.driver.sent[-1][1], action["status"]) == ({"limit": halves / 2}, "confirmed")
        assert round(shown(hub, "limit")[0] * 1.8 + 32, 1) == halves / 2


@pytest.mark.parametrize(
    ("name", "unit", "value", "words"),
    [
        ("away_temperature", "°C", 22.22, "away temperature 72 °F"),
        ("calibration", "°C", 1.5, "calibration 1.5 °C"),
        ("height", "mm", 35, "height 35 mm"),
    ],
)
async def test_a_command_is_worded_with_its_unit(start_hub, name, unit, value, words):
    hub = await start_hub(devices=[sensor(name, unit, settable=True)])
    await hub.api("PUT", "/settings", {"key": "core.units", "value": "us"})
    await hub.set("Meter", **{name: value})
    entries = (await hub.api("GET", "/audit"))["entries"]
    assert [one["summary"] for one in entries if one.get("device")] == [f"set Meter to {words}"]
