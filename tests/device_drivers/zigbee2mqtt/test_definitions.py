"""Sweeps over every public Zigbee2MQTT definition.

The judges here read the raw `exposes` and share no code with the driver.
"""

import collections
import functools
import gzip
import json

import pytest

from device_drivers.zigbee2mqtt.network import Network
from homeagent_edge.home.values import checked
from homeagent_edge.sdk import Device, DeviceKind
from tests.support import shared

KINDS = ("light", "switch", "climate", "cover", "lock", "fan")
MAIN_CONTROLS = {
    "light": {"on"},
    "switch": {"on"},
    "climate": {"target_temperature", "target_low"},
    "siren": {"on"},
    "valve": {"open"},
    "water_heater": {"on", "mode"},
    "cover": {"open", "pulse"},
    "lock": {"locked"},
    "fan": {"on", "speed"},
}


@functools.cache
def load():
    with gzip.open(shared("data/zigbee/definitions.jsonl.gz")) as lines:
        definitions = [json.loads(line) for line in lines]
    listed = [
        {"ieee_address": f"0x{number:016x}", "friendly_name": one["model"], "definition": one}
        for number, one in enumerate(definitions)
    ]
    network = Network()
    network.read_devices(json.dumps(listed).encode())
    assert network.problems() == {}
    return list(zip(definitions, network.devices.values(), strict=True))


def model(name):
    return next(node for definition, node in load() if definition["model"] == name)


def leaves(definition):
    for expose in definition["exposes"]:
        yield from [expose] if "property" in expose else expose["features"]


def accepts(expose, value):
    kind = expose["type"]
    if kind == "composite":
        # An endpoint's colour lists `x_left`, but the bridge's colour converter reads `x`.
        by = "name" if expose["name"] in ("color_xy", "color_hs") else "property"
        return isinstance(value, dict) and all(
            any(f[by] == key and accepts(f, part) for f in expose["features"])
            for key, part in value.items()
        )
    if kind == "list":
        fits = expose.get("length_min", 0) <= len(value) <= expose.get("length_max", len(value))
        return fits and all(accepts(expose["item_type"], item) for item in value)
    if kind == "numeric":
        low, high = expose.get("value_min", -1e99), expose.get("value_max", 1e99)
        steps = (value - expose.get("value_min", 0)) / (expose.get("value_step") or 1)
        on_a_step = not expose.get("value_step") or abs(steps - round(steps)) < 1e-4
        return type(value) in (int, float) and low <= value <= high and on_a_step
    if kind == "text":
        return isinstance(value, str)
    allowed = expose["values"] if kind == "enum" else [expose["value_on"], expose["value_off"]]
    return any(value == one and type(value) is type(one) for one in allowed)


def is_valid(definition, payload):
    if any(option["name"] == "transition" for option in definition["options"]):
        payload = {key: value for key, value in payload.items() if key != "transition"}
    return bool(payload) and all(
        any(
            e["property"] == key and e["access"] & 2 and accepts(e, value)
            for e in leaves(definition)
        )
        for key, value in payload.items()
    )


def example(expose):
    kind = expose["type"]
    if kind == "composite":
        by = "name" if expose["name"] in ("color_xy", "color_hs") else "property"
        return {feature[by]: example(feature) for feature in expose["features"]}
    if kind == "list":
        return [example(expose["item_type"])] * max(expose.get("length_min", 1), 1)
    if kind == "numeric":
        return expose.get("value_min", expose.get("value_max", 1))
    return expose["values"][0] if kind == "enum" else expose.get("value_on", "text")


def values_for(definition, field):
    """Values across the range that the driver offers."""
    offered = field.property
    if offered.type == "number":
        low = min(0, offered.maximum or 0) if offered.minimum is None else offered.minimum
        high = low + 1000 if offered.maximum is None else offered.maximum
        return [
            low,
            high,
            *(low + (high - low) * share for share in (0.003, 0.01, 0.37, 0.5, 0.99)),
        ]
    if offered.type == "json":
        return [example(next(e for e in leaves(definition) if e["property"] == field.key))]
    return {
        "boolean": [True] if offered.name in ("stop", "pulse") else [True, False],
        "choice": offered.choices,
        "color": ["#ff0000", "#0000ff", "#ffffff", "#008000", "#ff00ff", "#ff0001"],
        "text": ["text"],
    }[offered.type]


