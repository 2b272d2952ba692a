"""The weather, as a tool, a widget, a device, and an answer that needs no model."""

import re
from datetime import timedelta
from typing import Annotated, Any

from forecast import Forecast, forecast
from kept import Kept, question
from provided import Provided
from readings import KIND
from remote import setting

from homeagent_plugin import Sdk

CREDIT = "Weather data by Open-Meteo.com"
_ASKED = re.compile(
    r"(?:(?:(?:what|how) is|tell me) the )?(?:weather forecast|weather|forecast)(?: like)?"
    r"(?: outside)?(?: for)?(?: (?:right )?now| today| tomorrow)?"
    r"|what will the weather be(?: like)? (?:today|tomorrow)"
    r"|(?:will it|is it going to) (?:rain|snow) (?:today|tomorrow)"
)


def day(weather: Forecast, ahead: int) -> str:
    outlook = weather.days.get(weather.today() + timedelta(ahead), "no forecast")
    return f"{('Today', 'Tomorrow')[ahead]}: {outlook}."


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

    def answer(context: dict[str, Any]) -> None:
        if _ASKED.fullmatch(asked := question(context["raw_message"])):
            part = slice(2, 3) if asked.endswith("tomorrow") else slice(2)
            context["response"] = kept.answer(lambda weather: " ".join(summary(weather)[part]))
            context["no_memory"] = True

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
    sdk.register_stage("on_input", answer)
