"""The bridges, modes, people and alerts of a sample, and the work that it leaves unfinished.

What is unfinished concerns Home Assistant's devices alone, so that the others stay as they are.
"""

from tests.frozen.home import said
from tests.support import eventually
from tests.support.esphome import ROUTE
from tests.support.home_assistant import TOKEN

ON, OFF = {"on": True}, {"on": False}
WAIT_SECONDS = 1800
"""Each wait is this long, and is still under way in the sample."""
UNSENT = "The post has come."
LEFT = dict.fromkeys(("switch.towel_rail", "switch.heater", "switch.stair_socket"), "on")
LEFT |= {f"binary_sensor.{name}": "on" for name in ("loft_window", "stair_motion", "cellar_leak")}
LEFT |= {"lock.back_door": "unlocked", "sensor.washer": "500"}
"""The states that `unfinished` leaves."""


def add_devices(world):
    assistant = world.assistant
    world.esphome.add("Switch", "Fountain", {"state": False})
    assistant.device("Bench", connections=[["mac", world.esphome.info.mac_address.lower()]])
    assistant.add("switch.fountain", "off", "Bench", row={"original_name": "Fountain"})
    for name in ("towel_rail", "heater", "cellar_fan", "stair_socket", "old_socket"):
        assistant.add(f"switch.{name}", "off")
    dimmable = {"supported_color_modes": ["brightness"], "brightness": 255}
    assistant.add("light.nursery_lamp", "on", **dimmable)
    assistant.add("lock.back_door", "locked")
    assistant.add("binary_sensor.loft_window", "off", device_class="window")
    assistant.add("binary_sensor.stair_motion", "off", device_class="motion")
    for name in ("cellar_leak", "bath_leak"):
        assistant.add(f"binary_sensor.{name}", "off", device_class="moisture")
    assistant.add("sensor.washer", "0", device_class="power", unit_of_measurement="W")


def add_devices_as_left(world):
    add_devices(world)
    world.assistant.remove("switch.old_socket")
    for entity, state in LEFT.items():
        world.assistant.set(entity, state)


async def reaches(hub, name, **state):
    async def check():
        device = await hub.device(name)
        return device and device["available"] and state.items() <= device["state"].items()

    await eventually(check)


async def bridges(hub, world):
    """The board is first known through Home Assistant, and one device has since gone."""
    add_devices(world)
    await hub.api("PUT", "/drivers/home_assistant", {"url": world.assistant.url, "token": TOKEN})
    await hub.path("Fountain")
    await hub.api("POST", ROUTE, world.esphome.config)

    async def settled():
        taken_over = (await hub.device("Fountain"))["driver"] == "esphome"
        return taken_over and not await hub.device("Old Socket")

    world.assistant.remove("switch.old_socket")
    await eventually(settled)


async def choices(hub, world, keys):
    """Gives the secret addresses."""
    for room in ("Study", "Box Room"):
        await hub.api("POST", "/areas", {"name": room})
    await hub.api("DELETE", "/areas/Box Room")
    await hub.api("PATCH", "/areas", {"order": ["Study", "Kitchen"]})
    light = (await hub.device("Kitchen Light"))["id"]
    await hub.api("PUT", f"/me/home/{light}", {"favourite": True})
    for mode in (
        {"name": "Guest mode", "value": True},
        {"name": "Season", "kind": "choice", "options": ["Été", "Winter"], "value": "Winter"},
        {"name": "Comfort", "kind": "number", "minimum": 5, "maximum": 30, "value": 20.5},
        {"name": "Coffees", "kind": "counter", "value": 3},
    ):
        await hub.api("POST", "/modes", mode)
    await hub.api("POST", "/people", {}, key=keys["member"])
    lodger = (await hub.api("POST", "/people", {"name": "Lodger"}))["id"]
    await hub.api("PATCH", f"/people/{lodger}", {"owntracks": "owntracks/lodger/phone"})
    addresses = await hub.api("POST", f"/people/{lodger}/address")
    await hub.api("POST", addresses["home"])
    await hub.api("POST", "/alerts/push", world.phone.subscription)
    await hub.api("PUT", "/alerts/quiet_hours", {"hours": "22:00-07:00"}, key=keys["member"])
    bath = (await hub.device("Bath Leak"))["id"]
    await hub.api("PUT", f"/alerts/sensors/{bath}", {"watched": False})
    push_key = (await hub.api("GET", "/alerts/push"))["key"]
    return {"lodger_away": addresses["away"], "push_key": push_key}


