"""Adds, changes and removes people, and takes their word for where they are."""

import asyncio
import hashlib
import secrets
from typing import TYPE_CHECKING

from msgspec import UNSET, Struct, UnsetType, structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.sdk import (
    HOUSEHOLD,
    Action,
    Actor,
    ConflictError,
    DeniedError,
    Device,
    Event,
    InvalidError,
    Kind,
    NotFoundError,
    Origin,
    Role,
    Sdk,
    new_id,
)
from homeagent_edge.text import names

from .person import PREFIX, Few, Person, Topic, owntracks_topic, phone_address

if TYPE_CHECKING:
    from .driver import PeopleDriver

MAX_PEOPLE = 50


class Change(Struct, frozen=True, forbid_unknown_fields=True):
    name: str | UnsetType = UNSET
    trackers: Few | UnsetType = UNSET
    owntracks: Topic | UnsetType = UNSET
    phones: Few | UnsetType = UNSET


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class PeopleService:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._home = sdk, sdk.services.get(HOME)
        self._people: dict[str, Person] = {}
        self._driver: PeopleDriver | None = None
        self._starting = asyncio.Lock()

    async def load(self) -> None:
        stored = await self._sdk.storage.items(Person, PREFIX)
        self._people |= {key.removeprefix(PREFIX): person for key, person in stored.items()}
        self._sdk.events.subscribe("user_removed", self._on_user_removed)
        self._sdk.events.subscribe("devices_changed", self._start_if_needed)
        await self._start_if_needed(None)

    def all(self) -> dict[str, Person]:
        """The hub's own people by their devices' ids, with the names that those have now."""
        ids = {self._id(key): person for key, person in self._people.items()}
        return {id_: structs.replace(p, name=self._home.name_of(id_)) for id_, p in ids.items()}

    def everyone(self) -> list[Device]:
        return self._driver.everyone() if self._driver else []

    def of_user(self, user_id: str) -> Device | None:
        own = (key for key, person in self._people.items() if user_id and person.user == user_id)
        return next((self._home.get(self._id(key)) for key in own), None)

    def user_of(self, device_id: str) -> str | None:
        return (person.user or None) if (person := self.all().get(device_id)) else None

    async def add(self, name: str, origin: Origin) -> str:
        """Returns their device's id."""
        async with (driver := await self._started()).changing:
            return await self._add(driver, Person(name), origin)

    async def person_for(self, origin: Origin) -> str:
        """The asker's own. It is made, or taken by its name, the first time."""
        actor = origin.actor
        async with (driver := await self._started()).changing:
            if own := self.of_user(actor.id):
                return own.id
            if (key := self._named(actor.name)) and not self._people[key].user:
                await driver.put(key, structs.replace(self._people[key], user=actor.id))
                return self._id(key)
            return await self._add(driver, Person(actor.name, actor.id), origin)

    async def change(self, device: str, change: Change, origin: Origin) -> None:
        async with (driver := await self._started()).changing:
            key = self._own(device, origin.actor)
            person = self.all()[device]
            if change.name is not UNSET:
                person = structs.replace(person, name=self._free(change.name, key))
            if change.trackers is not UNSET:
                found = (
                    one if one in person.trackers else self._tracker(one) for one in change.trackers
                )
                person = structs.replace(person, trackers=tuple(dict.fromkeys(found)))
            if change.owntracks is not UNSET:
                person = structs.replace(person, owntracks=owntracks_topic(change.owntracks))
            if change.phones is not UNSET:
                phones = tuple(dict.fromkeys(map(phone_address, change.phones)))
                person = structs.replace(person, phones=phones)
            await driver.put(key, person)
            if self._home.name_of(device) != person.name:  # they were renamed as a device
                await self._home.rename(device, person.name)
        self._trackers.review()
        await self._sdk.audit(origin, f"changed how {person.name} is followed")

    async def remove(self, device: str, origin: Origin) -> None:
        name = self._home.name_of(device)
        async with (driver := await self._started()).changing:
            await driver.remove(self._own(device, origin.actor))
        self._trackers.review()
        await self._sdk.audit(origin, f"stopped following {name}")

    async def set_secret(self, device: str, origin: Origin, *, wanted: bool) -> str:
        """Ends the old personal address. The new one's secret is not kept."""
        secret = secrets.token_urlsafe(24) if wanted else ""
        async with (driver := await self._started()).changing:
            key = self._own(device, origin.actor)
            await driver.put(
                key, structs.replace(self._people[key], secret=secret and _digest(secret))
            )
        done = "made a" if wanted else "ended the"
        await self._sdk.audit(origin, f"{done} personal address of {self._home.name_of(device)}")
        return secret

    async def mark(self, device: Device, home: bool, origin: Origin) -> Action:
        """Another driver's person cannot be told, so the hub's own of that name takes over."""
        id_ = device.id if device.can_set("home") else await self.add(device.name, origin)
        return await self._home.set(id_, {"home": home}, origin)

    async def mark_by_secret(self, secret: str, home: bool) -> Action:
        name = self._home.name_of(device := self._id(self._with_secret(secret)))
        origin = Origin(Actor(device, f"{name}'s phone", Role.MEMBER), self._sdk.name, "plugin")
        return await self._home.set(device, {"home": home}, origin)

    async def take_owntracks(self, secret: str, payload: bytes) -> None:
        key = self._with_secret(secret)
        await self._trackers.take_owntracks(key, payload)

    async def _start_if_needed(self, event: Event | None) -> None:
        if self._driver:
            return
        if self._people or any(one.kind == Kind.PERSON for one in self._home.devices(HOUSEHOLD)):
            await self._started()

    async def _started(self) -> "PeopleDriver":
        async with self._starting:
            if not self._driver:
                from .driver import PeopleDriver
                from .trackers import Trackers

                await self._sdk.devices.add_driver(driver := PeopleDriver(self._sdk, self._people))
                self._driver, self._trackers = driver, Trackers(self._sdk, driver)
                self._trackers.review()
            return self._driver

    async def _on_user_removed(self, event: Event) -> None:
        if device := self.of_user(event.payload["id"]):
            await self.remove(device.id, Origin(Actor("hub", "the hub", Role.OWNER), "people"))

    async def _add(self, driver: "PeopleDriver", person: Person, origin: Origin) -> str:
        if not origin.may_act:
            raise DeniedError("this request may not change devices")
        if len(self._people) >= MAX_PEOPLE:
            raise ConflictError(f"the hub follows at most {MAX_PEOPLE} people")
        name = self._free(person.name[:1].upper() + person.name[1:])
        await driver.put(key := new_id(), structs.replace(person, name=name))
        await self._sdk.audit(origin, f"began to follow {name}")
        return self._id(key)

    def _id(self, key: str) -> str:
        assert self._driver
        return self._driver.link.device_id(key)

    def _named(self, name: str) -> str | None:
        called = {names.fold(self._home.name_of(self._id(key))): key for key in self._people}
        return called.get(names.fold(name))

    def _free(self, name: str, own: str | None = None) -> str:
        name = names.checked(name, "a person's name")
        if self._named(name) not in (None, own) or names.fold(name) == "household":
            raise ConflictError(f"the name {name} is taken")
        return name

    def _own(self, device: str, actor: Actor) -> str:
        if not (key := next((key for key in self._people if self._id(key) == device), None)):
            raise NotFoundError(f"there is no person with the id {device[:100]}")
        if actor.role is not Role.OWNER and self._people[key].user != actor.id:
            raise DeniedError("only an owner may change how someone else is followed")
        return key

    def _tracker(self, name: str) -> str:
        device = self._home.find(name)
        if device.kind != Kind.PERSON or device.driver == self._sdk.name:
            raise InvalidError(f"{device.name} is no tracker")
        return device.id

    def _with_secret(self, secret: str) -> str:
        digest = _digest(secret)
        for key, person in self._people.items():
            if secrets.compare_digest(person.secret, digest):
                return key
        raise NotFoundError("this address is not in use: make a new one on the hub's page")
