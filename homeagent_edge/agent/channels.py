"""Input channels, output channels, and agentIO devices."""

import dataclasses
import re
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from msgspec.structs import replace

from homeagent_edge.sdk import (
    Capability,
    ChannelInfo,
    ConflictError,
    DeniedError,
    InputChannel,
    InvalidError,
    IoDevice,
    Origin,
    Output,
    OutputChannel,
    Stage,
    StageContext,
    Tool,
    Undo,
)

from .hooks import Hooks
from .tool_registry import ToolRegistry

_NAME = re.compile(r"[A-Za-z0-9_-]{1,46}")  # leaves room for `output_send__` and `_help`
_NEEDS = {
    "text": Capability.TEXT,
    "voice": Capability.AUDIO,
    "audio": Capability.AUDIO,
    "image": Capability.IMAGE,
    "file": Capability.FILE,
}


class Channels:
    def __init__(self, tool_registry: ToolRegistry, hooks: Hooks) -> None:
        self._tool_registry = tool_registry
        self._hooks = hooks
        self._listed: dict[tuple[str, str], ChannelInfo] = {}
        self._inputs: dict[str, InputChannel] = {}
        tool_registry.add(
            "agent",
            Tool(
                "output_list_channels",
                "List the channels that messages can be sent to.",
                self._list_outputs,
                read_only=True,
                on_demand=True,
            ),
        )

    def all(self) -> list[ChannelInfo]:
        return list(self._listed.values())

    def input(self, name: str) -> InputChannel | None:
        return self._inputs.get(name.partition("/")[0])

    def add_input(self, plugin: str, channel: InputChannel) -> Undo:
        with ExitStack() as undo:
            self._list(undo, "input", ChannelInfo(channel.name, plugin, "input"))
            self._inputs[channel.name] = channel
            undo.callback(self._inputs.pop, channel.name)
            return undo.pop_all().close

    def add_output(self, plugin: str, channel: OutputChannel) -> Undo:
        info = ChannelInfo(
            channel.name, plugin, "output", channel.description, channel.capabilities
        )
        with ExitStack() as undo:
            self._list(undo, "output", info)
            for tool in self._output_tools(channel):
                undo.callback(self._tool_registry.add(plugin, tool))
            return undo.pop_all().close

    async def add_device(self, plugin: str, device: IoDevice) -> Callable[[], Awaitable[None]]:
        name, about, capabilities = device.name, device.description, device.output_capabilities
        with ExitStack() as undo:
            self._list(undo, "device", ChannelInfo(name, plugin, device.type, about, capabilities))
            tools = [
                dataclasses.replace(tool, handler=partial(device.execute, tool.name))
                for tool in device.tools()
            ]
            if capabilities:
                tools += self._output_tools(OutputChannel(name, about, device.output, capabilities))
            for tool in tools:
                undo.callback(self._tool_registry.add(plugin, tool))
            await device.start()
            registrations = [undo.pop_all()]

        async def remove() -> None:
            if registrations:
                registrations.pop().close()
                await device.stop()

        return remove

    def _list(self, undo: ExitStack, family: str, info: ChannelInfo) -> None:
        if not _NAME.fullmatch(info.name):
            raise InvalidError(f"{info.name!r} is no channel name: use up to 46 of A-Z a-z 0-9 _ -")
        if taken := self._listed.get((family, info.name)):
            raise ConflictError(f"the plugin {taken.plugin} already has a channel {info.name}")
        self._listed[family, info.name] = info
        undo.callback(self._listed.pop, (family, info.name))

    async def _list_outputs(self, arguments: dict[str, Any], origin: Origin) -> object:
        return {info.name: info.description for info in self.all() if info.capabilities}

    def _output_tools(self, channel: OutputChannel) -> list[Tool]:
        types = [name for name, needed in _NEEDS.items() if needed & channel.capabilities]

        async def send(arguments: dict[str, Any], origin: Origin) -> str:
            output = Output(
                arguments["payload"], arguments.get("type", "text"), arguments.get("meta", "")
            )
            if output.type not in types:
                raise InvalidError(f"{channel.name} cannot send {output.type}")
            return await self._send(channel, output, origin)

        async def explain(arguments: dict[str, Any], origin: Origin) -> object:
            return {"description": channel.description, "types": types}

        text = {"type": "string"}
        parameters = {
            "type": "object",
            "properties": {"payload": text, "type": text | {"enum": list(_NEEDS)}, "meta": text},
            "required": ["payload"],
        }
        name = f"output_send__{channel.name}"
        return [
            Tool(
                name,
                f"Send a message: {channel.description}",
                send,
                parameters,
                on_demand=channel.on_demand,
                role=channel.role,
                no_memory=channel.no_memory,
                cleaner=channel.cleaner,
            ),
            Tool(f"{name}_help", f"How to use {name}.", explain, read_only=True, on_demand=True),
        ]

    async def _send(self, channel: OutputChannel, output: Output, origin: Origin) -> str:
        towards = replace(origin, channel=channel.name)
        context = StageContext(Stage.BEFORE_OUTPUT, towards, final_text=output.payload)
        context = await self._hooks.run(context)
        if context.response is not None or not context.final_text:
            raise DeniedError(context.response or "a plugin stopped this message")
        answer = await channel.send(replace(output, payload=context.final_text)) or {}
        await self._hooks.run(
            StageContext(Stage.AFTER_OUTPUT, towards, final_text=context.final_text)
        )
        return status if (status := answer.get("status")) in ("queued", "unconfirmed") else "ok"
