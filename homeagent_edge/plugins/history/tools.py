"""History for a model: few tokens, and times as the household reads them."""

from typing import Any

from homeagent_edge.sdk import Origin, Sdk, Tool
from homeagent_edge.sdk._hub.history import READ_BY, Extreme, Point
from homeagent_edge.sdk.tools import ToolHandler

from .asking import TIME_FORMS, Subject, span, subject
from .service import History

MOST_POINTS = 40
CHART_STEPS = 24
NOTHING = "Nothing is recorded for that time."

_TEXT = {"type": "string"}
_READING = {"device": _TEXT, "property": _TEXT | {"description": "by default, its main one"}}
_RANGE = _READING | {
    "start": {"type": ["string", "number"], "description": f"{TIME_FORMS}; default -24h"},
    "end": {"type": ["string", "number"]},
}


class HistoryTools:
    def __init__(self, sdk: Sdk, history: History) -> None:
        self._sdk, self._history = sdk, history
        to = _READING | {"to": {"type": ["string", "number", "boolean"]}}
        self._add("summary", "A reading's lowest, highest and mean.", self._summary, _RANGE)
        self._add("range", "A reading's values over time.", self._range, _RANGE)
        self._add("last_change", "When a reading last changed, or took a value.", self._last, to)

    def _add(self, name: str, about: str, handler: ToolHandler, fields: dict[str, Any]) -> None:
        self._sdk.tools.add(
            Tool(
                f"history_{name}",
                about,
                handler,
                {"type": "object", "properties": fields, "required": ["device"]},
                read_only=True,
                parallel_safe=True,
                on_demand=True,
                role=READ_BY,
                no_memory=True,
            )
        )

    async def _summary(self, arguments: dict[str, Any], origin: Origin) -> object:
        device, name, heading = await self._reading(arguments, origin)
        start, end = self._span(arguments)
        if not (summary := await self._history.summary(device.id, name, start, end)):
            return NOTHING
        heading |= {"changes": summary.changes, "hours_known": _hours(summary.known_seconds)}
        if summary.minimum and summary.maximum and summary.mean is not None:
            return heading | {
                "minimum": self._dated(summary.minimum),
                "maximum": self._dated(summary.maximum),
                "mean": round(summary.mean, 3),
            }
        if summary.mean is not None:
            heading["hours_true"] = _hours(summary.mean * summary.known_seconds)
        return heading

    async def _range(self, arguments: dict[str, Any], origin: Origin) -> object:
        device, name, heading = await self._reading(arguments, origin)
        start, end = self._span(arguments)
        points = await self._history.points(device.id, name, start, end, MOST_POINTS + 1)
        if len(points) <= MOST_POINTS:
            values = [[self._when(point.time), point.value] for point in points]
            return heading | {"values": values} if points else NOTHING
        [chart] = await self._history.charts([(device.id, name)], start, end, CHART_STEPS)
        step = (end - start) / CHART_STEPS
        return heading | {
            "note": "Too many to list, so each is the mean (or count of presses) until the next.",
            "values": [[self._when(start + n * step), v] for n, v in enumerate(chart.values)],
        }

    async def _last(self, arguments: dict[str, Any], origin: Origin) -> object:
        device, name, heading = await self._reading(arguments, origin)
        to = arguments.get("to")
        wanted = device.value(name, to) if isinstance(to, str) else to
        point = await self._history.last_change(device.id, name, wanted)
        return heading | self._dated(point) if point else "No such change is recorded."

    async def _reading(
        self, arguments: dict[str, Any], origin: Origin
    ) -> tuple[Subject, str, dict[str, object]]:
        device = await subject(self._sdk, self._history, arguments["device"], origin.area)
        name = device.reading(arguments.get("property"))
        heading = {"device": device.name, "property": name, "unit": device.unit(name)}
        return device, name, {key: value for key, value in heading.items() if value}

    def _span(self, arguments: dict[str, Any]) -> tuple[float, float]:
        start, end = arguments.get("start", "-24h"), arguments.get("end", "now")
        return span(self._sdk.clock, str(start), str(end))

    def _dated(self, point: Point | Extreme) -> dict[str, object]:
        return {"value": point.value, "time": self._when(point.time)}

    def _when(self, time: float) -> str:
        return self._sdk.clock.local(time).strftime("%Y-%m-%d %H:%M:%S")


def _hours(seconds: float) -> float:
    return round(seconds / 3600, 2)
