"""Sends the demo's first alert, once."""

from homeagent_edge.contracts.alerts import ALERTS, Alert
from homeagent_edge.sdk import Sdk

from .api_client import all_joined, once


async def send_an_alert(sdk: Sdk) -> None:
    await once(sdk, "alert", _send)


async def _send(sdk: Sdk) -> None:
    await all_joined(sdk)
    await sdk.until_ready()
    levels = [(it.state.get("battery"), it.name) for it in sdk.devices.all()]
    known = [(level, name) for level, name in levels if isinstance(level, int | float)]
    if known and (alerts := sdk.services.find(ALERTS)):
        level, name = min(known)
        alerts.send(Alert(f"The battery of {name} is down to {level:.0f}%."))
