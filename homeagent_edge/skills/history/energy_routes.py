"""The home's electricity over HTTP."""

from msgspec import Struct

from homeagent_edge.contracts.history import READ_BY
from homeagent_edge.sdk import Device, Request, Sdk

from .energy import CURRENCY, Energy, Total
from .queries import span

ROUTE = "/api/v1/energy"


class _Now(Struct):
    device: str = ""


class _Range(_Now):
    start: str = "today"
    end: str = "now"


class EnergyRoutes:
    def __init__(self, sdk: Sdk, energy: Energy) -> None:
        self._sdk, self._energy = sdk, energy
        sdk.routes.add("GET", ROUTE, self._use, role=READ_BY)
        sdk.routes.add("GET", ROUTE + "/power", self._power, role=READ_BY)

    async def _power(self, request: Request) -> object:
        """The power in use now."""
        total = self._energy.power(self._devices(request.options(_Now)))
        devices = [
            {"device": one.device, "name": one.name, "watts": one.amount, "counted": one.counted}
            for one in total.devices
        ]
        return {"watts": _tidy(total.amount), "devices": devices} | _grounds(total)

    async def _use(self, request: Request) -> object:
        """Electricity used and its cost, by day and by device."""
        energy, asked = self._energy, request.options(_Range)
        start, end = span(self._sdk.clock, asked.start, asked.end)
        total = await energy.use(start, end, self._devices(asked))
        edges = [*energy.days(start, end), end]

        def priced(kwh: float | None, *period: float) -> dict[str, float | None]:
            standing = energy.standing_charge(*period) if period and not asked.device else 0
            return {"kwh": _tidy(kwh), "cost": energy.cost(kwh, standing)}

        by_day = map(sum, zip(*(share.days for share in total.counted()), strict=True))
        days = [
            {"date": str(self._sdk.clock.local(edges[index]).date())}
            | priced(kwh, *edges[index : index + 2])
            for index, kwh in enumerate(by_day)
        ]
        devices = [
            {"device": one.device, "name": one.name, **priced(one.amount), "counted": one.counted}
            | {"estimated": one.estimated, "known_seconds": one.known_seconds}
            | {"days": list(map(_tidy, one.days))}
            for one in total.devices
        ]
        return {
            "start": start,
            "end": end,
            **priced(total.amount, start, end),
            "currency": self._sdk.settings.get(CURRENCY),
            "simulated": self._sdk.launch.demo,
            "days": days,
            "devices": devices,
        } | _grounds(total)

    def _devices(self, asked: _Now) -> list[Device]:
        return [self._sdk.devices.find(asked.device)] if asked.device else []


def _grounds(total: Total) -> dict[str, object]:
    return {"basis": total.basis, "unknown": total.unknown, "left_out": total.left_out}


def _tidy(amount: float | None) -> float | None:
    return None if amount is None else round(amount, 3)
