"""A rule's actions in order, with "wait", "wait until", "if" and "otherwise" between them.

They are read into one flat list, in which a step `{if}` or `{repeat}` opens a block, `ELSE`
divides it and `END` closes it. `nested` builds the blocks once the devices are known.
"""

from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from homeagent_edge.language.devices.events import tests
from homeagent_edge.language.devices.resolve import AmbiguousError
from homeagent_edge.language.devices.targets import Target
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import Act, Step, parse_acts, starts_action
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration
from homeagent_edge.language.times.timing import timing_end
from homeagent_edge.language.turn import Result, Turn, Understood

from .causes import conditions_of
from .clauses import has_verb_at, parse_clauses
from .grammar import EN
from .plugin_parts import number_in, plugin_part

ELSE: Step = {"else": True}
END: Step = {"end": True}
_MAX_PIECES = 12
_FLASHES = 3


def parse_flow(said: Said, turn: Turn, watched: tuple[Target, ...] = ()) -> list[Act] | None:
    """`watched` is what "it" means in "wait until it closes"."""
    pieces = list(_pieces(said))
    if len(pieces) == 1:
        return _plain(said, turn)
    acts: list[Act] = []
    for kind, piece in pieces if len(pieces) <= _MAX_PIECES else ():
        if kind == "else":
            if not acts:
                return None
            acts = acts[:-1] if acts[-1].step is END else acts
            more = _block(piece, turn, watched)
            is_chain = more and more[-1].step is END
            more = more and [Act(step=ELSE), *more, *[Act(step=END)] * (not is_chain)]
        elif kind == "wait":
            more = _wait(piece, turn, watched)
        else:
            more = _block(piece, turn, watched) if piece.words else []
        if more is None:
            return None
        acts += more
    return acts


def parse_steps(said: Said, turn: Turn) -> list[Act] | None:
    """For a phrase, which has no clauses that a closing "if" could join."""
    said = with_own_condition(said, turn)
    acts = parse_flow(said, turn) or _block(said, turn, ())
    return acts and with_waits(acts)


def condition(_: Slots, turn: Turn) -> Result:
    """Another skill reads the "if" at the end of its own request through this."""
    it = (Target(ids=turn.topic.devices),) if turn.topic.devices else ()
    found = _conditions(written(turn.text), turn, it) if turn.depth else None
    return Understood(step={"if": found}) if found else None


def with_own_condition(said: Said, turn: Turn) -> Said:
    """Reword "A, and B if C" as "A, and if C, B": the comma, or a "then", keeps C from A.

    Nothing does in "A and B if C", in "A, B, and C if D" or in "A, and B, but only if C".
    """
    words = said.words
    marker = max(EN.starts("when", words), default=0)
    joints = [found[1:] for found in EN.search("apart", words[:marker])]
    if not (joints and EN.find("if", words, marker)) or EN.holds(words, "else"):
        return said
    before, last = said[: joints[-1][0]], said[joints[-1][1] : marker].trimmed(EN["only"])
    earlier = [at for at in range(len(before)) if starts_action(before[at : at + 5], turn)]
    verb = max((at for at in earlier if not EN.is_a(words[at : at + 1], "way")), default=0)
    listed = "then" not in words[slice(*joints[-1])] and (
        "," in before.words[verb:] or (verb > min(earlier, default=0) and words[verb - 1] == ",")
    )
    if listed or "," in words[joints[-1][1] : marker] or EN.holds(last.words, "wondering"):
        return said
    if last.words[:1] == ("the",) and "the" in before.words[verb:]:  # the verb is said once
        last = before[verb : words.index("the", verb)] + last
    if not starts_action(last, turn):
        return said
    return before + written(", and") + said[marker:] + written(",") + last


def _pieces(said: Said) -> Iterator[tuple[str, Said]]:
    words, kind, start = said.words, "", 0
    for found, begin, end in EN.search("flow", words):
        joined = not begin or EN.is_a(words[begin - 1 : begin], "joint") or found == "else"
        if found == "wait" and not begin and timing_end(words):
            continue  # the trigger's own delay
        before = said[start:begin].trimmed(EN["joint"])
        if begin < start or not joined or (found == "if" and not before.words):
            continue
        # "On, if it is dark" has no action of its own after the "if".
        if found == "if" and words[begin - 1] == "," and words[begin - 2] not in ("and", "then"):
            continue
        yield kind, before
        kind, start = found, begin if found == "if" else end
    yield kind, said[start:].trimmed(EN["joint"])


def _plain(said: Said, turn: Turn) -> list[Act] | None:
    said = said.after(EN["then"], EN["joint"])
    if acts := parse_acts(said, turn, remarks=False):
        return acts
    # One of them may be of a sort that only a rule has.
    joints = [(start, end) for _, start, end in EN.search("joint", said.words)][:_MAX_PIECES]
    for before, start in [(0, 0), *joints]:
        for end, after in [*(joint for joint in joints if joint[0] > start), (len(said),) * 2]:
            step = plugin_part("action", own := said[start:end].trimmed(EN["joint"]), turn)
            if one := [Act(step=step)] if step else _flashes(own, turn):
                sides = said[:before].trimmed(EN["joint"]), said[after:].trimmed(EN["joint"])
                first, last = (_plain(side, turn) if side.words else [] for side in sides)
                return None if first is None or last is None else [*first, *one, *last]
    return None


