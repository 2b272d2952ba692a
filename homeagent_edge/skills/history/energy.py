"""The home's power now, and its use of electricity over time with what that cost."""

import contextlib
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Literal

from msgspec import Struct

from homeagent_edge.sdk import Device, HubError, InvalidError, Sdk, Setting

from . import energy_sources as sources
from .energy_sources import Source
from .service import History

MAX_DAYS = 366
_LAG = 0.9
"""Meters report at different moments, so a main one may read a little under its plugs."""
NO_NAMES: tuple[str, ...] = ()
PRICE = Setting(
    "energy_price",
    0.0,
    "Price of a kWh of electricity",
    description="In whole units of your currency: 0.28 is 28 cents. With 0, no cost is given.",
    minimum=0,
    maximum=1e6,
)
"""It applies to every hour, and to the past too."""
STANDING_CHARGE = Setting(
    "standing_charge", 0.0, "Standing charge for a day", minimum=0, maximum=1e6
)
"""It is added to the whole home's cost only."""
CURRENCY = Setting("currency", "", "Currency", description="A sign or a code, such as € or CHF.")

Basis = Literal["main_meter", "largest_meter", "sum", "none"]


class Share(Struct):
    """One device's watts, or its kWh."""

    device: str
    name: str
    amount: float
    counted: bool = False
    """Whether it is part of the total."""
    estimated: bool = False
    """The kWh are worked out from its power."""
    known_seconds: float = 0
    days: list[float] = []


class Total(Struct):
    amount: float | None
    basis: Basis
    devices: list[Share]
    """The largest first."""
    unknown: list[str]
    """The names of those that measure, but of which nothing is known."""
    left_out: list[str]
    """The names of those that measure something other than use, such as solar panels."""

    def counted(self) -> list[Share]:
        return [share for share in self.devices if share.counted]


