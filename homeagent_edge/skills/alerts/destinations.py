"""The transports, the destinations on them, and which of those an alert goes to."""

from collections.abc import Callable

from msgspec import Struct

from homeagent_edge.contracts.alerts import Alert, Transport
from homeagent_edge.contracts.kernel import AUTH, HOST
from homeagent_edge.sdk import Actor, ConflictError, Event, Role, Sdk, Undo, new_id

MAX_PER_PERSON = 20
_PREFIX = "destination/"


class Destination(Struct, frozen=True, omit_defaults=True):
    id: str
    transport: str
    label: str
    user: str | None = None
    """None for a transport's shared destination."""
    address: str = ""
    secret: str = ""
    """What its transport needs besides the address."""
    owners: bool = False
    """It is a shared one that only the first owner reads."""


class Destinations:
    """Shared ones are stored too, so that an alert waits for a plugin that has yet to start."""

    def __init__(self, sdk: Sdk, on_ready: Callable[[str], None]) -> None:
        self._sdk, self._auth, self._on_ready = sdk, sdk.services.get(AUTH), on_ready
        self.transports: dict[str, Transport] = {}
        self._all: dict[str, Destination] = {}
        sdk.events.subscribe("user_removed", self._on_user_removed)
        sdk.events.subscribe("plugin_removed", self._on_plugin_removed)

    async def load(self) -> None:
        stored = await self._sdk.storage.items(Destination, _PREFIX)
        self._all = {one.id: one for one in stored.values()}

    def add_transport(self, transport: Transport) -> Undo:
        name = transport.name
        if name in self.transports:
            raise ConflictError(f"alerts already go out through {name}")
        self.transports[name] = transport
        shared = Destination(name, name, transport.label, owners=transport.shared == "owner")
        if not transport.shared and name in self._all:
            del self._all[name]
            self._sdk.spawn(self._sdk.storage.delete(_PREFIX + name))
        elif transport.shared and self._all.get(name) != shared:
            self._all[name] = shared
            self._sdk.spawn(self._sdk.storage.set(_PREFIX + name, shared))
        self._on_ready(name)
        self._announce()

        def remove() -> None:
            if self.transports.get(name) is transport:
                del self.transports[name]

        return remove

    def get(self, destination_id: str) -> Destination | None:
        return self._all.get(destination_id)

    def at(self, transport: str, address: str) -> Destination | None:
        linked = (one for one in self._all.values() if one.user and one.transport == transport)
        return next((one for one in linked if one.address == address), None)

    def of(self, user_id: str | None) -> list[Destination]:
        return [one for one in self._all.values() if one.user == user_id]

    def person(self, user_id: str | None) -> Actor | None:
        return next((user for user in self._auth.users() if user.id == user_id), None)

    def describe(self, destination: Destination) -> str:
        person = self.person(destination.user)
        return f"{person.name}'s {destination.label}" if person else destination.label

    def for_alert(self, alert: Alert) -> list[Destination]:
        usable = [one for one in self._all.values() if not self.is_switched_off(one)]
        if alert.to is None:
            return [one for one in usable if self._role_at(one).covers(alert.role)]
        own = [one for one in usable if self.reader_of(one) == alert.to]
        return own if own or alert.private else [one for one in usable if not one.user]

    def reader_of(self, destination: Destination) -> str | None:
        """The one person who reads it, if there is one."""
        return self._auth.owner().id if destination.owners else destination.user

    def is_switched_off(self, destination: Destination) -> bool:
        """By an owner's choice. One whose plugin has failed is tried, so that this is shown."""
        if destination.transport in self.transports or not self._sdk.ready:
            return False
        plugins = self._sdk.services.get(HOST).plugins()
        return not any(
            one.name == destination.transport and (one.enabled or one.failed) for one in plugins
        )

    async def add(
        self, transport: str, address: str, label: str, user: Actor, secret: str = ""
    ) -> Destination:
        """An address has one person: whoever linked it last."""
        known = self.at(transport, address)
        kept = known if known and known.user == user.id else None
        if not kept and len(self.of(user.id)) >= MAX_PER_PERSON:
            raise ConflictError(f"you have {MAX_PER_PERSON} devices for alerts; remove one first")
        if known and not kept:  # under a new id, so that what waits for the old one is dropped
            await self.remove(known)
        added = Destination(
            kept.id if kept else new_id(), transport, label, user.id, address, secret
        )
        await self._sdk.storage.set(_PREFIX + added.id, added)
        self._all[added.id] = added
        self._announce()
        return added

    async def remove(self, destination: Destination) -> None:
        await self._sdk.storage.delete(_PREFIX + destination.id)
        self._all.pop(destination.id, None)
        self._sdk.status.clear(f"failing {destination.id}")
        self._announce()

    def _role_at(self, destination: Destination) -> Role:
        if (reader := self.reader_of(destination)) is None:
            return Role.MEMBER
        return person.role if (person := self.person(reader)) else Role.GUEST

    async def _on_user_removed(self, event: Event) -> None:
        for destination in self.of(event.payload["id"]):
            await self.remove(destination)

    async def _on_plugin_removed(self, event: Event) -> None:
        for destination in list(self._all.values()):
            if destination.transport == event.payload["name"]:
                await self.remove(destination)

    def _announce(self) -> None:
        self._sdk.events.publish("alerts_changed", {})
