"""Guards against prompt injection: a change must follow from the user's words, not recalled text.

Anyone may have written what memory holds. So a change runs only if the sentence plainly asks for
it, or if the model makes it again when it is shown the sentence without the recalled text.
"""

import contextlib
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.models import ChatMessage
from homeagent_edge.sdk import Device, HubError, ToolCall, ToolResult
from homeagent_edge.text.names import fold

from .state import result_message

UNASKED = "I left something undone, as the idea came from my memory. Ask for it if you want it"
WITHHELD = "(An answer from memory.)"


def own_steps(calls: Sequence[tuple[ToolCall, ToolResult]]) -> Iterator[ChatMessage]:
    """What a turn has done so far, without memory's words or the model's thoughts on them."""
    for call, result in calls:
        if result.success:
            shown = replace(result, result=WITHHELD) if result.plugin == "memory" else result
            yield from (ChatMessage("assistant", tool_calls=(call,)), result_message(shown))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


class InjectionGuard:
    def __init__(self, home: Home | None, text: str, area: str | None, *, command: bool) -> None:
        self._home = home
        self._words = f" {fold(text)} "
        self._area = area
        self._command = command

    def plain(self, call: ToolCall) -> bool:
        """The sentence is a command that names this device."""
        devices = self._devices(call) if self._command and call.name == "device_set" else []
        return bool(devices) and all(map(self._named, devices))

    def gist(self, call: ToolCall) -> object:
        """Equal for two tries at one change. Memory may still supply a level or a wording."""
        turns_off = False in call.arguments.values()
        return call.name, {device.id for device in self._devices(call)}, turns_off

    def _named(self, device: Device) -> bool:
        return any(f" {fold(name)} " in self._words for name in (device.name, *device.aliases))

    def _devices(self, call: ToolCall) -> list[Device]:
        found = []
        for text in _texts(call.arguments):
            with contextlib.suppress(HubError):
                found += [self._home.find(text, self._area)] if self._home else []
        return found
