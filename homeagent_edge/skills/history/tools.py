"""History for a model: few tokens, and times as the household reads them."""

from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from homeagent_edge.contracts.history import READ_BY, Extreme, Point
from homeagent_edge.sdk import Origin, Sdk, typed_tool

from .queries import TIME_FORMS, Subject, span, subject
from .service import History

MAX_POINTS = 40
CHART_STEPS = 24
NOTHING = "Nothing is recorded for that time."


class _Reading(Struct):
    device: str
    property: Annotated[str, Meta(description="by default, its main one")] | None = None


class _Range(_Reading):
    start: Annotated[str | float, Meta(description=f"{TIME_FORMS}; default -24h")] = "-24h"
    end: str | float = "now"


class _Change(_Reading):
    to: str | float | bool | None = None


class HistoryTools:
    def __init__(self, sdk: Sdk, history: History) -> None:
        self._sdk, self._history = sdk, history
        shown = partial(typed_tool, role=READ_BY, on_demand=True, no_memory=True)
        tool = partial(shown, read_only=True, parallel_safe=True)
        for one in (
            tool("history_summary", "A reading's lowest, highest and mean.", self._summary, _Range),
            tool("history_range", "A reading's values over time.", self._range, _Range),
            tool(
                "history_last_change",
                "When a reading last changed, or took a value.",
                self._last,
                _Change,
            ),
        ):
            sdk.tools.add(one)

    async def _summary(self, asked: _Range, origin: Origin) -> object:
        device, name, heading = await self._reading(asked, origin)
        start, end = self._span(asked)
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

    async def _range(self, asked: _Range, origin: Origin) -> object:
        device, name, heading = await self._reading(asked, origin)
        start, end = self._span(asked)
        points = await self._history.points(device.id, name, start, end, MAX_POINTS + 1)
        if len(points) <= MAX_POINTS:
            values = [[self._when(point.time), point.value] for point in points]
            return heading | {"values": values} if points else NOTHING
        [chart] = await self._history.charts([(device.id, name)], start, end, CHART_STEPS)
        step = (end - start) / CHART_STEPS
        return heading | {
            "note": "Too many to list, so each is the mean (or count of presses) until the next.",
            "values": [[self._when(start + n * step), v] for n, v in enumerate(chart.values)],
        }

    async def _last(self, asked: _Change, origin: Origin) -> object:
        device, name, heading = await self._reading(asked, origin)
        to = asked.to
        wanted = device.value(name, to) if isinstance(to, str) else to
        point = await self._history.last_change(device.id, name, wanted)
        return heading | self._dated(point) if point else "No such change is recorded."

    async def _reading(
        self, asked: _Reading, origin: Origin
    ) -> tuple[Subject, str, dict[str, object]]:
        device = await subject(self._sdk, self._history, asked.device, origin.area)
        name = device.reading(asked.property)
        heading = {"device": device.name, "property": name, "unit": device.unit(name)}
        return device, name, {key: value for key, value in heading.items() if value}

    def _span(self, asked: _Range) -> tuple[float, float]:
        return span(self._sdk.clock, str(asked.start), str(asked.end))

    def _dated(self, point: Point | Extreme) -> dict[str, object]:
        return {"value": point.value, "time": self._when(point.time)}

    def _when(self, time: float) -> str:
        return self._sdk.clock.local(time).strftime("%Y-%m-%d %H:%M:%S")


def _hours(seconds: float) -> float:
    return round(seconds / 3600, 2)
