"""Converts a finished turn into the record that memory stores."""

from homeagent_edge.contracts.memory import Exchange, Said, Source

from .deps import Deps
from .state import TurnState
from .tool_calls import as_text

MAX_OUTPUT = 100_000
_SENDS = "output_send__"


def exchange(deps: Deps, state: TurnState, reply: str) -> Exchange:
    name = state.origin.channel.partition("/")[0]
    channel = deps.channels.input(name)
    cleaner = channel.cleaner if channel else None
    owners = (c.plugin for c in deps.channels.all() if c.name == name and c.type != "output")
    redact = deps.kernel.secrets.redact
    said = [Said("user", redact(state.text), Source(next(owners, ""), name, cleaner))]
    conversational = state.route in ("model", "plugin")
    for call, result in state.calls if conversational else ():
        if result.success and (found := deps.tool_registry.find(call.name)):
            source = Source(found.plugin, call.name, found.tool.cleaner, found.tool.no_memory)
            sent = call.arguments.get("payload") if call.name.startswith(_SENDS) else None
            if text := as_text(sent or result.result)[:MAX_OUTPUT]:
                said.append(Said("tool", redact(text), source))
    said.append(Said("assistant", reply, Source(deps.sdk.name, name)))
    private = deps.turn_events.is_private(state.origin.id)
    return Exchange(state.origin, tuple(said), state.images, conversational, private)
