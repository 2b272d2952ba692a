"""A finished turn as memory takes it: each text with the tool or channel that it came through."""

from ..sdk._hub.memory import Exchange, Said, Source
from .calls import as_text
from .parts import Parts
from .state import TurnState

LONGEST_OUTPUT = 100_000
_SENDS = "output_send__"


def exchange(parts: Parts, state: TurnState, reply: str) -> Exchange:
    name = state.origin.channel.partition("/")[0]
    channel = parts.channels.input(name)
    cleaner = channel.cleaner if channel else None
    owners = (c.plugin for c in parts.channels.all() if c.name == name and c.type != "output")
    redact = parts.kernel.secrets.redact
    said = [Said("user", redact(state.text), Source(next(owners, ""), name, cleaner))]
    conversational = state.route in ("model", "plugin")
    for call, result in state.calls if conversational else ():
        if result.success and (found := parts.toolbox.find(call.name)):
            source = Source(found.plugin, call.name, found.tool.cleaner, found.tool.no_memory)
            sent = call.arguments.get("payload") if call.name.startswith(_SENDS) else None
            if text := as_text(sent or result.result)[:LONGEST_OUTPUT]:
                said.append(Said("tool", redact(text), source))
    said.append(Said("assistant", reply, Source(parts.sdk.name, name)))
    private = parts.news.is_private(state.origin.id)
    return Exchange(state.origin, tuple(said), state.images, conversational, private)
