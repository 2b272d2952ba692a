"""The home's electricity in words, for a sentence or a model. Each says what it added up."""

from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, Struct

from homeagent_edge.contracts.history import READ_BY, WHOLE_SHARE
from homeagent_edge.sdk import Device, Origin, Sdk, typed_tool
from homeagent_edge.text.words import listed

from .energy import CURRENCY, Energy, Share, Total
from .energy_sources import produces
from .queries import TIME_FORMS, span

_RANKED = 3
_NO_PRICE = "I don't know your price for a kWh: an owner can enter it in the settings."
_some = partial(listed, most=4)


class _Power(Struct):
    devices: Annotated[list[str], Meta(description="by default, the whole home")] = []
    about: Literal["amount", "cost", "ranking"] = "amount"


class _Use(_Power):
    start: Annotated[str | float, Meta(description=f"{TIME_FORMS}; default today")] = "today"
    end: str | float = "now"
    label: Annotated[str, Meta(max_length=100, description="the period in words")] = ""


class EnergyTools:
    def __init__(self, sdk: Sdk, energy: Energy) -> None:
        self._sdk, self._energy = sdk, energy
        shown = partial(typed_tool, role=READ_BY, on_demand=True, no_memory=True)
        tool = partial(shown, read_only=True, parallel_safe=True)
        sdk.tools.add(tool("energy_power", "The power in use now.", self._power, _Power))
        sdk.tools.add(tool("energy_use", "Electricity used, and its cost.", self._use, _Use))

    async def _power(self, asked: _Power, origin: Origin) -> str:
        total = self._energy.power(self._devices(asked, origin))
        if total.amount is None:
            return _nothing(total, "power", "", bool(asked.devices))
        if asked.about == "ranking":
            return _ranking(total, "is using the most power", "W")
        who, many = _subject(total, bool(asked.devices))
        verb = "are" if many else "is"
        if total.amount < 0:
            return f"{who} {verb} exporting {_amount(-total.amount, 'W')}{_by(total, asked)}."
        said = f"{who} {verb} using {_amount(total.amount, 'W')}{_by(total, asked)}."
        if asked.about == "cost":
            cost = self._energy.cost(total.amount / 1000)
            said += f" {_NO_PRICE}" if cost is None else f" That is {self._money(cost)} an hour."
        return said + _caveats(total, "W", bool(asked.devices))

    async def _use(self, asked: _Use, origin: Origin) -> str:
        energy = self._energy
        start, end = span(self._sdk.clock, str(asked.start), str(asked.end))
        total = await energy.use(start, end, self._devices(asked, origin))
        label = asked.label or ("today" if (asked.start, asked.end) == ("today", "now") else "")
        label = label or "in that time"
        if total.amount is None:
            return _nothing(total, "electricity", f" {label}", bool(asked.devices))
        if asked.about == "ranking":
            return _ranking(total, f"used the most electricity {label}", "kWh")
        counted = total.counted()
        about = "about " if any(share.estimated and share.amount for share in counted) else ""
        who, _ = _subject(total, bool(asked.devices))
        if asked.devices and all(produces(self._sdk.devices.find(one.device)) for one in counted):
            return f"{who} counted {about}{_amount(total.amount, 'kWh')} {label}."
        said = f"{who} used {about}{_amount(total.amount, 'kWh')} {label}{_by(total, asked)}."
        standing = 0 if asked.devices else energy.standing_charge(start, end)
        if (cost := energy.cost(total.amount, standing)) is not None:
            included = f", with {self._money(standing)} of standing charge" if standing else ""
            said += f" That cost {self._money(cost)}{included}."
        elif asked.about == "cost":
            said += f" {_NO_PRICE}"
        length = min(end, self._sdk.clock.time()) - start
        if (known := max(share.known_seconds for share in counted)) < WHOLE_SHARE * length:
            said += f" I have data for only {max(round(100 * known / length), 1)}% of that time."
        return said + _caveats(total, "kWh", bool(asked.devices))

    def _devices(self, asked: _Power, origin: Origin) -> list[Device]:
        return [self._sdk.devices.find(name, origin.area) for name in asked.devices]

    def _money(self, cost: float) -> str:
        currency = self._sdk.settings.get(CURRENCY).strip()
        return f"{cost:.2f} {currency}" if currency[-1:].isalpha() else f"{currency}{cost:.2f}"


def _amount(value: float, unit: str) -> str:
    if unit == "W" and value >= 1000:
        value, unit = value / 1000, "kW"
    digits = 1 if unit == "W" else 3 if value < 0.1 else 2
    return f"{f'{value:.{digits}f}'.rstrip('0').rstrip('.')} {unit}"


def _names(shares: list[Share]) -> str:
    return _some([share.name for share in shares])


def _subject(total: Total, named: bool) -> tuple[str, bool]:
    """Who used it, and whether they are several."""
    counted = total.counted()
    if total.basis == "main_meter" and not named:
        return "The home", False
    return _names(counted), len(counted) > 1


def _by(total: Total, asked: _Power) -> str:
    if total.basis == "main_meter" and not asked.devices:
        return f", by {_names(total.counted())}"
    return " in all" if len(total.counted()) > 1 else ""


def _caveats(total: Total, unit: str, named: bool) -> str:
    said = ""
    if total.basis == "largest_meter":
        rest = [share for share in total.devices if not share.counted and share.amount > 0]
        more = _amount(sum(share.amount for share in rest), unit)
        said = (
            f" I have not added {more} of {_names(rest)}, which it may include."
            " An owner can name the main meter in the settings."
        )
    elif total.basis == "sum" and not named:
        said = " With no reading from a main meter, that is only what I can measure."
    if total.unknown and total.basis != "main_meter":
        said += f" I have nothing from {_some(total.unknown)}."
    if total.left_out:
        said += f" That leaves out {_some(total.left_out)}."
    return said


def _nothing(total: Total, what: str, when: str, named: bool) -> str:
    if total.unknown:
        return f"I have no reading of {what} from {_some(total.unknown)}{when}."
    if total.devices:
        return f"{_names(total.devices)} fed power in, and used none."
    return f"I have no device{' there' if named else ''} that measures {what}."


def _ranking(total: Total, most: str, unit: str) -> str:
    parts = total.basis in ("main_meter", "largest_meter")
    shares = [one for one in total.devices if one.counted is not parts and one.amount > 0]
    if not shares:
        return "I can see no single device that " + most.replace("the most", "any") + "."
    first, *rest = shares[:_RANKED]
    others = listed([f"{share.name} ({_amount(share.amount, unit)})" for share in rest])
    then = f" Then {others}." if rest else ""
    return f"{first.name} {most}: {_amount(first.amount, unit)}.{then}"
