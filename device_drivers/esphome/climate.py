"""Thermostats and water heaters."""

from collections.abc import Iterable
from typing import Any

import aioesphomeapi as api
from aioesphomeapi import ClimateFeature, WaterHeaterFeature

from homeagent_edge.sdk import Kind, Property, State, Value

from .entity import Entity, choice, finite, word

_UNITS = {api.TemperatureUnit.FAHRENHEIT: "°F", api.TemperatureUnit.KELVIN: "K"}
_TARGETS = {
    "target_temperature": "target_temperature",
    "target_low": "target_temperature_low",
    "target_high": "target_temperature_high",
}
_TWO_POINTS = (
    ClimateFeature.SUPPORTS_TWO_POINT_TARGET_TEMPERATURE
    | ClimateFeature.REQUIRES_TWO_POINT_TARGET_TEMPERATURE
)


def _words(members: Iterable[api.APIIntEnum]) -> list[str]:
    return [member.name.lower() for member in members]


def _unit(info: api.ClimateInfo | api.WaterHeaterInfo) -> str:
    return _UNITS.get(info.temperature_unit or api.TemperatureUnit.CELSIUS, "°C")


def _target(name: str, unit: str, low: float, high: float, step: float) -> Property:
    limits = finite(low), finite(high), finite(step) or None
    return Property(name, "number", True, True, False, unit, *limits, tolerance=0.05)


def _temperatures(state: api.ClimateState | api.WaterHeaterState) -> dict[str, Value]:
    targets = {name: finite(getattr(state, field)) for name, field in _TARGETS.items()}
    return {"temperature": finite(state.current_temperature), "mode": word(state.mode), **targets}


def _targets(changes: State) -> dict[str, Any]:
    return {field: changes[name] for name, field in _TARGETS.items() if name in changes}


def _member(kind: type[api.APIIntEnum], name: Value) -> api.APIIntEnum | None:
    return next((member for member in kind if word(member) == name), None)


def climate(entity: Entity, info: api.ClimateInfo) -> None:
    features, unit = info.supported_feature_flags_compat(entity.connection.version), _unit(info)
    targets = ["target_low", "target_high"] if features & _TWO_POINTS else ["target_temperature"]
    limits = info.visual_min_temperature, info.visual_max_temperature
    fans = _words(info.supported_fan_modes) + info.supported_custom_fan_modes
    presets = _words(info.supported_presets) + info.supported_custom_presets
    readings = (
        (ClimateFeature.SUPPORTS_CURRENT_TEMPERATURE, Property("temperature", "number", unit=unit)),
        (ClimateFeature.SUPPORTS_CURRENT_HUMIDITY, Property("humidity", "number", unit="%")),
        (ClimateFeature.SUPPORTS_ACTION, Property("running_state", "text", setting=True)),
    )
    entity.kind = Kind.CLIMATE
    entity.properties = [
        *(item for feature, item in readings if features & feature),
        *choice("mode", _words(info.supported_modes)),
        *(_target(name, unit, *limits, info.visual_target_temperature_step) for name in targets),
        *choice("fan_mode", fans, setting=True),
        *choice("swing_mode", _words(info.supported_swing_modes), setting=True),
        *choice("preset", presets, setting=True),
    ]

    def write(changes: State) -> None:
        fields = _targets(changes)
        for name, kind, custom in (
            ("fan_mode", api.ClimateFanMode, info.supported_custom_fan_modes),
            ("preset", api.ClimatePreset, info.supported_custom_presets),
        ):
            if changes.get(name) in custom:
                fields[f"custom_{name}"] = changes[name]
            else:
                fields[name] = _member(kind, changes.get(name))
        entity.command(
            entity.client.climate_command,
            mode=_member(api.ClimateMode, changes.get("mode")),
            swing_mode=_member(api.ClimateSwingMode, changes.get("swing_mode")),
            **fields,
        )

    entity.write = write
    entity.read = lambda state: {
        **_temperatures(state),
        "humidity": finite(state.current_humidity),
        "running_state": word(state.action),
        "fan_mode": state.custom_fan_mode or word(state.fan_mode),
        "swing_mode": word(state.swing_mode),
        "preset": state.custom_preset or word(state.preset),
    }


def water_heater(entity: Entity, info: api.WaterHeaterInfo) -> None:
    unit, has = _unit(info), WaterHeaterFeature
    limits = info.min_temperature, info.max_temperature, info.target_temperature_step
    offered = (
        (has.SUPPORTS_CURRENT_TEMPERATURE, Property("temperature", "number", unit=unit)),
        (has.SUPPORTS_TARGET_TEMPERATURE, _target("target_temperature", unit, *limits)),
        (has.SUPPORTS_ON_OFF, Property("on", "boolean", True)),
        (has.SUPPORTS_AWAY_MODE, Property("away", "boolean", True, setting=True)),
    )
    entity.kind = Kind.WATER_HEATER
    entity.properties = [item for feature, item in offered if info.supported_features & feature]
    entity.properties += choice("mode", _words(info.supported_modes))
    entity.read = lambda state: {
        **_temperatures(state),
        "on": bool(state.state & api.WaterHeaterStateFlag.ON),
        "away": bool(state.state & api.WaterHeaterStateFlag.AWAY),
    }
    entity.write = lambda changes: entity.command(
        entity.client.water_heater_command,
        mode=_member(api.WaterHeaterMode, changes.get("mode")),
        on=changes.get("on"),
        away=changes.get("away"),
        **_targets(changes),
    )
