"""Where Home Assistant's devices meet the hub's people, its alerts and its ESPHome driver."""

from aioesphomeapi import api_pb2 as pb

from tests.device_drivers.home_assistant.steps import connected, lists, shows
from tests.support import eventually
from tests.support.esphome import ROUTE, StandIn


async def test_its_people_run_rules_only_by_coming_and_going(ha, bridged):
    ha.add("person.sam", "home")
    ha.add("person.alex", "not_home")
    hub = await bridged()
    for when, on in (({"device": "Household"}, False), ({"any_device": True}, True)):
        then = [{"device": "Hall Light", "set": {"on": on}}]
        when |= {"property": "home", "equals": on}
        await hub.api("POST", "/rules", {"when": when, "then": then})
    await hub.chat("Sam has left")
    await eventually(lambda: len(ha.calls) == 1)
    assert (await hub.chat("who is home"))["response"] == "Sam and Alex are away."

    await ha.stop()
    await connected(hub, False)
    await shows(hub, "Household", home=None)
    ha.set("person.sam", "work")
    await ha.start()
    await shows(hub, "Household", home=False)
    await hub.restart()
    await connected(hub)
    await shows(hub, "Household", home=False)
    ha.set("person.sam", "home")
    await eventually(lambda: len(ha.calls) > 1)
    ha.set("person.alex", "home")
    await shows(hub, "Household", everyone_home=True)
    await eventually(lambda: len(ha.calls) > 2)
    assert [service for _, service, _ in ha.calls] == ["turn_off", "turn_on", "turn_on"]


async def test_a_board_changes_route_with_its_guard_its_rules_and_one_emergency(ha, bridged):
    board = await StandIn("Shed").start()
    board.add("Lock", "Bolt", {"state": pb.LOCK_STATE_LOCKED}).add(
        "Switch", "Pump", {"state": True}
    )
    board.add("BinarySensor", "Leak", {"state": True}, device_class="moisture")
    ha.device("Shed", connections=[["mac", board.info.mac_address]])
    ha.add("lock.shed_bolt", "locked", "Shed")
    ha.add("switch.shed_pump", "off", "Shed")
    ha.add("binary_sensor.shed_leak", "on", "Shed", device_class="moisture")
    hub = await bridged()
    when = {"device": "Shed Pump", "property": "on"}
    then = [{"device": "Hall Light", "set": {"on": True}}]
    await hub.api("POST", "/rules", {"when": when, "then": then})

    async def is_through(driver):
        await eventually(lambda: hub.sdk.devices.find("Shed Pump").driver == driver)
        await shows(hub, "Shed Pump", on=driver == "esphome")
        await lists(hub, "Hall Light", "Shed", "Shed Bolt", "Shed Pump")
        await shows(hub, "Shed", water_leak=True)
        assert (await hub.device("Shed Bolt"))["guarded"]
        assert len((await hub.api("GET", "/alerts"))["alerts"]) == 1
        assert not ha.calls and not board.got(pb.SwitchCommandRequest | pb.LockCommandRequest)

    try:
        await hub.api("POST", ROUTE, board.config)
        await is_through("esphome")
        await hub.restart()
        await connected(hub)
        await is_through("esphome")
        await hub.api("DELETE", f"{ROUTE}/{board.id}")
        await is_through("home_assistant")
    finally:
        board.stop()
