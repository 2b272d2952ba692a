"""The stateless health checks. Each only reads."""

import asyncio
import os
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import HOST
from homeagent_edge.sdk import HubError, Sdk
from homeagent_edge.text.words import listed, sentence

if TYPE_CHECKING:
    from apsw import Connection

LOW_SPACE_MB = 200
READ_SECONDS = 20


class Finding(Struct, frozen=True, omit_defaults=True):
    name: str
    ok: bool
    detail: str
    known_cause: bool = False
    """It follows from a problem that is already shown."""


async def database(sdk: Sdk) -> Finding:
    try:
        async with asyncio.timeout(READ_SECONDS):
            tables = await sdk.database.read(_read_each_table)
    except TimeoutError:
        return Finding("database", False, "The database does not answer: the card may be failing.")
    except HubError as error:
        return Finding("database", False, f"The database cannot be read. {error}")
    return Finding("database", True, f"{tables} tables can be read.")


def _read_each_table(db: "Connection") -> int:
    """A full integrity check would hold up every command for as long as the file takes to read."""
    Path(db.filename).stat()  # a deleted file stays readable while open, and is lost on restart
    query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0"
    tables = [str(name).replace('"', '""') for (name,) in db.execute(query)]
    for table in tables:
        db.execute(f'SELECT * FROM "{table}" LIMIT 1').fetchall()
    return len(tables)


def disk(sdk: Sdk) -> Finding:
    folder = sdk.launch.data_dir
    try:
        found = os.statvfs(folder)
    except OSError as error:
        return Finding(
            "disk", False, f"The data folder {folder} is out of reach: {error.strerror}."
        )
    if found.f_flag & os.ST_RDONLY:
        return Finding("disk", False, "The disk is read-only, so nothing is saved. Check the card.")
    free = found.f_bavail * found.f_frsize // 10**6
    if free < LOW_SPACE_MB:
        return Finding("disk", False, f"The disk has only {free} MB left. Free some space.")
    return Finding("disk", True, f"{free:,} MB are free.")


def plugins(sdk: Sdk) -> Finding:
    states = sdk.services.get(HOST).plugins()
    if failed := [plugin.name for plugin in states if plugin.failed]:
        return Finding("plugins", False, f"These plugins could not start: {listed(failed)}.")
    return Finding("plugins", True, f"{sum(plugin.enabled for plugin in states)} are running.")


def devices(sdk: Sdk) -> Finding:
    home = sdk.services.find(HOME)
    known = home.devices() if home else []
    if lost := [device for device in known if not device.available]:
        by_cause: dict[str | None, list[str]] = {}
        for device in lost:
            by_cause.setdefault(device.problem, []).append(device.name)
        if unexplained := by_cause.get(None):
            detail = f"Out of reach: {listed(unexplained)}. Check power and range."
            return Finding("devices", False, detail)
        causes = [sentence(f"{listed(names, most=3)}: {why}") for why, names in by_cause.items()]
        return Finding("devices", False, f"Out of reach: {' '.join(causes[:3])}", known_cause=True)
    return Finding("devices", True, f"None of {len(known)} is out of reach.")
