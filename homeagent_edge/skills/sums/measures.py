"""The measures that can be converted, and reading an amount of one."""

from msgspec import Struct

from homeagent_edge.language.numbers import parse_amount
from homeagent_edge.language.vocabulary import Words
from homeagent_edge.language.word_classes import WordClasses
from homeagent_edge.text.units import Unit, unit_of

from .grammar import EN

_US_GALLON, _IMPERIAL_GALLON, _POUND, _FOOT = 3.785411784, 4.54609, 453.59237, 0.3048
US_CUP = _US_GALLON / 16


def _gallons(parts: int, imperial_parts: int = 0) -> dict[str, float]:
    return {"US": _US_GALLON / parts, "imperial": _IMPERIAL_GALLON / (imperial_parts or parts)}


# By quantity: a name, then other spellings, and the size. Some sizes depend on the system.
_SIZES: dict[str, dict[str, float | dict[str, float]]] = {
    "volume": {
        "millilitre, milliliter[s], mililiter[s], ml[s], cc, cubic centimeter[s]": 1e-3,
        "centilitre, centiliter[s], cl": 0.01,
        "decilitre, deciliter[s], dl": 0.1,
        "litre, liter[s], l": 1,
        "cubic metre, cubic meter[s], m cubed": 1000,
        "cubic foot, cubic feet": 1000 * _FOOT**3,
        "teaspoon, tea spoon[s], tsp[s], teaspoonful[s]": {"US": US_CUP / 48, "metric": 0.005},
        "dessertspoon, dessert spoon[s]": 0.01,
        "tablespoon, table spoon[s], tbsp[s], tbs": {"US": US_CUP / 16, "metric": 0.015},
        "cup, cupful[s]": {"US": US_CUP, "metric": 0.25, "imperial": _IMPERIAL_GALLON / 16},
        "fluid ounce, fl oz, fluid oz, floz, liquid ounce[s]": _gallons(128, 160),
        "pint, pt[s]": _gallons(8),
        "quart, qt[s]": _gallons(4),
        "gallon, gal[s]": _gallons(1),
    },
    "weight": {
        "microgram, mcg": 1e-6,
        "milligram, miligram[s], mg[s]": 1e-3,
        "gram, gramme[s], g, gm[s]": 1,
        "kilogram, kilo[s], kilo gram[s], kg[s]": 1000,
        "tonne": 1e6,
        "ton": {"US": 2000 * _POUND, "metric": 1e6, "imperial": 2240 * _POUND},
        "ounce, oz": _POUND / 16,
        "pound, lb[s]": _POUND,
        "stone": 14 * _POUND,
        "stick": _POUND / 4,
    },
    "length": {
        "millimetre, millimeter[s], mm": 1e-3,
        "centimetre, centimeter[s], cm[s]": 0.01,
        "decimetre, decimeter[s]": 0.1,
        "metre, meter[s], m": 1,
        "kilometre, kilometer[s], km[s]": 1000,
        "inch": _FOOT / 12,
        "foot, ft, feets": _FOOT,
        "yard, yd[s]": 3 * _FOOT,
        "mile, mi": 5280 * _FOOT,
        "nautical mile": 1852,
    },
    "area": {
        "square metre, square meter[s], sq m, m squared": 1,
        "square kilometre, square kilometer[s], sq km": 1e6,
        "square inch": (_FOOT / 12) ** 2,
        "square foot, sq ft": _FOOT**2,
        "square yard": 9 * _FOOT**2,
        "square mile": (5280 * _FOOT) ** 2,
        "acre": 43560 * _FOOT**2,
        "hectare": 1e4,
    },
    "speed": {
        "km/h, kph, kmh, kmph, (kilometres|kilometers|km) (per|an) hour": 1,
        "mph, mile[s] (per|an) hour": 5.28 * _FOOT,
        "m/s, (metres|meters) (per|a) second": 3.6,
        "knot": 1.852,
    },
    "time": {
        "millisecond": 1e-3,
        "second, sec[s]": 1,
        "minute, min[s]": 60,
        "hour, hr[s]": 3600,
        "day": 86400,
        "week": 7 * 86400,
        "fortnight": 14 * 86400,
        "month": 365 * 86400 / 12,
        "year": 365 * 86400,
        "leap year": 366 * 86400,
        "decade": 3650 * 86400,
        "century": 36500 * 86400,
    },
    "data": {
        "bit": 0.125,
        "byte": 1,
        "kilobyte, kb": 1e3,
        "megabyte, mb": 1e6,
        "gigabyte, gb, gig[s]": 1e9,
        "terabyte, tb": 1e12,
    },
}
# Those that devices report too.
_SYMBOLS = {
    "°C": "[degree|degrees|°] (celsius|celcius|centigrade|c)",
    "°F": "[degree|degrees|°] (fahrenheit|farenheit|fahrenheight|farenheight|f)",
    "K": "[degrees] kelvin[s]",
    "W": "watt[s]",
    "kW": "kilowatt[s], kw",
    "Wh": "watt hour[s]",
    "kWh": "kilowatt hour[s], kwh",
    "bar": "bar[s]",
    "psi": "psi",
    "kPa": "kilopascal[s], kpa",
    "hPa": "hectopascal[s], hpa, millibar[s]",
}
_PLURALS = {"foot": "feet", "inch": "inches", "century": "centuries"}


def plural(name: str) -> str:
    if name in _SYMBOLS or "/" in name or name == "mph":
        return name
    last = name.rpartition(" ")[2]
    return name.removesuffix(last) + _PLURALS.get(last, f"{last}s")


_ROWS = {
    spellings.partition(",")[0]: (quantity, size, spellings)
    for quantity, sizes in _SIZES.items()
    for spellings, size in sizes.items()
}
_SPELLINGS = {name: f"{row[2]}, {plural(name)}" for name, row in _ROWS.items()}
UNITS = WordClasses({}, {"unit": {**_SPELLINGS, **_SYMBOLS, "degrees": "degree[s], °"}})


class Measure(Struct, frozen=True):
    name: str
    amount: float | None = None
    system: str = ""
    """`US`, `imperial` or `metric`, if it was said."""

    def unit(self, systems: tuple[str, ...]) -> Unit:
        """Its symbol names the system, which is the first of `systems` if none was said."""
        if self.name not in _ROWS:
            return unit_of(self.name) or Unit(self.name, "")
        quantity, size, _ = _ROWS[self.name]
        if not isinstance(size, dict):
            return Unit(self.name, quantity, size)
        system = next(one for one in (self.system, *systems) if one in size)
        return Unit(f"{system} {self.name}", quantity, size[system])


def parse_measure(words: Words, start: int) -> tuple[Measure, int] | None:
    """As in "cups", "half a US pint" or "a cup and a half"."""
    amount, index = parse_amount(words, start) or (None, start)
    if amount is not None:
        index = EN.skip("of", words, index)
    if one := EN.find("one", words, index):
        amount, index = 1 if amount is None else amount, one[1]
        if part := parse_amount(words, index):  # "a 12 ounce"
            amount, index = amount * part[0], part[1]
    system, index = EN.find("system", words, index) or ("", index)
    if not (unit := UNITS.find("unit", words, index)):
        return None
    name, end = unit
    part_of = EN.find("and_part", words, end)
    if amount and part_of and not UNITS.find("unit", words, part_of[1]):
        amount, end = amount + float(part_of[0]), part_of[1]
    return Measure(name, amount, system), end
