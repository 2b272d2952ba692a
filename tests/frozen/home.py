"""Filling a hub with every kind of thing that people store, through its public routes."""

import base64
import re

import aiohttp

from homeagent_edge.support import signatures
from tests.frozen import world as sample
from tests.support import bridge as zigbee
from tests.support import eventually
from tests.support.installed import CONSOLE
from tests.support.model_server import MODEL, call
from tests.support.packages import package

DAY = 86400
CHOSEN = []
"""The settings that have been changed."""
SERIAL_PORT = "/dev/serial/by-id/usb-Sample_Board-if00"
PICTURE = b"GIF89a\1\0\1\0\0\0\0;"
MCP_SERVER = """
import json, os, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
        "tools/list": {"tools": [{"name": "word", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": os.environ["WORD"][::-1]}]},
    }.get(asked["method"])
    outcome = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **outcome}), flush=True)
"""


async def setting(hub, key, value):
    CHOSEN.append(key)
    await hub.api("PUT", "/settings", {"key": key, "value": value})


async def said(hub, sentence, **fields):
    reply = await hub.chat(sentence, **fields)
    assert reply["route"] == "local", (sentence, reply)


def zigbee_devices(bridge):
    bridge.add("Kitchen Light", zigbee.LIGHT, state="OFF", brightness=254)
    bridge.add("Front Door", zigbee.LOCK, state="LOCK", lock_state="locked")
    bridge.add("plug_1", zigbee.PLUG, state="OFF")
    bridge.add("Hall Motion", zigbee.MOTION, occupancy=False)
    bridge.add("Attic Sensor", zigbee.CLIMATE, temperature=10, humidity=40)


async def devices(hub, world, bridge):
    await hub.api("PUT", "/areas/Kitchen", {"floor": "Ground", "aliases": ["Küche"]})
    await hub.api("PATCH", await hub.path("Kitchen Light"), {"area": "Kitchen"})
    choices = {"name": "Kiln", "area": "Shed", "aliases": ["窯"], "guarded": True}
    await hub.api("PATCH", await hub.path("plug_1"), choices | {"essential": True})
    pump = {"type": "relay", "name": "Garden Pump", "pin": 17, "max_on_seconds": 600}
    await hub.api("POST", "/drivers/gpio/devices", pump | {"active_low": True})
    opener = {"type": "opener", "name": "Garage Door", "pin": 22, "contact_pin": 23}
    await hub.api("POST", "/drivers/gpio/devices", opener)
    cellar = {"name": "Cellar Sensor", "port": SERIAL_PORT, "pattern": "T: {temperature} C"}
    await hub.api("POST", "/drivers/serial/devices", cellar | {"properties": {"temperature": {}}})
    relay = {"platform": "switch", "command_topic": "pond/set", "state_topic": "pond/state"}
    described = {"name": "Pond Pump", "area": "Garden", "entities": [relay]}
    await hub.api("POST", "/drivers/mqtt_discovery/devices", described)
    announced = {"name": "Porch Fan", "unique_id": "porch", "command_topic": "porch/set"}
    bridge.peer.publish("homeassistant/switch/porch/config", announced)
    await hub.path("Porch Fan")
    await hub.api("PATCH", "/voice/sites/satellite", {"area": "Kitchen", "role": "text"})
    await hub.api("POST", "/appliance/logins", {"name": "satellite", "kind": "satellite"})
    stick = {"port": "/dev/ttyUSB0", "adapter": "ember", "erase": True}
    await hub.api("PUT", "/appliance/zigbee", stick)
    world.card.zigbee.write_text(sample.NETWORK_KEY)


async def history(hub, bridge, days):
    """Long enough for readings of every age: summed up, packed by the day, and fresh."""
    for step in range(2 * days):
        temperature = 10.5 + step / 4
        bridge.report("Attic Sensor", temperature=temperature)

        async def heard(temperature=temperature):
            return (await hub.device("Attic Sensor"))["state"]["temperature"] == temperature

        await eventually(heard)
        hub.clock.advance(DAY / 2 - 3000)
        for _ in range(10):
            await hub.api("GET", "/history/summary?device=Attic Sensor")
            hub.clock.advance(300)


async def people(hub):
    await hub.api("PATCH", "/me", {"name": "Owner", "password": sample.PASSWORD})
    await hub.api("PUT", "/pin", {"pin": sample.PIN})
    keys = {"owner": (await hub.api("POST", "/keys", {"label": "Script"}))["key"]}
    for role in ("member", "guest"):
        keys[role] = await hub.add_user(role.title(), role)
    revoked = await hub.api("POST", "/keys", {"label": "Revoked"})
    await hub.api("DELETE", f"/keys/{revoked['id']}")
    login = {"username": "Owner", "password": sample.PASSWORD, "remember": True}
    async with aiohttp.request("POST", f"{hub.url}/api/v1/login", json=login) as reply:
        session = re.match("homeagent_session=([^;]+)", reply.headers["Set-Cookie"])[1]
    return keys | {"revoked": revoked["key"], "session": session}


