"""One entity's options, with abbreviations and `~` spelt out, read as typed values."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from homeagent_edge.sdk import InvalidError

from .payload import Template
from .templates import template

MAX_TOPIC = 500
MAX_NUMBER = 1e40
"""Firmware gives the largest float for no limit. Sums and products of these stay finite."""


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


# The convention shortens word by word, but for the keys in the second table.
_WORDS = _table("""
    t=topic tpl=template stat=state cmd=command val=value pl=payload avty=availability
    avail=available bri=brightness scl=scale clr=color curr=current hum=humidity pos=position
    clsd=closed cls=close opnd=opened pct=percentage spd=speed rng=range fx=effect pow=power
    dev=device cla=class ent=entity cat=category uniq=unique meas=measurement exp=expire aft=after
    dly=delay prs=press unlk=unlock jam=jammed mirs=mireds k=kelvin ops=options evt=event
    atype=automation_type stype=subtype cmps=components p=platform o=origin ids=identifiers
    cns=connections mf=manufacturer mdl=model sa=suggested_area r=red g=green b=blue
    cod=code form=format act=action pr=preset clrm=color_mode migr=migrate discvry=discovery
    attr=attributes rst=reset
""")
_KEYS = _table("""
    en=enabled_by_default pos=reports_position sup_clrm=supported_color_modes evt_typ=event_types
    temp_cmd_t=temperature_command_topic temp_cmd_tpl=temperature_command_template
    temp_stat_t=temperature_state_topic temp_stat_tpl=temperature_state_template
    temp_unit=temperature_unit curr_temp_t=current_temperature_topic
    curr_temp_tpl=current_temperature_template
    temp_lo_cmd_t=temperature_low_command_topic temp_lo_cmd_tpl=temperature_low_command_template
    temp_lo_stat_t=temperature_low_state_topic temp_lo_stat_tpl=temperature_low_state_template
    temp_hi_cmd_t=temperature_high_command_topic temp_hi_cmd_tpl=temperature_high_command_template
    temp_hi_stat_t=temperature_high_state_topic temp_hi_stat_tpl=temperature_high_state_template
    hum_cmd_t=target_humidity_command_topic hum_cmd_tpl=target_humidity_command_template
    hum_stat_t=target_humidity_state_topic hum_state_tpl=target_humidity_state_template
    sup_feat=supported_features fanspd_lst=fan_speed_list pl_strt=payload_start
    pl_paus=payload_pause pl_ret=payload_return_to_base trns=transition
    cod_arm_req=code_arm_required cod_dis_req=code_disarm_required pl_arm_nite=payload_arm_night
    pl_arm_custom_b=payload_arm_custom_bypass
""")
_UNFIT = re.compile(r"[\0-\x1f\x7f-\x9f]")
_FILTER = re.compile(r"(?:(?:[^+#/]*|\+)/)*(?:[^+#/]*|\+|#)")


def spelt_out(given: Mapping[str, Any]) -> dict[str, Any]:
    return {
        _KEYS.get(key) or "_".join(_WORDS.get(word, word) for word in key.split("_")): value
        for key, value in given.items()
    }


class Options:
    def __init__(self, given: Mapping[str, Any], base: str = "") -> None:
        self.values = spelt_out(given)
        self._read = {"~"}
        self._base = self.text("~", base)

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def unread(self) -> list[str]:
        return sorted(self.values.keys() - self._read)

    def raw(self, key: str) -> Any:
        self._read.add(key)
        return self.values.get(key)

    def text(self, key: str, default: str = "") -> str:
        """Numbers and booleans become the text that a template would make of them."""
        value = self.raw(key)
        if isinstance(value, list | dict):
            raise InvalidError(f"{key} must be text")
        return default if value is None else str(value)

    def number(self, key: str, default: float) -> float:
        try:
            if math.isfinite(value := float(self.text(key) or default)):
                value = min(max(value, -MAX_NUMBER), MAX_NUMBER)
                return int(value) if value.is_integer() else value
        except ValueError:
            pass
        raise InvalidError(f"{key} must be a number")

    def flag(self, key: str, default: bool = False) -> bool:
        return self.text(key, str(default)).lower() in ("true", "1", "yes", "on")

    def items(self, key: str) -> list[Any]:
        value = self.raw(key)
        return value if isinstance(value, list) else [] if value is None else [value]

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(str(item)[:255] for item in self.items(key)[:256])

    def choices(self, key: str, default: Sequence[str] = ()) -> tuple[str, ...]:
        if any(isinstance(item, list | dict | None) for item in self.items(key)):
            raise InvalidError(f"{key} must be a list of words")
        return tuple(dict.fromkeys(self.texts(key) if key in self else default))

    def within(self, given: object, what: str) -> "Options":
        if given is not None and not isinstance(given, dict):
            raise InvalidError(f"{what} must be an object")
        return Options(given or {}, self._base)

    def template(self, *keys: str) -> Template:
        """The first that is given. With none, the value is passed on as it is."""
        sources = {key: self.text(key) for key in keys}
        key = next((key for key in keys if sources[key]), keys[0])
        try:
            return template(sources[key] or "{{ value }}")
        except InvalidError as error:
            raise InvalidError(f"{key} {error}") from None

    def topic(self, key: str, *, required: bool = False) -> str:
        """One to listen on, which may hold wildcards."""
        topic = self.text(key)
        if self._base and topic.startswith("~"):
            topic = self._base + topic[1:]
        elif self._base and topic.endswith("~"):
            topic = topic[:-1] + self._base
        if required and not topic:
            raise InvalidError(f"{key} is missing")
        if len(topic) > MAX_TOPIC or _UNFIT.search(topic) or not _FILTER.fullmatch(topic):
            raise InvalidError(f"{key} is not a valid topic")
        if topic and not topic.strip("+#/"):
            raise InvalidError(f"{key} must name at least one level")
        return topic

    def command_topic(self, key: str, *, required: bool = False) -> str:
        topic = self.topic(key, required=required)
        if "+" in topic or "#" in topic:
            raise InvalidError(f"{key} may not hold + or #")
        if topic.startswith("homeagent/input/"):  # or switching a lamp could say anything
            raise InvalidError(f"{key} may not be one of the hub's own input topics")
        return topic
