"""One command clause: what is to change, and on what."""

from msgspec import Struct
from msgspec.structs import replace

from ..names import head
from ..numbers import Quantity
from ..phrases import NOUNS, Phrase, Phrases, after_articles, at
from ..vocabulary import vocabulary
from .changes import Change
from .effects import Effects, UnplacedError
from .settings import any_color, paler
from .targets import Target, is_target, parse_targets

_COMPARATIVES = ("brighter", "dimmer", "warmer", "cooler")
_VALUES = ("number", "level", "look", "mode")
_JOBS = {"warmer": "heat", "cooler": "cool"}
_SHARES = ("half", "a third", "a quarter")
_WANTED = {
    "open=true": "open",
    "open=false": "close",
    "locked=true": "lock",
    "locked=false": "unlock",
}


class Command(Struct, frozen=True):
    change: Change
    targets: tuple[Target, ...] = ()
    verb: bool = False
    """It has a verb or "I want", so it is an order even with no target."""
    also: bool = False
    """It has "too", "again" or the like."""


def parse_clause(phrases: Phrases) -> Command | None:
    """None unless every phrase has a part in it. The change may be incomplete."""
    try:
        return _Clause(phrases).parse()
    except UnplacedError:
        return None


def starts_with_verb(phrases: Phrases) -> bool:
    first = at(phrases, 0)
    if first.text == "light":
        up = at(phrases, 1).text == "up"
        following = at(phrases, 1 + up)
        return following.has("article", "a", "every") or (
            up and following.has("place", "everywhere")
        )
    is_name = first.has("name") and not is_target(after_articles(phrases, 1))
    return first.has("ask", "want") or (first.has("verb") and not is_name)


