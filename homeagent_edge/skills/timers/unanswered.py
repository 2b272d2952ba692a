"""What has rung and has not been answered. It is stored, so that every page shows the same."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from homeagent_edge.contracts.alerts import ALERTS, PAGES, Alert
from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.contracts.timers import Ring, Timer, TimerKind
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import (
    HOUSEHOLD,
    Actor,
    Event,
    HubError,
    NotFoundError,
    Origin,
    Role,
    Sdk,
    new_id,
)
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.words import sentence

from .matching import words_of
from .store import TimerStore

MAX_RINGS = 50
KEPT_SECONDS = 86400
SOUNDS_SECONDS = 600
PAGE_SECONDS = 30
"""How long a page that is in view has it alone, before it goes to the phone."""
SNOOZE_SECONDS = 300


class Stop(Struct, forbid_unknown_fields=True):
    id: str = ""
    name: str = ""
    kind: Literal[TimerKind, "alarm"] | None = None


class Snooze(Stop):
    seconds: Annotated[float, Meta(ge=0, le=86400)] = 0


class Unanswered:
    def __init__(self, sdk: Sdk, store: TimerStore) -> None:
        self._sdk, self._store, self._scheduler = sdk, store, sdk.services.get(SCHEDULER)

    async def open(self) -> None:
        self._jobs = await self._scheduler.open("rings", Ring, self._on_due)
        self._sdk.own(self._jobs.close)
        for job in self._jobs.all():
            if job.restored:
                self._jobs.remove(job.id)
        self._sdk.events.subscribe("timer_rang", self._on_rang)
        self._sdk.events.subscribe("alert_answered", self._on_answered)
        self._sdk.events.subscribe("user_removed", self._on_user_removed)

    def add(self, timer: Timer, text: str) -> None:
        if self._jobs.get(timer.id):  # a repeating alarm keeps its id
            self._withdraw_alert(timer)
        at_once = timer.kind == "reminder" or not self._is_on_a_page(timer.maker.actor)
        ring = Ring(timer, text, self._sdk.clock.time())
        self._jobs.put(Job(timer.id, ring), PAGE_SECONDS)
        if at_once:
            self._send_alert(ring)
        for oldest in self._all()[:-MAX_RINGS]:
            self._end(oldest)
        self._scheduler.flush_soon()
        self._sdk.events.publish("timers_changed", {})

    def visible_to(self, viewer: Actor) -> list[Ring]:
        return [ring for ring in self._all() if may_see(viewer, ring.audience)]

    def is_sounding(self, ring: Ring) -> bool:
        return self._sdk.clock.time() - ring.at < SOUNDS_SECONDS

    def sounding_for(self, origin: Origin) -> list[Ring]:
        return [ring for ring in self._within_reach(Stop(), origin) if self.is_sounding(ring)]

    def silence(self, origin: Origin, set_at: str = "") -> None:
        for ring in self.sounding_for(origin):
            if not set_at or (ring.timer.kind, ring.timer.maker.channel) == ("timer", set_at):
                self._end(ring)

    async def stop(self, which: Stop, origin: Origin) -> str:
        for ring in self._meant(which, origin):
            self._end(ring)
        return "Stopped."

    async def snooze(self, which: Snooze, origin: Origin) -> str:
        seconds = which.seconds or SNOOZE_SECONDS
        for ring in self._meant(which, origin):
            self._end(ring)
            again = structs.replace(ring.timer, id=new_id(), seconds=seconds, snoozed=ring.text)
            try:
                await self._store.save(again, seconds)
            except HubError:
                self.add(ring.timer, ring.text)
                raise
        return f"Snoozed for {length_in_words(seconds)}."

    def _all(self) -> list[Ring]:
        return [job.data for job in self._jobs.all()]

    def _within_reach(self, which: Stop, origin: Origin) -> list[Ring]:
        """Someone else's must be named, or a "stop" in the kitchen would let them oversleep."""
        named = which.id or which.name or self._sdk.services.get(AUTH).alone
        anyones = named and origin.actor.role.covers(Role.MEMBER)
        words = words_of(which.name)
        return [
            ring
            for ring in self._all()
            if may_see(origin.actor, ring.timer.audience if anyones else ring.audience)
            and which.id in ("", ring.timer.id)
            and (
                which.kind is None or (which.kind == "reminder") == (ring.timer.kind == "reminder")
            )
            and words <= words_of(ring.text.replace(".", " "))
        ]

    def _meant(self, which: Stop, origin: Origin) -> list[Ring]:
        if not (found := self._within_reach(which, origin)):
            raise NotFoundError(
                "that is not ringing" if which.id or which.name else "nothing is ringing"
            )
        return [ring for ring in found if self.is_sounding(ring)] or found

    def _end(self, ring: Ring) -> None:
        timer = ring.timer
        self._jobs.remove(timer.id)
        self._scheduler.flush_soon()
        self._withdraw_alert(timer)
        there = (it for it in self._all() if it.timer.maker.channel == timer.maker.channel)
        more = any(it.timer.kind == "timer" and self.is_sounding(it) for it in there)
        stopped = {"id": timer.id, "channel": timer.maker.channel, "more": more}
        self._sdk.events.publish("timer_stopped", stopped, audience=ring.audience)
        self._sdk.events.publish("timers_changed", {})

    def _withdraw_alert(self, timer: Timer) -> None:
        if alerts := self._sdk.services.find(ALERTS):
            alerts.withdraw(f"ring {timer.id}")

    def _is_on_a_page(self, actor: Actor) -> bool:
        return bool((pages := self._sdk.services.find(PAGES)) and pages.is_open(actor.id))

    def _send_alert(self, ring: Ring) -> None:
        timer = ring.timer
        self._jobs.put(Job(timer.id, structs.replace(ring, alerted=True)), KEPT_SECONDS)
        reminder = timer.kind == "reminder"
        # A speaker's timer is for whoever stands by it, not for everyone's phone.
        wanted = reminder or not timer.maker.channel.startswith("voice/")
        if wanted and (alerts := self._sdk.services.find(ALERTS)):
            alert = Alert(
                ring.text,
                ring.audience,
                "urgent" if ring.audience else "normal",
                private=True,
                key=f"ring {timer.id}",
                shown=True,
                button="Done" if reminder else "Stop",
                expires=KEPT_SECONDS if reminder else SOUNDS_SECONDS,
            )
            alerts.send(alert)

    def _on_due(self, job: Job[Ring], late: bool) -> None:
        (self._end if job.data.alerted else self._send_alert)(job.data)

    def _on_rang(self, event: Event) -> None:
        """A repeating alarm or reminder is a rule's, and is known only by this event."""
        rang = event.payload
        if event.source == self._sdk.name or rang.get("missed"):
            return
        users = self._sdk.services.get(AUTH).users()
        actor = next((user for user in users if user.id == event.audience), HOUSEHOLD)
        if event.audience in (None, actor.id):
            place = {"conversation": rang["conversation"], "area": rang["area"]}
            maker = Origin(actor, rang["channel"], "timer", **place)
            self.add(
                Timer(rang["id"], rang["kind"], maker, event.timestamp), sentence(rang["text"])
            )

    def _on_answered(self, event: Event) -> None:
        if job := self._jobs.get(event.payload["key"].removeprefix("ring ")):
            self._end(job.data)

    def _on_user_removed(self, event: Event) -> None:
        for ring in self._all():
            if ring.audience == event.payload["id"]:
                self._end(ring)
