"""Rules from a sentence, on a real broker with a simulated Zigbee2MQTT."""

from tests.support import eventually
from tests.support.bridge import CLIMATE, CONTACT, LIGHT, PLUG, Bridge
from tests.support.broker import broker  # noqa: F401


async def test_rules_run_on_reports_but_not_on_what_a_restart_replays(start_hub, broker):  # noqa: F811
    bridge = await Bridge.on(broker)
    bridge.add("Hall Light", LIGHT, state="OFF")
    bridge.add("Heater", PLUG, state="OFF")
    bridge.add("Front Door", CONTACT, contact=True)
    bridge.add("Office Sensor", CLIMATE, temperature=20)
    hub = await start_hub(env=broker.env)
    await bridge.start()

    async def hears(degrees):
        async def heard():
            bridge.report("Office Sensor", temperature=degrees)
            sensor = await hub.device("Office Sensor")
            return sensor and sensor["state"].get("temperature") == degrees

        await eventually(heard)

    await hears(21)
    bridge.report("Front Door", contact=True)
    await hears(20)
    await hub.chat("when the front door opens turn on the hall light")
    await hub.chat("if the office sensor drops below 17 degrees turn on the heater")
    bridge.report("Front Door", contact=False)
    await eventually(lambda: bridge.commands)
    assert bridge.commands == [("Hall Light", {"state": "ON"})]
    await eventually(lambda: hub.sdk.devices.find("Hall Light").state["on"])
    assert "Front Door opens" in (await hub.chat("why is the hall light on"))["response"]

    bridge.report("Front Door", contact=True)
    await hears(19)
    await hub.stop()
    bridge.report("Front Door", contact=False, retain=True)
    await bridge.peer.flush()
    await hub.start()
    await hears(18)
    await hears(16)
    await eventually(lambda: bridge.commands[1:])
    assert bridge.commands[1:] == [("Heater", {"state": "ON"})]
