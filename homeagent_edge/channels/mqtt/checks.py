"""The doctor's check that the broker takes the hub's login."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from typing import Any

from homeagent_edge.contracts.doctor import DoctorContext
from homeagent_edge.contracts.kernel import Finding
from homeagent_edge.sdk import HubError, new_id
from homeagent_edge.text.words import sentence

from .address import parse_url
from .connection import Connection


def broker(context: DoctorContext, settings: Mapping[str, Any]) -> Iterator[Finding]:
    url = context.broker_url or settings.get("url", "")
    if context.hub and context.hub.mqtt.connected:
        yield Finding("broker", "ok", "The hub is connected to its broker.")
    elif not url and not (context.hub and context.hub.mqtt.configured):
        yield Finding("broker", "unknown", "No broker is set.")
    elif trouble := (url and asyncio.run(_try_broker(url, settings.get("ca_file", "")))) or (
        context.hub and "The hub is not connected to its broker."
    ):
        advice = "Check that it runs (`systemctl status mosquitto`), and its address and login."
        yield Finding("broker", "problem", trouble, advice, 60)
    else:
        yield Finding("broker", "ok", "The broker takes the hub's login.")


async def _try_broker(url: str, ca_file: str) -> str | None:
    try:
        address, log = parse_url(url, ca_file), logging.getLogger("homeagent.doctor")
        connection = Connection(address, f"doctor-{new_id()}", lambda message: None, log)
        await connection.open()
    except HubError as error:
        return sentence(str(error))
    await connection.close()
    return None
