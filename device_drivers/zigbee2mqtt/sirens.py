"""Finds the sirens among devices that declare no function."""

import re
from collections.abc import Mapping
from typing import Any

from homeagent_edge.sdk import Kind

from .exposes import Expose, published, settable, word
from .fields import Field, Flag
from .functions import Function

SOUND_SECONDS = 300
"""As long as Zigbee2MQTT's own `alarm` switch sounds."""

_SIREN = re.compile(r"siren|sound and light alarm|^alarm$|sensor and alarm")
_DETECTS = re.compile(r"smoke|fire|gas|carbon|water|leak|detector")
_SOUND = {"mode": "emergency", "level": "high", "strobe": True, "duration": SOUND_SECONDS}
_SILENCE = {"mode": "stop", "level": "low", "strobe": False, "duration": 0}


class _Sounding(Flag):
    """`on`, where sounding and silencing are messages of their own."""

    __slots__ = ("messages",)

    def __init__(self, expose: Expose, on: dict[str, Any], off: dict[str, Any]) -> None:
        meanings = {word(value): word(value) != "normal" for value in expose.values}
        super().__init__("on", expose, meanings, reported=published(expose) and bool(meanings))
        self.messages = (off, on)

    def write(self, value: Any) -> dict[str, Any]:
        return self.messages[bool(value)]


def find_siren(functions: list[Function], description: str) -> None:
    """Its own keys stay settings, as stored rules name them. A detector stays a sensor."""
    first = functions[0]
    if not _SIREN.search(description) or _DETECTS.search(description):
        return
    exposes = {f.key: f.expose for f in first.fields.values() if f.property.settable}
    if first.kind is Kind.SWITCH and "trigger_siren" in exposes:
        # Its `state` mutes it, which "turn everything off" must not do.
        first.kind = Kind.SENSOR
        first.add(Flag("on", first.fields["on"].expose, setting=True))
    elif first.kind is Kind.SENSOR and (sounding := _sounding(exposes)):
        if "sensor" in description:
            functions.append(Function(Kind.SIREN, fields={"on": sounding}))
        else:
            first.kind, first.device_class = Kind.SIREN, ""
            first.fields = {"on": sounding} | first.fields


def _sounding(exposes: Mapping[str, Expose]) -> Field | None:
    switch = exposes.get("alarm") or exposes.get("siren_on") or exposes.get("alarm_state")
    warning = exposes.get("warning")
    if switch and switch.type == "binary" and (published(switch) or not warning):
        return Flag("on", switch)
    if warning and (parts := {part.property for part in warning.features if settable(part)}):
        on, off = ({k: v for k, v in one.items() if k in parts} for one in (_SOUND, _SILENCE))
        return _Sounding(warning, {"warning": on}, {"warning": off}) if "mode" in parts else None
    if switch and {"alarm_sound_light", "normal"} <= set(switch.values):
        key = switch.property
        return _Sounding(switch, {key: "alarm_sound_light"}, {key: "normal"})
    if (start := exposes.get("trigger_alarm")) and "stop_alarm" in exposes:
        return _Sounding(start, {"trigger_alarm": "trigger"}, {"stop_alarm": "stop"})
    return None
