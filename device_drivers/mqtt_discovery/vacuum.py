"""Robot vacuums, in discovery's state schema."""

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value

from .entity import FAILED, Entity, Publication, to_percent
from .options import Options
from .payload import Payload

_COMMANDS = {
    "cleaning": ("start", "start"),
    "paused": ("pause", "pause"),
    "returning": ("return_home", "return_to_base"),
    "docked": ("return_home", "return_to_base"),
    "idle": ("stop", "stop"),
}
"""By activity: the feature that it takes, and its payload's name, which is also the default."""
_USUAL_FEATURES = ("start", "stop", "return_home")


def vacuum(entity: Entity, options: Options) -> None:
    if options.text("schema", "state") != "state":
        raise InvalidError("only a vacuum with the state schema is supported")
    features = options.choices("supported_features", _USUAL_FEATURES)
    speeds = options.choices("fan_speed_list")
    payloads = {
        activity: options.text(f"payload_{word}", word)
        for activity, (feature, word) in _COMMANDS.items()
        if feature in features
    }
    send = entity.sender(options, "command_topic", "command_template")
    set_speed = entity.sender(options, "set_fan_speed_topic", "set_fan_speed_template")
    has_speed, has_battery = bool(speeds) and "fan_speed" in features, "battery" in features

    def read(text: str) -> State:
        if not isinstance(body := Payload(text).json, dict):
            raise InvalidError("a vacuum's state must be a JSON object")
        state: dict[str, Value] = {}
        activity = body.get("state", "")
        if activity == "error":
            state = {"activity": None, "problem": True, FAILED: "it reports an error"}
        elif activity in (*_COMMANDS, None):
            state = {"activity": activity, "problem": False if activity else None}
        if has_battery and "battery_level" in body:
            state["battery"] = to_percent(body["battery_level"], 0, 100)
        if has_speed and "fan_speed" in body:
            state["fan_speed"] = body["fan_speed"] if body["fan_speed"] in speeds else None
        return state

    def write(changes: State) -> list[Publication]:
        commands = [set_speed(changes["fan_speed"])] if set_speed and "fan_speed" in changes else []
        if send and "activity" in changes:
            if (activity := str(changes["activity"])) not in payloads:
                feature = _COMMANDS[activity][0].replace("_", " ")
                raise InvalidError(f"it has no command to {feature}")
            commands.append(send(payloads[activity]))
        return commands

    told = entity.listen(options, "state_topic", ("value_template",), read)
    if [*payloads.values()].count(payloads.get("cleaning", "")) > 1:
        raise InvalidError("one message both starts and stops it")
    offered = [
        (Property("activity", "choice", bool(send), told, choices=tuple(_COMMANDS)), True),
        (Property("problem", "boolean"), told),
        (Property("battery", "number", unit="%"), told and has_battery),
        (Property("fan_speed", "choice", bool(set_speed), told, choices=speeds), has_speed),
    ]
    entity.kind, entity.write = Kind.VACUUM, write
    entity.properties = [item for item, has in offered if has]
