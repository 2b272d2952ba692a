"""Sends alerts, repeats emergencies, and takes their answers."""

from collections.abc import Callable

from msgspec import structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.alerts import Alert
from homeagent_edge.contracts.kernel import SECRETS, STATUS, Offer
from homeagent_edge.contracts.scheduler import SCHEDULER
from homeagent_edge.sdk import (
    HOUSEHOLD,
    MAX_MESSAGE_CHARS,
    Actor,
    DeniedError,
    Event,
    NotFoundError,
    Origin,
    Role,
    Sdk,
    ToolCall,
    new_id,
)
from homeagent_edge.text.words import listed

from .chats import Chats
from .destinations import Destination, Destinations
from .outbox import Outbox
from .quiet_hours import QuietHours
from .store import AlertStore, Record

ANSWER = "I am on it"
ONLY_THE_PAGE = "No phone is set up under Alerts, so I can only show the message on the page."


def repeat_wait(repeats: int) -> float:
    """Each minute at first, then every five, and after an hour every thirty."""
    return 60 if repeats < 5 else 300 if repeats < 16 else 1800


class AlertService:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._status = sdk, sdk.services.get(STATUS)
        self.store = AlertStore(sdk)
        self.destinations = Destinations(sdk, self._look_again)
        self.quiet_hours = QuietHours(sdk, self._look_again)
        self.chats = Chats(sdk, self)
        self.add_transport = self.destinations.add_transport
        self.outbox = Outbox(sdk, self.store, self.destinations, self.quiet_hours)

    async def open(self) -> None:
        await self.destinations.load()
        await self.quiet_hours.load()
        with self._sdk.services.get(SCHEDULER).holding():
            await self.store.open(self._repeat)
            await self.outbox.open()
        for record in self.sounding():
            self._show(record)
        self._sdk.events.subscribe("user_removed", self._on_user_removed)

    def send(self, alert: Alert, only: Destination | None = None) -> None:
        text = self._sdk.services.get(SECRETS).redact(alert.text)[:MAX_MESSAGE_CHARS]
        alert = structs.replace(alert, text=text)
        if alert.to and not self.destinations.person(alert.to):
            if alert.to != HOUSEHOLD.id and not alert.to.startswith("plugin:"):
                return  # they have been removed
            alert = structs.replace(alert, to=None)
        if alert.urgency == "emergency":
            alert = structs.replace(alert, to=None, role=Role.GUEST, shown=True, button=ANSWER)
            if same := next((one for one in self.sounding() if one.alert == alert), None):
                self.reword(same, text, again=True)  # one answer must be enough
                return
        record = Record(new_id(), alert, self._sdk.clock.time(), open=bool(alert.button))
        self.store.put(record, repeat_wait(0) if record.sounding else None)
        self._spread(record, only)

    def withdraw(self, key: str) -> None:
        self.withdraw_those(lambda alert: alert.key == key)

    def withdraw_those(self, unwanted: Callable[[Alert], bool]) -> None:
        self.outbox.withdraw(lambda delivery: unwanted(delivery.alert))
        for record in self.store.all():
            if record.open and unwanted(record.alert):
                self._close(record)

    def reword(self, record: Record, text: str, *, again: bool) -> None:
        """With `again`, an emergency that has come to repeat only seldom starts anew."""
        record = structs.replace(record, alert=structs.replace(record.alert, text=text))
        if again and repeat_wait(record.repeats) > repeat_wait(0):
            self._repeat(structs.replace(record, repeats=0, at=self._sdk.clock.time()))
        else:
            self.store.update(record)
            self._show(record)

    def reaches(self, to: str | None, *, private: bool = False) -> bool:
        return bool(self._reached(to, private))

    def describe_reach(self, to: str | None, *, private: bool = False) -> str:
        reached = self._reached(to, private)
        names = sorted({one.label if to else self.destinations.describe(one) for one in reached})
        return f"It goes to {listed(names)}." if names else ONLY_THE_PAGE

    def sounding(self) -> list[Record]:
        return [record for record in self.store.all() if record.sounding]

    def in_emergency(self) -> bool:
        return bool(self.sounding())

    def answer(self, alert_id: str, by: Actor) -> str:
        record = self._visible(alert_id, by)
        if not record.open:
            return f"{record.answered_by} has answered." if record.answered_by else "That is over."
        self.outbox.withdraw(lambda delivery: delivery.alert_id == alert_id)
        name = by.name if by.signed_in else "Someone at home"
        self._close(structs.replace(record, answered_by=name))
        payload = {"id": record.id, "key": record.alert.key}
        self._sdk.events.publish("alert_answered", payload, audience=record.alert.to)
        if not record.sounding:
            return "Done."
        self._tell_the_others(record, by, name)
        return f"I will stop repeating it: {record.alert.text}"

    def answer_emergencies(self, by: Origin) -> str:
        is_person = by.actor.signed_in or by.actor.id == HOUSEHOLD.id
        if self.sounding() and not (is_person and by.via in ("direct", "local", "model")):
            raise DeniedError("only a person can answer an emergency")
        return " ".join(self.answer(record.id, by.actor) for record in self.sounding())

    def mark_seen(self, viewer: Actor, alert_id: str | None) -> None:
        """One alert, or all."""
        chosen = [self._visible(alert_id, viewer)] if alert_id else self.store.visible_to(viewer)
        for record in chosen:
            if viewer.id not in record.seen_by:
                self.store.update(structs.replace(record, seen_by=record.seen_by | {viewer.id}))

    def _visible(self, alert_id: str, viewer: Actor) -> Record:
        for record in self.store.visible_to(viewer):
            if record.id == alert_id:
                return record
        raise NotFoundError("that alert is gone")

    def _reached(self, to: str | None, private: bool) -> list[Destination]:
        to = to if self.destinations.person(to) else None
        return self.destinations.for_alert(Alert("", to, private=private))

    def _spread(self, record: Record, only: Destination | None = None) -> None:
        for destination in [only] if only else self.destinations.for_alert(record.alert):
            if only or not self.chats.is_echo(destination, record.alert.text, as_reply=False):
                self.outbox.add(record.id, record.alert, destination, record.at)
        if record.sounding:
            self._show(record)
            self._sdk.spawn(self._say(record.alert.text))
            self._sdk.services.get(SCHEDULER).flush_soon()

    def _repeat(self, record: Record) -> None:
        record = structs.replace(record, repeats=record.repeats + 1)
        self.store.put(record, repeat_wait(record.repeats))
        self._spread(record)

    def _show(self, record: Record) -> None:
        offer = Offer(ANSWER, f"/alerts/{record.id}/answer", {})
        self._status.warn(self._sdk.name, f"emergency {record.id}", record.alert.text, offer=offer)

    async def _say(self, text: str) -> None:
        """It fails where there is no speaker, which is no fault."""
        call = ToolCall("output_send__voice", {"payload": f"Emergency. {text}"})
        await self._sdk.services.get(AGENT).call(call, Origin(HOUSEHOLD, self._sdk.name, "plugin"))

    def _close(self, record: Record) -> None:
        self.store.put(structs.replace(record, open=False))
        if record.sounding:
            self._sdk.status.clear(f"emergency {record.id}")
            self._sdk.services.get(SCHEDULER).flush_soon()

    def _tell_the_others(self, record: Record, by: Actor, name: str) -> None:
        """Whoever was woken by it should know that someone is there."""
        news = Alert(f"{name} is on it: {record.alert.text}", None, "urgent", role=Role.GUEST)
        for destination in self.destinations.for_alert(record.alert):
            if self.destinations.reader_of(destination) != by.id:
                self.outbox.add(f"{record.id}-answered", news, destination, self._sdk.clock.time())

    def _look_again(self, transport: str = "") -> None:
        self.outbox.hurry(transport)

    async def _on_user_removed(self, event: Event) -> None:
        user_id = event.payload["id"]
        self.withdraw_those(lambda alert: alert.to == user_id)
        for record in self.store.all():
            if record.alert.to == user_id:
                self.store.remove(record)
        await self.quiet_hours.choose(user_id, None)
