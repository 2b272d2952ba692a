"""The household's units. State, commands and rules are always metric; only words and pages vary."""

from .kernel import Settings
from .settings import Setting

UNITS = Setting(
    "units",
    "metric",
    "Units",
    description="With us, temperatures are shown, spoken and heard in Fahrenheit.",
    options=("metric", "us"),
)
"""The API stays in °C."""


def in_fahrenheit(settings: Settings) -> bool:
    return settings.get("core", UNITS) == "us"


def to_fahrenheit(celsius: float) -> float:
    """Rounded, since 78 °F is stored as 25.56 °C."""
    return round(celsius * 1.8 + 32, 1)


def degrees(celsius: float, fahrenheit: bool) -> str:
    """As in "21.5 °C"."""
    if fahrenheit:
        return f"{to_fahrenheit(celsius):g} °F"
    return f"{round(celsius, 1):g} °C"
