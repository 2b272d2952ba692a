"""The platforms that have one value or one action."""

from homeagent_edge.sdk import InvalidError, Kind, Property, State
from homeagent_edge.sdk.entities import binary_reading, household_class, own_name, reading, slug

from .entity import MAX_TEXT, PRESSED, UNKNOWN, Entity, number, words
from .options import Options
from .payload import Payload

VALUE = ("value_template",)
_NOT_NUMBERS = ("", "enum", "date", "timestamp")


def _own_name(entity: Entity, fallback: str) -> str:
    return own_name(entity.name, entity.device_class, fallback)


def _is_setting(options: Options) -> bool:
    return options.text("entity_category") in ("config", "diagnostic")


def _text(name: str, text: str) -> State:
    return {name: None if text.lower() in UNKNOWN else text[:MAX_TEXT]}


def sensor(entity: Entity, options: Options) -> None:
    unit, measure = options.text("unit_of_measurement")[:20], entity.device_class
    numeric = any((options.text("state_class"), unit, measure not in _NOT_NUMBERS))
    item = reading(entity.name, measure, unit, numeric=numeric, setting=_is_setting(options))
    name, entity.properties = item.name, [item]
    entity.expire_after = options.number("expire_after", 0)
    options.topic("state_topic", required=True)
    entity.listen(
        options,
        "state_topic",
        VALUE,
        lambda text: {name: number(text)} if numeric else _text(name, text),
    )


def binary_sensor(entity: Entity, options: Options) -> None:
    item, entity.device_class, is_function = binary_reading(
        entity.name, entity.device_class, setting=_is_setting(options)
    )
    name, entity.properties = item.name, [item]
    entity.kind = Kind.SENSOR if is_function else None
    entity.expire_after = options.number("expire_after", 0)
    entity.off_delay = options.number("off_delay", 0)
    meanings = {options.text("payload_on", "ON"): True, options.text("payload_off", "OFF"): False}
    options.topic("state_topic", required=True)
    entity.listen(options, "state_topic", VALUE, words(name, meanings))


def switch(entity: Entity, options: Options) -> None:
    setting = _is_setting(options)
    name = _own_name(entity, "switch") if setting else "on"
    on, off = options.text("payload_on", "ON"), options.text("payload_off", "OFF")
    meanings = {options.text("state_on", on): True, options.text("state_off", off): False}
    reported = entity.listen(options, "state_topic", VALUE, words(name, meanings))
    send = entity.main_sender(options)
    entity.kind = None if setting else Kind.SWITCH
    entity.device_class = household_class(entity.device_class)
    entity.properties = [Property(name, "boolean", True, reported, setting)]
    entity.write = lambda changes: [send(on if changes[name] else off)]


def button(entity: Entity, options: Options) -> None:
    """Something that the hub presses, such as an opener or a restart."""
    setting = _is_setting(options) or entity.device_class in ("restart", "identify", "update")
    name = _own_name(entity, "button") if setting else "pulse"
    send, payload = entity.main_sender(options), options.text("payload_press", "PRESS")
    entity.kind = None if setting else Kind.SWITCH
    entity.properties = [Property(name, "boolean", True, reported=False, setting=setting)]
    entity.write = lambda changes: [send(payload)] if changes[name] else []


def number_entity(entity: Entity, options: Options) -> None:
    name, send = _own_name(entity, "number"), entity.main_sender(options)
    reported = entity.listen(options, "state_topic", VALUE, lambda text: {name: number(text)})
    step = options.number("step", 1)
    if step < 0.001 and "step" in options:
        raise InvalidError("step must be at least 0.001")
    entity.properties = [
        Property(
            name,
            "number",
            True,
            reported,
            setting=True,
            unit=options.text("unit_of_measurement")[:20],
            minimum=options.number("min", 0),
            maximum=options.number("max", 100),
            step=step,
            tolerance=step / 2,
        )
    ]
    entity.write = lambda changes: [send(changes[name])]


def select_or_text(entity: Entity, options: Options) -> None:
    name, send = _own_name(entity, "choice"), entity.main_sender(options)
    choices = options.texts("options")

    def read(text: str) -> State:
        return {name: text} if text in choices else _text(name, text)

    reported = entity.listen(options, "state_topic", VALUE, read)
    kind = Property(name, "choice" if choices else "text", True, reported, True, choices=choices)
    entity.properties = [kind]
    entity.write = lambda changes: [send(changes[name])]


def event(entity: Entity, options: Options) -> None:
    known = options.texts("event_types")

    def read(text: str) -> State:
        body = Payload(text).json
        action = body.get("event_type") if isinstance(body, dict) else text
        return {PRESSED: action} if action in known else {}

    entity.kind, entity.actions = Kind.BUTTON, known
    options.topic("state_topic", required=True)
    entity.listen(options, "state_topic", VALUE, read)


def trigger(entity: Entity, options: Options) -> None:
    """`button_short_press` of `button_1` is the action `button_1_single`."""
    kind, which = slug(options.text("type")), slug(options.text("subtype"))
    usual = {"button_short_press": "single", "button_double_press": "double"}
    usual |= {"button_triple_press": "triple", "button_long_press": "long", "action": ""}
    action = "_".join(filter(None, (which, usual.get(kind, kind)))) or "single"
    wanted = options.text("payload")
    topic, render = options.topic("topic", required=True), options.template(*VALUE)
    options.text("automation_type")

    def read(payload: Payload) -> State:
        return {PRESSED: action} if not wanted or render(payload, {}) == wanted else {}

    entity.readers.append((topic, read))
    entity.actions = (action,)
