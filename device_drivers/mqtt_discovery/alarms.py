"""Sirens and alarm panels."""

import msgspec

from homeagent_edge.sdk import InvalidError, Kind, Property, State

from .entity import UNKNOWN, Entity, Publication, json_field, words
from .options import Options

REMOTE_CODES = ("REMOTE_CODE", "REMOTE_CODE_TEXT")
"""In place of a code: the panel checks it, and the announcement does not hold it."""
_MODES = ("home", "away", "night", "vacation", "custom_bypass")
_STATES: dict[str, State] = {
    "disarmed": {"armed": "disarmed", "triggered": False, "countdown": False},
    **{f"armed_{m}": {"armed": m, "triggered": False, "countdown": False} for m in _MODES},
    "arming": {"triggered": False, "countdown": True},
    "pending": {"triggered": False, "countdown": True},
    "disarming": {"countdown": True},
    "triggered": {"triggered": True, "countdown": False},
}


def siren(entity: Entity, options: Options) -> None:
    on, off = options.text("payload_on", "ON"), options.text("payload_off", "OFF")
    read = words("on", {options.text("state_on", on): True, options.text("state_off", off): False})
    reported = entity.listen(
        options,
        "state_topic",
        ("state_value_template", "value_template"),
        lambda text: read(text) or read(json_field(text, "state")),
    )

    def command(word: str, template: str) -> Publication:
        send = entity.main_sender(options, template)
        if template in options:
            return send(word, state=word)
        return send(msgspec.json.encode({"state": word}).decode())

    ending = "command_off_template" if "command_off_template" in options else "command_template"
    sound, silence = command(on, "command_template"), command(off, ending)
    entity.kind, entity.properties = Kind.SIREN, [Property("on", "boolean", True, reported)]
    entity.write = lambda changes: [sound if changes["on"] else silence]


def alarm_panel(entity: Entity, options: Options) -> None:
    features = options.choices("supported_features", [f"arm_{mode}" for mode in _MODES])
    actions = {"disarmed": options.text("payload_disarm", "DISARM")} | {
        mode: options.text(f"payload_arm_{mode}", f"ARM_{mode.upper()}")
        for mode in _MODES
        if f"arm_{mode}" in features
    }
    send, code = entity.main_sender(options), options.text("code")
    to_arm, to_disarm = (options.flag(f"code_{one}_required", True) for one in ("arm", "disarm"))
    entity.needs_code = code in REMOTE_CODES and (to_arm or to_disarm)

    def command(mode: str, given: str | None) -> Publication:
        try:
            return send(actions[mode], action=actions[mode], code=given)
        except InvalidError:  # its own message could quote the code
            raise InvalidError("its command_template cannot make that command") from None

    def write(changes: State) -> list[Publication]:
        mode = str(changes["armed"])
        if not (code and (to_disarm if mode == "disarmed" else to_arm)):
            return [command(mode, None)]
        return [command(mode, entity.stored_code() if entity.needs_code else code)]

    def read(text: str) -> State:
        unknown = text.lower() in UNKNOWN
        return dict.fromkeys(_STATES["disarmed"]) if unknown else _STATES.get(text, {})

    disarming, *arming = (command(mode, "0") for mode in actions)
    if disarming in arming:  # arming needs no approval
        raise InvalidError("one message both arms and disarms it")
    options.topic("state_topic", required=True)
    entity.listen(options, "state_topic", ("value_template",), read)
    entity.kind, entity.write = Kind.ALARM_PANEL, write
    entity.properties = [
        Property("armed", "choice", True, choices=tuple(actions)),
        Property("triggered", "boolean"),
        Property("countdown", "boolean"),
    ]