class Energy:
    def __init__(self, sdk: Sdk, history: History) -> None:
        self._sdk, self._history = sdk, history
        self._main = Setting(
            "main_meter",
            NO_NAMES,
            "Main electricity meter",
            description="The device that measures the whole home. Several are added up.",
            check=self._check_meters,
        )
        self._ignored = Setting(
            "not_energy_use",
            NO_NAMES,
            "Devices that do not count as electricity used",
            description="Such as solar panels, or a plug that is behind another.",
            check=self._check_meters,
        )
        sdk.settings.define(self._main, self._ignored, PRICE, STANDING_CHARGE, CURRENCY)
        sdk.settings.watch(self._store_ids)

    def power(self, devices: Sequence[Device] = ()) -> Total:
        """In watts. With no devices, of the whole home."""
        shares, unknown = [], []
        for source in self._sources(devices, "W"):
            device = source.device
            values = [device.state.get(name) for name in source.names]
            if device.available and (known := [v for v in values if isinstance(v, int | float)]):
                shares.append(Share(device.id, device.name, source.total(known)))
            else:
                unknown.append(device.name)
        return self._total(shares, unknown, whole_home=not devices)

    async def use(self, start: float, end: float, devices: Sequence[Device] = ()) -> Total:
        """In kWh, with each of `days`."""
        edges = [*self.days(start, end), end]
        powered = {source.device.id: source for source in self._sources(devices, "W")}
        shares, unknown = [], []
        for source in self._sources(devices, "kWh", "W"):
            share = await self._used(source, edges)
            # Many a plug announces a meter that never counts.
            power = powered.get(source.device.id, source)
            if not share.amount and power != source:
                estimate = await self._used(power, edges)
                share = estimate if estimate.amount > 0.1 or not share.known_seconds else share
            if share.known_seconds or share.amount:
                shares.append(share)
            else:
                unknown.append(share.name)
        return self._total(shares, unknown, whole_home=not devices)

    def days(self, start: float, end: float) -> list[float]:
        """The start, and each of the household's midnights after it."""
        if end - start > (MAX_DAYS + 0.5) * 86400:
            raise InvalidError(f"ask about at most {MAX_DAYS} days at once")
        first = self._sdk.clock.local(start).replace(hour=0, minute=0, second=0, microsecond=0)
        day, starts = first.replace(tzinfo=self._sdk.clock.zone), [start]
        while (midnight := (day := day + timedelta(days=1)).timestamp()) < end:
            starts.append(midnight)
        return starts

    def cost(self, kwh: float | None, standing_charge: float = 0) -> float | None:
        price = self._sdk.settings.get(PRICE)
        return round(kwh * price + standing_charge, 2) if price and kwh is not None else None

    def standing_charge(self, start: float, end: float) -> float:
        """From a midnight, each day that has begun is owed in full."""
        end = min(end, self._sdk.clock.time())
        by_day = f"{self._sdk.clock.local(start):%H%M%S}" == "000000" and start < end
        days = len(self.days(start, end)) if by_day else max(end - start, 0) / 86400
        return days * self._sdk.settings.get(STANDING_CHARGE)

    async def _used(self, source: Source, edges: Sequence[float]) -> Share:
        device = source.device
        of_power = device.properties[source.names[0]].unit == "W"
        found = [
            await self._history.use((device.id, name), edges, of_power=of_power)
            for name in source.names
        ]
        days = [source.total(day) for day in zip(*(sums for sums, _ in found), strict=True)]
        known = max(seconds for _, seconds in found)
        return Share(device.id, device.name, sum(days), False, of_power, known, days)

    def _sources(self, asked: Sequence[Device], *units: str) -> list[Source]:
        """Of each device, in the first of these units that it has."""
        if len(asked) == 1 and not asked[0].members:
            devices = list(asked)
        else:
            main, ignored = self._ids(self._main), self._ids(self._ignored)
            members = {member for device in asked for member in device.members}
            wanted = {device.id for device in asked} | members
            devices = [
                device
                for device in self._sdk.devices.all()
                if (device.id in wanted or not asked)
                and device.id not in ignored
                and (device.id in main or sources.is_consumer(device))
            ]
        found = (
            next(filter(None, (sources.source_of(device, unit) for unit in units)), None)
            for device in devices
        )
        return sources.without_parts(list(filter(None, found)))

    def _total(self, shares: list[Share], unknown: list[str], *, whole_home: bool) -> Total:
        devices = {device.id: device for device in self._sdk.devices.all()}
        shares = [share for share in shares if share.device in devices]  # one may have just gone
        shares.sort(key=lambda share: -share.amount)
        marked = self._ids(self._main)
        main = [
            share
            for share in shares
            if (share.device in marked if marked else sources.is_named_main(devices[share.device]))
        ]
        # A plug that feeds power in is no negative use.
        others = [share for share in shares if share not in main and share.amount >= 0]
        basis: Basis = "sum" if others else "none"
        counted = others
        if main and (whole_home or not others):
            address = devices[main[0].device].address
            alike = [share for share in main if marked or devices[share.device].address == address]
            basis, counted = "main_meter", alike
        elif holding := _holding_the_rest(others, devices):
            basis, counted = "largest_meter", holding
        for share in counted:
            share.counted = True
        amount = sum(share.amount for share in counted) if counted else None
        return Total(amount, basis, shares, unknown, self._left_out() if whole_home else [])

    def _left_out(self) -> list[str]:
        main, ignored = self._ids(self._main), self._ids(self._ignored)
        return [
            device.name
            for device in self._sdk.devices.all()
            if not device.members and device.id not in main and _measures(device)
            if device.id in ignored or not sources.is_consumer(device)
        ]

    def _ids(self, setting: Setting[tuple[str, ...]]) -> set[str]:
        found = set()
        for name in self._sdk.settings.get(setting):
            with contextlib.suppress(HubError):  # it is gone, and each answer says what counted
                found.add(self._sdk.devices.find(name).id)
        return found

    def _store_ids(self) -> None:
        """In place of the names that an owner gave, which may change."""
        for setting in (self._main, self._ignored):
            given, ids = set(self._sdk.settings.get(setting)), self._ids(setting)
            if given != ids and len(given) == len(ids):
                self._sdk.spawn(self._sdk.settings.set(setting, tuple(sorted(ids))))

    def _check_meters(self, names: Iterable[str]) -> None:
        for name in names:
            try:
                device = self._sdk.devices.find(name)
            except HubError as error:
                raise InvalidError(str(error)) from error
            if not _measures(device):
                raise InvalidError(f"{device.name} measures neither power nor energy")


def _measures(device: Device) -> bool:
    return bool(sources.source_of(device, "W") or sources.source_of(device, "kWh"))


def _holding_the_rest(shares: list[Share], devices: dict[str, Device]) -> list[Share]:
    """The channels of an unmarked meter that reads enough to have all the others behind it."""
    meters = (devices[share.device] for share in shares)
    if not (meter := next(filter(sources.may_hold_others, meters), None)):
        return []
    own = [share for share in shares if devices[share.device].address == meter.address]
    inside = sum(share.amount for share in own)
    outside = sum(share.amount for share in shares) - inside
    return own if 0 < outside * _LAG <= inside else []
