"""The weather as a device, for rules."""

from typing import Any

HOURS_AHEAD = 12
_RAIN = {*range(51, 68), 80, 81, 82, 95, 96, 99}  # by WMO code
_SNOW = {*range(71, 78), 85, 86}
_FLAGS = ("raining", "snowing", "frost", "rain_expected", "frost_expected")
_DEGREES = ("outdoor_temperature", "lowest_temperature", "highest_temperature")

KIND = {
    "name": "weather",
    "icon": "M7 15a4 4 0 0 1 .5-8 5 5 0 0 1 9.5 1.5 3.3 3.3 0 0 1 0 6.5zM9 18v2M15 18v2",
    "properties": [
        {"name": "sky", "type": "text"},
        *({"name": name, "type": "boolean"} for name in _FLAGS),
        *({"name": name, "type": "number", "unit": "°C"} for name in _DEGREES),
        {"name": "wind_speed", "type": "number", "unit": "km/h"},
    ],
    "states": {
        "raining": {"raining": True},
        "dry": {"raining": False},
        "snowing": {"snowing": True},
        "freezing": {"frost": True},
        "frosty": {"frost": True},
    },
    "shown": ["sky", "outdoor_temperature"],
}


def readings(reply: dict[str, Any], sky: str, *, us: bool) -> dict[str, Any]:
    """Metric, whatever was asked for. What the forecast lacks is None."""

    def celsius(value: float) -> float:
        return round((value - 32) / 1.8 if us else value, 1)

    def ahead(name: str) -> list[Any]:
        return [it for it in reply.get("hourly", {}).get(name, ())[:HOURS_AHEAD] if it is not None]

    now, codes = reply["current"], ahead("weather_code")
    code, degrees = now["weather_code"], celsius(now["temperature_2m"])
    coming = [celsius(value) for value in ahead("temperature_2m")]
    return {
        "sky": None if code is None else sky,
        "raining": None if code is None else code in _RAIN,
        "snowing": None if code is None else code in _SNOW,
        "frost": degrees <= 0,
        "rain_expected": bool(_RAIN.intersection(codes)) if codes else None,
        "frost_expected": min(coming) <= 0 if coming else None,
        "outdoor_temperature": degrees,
        "lowest_temperature": min(coming, default=None),
        "highest_temperature": max(coming, default=None),
        "wind_speed": round(now["wind_speed_10m"] * (1.609344 if us else 1), 1),
    }