class _Clause:
    """Takes out the phrases that describe the change; the rest must be the target."""

    def __init__(self, phrases: Phrases) -> None:
        start = 0
        while at(phrases, start).has("ask", "want"):
            start += 1
        self.asked = start > 0
        self.wanted = any(phrase.has("want") for phrase in phrases[:start])
        self.phrases = phrases[start:]
        self.effects = Effects()
        self.rest: list[Phrase] = []
        self.verb = self.also = False
        self.kept = ""
        """The "on" of "but leave the fan on"."""
        body = self.phrases[1:] if starts_with_verb(self.phrases) else self.phrases
        self.names_aspect = any(phrase.has("aspect") for phrase in body)
        self.compares = any(p.roles.get("effect") in _COMPARATIVES or p.has("of") for p in body)

    def parse(self) -> Command:
        index = 0
        while index < len(self.phrases):
            index += self._take(index)
        targets = parse_targets(self.rest)
        if targets is None or self.kept in self.effects.named:
            raise UnplacedError
        lights = any(target.thing == "light" and target.things for target in targets)
        change = self.effects.change(of_lights=lights)
        if self.wanted and lights and change == Change() and self._at(0).text in ("some", "light"):
            change = Change(on=True)
        if self._is_idiom(change, targets):
            raise UnplacedError
        of_the_room = (change.aspect and change.step) or change.unit in ("degrees", "fahrenheit")
        if of_the_room and any(phrase.text == "it" for phrase in self.rest):
            targets = tuple(map(self._ambient, targets))
        return Command(change, targets, self.verb or self.wanted, self.also)

    def _ambient(self, target: Target) -> Target:
        """The "it" of "make it warmer" and of "dim it in here" need not be a device."""
        ambient = self.compares or target.says_where
        return replace(target, flags=target.flags | {"ambient"}) if ambient else target

    def _is_idiom(self, change: Change, targets: tuple[Target, ...]) -> bool:
        """Every word has a place, yet it is no order: "get out", "I want salmon"."""
        first = self._at(0)
        if first.text == "they":
            return True
        bulbs = any(phrase.words[-1].endswith(("bulb", "bulbs")) for phrase in self.rest)
        if bulbs and (self.wanted or first.text in ("get", "add")) and "more" in self.effects.named:
            return True  # they are to be bought
        if any(target.says_what for target in targets):
            return False
        if self.names_aspect:
            return change.on is not None and not change.adjusts
        if change.look:
            position = next(i for i, phrase in enumerate(self.phrases) if phrase.has("look"))
            led = any(p in self.rest or p.has("to") for p in self.phrases[:position])
            return not led and (self.verb or self.wanted or bool(targets))
        placed = any(target.says_where or target.has("every") for target in targets)
        loose = first.has("loose") or (first.has("thing") and len(self.phrases) == 1)
        return loose and not (placed or change.amount or change.size or self.compares)

    def _at(self, index: int) -> Phrase:
        return at(self.phrases, index)

    def _take(self, index: int) -> int:
        """Place the phrase at `index`, and say how many phrases that used."""
        phrase = self.phrases[index]
        if phrase.has("barrier"):
            raise UnplacedError
        if self._is_adjective(index):
            self.rest.append(phrase.only("word"))
            return 1
        if not self._is_name(index):
            for part in (self._verb, self._effect, self._value, self._modifier, self._link):
                if used := part(index):
                    return used
        self.rest.append(phrase)
        return 1

    def _is_name(self, index: int) -> bool:
        """Whether a phrase that could also describe the change is a whole name here."""
        phrase = self.phrases[index]
        if not phrase.has("name", "place"):
            return False
        adjusted = phrase.has("aspect") and any(p.has(*_VALUES, "effect") for p in self.phrases)
        return (len(phrase.words) > 1 or self._at(index - 1).has("article")) and not adjusted

    def _is_adjective(self, index: int) -> bool:
        """The "blue" and the "2" of "blue lamp 2", where a name has them."""
        phrase, following = self.phrases[index], self._at(index + 1)
        if phrase.has("number"):
            labels = self._at(index - 1).has("thing", "word") and not following.has("unit")
            return phrase.has("word") and labels
        return phrase.has("word") and phrase.has("look", "level") and following.has("thing")

    def _verb(self, index: int) -> int:
        phrase = self.phrases[index]
        first = all(p.has("also", "again", "size") for p in self.phrases[:index])
        if first and phrase.has("verb") and starts_with_verb(self.phrases[index:]):
            if self.wanted and phrase.has("thing"):
                return 0
            # "Turning on the light" tells a story, unless "would you mind" came first.
            if phrase.words[0].endswith("ing") and phrase.text != "bring" and not self.asked:
                raise UnplacedError
            self.effects.named.add(phrase.roles["verb"])
            self.effects.job = _JOBS.get(phrase.roles["verb"], "")
            self.effects.fill("said", phrase.roles.get("said", ""))
        elif not self._is_late_verb(index):
            return 0
        self.verb = True
        return 1

    def _is_late_verb(self, index: int) -> bool:
        """As in "lights, turn off". "The lights turn off" is no order."""
        text = self.phrases[index].text
        verb = text == "turn" or (text == "switch" and self._at(index - 1).has("break"))
        statement = self._at(0).has("article", "pronoun")
        return verb and self._at(index + 1).has("effect") and not statement

    def _effect(self, index: int) -> int:
        phrase, following = self.phrases[index], self._at(index + 1)
        ordered = self.verb or self.wanted
        if phrase.has("vivid") and following.has("look"):
            return 0
        effect = phrase.roles.get("effect")
        effect = effect or (_WANTED.get(phrase.roles.get("state", "")) if ordered else None)
        if (
            effect is None
            and ordered
            and phrase.has("working")
            and self.rest
            and not following.words
        ):
            effect = "on"
        if effect is None:
            return 0
        graded = self._at(index - 1).roles.get("effect") in ("more", "less")
        has_subject = self.rest and phrase.has("verb") and following.has("article", "every")
        if not ordered and (has_subject or (phrase.has("remark") and not graded)):
            raise UnplacedError  # "the kids dim the lights", "so bright"
        if any(p.has("leave") for p in self.rest):
            self.kept = effect
        else:
            self.effects.named.add(effect)
        if phrase.has("of"):
            self.effects.fill("aspect", phrase.roles["of"])
        return 1

    def _value(self, index: int) -> int:
        phrase, before, following = self._at(index), self._at(index - 1), self._at(index + 1)
        stands_in = phrase.has("one") and (before.has(*NOUNS, "pronoun") or before.text == "the")
        if phrase.has("number") and not stands_in:
            unit = following.roles.get("unit", "")
            if not (unit or self._is_amount(index)):
                raise UnplacedError
            self.effects.fill("amount", Quantity(phrase.number, unit))
            return 2 if unit else 1
        share = following.has("article") and after_articles(self.phrases, index + 1).has(*NOUNS)
        if phrase.has("level") and share and not self.names_aspect and phrase.text in _SHARES:
            raise UnplacedError  # "half the lights"
        if phrase.roles.get("level") == "end":
            self.effects.to_the_end = True
        elif phrase.has("level"):
            self.effects.fill("amount", Quantity(float(phrase.roles["level"]), "level"))
        else:
            return self._look(index)
        return 1

    def _is_amount(self, index: int) -> bool:
        """With no unit, "at 7", "in 5" and "by 9" may be times."""
        before = self._at(index - 1 - self._at(index - 1).has("roughly"))
        if before.text == "at" and self._at(index - 2).has("mode"):
            lights = any(head(p.words, vocabulary()) in ("light", "lamp") for p in self.phrases)
            return self.phrases[index].number > (24 if lights else 15)  # "cool at 22"
        if before.text in ("by", "at") or (before.has("name") and len(before.words) > 1):
            return self.phrases[index].number > 24 or (before.text != "at" and self.names_aspect)
        if before.has("pronoun") and self._at(index - 2).text == "make":
            return True
        named = before.has(*NOUNS) and self.names_aspect
        return named or before.has("to", "aspect") or len(self.phrases) == 1

    def _look(self, index: int) -> int:
        phrase, before, following = self._at(index), self._at(index - 1), self._at(index + 1)
        if phrase.has("pale", "vivid") and following.roles.get("look", "").startswith("#"):
            # "Make the light blue" has one light in it, and "make the lamp light blue" none.
            if phrase.has("thing") and not before.has("to", "thing", "name", "pronoun", "aspect"):
                return 0
            look = following.roles["look"]
            self.effects.fill("look", paler(look) if phrase.has("pale") else look)
            return 2
        is_value = before.has("to") or any(p.has("thing", "name") for p in self.rest[-1:])
        if not phrase.has("look", "mode") or (phrase.has("thing") and not is_value):
            return 0
        in_a_name = before.text == "the" and not following.has("thing", "aspect")
        if in_a_name or following.has("room", "place"):
            raise UnplacedError  # "the green room"
        look = phrase.roles.get("look", "")
        self.effects.fill("look", any_color() if look == "any" else look)
        self.effects.fill("mode", phrase.roles.get("mode", ""))
        return 1

    def _modifier(self, index: int) -> int:
        phrase, following = self.phrases[index], self._at(index + 1)
        if phrase.has("roughly") and after_articles(self.phrases, index + 1).has(*_VALUES):
            return 1
        if phrase.text == "some" and index and not following.words:
            self.effects.fill("size", "small")
        elif phrase.has("fade"):
            self.effects.fill("seconds", float(phrase.roles["fade"]))
        elif phrase.has("size"):
            self.effects.fill("size", phrase.roles["size"])
        elif phrase.text == "shade" and self._at(index - 1).has("look"):
            self.effects.fill("aspect", "color")
        elif phrase.has("aspect"):
            if (aspect := phrase.roles["aspect"]) != "any":
                self.effects.fill("aspect", aspect)
        elif phrase.has("also", "again"):
            # "Too bright" is a complaint, and "the back light" a name.
            in_a_name = phrase.text == "back" and following.has("thing")
            if in_a_name or following.has("wish") or self._at(index - 1).text in ("the", "my"):
                return 0
            self.also = True
        elif phrase.has("be"):
            return int(self.wanted or (self.verb and phrase.text not in ("is", "are")))
        else:
            return int(phrase.has("alone") and any(p.has("leave") for p in self.rest))
        return 1

    def _link(self, index: int) -> int:
        """The small words before a value, as in "to the max", "by 10%" and "from red"."""
        phrase, following = self.phrases[index], self._at(index + 1)
        noun = after_articles(self.phrases, index + 1 + following.has("roughly"))
        valued = noun.has(*_VALUES) and not noun.has("place", "name")
        if phrase.has("from") and following.has("look") and self._at(index + 2).has("to"):
            return 2
        if phrase.has("article", "a") and not phrase.has("pronoun"):
            shaded = following.has("pale", "vivid") and self._at(index + 2).has("look")
            describes = shaded or following.has("aspect", "level", "look", "effect")
            return int(describes and not following.has("name"))
        if phrase.has("to") and noun.has(*_VALUES, "effect", "pale", "vivid", "aspect"):
            self.effects.absolute = True
        elif phrase.text == "by" and following.has("number", "size", "level"):
            self.effects.relative = True
        elif phrase.text in ("at", "in", "on") and (valued or noun.text in ("higher", "lower")):
            self.effects.absolute = True
        elif phrase.has("to", "preposition") and not (
            phrase.has("preposition") and is_target(noun)
        ):
            raise UnplacedError
        elif phrase.has("possessive") and not following.has(*NOUNS, "aspect"):
            raise UnplacedError  # "the light's on"
        else:
            return 0
        return 1
