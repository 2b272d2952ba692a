"""The services and registries that every turn needs."""

from homeagent_edge.kernel.core import Kernel
from homeagent_edge.sdk import Sdk

from . import prompt
from .added_intents import AddedIntents
from .channels import Channels
from .events import TurnEvents
from .hooks import Hooks
from .queues import TurnQueues
from .tool_calls import ToolCaller
from .tool_registry import ToolRegistry
from .turn_log import TurnLog


class Deps:
    def __init__(self, sdk: Sdk, kernel: Kernel) -> None:
        self.sdk = sdk
        self.kernel = kernel
        self.turn_events = TurnEvents(sdk, kernel.secrets)
        self.hooks = Hooks(sdk, self.turn_events)
        self.tool_registry = ToolRegistry()
        self.tool_registry.add(sdk.name, prompt.loader(self.tool_registry))
        self.caller = ToolCaller(sdk, kernel, self.tool_registry, self.hooks, self.turn_events)
        self.channels = Channels(self.tool_registry, self.hooks)
        self.intents = AddedIntents()
        self.queues = TurnQueues()
        self.log = TurnLog(sdk, kernel)
