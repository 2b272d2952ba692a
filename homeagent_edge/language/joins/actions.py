"""What a rule or a timer is to do: devices, a scene, a message or a prompt."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.sdk import Kind, Role

from ..devices.changes import Change
from ..devices.clauses import Command, starts_with_verb
from ..devices.commands import complete, is_order
from ..devices.follow_ups import is_vague
from ..devices.intents import commands_in
from ..devices.planning import plan_commands
from ..devices.relative_steps import relative_steps
from ..devices.sentence import MAX_PARTS, parse_commands
from ..devices.wishes import parse_wish
from ..grammar import Slots
from ..names import key_of
from ..request import request
from ..said import Said, written
from ..spelling import is_known
from ..times.timing import NO_TIMING, Timing, take_timing, timing_end, whole_timing
from ..turn import Result, Topic, Turn, Understood
from .grammar import EN

Step = dict[str, Any]


class Act(Struct, frozen=True):
    """One clause: `commands`, or else a `step` of a rule."""

    timing: Timing = NO_TIMING
    commands: tuple[Command, ...] = ()
    step: Step = {}
    leads: bool = False
    """Its timing came first, and so covers the clauses that follow."""
    apart: bool = False
    """It says "now", or the next clause says "then": it takes no timing from others."""
    once: bool = False
    keeps: bool = False
    """It says "keep", so in a rule it lasts only as long as its cause."""
    about: tuple[str, ...] = ()
    """The devices that "it" means after this step."""
    source: Step = {}
    """The stored number that its one value is to be taken from."""


def starts_action(said: Said, turn: Turn) -> bool:
    words = said.words[timing_end(said.words) :][:5]
    if EN.find("acting", words) or EN.find("storing", words):
        return True
    known = bool(words) and is_known(words[0], turn.names)
    if not words or (known and words[0] not in turn.names.vocabulary.openers):
        return False
    return starts_with_verb(Said(words).phrases(turn.names))


def _clauses(said: Said, turn: Turn) -> Iterator[tuple[Said, bool]]:
    """Each, with whether "then" follows it."""
    start = 0
    for _, begin, end in EN.search("joint", said.words):
        clause = said[start:begin].trimmed(EN["joint"])
        acts = len(clause) > timing_end(clause.words)
        if acts and starts_action(said[end:].after(EN["joint"]), turn):
            yield clause, "then" in said.words[begin : end + 1]
            start = end
    yield said[start:].trimmed(EN["joint"]), False


def parse_acts(said: Said, turn: Turn, *, remarks: bool = True) -> list[Act] | None:
    """None unless every word has a part in one of them."""
    acts: list[Act] = []
    for clause, then in _clauses(said, turn):
        act = _spoken(clause, turn) or _done(clause, turn, remarks)
        if act is None or len(acts) == MAX_PARTS:
            return None
        acts.append(replace(act, apart=act.apart or then, leads=timing_end(clause.words) > 0))
    return _with_endings(acts, in_rule=not remarks)


def _with_endings(acts: list[Act], *, in_rule: bool) -> list[Act] | None:
    """ "On for a minute, then off" is one act. So, in a rule, is "on, and off after a minute"."""
    joined = acts[:1]
    for act in acts[1:]:
        last = joined[-1]
        lasts = bool(last.timing.length or last.timing.until)
        if _ends(act, last) and lasts and not act.timing.given:
            continue
        if _ends(act, last) and in_rule and not lasts and act.timing.given.keys() == {"delay"}:
            joined[-1] = replace(last, timing=replace(last.timing, length=act.timing.delay))
        elif lasts and last.apart and not act.timing.given:
            return None  # "then" may mean at once, or when the time is up
        else:
            joined.append(act)
    return joined


def _ends(act: Act, earlier: Act) -> bool:
    if len(act.commands) != 1 or len(earlier.commands) != 1:
        return False
    was_on = earlier.commands[0].change.on
    reverses = was_on is not None and act.commands[0].change == Change(on=not was_on)
    return reverses and is_about_the_same(act, earlier)


def is_about_the_same(act: Act, earlier: Act) -> bool:
    before = [command.targets for command in earlier.commands]
    return any(is_vague(command) or command.targets in before for command in act.commands)


def _done(clause: Said, turn: Turn, remarks: bool) -> Act | None:
    if not (taken := take_timing(clause)):
        return None
    timing, rest = taken[0], taken[1].after(EN["joint"]).trimmed(EN["only"], EN["joint"])
    if "now" in rest.words and (timing.delay or timing.at):
        return None
    if slots := EN.first("causative", rest):
        rest = written("turn") + slots["what"] + slots["how"]
    elif slots := EN.first("causative_verb", rest):
        rest = slots["how"] + slots["what"] if EN.is_a(slots["how"].words, "moving") else rest
    rest = rest[1:] if rest.words[:1] == ("schedule",) else rest
    named = turn.reader.read_own_name(turn.saying(rest.text))
    if isinstance(named, Understood) and named.step:
        return Act(timing, step=named.step)
    kept = EN.find("keep", rest.words) if timing.length or timing.until or not remarks else None
    if kept:
        rest = rest[kept[1] :]
        rest = written("set" if "at" in rest.words else "turn") + rest
    rest, source = (rest, {}) if remarks else _with_stored_value(rest, turn)
    commands = _orders(rest, turn, remarks)
    if not commands and timing.days and clause.words.count("on") > rest.words.count("on"):
        bare = parse_commands(rest.phrases(turn.names))
        if bare and bare[0].verb and bare[0].change == Change():
            commands = _orders(rest + written("on"), turn, remarks)  # "turn it on weekdays"
    if not commands:
        # A time at the end may be the request's own: "delete my alarm on weekdays".
        start = timing_end(clause.words)
        own = clause[start:].trimmed(), whole_timing(clause[:start])
        reads_later = rest.words[:1] == ("read",) and timing.delay
        return _any_request(*((rest, timing) if reads_later else own), turn)
    if timing.given and parse_wish(rest.phrases(turn.names)):
        return None  # "it's cold in the office at night" asks for nothing
    if timing.length and len({command.change for command in commands}) > 1:
        return None  # for which of them?
    keeps = bool(kept) and not (timing.length or timing.until)
    return Act(timing, tuple(commands), apart="now" in rest.words, keeps=keeps, source=source)


def _with_stored_value(said: Said, turn: Turn) -> tuple[Said, Step]:
    """In "set the heating to comfort", the number of the moment shows what is being set."""
    for slots in EN.match("valued", said) if Kind.NUMBER in turn.names.kinds else ():
        for id_ in turn.names.named.get(slots["name"].words, ()):
            if (value := turn.names.now(turn.names.devices[id_]).state.get("value")) is not None:
                return slots["order"] + written(f"to {value}"), {"device": id_, "property": "value"}
    return said, {}


def _orders(said: Said, turn: Turn, remarks: bool) -> list[Command] | None:
    plain = parse_commands(said.phrases(turn.names), remarks=remarks)
    if plain and all(map(is_order, plain)):
        return plain
    return next((found for found in commands_in(said, turn) if all(map(is_order, found))), None)


def _any_request(said: Said, timing: Timing | None, turn: Turn) -> Act | None:
    """What only stores or answers is said again when the time comes."""
    plan = None if _is_qualified(said) else replace(turn, topic=Topic()).read(said.text)
    if not plan or plan.stakes == "moves" or not (plan.calls or plan.stakes == "answers"):
        return None
    asks = plan.stakes == "answers" and not EN.find("request", said.words)
    return None if asks else Act(timing or NO_TIMING, step={"prompt": said.text})


def may_ask_now(acts: Sequence[Act], turn: Turn) -> bool:
    """In "tell me about traffic at 8 on Sundays", the closing words may be the question's own.

    They are not if the hub can answer it without them, or if "every" follows a plain subject.
    """
    words, asked = request(turn).words, acts[0].step.get("prompt", "")
    if not (asked and EN.find("informing", words)) or replace(turn, topic=Topic()).read(asked):
        return False
    return not EN.holds(words, "repeating") or EN.holds(written(asked).words, "subclause")


def from_to(act: Act) -> Act:
    """Take "from 6 to 8" as a start and an end, and not as a condition."""
    timing = act.timing
    if timing.after and timing.before and not (timing.at or timing.until):
        timing = replace(timing, at=timing.after, until=timing.before, after=None, before=None)
    elif timing.after and timing.after.sun and not timing.at:
        timing = replace(timing, at=timing.after, after=None)
    return replace(act, timing=timing)


def without_lead(said: Said) -> Said:
    """Without "create a rule so that" and the like, and as an order."""
    if slots := EN.first("arranged", said):
        return (
            written("turn") + slots.get("what", Said()) + slots.get("way", Said()) + slots["rest"]
        )
    return said.after(EN["new_rule"])


def is_standing(said: Said) -> bool:
    """Whether its lead, such as "from now on", makes a time of day a daily one."""
    lead = len(said) - len(said.after(EN["new_rule"]))
    return EN.holds(said.words[:lead], "standing")


def _spoken(clause: Said, turn: Turn) -> Act | None:
    """Its text is free, so only the words about when at either end are taken as such."""
    start = timing_end(clause.words)
    if not EN.find("acting", clause[start:].trimmed().words):
        return None
    ends = range(start + 1, len(clause) + 1)
    end = next(i for i in ends if timing_end(clause.words, i) == len(clause))
    if not (taken := take_timing(clause[:start] + clause[end:])):
        return None
    body = clause[start:end].trimmed()
    if body.words[:1] == ("announce",) and (plan := turn.read(body.text)) and plan.step:
        return Act(taken[0], step=plan.step)
    for slots in EN.match("step_question", body):
        if EN.find("asking", slots["text"].words):
            return Act(taken[0], step={"prompt": f"tell me {slots['text'].text}", "to": "me"})
    for kind in ("prompt", "message", "reminder", "request", "words"):
        for slots in EN.match(f"step_{kind}", body):
            text = slots["text"].text if "text" in slots else ""
            quotes = "saying" in body.words or body.words[0] in ("say", "announce", "remind", "ask")
            if text and not quotes and EN.find("when", slots["text"].words):
                continue  # "tell me if a window is open"
            if kind in ("request", "words") and _is_qualified(body):
                continue
            if kind == "request" and not EN.holds(slots["text"].words[1:], "statement"):
                return Act(taken[0], step={"prompt": body.text})
            if (address := _address(slots, body, turn)) is not None:
                step = {"prompt" if kind == "prompt" else "message": text} | address
                return Act(taken[0], step=step, once=kind == "reminder")
    return None


def _is_qualified(said: Said) -> bool:
    """As in "tell everyone except Bo", whose last words are not a message."""
    texts = (slots["text"].words for slots in EN.match("step_words", said))
    return any(EN.find("qualifier", text) or text[-1] in ("and", "or") for text in texts)


def _address(slots: Slots, said: Said, turn: Turn) -> Step | None:
    """To whom a message goes, and how urgently. None if that is nobody."""
    step = {"urgency": slots.typed["urgency"]} if "urgency" in slots else {}
    if "channel" in slots:
        return {"channel": slots["channel"].text}
    if "to" not in slots:
        return step
    words = slots["to"].words
    if whom := EN.meaning("whom", words):
        return step if whom == "me" else step | {"to": whom}
    member = turn.origin.actor.role.covers(Role.MEMBER)
    users = turn.sdk.services.get(AUTH).users() if member else ()
    if user := next((user for user in users if key_of(user.name) == words), None):
        return step | {"to": user.name}
    to_channel = said.words[0] == "send" and "text" in slots and not step
    return {"channel": slots["to"].text} if to_channel else None


def settle(
    acts: Sequence[Act],
    turn: Turn,
    go: Callable[[list[list[Step]], Turn], Result],
    is_later: Callable[[Act], bool] | None = None,
    *,
    by_hand: bool = False,
) -> Result:
    """Call `go` with each act's steps, once every question about a device has been answered.

    Without `is_later` they are all a rule's. `by_hand` is for one that a button sets off.
    """
    steps: list[list[Step]] = []
    notes: list[str] = []
    leans, topic = False, turn.topic
    for index, act in enumerate(acts):
        if not act.commands:
            steps.append([act.step])
            topic = Topic(act.about) if act.about else topic
            continue
        whole = complete(list(act.commands), replace(turn, topic=topic))
        if not isinstance(whole, tuple):
            return whole
        leans = leans or (whole[1] and topic is turn.topic)
        later = not is_later or is_later(act)
        relative: list[Step] = []
        rest = list(whole[0])
        if not is_later or _is_daily(act.timing):
            relative, rest, unable = relative_steps(rest, turn.names, turn.area, by_hand=by_hand)
            notes += [f"{device.name} cannot do that." for device in unable]
        if not rest:
            steps.append(relative)
            topic = Topic(tuple(step["device"] for step in relative))
            continue
        plan = plan_commands(rest, turn.names, turn.area, later=later)
        if plan.topic.pending and relative:  # the answer must bring all of the commands back
            plan = plan_commands(whole[0], turn.names, turn.area, later=later)
        if pending := plan.topic.pending:

            def finish(commands: Sequence[Command], answer: Turn, at: int = index) -> Result:
                known = [*acts[:at], replace(acts[at], commands=tuple(commands)), *acts[at + 1 :]]
                return settle(
                    known, replace(turn, names=answer.names), go, is_later, by_hand=by_hand
                )

            return replace(plan, topic=Topic(pending=replace(pending, finish=finish)))
        toggles = {c.change.action == "toggle" for c in rest} if later else {False}
        if not plan.calls or len(toggles) > 1:
            return plan if not plan.calls else None
        made = [_step(call.arguments, toggle=True in toggles) for call in plan.calls]
        steps.append([_from_source(step, act.source) for step in made] + relative)
        notes.append(plan.say)
        topic = plan.topic
    result = go(steps, turn)
    if not isinstance(result, Understood) or not result.calls:
        return result
    say = " ".join(filter(None, [*notes, result.say]))
    is_rule = result.topic.about == "rule"  # after which "it" is the rule
    waits = any(is_later(act) for act in acts if "message" not in act.step) if is_later else True
    about = replace(
        result.topic,
        devices=() if is_rule else topic.devices,
        thing=topic.thing,
        postponed=is_rule or waits,
    )
    return replace(result, say=say, needs_context=leans, topic=about)


def _from_source(step: Step, source: Step) -> Step:
    numbers = [k for k, value in step.get("set", {}).items() if type(value) in (int, float)]
    if not (source and numbers):
        return step
    return {"device": step["device"], "set_from": dict.fromkeys(numbers, source)}


def _is_daily(timing: Timing) -> bool:
    return bool(timing.at and timing.repeats and not (timing.length or timing.until))


def _step(arguments: dict[str, Any], *, toggle: bool) -> Step:
    values = {name: value for name, value in arguments.items() if name != "device"}
    return {"device": arguments["device"], **({"toggle": True} if toggle else {"set": values})}
