"""History over HTTP. It tells when people are at home, so guests do not get it."""

from typing import Annotated

from msgspec import Meta, Struct, structs

from homeagent_edge.contracts.history import READ_BY
from homeagent_edge.sdk import InvalidError, Request, Response, Sdk

from .queries import Subject, span, subject
from .service import History

ROUTE = "/api/v1/history"
MAX_CHARTS = 200
MAX_CHART_STEPS = 20_000
"""In one reply, over all its charts."""


class _Range(Struct, kw_only=True):
    start: str = "-24h"
    end: str = "now"


class _One(_Range, kw_only=True):
    device: str
    property: str | None = None
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 1000
    to: str | None = None


class _Charts(_Range, kw_only=True):
    series: str
    steps: Annotated[int, Meta(ge=1, le=2000)] = 48


class _Export(_Range, kw_only=True):
    device: str | None = None
    property: str | None = None


class HistoryRoutes:
    def __init__(self, sdk: Sdk, history: History) -> None:
        self._sdk, self._history = sdk, history
        for path, handler in (
            ("", self._overview),
            ("/points", self._points),
            ("/summary", self._summary),
            ("/last_change", self._last_change),
            ("/charts", self._charts),
            ("/export.csv", self._export),
        ):
            sdk.routes.add("GET", ROUTE + path, handler, role=READ_BY)

    async def _overview(self, _request: Request) -> object:
        """What history is kept."""
        return {"devices": await self._history.recorded(), "simulated": self._sdk.launch.demo}

    async def _points(self, request: Request) -> object:
        """A reading's changes over a range."""
        asked, device, name, heading = await self._one(request)
        start, end = span(self._sdk.clock, asked.start, asked.end)
        points = await self._history.points(device.id, name, start, end, asked.limit + 1)
        return heading | {"points": points[: asked.limit], "has_more": len(points) > asked.limit}

    async def _summary(self, request: Request) -> object:
        """A reading's minimum, maximum and mean."""
        asked, device, name, heading = await self._one(request)
        start, end = span(self._sdk.clock, asked.start, asked.end)
        return heading | {"summary": await self._history.summary(device.id, name, start, end)}

    async def _last_change(self, request: Request) -> object:
        """When a reading last changed."""
        asked, device, name, heading = await self._one(request)
        to = None if asked.to is None else device.value(name, asked.to)
        return heading | {"last_change": await self._history.last_change(device.id, name, to)}

    async def _charts(self, request: Request) -> object:
        """Evenly spaced readings of several series."""
        asked = request.options(_Charts)
        start, end = span(self._sdk.clock, asked.start, asked.end)
        listed = [item.partition("/") for item in asked.series.split(",")]
        if len(listed) > MAX_CHARTS or len(listed) * asked.steps > MAX_CHART_STEPS:
            raise InvalidError(
                f"ask for at most {MAX_CHARTS} series, and {MAX_CHART_STEPS} steps in all"
            )
        devices = [await subject(self._sdk, self._history, device) for device, _, _ in listed]
        wanted = [(one, one.reading(item[2])) for one, item in zip(devices, listed, strict=True)]
        keys = [(device.id, name) for device, name in wanted]
        charts = await self._history.charts(keys, start, end, asked.steps)
        return {
            "start": start,
            "end": end,
            "step": (end - start) / asked.steps,
            "simulated": self._sdk.launch.demo,
            "charts": [
                _heading(*one) | structs.asdict(chart)
                for one, chart in zip(wanted, charts, strict=True)
            ],
        }

    async def _export(self, request: Request) -> Response:
        """Readings as CSV."""
        from .export import as_csv

        sdk, history, asked = self._sdk, self._history, request.options(_Export)
        start, end = span(sdk.clock, asked.start, asked.end)
        if asked.device:
            devices = [await subject(sdk, history, asked.device)]
            devices[0].reading(asked.property)
        else:
            recorded = await history.recorded()
            devices = [Subject(key, sdk.devices.get(key), names) for key, names in recorded.items()]
        wanted = [
            (device, name)
            for device in devices
            for name in device.recorded
            if asked.property in (None, name)
        ]
        file = "simulated-history.csv" if sdk.launch.demo else "history.csv"
        return Response(
            as_csv(history, sdk, wanted, start, end),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="{file}"'},
        )

    async def _one(self, request: Request) -> tuple[_One, Subject, str, dict[str, object]]:
        asked = request.options(_One)
        device = await subject(self._sdk, self._history, asked.device)
        name = device.reading(asked.property)
        return asked, device, name, _heading(device, name)


def _heading(device: Subject, name: str) -> dict[str, object]:
    return {"device": device.id, "property": name, "unit": device.unit(name)}
