"""Turning the present state of devices into commands that would bring it back."""

from typing import Any

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.timers import Command
from homeagent_edge.sdk import Device, HubError
from homeagent_edge.sdk.color import is_white


def belongs(home: Home, device: Device) -> bool:
    """Whether a scene takes it in without its being named. A group's members stand for it."""
    spared = device.guarded or device.essential or device.members
    return home.kind(device.kind).in_scenes and not spared


def captured(home: Home, device: Device) -> Command | None:
    """None if nothing is known of it."""
    wanted: dict[str, Any] = {}
    controls = [item.name for item in device.properties.values() if not item.setting]
    for choices in (one.split("|") for one in home.kind(device.kind).scene or controls):
        known = [n for n in choices if device.can_set(n) and device.state.get(n) is not None]
        if known == ["color", "color_temp"] and is_white(str(device.state["color"])):
            del known[0]
        if known and _takes(home, device, {known[0]: device.state[known[0]]}):
            wanted[known[0]] = device.state[known[0]]
    if wanted.get("on") is False:
        wanted = {"on": False}
    elif device.can_set("on") and "on" in controls and "on" not in wanted:
        return None  # a level alone would switch on a lamp that may be off
    wanted = {n: v for n, v in wanted.items() if v != 0 or n not in ("brightness", "speed")}
    return Command(device.id, home.checked(device.id, wanted)) if wanted else None


def _takes(home: Home, device: Device, changes: dict[str, Any]) -> bool:
    """Devices report values that they would refuse, such as a mode that only they can enter."""
    try:
        home.checked(device.id, changes)
    except HubError:
        return False
    return True
