"""Actions that say something: a message to people, or a request to the hub."""

from typing import TYPE_CHECKING, get_args

from msgspec import structs

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.alerts import ALERTS, Alert, Urgency
from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.contracts.people import PEOPLE
from homeagent_edge.contracts.rules import HIDDEN, RULES_CHANNEL, FormField, Reading, Rule, Step
from homeagent_edge.contracts.visibility import may_see, private_to
from homeagent_edge.sdk import (
    Action,
    Actor,
    BusyError,
    HubError,
    Message,
    NotFoundError,
    Role,
    new_id,
)
from homeagent_edge.text import names
from homeagent_edge.text.words import listed, sentence

from .. import placeholders
from ..registry import ActionType, Context, Said, only
from ..resending import Unsent
from ..validation import Validator

if TYPE_CHECKING:
    from ..engine import Engine

EVERYONE, WHOEVER = "everyone", "{device}"
_TO = FormField("to", "To", "person")
_URGENCY = FormField("urgency", "Urgency", "choice", choices=get_args(Urgency))
_HINT = "{device} and {value} stand for what set the rule off."


class _Speech(ActionType):
    def checked(self, step: Step, validator: Validator) -> Step:
        def by_id(device: str, name: str) -> str:
            return self.engine.readings.checked(Reading(device, name), validator.area).device

        text = placeholders.with_devices(getattr(step, self.key).strip(), by_id)
        to = names.fold(step.to)
        if to in ("household", "the household", "everybody", EVERYONE):
            to = EVERYONE
        elif to not in ("", "me"):
            to = WHOEVER if step.to == WHOEVER else self._user(step.to).id
        return structs.replace(step, to=to, **{self.key: text})

    def quoted(self, text: str) -> str:
        """The sentence that quotes it brings its own full stop."""
        text = placeholders.with_devices(text, lambda device, _: self.home.name_of(device))
        return f"“{text if text.endswith('..') else text.removesuffix('.')}”"

    def whom(self, step: Step) -> str:
        users = {user.id: user.name for user in self.sdk.services.get(AUTH).users()}
        users |= {"me": "its maker", EVERYONE: EVERYONE, WHOEVER: "whoever set it off"}
        return users.get(step.to or "me", "someone who has been removed")

    def problem(self, part: Step) -> str:
        gone = self.whom(part).endswith("been removed") if part.to else False
        return "The person whom it tells has been removed." if gone else ""

    def filled(self, text: str, context: Context, *, request: bool = False) -> str:
        rule, firing, readings = context.rule, context.firing, self.engine.readings
        return placeholders.filled(text, rule, firing, self.home, readings, request=request)

    async def tell(self, step: Step, text: str, context: Context) -> Said:
        """The runs are for the whole household to read, so they get none of it."""
        rule, own = context.rule, step.to in ("", "me")
        if _is_reply(step, context):
            return Said(sentence(text) if may_see(context.cause.actor, rule.audience) else "")
        alerts = self.sdk.services.find(ALERTS)
        if alerts and (step.to or (step.message and not rule.rings_as)):  # a ring alerts by itself
            to = self._recipient(step, context)
            private = own and bool(step.prompt or rule.audience) and to is not None
            alerts.send(
                Alert(text, to, step.urgency, private, shown=own and step.urgency == "normal")
            )
        if own or not alerts:
            await self.engine.runner.tell_maker(rule, text, context.cause)
        return Said()

    def _recipient(self, step: Step, context: Context) -> str | None:
        if step.to == WHOEVER:
            if not (device := self.home.get(context.firing.device if context.firing else "")):
                return private_to(context.cause.actor)
            people = self.sdk.services.find(PEOPLE)
            return (people and people.user_of(device.id)) or self._user(device.name).id
        return recipient(step, context.rule)

    def _user(self, name: str) -> Actor:
        users = self.sdk.services.get(AUTH).users()
        for user in users:
            if name == user.id or names.fold(name) == names.fold(user.name):
                return user
        known = listed([user.name for user in users], most=12)
        raise NotFoundError(f"nobody here is called {name[:50]}; there is {known}")


def _is_reply(step: Step, context: Context) -> bool:
    """What it says goes to whoever has just run the rule, and to nobody else."""
    return step.to in ("", "me") and not context.firing and step.urgency == "normal"


