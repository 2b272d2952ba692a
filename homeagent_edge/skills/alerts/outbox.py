"""Hands each alert to each destination's transport, and tries again until it is through."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext

from msgspec import Struct, structs

from homeagent_edge.contracts.alerts import Alert, Outgoing
from homeagent_edge.contracts.kernel import SECRETS, STATUS
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.contracts.timers import retry_wait
from homeagent_edge.sdk import HubError, NotFoundError, Role, Sdk, UnavailableError
from homeagent_edge.text.times import moment_in_words
from homeagent_edge.text.words import sentence

from .destinations import Destination, Destinations
from .quiet_hours import QuietHours
from .store import AlertStore, Outcome, Status

MAX_WAITING = 100
"""For one destination."""
MAX_RETRY_SECONDS = 600
SEND_SECONDS = 30
LATE_SECONDS = 120
"""From then on, a message says when it is from."""


class Delivery(Struct, frozen=True, omit_defaults=True):
    alert_id: str
    alert: Alert
    destination: str
    at: float
    tries: int = 0
    waited: float = 0
    """Seconds between tries. Quiet hours and the time that the hub was off are not counted."""

    @property
    def id(self) -> str:
        return f"{self.alert_id}/{self.destination}"


class Outbox:
    def __init__(
        self, sdk: Sdk, store: AlertStore, destinations: Destinations, quiet_hours: QuietHours
    ) -> None:
        self._sdk, self._store = sdk, store
        self._destinations, self._quiet_hours = destinations, quiet_hours
        self._scheduler, self._status = sdk.services.get(SCHEDULER), sdk.services.get(STATUS)
        self._in_order: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._under_way: set[str] = set()

    async def open(self) -> None:
        self._jobs = await self._scheduler.open("alert_deliveries", Delivery, self._on_due)
        self._sdk.own(self._jobs.close)
        for job in self._jobs.all():
            if job.restored:  # it has most likely been sent since the backup was made
                self._end(job.data, "withdrawn")
        self.hurry()

    def add(self, alert_id: str, alert: Alert, destination: Destination, at: float) -> None:
        waiting = [one for one in self._waiting() if one.destination == destination.id]
        others = [one for one in waiting if one.alert.urgency != "emergency"]
        for oldest in others[: 1 - MAX_WAITING]:
            self._give_up(oldest, destination, f"more than {MAX_WAITING} were waiting")
        delivery = Delivery(alert_id, alert, destination.id, at)
        self._jobs.put(Job(delivery.id, delivery), 0)
        self._note(delivery, "waiting")
        self._scheduler.flush_soon()

    def withdraw(self, unwanted: Callable[[Delivery], bool]) -> None:
        for delivery in filter(unwanted, self._waiting()):
            self._end(delivery, "withdrawn")

    def hurry(self, transport: str = "") -> None:
        """Look again at what waits, since a transport or the quiet hours have changed."""
        for delivery in self._waiting():
            destination = self._destinations.get(delivery.destination)
            if not destination or transport in ("", destination.transport):
                counting = self._jobs.counts_seconds(delivery.id)
                waited = delivery.waited - self._jobs.seconds_left(delivery.id) * counting
                self._jobs.put(Job(delivery.id, structs.replace(delivery, waited=waited)), 0)

    def _waiting(self) -> list[Delivery]:
        return [job.data for job in self._jobs.all()]

    def _on_due(self, job: Job[Delivery], late: bool) -> None:
        """Jobs of one moment fall due in any order, so all of them are started, oldest first."""
        due = [one for one in self._waiting() if not self._jobs.seconds_left(one.id)]
        for delivery in sorted(due, key=lambda one: one.alert_id):
            if delivery.id not in self._under_way:
                self._under_way.add(delivery.id)
                self._sdk.spawn(self._take_turn(delivery))

    async def _take_turn(self, delivery: Delivery) -> None:
        overtakes = delivery.alert.urgency == "emergency"
        try:
            async with nullcontext() if overtakes else self._in_order[delivery.destination]:
                if self._jobs.get(delivery.id):
                    await self._attempt(delivery)
        finally:
            self._under_way.discard(delivery.id)

    async def _attempt(self, delivery: Delivery) -> None:
        destination, alert = self._destinations.get(delivery.destination), delivery.alert
        if not destination or self._destinations.is_switched_off(destination):
            self._end(delivery, "withdrawn")
        elif alert.urgency == "normal" and (
            end := self._quiet_hours.end(self._destinations.reader_of(destination))
        ):
            self._jobs.put(Job(delivery.id, delivery, end, local=True))
            self._note(delivery, "held")
        else:
            try:
                await self._send(delivery, destination)
            except HubError as error:
                await self._failed(delivery, destination, error)
            else:
                self._end(delivery, "sent")
                self._sdk.status.clear(f"failing {destination.id}")
                if delivery.tries:
                    self.hurry(destination.transport)

    async def _send(self, delivery: Delivery, destination: Destination) -> None:
        if not (transport := self._destinations.transports.get(destination.transport)):
            raise UnavailableError(f"the plugin {destination.transport} is not running")
        alert, clock = delivery.alert, self._sdk.clock
        late = clock.time() - delivery.at > LATE_SECONDS
        text = alert.text + f" (It came up {moment_in_words(clock, delivery.at)}.)" * late
        outgoing = Outgoing(
            delivery.alert_id,
            destination.address,
            *(alert.title, text, alert.urgency, alert.button, alert.expires),
        )
        try:
            async with clock.timeout(SEND_SECONDS):
                await transport.send(outgoing)
        except TimeoutError:
            raise UnavailableError(f"there was no answer within {SEND_SECONDS} s") from None

    async def _failed(self, delivery: Delivery, destination: Destination, error: HubError) -> None:
        problem = self._sdk.services.get(SECRETS).redact(str(error))[:300]
        wait = min(retry_wait(delivery.tries), MAX_RETRY_SECONDS)
        name = self._destinations.describe(destination)
        if not self._jobs.get(delivery.id):  # it was withdrawn meanwhile
            return
        if isinstance(error, NotFoundError) and destination.user:
            self._end(delivery, "failed", problem)
            text = f"{name} takes no more alerts: {problem}. Add it again under Alerts."
            key = f"gone {destination.id}"
            self._status.report(self._sdk.name, key, text, Role.GUEST, destination.user)
            await self._destinations.remove(destination)
        elif not self._sdk.ready:  # a plugin that it needs may be about to start
            soon = structs.replace(delivery, waited=delivery.waited + retry_wait(0))
            self._jobs.put(Job(delivery.id, soon), retry_wait(0))
            self._note(delivery, "waiting", problem)
        elif delivery.waited + wait > delivery.alert.expires:
            self._give_up(delivery, destination, problem)
        else:
            later = structs.replace(
                delivery, tries=delivery.tries + 1, waited=delivery.waited + wait
            )
            self._jobs.put(Job(delivery.id, later), wait)
            self._note(delivery, "waiting", problem)
            text = f"Alerts are not reaching {name}. {sentence(problem)} I keep trying."
            self._status.warn(self._sdk.name, f"failing {destination.id}", text, Role.MEMBER)

    def _give_up(self, delivery: Delivery, destination: Destination, problem: str) -> None:
        self._end(delivery, "failed", problem)
        alert, name = delivery.alert, self._destinations.describe(destination)
        text = f"I gave up sending “{alert.text[:200]}” to {name}. {sentence(problem)}"
        key = f"unsent {destination.id} {alert.to}"
        self._status.report(self._sdk.name, key, text, alert.role, alert.to)

    def _end(self, delivery: Delivery, status: Status, problem: str = "") -> None:
        self._jobs.remove(delivery.id)
        self._scheduler.flush_soon()
        self._note(delivery, status, problem)
        if not any(one.destination == delivery.destination for one in self._waiting()):
            self._sdk.status.clear(f"failing {delivery.destination}")

    def _note(self, delivery: Delivery, status: Status, problem: str = "") -> None:
        destination = self._destinations.get(delivery.destination)
        name = self._destinations.describe(destination) if destination else "a removed device"
        self._store.note(delivery.alert_id, delivery.destination, Outcome(name, status, problem))