def commands():
    """As the hub would hand them to the driver."""
    for definition, node in load():
        for entry in node.entries:
            fields = entry.function.fields
            properties = {name: field.property for name, field in fields.items()}
            device = Device("", "", "", None, (), "", "", True, False, False, {}, properties)
            for name in filter(device.can_set, fields):
                if name == "transition" and entry.function.kind == "light":
                    continue  # it goes only with a change
                for value in values_for(definition, fields[name]):
                    changes = checked(device, DeviceKind(device.kind), {name: value})
                    yield definition, entry, properties[next(iter(changes))], changes


def is_usable(definition, node):
    """Each declared function can be worked, as its own kind; else something can be read."""
    entries = list(node.describe())
    works = collections.Counter(
        info.kind
        for info in entries
        if any(p.settable and p.name in MAIN_CONTROLS.get(info.kind, ()) for p in info.properties)
    )
    declared = collections.Counter(e["type"] for e in definition["exposes"] if e["type"] in KINDS)
    if not declared:
        return bool(works) or any(
            p.name == "action" or (p.reported and not p.settable and p.name != "linkquality")
            for info in entries
            for p in info.properties
        )
    if works["water_heater"]:  # declared as a thermostat or a relay
        works["climate" if declared["climate"] else "switch"] += works["water_heater"]
    # On a thermostat, a switch is its power or a preference. Both may come with extra relays.
    if works["climate"]:
        del declared["switch"]
    return all(
        works[kind] >= (1 if kind == "switch" else count) for kind, count in declared.items()
    )


def test_the_judge_refuses_what_a_device_would():
    bulb = next(d for d, _ in load() if d["model"] == "9290012573A")
    assert is_valid(bulb, {"state": "ON", "brightness": 254, "color": {"x": 0.3, "y": 0.3}})
    wrong = [{"state": "on"}, {"brightness": 255}, {"linkquality": 1}, {"color": {"r": 1}}, {}]
    assert not any(is_valid(bulb, payload) for payload in wrong)


def test_nearly_every_definition_gives_a_usable_device_of_the_right_kind():
    assert len(load()) == 4478
    worthwhile = [(d, node) for d, node in load() if len(d["exposes"]) > 1]
    unusable = [d["model"] for d, node in worthwhile if not is_usable(d, node)]
    print(f"{len(worthwhile) - len(unusable)} of {len(worthwhile)} are usable")
    assert len(worthwhile) == 4450
    assert len(unusable) <= 4450 * 0.005, unusable


def test_every_command_is_valid_for_its_exposes():
    sent = [(d, changes, entry.encode(changes)) for d, entry, _, changes in commands()]
    assert len(sent) > 100_000
    assert [(d["model"], *rest) for d, *rest in sent if not is_valid(d, rest[1])] == []


def test_the_echo_of_a_command_reads_back_within_its_tolerance():
    wrong = []
    for definition, entry, offered, changes in commands():
        ((name, value),) = changes.items()
        payload = entry.encode(changes)
        if offered.reported and entry.function.fields[name].key in payload:
            read = entry.decode(payload)[name]
            # At the top of a range that its steps do not divide, the nearest step is too high.
            slack = offered.step or 0 if value == offered.maximum else 0
            near = (
                offered.type == "number" and abs(read - value) <= offered.tolerance + slack + 1e-6
            )
            if read != value and not near:
                wrong.append((definition["model"], changes, read))
    assert wrong == []


