"""What is timed. `Home.picks` gives the `$names`, and a sentence's reply must match its pattern."""

import asyncio
import json

from tests.benchmarks.calls.home import fact
from tests.benchmarks.calls.interfaces import (
    SLOW_RUNS,
    after_rename,
    http,
    mcp,
    mqtt,
    page,
    peer,
    plugin,
    sentence,
    terminal,
)
from tests.device_drivers.home_assistant.steps import connected
from tests.support import eventually
from tests.support.packages import package


async def _shows(home, device, test):
    while not test(json.loads(await home.call("GET", f"/devices/{device}"))):
        await home.quiet()


async def report_to_command(home, picks):
    await home.zigbee.round_trip()


async def all_devices_report(home, picks):
    await home.zigbee.report_all()


async def device_list_again(home, picks):
    listed = home.zigbee.list_with("Hall Plug", software_build_id=str(picks["n"]))
    home.zigbee.publish("bridge/devices", listed, retain=True)
    await home.zigbee.round_trip()


async def device_renamed(home, picks):
    listed = home.zigbee.list_with("Hall Window", friendly_name=f"Hall Pane {picks['n']}")
    home.zigbee.publish("bridge/devices", listed, retain=True)
    await home.zigbee.round_trip()


async def lamp_reports(home, picks):
    home.ha.set(f"light.lamp_{picks['lamp']}", "on", brightness=round(picks["level"] * 2.55))
    await _shows(home, picks["lamp_id"], lambda it: it["state"]["brightness"] == picks["level"])


async def entity_renamed(home, picks):
    name = f"Lantern {picks['n']}"
    home.ha.set("light.lamp_0", friendly_name=name)
    await _shows(home, home.ids["Lamp 0"], lambda device: device["name"] == name)


async def restarts(home, picks):
    await home.ha.stop()
    await connected(home.hub, False)
    await home.ha.start()
    await connected(home.hub)


async def relay_reports(home, picks):
    home.boards[picks["board"]].set(f"Relay {picks['board']}", state=picks["on"])
    await _shows(home, picks["relay_id"], lambda device: device["state"]["on"] == picks["on"])


async def board_restarts(home, picks):
    board = home.boards[picks["board"]]
    board.stop(goodbye=True)
    await _shows(home, picks["relay_id"], lambda device: not device["available"])
    await board.start()
    await _shows(home, picks["relay_id"], lambda device: device["available"])


async def volume_changes(home, picks):
    home.mpd.ask("setvol", picks["level"])
    await _shows(
        home, home.ids["Kitchen Speaker"], lambda it: it["state"]["volume"] == picks["level"]
    )


async def _listed(home, name, wanted=True):
    async def is_so():
        await asyncio.sleep(0.25)  # asking is costly too, and the hub reviews its rules meanwhile
        return bool(await home.hub.device(name)) == wanted

    await eventually(is_so, 60)


