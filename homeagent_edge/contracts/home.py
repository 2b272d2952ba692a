"""The `home` service."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from .devices import Action, Area, Device, DeviceInfo, Kind, State, Status
from .drivers import Driver, DriverLink
from .events import Undo
from .identity import HOUSEHOLD, Actor, Origin
from .kinds import DeviceKind
from .services import Service
from .standard_kinds import STANDARD_KINDS


class Use(NamedTuple):
    """Something, such as a rule, needs these properties of a device."""

    device: str
    properties: tuple[str, ...]
    label: Callable[[], str]
    """As in `the scene “Evening”`, and fit for any member to see."""


class Dependents(Protocol):
    def uses(self) -> Iterable[Use]: ...

    async def replace_device(self, old: str, new: str, origin: Origin) -> None: ...


AreaMoved = Callable[[Callable[[str | None], bool], str | None], Awaitable[None]]
"""Is given a test of whether a name meant the room, and its new name: None if it was removed."""


class Home(Protocol):
    @property
    def revision(self) -> int:
        """Rises when devices, names or areas change, but not with state: a key for caches."""

    def devices(self, viewer: Actor | None = None) -> list[Device]:
        """With no `viewer`, only those that a guest may see too: people are left out."""

    def shows(self, device_id: str, viewer: Actor) -> bool:
        """Whether `viewer` may know of it."""

    def get(self, device_id: str) -> Device | None: ...

    def find(self, name_or_id: str, area: str | None = None, viewer: Actor = HOUSEHOLD) -> Device:
        """By id, name or alias; `area` settles a tie. Raises rather than guess."""

    async def rename(self, device_id: str, name: str) -> None: ...

    def refuse_namesake(self, device_id: str, name: str, area: str | None) -> None:
        """Raises if this would give a device, new or known, the name of another in its room."""

    def name_of(self, device_id: str) -> str:
        """Also of one that is gone."""

    def lacks(self, device_id: str, properties: Iterable[str]) -> str:
        """What is missing, if anything, as in "Cellar Leak is gone"."""

    def add_dependents(self, dependents: Dependents) -> Undo:
        """Have these named when a device goes, and moved when it is replaced."""

    def kinds(self) -> list[DeviceKind]: ...

    def kind(self, name: str) -> DeviceKind:
        """One that nobody has declared has only its name."""

    def declare_kind(self, kind: DeviceKind) -> Undo: ...

    def areas(self) -> list[Area]: ...

    def area(self, name: str) -> Area | None:
        """By name or alias, in any letter case."""

    def area_name(self, name: str) -> str:
        """What the room of a stored name is called now. An unknown name is returned as it is."""

    def follow_areas(self, moved: AreaMoved) -> Undo:
        """Be called when a room has been renamed, merged into another or removed."""

    def connect(self, driver: Driver) -> tuple[DriverLink, Undo]: ...

    async def set(self, device_id: str, changes: State, origin: Origin) -> Action:
        """Check, send and wait for the device. Raises only if the command is invalid or denied."""

    def checked(self, device_id: str, changes: State) -> dict[str, Any]:
        """The command as it would be sent. Raises if the device cannot take it."""

    def waits(self, device_id: str, changes: State) -> bool:
        """Whether this checked command would wait for a person, unless by a person's own hand."""

    def opens_door(self, device_id: str, changes: State) -> bool:
        """Whether it would wait for a person, had nobody taken the guard off a lock or a door."""

    def shuts(self, device_id: str, changes: State) -> bool:
        """Whether the command only locks, closes or switches off, as its kind has it."""

    def is_safe(self, device_id: str, changes: State) -> bool:
        """Whether the command would need no approval even if the device were guarded."""

    def restoring(self, device_id: str, changes: State) -> dict[str, Any]:
        """What would bring back the present state after this command, as far as that is known."""

    def schedule(
        self, device_id: str, changes: State, origin: Origin, when: str, approval: str | None = None
    ) -> Action:
        """Put on record that the caller will send this `when` ("in 5 minutes"). Nothing moves.

        If it hangs on an `approval` that is then not given, it is recorded as failed.
        """

    def note_unsent(
        self, device_id: str, changes: State, origin: Origin, status: Status, detail: str
    ) -> None:
        """Put on record what has become of something scheduled. No reply speaks of it."""

    def wish(self, device_ids: Sequence[str], changes: State) -> str:
        """A command in words, as in "turn on Hall Light and Porch Light at 40%"."""

    def collect(self, turn: str) -> AbstractContextManager[dict[str, Action]]:
        """Gathers, by id, every action that the turn causes. No hook can reach it."""

    def describe(self, actions: Sequence[Action], to: Actor = HOUSEHOLD) -> str:
        """What came of these actions, in plain words that fit whom they are said `to`."""

    def on_undo(self, origin: Origin, undo: Callable[[Origin], Awaitable[str]] | None) -> None:
        """Have "undo" in this conversation also take this back. It returns what to say.

        None is for a request that changed nothing, so that "undo" does not take an earlier one.
        """

    def lower_music(self, area: str | None) -> Undo:
        """Lower whatever is playing in the room, until the result has been called, once."""

    def mentions(self, text: str) -> bool:
        """Whether the text names one of the devices."""

    def briefing(self, text: str, area: str | None, viewer: Actor) -> str:
        """For a prompt: the devices that bear on `text`, in a bounded number of lines."""


HOME = Service[Home]("home")


def guarded_by_default(
    info: DeviceInfo | Device, kinds: Iterable[DeviceKind] = STANDARD_KINDS
) -> bool:
    """Whether a device waits for a person, as long as nobody has said otherwise."""
    opener = info.kind != Kind.SENSOR and info.device_class in ("garage", "gate", "door")
    return info.guarded or opener or any(kind.guarded and kind.name == info.kind for kind in kinds)
