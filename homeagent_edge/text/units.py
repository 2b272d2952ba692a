"""Units of measurement: their spellings, what each measures, and how they convert."""

import re
from typing import NamedTuple


class Unit(NamedTuple):
    symbol: str
    quantity: str
    size: float = 1
    """In the first unit of its quantity."""
    zero: float = 0
    """What it reads where the first unit of its quantity reads 0."""


_UNITS = {
    Unit("°C", "temperature"): "c celsius degc degreesc degreescelsius",
    Unit("°F", "temperature", 1 / 1.8, 32): "f fahrenheit degf degreesf degreesfahrenheit",
    Unit("K", "temperature", 1, 273.15): "kelvin °k",
    Unit("W", "power"): "watt watts",
    Unit("mW", "power", 1e-3): "mwt milliwatt milliwatts",
    Unit("kW", "power", 1e3): "kilowatt kilowatts",
    Unit("MW", "power", 1e6): "megawatt megawatts",
    Unit("kWh", "energy"): "kilowatthour kilowatthours",
    Unit("mWh", "energy", 1e-6): "",
    Unit("Wh", "energy", 1e-3): "watthour watthours",
    Unit("MWh", "energy", 1e3): "",
    Unit("V", "voltage"): "volt volts",
    Unit("mV", "voltage", 1e-3): "millivolt millivolts",
    Unit("kV", "voltage", 1e3): "",
    Unit("A", "current"): "amp amps ampere amperes",
    Unit("mA", "current", 1e-3): "milliamp milliamps",
    Unit("hPa", "pressure"): "",
    Unit("Pa", "pressure", 0.01): "",
    Unit("kPa", "pressure", 10): "",
    Unit("mbar", "pressure"): "millibar",
    Unit("bar", "pressure", 1000): "",
    Unit("psi", "pressure", 68.94757293): "",
    Unit("inHg", "pressure", 33.86389): "",
    Unit("mmHg", "pressure", 1.333224): "",
    Unit("L", "volume"): "liter liters litre litres",
    Unit("mL", "volume", 1e-3): "",
    Unit("m³", "volume", 1000): "m3",
    Unit("gal", "volume", 3.785411784): "gallon gallons",
    Unit("ft³", "volume", 28.316846592): "ft3",
    Unit("lx", "illuminance"): "lux",
    Unit("ppm", "concentration"): "",
    Unit("ppb", "concentration", 1e-3): "",
    Unit("%", "share"): "percent %rh rh%",
}
_SYMBOLS = {unit.symbol: unit for unit in _UNITS}
_SPELLINGS = {  # where only the case tells two apart, the smaller wins
    spelling: unit
    for unit, others in reversed(_UNITS.items())
    for spelling in (unit.symbol.lower(), *others.split())
}
_SIGNS = str.maketrans({"℃": "°C", "℉": "°F", "º": "°", "˚": "°", " ": "", "·": "", "-": ""})

ONLY_UNITS = {"temperature": "°C", "power": "W", "energy": "kWh"}
"""Every reading of these quantities is in this unit."""
_USUAL = {
    "temperature": "°C",
    "target_temperature": "°C",
    "local_temperature": "°C",
    "device_temperature": "°C",
    "color_temp": "K",
    "power": "W",
    "energy": "kWh",
    "voltage": "V",
    "current": "A",
    "pressure": "hPa",
    "illuminance": "lx",
    "co2": "ppm",
    **dict.fromkeys(("humidity", "battery", "soil_moisture"), "%"),
}
_DIFFERENCE = re.compile(
    "calibrat|offset|delta|hyster|correction|compensation|dead_?(band|zone)|sensi[tb]i|setback"
    "|deviation|variation|accuracy|precision|diff|toleran|swing|drop|(^|_)(step|rise)",
    re.IGNORECASE,
)


def unit_of(spelling: str) -> Unit | None:
    text = spelling.translate(_SIGNS)
    return _SYMBOLS.get(text) or _SPELLINGS.get(text.lower())


def usual_unit(name: str) -> str:
    """Of a well-known property."""
    return _USUAL.get(name, "")


def is_difference(name: str) -> bool:
    """Whether degrees of this property lie between two temperatures, so that 0 °F is 0 °C."""
    return bool(_DIFFERENCE.search(name))


def is_temperature(name: str, unit: str) -> bool:
    """Whether a household that uses Fahrenheit sees it so. A difference stays in Celsius."""
    return unit == "°C" and not is_difference(name)


def convert(value: float, source: Unit, target: Unit, *, difference: bool = False) -> float:
    """Temperatures get two decimals, which give every tenth of a degree Fahrenheit back."""
    if source == target:
        return value
    start, end = (0, 0) if difference else (source.zero, target.zero)
    exact = (value - start) * source.size / target.size + end
    result = round(exact, 2) if source.quantity == "temperature" else float(f"{exact:.12g}")
    return int(result) if result.is_integer() and abs(result) < 1e15 else result
