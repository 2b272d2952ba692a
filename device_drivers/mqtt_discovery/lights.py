"""Lights, in discovery's three schemas: a topic for each value, JSON, and templates."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value, color
from homeagent_edge.sdk.entities import percent

from .entity import Entity, Publication, Sender, amount, from_percent, number, to_percent, words
from .options import Options
from .payload import Payload, Template

_MODELS = ("rgb", "hs", "xy")
"""The ways of giving a colour. Each one's letters are its keys in JSON."""
_TRANSITION = Property("transition", "number", True, False, True, "s", minimum=0, maximum=3600)


class _Lamp:
    """Between household units and the lamp's."""

    def __init__(self, entity: Entity, options: Options) -> None:
        self._entity = entity
        self._top = max(options.number("brightness_scale", 255), 1)
        self._kelvin = options.flag("color_temp_kelvin")
        self._warmest = options.number(
            "min_kelvin", 1e6 // max(options.number("max_mireds", 500), 1)
        )
        self._coolest = options.number(
            "max_kelvin", 1e6 // max(options.number("min_mireds", 153), 1)
        )
        self.level: Value = 100
        """The last brightness above zero, for a lamp that is switched on by its brightness."""
        entity.kind = Kind.LIGHT

    def offer(self, name: str, reported: bool) -> None:
        if name == "brightness":
            item = percent(name, settable=True, reported=reported, steps=self._top)
        elif name == "color_temp":
            ends = {"minimum": self._warmest, "maximum": self._coolest, "tolerance": 50}
            item = msgspec.structs.replace(
                Property(name, "number", True, reported), **ends, unit="K"
            )
        elif name == "color":
            item = Property(name, "color", True, reported, tolerance=8)
        else:
            item = Property(name, "boolean", True, reported)
        self._entity.properties.append(item)

    def brightness_in(self, level: object) -> State:
        share = to_percent(level, 0, self._top)
        share = 1 if share == 0 and number(level) else share
        self.level = share or self.level
        return {"brightness": share}

    def brightness_out(self, share: Value) -> int:
        self.level = share or self.level
        return max(from_percent(share, 0, self._top), 1)

    def white_in(self, text: object) -> State:
        value = number(text)
        if value is None or value < 1:
            return {"color_temp": None}
        return {"color_temp": round(value if self._kelvin else 1e6 / value)}

    def white_out(self, kelvin: Value) -> int:
        return round(amount(kelvin) if self._kelvin else 1e6 / max(amount(kelvin), 1))


def _color_in(model: str, parts: Sequence[object]) -> State:
    values = [value for part in parts if (value := number(part)) is not None]
    if len(values) != len(model):
        return {}
    if model == "rgb":
        return {"color": "#" + bytes(min(max(round(one), 0), 255) for one in values).hex()}
    return {"color": (color.from_hs if model == "hs" else color.from_xy)(*values)}


def _color_out(model: str, text: Value) -> list[float]:
    if model == "rgb":
        return list(bytes.fromhex(str(text)[1:]))
    return list((color.to_hs if model == "hs" else color.to_xy)(str(text)).values())


def _fade(changes: State) -> dict[str, Value]:
    if changes.keys() == {"transition"}:  # or it would switch the lamp on
        raise InvalidError("transition needs something to fade to")
    return {"transition": changes["transition"]} if "transition" in changes else {}


def light(entity: Entity, options: Options) -> None:
    schema = options.text("schema", "basic").lower()
    schemas = {
        "basic": _by_topics,
        "default": _by_topics,
        "json": _by_json,
        "template": _by_template,
    }
    if schema not in schemas:
        raise InvalidError("schema must be basic, json or template")
    schemas[schema](entity, options, _Lamp(entity, options))


def _by_topics(entity: Entity, options: Options, lamp: _Lamp) -> None:
    on, off = options.text("payload_on", "ON"), options.text("payload_off", "OFF")
    power, order = entity.main_sender(options), options.text("on_command_type", "last")
    templates = ("state_value_template", "value_template")
    read = words("on", {on: True, off: False})
    lamp.offer("on", entity.listen(options, "state_topic", templates, read))
    senders: dict[str, Callable[[Value], Publication]] = {}

    def add(
        name: str,
        stem: str,
        read: Callable[[str], State],
        write: Callable[[Sender, Value], Publication],
    ) -> None:
        send = entity.sender(options, f"{stem}_command_topic", f"{stem}_command_template")
        if send and name not in senders:
            senders[name] = lambda value: write(send, value)
            template = (f"{stem}_value_template",)
            lamp.offer(name, entity.listen(options, f"{stem}_state_topic", template, read))

    def add_color(model: str, names: Sequence[str]) -> None:
        def write(send: Sender, value: Value) -> Publication:
            parts = _color_out(model, value)
            return send(",".join(map(str, parts)), **dict(zip(names, parts, strict=True)))

        add("color", model, lambda text: _color_in(model, text.split(",")), write)

    add("brightness", "brightness", lamp.brightness_in, lambda to, v: to(lamp.brightness_out(v)))
    add("color_temp", "color_temp", lamp.white_in, lambda to, v: to(lamp.white_out(v)))
    add_color("rgb", ("red", "green", "blue"))
    add_color("hs", ("hue", "sat"))
    add_color("xy", "xy")

    def write(changes: State) -> list[Publication]:
        if changes.get("on") is False:
            return [power(off)]
        levels = [send(changes[name]) for name, send in senders.items() if name in changes]
        if order == "brightness" and "brightness" in senders:
            return (
                levels if "brightness" in changes else [*levels, senders["brightness"](lamp.level)]
            )
        return [power(on), *levels] if order == "first" else [*levels, power(on)]

    entity.write = write


