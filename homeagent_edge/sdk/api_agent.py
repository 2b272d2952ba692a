"""The parts of the SDK that the agent serves. A plugin that uses them requires `agent`."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.chat import ChannelInfo, InputChannel, Message, OutputChannel, Reply
from homeagent_edge.contracts.drivers import IoDevice
from homeagent_edge.contracts.events import Undo
from homeagent_edge.contracts.identity import Origin
from homeagent_edge.contracts.language import (
    AddedIntent,
    IntentDefinition,
    IntentHandler,
    SkillModule,
)
from homeagent_edge.contracts.satellites import VoiceSatellite
from homeagent_edge.contracts.stages import Stage, StageHandler
from homeagent_edge.contracts.tools import Tool, ToolCall, ToolResult
from homeagent_edge.support.errors import InvalidError

from .api_kernel import Part


class Tools(Part):
    def add(self, tool: Tool) -> Undo:
        agent = self._use(AGENT, "tools.register")
        return self._scope.own(agent.add_tool(self._scope.plugin, tool))

    async def call(
        self, name: str, arguments: dict[str, Any], cause: Origin | None = None
    ) -> ToolResult:
        """Run any plugin's tool, under the same stages and policy as a model's call."""
        agent = self._use(AGENT, "tools.call")
        return await agent.call(ToolCall(name, arguments), self._origin(cause))


class Intents(Part):
    def add(self, name: str, definition: Mapping[str, Any], handler: IntentHandler) -> Undo:
        """Understand more sentences. `await handler(slots, origin)` gives the reply."""
        try:
            parsed = msgspec.convert(definition, IntentDefinition)
        except msgspec.ValidationError as error:
            raise InvalidError(f"the intent {name[:64]} is wrong: {error}") from None
        scope = self._scope
        intent = AddedIntent(scope.plugin, name, parsed, handler, scope.may)
        return scope.own(self._use(AGENT).add_intent(intent))

    def load(self, module: str, has_own_names: Callable[[], bool] | None = None) -> Undo:
        """Private: add the intents of a built-in's module. See docs/reference/built-ins.md."""
        return self._scope.own(self._use(AGENT).add_skill(SkillModule(module, has_own_names)))


class Stages(Part):
    def add(self, stage: Stage, handler: StageHandler, *, own_tools: bool = False) -> Undo:
        """Handlers run in the order added. `own_tools` narrows the two tool stages."""
        own = own_tools and stage in (Stage.BEFORE_TOOLCALL, Stage.AFTER_TOOLCALL)
        agent = self._use(AGENT, "tools.register" if own else "hooks.register")
        return self._scope.own(agent.add_hook(self._scope, stage, handler, own_tools))


class Channels(Part):
    def add_input(self, channel: InputChannel) -> Undo:
        return self._scope.own(self._use(AGENT, "channels").add_input(self._scope.plugin, channel))

    def add_output(self, channel: OutputChannel) -> Undo:
        return self._scope.own(self._use(AGENT, "channels").add_output(self._scope.plugin, channel))

    async def add_device(self, device: IoDevice) -> Callable[[], Awaitable[None]]:
        """Start an agentIO device and list it as a channel. The result stops and removes it."""
        remove = await self._use(AGENT, "devices.provide").add_device(self._scope.plugin, device)
        self._scope.closers.append(remove)
        return remove

    def add_satellite(self, satellite: VoiceSatellite) -> Undo:
        """Make a voice site of it. Whoever speaks there is the household."""
        return self._scope.own(self._use(AGENT, "input.relay").satellites.add(satellite))

    def all(self) -> list[ChannelInfo]:
        return self._use(AGENT, "channels").channels()


class Input(Part):
    def send(self, message: Message) -> None:
        """Queue a sentence. The reply goes to the channel's `deliver`."""
        self._use(AGENT, "input").submit(message, self._speaker(message))

    async def ask(self, message: Message) -> Reply:
        """Queue a sentence and wait for its reply."""
        return await self._use(AGENT, "input.wait").ask(message, self._speaker(message))

    def _speaker(self, message: Message) -> Origin:
        if message.actor:
            self._scope.need("input.relay")
        return Origin(
            message.actor or self._actor(),
            message.channel,
            "local",
            conversation=message.conversation,
            may_act=self._scope.may("devices.control"),
        )
