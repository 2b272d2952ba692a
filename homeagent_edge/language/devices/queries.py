"""Questions about the present, as typed values."""

from msgspec import Struct

from ..numbers import Quantity
from ..phrases import NOUNS, Phrase, Phrases, at, strip_courtesy
from ..vocabulary import Roles
from .targets import Target, parse_targets


class Condition(Struct, frozen=True):
    """What a device may be said to be, such as "open" or "not locked"."""

    properties: tuple[str, ...]
    value: bool
    word: str


class Question(Struct, frozen=True):
    form: str
    """`whether`, `which`, `count` or `value`."""
    targets: tuple[Target, ...]
    condition: Condition | None = None
    reading: tuple[str, ...] = ()
    """The properties that may hold what is asked for, best first."""
    extreme: str = ""
    """`most` or `least`."""
    compare: str = ""
    """`above` or `below`, the `limit`."""
    limit: Quantity | None = None
    quantifier: str = ""
    """`any` or `all`."""
    rooms: bool = False
    """The answer should name rooms rather than devices."""
    inclusive: bool = False
    """The limit itself counts, as in "at least 25"."""

    def strict_limit(self, limit: float) -> float:
        """What a value must be above or below. Limits are kept to two decimals."""
        return limit + self.inclusive * (-0.01 if self.compare == "above" else 0.01)


def condition_of(word: str, roles: Roles, *, negated: bool = False) -> Condition:
    properties, _, value = roles["state"].partition("=")
    said = f"not {word}" if negated else word
    return Condition(tuple(properties.split()), (value == "true") != negated, said)


def parse_question(phrases: Phrases, *, marked: bool = False) -> Question | None:
    """None unless every phrase has a part in it. `marked` is for a question mark."""
    phrases = [p for p in strip_courtesy(phrases) if not p.has("ask", "break") or p.text == ","]
    reader = _Reader(phrases)
    return reader.question(marked) if all(map(reader.take, range(len(phrases)))) else None


