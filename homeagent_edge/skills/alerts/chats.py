"""Links a chat to a person by a code, and serves the transports that also receive."""

import re
import secrets
from typing import TYPE_CHECKING

from homeagent_edge.contracts.alerts import Alert
from homeagent_edge.sdk import Actor, NotFoundError, Origin, Sdk

from .destinations import Destination

if TYPE_CHECKING:
    from .service import AlertService

CODE_SECONDS = 600
CODE_LENGTH = 10
ECHO_SECONDS = 5
_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


class Chats:
    def __init__(self, sdk: Sdk, service: "AlertService") -> None:
        self._sdk, self._service, self._destinations = sdk, service, service.destinations
        self._codes: dict[tuple[str, str], tuple[str, float]] = {}
        """By transport and user, with when each ends."""
        self._passed_on: dict[str, tuple[str, float]] = {}

    def new_code(self, transport: str, user: Actor) -> str:
        """One of 31^10, which nobody guesses in ten minutes. It ends their earlier one."""
        code = "".join(secrets.choice(_LETTERS) for _ in range(CODE_LENGTH))
        self._codes[transport, user.id] = code, self._sdk.clock.monotonic() + CODE_SECONDS
        return code

    async def link(self, transport: str, code: str, address: str, label: str) -> Actor | None:
        given, now = re.sub("[^A-Z0-9]", "", code.upper()), self._sdk.clock.monotonic()
        for (name, user_id), (wanted, ends) in self._codes.items():
            fits = name == transport and now < ends and secrets.compare_digest(given, wanted)
            if fits and (person := self._destinations.person(user_id)):
                del self._codes[name, user_id]
                await self._destinations.add(transport, address, label, person)
                await self._sdk.audit(Origin(person, transport), f"linked {label} for alerts")
                return person
        return None

    def person_at(self, transport: str, address: str) -> Actor | None:
        destination = self._destinations.at(transport, address)
        return self._destinations.person(destination.user) if destination else None

    def answer(self, transport: str, address: str, alert_id: str) -> str | None:
        person = self.person_at(transport, address)
        try:
            return self._service.answer(alert_id, person) if person else None
        except NotFoundError:
            return "That is over."

    async def pass_on(self, transport: str, address: str, text: str) -> None:
        if not (destination := self._destinations.at(transport, address)):
            return
        now = self._sdk.clock.time()
        if not any(
            record.alert.text == text
            and now - record.at < ECHO_SECONDS
            and destination.id in record.outcomes
            for record in self._service.store.all()
        ):
            self._passed_on[destination.id] = text, self._sdk.clock.monotonic()
            reply = Alert(text, destination.user, "urgent", private=True, shown=True)
            self._service.send(reply, only=destination)

    def has_heard(self, destination: Destination, text: str) -> bool:
        """What was asked for in a chat comes back both as a reply and as an alert."""
        said, at = self._passed_on.get(destination.id, ("", 0))
        return said == text and self._sdk.clock.monotonic() - at < ECHO_SECONDS
