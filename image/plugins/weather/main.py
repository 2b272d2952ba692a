"""The weather, as a tool, a widget, a device, and an answer that needs no model."""

from datetime import date, timedelta
from typing import Annotated, Any

from forecast import Forecast, forecast
from kept import Kept
from provided import Provided
from readings import KIND
from remote import setting

from homeagent_plugin import Sdk

CREDIT = "Weather data by Open-Meteo.com"
_WHAT = "[what's|what is|how's|how is|tell me|give me] [the]"
_WILL = "(will it|is it going to|is it [supposed|meant] to)"
ASKED = {
    "sentences": [
        f"{_WHAT} (weather [forecast|report]|forecast) [going to be] [like] [outside]"
        " [[right] now|[for] {day}]",
        "[what's|what is] {day} 's (weather|forecast)",
        "(what|how) will the weather be [like] [{day}]",
        f"{_WILL} (rain|snow|be (sunny|hot|warm|cold|wet|dry)) [{{day}}]",
        "is it (raining|snowing|sunny) [outside] [[right] now|{day}]",
        "(do|will|should) (i|we) (need|take|bring|wear) [an|a|my] (umbrella|[rain] coat|jacket)"
        " [{day}]",
    ],
    "slots": {"day": "date"},
    "sample": "what's the weather tomorrow?",
    "read_only": True,
    "no_memory": True,
}


def day(weather: Forecast, ahead: int) -> str:
    outlook = weather.days.get(weather.today() + timedelta(ahead), "no forecast")
    name = {0: "Today", 1: "Tomorrow"}.get(ahead, f"{weather.today() + timedelta(ahead):%A %-d %B}")
    return f"{name}: {outlook}."


def summary(weather: Forecast) -> list[str]:
    now = f"Now in {weather.place}" if weather.place else "Now"
    return [f"{now}: {weather.now}.", day(weather, 0), day(weather, 1), CREDIT]


def start(sdk: Sdk) -> None:
    def home() -> str:
        return setting(sdk, "place", "a town, or a latitude and longitude")

    def weather_forecast(place: Annotated[str, "Town, country. Leave out for home"] = "") -> object:
        """The weather now and for seven days."""
        weather = forecast(sdk, place.strip() or home())
        days = {f"{when:%a %Y-%m-%d}": outlook for when, outlook in weather.days.items()}
        return {"place": weather.place or place or "home", "now": weather.now, "days": days}

    def answer(slots: dict[str, Any]) -> str:
        today = date.today()  # noqa: DTZ011  # the hub sets TZ
        if ahead := (date.fromisoformat(slots["day"]) - today).days if "day" in slots else 0:
            return kept.answer(lambda weather: day(weather, ahead))
        return kept.answer(lambda weather: " ".join(summary(weather)[:2]))

    def report() -> None:
        weather, basis = kept.peek()
        names = {"here": "Weather"} if sdk.get_setting("place") else {}
        devices.show(names, {"here": weather.state} if weather else {}, basis)

    devices = Provided(sdk, KIND)
    kept = Kept(sdk, "Weather", lambda: forecast(sdk, home()), summary)
    kept.on_loaded = report
    report()
    kept.start()
    sdk.tool(weather_forecast, read_only=True, parallel_safe=True, no_memory=True)
    sdk.intents.add("weather_ask", ASKED, answer)
