"""The `alerts` service: a message to a person or the household, by whatever reaches them.

    alerts.send(Alert("The washing is done.", to=private_to(maker)))
    reply = f"Saved. {alerts.describe_reach(private_to(maker))}"

Three things become alerts by themselves, and are not to be sent again: a ring that was announced
with `announce_ring`, a request for approval, and whatever is given to `StatusBoard.report`.

    alert_send    {text, to?, urgent?}    `to` is a person's name; without it, the household
    alert_answer  {}                      someone is seeing to the smoke, gas or leak
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from msgspec import Struct

from .chat import Reply
from .events import Undo
from .identity import Actor, Origin, Role
from .services import Service

Urgency = Literal["normal", "urgent", "emergency"]
"""`normal` waits for quiet hours to end, and `urgent` does not. An `emergency` is also said by
every speaker, and is repeated until someone answers."""
HAZARDS = {
    "smoke": "smoke",
    "gas": "gas",
    "carbon_monoxide": "carbon monoxide",
    "water_leak": "a water leak",
}
"""The properties that are an emergency while they are true, each with what it finds."""


class Alert(Struct, frozen=True, omit_defaults=True):
    text: str
    to: str | None = None
    """A user's id. None is the household."""
    urgency: Urgency = "normal"
    private: bool = False
    """Only for the devices of `to`. Otherwise a shared one will do, if they have none."""
    role: Role = Role.MEMBER
    """For the household, the least role that gets it."""
    title: str = ""
    key: str = ""
    """The sender's name for it, in `withdraw` and in the event `alert_answered`."""
    shown: bool = False
    """The sender shows it on the page itself, so it needs no card there."""
    button: str = ""
    """The label of a button that answers it."""
    expires: float = 86400
    """The seconds for which it is worth sending."""


class Outgoing(Struct, frozen=True):
    """An alert as a transport gets it."""

    id: str
    address: str
    """What the destination was linked with. Empty for the transport's shared one."""
    title: str
    text: str
    urgency: Urgency
    button: str
    expires: float


@dataclass(frozen=True)
class Transport:
    """A way out to phones."""

    name: str
    label: str
    send: Callable[[Outgoing], Awaitable[None]]
    """Raises `HubError` to be tried again, or `NotFoundError` if the address is gone for good."""
    shared: Literal["", "owner", "household"] = ""
    """It has a destination that needs no link. The first owner's also gets their private alerts."""
    link: Literal["", "code", "address"] = ""
    """How a person adds a destination: by sending a code from it, or by typing its address."""
    help: str = ""
    """Tells them how. `{code}` stands for the code, here and in `url`."""
    url: str = ""


class Chats(Protocol):
    """For a transport that also receives. Each call gives None for a stranger."""

    async def link(self, transport: str, code: str, address: str, label: str) -> Actor | None:
        """Make `address` a destination of whoever was given the code."""

    def person_at(self, transport: str, address: str) -> Actor | None: ...

    def answer(self, transport: str, address: str, alert_id: str) -> str | None:
        """An alert's button was pressed there. Gives the reply."""

    def pass_on(self, transport: str, reply: Reply, origin: Origin) -> None:
        """Send a reply to the chat whose address is the origin's conversation."""


class Alerts(Protocol):
    @property
    def chats(self) -> Chats: ...

    def send(self, alert: Alert) -> None:
        """Show it on the page, and queue it for phones. The queue outlives a restart."""

    def withdraw(self, key: str) -> None:
        """Stop sending and repeating the alerts with this key."""

    def reaches(self, to: str | None, *, private: bool = False) -> bool:
        """Whether such an alert would get further than the page."""

    def describe_reach(self, to: str | None, *, private: bool = False) -> str:
        """For a reply to `to`: a sentence on where it would go, or that it can only be shown."""

    def in_emergency(self) -> bool:
        """Whether one is waiting for an answer."""

    def answer_emergencies(self, by: Origin) -> str:
        """Gives the reply, or "" if there was none to answer."""

    def add_transport(self, transport: Transport) -> Undo: ...


class Pages(Protocol):
    def is_open(self, user_id: str) -> bool:
        """Whether they have the page in view."""


ALERTS = Service[Alerts]("alerts")
PAGES = Service[Pages]("pages")
