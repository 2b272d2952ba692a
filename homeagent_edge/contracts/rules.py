"""The `rules` service. It only reads: every change goes through a tool.

Each tool returns a sentence that reads the result back. `rule` is a rule's id or name. A
`device` may be given by name, and is stored by id.

    rule_save    {when, then, name?, or_when?, only_if?, ...}        a `Definition`
    rule_change  {rule, paused?, name?, when?, or_when?, only_if?, then?, ...}
    rule_delete  {rule}
    rule_list    {rule?, device?}    all, those about a device, or one with its recent runs
    rule_run     {rule}              a trial: its actions now, whatever its conditions
    rule_run     {phrase}            every rule with that phrase, as the speaker

A learned phrase is a rule: `rule_save {when: {phrase: "goodnight"}, then: [...]}`.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from datetime import date
from typing import Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct, field, structs

from .alerts import Urgency
from .events import Undo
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
Season = Literal["spring", "summer", "autumn", "winter"]
Minutes = Annotated[int, Meta(ge=-720, le=720)]


class ValueOf(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a device reports at the moment when it is needed."""

    device: Text
    property: Text
    plus: int | float = 0


class Comparison(ValueOf, frozen=True):
    test: Literal["equals", "above", "below"] = "equals"


class Reading(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A test of one property: `equals`, `above` and/or `below`, or `compare`."""

    device: Text = ""
    """Its name or id. It is stored by id, so renaming is safe."""
    property: Text = ""
    """One of the device's properties, such as `on` or `temperature`."""
    equals: bool | int | float | Text | None = None
    """The value that it must have."""
    above: int | float | None = None
    """The value must be more than this."""
    below: int | float | None = None
    """The value must be less than this."""
    compare: Comparison | None = None
    """Tests against another device's reading in place of a fixed value."""
    any_device: bool = False
    """In place of `device`: each that reports the property, also one that is added later."""
    area: Text = ""
    """Narrows `any_device` and `alarm`."""
    device_class: Text = ""
    """Narrows `any_device`. A kind will do as well."""


class Trigger(Reading, frozen=True):
    """One of the triggers in docs/reference/generated/rule-parts.md."""

    hysteresis: Annotated[float, Meta(ge=0)] | None = None
    """How far back a value must go before it can cross again. The defaults are 0.5 °C, 2% of
    humidity, 5% of battery, 50 ppm of CO₂, a tenth of a threshold of light and a twentieth of one
    of power; for anything else, none.
    """
    for_seconds: Seconds = 0
    """The test must hold this long."""
    delay_seconds: Seconds = 0
    """Run this long afterwards, whatever the device does meanwhile. A repeat starts it again."""
    press: Text = ""
    """`single`, `double`, `triple`, `quadruple`, `quintuple`, `hold`, `release` (of a hold),
    `turn`, or `any` but a release. Any other word is a raw action, such as `shake`.
    """
    button: Text = ""
    """Its name, such as `up` or `1`, or `any`. For a turn, `left` or `right`. Without it, the
    remote's unnamed button if that has the gesture, and otherwise any.
    """
    at: Text = ""
    """`19:00`, `sunrise` or `sunset`."""
    offset_minutes: Minutes = 0
    """From sunrise, sunset or an alarm; negative is before."""
    days: tuple[Day, ...] = ()
    """With `at`. Without it, every day."""
    phrase: Text = ""
    """The words to say."""
    until: Text = ""
    """With `at`: devices are changed back then. On a day when that comes first, nothing runs."""
    date: Text = ""
    """`12-24` for every year, or `2027-12-24`."""
    day_of_month: Annotated[int, Meta(ge=-1, le=31)] = 0
    """-1 is the last day, which also stands in for one that a month lacks."""
    season: Season | None = None
    """Its first day."""
    every_seconds: Seconds = 0
    """The interval, at least 1."""
    startup: bool = False
    """True for a rule that runs as the hub starts."""
    alarm: bool = False
    """True for a rule that goes with an alarm clock."""
    webhook: bool = False
    """True gives the rule a secret address, its `webhook_path`."""
    topic: Text = ""
    """An MQTT topic."""
    event: Text = ""
    """Written `plugin.NAME.TOPIC`."""
    plugin: Text = ""
    """A trigger that a plugin has added, as in `tea.brewed`."""
    options: dict[str, Any] = {}
    """The values of the plugin's own fields."""


class Condition(Reading, frozen=True):
    """All that is given must hold."""

    after: Text = ""
    """`22:00`, `sunrise` or `sunset`. A window may span midnight: after sunset, before sunrise."""
    before: Text = ""
    """The end of the window, written like `after`."""
    days: tuple[Day, ...] = ()
    """Beside a window that spans midnight, the days on which it begins."""
    for_seconds: Seconds = 0
    """The reading has been so for at least this long, counted from the rule's saving or the hub's
    start at the earliest.
    """
    dark: bool | None = None
    """True from sunset to sunrise, and false by day."""
    margin_minutes: Minutes = 0
    """It counts as dark from this long before sunset until this long after sunrise."""
    season: Season | None = None
    """The season that it must be."""
    from_date: Text = ""
    """`12-01`. With `to_date`, both days included."""
    to_date: Text = ""
    """The last day, written like `from_date`."""
    trigger: Annotated[int, Meta(ge=0, le=101)] = 0
    """The rule was set off by this trigger. `when` is 1, and `or_when` goes on from 2."""
    any_of: Annotated[tuple["Condition", ...], Meta(max_length=100)] = ()
    """At least one must hold."""
    all_of: Annotated[tuple["Condition", ...], Meta(max_length=100)] = ()
    """Each must hold."""
    not_: "Condition | None" = field(default=None, name="not")
    """It must not hold."""
    plugin: Text = ""
    """A condition that a plugin has added, as in `tea.is_hot`."""
    options: dict[str, Any] = {}
    """The values of the plugin's own fields."""


Conditions = Annotated[tuple[Condition, ...], Meta(max_length=100)]


class Step(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One of the actions in docs/reference/generated/rule-parts.md."""

    device: Text = ""
    """Its name or id."""
    set: dict[str, Any] = {}
    """The new value of each property."""
    toggle: bool = False
    """Flips `on`, `open` or `locked`."""
    for_seconds: Seconds = 0
    """With `set`: change it back after this long. Another run starts the time again."""
    scene: Text = ""
    """A scene's name."""
    message: Text = ""
    """`{device}`, `{area}` and `{value}` stand for what set the rule off, and `{temperature of
    Kitchen Sensor}` for any reading.
    """
    channel: Text = ""
    """An output channel for `message`. By default, the conversation that made the rule."""
    prompt: Annotated[str, Meta(max_length=1000)] = ""
    """It takes a message's placeholders, but no value that is text."""
    adjust: dict[str, int | float] = {}
    """By how much to raise each level, or to lower it if negative."""
    set_from: dict[str, ValueOf] = {}
    """For each property, another device's reading to set it to."""
    to: Text = ""
    """Who is alerted: `me`, `everyone`, a person, or `{device}` for whoever came or went."""
    urgency: Urgency = "normal"
    """Of the alert. By default, `normal`."""
    wait_seconds: Seconds = 0
    """How long to wait."""
    wait_until: Conditions = ()
    """The conditions to wait for."""
    timeout_seconds: Seconds = 0
    """By default, a day. Then the run ends, unless `continue_on_timeout` is set."""
    continue_on_timeout: bool = False
    """Go on with the next step when the wait runs out."""
    if_: Conditions = field(default=(), name="if")
    """The conditions that choose between `then` and `else`."""
    repeat: Annotated[int, Meta(ge=0, le=100)] = 0
    """How many times to run `then`."""
    then: Annotated[tuple["Step", ...], Meta(max_length=200)] = ()
    """The steps to repeat, or to run when `if` holds."""
    else_: Annotated[tuple["Step", ...], Meta(max_length=200)] = field(default=(), name="else")
    """The steps to run when `if` does not hold."""
    stop: bool = False
    """End this run, and those of the rule that are waiting."""
    plugin: Text = ""
    """An action that a plugin has added, as in `tea.brew`."""
    options: dict[str, Any] = {}
    """The values of the plugin's own fields."""

    def shuts(self, home: Home) -> bool:
        lasts = not (self.for_seconds or self.adjust or self.set_from)
        return home.shuts(self.device, self.set) and lasts

    @property
    def is_reminder(self) -> bool:
        others = self.channel or self.to not in ("", "me") or self.urgency == "emergency"
        return bool(self.message) and not (others or self.message.startswith(ALARM_LEAD))

    @property
    def waits(self) -> bool:
        return bool(self.wait_seconds or self.wait_until)

    @property
    def acts(self) -> bool:
        """As opposed to deciding when, and whether, other steps do."""
        return not (self.waits or self.if_ or self.repeat or self.stop)


def all_steps(steps: Iterable[Step]) -> Iterator[Step]:
    """Also those inside others."""
    for step in steps:
        yield step
        if step.then or step.else_:
            yield from all_steps((*step.then, *step.else_))


def all_conditions(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Also those inside others."""
    for one in conditions:
        yield one
        if one.any_of or one.all_of or one.not_:
            yield from all_conditions((*one.any_of, *one.all_of, *filter(None, [one.not_])))


def map_steps(steps: Iterable[Step], change: Callable[[Step], Step]) -> tuple[Step, ...]:
    """In the order of `all_steps`."""
    return tuple(
        structs.replace(it, then=map_steps(it.then, change), else_=map_steps(it.else_, change))
        if it.then or it.else_
        else it
        for it in map(change, steps)
    )


def without_reminders(steps: Iterable[Step]) -> tuple[Step, ...]:
    return map_steps(steps, lambda step: Step(message=HIDDEN) if step.is_reminder else step)


class Definition(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    when: Trigger
    """What sets the rule off."""
    then: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=200)]
    """The actions, in order."""
    name: Annotated[str, Meta(max_length=100)] = ""
    """Without one, a rule goes by its own wording."""
    or_when: Annotated[tuple[Trigger, ...], Meta(max_length=100)] = ()
    """Further triggers, as for "when the door or the window opens"."""
    only_if: Conditions = ()
    """Conditions, all of which must hold."""
    once: bool = False
    """Delete it as it runs, as for "next time the door opens"."""
    paused: bool = False
    """The rule is kept, but its triggers are ignored."""
    put_back: bool = False
    """A "while" rule: once none of its triggers holds, its devices go back to how they were."""
    put_back_after_seconds: Seconds = 0
    """With `put_back`: how long to wait before the devices go back."""
    skip_while_waiting: bool = False
    """Do not run while an earlier run waits. Otherwise the wait starts again."""
    skip_dates: Annotated[tuple[date, ...], Meta(max_length=100)] = ()
    """The days on which its times of day are left out."""

    @property
    def triggers(self) -> tuple[Trigger, ...]:
        return self.when, *self.or_when

    @property
    def steps(self) -> Iterator[Step]:
        return all_steps(self.then)

    @property
    def conditions(self) -> Iterator[Condition]:
        inner = (one for step in self.steps for one in (*step.if_, *step.wait_until))
        return all_conditions((*self.only_if, *inner))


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
    secret: str = ""
    """The end of its webhook's address."""

    @property
    def heard_by(self) -> Origin:
        return self.listener or self.maker

    @property
    def audience(self) -> str | None:
        """Whose reminders its messages are. Alarms, and phrases that anyone may say, are not."""
        said = any(trigger.phrase for trigger in self.definition.triggers)
        reminds = any(step.is_reminder for step in self.definition.steps) and not said
        return private_to(self.heard_by.actor) if reminds else None

    @property
    def only_reminds(self) -> bool:
        return all(step.is_reminder for step in self.definition.steps if step.acts)

    def shown_to(self, viewer: Actor) -> "Rule | None":
        """Others do not see a reminder at all. If it does more, they see it without its words."""
        if may_see(viewer, self.audience):
            return self
        return None if self.only_reminds else self.without_reminders()

    def without_reminders(self) -> "Rule":
        if not self.audience:
            return self
        then = without_reminders(self.definition.then)
        return structs.replace(self, definition=structs.replace(self.definition, then=then))

    @property
    def rings_as(self) -> Literal["alarm", "reminder"] | None:
        """What people take it for, if all that it does is to speak at a time."""
        when, steps = self.definition.when, self.definition.then
        plain = all(s.message and not (s.channel or s.to) and s.urgency == "normal" for s in steps)
        if not (when.at and plain):
            return None
        return "alarm" if steps[0].message.startswith(ALARM_LEAD) else "reminder"


class Phrase(Struct, frozen=True):
    text: str
    rule: str


FieldType = Literal[
    "text", "number", "boolean", "choice", "duration", "time", "days", "device", "area",
    "property", "value", "condition", "conditions", "steps", "trigger", "person",
]  # fmt: skip
Section = Literal["trigger", "condition", "action"]


class FormField(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One key of a trigger, condition or action, as a form asks for it."""

    key: Text
    label: Text = ""
    type: FieldType = "text"
    required: bool = False
    choices: Annotated[tuple[Text, ...], Meta(max_length=100)] = ()
    hint: Text = ""
    minimum: float | None = None
    maximum: float | None = None


class PluginPart(Struct, frozen=True, forbid_unknown_fields=True):
    """A trigger, condition or action that a plugin adds. A rule gives its fields as `options`."""

    title: Annotated[str, Meta(min_length=1, max_length=100)]
    say: Annotated[str, Meta(min_length=1, max_length=200)]
    """How a rule reads it back. `{KEY}` stands for that option."""
    fields: Annotated[tuple[FormField, ...], Meta(max_length=20)] = ()


PartHandler = Callable[[dict[str, Any], Origin | None], Awaitable[Any]]
"""Gets the options and, for an action, the cause."""


class Rules(Protocol):
    def add_part(
        self, section: Section, name: str, part: PluginPart, handler: PartHandler | None
    ) -> Undo:
        """`name` is `PLUGIN.NAME`. A trigger has no handler."""

    def plugin_parts(self, section: Section) -> dict[str, PluginPart]:
        """Those that have been added, by name."""

    def fire_plugin_trigger(self, name: str, data: dict[str, Any], cause: Origin | None) -> None:
        """Run the rules on a plugin's trigger whose options agree with `data`."""

    def visible_to(self, viewer: Actor) -> list[Rule]:
        """Oldest first, each as `Rule.shown_to` gives it."""

    def still_wants(self, firing: str) -> bool:
        """Whether a command that a rule could not get through should still be sent."""

    def describe(self, rule: Rule) -> str:
        """In plain words, with the names that its devices have now."""

    def describe_when(self, rule: Rule) -> str:
        """Its first trigger alone, as in "every weekday at 07:00"."""

    def next_run(self, rule: Rule) -> float | None:
        """Unix seconds, for one that goes by the time of day and is not paused."""

    def phrases(self) -> list[Phrase]:
        """Those of the rules that are not paused."""

    def phrase(self, text: str) -> Phrase | None:
        """The one that is the whole of `text`, ignoring case, spaces and punctuation."""


RULES = Service[Rules]("rules")
