import asyncio
import subprocess
import sys

from tests.device_drivers.mqtt_discovery.conftest import (
    ROUTE,
    names_become,
    out_of_reach,
    setting,
    state_of,
    subscribed,
)
from tests.support import bridge as zigbee
from tests.support import eventually

NODE = {"ids": "a4cf12", "name": "Shed", "mf": "espressif", "mdl": "esp32", "sa": "Garden"}
PLUG = {"name": "Plug", "cmd_t": "plug/set", "stat_t": "plug/state", "uniq_id": "plug 1/é"}


def esphome(platform, name, **more):
    topics = {"stat_t": f"shed/{platform}/{name}/state", "avty_t": "shed/status"}
    if platform in ("switch", "button"):
        topics["cmd_t"] = f"shed/{platform}/{name}/command"
    config = {"name": name, "uniq_id": f"ESP{platform}{name}", "dev": NODE} | topics | more
    return f"{platform}/shed/{name}", config


async def problems(hub):
    return (await hub.api("GET", ROUTE))["problems"]


async def test_one_function_is_one_entry_with_its_readings(hub, peer, announce, caplog):
    announce(*esphome("switch", "Pump"))
    announce(*esphome("sensor", "Air", dev_cla="temperature", unit_of_meas="°F"))
    announce(*esphome("sensor", "Chip", dev_cla="temperature", ent_cat="diagnostic"))
    announce(*esphome("button", "Restart", dev_cla="restart"))
    announce("camera/shed/eye", {"t": "shed/eye", "dev": NODE})
    await out_of_reach(hub, "Shed Pump")
    peer.publish("shed/status", "online", retain=True)
    peer.publish("shed/sensor/Air/state", "68", retain=True)
    peer.publish("shed/sensor/Chip/state", "55", retain=True)
    pump = await state_of(hub, "Shed Pump", on=None, temperature=20, chip=55)
    assert (pump["kind"], pump["area"], pump["model"]) == ("switch", "Garden", "espressif esp32")
    assert pump["properties"]["restart"]["setting"]
    await names_become(hub, "Shed Pump")
    peer.publish("shed/sensor/Air/state", "nan")
    await state_of(hub, "Shed Pump", temperature=None)
    for word in ("offline", "offline"):
        peer.publish("shed/status", word)
    await out_of_reach(hub, "Shed Pump")
    assert (await hub.set("Shed Pump", on=True))["status"] == "failed"
    peer.publish("shed/status", '{"state": "online"}')
    await state_of(hub, "Shed Pump", chip=55)
    assert (caplog.text.count("is out of reach"), caplog.text.count("is back")) == (1, 1)


async def test_several_functions_have_an_entry_each_and_keep_their_ids(hub, peer, announce):
    announce(*esphome("switch", "Pump"))
    await out_of_reach(hub, "Shed Pump")
    await subscribed(hub)
    peer.publish("shed/status", "online")
    pump = await state_of(hub, "Shed Pump")
    announce(*esphome("binary_sensor", "Door", dev_cla="door"))
    announce(*esphome("sensor", "Damp", dev_cla="humidity"))
    for probe in ("Soil", "Tank"):
        announce(*esphome("sensor", probe, dev_cla="temperature"))
    peer.publish("shed/binary_sensor/Door/state", "ON", retain=True)
    peer.publish("shed/sensor/Tank/state", "7.5", retain=True)
    await names_become(hub, "Shed", "Shed Pump", "Shed Door", "Shed Soil", "Shed Tank")
    assert (await state_of(hub, "Shed Door", open=True))["address"] == pump["address"]
    await state_of(hub, "Shed Tank", temperature=7.5)
    assert (await state_of(hub, "Shed Pump"))["id"] == pump["id"]


async def test_a_tasmota_style_plug_is_spoken_to(hub, peer, announce):
    shared = {"~": "tele/tv/", "avty_t": "~LWT", "pl_avail": "Online", "pl_not_avail": "Offline"}
    relay = {"name": "TV", "cmd_t": "cmnd/tv/POWER", "stat_t": "~STATE", "uniq_id": "AB_RL_1"}
    announce(
        "switch/AB_RL_1",
        shared | relay | {"val_tpl": "{{value_json.POWER}}", "dev": {"ids": ["AB"]}},
    )
    meter = {"name": "TV Power", "stat_t": "~SENSOR", "dev_cla": "power", "unit_of_meas": "W"}
    meter |= {"val_tpl": "{{value_json['ENERGY']['Power']}}", "dev": {"ids": ["AB"], "name": "TV"}}
    announce("sensor/AB_power", shared | meter)
    peer.publish("tele/tv/LWT", "Online", retain=True)
    peer.publish("tele/tv/SENSOR", {"ENERGY": {"Power": 85}}, retain=True)
    await state_of(hub, "TV", power=85)
    reply = asyncio.create_task(hub.chat("turn on the tv"))
    await peer.take("cmnd/tv/POWER")
    peer.publish("tele/tv/STATE", {"POWER": "ON"})
    assert (await reply)["actions"][0]["status"] == "confirmed"