def test_every_settable_property_is_on_exactly_one_entry_but_for_codes():
    left_out = set()
    for definition, node in load():
        owners = collections.Counter(
            key
            for entry in node.entries
            if entry is node.entries[0] or entry.function.kind != "siren"  # the first keeps its key
            for key in {
                f.expose.property for f in entry.function.fields.values() if f.property.settable
            }
        )
        del owners["transition"]  # each light's own
        assert set(owners.values()) <= {1}, definition["model"]
        left_out |= {e["property"] for e in leaves(definition) if e["access"] & 2} - owners.keys()
    assert {key for key in left_out if "code" not in key and "password" not in key} == {
        "action",  # an event, and `contact`, a reading: one definition each calls them settable
        "contact",
        "unlock_door",
        "unlock_door_with_timeout",
    }


def test_keys_and_names_tell_entries_apart():
    for definition, node in load():
        entries = list(node.describe())
        assert len({e.key for e in entries}) == len({e.name for e in entries}) == len(entries)
        assert {e.address for e in entries} == {node.address}, definition["model"]


def test_nothing_that_works_a_lock_or_a_door_is_unguarded():
    ways_in = {"GDC311ZBQ1", "TS0603", "TS0601_garage_door_opener", "DIYRuZ_Zintercom"}
    ways_in |= {d["model"] for d, _ in load() if any(e["type"] == "lock" for e in d["exposes"])}
    assert len(ways_in) == 54
    for name in ways_in:
        assert all(info.guarded for info in model(name).describe()), name
    guarded = {d["model"] for d, node in load() if any(e.function.guarded for e in node.entries)}
    assert guarded == ways_in


def test_only_real_locks_are_locks():
    locks = {d["model"] for d, node in load() if node.entries[0].function.kind == "lock"}
    declared = {d["model"] for d, _ in load() if any(e["type"] == "lock" for e in d["exposes"])}
    assert locks - declared == {"ZNMS11LM", "ZNMS12LM", "ZNMS13LM", "ZB-ZL01"}


def test_on_never_stands_for_a_preference():
    keys = {
        entry.function.fields["on"].key
        for _, node in load()
        for entry in node.entries
        if "on" in entry.function.fields
    }
    assert not keys & {
        "window_detection",
        "away_mode",
        "valve_detection",
        "auto_lock",
        "child_lock",
    }


@pytest.mark.parametrize(
    ("name", "report", "kinds", "state"),
    [
        ("MCCGQ11LM", {"contact": True}, "sensor", {"open": False}),
        ("TERNCY-DC01", {"contact": True}, "sensor", {"open": False}),
        ("POK003", {"contact": "OFF"}, "sensor", {"open": True}),
        ("GDC311ZBQ1", {"garage_door_contact": False}, "cover", {"open": True}),
        ("TS0603", {"garage_door_contact": True, "state": True}, "cover", {"open": False}),
        ("ZNMS12LM", {"state": "UNLOCK"}, "lock", {"locked": False}),
        ("ZB-ZL01", {"lock_status": 0}, "lock", {"locked": True}),
        ("SMART-HEAT10", {"window_detection": "ON"}, "climate", {"window_detection": True}),
        ("ZWT100", {"state": "ON"}, "climate", {"on": True}),
        ("TRV601", {"position": 40}, "climate", {"raw_position": 40}),
        ("AUX-1-ZB-S", {"current_temperature": 24}, "climate", {"temperature": 24}),
        ("064882", {"state": "OFF"}, "switch", {"on": False}),
        ("VA4200WZ", {"state": "OPEN"}, "switch", {"on": True}),
        ("ERC2206-Z", {"state": "close"}, "cover", {"open": False}),
        ("FanBee", {"speed": 127}, "fan", {"speed": 50}),
        ("VZM36", {"state": "ON", "fan_state": "OFF"}, "light fan", {"on": True}),
        ("ZY-M100-24G", {"presence": True}, "sensor", {"occupancy": True}),
        ("WXKG01LM", {"action": "single", "battery": None}, "button", {"battery": None}),
    ],
)
def test_odd_devices(name, report, kinds, state):
    node = model(name)
    assert [info.kind for info in node.describe()] == kinds.split()
    assert node.entries[0].decode(report) == state
