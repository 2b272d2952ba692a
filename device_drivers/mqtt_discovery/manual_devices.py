"""MQTT devices that an owner describes by hand, with Home Assistant's discovery options."""

import asyncio
from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, structs

from homeagent_edge.sdk import (
    DeviceConfig,
    DeviceInfo,
    InvalidError,
    MqttMessage,
    Sdk,
    UnavailableError,
)

from .driver import DiscoveryDriver

if TYPE_CHECKING:
    from .device_grouping import Entry

LISTEN_SECONDS = 0.3


class Described(DeviceConfig, frozen=True, kw_only=True):
    entities: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=32)]
    """Each has a `platform`. At most one is a function; the rest are its readings and settings."""


def tidied(config: Described) -> Described:
    """A phone's keyboard puts a space after a word, and nobody sees it there."""

    def trimmed(entity: dict[str, Any]) -> dict[str, Any]:
        topics = {k: v for k, v in entity.items() if k.endswith(("topic", "_t"))}
        return entity | {k: v.strip() for k, v in topics.items() if isinstance(v, str)}

    return structs.replace(config, entities=list(map(trimmed, config.entities)))


def _entry(key: str, config: Described, *, strict: bool = False) -> "Entry":
    from .alarms import REMOTE_CODES
    from .device_grouping import kind_of, merged
    from .entity import Surroundings
    from .options import Options
    from .platforms import build

    entities = []
    for number, given in enumerate(config.entities, 1):
        try:
            options = Options(given)
            if options.values.get("code") not in (None, *REMOTE_CODES):  # descriptions are shown
                raise InvalidError("code must be REMOTE_CODE; store the code itself in Settings")
            home = Surroundings(config.name)
            entities.append(build(options.text("platform"), key, options, home))
            if strict and (unread := options.unread()):
                raise InvalidError(f"{unread[0][:60]} is not an option that the hub uses here")
        except InvalidError as error:
            raise InvalidError(f"entity {number}: {error}") from None
    if sum(bool(entity.kind and entity.targets) for entity in entities) > 1:
        raise InvalidError("describe each light, switch or other function as a device of its own")
    kind, device_class = kind_of(entities)
    area = (config.area or "").strip() or None
    info = DeviceInfo(key, config.name, kind, key, device_class=device_class, area=area)
    return merged(info, entities)


class DescribedFactory:
    def __init__(self, sdk: Sdk, driver: DiscoveryDriver) -> None:
        self._sdk, self._driver = sdk, driver

    def describe(self, key: str, config: Described) -> DeviceInfo:
        """A command to Zigbee2MQTT passes by the guard of whatever it reaches there."""
        entry, base = _entry(key, config), f"{self._driver.zigbee_base()}/"
        guarded = entry.info.guarded or any(topic.startswith(base) for topic in entry.targets())
        return structs.replace(entry.info, guarded=guarded)

    def targets(self, config: Described) -> Collection[str]:
        return _entry("", config).targets()

    async def test(self, key: str, config: Described, others: Mapping[str, Described]) -> None:
        """Listens for a moment: whatever the topics already hold must be readable."""
        from .payload import Payload

        entry, mqtt = _entry(key, config, strict=True), self._driver.mqtt
        if not mqtt.connected:
            raise UnavailableError("the MQTT broker is not connected, so it cannot be tested")
        readers = [one for entity in entry.entities for one in entity.readers]
        heard: dict[str, MqttMessage] = {}
        undos = []
        try:
            for topic in {topic for topic, _ in readers}:
                undos.append(mqtt.subscribe(topic, partial(heard.__setitem__, topic)))
            await asyncio.sleep(LISTEN_SECONDS if undos else 0)
        finally:
            for undo in undos:
                undo()
        for topic, read in readers:
            try:
                if topic in heard:
                    read(Payload(heard[topic].payload.decode(errors="replace")))
            except InvalidError as error:
                raise InvalidError(f"the message on {topic} cannot be read: {error}") from None

    async def attach(self, key: str, config: Described) -> None:
        self._driver.run(("described", key), [_entry(key, config)])

    async def detach(self, key: str) -> None:
        self._driver.run(("described", key), [])
