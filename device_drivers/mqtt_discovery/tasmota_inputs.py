"""What is wired to a Tasmota device's inputs: switches, contacts and buttons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from homeagent_edge.sdk import Kind, Property, State

from .entity import PRESSED, STALE, Entity
from .payload import Payload

_LEVEL_MODES = (1, 2, 3, 4, 5, 6, 9, 10, 13, 14, 15, 16)
_PULSE_MODES = (13, 14)
"""These tell only of going on."""
_PRESS_MODES = (0, 3, 4, 5, 6, 7, 8, 11, 12)
_HOLD_MEANS = {5: "long", 6: "long", 8: "double", 9: "double", 10: "double"}
_PRESSES = {"SINGLE": "single", "DOUBLE": "double", "TRIPLE": "triple", "QUAD": "quadruple"}
_PRESSES |= {"PENTA": "quintuple", "HOLD": "long"}


@dataclass(frozen=True)
class Input:
    part: str
    name: str
    field_name: str
    """Its key in Tasmota's messages."""
    presses: Mapping[str, str]
    levels: Mapping[str, bool] = field(default_factory=dict)
    pulses: bool = False

    @property
    def polled(self) -> bool:
        return bool(self.levels) and not self.pulses

    def shape(self, entity: Entity, topics: Sequence[str]) -> None:
        entity.kind = Kind.BUTTON if "single" in self.presses.values() else Kind.SENSOR
        entity.is_input, entity.actions = True, tuple(self.presses.values())
        entity.properties = [Property("active", "boolean")] if self.levels else []
        entity.off_delay = 1 if self.pulses else 0
        entity.readers = [(topic, self._read) for topic in topics]

    def _read(self, payload: Payload) -> State:
        body = payload.json
        asked = isinstance(body, dict) and "StatusSNS" in body
        body = body["StatusSNS"] if asked else body
        said = body.get(self.field_name) if isinstance(body, dict) else None
        happened = isinstance(said, dict)
        word = str(said.get("Action") if isinstance(said, dict) else said)
        if happened and word in self.presses:
            return {PRESSED: self.presses[word]}
        if word in self.levels and (happened or self.polled):
            return {"active": self.levels[word]} | ({STALE: True} if asked else {})
        return {}


def switches(
    modes: Sequence[int], names: Sequence[str | None], words: Sequence[str]
) -> Iterator[Input]:
    """`modes` has each one's SwitchMode, or -1 where it tells the broker nothing."""
    off, on, toggle, hold = (*words, *("TOGGLE", "HOLD")[len(words) - 2 :])[:4]
    for number, mode in enumerate(modes, 1):
        presses = {toggle: "single"} if mode in _PRESS_MODES else {}
        presses |= {hold: _HOLD_MEANS[mode]} if mode in _HOLD_MEANS else {}
        levels = {on: True, off: False} if mode in _LEVEL_MODES else {}
        usual = f"Switch{number}"
        given = (names[number - 1] if number <= len(names) else None) or usual
        if presses or levels:
            name = f"Input {number}" if given == usual else given
            yield Input(f"switch{number}", name, given, presses, levels, mode in _PULSE_MODES)


def buttons(present: Sequence[int], set_options: Mapping[str, int]) -> Iterator[Input]:
    """Without SetOption73 a button works its relay, and tells the broker nothing."""
    presses = _PRESSES
    if set_options.get("13"):
        presses = {"SINGLE": "single"}
    elif set_options.get("11"):
        presses = presses | {"SINGLE": "double", "DOUBLE": "single"}
    for number, wired in enumerate(present, 1):
        if wired and set_options.get("73"):
            yield Input(f"button{number}", f"Button {number}", f"Button{number}", presses)
