"""Phones and tags that say whether they are at home."""

from homeagent_edge.sdk import InvalidError, Kind, Property, State

from .entity import UNKNOWN, Entity
from .options import Options
from .payload import Payload


def device_tracker(entity: Entity, options: Options) -> None:
    reset = options.text("payload_reset", "None").lower()
    meanings: dict[str, bool | None] = dict.fromkeys((*UNKNOWN, reset))
    meanings |= {"home": True, options.text("payload_home", "home").lower(): True}
    meanings[options.text("payload_not_home", "not_home").lower()] = False

    def read(text: str) -> State:
        """Any other word is the name of a zone that is not home."""
        if (word := text.strip().lower()) in meanings:
            return {"home": meanings[word]}
        return {"home": False} if word[:1].isalpha() else {}

    def read_zones(text: str) -> State:
        body = Payload(text).json
        if not (isinstance(body, dict) and isinstance(zones := body.get("in_zones"), list)):
            return {}
        return {"home": any(str(zone).lower() in ("home", "zone.home") for zone in zones)}

    stated = entity.listen(options, "state_topic", ("value_template",), read)
    zoned = entity.listen(
        options, "json_attributes_topic", ("json_attributes_template",), read_zones
    )
    if not (stated or zoned):
        raise InvalidError("state_topic and json_attributes_topic are both missing")
    entity.kind, entity.device_class = Kind.PERSON, "tracker"
    entity.properties = [Property("home", "boolean")]
