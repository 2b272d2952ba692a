"""Converts Tasmota's own announcements to Home Assistant's discovery format."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from homeagent_edge.sdk import InvalidError, State, parse_json

from . import tasmota_inputs
from .announcements import MAX_COMPONENTS, Announcement, Component
from .entity import STALE, Entity, Publication, Reader
from .options import Options
from .payload import Payload
from .platforms import as_key

Part = tuple[str, str, dict[str, Any]]
"""A platform, what sets the entity apart within its device, and its options."""

_RELAY, _LIGHT, _SHUTTER = 1, 2, 3
_MEASURES = {
    "Temperature": ("temperature", "°C"),
    "Humidity": ("humidity", "%"),
    "Pressure": ("pressure", "hPa"),
    "Illuminance": ("illuminance", "lx"),
    "Power": ("power", "W"),
    "Total": ("energy", "kWh"),
    "Voltage": ("voltage", "V"),
    "Current": ("current", "A"),
    "CarbonDioxide": ("carbon_dioxide", "ppm"),
}
_NAME = re.compile(r"(?!Shutter\d)[\w .-]{1,40}")


class _Config(Struct):
    topic: str = field(name="t")
    full_topic: str = field(name="ft")
    prefixes: tuple[str, str, str] = field(name="tp")
    name: str = field(name="dn", default="Tasmota")
    names: list[str | None] = field(name="fn", default_factory=list)
    host: str = field(name="hn", default="")
    mac: str = ""
    model: str = field(name="md", default="")
    online: str = field(name="onln", default="Online")
    offline: str = field(name="ofln", default="Offline")
    words: Annotated[tuple[str, ...], Meta(min_length=2)] = field(
        name="state", default=("OFF", "ON")
    )
    relays: Annotated[tuple[int, ...], Meta(max_length=32)] = field(name="rl", default=())
    set_options: dict[str, int] = field(name="so", default_factory=dict)
    channels: int = field(name="lt_st", default=0)
    shutter_options: tuple[int, ...] = field(name="sho", default=())
    has_fan: int = field(name="if", default=0)
    has_camera: int = field(name="cam", default=0)
    switch_modes: Annotated[tuple[int, ...], Meta(max_length=32)] = field(name="swc", default=())
    switch_names: list[str | None] = field(name="swn", default_factory=list)
    buttons: Annotated[tuple[int, ...], Meta(max_length=32)] = field(name="btn", default=())

    def __post_init__(self) -> None:
        if re.search(r"[+#]", self.command("")):
            raise ValueError("its topic may not hold + or #")

    def command(self, leaf: str) -> str:
        return self._topic(0, leaf)

    def result(self, leaf: str = "RESULT") -> str:
        """With SetOption4, each answer comes under its command's name."""
        return self._topic(1, "+" if self.set_options.get("4") else leaf)

    def telemetry(self, leaf: str) -> str:
        return self._topic(2, leaf)

    def _topic(self, prefix: int, leaf: str) -> str:
        names = {"prefix": self.prefixes[prefix], "topic": self.topic, "hostname": self.host}
        names["id"] = self.mac[-6:]
        stem = re.sub(r"%(\w+)%", lambda found: names.get(found[1], found[0]), self.full_topic)
        return f"{stem.rstrip('/')}/{leaf}"


class _Sensors(Struct):
    sample: dict[str, Any] = field(name="sn")