def recipient(step: Step, rule: Rule) -> str | None:
    if step.to in ("", "me"):
        return private_to(rule.heard_by.actor)
    return None if step.to in (EVERYONE, WHOEVER) else step.to


class SendMessage(_Speech):
    """Tells the conversation that made the rule, and alerts its maker or someone else.

    {"message": "{device} is at {value}", "to": "everyone", "urgency": "urgent"}
    """

    key, title = "message", "Send a message"
    fields = FormField("message", "Message", required=True, hint=_HINT), _TO, _URGENCY
    other_keys = ("channel",)

    def claims(self, part: Step) -> bool:
        return bool(part.message.strip())

    def check(self, part: Step, validator: Validator) -> Step:
        if part.channel:
            only(part, "a message to a channel", ("message", "channel"))
            outputs = [channel.name for channel in self.sdk.channels.all() if channel.capabilities]
            if part.channel not in outputs:
                known = f"; there is {listed(outputs)}" if outputs else ""
                raise NotFoundError(f"there is no channel called {part.channel} to send to{known}")
        return self.checked(part, validator)

    def say(self, part: Step) -> str:
        if part.message == HIDDEN:
            return "say something private"
        text = self.quoted(part.message)
        how = {"urgent": " urgently", "emergency": " as an emergency"}.get(part.urgency, "")
        if part.channel or part.to not in ("", "me"):
            return f"send {text} to {part.channel or self.whom(part)}{how}"
        return f"say {text}{how}"

    def needs_earlier(self, step: Step) -> bool:
        return bool(placeholders.readings_in(step.message))

    async def run(self, step: Step, context: Context) -> Action | str:
        text = self.filled(step.message, context)
        if not step.channel:
            return await self.tell(step, text, context)
        rule, cause, firing = context.rule, context.cause, context.firing
        step = structs.replace(step, message=text)
        try:
            await self.engine.resender.send(step, cause)
        except HubError as error:
            if firing:
                unsent = Unsent(step, cause, firing.key(rule), sentence(str(error)))
                self.engine.resender.failed(rule.id, unsent, held=firing.holds(rule))
            return sentence(str(error))
        return Said()


class Ask(_Speech):
    """Says any request or question to the hub, and tells the rule's maker the reply.

    It is said in the maker's name, with at most a member's rights. With `to`, the reply is an
    alert. If someone else runs the rule, it is in their name, and sees nothing private unless the
    reply goes straight back to them. It is skipped while its last one is being answered.

    {"prompt": "which windows are open?", "to": "me"}
    """

    key, title = "prompt", "Ask the assistant"
    fields = (
        FormField("prompt", "What to ask", required=True, hint="Any request or question."),
        FormField("to", "Send the answer to", "person"),
    )
    other_keys = ("urgency",)

    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self._asking: set[tuple[str, str]] = set()

    def claims(self, part: Step) -> bool:
        return bool(part.prompt.strip())

    def check(self, part: Step, validator: Validator) -> Step:
        return self.checked(part, validator)

    def say(self, part: Step) -> str:
        to = f" and send the answer to {self.whom(part)}" if part.to else ""
        return f"ask the assistant {self.quoted(part.prompt)}{to}"

    async def run(self, step: Step, context: Context) -> Action | str:
        """In a conversation of its own, and one at a time: a model may charge for each."""
        rule, text = context.rule, self.filled(step.prompt, context, request=True)
        if (rule.id, text) in self._asking:
            raise BusyError("its last prompt was still being answered")
        cause = self.engine.guards.for_others(context)
        actor, conversation = cause.actor, rule.id
        if actor.id != rule.maker.actor.id and not _is_reply(step, context):
            # Its maker has chosen who gets the answer, so that must hold nothing of the runner's.
            actor, conversation = structs.replace(actor, signed_in=False), f"{rule.id} shared"
        if actor.role is Role.OWNER:  # nobody is there to watch, so it cannot administer
            actor = structs.replace(actor, role=Role.MEMBER)
        origin = structs.replace(
            cause,
            actor=actor,
            channel=RULES_CHANNEL,
            via="rule",
            id=new_id(),
            conversation=conversation,
        )
        message = Message(text, RULES_CHANNEL, actor, conversation, cause.area, no_memory=True)
        self._asking.add((rule.id, text))
        try:
            reply = await self.sdk.services.get(AGENT).ask(message, origin)
        finally:
            self._asking.discard((rule.id, text))
        return await self.tell(step, reply.response, context)