async def test_a_device_based_announcement_is_added_changed_and_withdrawn(hub, peer, announce):
    def component(name):
        template = f"{{{{ value_json.{name} | round(1) }}}}"
        return {"p": "sensor", "dev_cla": name, "val_tpl": template, "uniq_id": name}

    whole = {"dev": {"ids": "x", "name": "Attic"}, "o": {"name": "maker"}, "stat_t": "attic"}
    parts = {name: component(name) for name in ("temperature", "humidity")}
    announce("device/attic", whole | {"cmps": parts})
    peer.publish("attic", {"temperature": 30.04, "humidity": 20}, retain=True)
    await state_of(hub, "Attic", temperature=30, humidity=20)
    announce("device/attic", whole | {"cmps": parts | {"humidity": {"p": "sensor"}}})

    async def only_temperature():
        return list((await hub.device("Attic"))["properties"]) == ["temperature"]

    await eventually(only_temperature)
    announce("device/attic", b"")
    await names_become(hub)


async def test_a_renamed_device_keeps_its_id_and_room(hub, announce):
    announce("switch/plug", PLUG)
    before = await hub.api("PATCH", await hub.path("Plug"), {"area": "Den"})
    announce("switch/plug", PLUG | {"name": "cuisine/prise électrique"})
    after = await state_of(hub, "cuisine/prise électrique")
    assert (after["id"], after["area"]) == (before["id"], "Den")


async def test_a_zigbee_device_appears_once(hub, broker, announce):
    bridge = await zigbee.Bridge.on(broker)
    bridge.add("Lamp", zigbee.LIGHT, state="OFF")
    await bridge.start()
    address = (await state_of(hub, "Lamp"))["address"]

    def light(name, base, address):
        device = {"identifiers": [f"zigbee2mqtt_{address}"], "name": name}
        return {"name": None, "command_topic": f"{base}/{name}/set", "device": device}

    announce("light/lamp/light", light("Lamp", "zigbee2mqtt", address))
    announce("light/again/light", light("Lamp", "bridged", address))
    announce("light/early/light", light("Not Yet Listed", "zigbee2mqtt", "0x" + "1" * 16))
    announce("light/barn/light", light("Barn", "second_network", "0x" + "2" * 16))
    await names_become(hub, "Barn")


async def test_a_retained_press_is_not_a_press_and_a_live_one_counts_once(hub, peer, announce):
    presses = hub.record("device_action")
    device = {"ids": "b", "name": "Bell"}
    peer.publish("bell/event", {"event_type": "double"}, retain=True)
    announce("event/bell", {"stat_t": "bell/event", "evt_typ": ["single", "double"], "dev": device})
    trigger = {"atype": "trigger", "t": "bell/action", "type": "action", "stype": "single"}
    announce("device_automation/bell", trigger | {"pl": "single", "dev": device})
    remote = {"type": "button_long_press", "stype": "button_1", "t": "remote"}
    announce("device_automation/remote", trigger | remote | {"dev": {"ids": "r", "name": "Remote"}})
    assert {(await state_of(hub, name))["kind"] for name in ("Bell", "Remote")} == {"button"}
    peer.publish("bell/event", {"event_type": "single"})
    peer.publish("bell/action", "single")
    peer.publish("remote", "HOLD")
    await eventually(lambda: len(presses) >= 2)
    assert [press.payload["action"] for press in presses] == ["single", "button_1_long"]


async def test_retained_state_sets_nothing_off(hub, peer, announce):
    changes = hub.record("device_state")
    peer.publish("plug/state", "ON", retain=True)
    announce("switch/plug", PLUG)
    await state_of(hub, "Plug", on=True)
    peer.publish("plug/state", "OFF")
    await state_of(hub, "Plug", on=False)
    assert [change.payload["live"] for change in changes] == [False, True]


