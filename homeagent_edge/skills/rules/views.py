"""Rules and their runs, as replies and the API show them."""

import contextlib

from msgspec import structs

from homeagent_edge.contracts.alerts import ALERTS
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import Approval
from homeagent_edge.contracts.rules import Rule, map_steps
from homeagent_edge.sdk import Actor, HubError, Role, Sdk
from homeagent_edge.text.times import days_in_words, moment_in_words
from homeagent_edge.text.words import listed, sentence

from . import placeholders
from .dependents import needs
from .engine import Engine
from .firing import Run
from .parts.message_triggers import WEBHOOKS
from .parts.speech_actions import recipient
from .readings import has_test, passes
from .sun import SUN


def _shown(rule: Rule, viewer: Actor) -> Rule:
    return rule.shown_to(viewer) or rule.without_reminders()


class Views:
    def __init__(self, sdk: Sdk, engine: Engine) -> None:
        self._sdk, self._engine = sdk, engine
        self._home = sdk.services.get(HOME)

    def of(self, rule: Rule, viewer: Actor) -> dict[str, object]:
        runs, rule = self.runs(rule), _shown(rule, viewer)
        may_call = viewer.role is Role.OWNER or not rule.may_open
        return {
            "id": rule.id,
            **structs.asdict(rule.definition),
            "then": map_steps(
                rule.definition.then, lambda it: placeholders.in_step(it, self._name)
            ),
            "sentence": self._engine.describe(rule),
            "made_by": rule.maker.actor.name,
            "problem": self.problem(rule) or None,
            "next_run": self._engine.schedule.next_run(rule),
            "last_run": self.of_run(runs[0]) if runs else None,
            "waiting": self._engine.waiting.has(rule) or self._engine.put_back.in_force(rule),
            "webhook_path": WEBHOOKS + rule.secret if rule.secret and may_call else None,
            "reach": self.reach(rule, viewer) or None,
        }

    def _name(self, device_id: str) -> str:
        """Its name, if saving that would find it again."""
        with contextlib.suppress(HubError):
            if self._home.find(name := self._home.name_of(device_id)).id == device_id:
                return name
        return device_id

    def reach(self, rule: Rule, viewer: Actor) -> str:
        """Where its messages would get to."""
        alerts = self._sdk.services.find(ALERTS)
        if not alerts or rule.rings_as or rule.definition.when.phrase:
            return ""
        steps = (it for it in rule.definition.steps if it.to or (it.message and not it.channel))
        wanted = {(recipient(it, rule), it.is_reminder and bool(rule.audience)) for it in steps}
        said = set()
        for to, private in wanted:
            if to in (None, viewer.id) or not alerts.reaches(to, private=private):
                said.add(alerts.describe_reach(to, private=private))
            else:  # what someone's phones are called is their own affair
                said.add("It goes to that person's phone.")
        return " ".join(sorted(said))

    def runs(self, rule: Rule) -> list[Run]:
        return list(self._engine.runner.runs.get(rule.id, ()))

    def of_run(self, run: Run) -> dict[str, object]:
        return structs.asdict(run) | {"text": self._told(run)}

    def wording(self, rule: Rule, viewer: Actor) -> str:
        return self._engine.wording.rule(_shown(rule, viewer).definition)

    def line(self, rule: Rule, viewer: Actor) -> str:
        definition = rule.definition
        name = f"“{definition.name}”: " if definition.name else ""
        days = days_in_words(self._sdk.clock, definition.skip_dates)
        skipped = f", but not {days}" * bool(days)
        return f"{name}{self.wording(rule, viewer)}{skipped}{' (paused)' * definition.paused}"

    def in_full(self, rule: Rule, viewer: Actor) -> str:
        told = [
            sentence(f"{moment_in_words(self._sdk.clock, run.time)}: {self._told(run)}")
            for run in self.runs(rule)[:3]
        ]
        past = " ".join(told) or "It has not run since the hub started."
        return " ".join(filter(None, (sentence(self.line(rule, viewer)), self.problem(rule), past)))

    def outcome(self, result: Rule | Approval, viewer: Actor) -> str:
        if isinstance(result, Rule):
            return self.saved(result, viewer)
        return f"It concerns something guarded, so I need an owner's approval to {result.summary}."

    def saved(self, rule: Rule, viewer: Actor) -> str:
        remarks = [f"Saved the rule: {self.line(rule, viewer)}.", self.problem(rule)]
        when, sun = rule.definition.when, self._engine.sun
        if when.at in SUN and (due := self._engine.schedule.next_run(rule)):
            guess = "" if sun.exact else ", going by your time zone's city"
            remarks.append(f"It next runs {moment_in_words(self._sdk.clock, due)}{guess}.")
        device = self._home.get(when.device)
        threshold = has_test(when) and when.equals is None and not when.for_seconds
        threshold = threshold and not (when.compare or rule.definition.put_back)
        if threshold and device and passes(when, device.state.get(when.property)):
            remarks.append("That is so already, so it first runs when it happens again.")
        if threshold and when.any_device:
            readings = self._engine.readings
            met = [
                self._home.name_of(it)
                for it in readings.devices(when)
                if readings.verdict(when, it)
            ]
            remarks += [f"That is so already for {listed(met)}."] * bool(met)
        if rule.secret:
            remarks.append("Its address is on the rule's page.")
        if any(it and (it.guarded or it.members) for it in map(self._home.get, rule.may_open)):
            remarks.append("Each time, it will wait for a person's approval.")
        remarks.append(self.reach(rule, viewer))
        return " ".join(filter(None, remarks))

    def problem(self, rule: Rule) -> str:
        """What keeps it from working now."""
        definition, registry = rule.definition, self._engine.registry
        for device, properties in needs(definition):
            if lack := self._home.lacks(device, properties):
                return sentence(lack)
        for part in (*definition.triggers, *definition.conditions):
            if part.area and not self._home.area(part.area):
                return f"The room {part.area} is gone."
        problems = [
            *(registry.trigger(it).problem(it) for it in definition.triggers),
            *(registry.action(it).problem(it) for it in definition.steps),
            *(
                kind.problem(it)
                for it in definition.conditions
                for kind in registry.conditions_in(it)
            ),
        ]
        return next(filter(None, problems), "")

    def devices(self, rule: Rule) -> set[str]:
        return {device for device, _ in needs(rule.definition)}

    def _told(self, run: Run) -> str:
        return " ".join(filter(None, (self._home.describe(run.actions), run.note))) or "It ran."