def _flashes(said: Said, turn: Turn) -> list[Act] | None:
    for slots in EN.match("flash", said):
        usual = slots.typed.get("times", _FLASHES)
        times = number_in(slots["count"]) if "count" in slots else usual
        if not times or int(times) < 1:
            continue
        acts = parse_acts(written("toggle") + slots["what"], turn, remarks=False)
        if acts and len(acts) == 1 and acts[0].commands and not acts[0].timing.given:
            second = Act(step={"wait_seconds": 1})
            return [Act(step={"repeat": int(times) * 2}), *acts, second, Act(step=END)]
    return None


def _wait(said: Said, turn: Turn, watched: tuple[Target, ...]) -> list[Act] | None:
    length = parse_duration(said.words, int(said.words[:1] == ("for",)))
    if length:
        rest = said[length[1] :].after(EN["joint"])
        more = _block(rest, turn, watched) if rest.words else []
        return None if more is None else [Act(step={"wait_seconds": length[0]}), *more]
    if not EN.is_a(said.words[:1], "awaiting"):
        return None
    for cut in (*_action_starts(said, turn), len(said)):
        state = said[1:cut].trimmed(EN["joint"])
        if slots := EN.first("awaited", state):
            state = slots["what"] + written("is") + slots["how"]
        conditions = _conditions(written("if") + state, turn, watched, awaited=True)
        more = _block(said[cut:], turn, watched) if conditions and cut < len(said) else []
        if conditions and more is not None:
            return [Act(step={"wait_until": conditions}), *more]
    return None


def _block(said: Said, turn: Turn, watched: tuple[Target, ...]) -> list[Act] | None:
    """Actions, perhaps with a condition before or after them."""
    marker = next(EN.search("if", said.words), None)
    if not marker:
        return _plain(said, turn)
    cuts = [marker[1]] if marker[1] else _action_starts(said, turn)
    for cut in cuts:
        halves = said[:cut].trimmed(EN["joint"], EN["only"]), said[cut:]
        actions, clauses = halves if marker[1] else halves[::-1]
        if acts := _plain(actions, turn):
            acted = tuple(t for c in acts[0].commands for t in c.targets if t.says_what)
            if conditions := _conditions(clauses, turn, acted or watched):
                about = () if marker[1] else _switched(conditions, turn)
                return [Act(step={"if": conditions}, about=about), *acts, Act(step=END)]
    return None


def _switched(conditions: list[Step], turn: Turn) -> tuple[str, ...]:
    """What "it" is in "if the lamp is on, turn it off"."""
    devices = (turn.names.devices.get(one.get("device", "")) for one in conditions)
    return tuple(one.id for one in devices if one and any(map(one.can_set, one.properties)))


def _action_starts(said: Said, turn: Turn) -> Iterator[int]:
    for index in range(3, len(said)):
        if said.words[index - 1] in (",", "then") or has_verb_at(said, index, turn):
            yield index


def _conditions(
    said: Said, turn: Turn, it: tuple[Target, ...], *, awaited: bool = False
) -> list[Step] | None:
    clauses, found = parse_clauses(said, turn) or [], []
    for clause in clauses:
        if (event := clause.event) and event.is_vague and not event.question.reading:
            if not it:
                return None
            event = event.about(*it)
        try:
            found.append(tests(event, turn, turn.area) if event else [])
        except AmbiguousError as doubt:
            raise CannotError(f"{doubt} Say it again with the name.") from None
    return conditions_of(clauses, found, awaited=awaited)


def with_waits(acts: list[Act]) -> list[Act] | None:
    """Make a step of each delay but the first action's, which is the trigger's."""
    spaced = acts[:1]
    for earlier, act in pairwise(acts):
        if delay := act.timing.delay:
            if not (act.leads or earlier.apart or not earlier.commands):
                return None  # for this action, or for all?
            spaced.append(Act(step={"wait_seconds": delay}))
        spaced.append(replace(act, timing=replace(act.timing, delay=0)))
    return spaced


def flattened(acts: list[Act], steps: list[list[Step]]) -> list[Step]:
    """Each act's steps in a row, with how long they last."""
    return [
        step | {"for_seconds": act.timing.length} if act.timing.length else step
        for act, each in zip(acts, steps, strict=True)
        for step in each
    ]


def nested(steps: list[Step]) -> list[Step] | None:
    """None if an "otherwise" belongs to no "if"."""
    top: list[Step] = []
    blocks: list[tuple[Step, list[Step]]] = [({}, top)]
    for step in steps:
        if step is END and len(blocks) > 1:
            blocks.pop()
        elif step is ELSE and "if" in (block := blocks[-1][0]) and "else" not in block:
            blocks[-1] = block, block.setdefault("else", [])
        elif step is END or step is ELSE:
            return None
        else:
            blocks[-1][1].append(step := dict(step))
            if step.keys() & {"if", "repeat"}:
                blocks.append((step, step.setdefault("then", [])))
    return top
