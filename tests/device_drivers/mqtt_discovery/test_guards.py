"""No announcement or description gives a way round a guard."""

import pytest

from tests.device_drivers.mqtt_discovery.conftest import ROUTE, names_become
from tests.support import eventually

LOCK = {"name": "Front", "cmd_t": "front/set"}
RELAY = {"name": "Relay", "cmd_t": "front/set", "pl_on": "UNLOCK"}


async def becomes_guarded(hub, name):
    async def guarded():
        return (await hub.device(name) or {}).get("guarded")

    await eventually(guarded)


async def ask(hub, name, **changes):
    """As a rule or a model would."""
    return await hub.tool("device_set", device=name, **changes)


@pytest.mark.parametrize(
    ("platform", "options", "harmless"),
    [
        ("cover", {"pl_open": "ON", "pl_cls": "ON", "pl_stop": "ON"}, {"open": False}),
        ("cover", {"pl_open": "ON", "pl_cls": "ON", "pl_stop": "ON"}, {"stop": True}),
        ("switch", {"pl_on": "ON", "pl_off": "ON"}, {"on": False}),
        ("lock", {"cmd_tpl": "ON"}, {"locked": True}),
    ],
)
async def test_closing_never_presses_a_toggle(hub, announce, peer, platform, options, harmless):
    announce(f"{platform}/garage", {"name": "Garage", "cmd_t": "garage/set", **options})
    await names_become(hub, "Garage")
    assert "it takes pulse" in (await ask(hub, "Garage", **harmless))["error"]
    assert (await ask(hub, "Garage", pulse=True))["result"]["status"] == "awaiting_approval"
    assert peer.on("garage/set") == []
    await hub.set("Garage", pulse=True)
    assert (await peer.take("garage/set")).payload == b"ON"


async def test_a_guard_covers_whatever_commands_the_same_topic(hub, announce):
    entities = [{"platform": "switch", "command_topic": "front/set"}]
    await hub.api("POST", f"{ROUTE}/devices", {"name": "Own", "area": "Den", "entities": entities})
    announce("switch/relay", RELAY)
    await names_become(hub, "Own", "Relay")
    assert not (await hub.device("Relay"))["guarded"]
    announce("lock/front", LOCK)
    for name in ("Own", "Relay"):
        await becomes_guarded(hub, name)
    assert (await hub.device("Own"))["area"] == "Den"
    assert not (await hub.api("PATCH", await hub.path("Relay"), {"guarded": False}))["guarded"]


async def test_a_guard_outlives_a_new_name_and_a_new_unique_id(hub, announce):
    for name, identity in (("Gate", "a"), ("Relay 1", "a"), ("Relay 2", "b")):
        announce("switch/gate", {"name": name, "uniq_id": identity, "cmd_t": "gate/set"})
        await names_become(hub, name)
        assert (await hub.device(name))["guarded"], name


async def test_a_description_that_commands_zigbee2mqtt_is_guarded(hub):
    entities = [{"platform": "switch", "command_topic": "zigbee2mqtt/Front/set/state"}]
    await hub.api("POST", f"{ROUTE}/devices", {"name": "Shortcut", "entities": entities})
    assert (await hub.device("Shortcut"))["guarded"]
