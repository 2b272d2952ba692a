"""The latest alerts and what came of them, stored as jobs: an emergency's falls due to repeat."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct, structs

from homeagent_edge.contracts.alerts import Alert
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.contracts.visibility import may_see
from homeagent_edge.sdk import Actor, Sdk

MAX_KEPT = 100

Status = Literal["waiting", "held", "sent", "failed", "withdrawn"]


class Outcome(Struct, frozen=True, omit_defaults=True):
    to: str
    status: Status
    problem: str = ""


class Record(Struct, frozen=True, omit_defaults=True):
    id: str
    alert: Alert
    at: float
    outcomes: dict[str, Outcome] = {}
    """By destination."""
    open: bool = False
    """It can still be answered."""
    repeats: int = 0
    answered_by: str = ""
    seen_by: frozenset[str] = frozenset()

    @property
    def sounding(self) -> bool:
        return self.open and self.alert.urgency == "emergency"


class AlertStore:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, self._scheduler = sdk, sdk.services.get(SCHEDULER)

    async def open(self, on_due: Callable[[Record], None]) -> None:
        self._jobs = await self._scheduler.open("alerts", Record, lambda job, _: on_due(job.data))
        self._sdk.own(self._jobs.close)
        for job in self._jobs.all():
            if job.restored and job.data.open:
                self.put(structs.replace(job.data, open=False))

    def all(self) -> list[Record]:
        """Oldest first."""
        return [job.data for job in self._jobs.all()]

    def get(self, alert_id: str) -> Record | None:
        return job.data if (job := self._jobs.get(alert_id)) else None

    def visible_to(self, viewer: Actor) -> list[Record]:
        return [one for one in self.all() if may_see(viewer, one.alert.to, one.alert.role)]

    def put(self, record: Record, repeat_in: float | None = None) -> None:
        self._jobs.put(Job(record.id, record), repeat_in)
        for oldest in [one for one in self.all() if not one.sounding][:-MAX_KEPT]:
            self._jobs.remove(oldest.id)
        self._announce(record)

    def update(self, record: Record) -> None:
        """It repeats when it was going to."""
        self._jobs.update(record.id, record)
        self._announce(record)

    def note(self, alert_id: str, destination_id: str, outcome: Outcome) -> None:
        if (record := self.get(alert_id)) and record.outcomes.get(destination_id) != outcome:
            self.update(
                structs.replace(record, outcomes=record.outcomes | {destination_id: outcome})
            )

    def remove(self, record: Record) -> None:
        self._jobs.remove(record.id)

    def _announce(self, record: Record) -> None:
        self._sdk.events.publish("alerts_changed", {}, audience=record.alert.to)