class _Reader:
    def __init__(self, phrases: Phrases) -> None:
        self.phrases = phrases
        self.slots: dict[str, str] = {}
        self.rest: list[Phrase] = []
        self.state: Phrase | None = None
        self.limit: Quantity | None = None
        self.inclusive = False
        self.opening = True

    def _fill(self, slot: str, value: str) -> bool:
        return self.slots.setdefault(slot, value) == value

    def take(self, index: int) -> bool:
        phrase = self.phrases[index]
        if {phrase.words[0], phrase.words[-1]} & {"any", "anything", "something"} or phrase.has(
            "anyone"
        ):
            self._fill("quantifier", "any")
        if self.opening and (
            phrase.has("question")
            or (phrase.has("want") and any(p.has("reading", "status") for p in self.phrases))
        ):
            # In "tell me which", the later word decides; in "what is", the earlier.
            if self.slots.get("form", "value") == "value" and not (
                index and phrase.text in ("is", "are")
            ):
                self.slots["form"] = phrase.roles.get("question", "value")
            return True
        if self.opening and phrase.words[0] == "how":
            self.slots["form"] = "value"
        self.opening = False
        if phrase.has("not"):
            return "not" not in self.slots and self._fill("not", "not")
        second = phrase.has("question") and at(self.phrases, index - 1).has("and")
        if phrase.has("barrier") or second or (phrase.has("mode") and self.state and self.rest):
            return False
        if self._is_noun(index):
            self.rest.append(phrase)
            return True
        placed = self._predicate(index)
        if placed is None and not self._is_idle(index):
            self.rest.append(phrase)
        return placed is not False

    def _is_noun(self, index: int) -> bool:
        phrase, following = self.phrases[index], at(self.phrases, index + 1)
        if phrase.has("name") and not phrase.has("thing"):
            named_twice = any(
                p.has("name") and len(p.words) > 1 for p in self.phrases if p is not phrase
            )
            return len(phrase.words) > 1 or not (
                phrase.has("reading", "state") or (named_twice and phrase.has("idle"))
            )
        if phrase.has("everywhere") and phrase.has("state"):
            return at(self.phrases, index - 1).has("article")
        return (
            phrase.has("word")
            and phrase.has("idle")
            and following.has("thing")
            and phrase.text == "left"
        )

    def _predicate(self, index: int) -> bool | None:
        """None if the phrase is no part of what is asked; otherwise whether it fits."""
        phrase, following = self.phrases[index], at(self.phrases, index + 1)
        if phrase.has("state") and not (phrase.has("idle") and following.has("state")):
            fits = self.state is None or self.state.roles["state"] == phrase.roles["state"]
            self.state = phrase
            return fits
        if phrase.has("extreme"):
            direction, _, reading = phrase.roles["extreme"].partition(" ")
            return self._fill("extreme", direction) and (
                not reading or self._fill("reading", reading)
            )
        if (limit := self._limit(index)) is not None:
            return limit
        if phrase.has("anyone"):
            return self._fill("reading", "occupancy presence motion")
        if phrase.has("reading") and not phrase.has("thing"):
            if phrase.has("idle") and (
                following.has("idle", "status", *NOUNS)
                or any(p.has("reading") and p is not phrase for p in self.phrases)
            ):
                return True
            if phrase.text.startswith("set ") and self.slots.get("reading") == "temperature":
                del self.slots["reading"]
            return self._fill("reading", phrase.roles["reading"])
        if phrase.has("status"):
            return self._fill("status", "yes")
        return None

    def _limit(self, index: int) -> bool | None:
        """As in "above 25", "at least 25" and "25 degrees or more"."""
        phrase, following = self.phrases[index], at(self.phrases, index + 1)
        side = phrase.roles.get("compare") or phrase.roles.get("at_least")
        if side and following.has("number"):
            unit = at(self.phrases, index + 2).roles.get("unit", "")
            self.limit, self.inclusive = Quantity(following.number, unit), phrase.has("at_least")
            return self._fill("compare", side)
        if phrase.has("number") and not self.limit:
            unit = following.roles.get("unit", "")
            if side := at(self.phrases, index + 1 + bool(unit)).roles.get("or_more"):
                self.limit, self.inclusive = Quantity(phrase.number, unit), True
                return self._fill("compare", side)
        if phrase.has("or_more"):
            return self.inclusive and not following.has("number")
        return True if phrase.has("number", "unit") and self.limit else None

    def _is_idle(self, index: int) -> bool:
        phrase, following = self.phrases[index], at(self.phrases, index + 1)
        if phrase.text in ("room", "rooms", "area", "areas") and not at(
            self.phrases, index - 1
        ).has("article", *NOUNS):
            return self._fill("rooms", "yes")
        if phrase.has("every", "both") and phrase.text != "any":
            self._fill("quantifier", "all")
        if phrase.has("a") and following.has("thing"):
            self._fill("quantifier", "any")
        if phrase.has("article") and not phrase.has("pronoun"):
            return True
        if phrase.text == "at" and not following.words:
            return True
        if phrase.text == "it":
            return "reading" in self.slots or following.has("state") is False
        if (
            phrase.has("preposition")
            and following.has("article")
            and at(self.phrases, index + 2).has("reading")
        ):
            return True
        return phrase.has("idle", "every", "both", "a", "possessive", "to") and not phrase.has(
            "thing"
        )

    def question(self, marked: bool) -> Question | None:
        slots = self.slots
        targets = parse_targets(self.rest)
        state = self.state
        condition = condition_of(state.text, state.roles, negated="not" in slots) if state else None
        reading = tuple(slots.get("reading", "").split())
        # "Bedroom temperature" needs no question mark, but "bedroom lamp on" does.
        form = slots.get("form") or ("whether" if condition and marked else "")
        if not form and not condition and (reading or "status" in slots) and (marked or targets):
            is_verb = self.phrases[0].has("reading") and at(self.phrases, 1).has("article")
            form = "" if is_verb else "value"  # "water the garden"
        if "status" in slots and form == "whether":
            form = "value"
        # "What is a thermostat" and "what's up" are not about this home.
        defines = not (condition or reading) and any(p.has("a") for p in self.phrases)
        if defines or (self.state and self.state.text in ("up", "out") and not targets):
            return None
        if targets is None or not form or ("not" in slots and not condition):
            return None
        if any(target.has("everything") for target in targets):
            slots.setdefault("quantifier", "all")
        return Question(
            form,
            targets or (Target(),),
            condition,
            reading,
            slots.get("extreme", ""),
            slots.get("compare", ""),
            self.limit,
            slots.get("quantifier", ""),
            "rooms" in slots or self.phrases[0].text == "where",
            self.inclusive,
        )
