"""The registry of triggers, conditions and actions, and what each of them declares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from msgspec import Struct, structs

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.rules import Condition, FormField, Rule, Step, Trigger
from homeagent_edge.sdk import Action, InvalidError, Origin, Sdk, Undo
from homeagent_edge.text.words import listed

from .firing import Firing

if TYPE_CHECKING:
    from .engine import Engine
    from .validation import Validator

P = TypeVar("P", Trigger, Condition, Step)


def only(part: Struct, what: str, keys: Iterable[str]) -> None:
    """Refuse a key that is given and is not among these."""
    blank, allowed = structs.astuple(type(part)()), set(keys)
    given = zip(part.__struct_encode_fields__, structs.astuple(part), blank, strict=True)
    if extra := [key for key, value, usual in given if value != usual and key not in allowed]:
        raise InvalidError(f"{what} takes no {listed(extra, 'or')}")


class PartType(ABC, Generic[P]):
    key: str
    """The JSON key that tells it from the others."""
    title: str
    """Its line in the form's menu."""
    start: Any = ""
    """What `key` is in a new one."""
    fields: tuple[FormField, ...] = ()
    other_keys: tuple[str, ...] = ()
    """Those that the page asks for with a control of its own, or not at all."""

    def __init__(self, engine: "Engine") -> None:
        self.engine: Engine = engine
        self.sdk: Sdk = engine.sdk
        self.home: Home = engine.home

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.key, *(f.key for f in self.fields), *self.other_keys)))

    def claims(self, part: P) -> bool:
        return bool(getattr(part, self.key))

    def check(self, part: P, validator: "Validator") -> P:
        """As it is to be stored. Raises if it could never work."""
        return part

    @abstractmethod
    def say(self, part: P) -> str: ...

    def problem(self, part: P) -> str:
        """What keeps it from working now."""
        return ""

    def forms(self) -> list[dict[str, Any]]:
        start = {self.key: self.start}
        form = {"name": self.key, "title": self.title, "keys": self.keys, "fields": self.fields}
        return [form | {"start": start}]


class Source(Protocol):
    """Watches for some types of trigger. It is given every rule, and picks its own."""

    async def open(self) -> None: ...

    def add(self, rule: Rule, *, fresh: bool) -> None:
        """`fresh` is false for a stored rule at the hub's start."""

    def remove(self, rule: Rule, *, goes_on: bool) -> None:
        """With `goes_on`, a changed version is about to be added."""

    def rename(self, rule: Rule) -> None:
        """For an edit that leaves its triggers alone."""


class TriggerType(PartType[Trigger]):
    source: Source
    """What watches for it."""
    from_outside = False
    """Whoever sets it off is not known to the hub."""

    def lead(self, trigger: Trigger, once: bool) -> str:
        """`say`, with its "when"."""
        when = "the next time" if once else "when"
        return f"{when} {self.say(trigger)}"


class AttachedTrigger(TriggerType):
    """A type that attaches each trigger by itself."""

    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self.source = self
        self._attached: dict[str, list[Undo]] = {}

    @abstractmethod
    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo: ...

    async def open(self) -> None:
        pass

    def add(self, rule: Rule, *, fresh: bool) -> None:
        for number, trigger in enumerate(rule.definition.triggers):
            if self.claims(trigger):
                detach = self.attach(rule, number, trigger, fresh=fresh)
                self._attached.setdefault(rule.id, []).append(detach)

    def remove(self, rule: Rule, *, goes_on: bool) -> None:
        for detach in self._attached.pop(rule.id, ()):
            detach()

    def rename(self, rule: Rule) -> None:
        pass


class Case(Struct, frozen=True):
    """What conditions are judged against."""

    moment: float | None = None
    """For times and dates. None is now."""
    trigger: int | None = None
    only_time: bool = False
    """All else counts as unknown, as it is for a moment in the past."""


class ConditionType(PartType[Condition]):
    depends_on: str = ""
    """`device`, `time` or `plugin`."""

    @abstractmethod
    def holds(self, condition: Condition, case: Case) -> bool | None:
        """None is unknown."""


@dataclass(slots=True)
class Context:
    """One stretch of a run, up to its end or its next wait."""

    rule: Rule
    cause: Origin
    firing: Firing | None
    """None if someone has asked for it, and hears what it has to say in the reply."""
    trigger: int = 0
    trial: bool = False


class Said(str):
    """What a step has to say, as opposed to what went wrong with it."""


class ActionType(PartType[Step]):
    def expanded(self, step: Step) -> list[Step]:
        return [step]

    def needs_earlier(self, step: Step) -> bool:
        """Whether it must wait for the steps before it to finish."""
        return True

    async def run(self, step: Step, context: Context) -> Action | str:
        """Plain text is a problem. The runner itself follows the steps that order others."""
        raise NotImplementedError


class Registry:
    def __init__(
        self,
        triggers: list[TriggerType],
        conditions: list[ConditionType],
        actions: list[ActionType],
    ) -> None:
        self.triggers, self.conditions, self.actions = triggers, conditions, actions
        self.sources = list(dict.fromkeys(kind.source for kind in triggers))

    def trigger(self, trigger: Trigger) -> TriggerType:
        for kind in self.triggers:
            if kind.claims(trigger):
                return kind
        others = listed(
            [kind.key for kind in self.triggers if isinstance(kind, AttachedTrigger)], "or", 20
        )
        raise InvalidError(f"`when` needs a device, a time (`at`) or a phrase, or else {others}")

    def conditions_in(self, condition: Condition) -> list[ConditionType]:
        return [kind for kind in self.conditions if kind.claims(condition)]

    def action(self, step: Step) -> ActionType:
        for kind in self.actions:
            if kind.claims(step):
                return kind
        raise InvalidError(
            "each step needs a device, a scene, a message or a prompt, or else wait_seconds,"
            " wait_until, if, repeat, stop or plugin"
        )

    def forms(self) -> dict[str, list[dict[str, Any]]]:
        return {
            "triggers": [form for kind in self.triggers for form in kind.forms()],
            "conditions": [form for kind in self.conditions for form in kind.forms()],
            "actions": [form for kind in self.actions for form in kind.forms()],
        }