def read(topic: str, payload: bytes, others: Mapping[str, bytes]) -> Announcement:
    """`topic` ends in `MAC/config` or `MAC/sensors`. The second needs the first, from `others`."""
    stem, _, leaf = topic.rpartition("/")
    address = f"tasmota-{stem.rpartition('/')[2][:100]}"
    sensors = parse_json(payload, _Sensors, "the announcement") if leaf == "sensors" else None
    if not (source := others.get(f"{stem}/config") if sensors else payload):
        return Announcement(address, Options({}), [])
    config = parse_json(source, _Config, "the announcement")
    parts = list(_readings(config, sensors.sample) if sensors else _functions(config))
    if len(parts) > MAX_COMPONENTS:
        raise InvalidError(f"it has more than {MAX_COMPONENTS} readings")
    reach = {
        "availability_topic": config.telemetry("LWT"),
        "payload_available": config.online,
        "payload_not_available": config.offline,
    }
    finish = None if sensors else partial(_finish, config)
    components = [
        Component(platform, as_key(address, part), Options(reach | options), finish)
        for platform, part, options in parts
    ]
    if not sensors:
        components += _inputs(config, address, reach)
    device = Options(
        {"name": _device_name(config), "model": config.model, "connections": [["mac", config.mac]]}
    )
    return Announcement(address, device, components)


def _device_name(config: _Config) -> str:
    """People often name only the relay, and leave the device as it came."""
    first = config.names[0] if config.names and sum(map(bool, config.relays)) <= 1 else None
    return first if first and config.name == "Tasmota" else config.name


