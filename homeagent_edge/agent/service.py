"""The `agent` service, as other plugins see it."""

from contextlib import ExitStack

from msgspec.structs import replace

from ..sdk import (
    HOUSEHOLD,
    MAX_MESSAGE_CHARS,
    DeniedError,
    HubError,
    InvalidError,
    Message,
    Origin,
    Reply,
    TooLargeError,
)
from ..sdk._hub.scope import contain
from ..sdk._hub.visibility import private_to
from ..sdk._hub.words import sentence
from .lanes import Lane
from .parts import Parts
from .turn import Turn, announce
from .turnlog import TurnRecord

MOST_IMAGES = 4
LONGEST_LABEL = 200
DELIVER_SECONDS = 10


def _check(message: Message) -> None:
    if not (message.text.strip() or message.images):
        raise InvalidError("the message is empty")
    if len(message.text) > MAX_MESSAGE_CHARS:
        raise TooLargeError(f"a message may be at most {MAX_MESSAGE_CHARS} characters long")
    for what in ("conversation", "channel", "area"):
        if len(getattr(message, what) or "") > LONGEST_LABEL:
            raise InvalidError(f"{what} may be at most {LONGEST_LABEL} characters long")
    if len(message.images) > MOST_IMAGES:
        raise TooLargeError(f"a message may carry at most {MOST_IMAGES} images")
    if not all(image.startswith(("data:image/", "https://")) for image in message.images):
        raise InvalidError("an image must be a data:image/ or https:// URL")
    try:
        (message.text + message.conversation + message.channel).encode()
    except UnicodeEncodeError:
        raise InvalidError("the message is not valid Unicode text") from None


class Agent:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.log = parts.log
        self.add_tool = parts.toolbox.add
        self.tools = parts.toolbox.all
        self.call = parts.caller.call
        self.keep_private = parts.news.keep_private
        self.add_hook = parts.hooks.add
        self.hooks = parts.hooks.all
        self.add_input = parts.channels.add_input
        self.add_output = parts.channels.add_output
        self.add_device = parts.channels.add_device
        self.channels = parts.channels.all

    async def ask(self, message: Message, origin: Origin) -> Reply:
        if origin.via == "rule":
            origin = self._with_todays_rights(origin)
        with ExitStack() as place:
            return await Turn(self._parts, message, origin).run(self._admit(message, origin, place))

    def submit(self, message: Message, origin: Origin) -> None:
        place = ExitStack()
        lane = self._admit(message, origin, place)

        async def answer() -> None:
            with place:
                try:
                    reply = await Turn(self._parts, message, origin).run(lane)
                except HubError as error:
                    reply = Reply(sentence(str(error)), origin.conversation, origin.id, "none", ())
            await self._hand_over(reply, origin)

        self._parts.sdk.spawn(answer())

    async def deliver(self, reply: Reply, origin: Origin) -> None:
        self._parts.log.add(origin, TurnRecord(self._parts.sdk.clock.time(), "", reply))
        announce(self._parts, reply, origin)
        if not await self._hand_over(reply, origin) and origin.via in ("rule", "timer"):
            text = f"I could not pass this on over {origin.channel}: {reply.response}"
            key, audience = f"undelivered {origin.channel} {hash(text)}", private_to(origin.actor)
            self._parts.kernel.status.report("agent", key, text, audience=audience)

    def _with_todays_rights(self, origin: Origin) -> Origin:
        """A rule holds its maker as they were when they saved it."""
        actor = origin.actor
        if actor.id == HOUSEHOLD.id or actor.id.startswith("plugin:"):
            return origin
        if not (user := self._parts.kernel.users.find(actor.id)):
            raise DeniedError(f"{actor.name} has been removed, so nothing is asked in their name")
        if user.role.covers(actor.role):
            return origin
        return replace(origin, actor=replace(actor, role=user.role))

    def _admit(self, message: Message, origin: Origin, place: ExitStack) -> Lane:
        _check(message)
        if message.interrupt:
            self._parts.lanes.interrupt(origin.thread)
        return place.enter_context(self._parts.lanes.join(origin.thread))

    async def _hand_over(self, reply: Reply, origin: Origin) -> bool:
        channel = self._parts.channels.input(origin.channel)
        if channel and channel.deliver:
            try:
                async with self._parts.sdk.clock.timeout(DELIVER_SECONDS):
                    await contain(channel.deliver(reply, origin))
            except Exception as error:
                self._parts.sdk.log.warning("could not reply on %s: %r", origin.channel, error)
                return False
        return True
