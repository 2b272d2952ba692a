"""What the words of a clause add up to, once each has been placed."""

from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from ..numbers import Quantity
from ..vocabulary import vocabulary
from .changes import Change

# A warmer light has a lower colour temperature.
_WARMTH = {"warmer": "down", "cooler": "up"}

_FADE_SECONDS = 3


class UnplacedError(Exception):
    """A word has no part in the clause, or contradicts another."""


@dataclass
class Effects:
    named: set[str] = field(default_factory=set)
    """Keys of the vocabulary's `changes`."""
    fields: dict[str, object] = field(default_factory=dict)
    """Of a Change."""
    relative: bool = False
    """The amount came with "by"."""
    absolute: bool = False
    """The amount came with "to" or "at"."""
    to_the_end: bool = False
    job: str = ""
    """The verb was "heat" or "cool"."""

    def fill(self, name: str, value: object) -> None:
        if self.fields.setdefault(name, value) != value:
            raise UnplacedError

    def change(self, *, of_lights: bool) -> Change:
        known = vocabulary()
        named = self.named - {"plain"}
        if "fade" in named:
            self.fields.setdefault("seconds", _FADE_SECONDS)
        if blend := known.blends.get(frozenset(named)):
            named = {blend}
        if self.fields.get("aspect") in ("color", "color_temp") and named & _WARMTH.keys():
            named = {_WARMTH.get(effect, effect) for effect in named}
            self.fields["aspect"] = "color_temp"
        self.relative |= "halved" in named
        tinting = self.fields.get("aspect") == "color" and "look" in self.fields
        for effect in named:
            for name, value in known.changes[effect].items():
                if not (tinting and name == "aspect"):
                    self.fill(name, value)
        change = msgspec.convert(msgspec.to_builtins(self.fields), Change)
        if change.further and change.step:
            change = replace(change, step=change.step * change.further, further=0)
        elif change.further and change.open is None and (of_lights or change.aspect):
            change = replace(change, step=change.further, further=0)
        if not _is_coherent(change := self._measured(change)):
            raise UnplacedError
        return change

    def _measured(self, change: Change) -> Change:
        """Settle whether an amount is where to go, or how far."""
        if self.to_the_end and change.step and not change.amount:
            return replace(change, step=0, amount=Quantity(100 if change.step > 0 else 1, "level"))
        if self.relative and change.open is not None:
            change = replace(change, step=1 if change.open else -1, open=None)
        if self.relative and not change.step:
            raise UnplacedError
        if change.amount and not self.relative and (self.absolute or change.unit == "level"):
            # "Up to 8" may be on a scale of ten, and 8% would be down.
            if change.step > 0 and not change.unit and change.amount.value <= 10:
                raise UnplacedError
            return replace(change, step=0, job=self.job)
        return change


def _is_coherent(change: Change) -> bool:
    flags = [flag for flag in (change.on, change.open, change.locked) if flag is not None]
    if len(flags) + bool(change.action) > 1:
        return False
    if change.adjusts and (change.on is False or change.locked is not None or change.action):
        return False
    if change.open is not None and change.step:
        return False
    return not change.size or bool(change.step or change.further or change.open is not None)
