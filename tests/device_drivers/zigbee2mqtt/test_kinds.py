"""Sirens, valves, water heaters, fades and remotes, and what is listed as unsupported."""

import pytest

from tests.device_drivers.zigbee2mqtt.test_definitions import leaves, load, model
from tests.support.bridge import BUTTON, LIGHT, PLUG, THERMOSTAT, expose, feature_group, ranged

FADING = {"definition": {"exposes": LIGHT, "options": [{"name": "transition"}]}}


def real(name):
    return {"definition": next(one for one, _ in load() if one["model"] == name)}


async def test_a_siren_sounds_only_when_it_is_meant(bridge, connect):
    bridge.add("Porch Siren", [], listed=real("HS2WD-E"))
    bridge.add("Hall Siren", [], listed=real("NAS-AB03B3"), alarm="ON")
    bridge.add("Chime", [], listed=real("8720169277243"), state="ON")
    bridge.add("Smoke", [], listed=real("SMSZB-120"), smoke=True)
    bridge.add("Lamp", LIGHT, state="ON")
    home = await connect()
    kinds = [home.device(name).kind for name in ("Porch Siren", "Hall Siren", "Smoke")]
    assert kinds == ["siren", "siren", "sensor"]
    for sentence in ("turn everything off", "turn everything on"):
        await home.hub.chat(sentence)
    assert {name for name, _ in bridge.commands} == {"Lamp"}
    for changes, mode in (({"on": True}, "emergency"), ({"on": False}, "stop")):
        await home.hub.set("Porch Siren", **changes)
        await home.settle()
        await home.settle()
        assert bridge.commands[-1][1]["warning"]["mode"] == mode
    assert (await home.hub.set("Hall Siren", alarm=False))["status"] == "confirmed"
    assert home.state("Hall Siren")["on"] is False


def test_no_detector_is_a_siren():
    for definition, node in load():
        if {e["name"] for e in leaves(definition)} & {"smoke", "gas", "water_leak", "occupancy"}:
            assert "siren" not in [info.kind for info in node.describe()], definition["model"]
    sensor, siren = model("NAS-AB02B0").describe()
    assert (sensor.kind, sensor.key, siren.kind) == ("sensor", sensor.address, "siren")


async def test_a_water_valve_keeps_its_id_and_its_on(bridge, connect):
    address = bridge.add("Mains", [], listed=real("VA4200WZ"), state="OPEN", position=100)
    bridge.add("Hose", [], listed=real("R7060"), state="OFF")
    bridge.add("Radiator", PLUG, description="Thermal valve actuator for underfloor heating")
    bridge.add_group("Garden", "Hose")
    home = await connect()
    kinds = [home.device(name).kind for name in ("Mains", "Hose", "Garden", "Radiator")]
    assert kinds == ["valve", "valve", "valve", "switch"]
    assert home.device("Mains").id == f"zigbee2mqtt.{address}"
    for changes, wire in (
        ({"position": 40}, {"position": 40}),
        ({"on": False}, {"state": "CLOSE"}),
        ({"open": True}, {"state": "OPEN"}),
    ):
        assert (await home.hub.set("Mains", **changes))["status"] == "confirmed"
        assert bridge.commands[-1] == ("Mains", wire)


async def test_a_group_with_a_valve_in_it_opens_only_by_its_name(bridge, connect):
    bridge.add("Hose", [], listed=real("R7060"), state="OFF")
    bridge.add("Pump", PLUG, state="OFF")
    bridge.add_group("Garden Plugs", "Hose", "Pump")
    home = await connect()
    for sentence in (
        "turn everything on",
        "turn on all the plugs",
        "turn on everything but the hose",
    ):
        await home.hub.chat(sentence)
    assert {name for name, _ in bridge.commands} == {"Pump"}
    assert home.device("Garden Plugs").kind == "valve"
    await home.hub.set("Garden Plugs", on=True)
    assert bridge.commands[-1] == ("Garden Plugs", {"state": "ON"})


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("SLR2b", {":heat": "climate", ":water": "water_heater"}),
        ("RM3500ZB", {"": "water_heater"}),
        ("CCTFR6000", {f":{number}": "switch" for number in range(1, 9)}),
        ("QT-05M", {"": "valve"}),
        ("106-03", {"": "sensor"}),
    ],
)
def test_water_is_told_from_heating(name, kinds):
    node = model(name)
    assert {info.key.removeprefix(node.address): info.kind for info in node.describe()} == kinds


