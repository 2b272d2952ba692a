"""A household with phones, which a plugin reaches as an installed one would."""

import logging

import pytest

from homeagent_edge.sdk import Actor, HubError, Kind, Property, Role
from homeagent_edge.sdk.testing import fake_device
from tests.skills.household import DEVICES, Household
from tests.support.hub import plugin

SENSORS = [
    fake_device("Cellar Leak", Kind.SENSOR, "Cellar", Property("water_leak", "boolean")),
    fake_device("Gas Meter", Kind.SENSOR, "Cellar", Property("gas", "number")),
    fake_device(
        "Boiler Guard",
        Kind.SENSOR,
        "Cellar",
        *(Property(name, "boolean") for name in ("gas", "carbon_monoxide")),
    ),
]


class Phones(Household):
    """`got` holds each alert that went out. The address "" is the shared phone."""

    def __init__(self, data_dir):
        super().__init__(data_dir, devices=[*DEVICES, *SENSORS])
        self.got, self.trouble, self.shared = [], None, "owner"
        self.plugins = [*self.plugins, plugin("pager", self._start_pager)]

    async def _start_pager(self, sdk):
        self.pager = sdk
        await self.offer(self.shared)

    async def offer(self, shared):
        async def send(alert):
            if isinstance(self.trouble, str):
                raise HubError(self.trouble)
            if not self.trouble:
                self.got.append(alert)
            return self.trouble

        self.shared = shared
        transport = {"label": "pager", "shared": shared, "link": "address"}
        await self.pager.call("alerts.carry", transport=transport, fn=send)

    async def texts(self):
        """What has gone out since the last call, with its address."""
        await self.wait(0.001)
        got, self.got = self.got, []
        return sorted((alert["address"], alert["text"]) for alert in got)

    async def person(self, name, role="member", *, phone=True):
        """Their actor and their key. A phone's address is their name."""
        user = await self.api("POST", "/users", {"name": name, "role": "member"})
        key = (await self.api("POST", "/keys", {"user": user["id"]}))["key"]
        if phone:
            link = {"transport": "pager", "address": name}
            await self.api("POST", "/alerts/destinations", link, key=key)
        await self.api("PATCH", f"/users/{user['id']}", {"role": role})
        return Actor(user["id"], name, Role(role), signed_in=True), key

    async def alert(self, text, **more):
        return (await self.api("POST", "/alerts", {"text": text, **more}))["response"]

    async def alerts(self, **options):
        return (await self.api("GET", "/alerts", **options))["alerts"]


@pytest.fixture
async def hub(tmp_path, caplog):
    await (hub := Phones(tmp_path / "data")).start()
    await hub.api("PUT", "/settings", {"key": "core.timezone", "value": "Europe/Berlin"})
    yield hub
    await hub.stop()
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR] == []
