"""The `rules` service. It only reads: every change goes through a tool.

Each tool returns a sentence that reads the result back. `rule` is a rule's id or name. A
`device` may be given by name, and is stored by id.

    rule_save    {when, then, name?, or_when?, only_if?, once?}      a `Definition`
    rule_change  {rule, paused?, name?, when?, or_when?, only_if?, then?, once?}
    rule_delete  {rule}
    rule_list    {rule?, device?}    all, those about a device, or one with its recent runs
    rule_run     {rule}              a trial: its actions now, whatever its conditions
    rule_run     {phrase}            every rule with that phrase, as the speaker

A learned phrase is a rule: `rule_save {when: {phrase: "goodnight"}, then: [...]}`.
"""

from typing import Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct, structs

from .home import Home
from .identity import Actor, Origin
from .services import Service
from .timers import ALARM_LEAD
from .visibility import may_see, private_to

RULES_CHANNEL = "rules"
HIDDEN = "(private)"
"""Stands for the words of someone else's reminder."""

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Seconds = Annotated[float, Meta(ge=0, le=366 * 86400)]
Text = Annotated[str, Meta(max_length=500)]


class Reading(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A test of one property: `equals`, or `above` and/or `below`."""

    device: Text = ""
    property: Text = ""
    equals: bool | int | float | Text | None = None
    above: int | float | None = None
    below: int | float | None = None


class Trigger(Reading, frozen=True):
    """One of: a reading (with no test, any change), `device` and `press`, `at`, or `phrase`."""

    hysteresis: Annotated[float, Meta(ge=0)] | None = None
    """How far back a value must go before it can cross again. The default suits the property."""
    for_seconds: Seconds = 0
    """The test must hold this long."""
    delay_seconds: Seconds = 0
    """Run this long afterwards, whatever the device does meanwhile. A repeat starts it again."""
    press: Text = ""
    """`single`, `double`, `triple`, `hold`, `release`, `turn`, `any`, or a raw action."""
    button: Text = ""
    """With `press`: which one, or which way it is turned."""
    at: Text = ""
    """`19:00`, `sunrise` or `sunset`."""
    offset_minutes: Annotated[int, Meta(ge=-720, le=720)] = 0
    """From sunrise or sunset; negative is before."""
    days: tuple[Day, ...] = ()
    """With `at`. None is every day."""
    phrase: Text = ""


class Condition(Reading, frozen=True):
    """Any of a reading, a time window and days. All that is given must hold."""

    after: Text = ""
    """`22:00`, `sunrise` or `sunset`. A window may span midnight: after sunset, before sunrise."""
    before: Text = ""
    days: tuple[Day, ...] = ()


class Step(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One of: `device` with `set`, `adjust` or `toggle`, `scene`, `message`, or `prompt`."""

    device: Text = ""
    set: dict[str, Any] = {}
    toggle: bool = False
    for_seconds: Seconds = 0
    """With `set`: change it back after this long. Another run starts the time again."""
    scene: Text = ""
    """A scene's name."""
    message: Text = ""
    channel: Text = ""
    """An output channel for `message`. By default, the conversation that made the rule."""
    prompt: Annotated[str, Meta(max_length=1000)] = ""
    """Said to the agent in the maker's name."""
    adjust: dict[str, int | float] = {}
    """By how much to raise each level, or to lower it if negative."""

    def shuts(self, home: Home) -> bool:
        return home.shuts(self.device, self.set) and not (self.for_seconds or self.adjust)

    @property
    def is_reminder(self) -> bool:
        return bool(self.message) and not (self.channel or self.message.startswith(ALARM_LEAD))


class Definition(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    when: Trigger
    then: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=200)]
    name: Annotated[str, Meta(max_length=100)] = ""
    """Without one, a rule goes by its own wording."""
    or_when: Annotated[tuple[Trigger, ...], Meta(max_length=100)] = ()
    """Further triggers, as for "when any window opens"."""
    only_if: Annotated[tuple[Condition, ...], Meta(max_length=100)] = ()
    once: bool = False
    """Delete it as it runs, as for "next time the door opens"."""
    paused: bool = False


class Rule(Struct, frozen=True):
    id: str
    definition: Definition
    maker: Origin
    """Who last defined it, and in which conversation."""
    may_open: tuple[str, ...] = ()
    """The guarded devices that an owner has let it ask to open."""
    since: float = 0
    """When it was last saved. Its times of day before that do not count."""
    listener: Origin | None = None
    """The conversation that hears its messages, kept through edits. None is the maker's."""
    cooldown: float = 0
    """Set on a watch, which wakes the agent and then rests for so many seconds."""

    @property
    def heard_by(self) -> Origin:
        return self.listener or self.maker

    @property
    def audience(self) -> str | None:
        """Whose reminders its messages are. Alarms, and phrases that anyone may say, are not."""
        definition = self.definition
        said = any(trigger.phrase for trigger in (definition.when, *definition.or_when))
        reminds = any(step.is_reminder for step in definition.then) and not said
        return private_to(self.heard_by.actor) if reminds else None

    @property
    def only_reminds(self) -> bool:
        return all(step.is_reminder for step in self.definition.then)

    def shown_to(self, viewer: Actor) -> "Rule | None":
        """Others do not see a reminder at all. If it does more, they see it without its words."""
        if may_see(viewer, self.audience):
            return self
        return None if self.only_reminds else self.without_reminders()

    def without_reminders(self) -> "Rule":
        if not self.audience:
            return self
        then = tuple(Step(message=HIDDEN) if s.is_reminder else s for s in self.definition.then)
        return structs.replace(self, definition=structs.replace(self.definition, then=then))

    @property
    def rings_as(self) -> Literal["alarm", "reminder"] | None:
        """What people take it for, if all that it does is to speak at a time."""
        when, steps = self.definition.when, self.definition.then
        if not (when.at and all(step.message and not step.channel for step in steps)):
            return None
        return "alarm" if steps[0].message.startswith(ALARM_LEAD) else "reminder"


class Phrase(Struct, frozen=True):
    text: str
    rule: str


class Rules(Protocol):
    def visible_to(self, viewer: Actor) -> list[Rule]:
        """Oldest first, each as `Rule.shown_to` gives it."""

    def still_wants(self, firing: str) -> bool:
        """Whether a command that a rule could not get through should still be sent."""

    def describe(self, rule: Rule) -> str:
        """In plain words, with the names that its devices have now."""

    def phrases(self) -> list[Phrase]:
        """Those of the rules that are not paused."""

    def phrase(self, text: str) -> Phrase | None:
        """The one that is the whole of `text`, ignoring case, spaces and punctuation."""


RULES = Service[Rules]("rules")
