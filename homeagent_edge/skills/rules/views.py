"""Rules and their runs, as replies and the API show them."""

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import Approval
from homeagent_edge.contracts.rules import Rule
from homeagent_edge.contracts.scenes import SCENES
from homeagent_edge.contracts.scheduler import WALL_CLOCK
from homeagent_edge.sdk import Actor, Sdk
from homeagent_edge.text.times import moment_in_words
from homeagent_edge.text.words import sentence

from .conditions import has_test, passes
from .dependents import needs
from .engine import Engine
from .presses import never_sent
from .runner import Run
from .sun import SUN
from .validation import triggers


def _shown(rule: Rule, viewer: Actor) -> Rule:
    return rule.shown_to(viewer) or rule.without_reminders()


class Views:
    def __init__(self, sdk: Sdk, engine: Engine) -> None:
        self._sdk, self._engine = sdk, engine
        self._home = sdk.services.get(HOME)

    def of(self, rule: Rule, viewer: Actor) -> dict[str, object]:
        runs, rule = self.runs(rule), _shown(rule, viewer)
        return {
            "id": rule.id,
            **structs.asdict(rule.definition),
            "sentence": self._engine.describe(rule),
            "made_by": rule.maker.actor.name,
            "problem": self.problem(rule) or None,
            "next_run": self._engine.schedule.next_run(rule),
            "last_run": self.of_run(runs[0]) if runs else None,
        }

    def runs(self, rule: Rule) -> list[Run]:
        return list(self._engine.runner.runs.get(rule.id, ()))

    def of_run(self, run: Run) -> dict[str, object]:
        return structs.asdict(run) | {"text": self._told(run)}

    def wording(self, rule: Rule, viewer: Actor) -> str:
        return self._engine.wording.rule(_shown(rule, viewer).definition)

    def line(self, rule: Rule, viewer: Actor) -> str:
        definition = rule.definition
        name = f"“{definition.name}”: " if definition.name else ""
        return f"{name}{self.wording(rule, viewer)}{' (paused)' * definition.paused}"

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
        return (
            f"It would open something guarded, so I need an owner's approval to {result.summary}."
        )

    def saved(self, rule: Rule, viewer: Actor) -> str:
        remarks = [f"Saved the rule: {self.line(rule, viewer)}.", self.problem(rule)]
        when, sun = rule.definition.when, self._engine.sun
        if when.at in SUN and (due := self._engine.schedule.next_run(rule)):
            guess = "" if sun.exact else ", going by your time zone's city"
            remarks.append(f"It next runs {moment_in_words(self._sdk.clock, due)}{guess}.")
        device = self._home.get(when.device)
        threshold = has_test(when) and when.equals is None and not when.for_seconds
        if threshold and device and passes(when, device.state.get(when.property)):
            remarks.append("That is so already, so it first runs when it happens again.")
        if rule.may_open:
            remarks.append("Each time, it will wait for a person's approval.")
        return " ".join(filter(None, remarks))

    def problem(self, rule: Rule) -> str:
        """What keeps it from working now."""
        definition, scenes = rule.definition, self._sdk.services.find(SCENES)
        for device, properties in needs(definition):
            if lack := self._home.lacks(device, properties):
                return sentence(lack)
        for trigger in triggers(definition):
            remote = self._home.get(trigger.device) if trigger.press else None
            if remote and (never := never_sent(trigger, remote)):
                return sentence(never)
        for step in definition.then:
            if step.scene and not (scenes and scenes.named(step.scene)):
                return f"The scene “{step.scene}” is gone."
        times = {trigger.at for trigger in triggers(definition)}
        times |= {edge for one in definition.only_if for edge in (one.after, one.before)}
        if times & set(SUN) and not self._engine.sun.place:
            return "It cannot run until an owner gives the time zone or location, under Settings."
        if times - {""} and not self._sdk.services.get(WALL_CLOCK).trusted:
            return "It waits until the hub's clock is set."
        return ""

    def devices(self, rule: Rule) -> set[str]:
        return {device for device, _ in needs(rule.definition)}

    def _told(self, run: Run) -> str:
        return " ".join(filter(None, (self._home.describe(run.actions), run.note))) or "It ran."
