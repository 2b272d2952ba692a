"""A group has no `exposes`, so its abilities are worked out from its members'."""

from collections.abc import Sequence

from msgspec.structs import replace

from homeagent_edge.sdk import Kind

from .exposes import Expose
from .fields import TRANSITION
from .functions import Function, find_functions

_ON_OFF = Expose("binary", "state", "state", 3, value_on="ON", value_off="OFF")
_MOTOR = Expose("enum", "state", "state", 3, values=("OPEN", "CLOSE", "STOP"))
_SHARED = {
    Kind.LIGHT: ("brightness", "color_temp", "color"),
    Kind.SWITCH: (),
    Kind.COVER: ("position", "tilt"),
}


def group_function(members: Sequence[Function]) -> Function | None:
    """None unless one command means the same to all that it can move."""
    moved = [member for member in members if _kind(member) in _SHARED]
    kinds = {_kind(member) for member in moved}
    if not kinds or (Kind.COVER in kinds and len(kinds) > 1):
        return None
    # With a plug in it, it must not answer to "the lights".
    kind = Kind.SWITCH if len(kinds) > 1 else kinds.pop()
    features = [_MOTOR if kind is Kind.COVER else _ON_OFF]
    for name in _SHARED[kind]:
        if found := [member.fields[name].expose for member in members if name in member.fields]:
            features.append(_common(name, found))
    function = find_functions([Expose(kind.value, features=tuple(features))], "")[0]
    function.guarded = any(member.guarded for member in members)
    if all(member.fields.get("transition") is TRANSITION for member in moved):
        function.add(TRANSITION)
    if any(member.device_class == "valve" for member in moved):
        function.device_class = "valve"  # nobody must take it for a plug or a blind
    return function


def _kind(member: Function) -> Kind:
    is_relay = member.kind is Kind.WATER_HEATER and "on" in member.fields
    return Kind.SWITCH if is_relay else member.kind


def _common(name: str, exposes: Sequence[Expose]) -> Expose:
    common = replace(exposes[0], property=name, access=3, endpoint=None)
    if name == "brightness":
        return replace(common, value_min=0, value_max=254)
    if name == "color_temp":  # each lamp goes as far as it can
        low = min(expose.value_min or 153 for expose in exposes)
        high = max(expose.value_max or 500 for expose in exposes)
        return replace(common, value_min=low, value_max=high)
    return common
