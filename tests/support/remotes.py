"""Remotes, with the actions that Zigbee2MQTT and Tasmota give them."""

from msgspec.structs import replace

from homeagent_edge.sdk import Kind
from homeagent_edge.sdk.testing import fake_device


def remote(name, actions, model=""):
    info = fake_device(name, Kind.BUTTON, "Hall")
    return replace(info, actions=tuple(actions.split()), model=model)


def hue(*buttons):
    phases = ("press", "press_release", "hold", "hold_release")
    return " ".join(f"{button}_{phase}" for button in buttons for phase in phases)


ROCKER = "on off brightness_move_up brightness_move_down brightness_stop"
REMOTES = [
    remote("Hall Dimmer", hue("on", "up", "down", "off")),
    remote("Smart Button", "on off press hold release"),
    remote("Tap Dial", f"{hue('button_1')} dial_rotate_right_step dial_rotate_left_step"),
    remote("Rocker", ROCKER),
    remote("Shortcut", "on off brightness_move_up brightness_stop", "IKEA E1812"),
    remote("Somrig", "1_initial_press 1_long_press 1_short_release 1_long_release 1_double_press"),
    remote("Bed Remote", "single_left single_right double_left double_right hold_left"),
    remote("Round Remote", "toggle toggle_hold arrow_left_click"),
    remote("Mini", "single double triple hold release shake"),
    remote("Tasmota", "SINGLE DOUBLE TRIPLE QUAD PENTA HOLD CLEAR"),
    remote("Unlisted", ""),
]
