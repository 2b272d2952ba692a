import json

from tests.device_drivers.mqtt_discovery.conftest import ROUTE, names_become, out_of_reach, state_of
from tests.docs.pages import example

DEVICES = f"{ROUTE}/devices"
RELAY = {"platform": "switch", "command_topic": "pump/set", "state_topic": "pump/state"}


async def test_the_manuals_device_is_added_changed_and_removed(hub, peer):
    config = json.loads(example("drivers.md", '"entities"'))
    entry = await hub.api("POST", DEVICES, config)
    peer.publish("pond/status", {"relay": "on", "watts": 35}, retain=True)
    await state_of(hub, "Pond Pump", on=True, power=35)
    await hub.restart()
    await state_of(hub, "Pond Pump", on=True)
    await hub.api("PUT", f"{DEVICES}/{entry['id']}", {"name": "Pump", "entities": [RELAY]})
    peer.handler = lambda one: one.topic == "pump/set" and peer.publish("pump/state", one.payload)
    assert (await hub.set("Pump", on=False))["status"] == "confirmed"
    await hub.api("DELETE", f"{DEVICES}/{entry['id']}")
    await names_become(hub)


async def test_what_cannot_work_is_not_saved(hub, broker, peer):
    peer.publish("tank", "half full", retain=True)
    await peer.flush()
    for entities, words in [
        ([RELAY | {"state_topik": "x"}], "entity 1: state_topik is not an option"),
        ([RELAY | {"platform": "camera"}], "is not one of"),
        ([RELAY, RELAY], "a device of its own"),
        ([RELAY | {"value_template": "{{ value | shout }}"}], "the filter shout"),
        ([{"platform": "sensor", "stat_t": "tank", "unit_of_meas": "l"}], "is not a number"),
    ]:
        status, reply = await hub.request("POST", DEVICES, {"name": "Pump", "entities": entities})
        assert (status, words in reply["error"]) == (400, True), reply
    await hub.api("POST", DEVICES, {"name": "Pump", "entities": [RELAY]})
    await broker.stop()
    await out_of_reach(hub, "Pump")
    assert (await hub.request("POST", DEVICES, {"name": "Two", "entities": [RELAY]}))[0] == 503
    await names_become(hub, "Pump")


async def test_a_switch_on_a_locks_topic_is_guarded(hub, announce):
    announce("lock/door", {"name": "Bolt", "cmd_t": "pump/set"})
    await state_of(hub, "Bolt")
    await hub.api("POST", DEVICES, {"name": "Pump", "entities": [RELAY]})
    for _ in range(2):
        assert (await state_of(hub, "Pump"))["guarded"]
        await hub.restart()
