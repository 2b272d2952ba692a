"""SDK calls by which a plugin sends alerts, or is a way out for them."""

import re
from contextlib import ExitStack
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.alerts import ALERTS, Alert, Outgoing, Transport
from homeagent_edge.contracts.kernel import BUS
from homeagent_edge.sdk import (
    MAX_MESSAGE_CHARS,
    HubError,
    InputChannel,
    Message,
    NotFoundError,
    Origin,
    Reply,
    UnavailableError,
    Undo,
)

from ..configuration import as_text
from ..original.injection import is_new
from ..session import Json, Session, serves, shaped

Label = Annotated[str, Meta(min_length=1, max_length=100)]
Address = Annotated[str, Meta(min_length=1, max_length=200)]
Text = Annotated[str, Meta(min_length=1, max_length=MAX_MESSAGE_CHARS)]


class _Described(Struct, forbid_unknown_fields=True):
    label: Label
    shared: Literal["", "owner", "household"] = ""
    link: Literal["", "code", "address"] = ""
    help: Annotated[str, Meta(max_length=500)] = ""
    url: Annotated[str, Meta(max_length=500, pattern="^(https://|$)")] = ""


@serves("alerts.send")
def send(
    session: Session,
    text: Text,
    title: Annotated[str, Meta(max_length=100)] = "",
    urgent: bool = False,
) -> None:
    if is_new(session, "alert", text):
        alert = Alert(text, urgency="urgent" if urgent else "normal", title=title or session.name)
        session.scope.services.get(ALERTS).send(alert)


@serves("alerts.carry")
def carry(session: Session, transport: Json, callback: int) -> None:
    """It takes the plugin's name, so that no other plugin is given its addresses."""
    described, services = shaped(transport, _Described, "the transport"), session.scope.services

    async def hand_over(message: Outgoing) -> None:
        try:
            answer = await session.call(callback, msgspec.to_builtins(message))
        except HubError as error:  # only `gone` may end a link
            raise UnavailableError(str(error)) from None
        if isinstance(answer, dict) and answer.get("gone"):
            raise NotFoundError(as_text(answer["gone"]))

    async def pass_on(reply: Reply, origin: Origin) -> None:
        services.get(ALERTS).chats.pass_on(session.name, reply, origin)

    def register() -> Undo:
        made = Transport(session.name, send=hand_over, **msgspec.structs.asdict(described))
        with ExitStack() as undo:
            if made.link == "code":
                undo.callback(
                    session.sdk.channels.add_input(InputChannel(_channel(session), pass_on))
                )
            undo.callback(_offer(session, made))
            return undo.pop_all().close

    session.drop("transport")
    session.keep(callback, register)
    session.keep("transport", lambda: lambda: session.drop(callback))


def _offer(session: Session, transport: Transport) -> Undo:
    """To the alerts plugin whenever that runs: it may be switched off and on."""
    services, offered = session.scope.services, ExitStack()
    known = None

    def follow(event: object = None) -> None:
        nonlocal known
        if (alerts := services.find(ALERTS)) and alerts is not known:
            offered.callback(alerts.add_transport(transport))
            known = alerts

    follow()
    offered.callback(services.get(BUS).subscribe("plugins_changed", follow, session.name))
    return session.sdk.own(offered.close)


@serves("alerts.link")
async def link(session: Session, code: Text, address: Address, label: Label) -> str | None:
    person = await session.scope.services.get(ALERTS).chats.link(session.name, code, address, label)
    return person.name if person else None


@serves("alerts.person")
def person(session: Session, address: Address) -> str | None:
    found = session.scope.services.get(ALERTS).chats.person_at(session.name, address)
    return found.name if found else None


@serves("alerts.receive")
def receive(session: Session, address: Address, text: Text) -> bool:
    services, channel = session.scope.services, _channel(session)
    if not (sender := services.get(ALERTS).chats.person_at(session.name, address)):
        return False
    # Without `memory.private` they would not count as themselves, and a reminder would be public.
    for permission in ("input", "memory.private"):
        session.scope.need(permission)
    origin = session.scope.lend(Origin(sender, channel, "local", conversation=address))
    services.get(AGENT).submit(Message(text, channel, origin.actor, address), origin)
    return True


@serves("alerts.answer")
def answer(session: Session, address: Address, id_: Label) -> str | None:
    return session.scope.services.get(ALERTS).chats.answer(session.name, address, id_)


def _channel(session: Session) -> str:
    return re.sub(r"\W", "_", session.name)[:46]
