"""The `agent` service."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from .chat import ChannelInfo, InputChannel, Message, OutputChannel, Reply
from .drivers import IoDevice
from .events import Undo
from .identity import Origin
from .language import AddedIntent, SkillModule
from .satellites import Satellites
from .scope import Scope
from .services import Service
from .stages import Stage, StageHandler
from .tools import Tool, ToolCall, ToolResult


class TurnLog(Protocol):
    async def add_request(self, turn: str, source: str, body: bytes) -> None:
        """Store what a model is about to be sent."""

    def forgetting(
        self, holds: Callable[[str], bool], speakers: Collection[str] | None
    ) -> AbstractAsyncContextManager[None]:
        """Blank the turns of `speakers` (None is everyone) that hold something.

        Their requests go, as does any other of theirs that holds it. This includes every turn
        that runs before the block is left, since until then it may still recall the thing.
        """

    def withhold(self, turn: str) -> None:
        """Keep no words of this turn, if it is running."""

    async def forget_requests(self, holds: Callable[[str], bool]) -> None: ...


class Agent(Protocol):
    @property
    def log(self) -> TurnLog: ...

    @property
    def satellites(self) -> Satellites: ...

    def add_tool(self, plugin: str, tool: Tool) -> Undo: ...

    def tools(self) -> list[tuple[str, Tool]]:
        """Every tool, with its plugin's name."""

    def add_skill(self, module: SkillModule) -> Undo: ...

    def add_intent(self, intent: AddedIntent) -> Undo: ...

    def intents(self) -> tuple[AddedIntent, ...]: ...

    def skills(self) -> tuple[SkillModule, ...]:
        """The same object for as long as none is added or removed."""

    async def call(self, call: ToolCall, origin: Origin) -> ToolResult:
        """Run a tool through the stages and the policy, as a model's call would be."""

    def keep_private(self, origin: Origin) -> None:
        """Hide the rest of this turn from plugins that may not read private memories."""

    def add_hook(
        self, scope: Scope, stage: Stage, handler: StageHandler, own_tools: bool
    ) -> Undo: ...

    def hooks(self) -> list[tuple[str, Stage]]: ...

    def add_input(self, plugin: str, channel: InputChannel) -> Undo: ...

    def add_output(self, plugin: str, channel: OutputChannel) -> Undo: ...

    async def add_device(self, plugin: str, device: IoDevice) -> Callable[[], Awaitable[None]]: ...

    def channels(self) -> list[ChannelInfo]: ...

    async def ask(self, message: Message, origin: Origin) -> Reply: ...

    def submit(self, message: Message, origin: Origin) -> None: ...

    async def deliver(self, reply: Reply, origin: Origin) -> None:
        """Tell the conversation of `origin` something that it is not waiting for."""


AGENT = Service[Agent]("agent")