def _step(device, changes):
    return {"device": device, "set": changes}


async def missed(hub):
    """An action falls due while the hub is off, which leaves a notice."""
    await hub.api("POST", "/timers", {"seconds": 60, "actions": [_step("Cellar Fan", ON)]})
    await hub.stop()
    hub.clock.advance(3600)
    await hub.start()
    await eventually(lambda: has_notice(hub, "Cellar Fan"))


async def has_notice(hub, words):
    notices = (await hub.api("GET", "/status"))["notices"]
    return any(notice.get("id") and words in notice["text"] for notice in notices)


async def unfinished(hub, world):
    """Gives the address of the rule that is in its wait."""
    assistant = world.assistant
    window = {"device": "Loft Window", "property": "open", "equals": True}
    motion = {"device": "Stair Motion", "property": "occupancy", "equals": True}
    warm = [_step("Towel Rail", ON), {"wait_seconds": WAIT_SECONDS}, _step("Towel Rail", OFF)]
    until = {"wait_until": [window | {"equals": False}], "timeout_seconds": 4 * WAIT_SECONDS}
    winter = {"if": [{"device": "Season", "property": "option", "equals": "Winter"}]}
    branches = winter | {"then": [_step("Cellar Fan", ON)], "else": [{"stop": True}]}
    rules = [
        {"when": {"webhook": True}, "then": warm},
        {"when": window, "then": [until, branches]},
        {"when": window | {"for_seconds": WAIT_SECONDS}, "then": [{"message": "Still open."}]},
        {"when": motion, "then": [_step("Stair Socket", ON)], "put_back": True},
        {"when": {"every_seconds": 86400}, "then": [{"device": "Coffees", "set": {"count": 3}}]},
        {"when": {"alarm": True, "offset_minutes": -10}, "then": [{"scene": "Dinner"}]},
    ]
    hook, *_ = [await hub.api("POST", "/rules", rule) for rule in rules]
    await hub.api("POST", hook["webhook_path"])
    for sensor in ("loft_window", "stair_motion", "cellar_leak"):
        assistant.set(f"binary_sensor.{sensor}", "on")
    assistant.set("sensor.washer", "500")
    for name in ("Towel Rail", "Stair Socket"):
        await reaches(hub, name, on=True)
    await reaches(hub, "Washer", power=500)
    await hub.api("POST", "/timers", {"seconds": 30, "name": "egg"})
    hub.clock.advance(61)
    await reaches(hub, "Washer", running=True)
    await said(hub, f"set an alarm for {hub.clock.local(hub.clock.time() + 9 * 3600):%I:%M %p}")
    await said(hub, "start the stopwatch")
    for device, changes in (("Heater", ON), ("Back Door", {"locked": False})):
        temporary = {"for_seconds": WAIT_SECONDS, "actions": [_step(device, changes)]}
        await hub.api("POST", "/timers", temporary)
    for approval in (await hub.api("GET", "/approvals"))["approvals"]:
        await hub.api("POST", f"/approvals/{approval['id']}", {"approve": True})
    await reaches(hub, "Back Door", locked=False)
    await hub.set("Nursery Lamp", on=False, transition=WAIT_SECONDS)
    await hub.api("POST", "/alerts", {"text": UNSENT})
    return {"rule_hook": hook["webhook_path"]}
