"""Shows each person, and the household, as a device."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.people import TRACKER
from homeagent_edge.sdk import (
    HOUSEHOLD,
    Device,
    DeviceInfo,
    Driver,
    Event,
    Kind,
    NotFoundError,
    Origin,
    Property,
    Sdk,
    State,
    StorageError,
)
from homeagent_edge.text import names

from .person import NETWORK, OWNTRACKS, PREFIX, SAID, Person, heard, is_home, keeping, whereabouts

_HOME = (Property("home", "boolean", settable=True),)
_HOUSEHOLD = DeviceInfo(
    "household",
    "Household",
    Kind.PERSON,
    "people:household",
    (Property("home", "boolean"), Property("everyone_home", "boolean")),
    "household",
)


class PeopleDriver(Driver):
    name = "people"
    description = "Who is home"

    def __init__(self, sdk: Sdk, people: dict[str, Person]) -> None:
        self._sdk, self._home = sdk, sdk.services.get(HOME)
        self.people = people
        self.changing = asyncio.Lock()
        """Hold it around `put` and `remove`."""
        self._silent: defaultdict[str, set[str]] = defaultdict(set)
        """For each person, the trackers that cannot tell just now."""
        self._followers: dict[str, list[str]] = {}
        """For each `person` device of another driver, whom it speaks for."""
        self._counted: dict[str, bool | None] = {}
        """By device, those who make up the household, as far as their events have been seen."""

    async def start(self) -> None:
        self._sync()
        for key, person in self.people.items():
            self._silent[key].update(self._namesakes(key, self._others()), person.trackers)
            self._report(key, live=False)
        await self._review()
        self._sdk.events.subscribe("*", self._on_event)  # one handler, as their order matters

    async def send(self, key: str, changes: State) -> None:
        async with self.changing:
            if not (person := self.people.get(key)):
                raise NotFoundError("they have been removed")
            await self._store(key, structs.replace(person, home=changes["home"], source=SAID))
            self.link.report(key, changes)

    def everyone(self) -> list[Device]:
        return [device for id_ in self._counted if (device := self._home.get(id_))]

    async def put(self, key: str, person: Person) -> None:
        kept = {*person.trackers, *self._namesakes(key, self._others())}
        kept |= {OWNTRACKS} if person.owntracks or person.secret else set()
        await self._store(key, keeping(person, kept | ({NETWORK} if person.phones else set())))
        self._sync()
        self._report(key, live=False)
        await self._review()

    async def remove(self, key: str) -> None:
        await self._sdk.storage.delete(PREFIX + key)
        del self.people[key]
        self._silent.pop(key, None)
        await self._review()

    async def hear(self, key: str, source: str, home: bool | None, *, live: bool) -> None:
        """Take a tracker's word. None is that it cannot tell."""
        async with self.changing:
            await self._hear(key, source, home, live=live)

    async def _hear(self, key: str, source: str, home: bool | None, *, live: bool) -> None:
        if not (before := self.people.get(key)):
            return
        if home is None:
            self._silent[key].add(source)
        else:
            self._silent[key].discard(source)
            person = heard(before, source, home, live=live, silent=self._silent[key])
            try:
                await self._store(key, person)
            except StorageError:  # the store has raised a notice, and they have still come or gone
                self.people[key] = person
        self._report(key, live=live and self.people[key].home != before.home)

    async def _store(self, key: str, person: Person) -> None:
        if person != self.people.get(key):
            await self._sdk.storage.set(PREFIX + key, person)
            self.people[key] = person

    def _report(self, key: str, *, live: bool) -> None:
        self.link.report(key, {"home": is_home(self.people[key], self._silent[key])}, live=live)

    def _on_event(self, event: Event) -> Awaitable[None] | None:
        if event.type == "devices_changed":
            return self._review_in_turn()
        if event.type not in ("device_state", "device_available"):
            return None
        report, device = event.payload, event.payload["device"]
        if device not in self._counted and device not in self._followers:
            return None
        if event.type == "device_available":
            return self._follow(device, whereabouts(self._home.get(device)), False, None)
        if not isinstance(home := report["changes"].get("home", ""), bool | None):
            return None
        return self._follow(device, home, report["live"], report["cause"])

    async def _follow(
        self, device: str, home: bool | None, live: bool, cause: Origin | None
    ) -> None:
        if device in self._counted:
            self._counted[device] = home
            self._report_household(live=live, cause=cause)
        for key in self._followers.get(device, ()):
            await self.hear(key, device, home, live=live)

    async def _review_in_turn(self) -> None:
        async with self.changing:
            await self._review()

    async def _review(self) -> None:
        """Work out anew who counts, and which devices speak for whom."""
        known, self._followers, others = self._followers, {}, self._others()
        for key, person in self.people.items():
            for device in {*filter(self._home.get, person.trackers), *self._namesakes(key, others)}:
                self._followers.setdefault(device, []).append(key)
        self._sync()
        ids = [*map(self.link.device_id, self.people), *(one.id for one in self._unclaimed())]
        self._counted = {
            id_: self._counted.get(id_, whereabouts(self._home.get(id_))) for id_ in ids
        }
        self._report_household(live=False, cause=None)
        for device in known.keys() | self._followers.keys():
            before, now = set(known.get(device, ())), set(self._followers.get(device, ()))
            for key in before ^ now:
                home = whereabouts(self._home.get(device)) if key in now else None
                await self._hear(key, device, home, live=False)

    def _sync(self) -> None:
        listed = [
            DeviceInfo(key, person.name, Kind.PERSON, f"people:{key}", _HOME)
            for key, person in self.people.items()
        ]
        self.link.sync([*listed, _HOUSEHOLD] if listed or self._unclaimed() else [])

    def _report_household(self, *, live: bool, cause: Origin | None) -> None:
        states = set(self._counted.values())
        unsure = None in states
        state = {
            "home": True if True in states else None if unsure else False,
            "everyone_home": False if False in states else None if unsure else True,
        }
        self.link.derive(_HOUSEHOLD.key, state, live=live, cause=cause)

    def _others(self) -> list[Device]:
        """The people and trackers that other drivers list."""
        person, devices = Kind.PERSON, self._home.devices(HOUSEHOLD)
        return [one for one in devices if one.kind == person and one.driver != self.name]

    def _unclaimed(self) -> list[Device]:
        people = (one for one in self._others() if one.device_class != TRACKER)
        return [one for one in people if one.id not in self._followers]

    def _namesakes(self, key: str, others: list[Device]) -> list[str]:
        own = self._home.get(self.link.device_id(key))
        name = names.fold(own.name) if own else None
        return [one.id for one in others if names.fold(one.name) == name]