async def test_a_command_is_never_retained_or_late_and_restarts_lose_nothing(hub, broker, peer):
    peer.publish("homeassistant/switch/plug/config", PLUG | {"retain": True})
    await state_of(hub, "Plug")
    peer.handler = lambda one: one.topic == "plug/set" and peer.publish("plug/state", one.payload)
    assert (await hub.set("Plug", on=True))["status"] == "confirmed"
    newcomer = await broker.peer("plug/set")
    await newcomer.flush()
    assert newcomer.messages == []
    await broker.stop()
    await out_of_reach(hub, "Plug")
    assert (await hub.set("Plug", on=False))["status"] == "failed"
    await broker.start()
    for _ in range(2):
        await peer.ready()
        await state_of(hub, "Plug")
        assert (await hub.set("Plug", on=True))["status"] == "confirmed"
        await hub.restart()
    assert [message.payload for message in peer.on("plug/set")] == [b"ON"] * 3


async def test_bad_messages_are_dropped_and_named_and_the_next_arrives(hub, peer, announce, caplog):
    announce("sensor/level", {"name": "Tank", "stat_t": "tank", "unit_of_meas": "l"})
    await state_of(hub, "Tank")
    for payload in (b"\x92", b"full", b"1" * 70_000, b"\xef\xbb\xbf12"):
        peer.publish("tank", payload)
    await state_of(hub, "Tank", tank=12)
    assert caplog.text.count("was dropped") == 1
    bad = {
        "not valid JSON": b"{\x92",
        "must be a set of fields": [1],
        "command_topic is missing": {"name": "x"},
        "may not hold + or #": {"cmd_t": "a/#"},
        "not a valid topic": {"cmd_t": "a", "stat_t": "a/#/b"},
        "at least one level": {"cmd_t": "a", "stat_t": "#"},
        "own input topics": {"cmd_t": "homeagent/input/hall"},
        "not a valid template": {"cmd_t": "a", "val_tpl": "{{ ( }}"},
        "name must be text": {"cmd_t": "a", "name": {}},
        "device must be an object": {"cmd_t": "a", "dev": 3},
    }
    for number, config in enumerate(bad.values()):
        announce(f"switch/bad{number}", config)
    announce("sensor/level", b"oops")
    announce("switch/plug", PLUG)
    await names_become(hub, "Tank", "Plug")
    told = str(await problems(hub))
    assert [words for words in bad if words not in told] == []


async def test_readings_expire_and_motion_ends_by_itself(hub, peer, announce):
    announce(
        "sensor/t", {"name": "Pond", "stat_t": "pond", "dev_cla": "temperature", "exp_aft": 600}
    )
    announce(
        "binary_sensor/m", {"name": "Path", "stat_t": "path", "dev_cla": "motion", "off_dly": 90}
    )
    await names_become(hub, "Pond", "Path")
    peer.publish("pond", "4")
    peer.publish("path", "ON")
    await state_of(hub, "Path", occupancy=True)
    hub.clock.advance(100)
    await state_of(hub, "Path", occupancy=False)
    await state_of(hub, "Pond", temperature=4)
    hub.clock.advance(500)
    await out_of_reach(hub, "Pond")
    peer.publish("pond", "5")
    await state_of(hub, "Pond", temperature=5)


async def test_openers_are_guarded_whatever_they_are_announced_as(hub, peer, announce):
    device = {"ids": "s", "name": "Side"}
    announce("button/a", {"name": "Garage Door", "cmd_t": "garage"})
    announce("switch/b", {"name": "Garage Light", "cmd_t": "light"})
    announce("cover/c", {"name": "Drive", "cmd_t": "drive", "dev_cla": "gate"})
    announce("lock/d", {"name": "Bolt", "cmd_t": "relay", "dev": device})
    announce("switch/e", {"name": "Relay", "cmd_t": "relay", "dev": device})
    await names_become(hub, "Garage Door", "Garage Light", "Drive", "Side Bolt", "Side Relay")
    assert [one["name"] for one in await hub.devices() if not one["guarded"]] == ["Garage Light"]
    reply = await hub.chat("turn on the side relay")
    assert reply["actions"][0]["status"] == "awaiting_approval"


async def test_an_owner_removes_a_device_or_turns_discovery_off(hub, announce):
    announce("switch/plug", PLUG | {"dev": {"ids": "a/b"}})
    announce("switch/other", {"name": "Other", "cmd_t": "other"})
    await names_become(hub, "Plug", "Other")
    await hub.api("DELETE", f"{ROUTE}/announced/a%2Fb")
    await names_become(hub, "Other")
    await setting(hub, "discover", False)
    await names_become(hub)
    await setting(hub, "discover", True)
    await hub.restart()
    await names_become(hub, "Other")


def test_plain_templates_do_not_load_jinja():
    code = (
        "import sys, device_drivers.mqtt_discovery.exporter, device_drivers.mqtt_discovery.plugin\n"
        "from device_drivers.mqtt_discovery.templates import template\n"
        "template(\"{{ value_json.a['b'][0] }}\")\n"
        "assert 'jinja2' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
