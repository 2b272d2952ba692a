"""The words of plugins' kinds count only where the hub makes nothing of a sentence without them."""

import copy
import functools

from msgspec.structs import replace

from homeagent_edge.contracts.language import Plan, Unplaced

from .names import Names, key_of
from .pipeline import Pipeline
from .turn import Turn, Understood
from .vocabulary import STANDARD, vocabulary


async def understand(pipeline: Pipeline, turn: Turn) -> Plan | Unplaced:
    if turn.names.kinds.keys() <= STANDARD:
        return await pipeline.understand(turn)
    plain = replace(turn, names=_without_plugins(turn.names)).saying(turn.text)
    result = await pipeline.understand(plain)
    if isinstance(result, Plan) and not any(_of_plugins(result, plain)):
        return result

    @functools.cache
    def hub_reads(clause: str) -> bool:
        plan = plain.read(clause, joins=True)
        return plan is not None and not all(_of_plugins(plan, plain.saying(clause)) or [False])

    names = copy.copy(turn.names)
    names.hub_reads = hub_reads
    return await pipeline.understand(replace(turn, names=names).saying(turn.text))


@functools.lru_cache(maxsize=1)
def _without_plugins(names: Names) -> Names:
    plain = copy.copy(names)
    standard = (kind for name, kind in names.kinds.items() if name in STANDARD)
    plain.vocabulary = vocabulary().including(standard, key_of)
    return plain


def _of_plugins(plan: Plan, turn: Turn) -> list[bool]:
    """For each device that a plan is about, whether it is of a plugin's kind."""
    if not isinstance(plan, Understood) or not (plan.stakes == "moves" or plan.topic.question):
        return []
    names = turn.names
    ids = set(plan.topic.devices)
    if not ids or len(plan.calls) > len(ids):  # a refusal, a rule, or several requests
        named = [names.having(p.words) for p in turn.phrases if p.has("name", "word")]
        things = [names.by_thing.get(p.roles["thing"], ()) for p in turn.phrases if p.has("thing")]
        pointed = not plan.calls and "pronoun" in turn.phrases.roles
        ids = ids.union(*(named or things or [turn.topic.devices if pointed else ()]))
    return [names.devices[id_].kind not in STANDARD for id_ in ids if id_ in names.devices]
