"""Rules from a sentence: "when" clauses, conditions and actions, in either order."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from homeagent_edge.language.asking import call, confirm
from homeagent_edge.language.devices.changes import Change
from homeagent_edge.language.devices.clauses import Command
from homeagent_edge.language.devices.events import Test, event_ends, parse_event, tests
from homeagent_edge.language.devices.follow_ups import is_vague
from homeagent_edge.language.devices.resolve import AmbiguousError, fitting
from homeagent_edge.language.devices.targets import Target
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import (
    Act,
    Step,
    parse_acts,
    settle,
    starts_action,
    without_lead,
)
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import Time, parse_duration
from homeagent_edge.language.times.moments import when_clear
from homeagent_edge.language.times.timing import Timing, take_timing, timing_end
from homeagent_edge.language.turn import Pending, Result, Topic, Turn, Understood
from homeagent_edge.sdk import Device

from .causes import WINDOWS, Clause, causes_of
from .grammar import EN

_MAX_TRIES = 6


def rule_make(slots: Slots, turn: Turn) -> Result:
    said = _with_wait(without_lead(slots["text"]))
    if said.words[:2] == ("should", "the"):
        said = written("if") + said[1:]
    elif cause := EN.first("opening", said):
        said = written("when") + cause["what"] + written("opens,") + cause["order"]
    return _read_one(said, turn) or _read_pair(said, turn)


def _with_wait(said: Said) -> Said:
    """Reword "5 minutes after it closes" as "after 5 minutes when it closes"."""
    for start in range(len(said) if "after" in said.words else 0):
        length = parse_duration(said.words, start)
        if length and said.words[length[1] : length[1] + 1] == ("after",):
            wait, rest = said[start : length[1]], said[length[1] + 1 :]
            if timing_end(said.words, start) == start:
                return said[:start] + written("after") + wait + written("when") + rest
    for _, start, _ in EN.search("afterwards", said.words):
        return said[:start] + written("when") + said[start + 1 :]
    return said


def _read_pair(said: Said, turn: Turn) -> Result:
    """As in "on when the office drops below 17, and off when it passes 21"."""
    markers = [start for _, start, _ in EN.search("when", said.words)]
    joints = EN.search("joint", said.words) if len(markers) == 2 else ()
    for _, start, end in [joint for joint in joints if markers[0] < joint[1] < markers[1]][-2:]:
        first = _read_one(said[:start].trimmed(EN["joint"]), turn)
        if not isinstance(first, Understood) or not first.calls:
            continue
        rest, when = said[end:].after(EN["joint"]), first.calls[0].arguments["when"]
        index = next((stop for _, _, stop in EN.search("when", rest.words)), 0)
        if rest.words[index : index + 1] == ("it",) and "property" in when:
            measure = "" if "equals" in when else when["property"].replace("_", " ")
            subject = written(f"{turn.names.devices[when['device']].name} {measure}")
            rest = rest[:index] + subject + rest[index + 1 :]
        steps = first.calls[0].arguments["then"]
        topic = replace(first.topic, devices=tuple(s["device"] for s in steps if "device" in s))
        second = _read_one(rest, replace(turn, topic=topic), paired=True)
        if isinstance(second, Understood) and second.calls:
            return replace(first, calls=[*first.calls, *second.calls])
    return None


def _read_one(said: Said, turn: Turn, *, paired: bool = False) -> Result:
    for tries, (causes, actions) in enumerate(_halves(said, turn)):
        if tries == _MAX_TRIES:
            break
        if (acts := parse_acts(actions, turn, remarks=False)) and (
            clauses := _clauses(causes, turn)
        ):
            return _draft(clauses, [_about(a, turn.topic) for a in acts] if paired else acts, turn)
    return None


def _about(act: Act, topic: Topic) -> Act:
    targets = (Target(ids=topic.devices),)
    commands = (replace(c, targets=targets) if is_vague(c) else c for c in act.commands)
    return replace(act, commands=tuple(commands))


def _halves(said: Said, turn: Turn) -> Iterator[tuple[Said, Said]]:
    """Ways to cut it into causes and actions."""
    words = said.words
    markers = [start for _, start, _ in EN.search("when", words)]
    if not markers or EN.find("when_question", words):
        return
    if len(said[: markers[0]].trimmed()) > timing_end(words):
        for start in markers:
            yield said[start:], said[:start].trimmed(EN["only"])
        return
    lead, first = said[: markers[0]], markers[0]
    tried: set[int] = set()
    for start in _action_starts(said, first + 2, turn):
        if start in tried:
            continue
        tried.add(start)
        actions = said[start:].after(EN["then"])
        causes = said[first:start].trimmed(EN["then"]) + lead
        yield causes, actions
        if later := next(EN.search("when", actions.words), None):
            more = written("while") + actions[later[2] :] if later[0] != "unless" else None
            yield causes + (more or actions[later[1] :]), actions[: later[1]].trimmed(EN["only"])


def _action_starts(said: Said, earliest: int, turn: Turn) -> Iterator[int]:
    """The likeliest first, and one at a time, as the first is mostly right."""
    words = said.words
    indexes = range(earliest, len(words))
    yield from (index for index in indexes if words[index - 1] in (",", "then", ";", ":"))
    yield from (
        index
        for index in indexes
        if words[index] not in ("on", "off", "up", "down")
        and timing_end(words, index) == index
        and starts_action(said[index : index + 5], turn)
    )
    # With neither a comma nor a verb: "when the door opens hall light on".
    yield from event_ends(words)


def _clauses(said: Said, turn: Turn) -> list[Clause] | None:
    words = said.words
    cuts, covered = [], 0
    for index in range(len(words)):
        if index < covered:
            continue
        # The "and" of "between 10 and 6" joins no clauses.
        if (end := timing_end(words, index)) > index and not EN.find("when", words, index):
            covered = end
        elif found := EN.find("when", words, index) or EN.find("also_when", words, index):
            cuts.append((found[0], index, covered := found[1]))
    clauses: list[Clause] = []
    waiting: list[tuple[str, Said]] = []
    for (joint, _, start), end in zip(cuts, [*(c[1] for c in cuts[1:]), len(words)], strict=True):
        if not (body := said[start:end].trimmed(EN["only"])).words:
            if joint not in ("and", "or"):
                return None
            waiting.append((joint, body))
            continue
        if waiting and not waiting[-1][1].words:
            joint = joint if joint == "unless" else waiting[-1][0]
            waiting.pop()
        if not (clause := _clause(joint, body, turn)):
            return None
        clauses.append(clause)
    return None if waiting else _with_predicates(clauses)


def _clause(joint: str, said: Said, turn: Turn) -> Clause | None:
    if not (taken := take_timing(said)):
        return None
    timing, rest = taken
    if (sky := EN.find("sky", rest.words)) and sky[1] == len(rest):
        if sky[0] in WINDOWS and joint not in ("when", "once"):
            return Clause(joint, replace(timing, part=sky[0]), None, said.text)
        sun = {"night": "sunset", "daytime": "sunrise"}.get(sky[0], sky[0])
        return Clause(joint, replace(timing, at=Time(sun=sun)), None, said.text)
    if timing.given and (not rest.words or EN.is_a(rest.words, "it_is")):
        return Clause(joint, timing, None, said.text)
    if EN.holds(rest.words, "ended") or rest.words[-1:] == ("not",):
        return None
    event = parse_event(rest, turn)
    return Clause(joint, timing, event, said.text) if event else None


def _with_predicates(clauses: list[Clause]) -> list[Clause] | None:
    """As in "the front door or the back door opens", and "the door opens or closes"."""
    for index in reversed(range(len(clauses) - 1)):
        event, following = clauses[index].event, clauses[index + 1]
        if event and following.event:
            asked = event.question
            if not event.says_how:
                whole = following.event.about(*asked.targets)
                clauses[index] = replace(clauses[index], event=whole, timing=following.timing)
            elif following.event.is_vague and not following.event.question.reading:
                clauses[index + 1] = replace(following, event=following.event.about(*asked.targets))
    return clauses if all(c.event is None or c.event.says_how for c in clauses) else None


def _draft(clauses: list[Clause], acts: list[Act], turn: Turn) -> Result:
    """Settle what sets it off: the clock, if there is a time, and otherwise the first clause."""
    timings = [act.timing for act in acts] + [clause.timing for clause in clauses]
    timed = [timing for timing in timings if timing.at]
    if not timed:
        return _watch(clauses, acts, None, turn)
    if not any(c.event for c in clauses) and any(a.step == {"message": ""} for a in acts):
        return None
    if len(timed) > 1 or not timed[0].only("at", "days", "repeats", "part", "length", "day"):
        return None
    if timed[0].day or any(c.joint == "or" or (c.event and c.event.happens) for c in clauses):
        return None
    repeats = timed[0].day is None and (timed[0].repeats or any(c.timing.at for c in clauses))
    others = [replace(c, joint=c.joint if c.joint == "unless" else "while") for c in clauses]
    lasting = [
        replace(act, timing=Timing(length=act.timing.length)) if act.timing.at else act
        for act in acts
    ]
    return when_clear(
        replace(timed[0], repeats=True),
        turn,
        lambda timing, _: _watch(
            [c for c in others if not (c.timing.at and c.event is None)],
            lasting,
            replace(timing, repeats=repeats),
            turn,
        ),
    )


def _watch(clauses: list[Clause], acts: list[Act], clock: Timing | None, turn: Turn) -> Result:
    """Find the devices of each clause, and then those of the actions."""
    acted = [
        device
        for act in acts
        for command in act.commands
        for target in command.targets
        if target.says_what or target.places
        for device in _meant(target, turn)
    ]
    rooms = {device.area for device in acted}
    area = (rooms.pop() if len(rooms) == 1 else None) or turn.area
    found: list[list[Test]] = []
    for index, clause in enumerate(clauses):
        event = clause.event
        if event and event.is_vague and not (event.question.reading or event.question.quantifier):
            later = index or event.happens or clock or clause.timing.length
            if not acted or (clause.joint == "if" and not later):
                return None  # "turn it off if it's on" is about now
            event = event.about(Target(ids=tuple(device.id for device in acted)))
        try:
            found.append(tests(event, turn, area) if event else [])
        except CannotError as reason:
            return Understood(say=f"{reason} I saved no rule.")
        except AmbiguousError as doubt:
            return _ask(doubt, clauses, index, lambda known: _watch(known, acts, clock, turn))
    return _act(clauses, found, acts, clock, turn)


def _meant(target: Target, turn: Turn) -> list[Device]:
    found = fitting(target, turn.names, lambda device: True)
    near = [device for device in found if device.area == turn.area]
    return found if target.says_where or target.has("every") else near or found


def _ask(
    doubt: AmbiguousError, clauses: list[Clause], index: int, go: Callable[[list[Clause]], Result]
) -> Result:
    if not (event := clauses[index].event) or len(event.question.targets) > 1:
        return None

    def finish(commands: Sequence[Command], _: Turn) -> Result:
        chosen = replace(clauses[index], event=event.about(*commands[0].targets))
        return go([*clauses[:index], chosen, *clauses[index + 1 :]])

    asked = (Command(Change(), event.question.targets),)
    choices = tuple(device.id for device in doubt.devices)
    pending = Pending(asked, 0, choices, doubt.options, finish)
    return Understood(say=str(doubt), topic=Topic(pending=pending))


def _act(
    clauses: list[Clause],
    found: list[list[Test]],
    acts: list[Act],
    clock: Timing | None,
    turn: Turn,
) -> Result:
    if (rule := causes_of(clauses, found, acts, clock)) is None:
        return None
    if not clock:
        # "It" is the device that is watched, and "the light" is in the room that is.
        devices = [turn.names.devices[str(test["device"])] for test in found[0]]
        asked = clauses[0].event.question if clauses[0].event else None
        sensed = asked and (asked.reading or asked.targets[0].places)
        rooms = {device.area for device in devices}
        area = (rooms.pop() if sensed and len(rooms) == 1 else None) or turn.area
        targets = [t for act in acts for c in act.commands for t in c.targets if not t.places]
        there = all(
            any(device.area == area for device in fitting(target, turn.names, lambda _: True))
            and not target.has("here")
            for target in targets
        )
        topic = Topic(tuple(device.id for device in devices))
        turn = replace(turn, topic=topic, area=area if there else turn.area)

    def save(steps: list[list[Step]], turn: Turn) -> Result:
        cause = " or ".join(c.text for c in clauses if c is clauses[0] or c.joint == "or")
        then = [
            _finished(step, act, cause)
            for act, each in zip(acts, steps, strict=True)
            for step in each
        ]
        if any("for_seconds" in step and not step.keys() & {"set", "adjust"} for step in then):
            return None
        plan = call("rule_save", rule | {"then": then}, "rule")
        if not clock and _may_mean_now(clauses[0], found[0], turn):
            return confirm("Shall I do that every time it happens from now on?", plan)
        return plan

    by_hand = any("press" in test for first in found[:1] for test in first)
    return settle(acts, turn, save, by_hand=by_hand)


def _finished(step: Step, act: Act, cause: str) -> Step:
    if step.get("message") == "":
        return step | {"message": f"You asked to be told when {cause}."}
    return step | {"for_seconds": act.timing.length} if act.timing.length else step


def _may_mean_now(clause: Clause, found: list[Test], turn: Turn) -> bool:
    """As in "if the TV is on, dim the lamp", which may be about this moment."""
    if clause.joint != "if" or not clause.event or clause.event.happens or clause.timing.given:
        return False
    return any(turn.names.devices[str(t["device"])].can_set(str(t["property"])) for t in found)