def _by_json(entity: Entity, options: Options, lamp: _Lamp) -> None:
    modes = set(options.texts("supported_color_modes"))
    modes |= {old for old in ("brightness", "color_temp", *_MODELS) if options.flag(old)}
    whites = {"w": 0} if "rgbw" in modes else {"c": 0, "w": 0} if "rgbww" in modes else {}
    model = "rgb" if whites else next((model for model in _MODELS if model in modes), None)
    send, topic = entity.main_sender(options), options.topic("state_topic")
    has = {"brightness": modes - {"onoff"}, "color_temp": "color_temp" in modes, "color": model}
    able = ["on", *filter(has.get, has)]
    for name in able:
        lamp.offer(name, bool(topic))
    if options.flag("transition", True) and "brightness" in able:
        entity.properties.append(_TRANSITION)

    def write(changes: State) -> list[Publication]:
        body: dict[str, Any] = {"state": "OFF" if changes.get("on") is False else "ON"}
        if "brightness" in changes:
            body["brightness"] = lamp.brightness_out(changes["brightness"])
        if "color_temp" in changes:
            body["color_temp"] = lamp.white_out(changes["color_temp"])
        if model and "color" in changes:
            parts = zip(model, _color_out(model, changes["color"]), strict=True)
            body["color"] = dict(parts) | whites
        return [send(msgspec.json.encode(body | _fade(changes)).decode())]

    entity.write = write
    if topic:
        entity.readers.append((topic, partial(_read_json, lamp, model, able)))


def _read_json(lamp: _Lamp, model: str | None, able: list[str], payload: Payload) -> State:
    if not isinstance(body := payload.json, dict):
        raise InvalidError("a JSON light's state must be an object")
    state = dict(words("on", {"ON": True, "OFF": False})(str(body.get("state", ""))))
    for name, read in (("brightness", lamp.brightness_in), ("color_temp", lamp.white_in)):
        if name in body and name in able:
            state |= read(body[name])
    if model and isinstance(shade := body.get("color"), dict):
        state |= _color_in(model, [shade.get(key) for key in model])
    return state


def _by_template(entity: Entity, options: Options, lamp: _Lamp) -> None:
    if not ("command_on_template" in options and "command_off_template" in options):
        raise InvalidError("command_on_template or command_off_template is missing")
    on, off = (entity.main_sender(options, f"command_{word}_template") for word in ("on", "off"))
    for name, key, read in (
        ("on", "state_template", words("on", {"on": True, "off": False})),
        ("brightness", "brightness_template", lamp.brightness_in),
        ("color_temp", "color_temp_template", lamp.white_in),
    ):
        if key in options or name == "on":
            lamp.offer(name, entity.listen(options, "state_topic", (key,), read))
    channels = ("red", "green", "blue")
    if all(f"{channel}_template" in options for channel in channels):
        parts: list[Template] = [options.template(f"{channel}_template") for channel in channels]
        lamp.offer("color", bool(topic := options.topic("state_topic")))
        if topic:
            entity.readers.append(
                (topic, lambda body: _color_in("rgb", [one(body, {}) or "none" for one in parts]))
            )
    if "transition" in options.text("command_on_template"):
        entity.properties.append(_TRANSITION)

    def write(changes: State) -> list[Publication]:
        if changes.get("on") is False:
            return [off(None, state=False, **_fade(changes))]
        names: dict[str, object] = {"state": True, **_fade(changes)}
        if "brightness" in changes:
            names["brightness"] = lamp.brightness_out(changes["brightness"])
        if "color_temp" in changes:
            names["color_temp"] = lamp.white_out(changes["color_temp"])
        if "color" in changes:
            names.update(zip(channels, _color_out("rgb", changes["color"]), strict=True))
            names.update(zip(("hue", "sat"), _color_out("hs", changes["color"]), strict=True))
        return [on(None, **names)]

    entity.write = write
