"""Covers, valves, locks, fans and thermostats."""

import math

from homeagent_edge.sdk import InvalidError, Kind, Property, State

from .entity import (
    FAILED,
    UNKNOWN,
    Entity,
    Publication,
    amount,
    celsius,
    from_percent,
    number,
    percent,
    scale,
    to_percent,
    words,
)
from .options import Options
from .payload import Payload
from .simple_platforms import VALUE

_MODES = ("auto", "off", "cool", "heat", "dry", "fan_only")


def _payload(options: Options, key: str, default: str) -> str:
    """An option that is given as null means that there is no such command."""
    return options.text(key, "" if key in options.values else default)


def _field(text: str, key: str) -> str:
    """A state or a position comes bare, or in a JSON object that may hold both."""
    body = Payload(text).json
    return str(body.get(key, "")) if isinstance(body, dict) else text


class _Travel:
    """A cover that is only on its way has confirmed nothing."""

    def __init__(self, options: Options, has_position: bool) -> None:
        states = ("open", "closed", "opening", "closing", "stopped")
        self._states = {options.text(f"state_{state}", state): state for state in states}
        self._has_position, self._moving = has_position, False

    def read(self, text: str) -> State:
        if (state := self._states.get(text) or self._states.get(_field(text, "state"))) is None:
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
        if not (text := _field(text, "position")):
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
        for old, new in (
            ("command_topic", "set_position_topic"),
            ("command_template", "set_position_template"),
            ("state_topic", "position_topic"),
            ("value_template", "position_template"),
        ):
            values[new] = values.pop(old, None)
    cover(entity, options)
    entity.device_class = "valve"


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


def climate(entity: Entity, options: Options) -> None:
    unit, modes = options.text("temperature_unit", "C"), options.texts("modes") or _MODES
    fahrenheit = unit == "F"
    target = entity.sender(options, "temperature_command_topic", "temperature_command_template")
    mode = entity.sender(options, "mode_command_topic", "mode_command_template")
    step = max(options.number("temp_step", 1 if fahrenheit else 0.5), 0.01)

    def listen(name: str, key: str, stem: str, scale: str) -> bool:
        templates = (f"{stem}_template", *VALUE)
        return entity.listen(options, key, templates, lambda t: {name: celsius(number(t), scale)})

    entity.kind = Kind.CLIMATE
    if listen("temperature", "current_temperature_topic", "current_temperature", unit):
        entity.properties.append(Property("temperature", "number", unit="°C"))
    if listen("humidity", "current_humidity_topic", "current_humidity", "%"):
        entity.properties.append(Property("humidity", "number", unit="%"))
    aimed = listen("target_temperature", "temperature_state_topic", "temperature_state", unit)
    if target or aimed:
        entity.properties.append(
            Property(
                "target_temperature",
                "number",
                bool(target),
                aimed,
                unit="°C",
                minimum=celsius(options.number("min_temp", 44.6 if fahrenheit else 7), unit),
                maximum=celsius(options.number("max_temp", 95 if fahrenheit else 35), unit),
                step=None if fahrenheit else step,
                tolerance=step / 3.6 + 0.01 if fahrenheit else 0.05,
            )
        )
    read = words("mode", {one: one for one in modes})
    told = entity.listen(options, "mode_state_topic", ("mode_state_template", *VALUE), read)
    if mode or told:
        entity.properties.append(Property("mode", "choice", bool(mode), told, choices=modes))

    def write(changes: State) -> list[Publication]:
        commands = [mode(changes["mode"])] if mode and "mode" in changes else []
        if target and "target_temperature" in changes:
            degrees = amount(changes["target_temperature"])
            if fahrenheit:
                degrees = round(round((degrees * 1.8 + 32) / step) * step, 2)
            commands.append(target(float(degrees)))
        return commands

    entity.write = write
