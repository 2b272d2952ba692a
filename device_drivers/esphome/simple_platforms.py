"""The entities that have one value or one action."""

import aioesphomeapi as api

from homeagent_edge.sdk import Kind, Property
from homeagent_edge.sdk.entities import binary_reading, household_class, own_name, reading

from .entity import MAX_TEXT, PRESSED, Entity, finite


def sensor(entity: Entity, info: api.SensorInfo) -> None:
    unit = info.unit_of_measurement[:20]
    item = reading(info.name, info.device_class, unit, numeric=True, setting=entity.is_setting)
    digits = min(max(info.accuracy_decimals, 0), 6)
    entity.properties = [item]
    entity.read = lambda state: {item.name: finite(state.state, digits)}


def text_sensor(entity: Entity, info: api.TextSensorInfo) -> None:
    item = reading(info.name, info.device_class, "", numeric=False, setting=entity.is_setting)
    entity.properties = [item]
    entity.read = lambda state: {item.name: state.state[:MAX_TEXT]}


def binary_sensor(entity: Entity, info: api.BinarySensorInfo) -> None:
    if info.is_status_binary_sensor:  # the hub knows by itself whether the device is there
        return
    item, entity.device_class, is_function = binary_reading(
        info.name, info.device_class, setting=entity.is_setting
    )
    entity.kind, entity.properties = Kind.SENSOR if is_function else None, [item]
    entity.read = lambda state: {item.name: state.state}


def switch(entity: Entity, info: api.SwitchInfo) -> None:
    setting = entity.is_setting
    name = own_name(info.name, info.device_class, "switch") if setting else "on"
    entity.kind = None if setting else Kind.SWITCH
    entity.device_class = household_class(info.device_class)
    entity.properties = [Property(name, "boolean", True, not info.assumed_state, setting)]
    entity.read = lambda state: {name: state.state}
    entity.write = lambda changes: entity.command(entity.client.switch_command, state=changes[name])


def siren(entity: Entity, _info: api.SirenInfo) -> None:
    entity.kind, entity.properties = Kind.SIREN, [Property("on", "boolean", True)]
    entity.read = lambda state: {"on": state.state}
    entity.write = lambda changes: entity.command(entity.client.siren_command, state=changes["on"])


def button(entity: Entity, info: api.ButtonInfo) -> None:
    """Something that the hub presses, such as an opener or a restart."""
    setting = entity.is_setting or info.device_class in ("restart", "identify", "update")
    name = own_name(info.name, info.device_class, "button") if setting else "pulse"
    entity.kind = None if setting else Kind.SWITCH
    entity.properties = [Property(name, "boolean", True, reported=False, setting=setting)]
    entity.write = lambda changes: (
        entity.command(entity.client.button_command) if changes[name] else None
    )


def number(entity: Entity, info: api.NumberInfo) -> None:
    name, step = own_name(info.name, info.device_class, "number"), finite(info.step, 6) or None
    entity.properties = [
        Property(
            name,
            "number",
            True,
            setting=True,
            unit=info.unit_of_measurement[:20],
            minimum=finite(info.min_value, 6),
            maximum=finite(info.max_value, 6),
            step=step,
            tolerance=(step or 0) / 2,
        )
    ]
    entity.read = lambda state: {name: finite(state.state, 6)}
    entity.write = lambda changes: entity.command(entity.client.number_command, state=changes[name])


def select(entity: Entity, info: api.SelectInfo) -> None:
    name = own_name(info.name, "", "choice")
    entity.properties = [Property(name, "choice", True, setting=True, choices=tuple(info.options))]
    entity.read = lambda state: {name: state.state[:MAX_TEXT]}
    entity.write = lambda changes: entity.command(entity.client.select_command, state=changes[name])


def text(entity: Entity, info: api.TextInfo) -> None:
    if info.mode == api.TextMode.PASSWORD:  # a device's state is shown to guests
        return
    name = own_name(info.name, "", "text")
    entity.properties = [Property(name, "text", True, setting=True)]
    entity.read = lambda state: {name: state.state[:MAX_TEXT]}
    entity.write = lambda changes: entity.command(entity.client.text_command, state=changes[name])


def event(entity: Entity, info: api.EventInfo) -> None:
    entity.kind, entity.actions = Kind.BUTTON, tuple(info.event_types)
    entity.read = lambda state: {PRESSED: state.event_type[:MAX_TEXT]}