async def test_a_light_fades_if_its_converter_can_and_keeps_its_level(bridge, connect):
    bridge.add("Lamp", [], listed=FADING, state="OFF", brightness=51)
    bridge.add("Dimmer", LIGHT, state="OFF")
    bridge.add_group("Fading", "Lamp")
    bridge.add_group("Mixed", "Lamp", "Dimmer")
    home = await connect()
    fades = [home.device(n).can_set("transition") for n in ("Lamp", "Dimmer", "Fading", "Mixed")]
    assert fades == [True, False, True, False]
    await home.hub.set("Lamp", on=True)
    assert (bridge.commands.pop()[1], home.state("Lamp")["brightness"]) == ({"state": "ON"}, 20)
    assert (await home.hub.set("Lamp", on=False, transition=2.5))["status"] == "confirmed"
    assert bridge.commands.pop()[1] == {"state": "OFF", "transition": 2.5}
    assert bridge.commands == []


def test_no_tuya_datapoint_dimmer_claims_to_fade():
    fading = {
        definition["model"]
        for definition, node in load()
        for entry in node.entries
        if entry.function.kind == "light" and "transition" in entry.function.fields
    }
    assert len(fading) == 1663
    assert not [name for name in fading if "TS0601" in name]


async def test_a_blind_that_only_tilts_closes(bridge, connect):
    bridge.add("Den Blind", [feature_group("cover", ranged("tilt", 0, 100))], tilt=50)
    home = await connect()
    await home.hub.chat("close the den blind")
    assert (bridge.commands, home.state("Den Blind")["tilt"]) == ([("Den Blind", {"tilt": 0})], 0)


async def test_the_cooling_setpoint_keeps_the_name_that_stored_rules_use(bridge, connect):
    targets = {"occupied_heating_setpoint": 22, "occupied_cooling_setpoint": 26}
    bridge.add("Heat", THERMOSTAT, system_mode="cool", **targets)
    home = await connect()
    assert (await home.hub.set("Heat", occupied_cooling_setpoint=21))["status"] == "confirmed"
    sent = list(bridge.commands.pop()[1].items())
    assert sent == [("occupied_heating_setpoint", 20), ("occupied_cooling_setpoint", 21)]
    assert home.news("Heat")[-1]["occupied_cooling_setpoint"] == 21


def test_every_declared_action_and_unit_is_passed_on():
    for definition, node in load():
        declared = [e.get("values", []) for e in leaves(definition) if e["property"] == "action"]
        actions = {action for info in node.describe() for action in info.actions}
        assert actions == {str(one) for values in declared for one in values} - {""}
        for entry in node.entries:
            for name, field in entry.function.fields.items():
                if field.expose.type == "numeric" and field.property.type == "number":
                    converted = name in ("color_temp", "brightness", "position", "tilt", "speed")
                    assert converted or field.property.unit == (field.expose.unit or "")


async def test_what_cannot_be_used_is_listed_with_the_reason(bridge, connect):
    unusable = {
        "does not know this model": {"definition": None, "supported": False},
        "still asking": {"definition": None, "interview_state": "IN_PROGRESS"},
        "stopped answering": {"definition": None, "interview_state": "FAILED"},
        "pair it again": {"definition": None, "interview_completed": False, "interviewing": False},
        "only settings": {"definition": {"exposes": [expose("numeric", "linkquality")]}},
    }
    for reason, listed in unusable.items():
        bridge.add(reason, [], listed=listed)
    bridge.add("Lamp", LIGHT, state="ON")
    bridge.add("Remote", BUTTON)
    bridge.add_group("Remotes", "Remote")
    home = await connect()
    bridge.groups.append({"id": "one", "friendly_name": "Odd"})
    bridge.devices["twin"] = bridge.devices["Lamp"] | {"ieee_address": "0x77"}
    bridge.list_devices({"ieee_address": "no/such", "friendly_name": "Bad"})
    await home.settle()
    overview = await home.hub.api("GET", "/zigbee")
    reasons = {one["name"]: one["problem"] for one in overview["devices"] if one["problem"]}
    assert reasons.keys() == unusable.keys()
    assert all(name in reason for name, reason in reasons.items())
    problems = overview["problems"]
    assert [*problems] == ["Device 2 (Bad)", "Device 11 (Lamp)", "Group 2 (Odd)", "Group Remotes"]
    assert "not an IEEE address" in problems["Device 2 (Bad)"]
    assert "same address or name" in problems["Device 11 (Lamp)"]
    assert bridge.commands == []
