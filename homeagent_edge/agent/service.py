"""Implements the `agent` service for other plugins."""

from contextlib import ExitStack

from msgspec.structs import replace

from homeagent_edge.contracts.events import Undo
from homeagent_edge.contracts.language import AddedIntent, SkillModule
from homeagent_edge.contracts.scope import contain
from homeagent_edge.contracts.visibility import private_to
from homeagent_edge.sdk import (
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
from homeagent_edge.text.words import sentence

from .deps import Deps
from .queues import TurnQueue
from .satellites import Satellites
from .turn import Turn, announce
from .turn_log import TurnRecord

MAX_IMAGES = 4
MAX_LABEL = 200
DELIVER_SECONDS = 10


def _check(message: Message) -> None:
    if not (message.text.strip() or message.images):
        raise InvalidError("the message is empty")
    if len(message.text) > MAX_MESSAGE_CHARS:
        raise TooLargeError(f"a message may be at most {MAX_MESSAGE_CHARS} characters long")
    for what in ("conversation", "channel", "area"):
        if len(getattr(message, what) or "") > MAX_LABEL:
            raise InvalidError(f"{what} may be at most {MAX_LABEL} characters long")
    if len(message.images) > MAX_IMAGES:
        raise TooLargeError(f"a message may carry at most {MAX_IMAGES} images")
    if not all(image.startswith(("data:image/", "https://")) for image in message.images):
        raise InvalidError("an image must be a data:image/ or https:// URL")
    try:
        (message.text + message.conversation + message.channel).encode()
    except UnicodeEncodeError:
        raise InvalidError("the message is not valid Unicode text") from None


class Agent:
    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self.log = deps.log
        self.add_tool = deps.tool_registry.add
        self.tools = deps.tool_registry.all
        self.call = deps.caller.call
        self.keep_private = deps.turn_events.keep_private
        self.add_hook = deps.hooks.add
        self.hooks = deps.hooks.all
        self.add_input = deps.channels.add_input
        self.add_output = deps.channels.add_output
        self.add_device = deps.channels.add_device
        self.satellites = Satellites()
        self.channels = deps.channels.all
        self._skills: tuple[SkillModule, ...] = ()

    def add_skill(self, module: SkillModule) -> Undo:
        def remove() -> None:
            self._skills = tuple(other for other in self._skills if other is not module)

        self._skills += (module,)
        return remove

    def add_intent(self, intent: AddedIntent) -> Undo:
        return self._deps.intents.add(intent)

    def intents(self) -> tuple[AddedIntent, ...]:
        return self._deps.intents.all

    def skills(self) -> tuple[SkillModule, ...]:
        return self._skills

    async def ask(self, message: Message, origin: Origin) -> Reply:
        if origin.via == "rule":
            origin = self._with_todays_rights(origin)
        with ExitStack() as place:
            return await Turn(self._deps, message, origin).run(self._admit(message, origin, place))

    def submit(self, message: Message, origin: Origin) -> None:
        place = ExitStack()
        queue = self._admit(message, origin, place)

        async def answer() -> None:
            with place:
                try:
                    reply = await Turn(self._deps, message, origin).run(queue)
                except HubError as error:
                    reply = Reply(sentence(str(error)), origin.conversation, origin.id, "none", ())
            await self._hand_over(reply, origin)

        self._deps.sdk.spawn(answer())

    async def deliver(self, reply: Reply, origin: Origin) -> None:
        self._deps.log.add(origin, TurnRecord(self._deps.sdk.clock.time(), "", reply))
        announce(self._deps, reply, origin)
        if not await self._hand_over(reply, origin) and origin.via in ("rule", "timer"):
            text = f"I could not pass this on over {origin.channel}: {reply.response}"
            key, audience = f"undelivered {origin.channel} {hash(text)}", private_to(origin.actor)
            self._deps.kernel.status.report("agent", key, text, audience=audience)

    def _with_todays_rights(self, origin: Origin) -> Origin:
        """A rule holds its maker as they were when they saved it."""
        actor = origin.actor
        if actor.id == HOUSEHOLD.id or actor.id.startswith("plugin:"):
            return origin
        if not (user := self._deps.kernel.users.find(actor.id)):
            raise DeniedError(f"{actor.name} has been removed, so nothing is asked in their name")
        if user.role.covers(actor.role):
            return origin
        return replace(origin, actor=replace(actor, role=user.role))

    def _admit(self, message: Message, origin: Origin, place: ExitStack) -> TurnQueue:
        _check(message)
        if message.interrupt:
            self._deps.queues.interrupt(origin.thread)
        return place.enter_context(self._deps.queues.join(origin.thread))

    async def _hand_over(self, reply: Reply, origin: Origin) -> bool:
        channel = self._deps.channels.input(origin.channel)
        if channel and channel.deliver:
            try:
                async with self._deps.sdk.clock.timeout(DELIVER_SECONDS):
                    await contain(channel.deliver(reply, origin))
            except Exception as error:
                self._deps.sdk.log.warning("could not reply on %s: %r", origin.channel, error)
                return False
        return True