async def settings(hub):
    await setting(hub, "plugin.backup.passphrase", sample.PASSPHRASE)
    await setting(hub, "plugin.backup.nights", 3)
    await setting(hub, "plugin.webui.https_port", sample.HTTPS_PORT)
    await setting(hub, "plugin.webui.https", True)
    source = {"url": f"http://127.0.0.1:{sample.MODEL_PORT}/v1", "model": MODEL}
    await hub.api("PUT", "/models/sources/sample", source | {"key": sample.MODEL_KEY})
    server = {"command": "python3", "args": ["-c", MCP_SERVER], "env": {"WORD": sample.MCP_SECRET}}
    await hub.api("PUT", "/mcp/servers/echo", server)
    await hub.api("PUT", "/mcp/servers/echo/tools/word", {"allowed": True})
    await hub.api("POST", "/plugins/metrics/disable")
    await hub.api("PUT", "/v1/plugins/profile", {"disabled": ["downloads"]})


async def habits(hub):
    light, on = "Kitchen Light", {"on": True, "brightness": 40}
    await hub.api("POST", "/scenes", {"name": "Dinner", "commands": [{"device": light, "set": on}]})
    motion = {"device": "Hall Motion", "property": "occupancy", "equals": True}
    rules = [
        {"name": "Welcome", "when": motion, "then": [{"device": light, "set": {"on": True}}]},
        {
            "name": "Evening",
            "when": {"at": "19:00", "days": ["sat", "sun"]},
            "only_if": [{"device": "Attic Sensor", "property": "temperature", "below": 5}],
            "then": [{"scene": "Dinner"}, {"message": "It is cold."}],
            "paused": True,
        },
    ]
    for rule in rules:
        await hub.api("POST", "/rules", rule)
    await said(hub, "when I say lights out, turn off the kitchen light")
    watch = {"device": "Attic Sensor", "property": "temperature", "above": 50}
    await hub.api("POST", "/watches", watch | {"instruction": "Say that the attic is hot."})
    await hub.api("POST", "/lists/shopping/items", {"items": ["crème fraîche", "=1+1", "tea"]})
    await said(hub, "cross tea off the shopping list")
    await said(hub, "turn on the kitchen light", conversation="sample")
    await said(hub, "turn off the kitchen light in 5 hours")
    await said(hub, "remind me to water the plants in 6 hours")
    await hub.api("POST", "/timers", {"seconds": 7200, "name": "bread"})
    await said(hub, "pause the bread timer")


async def memories(hub, world, member):
    for place in ("drawer", "blue vase"):
        await said(hub, f"remember that the spare key is in the {place}")
    await said(hub, "remember that my locker code is 4711", key=member)
    triples = [
        {"subject": name, "relation": "is in", "object": "loft"} for name in ("tent", "tipi")
    ]
    await hub.api("POST", "/memory", {"triples": triples})
    await hub.api("POST", "/memory/merge", {"source": "tipi", "target": "tent"})
    data = base64.b64encode(PICTURE).decode()
    picture = {"mime": "image/gif", "name": "label.gif", "data": data}
    boiler = {"id": "boiler", "title": "Boiler", "content": "The boiler is serviced each March."}
    await hub.api("POST", "/documents", {"documents": [boiler | {"attachments": [picture]}]})
    await hub.api(
        "POST", "/knowledge", {"name": "manuals/oven", "content": "Descale with vinegar."}
    )
    await hub.api("POST", "/memory/text", {"role": "user", "content": "The gutter leaks."})
    world.model.script(call("lua_run", code="return 'raw'"), "Clouds are made of droplets.")
    assert (await hub.chat("explain clouds with a poem"))["route"] == "model"


async def plugins(hub, key):
    await setting(hub, "plugin.pluginmgr.trusted_keys", [signatures.public_key(key)])
    token = {"configuration": {"properties": {"token": {"type": "string", "secret": True}}}}
    cleaned = "'_run', {cleaner = function() return 'cleaned' end},"
    for name, entry in (("lua", "main.lua"), ("python", "main.py")):
        source = re.sub(r"(?m)^ {8}", "", CONSOLE[entry]).strip() + "\n"
        source = source.replace('"_run", {},', cleaned) if name == "lua" else source
        content = package(
            name, files={entry: source}, permissions=["devices.read"], contributes=token
        )
        await hub.api("POST", "/plugins?grant=devices.read", signatures.signed(content, key))
        await setting(hub, f"plugin.{name}.token", sample.PLUGIN_SECRET)
    stored = await hub.tool("lua_run", code="sdk.storage.set('kept', {1.5, 'é', true}); return 1")
    assert stored == {"result": 1}, stored
    code = (
        "import sqlite3, pathlib\n"
        "sdk.storage.set('kept', {'list': [1.5, 'é', None]})\n"
        "folder = pathlib.Path(sdk.settings.data_dir())\n"
        "(folder / 'naïve.txt').write_text('a file')\n"
        "db = sqlite3.connect(folder / 'own.db')\n"
        "db.executescript(\"CREATE TABLE t AS SELECT 'a row'\"); db.close()\n"
        "out = 1"
    )
    assert (stored := await hub.tool("python_run", code=code)) == {"result": 1}, stored
