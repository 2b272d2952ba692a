"""The home and the grading for the Open Home Foundation's English test sentences (CC BY 4.0)."""

import re
from unittest.mock import ANY

from msgspec.structs import replace

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.testing import fake_device

FLAGS = {
    **dict.fromkeys(("door", "window", "opening", "garage_door"), "open"),
    "lock": "locked",
    "battery": "battery_low",
    "moisture": "water_leak",
}


def described(entity):
    """An entity's properties, or none for its kind's usual ones, and its state."""
    kind, state, attributes = entity["kind"], entity["state"], entity["attributes"]
    device_class = attributes.get("device_class", "")
    if kind == "binary_sensor":
        name = FLAGS.get(device_class, device_class)
        return [Property(name, "boolean")], {name: (state == "on") != (name == "locked")}
    if kind == "sensor":
        name = device_class or "temperature"
        unit = attributes.get("unit_of_measurement", "")
        if name == "date":
            return [Property(name, "text")], {name: state}
        return [Property(name, "number", unit=unit)], {name: float(state)}
    if kind == "climate":
        # The sentences mix Celsius and Fahrenheit, so these thermostats take any number.
        target = Property("target_temperature", "number", settable=True)
        now = {"temperature": attributes["current_temperature"]}
        return [Property("temperature", "number"), target], now
    if kind == "light":
        *usual, white, color = fake_device("", Kind.LIGHT).properties
        return [*usual, replace(white, minimum=1900), color], {"on": state == "on"}
    name = {"cover": "open", "lock": "locked"}.get(kind, "on")
    return [], {name: state == name}


def home_of(data):
    (home,) = data["homes"].values()
    rows = []
    for entity in home["entities"]:
        properties, state = described(entity)
        kind = Kind(entity["kind"].removeprefix("binary_"))
        device_class = entity["attributes"].get("device_class", "")
        info = fake_device(entity["name"], kind, entity["area"], *properties)
        key = entity["id"].replace(" ", "_")
        rows.append((replace(info, key=key, address=key, device_class=device_class), state))
    floors = {}
    for area in home["areas"]:
        floors.setdefault(area["floor"], []).append(area["name"])
    return rows, floors


def wanted_change(expect, key):
    slots, on = expect["slots"], expect["intent"] == "HassTurnOn"
    if expect["intent"] in ("HassTurnOn", "HassTurnOff"):
        return {{"cover": "open", "lock": "locked"}.get(key.split(".")[0], "on"): on}
    warmth = "color_temp" if expect["intent"] == "HassLightSet" else "target_temperature"
    names = {"percentage": "speed", "temperature": warmth}
    values = {"red": "#ff0000"}
    keys = ("brightness", "position", "percentage", "temperature", "color")
    return {names.get(k, k): values.get(slots[k], slots[k]) for k in keys if k in slots}


def control_is_right(expect, sent, said):
    """`sent` is by entity id. Where the label chooses no device, a question back is right."""
    if expect["targets"] is None and not sent:
        return said.endswith("?")
    if expect["targets"] == []:
        return not sent and bool(re.match("I found no|.* cannot do that", said))
    return set(sent) == set(expect["targets"] or sent) and all(
        wanted_change(expect, key).items() <= values.items() for key, values in sent.items()
    )


def timer_is_right(expect, calls):
    """The tool, the length, and the words that choose or name the timer."""
    slots, intent = expect["slots"], expect["intent"].removeprefix("Hass")

    def seconds(prefix=""):
        units = {"hours": 3600, "minutes": 60, "seconds": 1}
        return sum(slots.get(prefix + unit, 0) * size for unit, size in units.items())

    name = slots.get("name", "")
    wanted = {"name": (name[0] if isinstance(name, list) else name).strip()}
    wanted |= {"area": slots.get("area"), "seconds": seconds("start_")}
    tool, more = {
        "StartTimer": ("timer_set", {"seconds": seconds()}),
        "TimerStatus": ("timer_list", {}),
        "CancelTimer": ("timer_cancel", {}),
        "CancelAllTimers": ("timer_cancel", {"all": True}),
        "PauseTimer": ("timer_change", {"paused": True}),
        "UnpauseTimer": ("timer_change", {"paused": False}),
        "IncreaseTimer": ("timer_change", {"add_seconds": seconds()}),
        "DecreaseTimer": ("timer_change", {"add_seconds": -seconds()}),
    }[intent]
    if "conversation_command" in slots:
        more["actions"] = ANY
    return calls == [(tool, {key: value for key, value in wanted.items() if value} | more)]


def answer_is_right(expect, said, names):
    """The facts of the expected response, in any wording."""
    response, said = expect["response"].lower(), said.lower()
    if response == "not any":
        return said.startswith("none is")
    if response.isdigit():
        return bool(re.match(rf"{response}[:.]", said))
    if fahrenheit := re.search(r"(-?[\d.]+) °f", response):  # this home reads Celsius
        return f"is {round((float(fahrenheit[1]) - 32) / 1.8, 2):g} °c" in said
    if number := re.search(r"(?:^| is )(-?\d[\d.-]*)", response):
        return bool(re.search(rf"is {re.escape(number[1])}(?!\.?\d)", said))
    if " is " in response and not response.startswith(("yes", "no,")):
        return response in said
    named = {name for name in names if re.search(rf"\b{re.escape(name.lower())}\b", response)}
    named -= {name for name in named for other in named if name != other and name in other}
    if verdict := re.match(r"(yes|no)\b", response):
        named = named if expect["slots"].get("name") is None else set()
        return said.startswith(f"{verdict[1]},") and all(name.lower() in said for name in named)
    more = re.search(r"and (\d+) more", response)
    count = len(named) + (int(more[1]) if more else 0)
    return all(name.lower() in said for name in named) and len(re.split(", | and ", said)) == count