def _functions(config: _Config) -> Iterator[Part]:
    lights = config.relays.count(_LIGHT)
    for number, relay in enumerate(config.relays, 1):
        if relay not in (_RELAY, _LIGHT):
            continue
        name = config.names[number - 1] if number <= len(config.names) else None
        if config.has_fan and name in (None, "Tasmota", _device_name(config)):
            name = "Light"  # the device's own name is the fan's
        options = {
            "name": "" if name == "Tasmota" else name or str(number),
            "command_topic": config.command(f"POWER{number}"),
            "payload_off": config.words[0],
            "payload_on": config.words[1],
            **_state(config, "", f"POWER{number}"),
        }
        if relay == _LIGHT and lights == 1:  # several would share one dimmer's commands
            options |= _levels(config)
        is_light = relay == _LIGHT or config.set_options.get("30")
        yield "light" if is_light else "switch", f"power{number}", options
    for index in range(config.relays.count(_SHUTTER) // 2):
        yield "cover", f"shutter{index + 1}", _shutter(config, index)
    if config.has_fan:
        yield "fan", "fan", _fan(config)
    if config.has_camera:
        yield "camera", "camera", {}


def _inputs(config: _Config, address: str, reach: dict[str, str]) -> Iterator[Component]:
    def finish(one: tasmota_inputs.Input, entity: Entity) -> None:
        polled = (config.telemetry("SENSOR"), config.result("STATUS10")) if one.polled else ()
        one.shape(entity, list(dict.fromkeys((config.result(), *polled))))
        entity.question = Publication(config.command("STATUS"), "10") if polled else None

    for one in (
        *tasmota_inputs.switches(config.switch_modes, config.switch_names, config.words),
        *tasmota_inputs.buttons(config.buttons, config.set_options),
    ):
        options = Options(reach | {"name": one.name, "state_topic": config.result()})
        yield Component("event", as_key(address, one.part), options, partial(finish, one))


def _fan(config: _Config) -> dict[str, Any]:
    """It has speeds from 0 to 3 and no switch."""
    command = config.command("FanSpeed")
    is_on = (
        "{% if value_json.FanSpeed is defined %}{{ 1 if value_json.FanSpeed else 0 }}{% endif %}"
    )
    return {
        "name": "",
        "command_topic": command,
        "payload_off": "0",
        "payload_on": "1",
        "state_topic": config.result(),
        "state_value_template": is_on,
        "percentage_command_topic": command,
        "speed_range_max": 3,
        **_state(config, "percentage_", "FanSpeed"),
    }


def _state(config: _Config, stem: str, key: str) -> dict[str, Any]:
    template = "{{ value_json." + key + " }}"
    return {f"{stem}state_topic": config.result(), f"{stem}value_template": template}


def _levels(config: _Config) -> dict[str, Any]:
    options: dict[str, Any] = {"brightness_scale": 100}
    if config.set_options.get("82"):
        options |= {"min_mireds": 200, "max_mireds": 380}
    for stem, key, has in (
        ("brightness_", "Dimmer", config.channels >= 1),
        ("color_temp_", "CT", config.channels in (2, 5)),
        ("hs_", "HSBColor", config.channels >= 3),
    ):
        if has:
            options |= {f"{stem}command_topic": config.command(key), **_state(config, stem, key)}
    return options


def _shutter(config: _Config, index: int) -> dict[str, Any]:
    number, command = index + 1, config.command(f"ShutterPosition{index + 1}")
    inverted = index < len(config.shutter_options) and config.shutter_options[index] & 1
    return {
        "name": f"Shutter {number}" if config.relays.count(_SHUTTER) > 2 else "",
        "command_topic": command,
        "set_position_topic": command,
        "position_topic": config.result(),
        "position_template": "{{ value_json.Shutter" + str(number) + ".Position }}",
        "position_closed": 100 if inverted else 0,
        "position_open": 0 if inverted else 100,
    }


def _readings(config: _Config, sample: Mapping[str, Any]) -> Iterator[Part]:
    units = {"Temperature": f"°{sample.get('TempUnit', 'C')}"}
    units["Pressure"] = str(sample.get("PressureUnit", "hPa"))
    for sensor, key, path, label in _numbers(sample):
        measure, unit = _MEASURES.get(key, ("", ""))
        options = {
            "name": label,
            "state_topic": config.telemetry("SENSOR"),
            "value_template": "{{ value_json" + path + " }}",
            "device_class": measure,
            "state_class": "measurement",
            "unit_of_measurement": units.get(key, unit),
        }
        if sensor == "ESP32" or (sensor == "ENERGY" and not measure):
            options["entity_category"] = "diagnostic"
        yield "sensor", label, options


def _numbers(sample: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    """Each reading's sensor, key, path and name. A meter with several channels gives lists."""
    for sensor, values in sample.items():
        if not (isinstance(values, dict) and _NAME.fullmatch(sensor)):
            continue
        for key in filter(_NAME.fullmatch, values):
            value, path, label = values[key], f"['{sensor}']['{key}']", f"{sensor} {key}"
            if isinstance(value, list):
                for index in range(min(len(value), 8)):
                    yield sensor, key, f"{path}[{index}]", f"{label} {index + 1}"
            elif value is None or isinstance(value, int | float):
                yield sensor, key, path, label


def _finish(config: _Config, entity: Entity) -> None:
    """Tasmota retains no state: it is asked on coming online, and also tells it now and then."""
    readers = [read for _, read in entity.readers]
    regular = config.telemetry("STATE" if entity.kind != "cover" else "SENSOR")
    entity.readers = [(config.result(), partial(_read, read, True)) for read in readers]
    entity.readers += [(regular, partial(_read, read, False)) for read in readers]
    entity.question = Publication(config.command("STATE"), "")
    if entity.kind == "fan":
        _keep_speed(entity)


def _keep_speed(entity: Entity) -> None:
    """Switches a fan on at the speed that it last had, and at first at the lowest."""
    write = entity.write
    last: dict[str, Any] = {"speed": 1}

    def noting(read: Reader, payload: Payload) -> State:
        state = read(payload)
        last["speed"] = state.get("speed") or last["speed"]
        return state

    def switch(changes: State) -> list[Publication]:
        if changes.get("on") is False:
            return write(changes)
        # Two thirds is reported as 67, which would round up to the top speed.
        return write({"speed": changes.get("speed", max(last["speed"] - 1, 1))})

    entity.readers = [(topic, partial(noting, read)) for topic, read in entity.readers]
    entity.write = switch


def _read(read: Reader, is_answer: bool, payload: Payload) -> State:
    if not isinstance(body := payload.json, dict):
        return {}
    if "POWER" in body:  # a lone relay has no number
        body["POWER1"] = body["POWER"]
    if "HSBColor" in body:
        body["HSBColor"] = ",".join(str(body["HSBColor"]).split(",")[:2])
    state = read(payload)
    return {**state, STALE: True} if state and is_answer and "Uptime" in body else state
