"""Routes for alerts, and for the devices that they go to."""

from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from homeagent_edge.contracts.alerts import Alert
from homeagent_edge.sdk import Actor, ConflictError, InvalidError, NotFoundError, Request, Role, Sdk

from .chats import CODE_SECONDS
from .destinations import Destination
from .hazards import Hazards
from .service import AlertService
from .store import Record
from .tools import NewAlert, send
from .web_push import Subscription, WebPush


class Seen(Struct, forbid_unknown_fields=True):
    id: str | None = None


class Link(Struct, forbid_unknown_fields=True):
    transport: str
    address: Annotated[str, Meta(max_length=200)] = ""


class Hours(Struct, forbid_unknown_fields=True):
    hours: Annotated[str, Meta(max_length=40)] | None


class Watched(Struct, forbid_unknown_fields=True):
    watched: bool


class AlertRoutes:
    def __init__(
        self, sdk: Sdk, service: AlertService, hazards: Hazards, web_push: WebPush
    ) -> None:
        self._sdk, self._service, self._hazards, self._web_push = sdk, service, hazards, web_push
        self._destinations = service.destinations
        add = partial(sdk.routes.add, role=Role.GUEST)
        add("GET", "/api/v1/alerts", self._list)
        add("POST", "/api/v1/alerts", self._send, role=Role.MEMBER)
        add("POST", "/api/v1/alerts/seen", self._seen)
        add("POST", "/api/v1/alerts/{id}/answer", self._answer)
        add("GET", "/api/v1/alerts/setup", self._setup)
        add("POST", "/api/v1/alerts/destinations", self._link, role=Role.MEMBER)
        add("DELETE", "/api/v1/alerts/destinations/{id}", self._unlink)
        add("POST", "/api/v1/alerts/destinations/{id}/test", self._test)
        add("GET", "/api/v1/alerts/push", self._push_key)
        add("POST", "/api/v1/alerts/push", self._subscribe)
        add("PUT", "/api/v1/alerts/quiet_hours", self._choose_hours)
        add("PUT", "/api/v1/alerts/sensors/{id}", self._watch, role=Role.OWNER)

    async def _list(self, request: Request) -> object:
        """The latest alerts."""
        records = sorted(self._service.store.visible_to(request.actor), key=lambda one: one.id)
        return {"alerts": [_view(record, request.actor) for record in reversed(records)]}

    async def _send(self, request: Request) -> object:
        """Send an alert."""
        said = send(self._sdk, self._service, request.json(NewAlert), request.origin())
        await self._sdk.database.commit()
        return {"response": said}

    async def _seen(self, request: Request) -> object:
        """Mark alerts as seen."""
        self._service.mark_seen(request.actor, request.json(Seen).id)
        return await self._list(request)

    async def _answer(self, request: Request) -> object:
        """Answer an alert."""
        return {"response": self._service.answer(request.params["id"], request.actor)}

    async def _setup(self, request: Request) -> object:
        """Where your alerts go."""
        actor, quiet_hours = request.actor, self._service.quiet_hours
        linkable = [it for it in self._destinations.transports.values() if it.link]
        return {
            "reached": self._service.reaches(actor.id, private=True),
            "destinations": [self._describe(one) for one in self._within_reach(request)],
            "transports": [
                {"name": it.name, "label": it.label, "link": it.link, "help": it.help}
                for it in linkable
                if actor.role.covers(Role.MEMBER)
            ],
            "quiet_hours": {
                "own": quiet_hours.own.get(actor.id),
                "household": quiet_hours.household,
            },
            "sensors": [
                {"id": it.id, "name": it.name, "watched": it.id not in self._hazards.ignored}
                for it in self._hazards.sensors()
            ],
        }

    async def _link(self, request: Request) -> object:
        """Add a device for alerts, or get a code that links a chat."""
        link = request.json(Link)
        transport = self._destinations.transports.get(link.transport)
        if not (transport and transport.link):
            raise NotFoundError(f"no running plugin called {link.transport[:100]} takes links")
        if transport.link == "code":
            code = self._service.chats.new_code(transport.name, request.actor)
            help_, url = (text.replace("{code}", code) for text in (transport.help, transport.url))
            return {"code": code, "help": help_, "url": url, "seconds": CODE_SECONDS}
        if not (address := link.address.strip()):
            raise InvalidError(f"give the address for {transport.label}")
        known = self._destinations.at(transport.name, address)
        if known and known.user != request.actor.id:
            raise ConflictError("someone else uses that address: choose another")
        added = await self._destinations.add(
            transport.name, address, transport.label, request.actor
        )
        return self._describe(added)

    async def _unlink(self, request: Request) -> object:
        """Remove a device for alerts."""
        if not (destination := self._chosen(request)).user:
            raise ConflictError(f"an owner changes that in the settings of {destination.transport}")
        await self._destinations.remove(destination)
        return await self._setup(request)

    async def _test(self, request: Request) -> object:
        """Send a test to one device."""
        destination = self._chosen(request)
        alert = Alert("Alerts reach you here.", request.actor.id, "urgent", shown=True, expires=0)
        self._service.send(alert, only=destination)
        return {"response": f"A test is on its way to {destination.label}."}

    async def _push_key(self, request: Request) -> object:
        """The key with which a browser subscribes."""
        return {"key": await self._web_push.public_key()}

    async def _subscribe(self, request: Request) -> object:
        """Store a browser's push subscription."""
        added = await self._web_push.subscribe(request.json(Subscription), request.actor)
        return self._describe(added)

    async def _choose_hours(self, request: Request) -> object:
        """Choose your quiet hours."""
        await self._service.quiet_hours.choose(request.actor.id, request.json(Hours).hours)
        return await self._setup(request)

    async def _watch(self, request: Request) -> object:
        """Choose whether a sensor raises emergencies."""
        watched = request.json(Watched).watched
        device = next((it for it in self._hazards.sensors() if it.id == request.params["id"]), None)
        if not device:
            raise NotFoundError("no sensor of smoke, gas or leaks has that id")
        await self._hazards.watch(device, watched)
        done = "turned on" if watched else "turned off"
        await self._sdk.audit(request.origin(), f"{done} alerts from {device.name}")
        return await self._setup(request)

    def _within_reach(self, request: Request) -> list[Destination]:
        shared = self._destinations.of(None) if request.actor.role.covers(Role.MEMBER) else []
        return [*self._destinations.of(request.actor.id), *shared]

    def _chosen(self, request: Request) -> Destination:
        for destination in self._within_reach(request):
            if destination.id == request.params["id"]:
                return destination
        raise NotFoundError("you have no such device for alerts")

    def _describe(self, destination: Destination) -> object:
        reader = self._destinations.person(self._destinations.reader_of(destination))
        return {
            "id": destination.id,
            "transport": destination.transport,
            "label": destination.label,
            "address": destination.address,
            "shared": not destination.user,
            "reader": reader.name if reader else None,
            "off": self._destinations.is_switched_off(destination),
        }


def _view(record: Record, viewer: Actor) -> object:
    alert = record.alert
    informed = alert.to or viewer.role.covers(Role.MEMBER)  # a guest is not told who has what
    return {
        "id": record.id,
        "at": record.at,
        "title": alert.title,
        "text": alert.text,
        "urgency": alert.urgency,
        "personal": alert.to is not None,
        "unread": not (alert.shown or viewer.id in record.seen_by),
        "button": alert.button if record.open else "",
        "answered_by": record.answered_by,
        "deliveries": list(record.outcomes.values()) if informed else [],
    }
