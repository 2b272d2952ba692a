"""Open-Meteo's geocoding and forecast APIs."""

import re
import time
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from readings import HOURS_AHEAD, readings
from remote import fetch, line, record, setting

from homeagent_plugin import Error, Sdk

_SKIES = {  # by WMO code
    "clear": (0,),
    "mainly clear": (1,),
    "partly cloudy": (2,),
    "overcast": (3,),
    "fog": (45, 48),
    "drizzle": (51, 53, 55),
    "freezing drizzle": (56, 57),
    "light rain": (61,),
    "rain": (63,),
    "heavy rain": (65,),
    "freezing rain": (66, 67),
    "snow": (71, 73, 77),
    "heavy snow": (75,),
    "showers": (80, 81),
    "violent showers": (82,),
    "snow showers": (85, 86),
    "thunderstorms": (95,),
    "thunderstorms with hail": (96, 99),
}
_DAILY = "weather_code temperature_2m_min temperature_2m_max precipitation_probability_max".split()
_POINT = re.compile(r"(-?\d+(?:\.\d+)?)\s*,\s*(-?\d+(?:\.\d+)?)")


class Forecast(NamedTuple):
    place: str
    now: str
    days: dict[date, str]
    utc_offset: int
    state: dict[str, Any]

    def today(self) -> date:
        return datetime.fromtimestamp(time.time() + self.utc_offset, UTC).date()


def forecast(sdk: Sdk, place: str) -> Forecast:
    us = sdk.get_setting("units") == "us"
    degrees, speed = ("°F", "mph") if us else ("°C", "km/h")
    try:
        name, latitude, longitude = _locate(sdk, place)
        query = {
            "latitude": latitude,
            "longitude": longitude,
            "current": "temperature_2m,weather_code,wind_speed_10m",
            "daily": ",".join(_DAILY),
            "hourly": "temperature_2m,weather_code",
            "forecast_hours": HOURS_AHEAD,
            "timezone": "auto",
            "temperature_unit": "fahrenheit" if us else "celsius",
            "wind_speed_unit": "mph" if us else "kmh",
        }
        reply = _ask(sdk, "base_url", "/v1/forecast", query)
        now, daily = reply["current"], reply["daily"]
        rows = zip(*(daily[key][:7] for key in ("time", *_DAILY)), strict=True)
        return Forecast(
            name,
            f"{round(now['temperature_2m'])} {degrees}, {_sky(now['weather_code'])}, "
            f"wind {round(now['wind_speed_10m'])} {speed}",
            {date.fromisoformat(day): _day(degrees, *values) for day, *values in rows},
            round(reply["utc_offset_seconds"]) if abs(reply["utc_offset_seconds"]) < 86400 else 0,
            readings(reply, _sky(now["weather_code"]), us=us),
        )
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError):
        raise Error("Open-Meteo's reply is not a forecast: check plugin.weather.base_url") from None


def _ask(sdk: Sdk, key: str, path: str, query: dict[str, Any]) -> dict[str, Any]:
    url = setting(sdk, key, "Open-Meteo's address").rstrip("/") + path
    status, _, body = fetch(sdk, "Open-Meteo", url, query=query)
    if status != 200:
        raise Error(f"Open-Meteo answered {status} {line(record(body).get('reason'))}".strip())
    return record(body)


def _locate(sdk: Sdk, place: str) -> tuple[str, float, float]:
    if point := _POINT.fullmatch(place):
        return "", float(point[1]), float(point[2])
    name, *regions = (part.strip() for part in place.split(","))
    reply = _ask(sdk, "geocoding_url", "/v1/search", {"name": name, "count": 50})
    for found in reply.get("results", []):  # the key is left out when nothing matches
        within = {str(found.get(key)).casefold() for key in ("admin1", "country", "country_code")}
        if all(region.casefold() in within for region in regions if region):
            title = ", ".join(filter(None, [found["name"], found.get("country")]))
            # A coordinate of 0, as on the Greenwich meridian, is left out.
            return (
                line(title, 80),
                float(found.get("latitude", 0)),
                float(found.get("longitude", 0)),
            )
    raise Error(f"no place is called {line(place)}: give a town, and its region or country in full")


def _sky(code: int | None) -> str:
    return next((words for words, codes in _SKIES.items() if code in codes), "sky unknown")


def _day(degrees: str, code: int | None, low: float | None, high: float | None, wet: Any) -> str:
    """Any value may be null where a weather model lacks it."""
    parts = [_sky(code)]
    if low is not None and high is not None:
        parts.append(f"{round(low)} to {round(high)} {degrees}")
    if wet is not None:
        parts.append(f"{round(wet)}% chance of rain or snow")
    return ", ".join(parts)
