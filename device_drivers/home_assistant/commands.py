"""Turns a command into service calls, and makes them."""

import asyncio
from collections.abc import Callable

from msgspec import Struct

from homeagent_edge.sdk import (
    AlarmCodes,
    DriverLink,
    HubError,
    InvalidError,
    Sdk,
    State,
    UnavailableError,
)

from .appliances import SEARCH
from .connection import Connection
from .domain import Call
from .entity import Entity
from .grouping import Entry
from .mirror import Mirror

MAX_LATE_SECONDS = 10
"""The later calls of one command wait for the earlier ones, but no longer than this."""


class _Media(Struct):
    media_content_id: str
    media_content_type: str
    can_play: bool = True


class _Found(Struct):
    result: list[_Media]


class _Answer(Struct):
    response: dict[str, _Found]


class Commands:
    def __init__(self, sdk: Sdk, link: DriverLink) -> None:
        self._sdk, self._link = sdk, link
        self._codes = AlarmCodes(sdk)

    def code_reader(self, entry: Entry) -> Callable[[], str] | None:
        """Asking for it also puts its setting on the page."""
        entity = entry.entities[0]
        if entity.domain and entity.domain.needs_code(entity.state, {}):
            return self._codes.reader(f"Home Assistant's entity {entity.key}", entry.info.name)
        return None

    async def send(self, mirror: Mirror, key: str, changes: State) -> None:
        entry = mirror.entries.get(key)
        if not entry or not (domain := entry.entities[0].domain):
            raise InvalidError("Home Assistant no longer has it")
        entity, hint = entry.entities[0], ""
        calls = domain.write(entity.state, changes)
        if domain.needs_code(entity.state, changes) and (read := self.code_reader(entry)):
            try:
                calls = [(service, data | {"code": read()}) for service, data in calls]
            except InvalidError as error:  # Home Assistant may have a default code for it
                hint = str(error)
        # A slow call outlasts the hub's wait for it, and may still fail after that.
        work = self._run(mirror.connection, key, entity, changes, calls, hint)
        await asyncio.wait([self._sdk.spawn(work)])

    async def _run(
        self,
        connection: Connection,
        key: str,
        entity: Entity,
        changes: State,
        calls: list[Call],
        hint: str,
    ) -> None:
        latest = self._sdk.clock.monotonic() + MAX_LATE_SECONDS
        try:
            for service, data in calls:
                if service == SEARCH:
                    service, data = await _search(connection, entity.id, data["search_query"])
                if self._sdk.clock.monotonic() > latest:
                    raise InvalidError("Home Assistant was too slow, so the rest was not sent")
                await connection.call(service, entity.id, data)
        except UnavailableError:
            return  # it may have got there, so this is unconfirmed and not failed
        except HubError as error:
            self._link.fail(key, hint or str(error))
            return
        # Home Assistant sends nothing for a device that already was as asked.
        state = entity.read()
        part_way = changes.get("open") and state.get("position") not in (None, 100)
        if entity.available and not part_way:
            self._link.report(key, {name: state[name] for name in changes.keys() & state.keys()})


async def _search(connection: Connection, entity_id: str, wanted: str) -> Call:
    answer = await connection.ask(
        "call_service",
        _Answer,
        domain="media_player",
        service=SEARCH,
        target={"entity_id": entity_id},
        service_data={"search_query": wanted},
        return_response=True,
    )
    for found in answer.response.values():
        for media in found.result:
            if media.can_play:
                where = {"media_content_id": media.media_content_id}
                return "play_media", where | {"media_content_type": media.media_content_type}
    raise InvalidError(f"it found nothing called {wanted[:100]}")
