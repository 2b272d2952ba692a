"""Lights. Each of a light's colour modes is a set of capabilities."""

from typing import Any

import aioesphomeapi as api
from aioesphomeapi import LightColorCapability as Can

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value
from homeagent_edge.sdk.entities import percent

from .entity import Entity, amount, choice, finite, to_percent, to_share

_TUNABLE = Can.COLOR_TEMPERATURE | Can.COLD_WARM_WHITE
_MIREDS = 1_000_000
_FADE = Property("transition", "number", True, False, True, "s", 0)


def light(entity: Entity, info: api.LightInfo) -> None:
    modes = info.supported_color_modes_compat(entity.connection.version)
    modes = sorted(modes, key=int.bit_count)  # the simplest that will do leaves the others dark
    colored = next((mode for mode in modes if mode & Can.RGB), None)
    tunable = next((mode for mode in modes if mode & _TUNABLE), None)
    plain_white = next((mode for mode in modes if mode & Can.WHITE), None)
    entity.kind, entity.properties = Kind.LIGHT, [Property("on", "boolean", True)]
    if any(mode & Can.BRIGHTNESS for mode in modes):
        entity.properties += [percent("brightness", settable=True, reported=True), _FADE]
    if colored:
        entity.properties.append(Property("color", "color", True, tolerance=2))
    if tunable and 0 < info.min_mireds < info.max_mireds:
        warm, cold = (round(_MIREDS / end) for end in (info.max_mireds, info.min_mireds))
        entity.properties.append(
            Property("color_temp", "number", True, True, False, "K", warm, cold, tolerance=10)
        )
    entity.properties += choice("effect", info.effects, setting=True)

    def write(changes: State) -> None:
        fields: dict[str, Any] = {
            "state": changes.get("on", True),
            "brightness": to_share(changes, "brightness"),
            "transition_length": changes.get("transition"),
            "effect": changes.get("effect"),
        }
        if plain_white and str(changes.get("color")).lower() == "#ffffff":
            fields |= _white(plain_white)
        elif colored and "color" in changes:
            fields |= _color(colored, str(changes["color"]))
        elif tunable and "color_temp" in changes:
            mireds = _MIREDS / amount(changes["color_temp"])
            fields |= _white(tunable) | {"color_temperature": mireds}
        entity.command(entity.client.light_command, **fields)

    entity.read, entity.write = _read, write


def _white(mode: int) -> dict[str, Any]:
    mixed = {"color_brightness": 0.0} if mode & Can.RGB else {}
    return {"color_mode": mode} | mixed | ({"white": 1.0} if mode & Can.WHITE else {})


def _color(mode: int, color: str) -> dict[str, Any]:
    channels = bytes.fromhex(color[1:])
    if not (peak := max(channels)):
        raise InvalidError("a lamp cannot shine black: turn it off instead")
    rgb = tuple(channel / peak for channel in channels)
    fields: dict[str, Any] = {"color_mode": mode, "rgb": rgb, "color_brightness": peak / 255}
    if mode & Can.WHITE:
        fields["white"] = 0.0
    if mode & Can.COLD_WARM_WHITE:
        fields |= {"cold_white": 0.0, "warm_white": 0.0}
    return fields


def _read(state: api.LightState) -> State:
    known: dict[str, Value] = {
        "on": state.state,
        "brightness": to_percent(state.brightness),
        "effect": state.effect,
        "color": "#ffffff",
        "color_temp": None,
    }
    if state.color_mode & Can.RGB and state.color_brightness > 0:
        shares = (one * state.color_brightness for one in (state.red, state.green, state.blue))
        channels = (round(min(max(finite(one, 4) or 0, 0), 1) * 255) for one in shares)
        known["color"] = "#" + bytes(channels).hex()
    elif state.color_mode & _TUNABLE and state.color_temperature > 0:
        known["color_temp"] = round(_MIREDS / state.color_temperature)
    return known
