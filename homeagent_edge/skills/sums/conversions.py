"""Converts between measures. The words may come in any order, but each must be accounted for."""

from msgspec import Struct, json
from msgspec.structs import replace

from homeagent_edge.language.asking import ask
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.request import request
from homeagent_edge.language.times.durations import parse_whole
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.language.vocabulary import Words
from homeagent_edge.language.words import BREAKS
from homeagent_edge.text.times import zone_name
from homeagent_edge.text.units import Unit, convert
from homeagent_edge.text.words import sentence

from .grammar import EN
from .measures import US_CUP, Measure, parse_measure, plural
from .wording import figure

_FORMULAS = {
    ("°C", "°F"): "Multiply the degrees Celsius by 1.8 and add 32 to get Fahrenheit.",
    ("°F", "°C"): "Subtract 32 from the degrees Fahrenheit and divide by 1.8 to get Celsius.",
}
_AMERICAN = {"teaspoon", "tablespoon", "ounce", "fluid ounce", "pint", "quart", "gallon"}
_METRIC_ZONES = ("Europe/", "Australia/", "Asia/", "Africa/", "Pacific/Auckland")


class Conversion(Struct, frozen=True):
    sources: tuple[Measure, ...] = ()
    """Several in "5 feet 10 inches"."""
    target: Measure | None = None
    ingredient: str = ""


def convert_units(slots: Slots, turn: Turn) -> Result:
    words = slots.typed["figures"].words
    if not (asked := _read(words)):
        return None
    if not asked.target and asked.ingredient and EN.holds(words, "weigh"):
        asked = replace(asked, target=Measure("ounce" if turn.names.fahrenheit else "gram"))
    if not (asked.sources and asked.target) and turn.topic.about == "conversion":
        if len(words) > 6 or not (asked.sources or asked.target or asked.ingredient):
            return None
        last = json.decode(turn.topic.deed, type=Conversion)
        ingredient = asked.ingredient or last.ingredient
        asked = Conversion(asked.sources or last.sources, asked.target or last.target, ingredient)
        try:
            return _answer(asked, turn)
        except CannotError:
            return None  # it was no follow-up
    return _answer(asked, turn)


def _read(words: Words) -> Conversion | None:
    sources: list[Measure] = []
    bare: list[Measure] = []
    ingredient, index, source_end, wanted = "", 0, 0, -1
    while index < len(words):
        if found := parse_measure(words, index):
            measure, end = found
            if measure.amount is None:
                bare.insert(len(bare) if index != wanted else 0, measure)
                wanted = -2 if index == wanted else wanted
            elif not sources or words[source_end:index] in ((), ("and",), (",",)):
                inches, end = _inches_after(measure, words, end)
                sources += [measure, *inches]
                source_end = end
            elif words[index] in ("a", "an") and "many" not in words and "convert" in words:
                bare.append(replace(measure, amount=None))
            else:
                return None
        elif (end := _ingredient_end(words, index)) > index:
            ingredient = " ".join(dict.fromkeys([*ingredient.split(), *words[index:end]]))
        else:
            end = max(EN.skip(kind, words, index) for kind in ("asking", "converting", "how_many"))
            if (end := max(end, index + (words[index] in BREAKS))) == index:
                return None
            if wanted != -2 and any(EN.is_a(words[end - n : end], "how_many") for n in (1, 2)):
                wanted = end
        index = end
    if not sources and len(bare) == 2:  # "how many feet in mile", or "miles to feet"
        if wanted != -2 and {"in", "to", "into", "and", "per", "vs", "versus"}.isdisjoint(words):
            return None  # "what day is the second"
        inside = "in" in words and "convert" not in words
        sources = [bare.pop(1 if wanted == -2 or inside else 0)]
    if len(bare) == 2 and bare[0].name == "degrees":  # "how many degrees is 20 C in F"
        del bare[0]
    return Conversion(tuple(sources), next(iter(bare), None), ingredient) if len(bare) < 2 else None


def _ingredient_end(words: Words, start: int) -> int:
    """One that is not known will do where its weight is not needed: "3 pounds of beef"."""
    usual = any(EN.find(kind, words, start) for kind in ("asking", "converting", "how_many"))
    unknown = words[start - 1 : start] == ("of",) and words[start].isalpha() and not usual
    return max(EN.skip("ingredient", words, start), start + unknown)


