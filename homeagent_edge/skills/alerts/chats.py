"""Links a chat to a person by a code, and serves the transports that also receive."""

import re
import secrets
from typing import TYPE_CHECKING

from homeagent_edge.contracts.alerts import Alert
from homeagent_edge.sdk import Actor, NotFoundError, Origin, Reply, Sdk, new_id
from homeagent_edge.text.words import sentence

from .destinations import Destination

if TYPE_CHECKING:
    from .service import AlertService

CODE_SECONDS = 600
CODE_LENGTH = 10
ECHO_SECONDS = 5
REPLY_SECONDS = 3600
_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


class Chats:
    def __init__(self, sdk: Sdk, service: "AlertService") -> None:
        self._sdk, self._service, self._destinations = sdk, service, service.destinations
        self._codes: dict[tuple[str, str], tuple[str, float]] = {}
        """By transport and user, with when each ends."""
        self._lately: list[tuple[float, str, str, bool]] = []

    def new_code(self, transport: str, user: Actor) -> str:
        """One of 31^10, which nobody guesses in ten minutes. One that is unused is given again."""
        code, ends = self._codes.get((transport, user.id), ("", 0))
        if self._sdk.clock.monotonic() >= ends:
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

    def pass_on(self, transport: str, reply: Reply, origin: Origin) -> None:
        destination, text = self._destinations.at(transport, origin.conversation), reply.response
        if not (destination and destination.user == origin.actor.id and text.strip()):
            return
        if not (reply.follow_up and self.is_echo(destination, text, as_reply=True)):
            alert = Alert(text, destination.user, "urgent", private=True, expires=REPLY_SECONDS)
            self._service.outbox.add(new_id(), alert, destination, self._sdk.clock.time())

    def is_echo(self, destination: Destination, text: str, *, as_reply: bool) -> bool:
        """What was asked for in a chat comes back both as a later reply and as an alert."""
        now, text = self._sdk.clock.monotonic(), sentence(text)
        self._lately = [said for said in self._lately if now - said[0] < ECHO_SECONDS]
        for said in self._lately:
            if said[1:] == (destination.id, text, not as_reply):
                self._lately.remove(said)
                return True
        self._lately.append((now, destination.id, text, as_reply))
        return False
