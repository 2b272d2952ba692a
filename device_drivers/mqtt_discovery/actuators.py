"""Covers, valves, locks and fans."""

import math

from homeagent_edge.sdk import InvalidError, Kind, Property, State
from homeagent_edge.sdk.entities import percent

from .entity import (
    FAILED,
    UNKNOWN,
    Entity,
    Publication,
    amount,
    from_percent,
    json_field,
    scale,
    to_percent,
    words,
)
from .options import Options
from .simple_platforms import VALUE


def _payload(options: Options, key: str, default: str) -> str:
    """An option that is given as null means that there is no such command."""
    return options.text(key, "" if key in options.values else default)


class _Travel:
    """A cover that is only on its way has confirmed nothing."""

    def __init__(self, options: Options, has_position: bool) -> None:
        states = ("open", "closed", "opening", "closing", "stopped")
        self._states = {options.text(f"state_{state}", state): state for state in states}
        self._has_position, self._moving = has_position, False

    def read(self, text: str) -> State:
        if (state := self._states.get(text) or self._states.get(json_field(text, "state"))) is None:
            return {"open": None} if text.lower() in UNKNOWN else {}
        halfway = self._moving and state == "stopped" and not self._has_position
        self._moving = state in ("opening", "closing")
        if halfway or state in ("open", "closed"):
            return {"open": state != "closed", "moving": False}
        return {"moving": self._moving}


def cover(entity: Entity, options: Options) -> None:
    ends = scale(options, ("position_closed", 0), ("position_open", 100))
    tilts = scale(options, ("tilt_min", 0), ("tilt_max", 100))
    send = entity.sender(options, "command_topic", "command_template")
    place = entity.sender(options, "set_position_topic", "set_position_template")
    tilt = entity.sender(options, "tilt_command_topic", "tilt_command_template")
    opening, closing = (
        _payload(options, "payload_open", "OPEN"),
        _payload(options, "payload_close", "CLOSE"),
    )
    stop = _payload(options, "payload_stop", "STOP")

    def position(text: str) -> State:
        share = to_percent(text, *ends)
        return {"position": share, "open": None if share is None else share > 0}

    def read_position(text: str) -> State:
        if not (text := json_field(text, "position")) or text in ("opening", "closing"):
            return {}
        return {"position": position(text)["position"]} if told else position(text)

    told = entity.listen(
        options, "state_topic", VALUE, _Travel(options, "position_topic" in options).read
    )
    placed = entity.listen(options, "position_topic", ("position_template",), read_position)
    tilted = entity.listen(
        options,
        "tilt_status_topic",
        ("tilt_status_template",),
        lambda text: {"tilt": to_percent(text, *tilts)},
    )
    entity.kind = Kind.COVER
    offered = [
        (Property("open", "boolean", bool(send or place), told or placed), True),
        (
            percent(
                "position", settable=bool(place), reported=placed, steps=abs(ends[1] - ends[0])
            ),
            place or placed,
        ),
        (
            percent("tilt", settable=bool(tilt), reported=tilted, steps=abs(tilts[1] - tilts[0])),
            tilt or tilted,
        ),
        (Property("stop", "boolean", True, reported=False), send and stop),
        (Property("moving", "boolean", setting=True), told),
    ]
    entity.properties = [item for item, has in offered if has]

    def write(changes: State) -> list[Publication]:
        commands, share = [], changes.get("position")
        if "open" in changes:
            if send and (word := opening if changes["open"] else closing):
                commands.append(send(word))
            elif not place:
                raise InvalidError("it has no command for that")
            else:
                share = 100 if changes["open"] else 0
        if send and "stop" in changes:
            commands.append(send(stop))
        if place and share is not None:
            names: State = {"position": share, "position_closed": ends[0], "position_open": ends[1]}
            commands.append(place(from_percent(share, *ends), **names))
        if tilt and "tilt" in changes:
            names = {"tilt_position": changes["tilt"], "tilt_min": tilts[0], "tilt_max": tilts[1]}
            commands.append(tilt(from_percent(changes["tilt"], *tilts), **names))
        return commands

    entity.write = write


def valve(entity: Entity, options: Options) -> None:
    """A cover by other names, with its position, if it has one, on the two main topics."""
    values = options.values
    values.setdefault("payload_stop", None)
    if options.flag("reports_position"):
        values |= {
            "set_position_topic": values.get("command_topic"),
            "set_position_template": values.get("command_template"),
            "position_topic": values.pop("state_topic", None),
            "position_template": values.pop("value_template", None),
            "payload_open": None,
            "payload_close": None,
        }
    cover(entity, options)
    entity.kind, entity.device_class = Kind.VALVE, "valve"


def lock(entity: Entity, options: Options) -> None:
    if options.text("code_format"):
        raise InvalidError("a lock that wants a code is not supported")
    send = entity.main_sender(options)
    payloads = options.text("payload_unlock", "UNLOCK"), options.text("payload_lock", "LOCK")
    jammed = options.text("state_jammed", "JAMMED")
    bolt = words(
        "locked",
        {
            options.text("state_locked", "LOCKED"): True,
            options.text("state_unlocked", "UNLOCKED"): False,
        },
    )

    def read(text: str) -> State:
        return {"locked": None, FAILED: "it is jammed"} if text == jammed else bolt(text)

    entity.kind = Kind.LOCK
    entity.properties = [
        Property("locked", "boolean", True, entity.listen(options, "state_topic", VALUE, read))
    ]
    entity.write = lambda changes: [send(payloads[bool(changes["locked"])])]


def fan(entity: Entity, options: Options) -> None:
    on, off = options.text("payload_on", "ON"), options.text("payload_off", "OFF")
    power = entity.main_sender(options)
    speed = entity.sender(options, "percentage_command_topic", "percentage_command_template")
    low, high = options.number("speed_range_min", 1) - 1, options.number("speed_range_max", 100)
    if high <= low:
        raise InvalidError("speed_range_max must not be below speed_range_min")
    read = words("on", {on: True, off: False})
    powered = entity.listen(options, "state_topic", ("state_value_template", *VALUE), read)
    entity.kind, entity.properties = Kind.FAN, [Property("on", "boolean", True, powered)]
    if speed:
        reported = entity.listen(
            options,
            "percentage_state_topic",
            ("percentage_value_template",),
            lambda text: {"speed": to_percent(text, low, high)},
        )
        entity.properties.append(
            percent("speed", settable=True, reported=reported, steps=high - low)
        )

    def write(changes: State) -> list[Publication]:
        commands = [power(on if changes["on"] else off)] if "on" in changes else []
        if speed and "speed" in changes:
            commands.append(speed(math.ceil(low + amount(changes["speed"]) * (high - low) / 100)))
        return commands

    entity.write = write
