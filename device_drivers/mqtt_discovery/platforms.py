"""From a platform's name and its options to an entity."""

import hashlib
import re
from collections.abc import Callable

from msgspec import structs

from homeagent_edge.sdk import InvalidError, Kind, Property
from homeagent_edge.sdk.entities import is_named_as_opener, slug

from . import actuators, alarms, climate, lights, media_player, simple_platforms, tracker, vacuum
from .entity import Entity, Publication, Surroundings
from .options import Options
from .payload import Payload

PLATFORMS: dict[str, Callable[[Entity, Options], None]] = {
    "alarm_control_panel": alarms.alarm_panel,
    "binary_sensor": simple_platforms.binary_sensor,
    "button": simple_platforms.button,
    "climate": climate.climate,
    "cover": actuators.cover,
    "device_automation": simple_platforms.trigger,
    "device_tracker": tracker.device_tracker,
    "event": simple_platforms.event,
    "fan": actuators.fan,
    "humidifier": climate.humidifier,
    "light": lights.light,
    "lock": actuators.lock,
    "media_player": media_player.media_player,
    "number": simple_platforms.number_entity,
    "select": simple_platforms.select_or_text,
    "sensor": simple_platforms.sensor,
    "siren": alarms.siren,
    "switch": simple_platforms.switch,
    "text": simple_platforms.select_or_text,
    "vacuum": vacuum.vacuum,
    "valve": actuators.valve,
    "water_heater": climate.water_heater,
}
_UNSUPPORTED = {
    "camera": "the hub shows no video",
    "image": "the hub shows no pictures",
    "lawn_mower": "the hub has no kind for lawn mowers",
    "update": "the hub does not update devices' firmware",
    "notify": "the hub sends no messages to devices",
    "scene": "the hub runs only its own scenes",
    "tag": "the hub reads no tags",
}
MAX_AVAILABILITY_TOPICS = 8


def as_key(*parts: str) -> str:
    """Readable where it can be, and never the same for different parts."""
    text = ".".join(parts)
    if re.fullmatch(r"[A-Za-z0-9_.:-]{1,150}", text):
        return text
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return f"{re.sub(r'[^A-Za-z0-9_.:-]+', '_', text)[:100]}-{digest}"


def why_unsupported(platform: str) -> str:
    return _UNSUPPORTED.get(platform, "the hub does not know this platform")


def build(platform: str, key: str, options: Options, home: Surroundings) -> Entity:
    if platform not in PLATFORMS:
        raise InvalidError(f"the platform {platform[:40]!r} is not one of {', '.join(PLATFORMS)}")
    name = options.text("name")[:100]
    entity = Entity(key, name, home, device_class=slug(options.text("device_class")))
    PLATFORMS[platform](entity, options)
    if not (entity.readers or entity.targets):
        raise InvalidError("it has neither a state topic nor a command topic")
    _read_availability(entity, options)
    _see_through_toggles(entity)
    if any(topic in entity.targets for topic, _ in entity.readers):
        # The hub hears its own command there, which is no word from the device.
        entity.properties = [
            structs.replace(item, reported=not item.settable) for item in entity.properties
        ]
    if entity.kind is Kind.SWITCH or (entity.kind is Kind.COVER and not entity.device_class):
        entity.guarded = is_named_as_opener(home.device_name, name)
    return entity


def _see_through_toggles(entity: Entity) -> None:
    """Where one message both opens and closes, "close" would open what is shut, unguarded."""
    settable = {item.name for item in entity.properties if item.settable}
    main = next((name for name in ("open", "locked", "on") if name in settable), None)
    if main is None or not (opening := _commands(entity, main, main != "locked")):
        return
    misleading = {"stop"} if "stop" in settable and opening == _commands(entity, "stop") else set()
    if entity.kind is not Kind.LIGHT and opening == _commands(entity, main, main == "locked"):
        misleading.add(main)
        write = entity.write
        entity.write = lambda changes: opening if "pulse" in changes else write(changes)
        entity.properties.append(Property("pulse", "boolean", True, reported=False))
    entity.properties = [
        structs.replace(item, settable=False) if item.name in misleading else item
        for item in entity.properties
        if item.reported or item.name not in misleading
    ]


def _commands(entity: Entity, name: str, value: bool = True) -> list[Publication]:
    try:
        return entity.write({name: value})
    except InvalidError:
        return []


def _read_availability(entity: Entity, options: Options) -> None:
    def add(source: Options, topic_key: str, template_key: str) -> None:
        render = source.template(template_key)
        meanings = {
            source.text("payload_available", "online"): True,
            source.text("payload_not_available", "offline"): False,
        }

        def read(payload: Payload) -> bool | None:
            text = render(payload, {})
            if text not in meanings and isinstance(payload.json, dict):
                text = str(payload.json.get("state"))
            return meanings.get(text)

        if topic := source.topic(topic_key):
            entity.availability.append((topic, read))

    add(options, "availability_topic", "availability_template")
    for given in options.items("availability")[:MAX_AVAILABILITY_TOPICS]:
        add(options.within(given, "availability"), "topic", "value_template")
    entity.availability_mode = options.text("availability_mode", "latest")
