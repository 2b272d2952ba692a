"""Reading an announcement: one entity's, or a whole device's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from homeagent_edge.sdk import InvalidError, parse_json

from .entity import Entity
from .options import Options, spelt_out
from .platforms import as_key

MAX_COMPONENTS = 256
_SHARED = (
    "~ availability availability_mode availability_template availability_topic command_topic"
    " state_topic payload_available payload_not_available"
).split()


@dataclass(frozen=True)
class Component:
    platform: str
    key: str
    options: Options
    finish: Callable[[Entity], None] | None = None
    """Adds what the convention has no words for."""


@dataclass(frozen=True)
class Announcement:
    address: str
    """What the entities of one physical device have in common."""
    device: Options
    components: list[Component]

    def topics(self) -> list[str]:
        keys = ("state_topic", "command_topic", "topic")
        return [one.options.topic(key) for one in self.components for key in keys]

    def hardware_ids(self) -> list[str]:
        """Home Assistant knows it by the same identifiers, if it reads the same broker."""
        pairs = (one for one in self.device.items("connections") if isinstance(one, list))
        addresses = [str(one[-1]) for one in pairs if one[:1] in (["mac"], ["zigbee"])]
        own = self.device.texts("identifiers")
        if not (own or addresses):
            own = tuple(one.key for one in self.components)
        return [name[:200] for name in (*addresses, *(f"mqtt:{one}" for one in own)) if name]


def read(path: str, payload: bytes) -> Announcement | None:
    """`path` is `PLATFORM/[NODE/]OBJECT`. None is a notice that it is moving to another topic."""
    platform, _, place = path.partition("/")
    body = Options(parse_json(payload, dict[str, Any], "the announcement"))
    if body.flag("migrate_discovery"):
        return None
    device = body.within(body.raw("device"), "device")
    if platform == "device":
        components = _components(body, place)
    else:
        components = [_component(platform, place, body)]
    connections = [one[-1] for one in device.items("connections") if one and isinstance(one, list)]
    address = next(iter((*device.texts("identifiers"), *connections)), None)
    return Announcement(str(address or path)[:200], device, components)


def _components(body: Options, place: str) -> list[Component]:
    listed = body.raw("components")
    if not isinstance(listed, dict) or not all(isinstance(one, dict) for one in listed.values()):
        raise InvalidError("components must be an object of objects")
    if len(listed) > MAX_COMPONENTS:
        raise InvalidError(f"it has more than {MAX_COMPONENTS} components")
    shared = {key: body.values[key] for key in _SHARED if key in body}
    components = []
    for name, given in listed.items():
        if given.keys() - {"p", "platform"}:  # a bare platform withdraws the component
            options = Options(shared | spelt_out(given))
            components.append(_component(options.text("platform"), f"{place}/{name}", options))
    return components


def _component(platform: str, place: str, options: Options) -> Component:
    identity = options.text("unique_id") or place.replace("/", ":")
    return Component(platform, as_key(platform, identity), options)