def _half(home):
    return range(len(home.zigbee.states) // 2)


async def many_devices_leave(home, picks):
    gone = [home.zigbee.devices.popitem()[0] for _ in _half(home)]
    home.zigbee.publish("bridge/devices", json.dumps([*home.zigbee.devices.values()]), retain=True)
    await _listed(home, gone[-1], False)


async def many_lamps_appear(home, picks):
    for n in _half(home):
        name = f"Spot {picks['n']} {n}"
        home.ha.device(name, connections=[["mac", f"a4:cf:12:0{picks['n']}:{n:04x}"]])
        home.ha.add(f"light.spot_{picks['n']}_{n}", "off", name, supported_color_modes=["xy"])
    await _listed(home, name)


async def many_lamps_leave(home, picks):
    for n in _half(home):
        home.ha.remove(f"light.spot_{picks['n']}_{n}")
    await _listed(home, f"Spot {picks['n']} {n}", False)


async def many_valves_appear(home, picks):
    for n in _half(home):
        name, key = f"Tap {picks['n']} {n}", f"tap_{picks['n']}_{n}"
        config = {"name": None, "unique_id": key, "device": {"name": name, "identifiers": key}}
        config |= {"command_topic": f"{key}/set", "state_topic": key}
        config |= {"value_template": "{{ value_json.state }}"}
        home.speaker.publish(f"homeassistant/valve/{key}/config", json.dumps(config))
    await _listed(home, name)


async def valve_reports(home, picks):
    key = f"tap_0_{picks['n']}"
    home.speaker.publish(key, json.dumps({"state": "open"}))
    while not (await home.hub.device(f"Tap 0 {picks['n']}"))["state"]["open"]:
        await home.quiet()


def _documents(picks):
    return [{"content": fact(picks["chance"])} for _ in range(100)]


def _manual(picks):
    return ". ".join(fact(picks["chance"]) for _ in range(500)).encode()


def _package(picks):
    return package(f"sample{picks['n']}")


LEVEL = {"brightness": "$level"}
ASKED = {"role": "user", "content": "turn $switch the $room plug"}
RULE = {
    "when": {"device": "$sensor", "property": "humidity", "above": "$level"},
    "then": [{"device": "$light", "set": LEVEL}],
}

CALLS = {
    "headlines": [
        sentence("set the $room light to $level%", "Set|Turned|already"),
        mqtt("turn $switch the $room plug", "Turned|already"),
        http("POST /devices/$light/set", LEVEL),
        mcp("device_set", device="$room Light", brightness="$level"),
        plugin("devices.set", "$room Light", LEVEL),
        terminal("ask turn $switch the $room plug", "Turned|already"),
        page("", "Hall Light"),
        sentence("all lights $switch", "Turned"),
        http("GET /rules"),
        http("GET /energy?start=$month_ago", runs=SLOW_RUNS),
        http("GET /memory/search?q=$colour $thing in the $place"),
    ],
    "devices": [
        page("", "Hall Light"),
        http("GET /devices"),
        http("GET /devices/$light"),
        http("POST /devices/$light/set", LEVEL),
        http("GET /devices/$light/why"),
        http("GET /devices/$light/dependents"),
        mcp("device_set", device="$room Light", brightness="$level"),
        mcp("device_find", query="$room sensor"),
        plugin("devices.list"),
        plugin("devices.set", "$room Light", LEVEL),
        sentence("set the $room light to $level%", "Set|Turned|already"),
        sentence("how warm is $room?", "°C"),
        sentence("all lights $switch", "Turned"),
        sentence("which lights are on?", "on"),
        sentence("turn $switch the $room ligth", "Turned|already"),
        sentence("polish the $colour $thing in $room", "understand|follow"),
        mqtt("turn $switch the $room plug", "Turned|already"),
        terminal("ask turn $switch the $room plug", "Turned|already"),
        http("POST /v1/chat/completions", {"messages": [ASKED]}),
        http("GET /search?q=lamps in $room"),
        http("GET /audit"),
        page("activity", "Plug"),
        http("PATCH /devices/$window", {"name": "$colour skylight $level"}),
        after_rename(sentence("is the $room light on?", "is o")),
        after_rename(mcp("device_set", device="$room Light", brightness="$level")),
    ],
    "drivers": [
        peer("Zigbee", report_to_command),
        peer("Zigbee", all_devices_report),
        peer("Zigbee", device_list_again),
        peer("Zigbee", device_renamed),
        http("POST /devices/$lamp_id/set", LEVEL)._replace(interface="Home Assistant"),
        peer("Home Assistant", lamp_reports),
        peer("Home Assistant", entity_renamed),
        peer("Home Assistant", restarts),
        http("POST /devices/$relay_id/set", {"on": "$on"})._replace(interface="ESPHome"),
        peer("ESPHome", relay_reports),
        peer("ESPHome", board_restarts)._replace(runs=2),
        sentence("play $music on the kitchen speaker", "Started")._replace(interface="MPD"),
        sentence("set the kitchen speaker to $level%", "Set|already")._replace(interface="MPD"),
        peer("MPD", volume_changes),
    ],
    "rooms": [
        page("rooms", "Kitchen"),
        http("GET /areas"),
        http("POST /areas", {"name": "Annex $n"}),
        http("PATCH /devices/$window", {"area": "Annex $n"}),
        http("PUT /areas/Annex $n", {"name": "Wing $n"}),
        mcp("room_edit", room="Wing $n", floor="$colour floor"),
        plugin("tools.call", "device_find", {"query": "$room"}),
        sentence("turn $switch everything in $room", "Turned|already"),
        sentence("rename wing $n to tower $n", "tower"),
        mqtt("which room is coldest?", "°C"),
        terminal("ask lights $switch --area Hall", "Turned|already"),
        http("DELETE /areas/Tower $n"),
    ],
    "scenes": [
        page("scenes", "Mood 1"),
        http("GET /scenes"),
        http("POST /scenes", {"name": "Whole $n", "everywhere": True}, SLOW_RUNS),
        http("POST /scenes/Whole $n/activate", runs=SLOW_RUNS),
        http("POST /scenes/$scene/activate"),
        mcp("scene_list"),
        mcp("scene_activate", name="$scene"),
        plugin("tools.call", "scene_activate", {"name": "$scene"}),
        sentence("start $scene", "Set|already"),
        sentence("what scenes do I have?", "Mood"),
        mqtt("activate $scene", "Set|already"),
        terminal("ask start $scene", "Set|already"),
        http("DELETE /scenes/Whole $n", runs=SLOW_RUNS),
    ],
    "rules": [
        page("rules", "work mode"),
        http("GET /rules"),
        http("GET /rules/parts"),
        http("POST /rules", RULE),
        http("PUT /rules/$rule", {"name": "Rule for $thing $level"}),
        mcp("rule_save", **RULE),
        mcp("rule_list"),
        http("POST $rule_hook"),
        sentence("when the $room sensor goes above $level degrees, turn off the hall plug", "When"),
        sentence("what rules do I have?", "rules"),
        sentence("pause rule 1$n", "Paused"),
        http("POST /rules/draft", {"sentence": "turn on the $room light at 7:1$n every day"}),
        mqtt("$phrase", "Turned|already"),
        terminal("ask $phrase", "Turned|already"),
    ],
    "timers": [
        page("chat", "batch 1"),
        http("GET /timers"),
        http("POST /timers", {"seconds": 9000, "name": "$thing"}),
        mcp("timer_set", seconds=9000, name="tray $n"),
        mcp("timer_cancel", name="tray $n"),
        plugin("tools.call", "timer_list"),
        sentence("set a $thing timer for $level hours", "timer"),
        sentence("remind me to buy $thing tomorrow at 9am", "remind"),
        sentence("turn off the $room light in $level hours", "will"),
        mqtt("what timers do I have?", "left"),
        sentence("turn on all the plugs for $level minutes", "Turned|already"),
        terminal("ask set a timer for $level hours", "timer"),
    ],
    "lists": [
        page("lists", "size 1"),
        http("GET /lists"),
        http("POST /lists/shopping/items", {"items": ["$colour $thing"]}),
        mcp("list_add", items=["$colour $thing"]),
        plugin("tools.call", "list_read"),
        sentence("add $thing and washer $n to the shopping list", "Added"),
        sentence("tick off washer $n", "Ticked"),
        mqtt("what's on the shopping list?", "size"),
        terminal("ask add $colour $thing to the shopping list", "Added|already"),
    ],
    "history": [
        http("GET /history/points?device=$sensor&property=temperature&start=$month_ago"),
        http("GET /history/summary?device=$sensor&property=humidity&start=$year_ago"),
        http("GET /history/charts?series=$sensors"),
        http("GET /history/export.csv?device=$sensor&start=$month_ago"),
        http("GET /energy/power"),
        http("GET /energy?start=$month_ago", runs=SLOW_RUNS),
        page("energy", "kWh"),
        mcp("history_summary", device="$sensor", property="temperature", start="$month_ago"),
        mcp("history_last_change", device="$light"),
        sentence("how warm was $room yesterday?", "°C"),
        sentence("how much electricity did we use yesterday?", "kWh"),
        mqtt("when was the $room light last on?", "on"),
        terminal("ask how humid was $room last week", "%"),
    ],
    "memory": [
        http("GET /memory/search?q=$colour $thing in the $place"),
        page("memory", " is in "),
        http("GET /memory/graph"),
        http("POST /memory/facts", {"text": "$fact"}),
        mcp("memory_search", query="where $person keeps the $thing"),
        plugin("doc.query", "$colour $thing"),
        sentence("remember that spare key $n is in the $place", "remember"),
        sentence("where is spare key $n?", "key"),
        mqtt("where is spare key $n?", "key"),
        terminal("ask where is spare key $n?", "key"),
        http("POST /memory/forget", {"text": "spare key $n"}),
        http("POST /documents", {"documents": _documents}, SLOW_RUNS),
        http("POST /knowledge/upload?name=manual$n.txt", _manual, SLOW_RUNS),
        http("GET /memory/export", runs=SLOW_RUNS),
    ],
    "modes": [
        page("modes", "amber mode"),
        http("GET /modes"),
        http("POST /modes", {"name": "Shift $n"}),
        mcp("mode_delete", mode="Shift $n"),
        plugin("devices.set", "$mode_id", {"on": "$on"}),
        sentence("turn $switch $mode", "Turned|already"),
        sentence("create a $colour party$n mode", "mode"),
        mqtt("is $mode on?", "is o"),
        terminal("ask turn $switch $mode", "Turned|already"),
    ],
    "people": [
        page("people", "Alina"),
        http("GET /people"),
        http("POST /people", {"name": "Visitor $n"}),
        mcp("presence_set", person="$person", home="$on"),
        http("POST $person_hook"),
        sentence("$person is home", "home"),
        mqtt("is anyone home?", "home"),
        terminal("ask who is home?", "home"),
    ],
    "alerts": [
        page("alerts/latest", " is in "),
        http("GET /alerts"),
        http("GET /alerts/setup"),
        http("POST /alerts", {"text": "$fact"}),
        mcp("alert_send", text="$fact"),
        plugin("alerts.send", "$fact"),
        sentence("tell everyone that the $thing has arrived", "."),
        mqtt("tell everyone that the $thing has gone", "."),
        terminal("ask tell everyone that the $thing is ready", "."),
    ],
    "plugins": [
        page("plugins", "console"),
        http("GET /v1/plugins"),
        http("POST /plugins", _package, SLOW_RUNS),
        http("POST /tools/sample0_version", {"arguments": {}}),
        http("DELETE /plugins/sample$n", runs=SLOW_RUNS),
        mcp("plugin_list"),
        plugin("storage.set", "$thing", "$fact"),
        terminal("plugin list", "console"),
    ],
    "upkeep": [
        http("POST /backups", runs=SLOW_RUNS),
        page("backups", "MB"),
        terminal("backup", "backup"),
        http("GET /status"),
        http("GET /settings"),
        http("GET /metrics"),
        http("POST /doctor/plugins"),
        mcp("healthcheck"),
        sentence("is everything OK?", r"\w"),
    ],
    # Last, as lamps take the place of the Zigbee devices, and then valves do. Each takes two runs.
    "crowds": [
        peer("Zigbee", many_devices_leave)._replace(runs=2),
        peer("Home Assistant", many_lamps_appear)._replace(runs=2),
        sentence("all lights $switch", "Turned")._replace(runs=4),
        sentence("undo that", "Turned")._replace(runs=2),
        peer("Home Assistant", many_lamps_leave)._replace(runs=2),
        peer("MQTT discovery", many_valves_appear)._replace(runs=2),
        peer("MQTT discovery", valve_reports),
    ],
}
