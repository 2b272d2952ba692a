"""Orders that come with a reason: "the guests are here so put the hall light on"."""

from ..commands import is_asking, read_commands
from ..english import saying
from ..sentences import parse_commands
from ..turn import Result, Turn
from .grammar import grammar
from .idioms import is_beside_the_point
from .said import request

_MAX_WORDS = 8


def read_with_reason(turn: Turn) -> Result:
    """The reason is passed over, so the order must name its own devices or room."""
    for slots in () if is_asking(turn.phrases) else grammar().match("reasoned", request(turn)):
        reason = slots["reason"]
        if len(reason) > _MAX_WORDS or not is_beside_the_point(reason, turn.names):
            continue
        order = saying(slots["order"].text, turn)
        commands = parse_commands(order.phrases, remarks=False) or ()
        named = all(c.targets and all(t.name or t.places for t in c.targets) for c in commands)
        if commands and named and all(command.change.is_complete for command in commands):
            return read_commands(order)
    return None
