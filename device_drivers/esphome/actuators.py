"""Covers, valves, fans, locks, alarm panels and media players."""

import math
from collections.abc import Callable

import aioesphomeapi as api
from aioesphomeapi import AlarmControlPanelEntityFeature as Arming
from aioesphomeapi import MediaPlayerCommand as Media
from aioesphomeapi import MediaPlayerEntityFeature as Plays

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value
from homeagent_edge.sdk.entities import percent

from .entity import FAILED, Entity, choice, to_percent, to_share, word

_BOLT: dict[str | None, State] = {
    "locked": {"locked": True},
    "unlocked": {"locked": False},
    "open": {"locked": False},
    "none": {"locked": None},
    "jammed": {"locked": None, FAILED: "it is jammed"},
}
_ARMING = ("home", "away", "night", "vacation", "custom_bypass")
_ALARM: dict[str | None, State] = {
    "disarmed": {"armed": "disarmed", "triggered": False, "countdown": False},
    **{f"armed_{m}": {"armed": m, "triggered": False, "countdown": False} for m in _ARMING},
    **{s: {"triggered": False, "countdown": True} for s in ("arming", "pending", "disarming")},
    "triggered": {"triggered": True, "countdown": False},
}


def _travels(
    entity: Entity, info: api.CoverInfo | api.ValveInfo, move: Callable[..., None]
) -> None:
    reported = not info.assumed_state
    entity.properties = [
        Property("open", "boolean", True, reported),
        Property("moving", "boolean", setting=True),
    ]
    if info.supports_position:
        entity.properties.append(percent("position", settable=True, reported=reported))
    if info.supports_stop:
        entity.properties.append(Property("stop", "boolean", True, reported=False))

    def read(state: api.CoverState | api.ValveState) -> State:
        if state.current_operation:  # one that is only on its way has confirmed nothing
            return {"moving": True}
        position = to_percent(state.position)
        return {
            "open": None if position is None else state.position > 0,
            "position": position,
            "tilt": to_percent(state.tilt) if isinstance(state, api.CoverState) else None,
            "moving": False,
        }

    def write(changes: State) -> None:
        position = float(bool(changes["open"])) if "open" in changes else None
        if "position" in changes:
            position = to_share(changes, "position")
        tilt = {"tilt": to_share(changes, "tilt")} if "tilt" in changes else {}
        entity.command(move, position=position, stop="stop" in changes, **tilt)

    entity.read, entity.write = read, write


def cover(entity: Entity, info: api.CoverInfo) -> None:
    _travels(entity, info, entity.client.cover_command)
    entity.kind = Kind.COVER
    if info.supports_tilt:
        entity.properties.append(percent("tilt", settable=True, reported=not info.assumed_state))


def valve(entity: Entity, info: api.ValveInfo) -> None:
    _travels(entity, info, entity.client.valve_command)
    entity.kind, entity.device_class = Kind.VALVE, "valve"


def fan(entity: Entity, info: api.FanInfo) -> None:
    steps = info.supported_speed_count if info.supports_speed else 0
    entity.kind, entity.properties = Kind.FAN, [Property("on", "boolean", True)]
    if steps > 0:
        entity.properties.append(percent("speed", settable=True, reported=True, steps=steps))
    if info.supports_oscillation:
        entity.properties.append(Property("oscillating", "boolean", True, setting=True))
    if info.supports_direction:
        entity.properties += choice("direction", ["forward", "reverse"], setting=True)
    entity.properties += choice("preset", info.supported_preset_modes, setting=True)

    def write(changes: State) -> None:
        share, direction = to_share(changes, "speed"), changes.get("direction")
        entity.command(
            entity.client.fan_command,
            state=changes.get("on", True if share else None),
            # Two thirds is shown as 67, which must not be the third of three steps.
            speed_level=max(math.ceil((share - 0.005) * steps), 1) if share else None,
            oscillating=changes.get("oscillating"),
            direction=api.FanDirection[str(direction).upper()] if direction else None,
            preset_mode=changes.get("preset"),
        )

    entity.write = write
    entity.read = lambda state: {
        "on": state.state,
        "speed": to_percent(state.speed_level / (steps or 1)),
        "oscillating": state.oscillating,
        "direction": word(state.direction),
        "preset": state.preset_mode or None,
    }


def lock(entity: Entity, info: api.LockInfo) -> None:
    entity.kind = Kind.LOCK
    entity.properties = [Property("locked", "boolean", True, not info.assumed_state)]
    entity.read = lambda state: _BOLT.get(word(state.state), {})
    entity.write = lambda changes: entity.command(
        entity.client.lock_command,
        command=api.LockCommand.LOCK if changes["locked"] else api.LockCommand.UNLOCK,
        code=entity.needed_code() if info.requires_code else None,
    )


def alarm_panel(entity: Entity, info: api.AlarmControlPanelInfo) -> None:
    modes = [mode for mode in _ARMING if info.supported_features & Arming[f"ARM_{mode.upper()}"]]
    entity.kind = Kind.ALARM_PANEL
    entity.properties = [
        *choice("armed", ["disarmed", *modes]),
        Property("triggered", "boolean"),
        Property("countdown", "boolean"),
    ]

    def write(changes: State) -> None:
        disarms = changes["armed"] == "disarmed"
        command = "DISARM" if disarms else f"ARM_{changes['armed']}".upper()
        needs_code = info.requires_code and (disarms or info.requires_code_to_arm)
        entity.command(
            entity.client.alarm_control_panel_command,
            command=api.AlarmControlPanelCommand[command],
            code=entity.needed_code() if needs_code else None,
        )

    entity.read, entity.write = lambda state: _ALARM.get(word(state.state), {}), write


def media_player(entity: Entity, info: api.MediaPlayerInfo) -> None:
    features = info.feature_flags_compat(entity.connection.version)
    offered = (
        (Plays.TURN_OFF, Property("on", "boolean", True)),
        (Plays.PAUSE | Plays.STOP, Property("playing", "boolean", True)),
        (Plays.VOLUME_MUTE, Property("muted", "boolean", True)),
        (Plays.VOLUME_SET, percent("volume", settable=True, reported=True)),
        (Plays.PLAY_MEDIA, Property("play", "text", True, reported=False)),
    )
    entity.kind = Kind.MEDIA_PLAYER
    entity.device_class = "voice_satellite" if entity.connection.is_satellite else ""
    entity.properties = [item for feature, item in offered if features & feature]
    switches = {
        "on": (Media.TURN_OFF, Media.TURN_ON),
        "muted": (Media.UNMUTE, Media.MUTE),
        "playing": (Media.PAUSE if features & Plays.PAUSE else Media.STOP, Media.PLAY),
    }

    def read(state: api.MediaPlayerEntityState) -> State:
        known: dict[str, Value] = {"muted": state.muted, "volume": to_percent(state.volume)}
        known["on"] = state.state != api.MediaPlayerState.OFF
        if state.state != api.MediaPlayerState.ANNOUNCING:  # any music goes on beneath that
            known["playing"] = state.state == api.MediaPlayerState.PLAYING
        return known

    def write(changes: State) -> None:
        send, address = entity.client.media_player_command, str(changes.get("play", "")).strip()
        if "play" in changes and not address.lower().startswith(("http://", "https://")):
            raise InvalidError("it has no library, and plays only an address such as http://...")
        if "volume" in changes:  # one thing to a message: a device acts on only one
            entity.command(send, volume=to_share(changes, "volume"))
        if address:
            entity.command(send, media_url=address)
        for name, commands in switches.items():
            if name in changes:
                entity.command(send, command=commands[bool(changes[name])])

    entity.read, entity.write = read, write
