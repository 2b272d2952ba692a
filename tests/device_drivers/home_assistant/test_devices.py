"""Which entities are listed, and as what."""

import json

from tests.device_drivers.home_assistant.steps import lists, names, setting, shows
from tests.support import eventually
from tests.support.bridge import LIGHT, Bridge
from tests.support.broker import Broker

DIAGNOSTIC = {"entity_category": "diagnostic"}


def measure(ha, entity_id, value, device, device_class, unit, **more):
    ha.add(entity_id, value, device, device_class=device_class, unit_of_measurement=unit, **more)


async def test_entities_are_grouped_by_device_with_rooms_floors_aliases_and_people(ha, bridged):
    ha.area("Garden")
    ha.device("Kettle", "Hall")
    ha.add(
        "switch.kettle", "on", "Kettle", row={"aliases": [None, "Boiler"]}, device_class="outlet"
    )
    measure(ha, "sensor.kettle_power", "1.8", "Kettle", "power", "kW")
    measure(ha, "sensor.kettle_signal", "-60", "Kettle", "signal_strength", "dBm", row=DIAGNOSTIC)
    ha.add("switch.kettle_led", "on", "Kettle", row={"entity_category": "config"})
    ha.add("switch.secret", "on", row={"hidden_by": "user"})
    ha.device("Weather", "Hall")
    measure(ha, "sensor.weather_temperature", "68", "Weather", "temperature", "°F")
    measure(ha, "sensor.weather_battery", "80", "Weather", "battery", "%", row=DIAGNOSTIC)
    measure(ha, "sensor.soil", "33", "Weather", "humidity", "%", row={"area_id": "Garden"})
    ha.device("Door", "Hall")
    ha.add("binary_sensor.door_contact", "off", "Door", device_class="door")
    ha.device("Strip", "Garden")
    ha.device("Socket", parent_device_id="Strip")
    ha.add("switch.fountain", "off", "Socket")
    measure(ha, "sensor.gas_meter", "1200", None, "gas", "m³")
    ha.add("person.owner", "Work")
    ha.device("Bridge", identifiers=[["mqtt", "zigbee2mqtt_bridge_0x00124b0000000001"]])
    ha.add("switch.permit_join", "off", "Bridge")
    ha.add("script.open_everything", "off")
    hub = await bridged()
    own = [device for device in await hub.devices() if device["driver"] == "home_assistant"]
    found = {d["name"]: (d["kind"], d["area"], d["state"]) for d in own}
    assert found == {
        "Hall Light": ("light", "Hall", {"on": False, "brightness": None}),
        "Kettle": ("switch", "Hall", {"on": True, "power": 1800, "running": True}),
        "Weather": ("sensor", "Hall", {"temperature": 20, "battery": 80}),
        "Soil": ("sensor", "Garden", {"humidity": 33}),
        "Door": ("sensor", "Hall", {"open": False}),
        "Fountain": ("switch", "Garden", {"on": False}),
        "Gas Meter": ("sensor", None, {"gas_used": 1200}),
        "Owner": ("person", None, {"home": False}),
    }
    assert (await hub.device("Kettle"))["aliases"] == ["Boiler"]
    hall = {"name": "Hall", "floor": "Ground floor", "aliases": ["Lobby"]}
    assert hall in (await hub.api("GET", "/areas"))["areas"]
    await hub.chat("turn on the lights in the lobby")
    assert ha.calls == [("light.hall_light", "turn_on", {})]
    await hub.api("PUT", "/areas/Hall", {"floor": "Downstairs"})
    ha.area("Loft", aliases=["Hall"])
    await eventually(lambda: len(hub.sdk.devices.areas()) == 3)
    assert hall | {"floor": "Downstairs"} in (await hub.api("GET", "/areas"))["areas"]
    assert (await hub.device("Hall Light"))["area"] == "Hall"


async def test_changes_in_home_assistant_are_followed_and_a_device_keeps_its_id(ha, bridged):
    hub = await bridged()
    before = (await hub.device("Hall Light"))["id"]
    row = ha.entities["light.hall_light"]
    ha.remove("light.hall_light")
    ha.add("light.lamp", "on", row=row)
    ha.add("switch.pump", "off")
    await lists(hub, "Lamp", "Pump")
    assert (await hub.device("Lamp"))["id"] == before
    ha.set("light.lamp", supported_color_modes=["color_temp"], color_temp_kelvin=2700)
    await shows(hub, "Lamp", color_temp=2700)
    ha.edit("switch.pump", hidden_by="user")
    await lists(hub, "Lamp")


async def test_an_owner_narrows_what_comes_in(ha, bridged):
    ha.labels.append({"label_id": "l1", "name": "For the hub"})
    ha.add("switch.pump", "off", row={"labels": ["l1"]})
    ha.add("switch.tv", "off", row={"platform": "webostv"})
    hub = await bridged()
    for only, leave_out, expected in [
        ([], ["WebOSTV"], ["Hall Light", "Pump"]),
        (["for the hub"], [], ["Pump"]),
        (["Hall", "switch.*"], ["switch.pump"], ["Hall Light", "Tv"]),
    ]:
        await setting(hub, "only", only)
        await setting(hub, "leave_out", leave_out)
        await lists(hub, *expected)


