"""Gives thermostats and water heaters one target that follows the mode, and an on and an off."""

from msgspec import structs

from homeagent_edge.contracts.thermostats import (
    COOLING_MODES,
    HIGH,
    LOW,
    RANGE_MODES,
    TARGET,
    in_order,
    within,
)
from homeagent_edge.sdk import DeviceInfo, InvalidError, Kind, Property, State, Value

from .base import Adapter, Context

_UNREGULATED = "unregulated_mode"
"""A driver lists under this name the modes that run whatever the target is."""
_ZIGBEE_HIGH = "occupied_cooling_setpoint"
"""What stored rules call the cooling target."""
_NEVER_RESUMED = ("off", "emergency_heating")
_FIRST_CHOICES = ("heat", "heat_cool", "cool", "auto", "eco", "heat_pump", "electric", "gas")
_FOLLOWED = ("mode", "temperature", TARGET, LOW, HIGH)


class _Thermostat(Adapter):
    def __init__(self, info: DeviceInfo, context: Context) -> None:
        self._context = context
        given = self._given = {item.name: item for item in info.properties}
        mode = given.get("mode")
        modes = mode.choices if mode and mode.settable else ()
        self._unregulated = given.pop(_UNREGULATED).choices if _UNREGULATED in given else ()
        self._resumable = [m for m in modes if m not in (*_NEVER_RESUMED, *self._unregulated)]
        self._has_power = "on" in given and given["on"].settable
        self._switches_by_mode = not self._has_power and "off" in modes and bool(self._resumable)
        self._targets = [name for name in (TARGET, LOW, HIGH) if name in given]
        self._known = {name: context.state().get(name) for name in _FOLLOWED}
        """As the driver reports them."""
        self._last_mode: str | None = None
        self._working: str | None = None
        """Of a range, the target that the room has last been at."""
        self._shown = self._target_in(self._known["mode"])
        self._shown_while_off = self._target_in("heat")
        if self._shown != TARGET:
            self._known[TARGET] = None

        shown = dict(given)
        if self._targets:
            shown[TARGET] = _spanning([given[name] for name in self._targets])
        if mode and self._switches_by_mode:
            shown["on"] = Property("on", "boolean", settable=True, reported=mode.reported)
        if {"heat", "cool"} <= set(modes):
            shown["last_mode"] = Property("last_mode", "text", setting=True)
        self._tells_last_mode = "last_mode" in shown
        self.info = structs.replace(info, properties=tuple(shown.values()))

        self._key = f"last_mode.{context.device_id}"
        self._recalling = context.sdk.spawn(self._recall()) if len(self._resumable) > 1 else None
        self._note_mode(self._known["mode"])

    def close(self) -> None:
        if self._recalling:
            self._recalling.cancel()

    def report(self, state: State, live: bool) -> State:
        self._known |= {name: state[name] for name in _FOLLOWED if name in state}
        shown = dict(state)
        if "mode" in state:
            self._note_mode(mode := state["mode"])
            if self._switches_by_mode:
                shown["on"] = None if mode is None else mode != "off"
            if self._tells_last_mode and self._last_mode:
                shown["last_mode"] = self._last_mode
        if self._targets:
            self._note_room()
            before, self._shown = self._shown, self._target_in(self._known["mode"])
            if self._known["mode"] == "off":
                self._shown_while_off = self._shown
            shown.pop(TARGET, None)
            if self._shown in state or self._shown != before:
                shown[TARGET] = self._known[self._shown]
        return shown

    def command(self, changes: State) -> State:
        sent = self._with_mode(changes)
        if _ZIGBEE_HIGH in sent and HIGH in self._given:
            sent.setdefault(HIGH, sent.pop(_ZIGBEE_HIGH))
        if TARGET in sent:
            self._aim(sent)
        if LOW in self._given and HIGH in self._given:
            pair = {
                n: v for n, v in sent.items() if n in (LOW, HIGH) and isinstance(v, int | float)
            }
            ordered = in_order(pair, self._known, self._given)
            sent = {name: value for name, value in sent.items() if name not in pair} | ordered
        for name in sent.keys() & self._known.keys():
            if not self._given[name].reported:  # what it was last told is all that is known
                self._known[name] = sent[name]
                self._note_mode(self._known["mode"])
        return sent

    def _with_mode(self, changes: State) -> dict[str, Value]:
        sent, mode = dict(changes), self._known["mode"]
        on = sent.pop("on", None) if self._switches_by_mode else sent.get("on")
        if self._switches_by_mode and on is not None:
            running = mode not in (None, "off", *self._unregulated)
            resumed = mode if running and mode in self._given["mode"].choices else self._resumed()
            if (sent.setdefault("mode", resumed if on else "off") != "off") != on:
                raise InvalidError("on and mode contradict each other")
        elif self._resumable:
            ignores_target = mode in self._unregulated and (on or TARGET in sent)
            may_be_off = mode == "off" or (mode is None and "off" in self._given["mode"].choices)
            if ignores_target or (on and may_be_off):
                sent.setdefault("mode", self._resumed())
        return sent

    def _aim(self, sent: dict[str, Value]) -> None:
        """Hand `target_temperature` to the target that the mode goes by."""
        mode = sent.get("mode", self._known["mode"])
        # An undo switches off and brings back the target that showed while it was off.
        name = self._shown_while_off if sent.get("mode") == "off" else self._target_in(mode)
        value, limits = sent.pop(TARGET), self._given[name]
        if not limits.settable:
            raise InvalidError(f"its target cannot be set in {mode} mode")
        if isinstance(value, int | float) and (nearest := within(limits, value)) != value:
            side = "at least" if nearest > value else "at most"
            raise InvalidError(f"in this mode its target must be {side} {nearest:g} °C")
        sent.setdefault(name, value)
        if mode in RANGE_MODES and name != TARGET:
            self._working = name

    def _target_in(self, mode: Value) -> str:
        if len(self._targets) < 2:
            return next(iter(self._targets), TARGET)
        if mode in (None, "off") and "mode" in self._given:
            mode = self._last_mode or "heat"
        if mode in (None, *RANGE_MODES) and LOW in self._given and HIGH in self._given:
            return self._working or LOW
        if TARGET in self._given:
            return TARGET
        return HIGH if mode in COOLING_MODES else LOW

    def _note_room(self) -> None:
        room, low, high = (self._known[name] for name in ("temperature", LOW, HIGH))
        if (
            isinstance(room, int | float)
            and isinstance(low, int | float)
            and isinstance(high, int | float)
            and (self._working is None or not low < room < high)
        ):
            self._working = HIGH if room > (low + high) / 2 else LOW

    def _resumed(self) -> str:
        if self._last_mode:
            return self._last_mode
        room, high = self._known["temperature"], self._known[HIGH]
        hot = isinstance(room, int | float) and isinstance(high, int | float) and room > high
        choices = ("cool", *_FIRST_CHOICES) if hot else _FIRST_CHOICES
        return next((mode for mode in choices if mode in self._resumable), self._resumable[0])

    def _note_mode(self, mode: Value) -> None:
        if isinstance(mode, str) and mode in self._resumable and mode != self._last_mode:
            self._last_mode = mode
            if self._recalling:
                self._context.sdk.spawn(self._context.sdk.storage.set(self._key, mode))

    async def _recall(self) -> None:
        mode = await self._context.sdk.storage.get(self._key, str)
        if self._last_mode is None and mode in self._resumable:
            self._last_mode = mode
            if self._tells_last_mode:
                self._context.report({**self.report({}, False), "last_mode": mode})


def _spanning(targets: list[Property]) -> Property:
    """The one target that the hub shows takes whatever one of the device's own does."""
    lows = [one.minimum for one in targets if one.minimum is not None]
    highs = [one.maximum for one in targets if one.maximum is not None]
    return structs.replace(
        targets[0],
        name=TARGET,
        settable=any(one.settable for one in targets),
        reported=any(one.reported for one in targets),
        minimum=min(lows) if len(lows) == len(targets) else None,
        maximum=max(highs) if len(highs) == len(targets) else None,
    )


def adapt(info: DeviceInfo, context: Context) -> Adapter | None:
    return _Thermostat(info, context) if info.kind in (Kind.CLIMATE, Kind.WATER_HEATER) else None