def _inches_after(measure: Measure, words: Words, start: int) -> tuple[list[Measure], int]:
    """As in "5 foot 10"."""
    unnamed = measure.name == "foot" and not parse_measure(words, start)
    inches = parse_whole(words, start, 11) if unnamed else None
    return ([Measure("inch", amount=inches[0])], inches[1]) if inches else ([], start)


def _units(measures: list[Measure], turn: Turn, *, solid: bool) -> list[Unit]:
    names = {one.name for one in measures}
    metric = not turn.names.fahrenheit and zone_name(turn.sdk.clock.zone).startswith(_METRIC_ZONES)
    # A recipe that has cups beside spoons or pints, or has sticks, is an American one.
    american = "stick" in names or ("cup" in names and names & _AMERICAN)
    usual = ("metric", "imperial") if metric and not american else ("US",)
    systems = (*(one.system for one in measures), *usual)
    meant = {}
    if names & {"°C", "°F"}:
        meant["degrees"] = "°F" if "°C" in names else "°C"
    if not solid and any(one.unit(systems).quantity == "volume" for one in measures):
        meant["ounce"] = "fluid ounce"
    return [replace(one, name=meant.get(one.name, one.name)).unit(systems) for one in measures]


def _answer(asked: Conversion, turn: Turn) -> Result:
    if not asked.sources or not asked.target:
        return None
    measures = [*asked.sources, asked.target]
    if not asked.ingredient and any(one.name == "stick" for one in measures):
        asked = replace(asked, ingredient="butter")
    known = EN.meaning("ingredient", tuple(asked.ingredient.split()))
    grams, _, liquid = (known or "").partition(" ")
    *sources, target = _units(measures, turn, solid=bool(grams and not liquid))
    source = sources[0]
    if source == target or any(unit.quantity != source.quantity for unit in sources):
        return None
    amounts = [1 if one.amount is None else one.amount for one in asked.sources]
    if asked.sources[0].amount is None and (source.symbol, target.symbol) in _FORMULAS:
        return _remembered(_FORMULAS[source.symbol, target.symbol], asked, "")
    if {source.quantity, target.quantity} == {"volume", "weight"}:
        if not grams:
            return None if asked.ingredient else _ask_ingredient(asked)
        density = float(grams) / US_CUP
        size = target.size * (density if target.quantity == "volume" else 1 / density)
        total = sum(n * unit.size for n, unit in zip(amounts, sources, strict=True)) / size
        value = float(f"{total:.3g}")
    elif source.quantity == target.quantity:
        value = sum(convert(n, unit, target) for n, unit in zip(amounts, sources, strict=True))
    elif {source.quantity, target.quantity} & {"", "time"}:
        return None  # such words have many other uses
    else:
        kinds = f"{source.quantity} and the other {target.quantity}"
        raise CannotError(f"Those cannot be converted: one measures {kinds}.")
    given = " ".join(map(_amount, amounts, sources)).replace("about ", "")
    result = _amount(value, target)
    # Cooks fill a cup in different ways, and months differ in length.
    names = {source.symbol, target.symbol}
    if source.quantity != target.quantity or ("month" in names and names & {"day", "week", "hour"}):
        result = f"about {result.removeprefix('about ')}"
    of = f" of {asked.ingredient}" if asked.ingredient else ""
    return _remembered(sentence(f"{given}{of} is {result}"), asked, repr(value))


def _amount(value: float, unit: Unit) -> str:
    return f"{figure(value, 4)} {unit.symbol if value == 1 else plural(unit.symbol)}"


def _remembered(say: str, asked: Conversion, value: str) -> Understood:
    deed = json.encode(asked).decode()
    return Understood(say=say, topic=Topic(about="conversion", which=value, deed=deed))


def _ask_ingredient(asked: Conversion) -> Understood:
    def read(turn: Turn) -> Result:
        more = _read(request(turn).words)
        known = more and more.ingredient and not more.sources
        return _answer(replace(asked, ingredient=more.ingredient), turn) if more and known else None

    return ask("That depends on the ingredient. Which is it, such as flour, sugar or water?", read)
