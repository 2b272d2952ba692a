"""The trigger on an alarm clock that rings, or is about to."""

from msgspec import Struct, structs

from homeagent_edge.contracts.rules import FormField, Rule, Trigger
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.contracts.timers import TIMERS
from homeagent_edge.sdk import HOUSEHOLD, Event, InvalidError, Undo
from homeagent_edge.text.times import length_in_words

from ..firing import Firing
from ..missed import Miss
from ..registry import AttachedTrigger
from ..subscriptions import Subscriptions
from ..validation import Validator


class _Alarm(Struct, frozen=True):
    id: str
    due: float
    area: str | None


class AlarmClock(AttachedTrigger):
    """When an alarm clock rings, or with a negative offset that long before.

    {"alarm": true, "offset_minutes": -20}
    """

    key, title, start = "alarm", "An alarm clock rings, or is about to", True
    fields = (
        FormField(
            "offset_minutes",
            "Minutes later",
            "number",
            False,
            (),
            "-30 is half an hour before.",
            -720,
            0,
        ),
        FormField("area", "Only in", "area"),
    )

    async def open(self) -> None:
        self._scheduler = self.sdk.services.get(SCHEDULER)
        self._jobs = await self._scheduler.open("rules/alarms", float, self._on_due)
        self.sdk.own(self._jobs.close)
        self._triggers: dict[tuple[str, int], Trigger] = {}
        self._known: set[str] = set()
        """The alarms' ids. When one rings it is already gone, and looks like any timer."""
        changes = "timers_changed", "rules_changed", "settings_changed"
        handlers = dict.fromkeys(changes, self._plan) | {"timer_rang": self._on_ring}
        self._events = Subscriptions(self.sdk, handlers)

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        if part.offset_minutes > 0:
            raise InvalidError("an alarm's offset is negative, for before; for after, add a wait")
        return structs.replace(part, area=self.engine.readings.area(part.area))

    def say(self, part: Trigger) -> str:
        return f"an alarm clock rings{f' in {part.area}' if part.area else ''}"

    def lead(self, trigger: Trigger, once: bool) -> str:
        if not trigger.offset_minutes:
            return super().lead(trigger, once)
        length = length_in_words(-trigger.offset_minutes * 60)
        return f"{'once, ' * once}{length} before {self.say(trigger)}"

    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo:
        async def plan() -> None:  # once the other rules, which may be alarms, are loaded
            self._plan()

        def detach() -> None:
            del self._triggers[rule.id, number]
            self._plan()
            self._events.keep(self._triggers)

        self._triggers[rule.id, number] = trigger
        self._events.keep(True)
        self.sdk.spawn(plan())
        return detach

    def _alarms(self) -> list[_Alarm]:
        alarms = [
            _Alarm(timer.id, timer.due, timer.maker.area)
            for timer in self.sdk.services.get(TIMERS).visible_to(HOUSEHOLD)
            if timer.kind == "timer" and not timer.seconds and timer.paused_left is None
        ]
        for rule in self.engine.all():
            if rule.rings_as == "alarm" and (due := self.engine.schedule.next_run(rule)):
                alarms.append(_Alarm(rule.id, due, rule.heard_by.area))
        return alarms

    def _plan(self, event: Event | None = None) -> None:
        alarms, now = self._alarms(), self.sdk.clock.time()
        self._known = {alarm.id for alarm in alarms} | set(sorted(self._known)[-100:])
        wanted = {
            f"{rule_id} {number} {alarm.due:.0f}": alarm.due + trigger.offset_minutes * 60
            for (rule_id, number), trigger in self._triggers.items()
            for alarm in alarms
            if trigger.offset_minutes and self._is_in(trigger, alarm.area)
        }
        for job in self._jobs.all():
            if job.id not in wanted and (job.due or 0) > now:
                self._jobs.remove(job.id)
                self._scheduler.flush_soon()
        for key, due in wanted.items():
            if due > now and not self._jobs.get(key):
                self._jobs.put(Job(key, due, due))
                self._scheduler.flush_soon()

    def _on_due(self, job: Job[float], late: bool) -> None:
        self._jobs.remove(job.id)
        self._scheduler.flush_soon()
        rule_id, number, _ = job.id.split(" ")
        if (rule_id, int(number)) not in self._triggers:
            return
        rule = self.engine.rules[rule_id]
        if late:
            self.sdk.spawn(self.engine.on_missed(rule, Miss(job.data, job.data, job.restored)))
        else:
            self.engine.fire(rule, Firing(trigger=int(number)))

    def _on_ring(self, event: Event) -> None:
        ring = event.payload
        if ring["id"] in self._known and not ring["missed"]:
            for (rule_id, number), trigger in list(self._triggers.items()):
                rule = self.engine.rules.get(rule_id)
                if rule and not trigger.offset_minutes and self._is_in(trigger, ring["area"]):
                    self.engine.fire(
                        rule, Firing((rule_id,) * (rule_id == ring["id"]), trigger=number)
                    )
        self._plan()

    def _is_in(self, trigger: Trigger, area: str | None) -> bool:
        return self.home.area_name(trigger.area) in ("", self.home.area_name(area or ""))