async def test_whatever_could_open_the_house_starts_guarded(ha, bridged):
    ha.device("Front Door")
    ha.add("lock.front_door", "locked", "Front Door")
    ha.add("button.unlatch", "unknown", "Front Door")
    ha.add("cover.garage", "closed", row={"hidden_by": "user"}, device_class="garage")
    ha.add("cover.gate", "closed", device_class="gate", supported_features=3)
    ha.add("cover.blind", "closed", supported_features=3)
    ha.add("cover.inner", "closed", supported_features=3)
    ha.add(
        "cover.all", "closed", group_entities=["cover.blind", "cover.inner"], supported_features=3
    )
    ha.states["cover.inner"]["a"]["entity_id"] = ["cover.garage", "cover.all"]
    ha.add("alarm_control_panel.alarm", "armed_away")
    ha.add("switch.gate_relay", "off")
    ha.add("switch.garage_lamp", "off")
    hub = await bridged()
    guarded = {device["name"] for device in await hub.devices() if device["guarded"]}
    assert guarded == {"Front Door", "Unlatch", "Gate", "Inner", "All", "Alarm", "Gate Relay"}
    reply = await hub.chat("unlock the front door")
    assert (reply["actions"][0]["status"], ha.calls) == ("awaiting_approval", [])


async def test_a_guest_learns_nothing_of_where_people_are(ha, bridged):
    ha.device("Phone")
    ha.add("person.sam", "Elm Street Clinic")
    ha.add("sensor.geocoded_location", "12 Elm Street", "Phone", row={"platform": "mobile_app"})
    ha.add("sensor.sam_distance", "4200", row={"platform": "proximity"}, unit_of_measurement="m")
    ha.add("sensor.level", "80", "Phone", row={"platform": "mobile_app"}, device_class="battery")
    hub = await bridged()
    await lists(hub, "Hall Light", "Household", "Phone", "Sam")
    seen = await hub.api("GET", "/devices", key=await hub.add_user("Visitor", "guest"))
    assert [list(device["state"]) for device in seen["devices"]] == [
        ["on", "brightness"],
        ["battery"],
    ]


async def test_attributes_of_any_shape_spoil_nothing_else(ha, bridged):
    odd = {"supported_features": "many", "friendly_name": 7, "hs_color": ["a"], "brightness": {}}
    ha.add("light.odd", "on", supported_color_modes=["hs", 5], **odd)
    ha.add("climate.odd_heat", "heat", hvac_modes="heat", supported_features=3, min_temp="NaN")
    ha.add("climate.vast", "heat", supported_features=1, min_temp=1.7e308)
    measure(ha, "sensor.big", "1e999", None, "power", "W")
    ha.add("switch.no_unique_id", "on")
    del ha.entities["switch.no_unique_id"]
    hub = await bridged()
    assert await names(hub) == ["Big", "Hall Light", "No Unique Id", "Odd Heat", "Vast", "odd"]
    assert (await hub.device("odd"))["state"] == {"on": True, "brightness": None, "color": None}
    assert (await hub.device("Big"))["state"]["power"] is None


async def test_what_the_hub_reaches_itself_or_offers_is_not_listed_again(ha, bridged, tmp_path):
    async with Broker(tmp_path / "broker") as broker:
        bridge = await Bridge.on(broker)
        bridge.add("0xbulb", LIGHT, state="OFF")
        await bridge.start()
        hub = await bridged({"HOMEAGENT_MQTT_URL": broker.url})
        ieee = (await eventually(lambda: hub.device("0xbulb")))["address"]
        ha.device("Bulb", "Hall", identifiers=[["mqtt", f"zigbee2mqtt_{ieee}"]])
        ha.add("light.reading_lamp", "off", "Bulb")
        ha.device("Pond", connections=[["mac", "a4:cf:12:00:0b:7e"]])
        ha.add("switch.fountain", "off", "Pond")
        ha.device("Ours", manufacturer="HomeAgent Edge")
        ha.add("switch.relay_on_a_pin", "off", "Ours")
        await lists(hub, "0xbulb", "Fountain", "Hall Light")
        bulb = await hub.device("0xbulb")
        assert (bulb["area"], bulb["aliases"]) == ("Hall", ["Reading Lamp"])

        board = {"ids": "pond", "name": "Pond", "cns": [["mac", "a4cf12000b7e"]]}
        relay = json.dumps({"name": "Relay", "cmd_t": "pond/set", "uniq_id": "r1", "dev": board})
        hub.sdk.mqtt.publish("homeassistant/switch/pond/r1/config", relay.encode(), retain=True)
        await eventually(lambda: hub.sdk.devices.find("Fountain").driver == "mqtt_discovery")
        await lists(hub, "0xbulb", "Fountain", "Hall Light")
        export = {"key": "plugin.mqtt_discovery.export_drivers", "value": ["home_assistant"]}
        assert (await hub.request("PUT", "/settings", export))[0] == 400
