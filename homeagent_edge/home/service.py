"""Implements the `home` service for other plugins."""

import asyncio

from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import Action, Area, ConflictError, Device, Driver, Origin, Sdk, State, Undo

from .area_editor import AreaEditor
from .commands import Commands
from .confirmation import ReportTracker
from .dependencies import Dependencies
from .driver_link import Link
from .ducking import Ducker
from .duplicates import Duplicates
from .lookup import Lookup
from .registry import Registry, UserEdits
from .undo import Undoer
from .why import Explainer


class Home:
    def __init__(self, sdk: Sdk, kernel: Kernel) -> None:
        self._sdk, self._bus = sdk, kernel.bus
        self._links: dict[str, Link] = {}
        self._announcement: asyncio.Task[None] | None = None
        self.registry = Registry(kernel.store, self._announce_change)
        self._duplicates = Duplicates(sdk, self.registry)
        kinds = self.registry.kinds
        self._tracker = ReportTracker(sdk.clock, kernel.audit, kinds, sdk.events.publish)
        self.ducker = Ducker(sdk, self.registry, self._links, self._tracker)
        self.lookup = Lookup(self.registry)
        commands = self._commands = Commands(sdk, kernel, self.registry, self._links, self._tracker)
        self.undoer = Undoer(sdk.clock, kernel.audit, self.registry, commands)
        self.why = Explainer(sdk.clock, kernel.audit, self.registry, commands).explain

        self.dependencies = Dependencies(sdk, kernel, self.registry)
        self.area_editor = AreaEditor(self.registry, kernel.audit)

        self.follow_areas = self.area_editor.follow
        self.name_of = self.registry.name_of
        self.lacks = self.dependencies.lacks
        self.add_dependents = self.dependencies.add
        self.devices, self.shows = self.registry.seen_by, self.registry.shows
        self.kinds, self.kind, self.declare_kind = kinds.all, kinds.get, kinds.declare
        self.area = self.registry.area
        self.find = self.lookup.find
        self.mentions = self.lookup.mentions
        self.briefing = self.lookup.briefing
        self.collect = commands.collect
        self.describe = commands.describe
        self.checked = commands.checked
        self.waits = commands.waits
        self.opens_door = commands.opens_door
        self.shuts = commands.shuts
        self.is_safe = commands.is_safe
        self.restoring = commands.restoring
        self.schedule = commands.schedule
        self.note_unsent = commands.note_unsent
        self.wish = commands.wish
        self.lower_music = self.ducker.lower_music
        self.fader = commands.fader
        self.withdraw_all = commands.withdraw_all
        self.on_undo = self.undoer.remember

    @property
    def revision(self) -> int:
        return self.registry.revision

    def get(self, device_id: str) -> Device | None:
        record = self.registry.records.get(device_id)
        return record.device if record else None

    async def rename(self, device_id: str, name: str) -> None:
        await self.registry.choose(device_id, UserEdits(name=name))

    def refuse_namesake(self, device_id: str, name: str, area: str | None) -> None:
        self.registry.refuse_namesake(device_id, name, area)

    def areas(self) -> list[Area]:
        return list(self.registry.rooms().values())

    def area_name(self, name: str) -> str:
        return area.name if name and (area := self.area(name)) else name

    def connect(self, driver: Driver) -> tuple[Link, Undo]:
        if driver.name in self._links:
            raise ConflictError(f"there is already a driver called {driver.name}")
        link = Link(driver, self.registry, self._duplicates, self.ducker, self._sdk)
        self._links[driver.name] = link
        return link, lambda: self._links.pop(driver.name).close()

    async def set(self, device_id: str, changes: State, origin: Origin) -> Action:
        action = await self._commands.run(device_id, changes, origin)
        self.undoer.remember_action(origin, action)
        return action

    def _announce_change(self) -> None:
        """One event for a whole list of devices."""
        self._bus.make_room(len(self.registry.records))

        async def announce() -> None:
            self._announcement = None
            self._sdk.events.publish("devices_changed", {})

        self._announcement = self._announcement or self._sdk.spawn(announce())
