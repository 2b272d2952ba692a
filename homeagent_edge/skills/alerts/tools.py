"""The tools through which models and the local parser reach alerts."""

from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from homeagent_edge.contracts.alerts import Alert, Urgency
from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.contracts.visibility import private_to
from homeagent_edge.sdk import (
    MAX_MESSAGE_CHARS,
    InvalidError,
    NotFoundError,
    Origin,
    Role,
    Sdk,
    typed_tool,
)
from homeagent_edge.sdk.typed_tools import NoArguments
from homeagent_edge.text import names
from homeagent_edge.text.words import listed

from .service import AlertService

_SEND = "Send a message to phones: to a person by name, to `me`, or else to the household."
_ANSWER = "Say that someone is seeing to a smoke, gas or leak alert, which stops its repeats."


class NewAlert(Struct, forbid_unknown_fields=True):
    text: Annotated[str, Meta(max_length=MAX_MESSAGE_CHARS)]
    to: str = ""
    urgent: bool = False
    private: bool = False


def send(sdk: Sdk, service: AlertService, asked: NewAlert, origin: Origin) -> str:
    if not asked.text.strip():
        raise InvalidError("the message is empty")
    to = _recipient(sdk, asked.to, origin)
    if asked.private and not to:
        raise InvalidError("say whom a private message is for")
    title = f"From {origin.actor.name}" * (origin.actor.signed_in and to != origin.actor.id)
    urgency: Urgency = "urgent" if asked.urgent else "normal"
    service.send(Alert(asked.text.strip(), to, urgency, asked.private, title=title))
    waits = (
        not asked.urgent
        and service.reaches(to, private=asked.private)
        and service.quiet_hours.end(to)
    )
    reach = service.describe_reach(to, private=asked.private)
    return f"{reach} It waits for quiet hours to end." if waits else reach


def _recipient(sdk: Sdk, name: str, origin: Origin) -> str | None:
    users, wanted = sdk.services.get(AUTH).users(), names.fold(name)
    for user in users:
        if name == user.id or wanted == names.fold(user.name):
            return user.id
    if wanted in ("", "everyone", "household"):
        return None
    if wanted == "me":
        return private_to(origin.actor)
    known = listed([user.name for user in users])
    raise NotFoundError(f"I know nobody called {name[:100]}; I know {known}")


def add_tools(sdk: Sdk, service: AlertService) -> None:
    async def send_one(asked: NewAlert, origin: Origin) -> str:
        return send(sdk, service, asked, origin)

    async def answer(_: NoArguments, origin: Origin) -> str:
        return service.answer_emergencies(origin) or "No alert is waiting for an answer."

    tool = partial(typed_tool, on_demand=True, no_memory=True)
    sdk.tools.add(tool("alert_send", _SEND, send_one, NewAlert, role=Role.MEMBER))
    sdk.tools.add(tool("alert_answer", _ANSWER, answer, NoArguments))
