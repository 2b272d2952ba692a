"""Lights, fans, covers, valves, locks and alarm panels.

The numbers given to `has` are those of each domain's `EntityFeature` in Home Assistant.
"""

from collections.abc import Iterable
from typing import Any

from msgspec import structs

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value, color
from homeagent_edge.sdk.entities import percent

from .domain import Call, Domain, amount, choice, flag, is_on, momentary, power, setters
from .states import EntityState, as_number

_TRANSITION = Property("transition", "number", True, False, True, "s", minimum=0, maximum=6553)
_COLOR = Property("color", "color", settable=True, tolerance=40)
"""A lamp reports the nearest colour that it can make."""


class Light(Domain):
    kind = Kind.LIGHT
    FADES = 32

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        modes = set(state.texts("supported_color_modes")) - {"onoff", "unknown"}
        yield flag("on")
        if modes:
            yield percent("brightness", settable=True, reported=True)
            yield _TRANSITION if state.has(self.FADES) else None
        if "color_temp" in modes:
            warmest = state.number("min_color_temp_kelvin") or 2000
            coolest = state.number("max_color_temp_kelvin") or 6500
            ends = Property("color_temp", "number", True, minimum=warmest, maximum=coolest)
            yield structs.replace(ends, unit="K", tolerance=50)
        if modes & {"hs", "xy", "rgb", "rgbw", "rgbww"}:
            yield _COLOR

    def read(self, state: EntityState) -> State:
        found: dict[str, Value] = {"on": is_on(state)}
        if not found["on"]:  # its levels are not told while it is off, but it keeps them
            return found
        level, pair = state.number("brightness"), state.attributes.get("hs_color")
        found["brightness"] = None if level is None else min(max(round(level / 2.55), 1), 100)
        found["color_temp"] = state.number("color_temp_kelvin")
        match [as_number(part) for part in pair] if isinstance(pair, list) else None:
            case [int() | float() as hue, int() | float() as saturation]:
                found["color"] = color.from_hs(hue, saturation)
        return found

    def write(self, state: EntityState, changes: State) -> list[Call]:
        data: dict[str, Any] = (
            {"transition": changes["transition"]} if "transition" in changes else {}
        )
        if changes.get("on") is False:
            return [("turn_off", data)]
        if "color" in changes and "color_temp" in changes:
            raise InvalidError("it takes a colour or a colour temperature, but not both")
        if "brightness" in changes:
            data["brightness_pct"] = changes["brightness"]
        if "color_temp" in changes:
            data["color_temp_kelvin"] = round(amount(changes["color_temp"]))
        if "color" in changes:
            data["hs_color"] = list(color.to_hs(str(changes["color"])).values())
        return [("turn_on", data)]


class Fan(Domain):
    kind = Kind.FAN
    SPEED, OSCILLATES, PRESETS = 1, 2, 8

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        yield flag("on")
        if state.has(self.SPEED):
            steps = 100 / max(state.number("percentage_step") or 1, 1)
            yield percent("speed", settable=True, reported=True, steps=steps)
        if state.has(self.OSCILLATES):
            yield flag("oscillating")
        if state.has(self.PRESETS):
            yield choice("preset", state.texts("preset_modes"))

    def read(self, state: EntityState) -> State:
        on, speed = is_on(state), state.number("percentage")
        found = {"on": on, "oscillating": state.flag("oscillating")}
        return {**found, "preset": state.text("preset_mode") or None} | (
            {"speed": speed} if on or speed else {}
        )

    def write(self, state: EntityState, changes: State) -> list[Call]:
        calls = power(changes)
        if "speed" in changes:
            calls = [("turn_on", {"percentage": round(amount(changes["speed"]))})]
        return calls + setters(
            changes,
            oscillating=("oscillate", "oscillating"),
            preset=("set_preset_mode", "preset_mode"),
        )


class Cover(Domain):
    kind = Kind.COVER
    OPENS, CLOSES, POSITION, STOPS, TILTS = 1, 2, 4, 8, 128

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        yield flag("open", state.has(self.OPENS | self.CLOSES | self.POSITION))
        if state.has(self.POSITION):
            yield percent("position", settable=True, reported=True, steps=50)
        if state.has(self.TILTS):
            yield percent("tilt", settable=True, reported=True, steps=50)
        if state.has(self.STOPS):
            yield momentary("stop")
        yield Property("moving", "boolean", setting=True)

    def read(self, state: EntityState) -> State:
        """On its way it has not arrived, whatever position it names."""
        if state.value in ("opening", "closing"):
            return {"moving": True}
        return {
            "open": None if state.known is None else state.value == "open",
            "position": state.number("current_position"),
            "tilt": state.number("current_tilt_position"),
            "moving": False,
        }

    def write(self, state: EntityState, changes: State) -> list[Call]:
        calls: list[Call] = [(f"stop_{self.kind}", {})] if "stop" in changes else []
        if "open" in changes and state.has(self.OPENS if changes["open"] else self.CLOSES):
            calls.append((f"{'open' if changes['open'] else 'close'}_{self.kind}", {}))
        elif "open" in changes:
            changes = {**changes, "position": 100 if changes["open"] else 0}
        whole = {
            name: round(amount(changes[name])) for name in changes.keys() & {"position", "tilt"}
        }
        return calls + setters(
            whole,
            position=(f"set_{self.kind}_position", "position"),
            tilt=("set_cover_tilt_position", "tilt_position"),
        )


class Valve(Cover):
    kind = Kind.VALVE


class Lock(Domain):
    kind = Kind.LOCK

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        return [flag("locked")]

    def read(self, state: EntityState) -> State:
        if state.value in ("locking", "unlocking", "opening"):
            return {}
        return {"locked": {"locked": True, "unlocked": False, "open": False}.get(state.value)}

    def write(self, state: EntityState, changes: State) -> list[Call]:
        return [("lock" if changes["locked"] else "unlock", {})]

    def failure(self, state: EntityState) -> str:
        return "it is jammed" if state.value == "jammed" else ""

    def needs_code(self, state: EntityState, changes: State) -> bool:
        return bool(state.text("code_format"))


class AlarmPanel(Domain):
    kind = Kind.ALARM_PANEL
    MODES = (("home", 1), ("away", 2), ("night", 4), ("vacation", 32), ("custom_bypass", 16))

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        modes = (mode for mode, feature in self.MODES if state.has(feature))
        return (
            choice("armed", ("disarmed", *modes)),
            flag("triggered", False),
            flag("countdown", False),
        )

    def read(self, state: EntityState) -> State:
        if state.known is None:
            return {"armed": None, "triggered": None, "countdown": None}
        if state.value == "disarming":
            return {"countdown": True}
        counting = state.value in ("arming", "pending")
        found = {"triggered": state.value == "triggered", "countdown": counting}
        return (
            found if any(found.values()) else {**found, "armed": state.value.removeprefix("armed_")}
        )

    def write(self, state: EntityState, changes: State) -> list[Call]:
        mode = changes["armed"]
        return [("alarm_disarm" if mode == "disarmed" else f"alarm_arm_{mode}", {})]

    def needs_code(self, state: EntityState, changes: State) -> bool:
        arms_freely = changes.get("armed", "disarmed") != "disarmed" and not state.flag(
            "code_arm_required"
        )
        return bool(state.text("code_format")) and not arms_freely
