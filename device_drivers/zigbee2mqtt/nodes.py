"""Each device or group that has a topic, and what the driver remembers of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from homeagent_edge.sdk import DeviceInfo, InvalidError, State, Value

from .fields import Field, Report
from .functions import Function

_PLACES = {"window": r"window|skylight", "door": r"door|\bgate"}
_MISREAD = re.compile(r"^bridge|[/+#]")
_LEVELS = ("brightness", "speed")


@dataclass(slots=True, eq=False)
class Entry:
    """One function of one node."""

    key: str
    function: Function
    asked: dict[str, tuple[Value, Value]] | None = None
    """For coarse fields: how the last command will read back, and what it asked for."""
    sent: tuple[str, ...] = ()
    sent_at: float = 0
    unanswered: int = 0
    """Commands since its last report. The bridge's log does not say which of them failed."""

    def decode(self, report: Report) -> dict[str, Value]:
        fields = self.function.fields
        state = {
            name: field.read(report)
            for name, field in fields.items()
            if field.key in report and field.property.reported
        }
        if self.asked:
            for name in state.keys() & self.asked.keys():
                if state[name] == self.asked[name][0]:
                    state[name] = self.asked[name][1]
        return state

    def encode(self, changes: State) -> dict[str, Any]:
        payload: dict[str, Any] = {}
        asked = {}
        for name, value in self._with_power(changes).items():
            field = self._field(name)
            part = field.write(value)
            if any(payload.get(key, wire) != wire for key, wire in part.items()):
                raise InvalidError(f"{name} contradicts the rest of the command")
            payload |= part
            if field.coarse:
                asked[name] = (field.read(part), value)
        if asked:
            self.asked = (self.asked or {}) | asked
        return payload

    def _with_power(self, changes: State) -> State:
        """Devices differ on whether a level alone switches them, so it is spelled out."""
        power = self.function.fields.get("on")
        if power and power.property.settable and any(map(changes.get, _LEVELS)):
            return {"on": True, **changes}
        return changes

    def _field(self, name: str) -> Field:
        fields = self.function.fields
        if name not in fields or not fields[name].property.settable:
            raise InvalidError(f"{name} cannot be set")
        return fields[name]


class Outline(Struct, frozen=True):
    """All that a node's description is made from."""

    entries: tuple[Entry, ...]
    name: str
    model: str
    members: tuple[str, ...]


@dataclass(slots=True, eq=False)
class Node:
    address: str
    """The IEEE address, or for a group, `group-` and its number."""
    name: str
    entries: tuple[Entry, ...] = ()
    model: str = ""
    problem: str | None = None
    """Why it cannot be used, or not fully."""
    members: tuple[str, ...] = ()
    sleeps: bool = False
    acknowledges: bool = True
    """The bridge waits for its acknowledgement before it repeats a command as state."""
    disabled: bool = False
    online: bool = True
    speaks_json: bool = False
    """So its attribute topics, if there are any, only repeat what it has said."""
    unasked: tuple[str, ...] = ()
    """Keys that are still to be fetched since the connection was made."""
    answer_due: float = 0
    """Until then, its next report is the answer to a `/get`."""
    replay_due: float = 0
    """Until then, its next report comes from the cache of a bridge that is starting."""
    last_press: tuple[str, float] | None = None

    def use(self, functions: Sequence[Function]) -> None:
        if [id(entry.function) for entry in self.entries] != list(map(id, functions)):
            self.entries = tuple(
                Entry(f"{self.address}:{one.suffix}" if one.suffix else self.address, one)
                for one in functions
            )

    def target(self) -> str:
        """What stands for it in a `/set` topic. The bridge misreads or ignores some names."""
        plain = not _MISREAD.search(self.name) and self.name.isprintable()
        return self.name if plain else self.address.removeprefix("group-")

    def outline(self) -> Outline:
        return Outline(self.entries, self.name, self.model, self.members)

    def describe(self) -> Iterator[DeviceInfo]:
        for entry in self.entries:
            function = entry.function
            yield DeviceInfo(
                entry.key,
                f"{self.name} {function.suffix.replace('_', ' ')}".strip(),
                function.kind,
                self.address,
                (*(field.property for field in function.fields.values()), *function.notes),
                self._device_class(function),
                self.model,
                guarded=function.guarded,
                members=self.members,
                actions=function.actions,
                hardware_ids=(self.address.replace("group-", "zigbee-group:"),),
            )

    def _device_class(self, function: Function) -> str:
        """Only its name says what a contact sensor is stuck to."""
        if function.device_class == "contact":
            for place, pattern in _PLACES.items():
                if re.search(pattern, self.name, re.IGNORECASE):
                    return place
        return function.device_class
