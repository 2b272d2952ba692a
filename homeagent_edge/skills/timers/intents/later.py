"""Actions and reminders for later, for a while, or for every day."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from homeagent_edge.contracts.rules import RULES
from homeagent_edge.contracts.scenes import SCENES
from homeagent_edge.language.devices.changes import Change
from homeagent_edge.language.devices.clauses import Command
from homeagent_edge.language.devices.follow_ups import is_vague
from homeagent_edge.language.devices.targets import Target
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import (
    Act,
    Step,
    from_to,
    is_about_the_same,
    is_standing,
    may_ask_now,
    parse_acts,
    settle,
    without_lead,
)
from homeagent_edge.language.said import Said
from homeagent_edge.language.times.durations import Time
from homeagent_edge.language.times.moments import at_trigger, start_of, starting, when_clear
from homeagent_edge.language.times.series import first_after, is_earlier_in_the_day, on_the_day_of
from homeagent_edge.language.times.timing import DAYS, NO_TIMING, Timing, has_timing
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.sdk import ToolCall
from homeagent_edge.text.times import moments_on

from ..editing import MAX_SECONDS
from .describing import repeats_oddly
from .entries import set_in_conversation
from .grammar import EN

_ONCE = 'That is for once only: add "every day" to repeat it.'
_ALWAYS = Said()


def take_condition(said: Said) -> tuple[Said, Said]:
    """The other words, and a closing "if". That of "ask Tom if he is in" is no condition."""
    start = min(EN.starts("if", said.words), default=0)
    if not start or EN.holds(said.words[:start], "finding_out") or {*'"“'} & {*said.verbatim}:
        return said, _ALWAYS
    return said[:start].trimmed(EN["only"]), said[start:]


def scheduled(slots: Slots, turn: Turn) -> Result:
    said, standing = without_lead(slots["text"]), is_standing(slots["text"])
    if said.words[-3:] == ("from", "now", "on"):
        said, standing = said[:-3], True
    said, condition = take_condition(said)
    if not EN.holds(said.words, "timely") and not any(
        phrase.has("barrier", "number") for phrase in turn.phrases
    ):
        return None
    acts = parse_acts(said, turn) if has_timing(said.words) and not repeats_oddly(turn) else None
    if not acts or not any(act.timing.given for act in acts) or may_ask_now(acts, turn):
        return None
    for act in acts:
        # "Tell me the weather tomorrow" is for now.
        timed = act.timing.at or act.timing.delay
        if "prompt" in act.step and not act.timing.repeats:
            timed = timed if act.leads or len(acts) > 1 else act.timing.delay
        sets = act.step.keys() & {"scene", "set"}
        # "To eat at 6 or at 9" is not one time.
        cut_short = act.step.get("message", "?").rpartition(" ")[2] in ("", "and", "or")
        if cut_short or (act.step and not sets and not timed):
            return None
    # In "the kettle on, and the lamp if it is dark", the condition may be the lamp's alone.
    apart = len(acts) > 1 or (acts[0].commands and EN.holds(said.words, "apart"))
    if not (shared := _shared(acts)) or (condition.words and apart):
        return None
    if standing:
        if not all(starting(act.timing) and not act.timing.delay for act in shared):
            return None
        shared = [replace(act, timing=_daily(act.timing)) for act in shared]
    return schedule([_after_the_last(shared[0], said, turn), *shared[1:]], turn, condition)


def _after_the_last(act: Act, said: Said, turn: Turn) -> Act:
    """After "on tomorrow at 5", "off at 6" and "off ten minutes later" count from then."""
    ends = act.commands and all(is_vague(c) and c.change.on is False for c in act.commands)
    if not (ends and turn.topic.postponed):
        return act
    last = max(set_in_conversation(turn), key=lambda timer: timer.id, default=None)
    started = {one.device for one in last.actions if one.set.get("on") is not False} if last else ()
    if not last or last.ending or started != {*turn.topic.devices}:
        return act
    timing, start = act.timing, Timing(delay=last.due - turn.sdk.clock.time())
    if timing.delay and EN.holds(said.words, "afterwards"):
        if last.seconds or timing.delay % 60 or timing.delay >= 86400:
            return replace(act, timing=replace(timing, delay=round(start.delay + timing.delay)))
        end = turn.sdk.clock.local(last.due + timing.delay)
        timing = replace(timing, delay=0, at=Time(end.hour * 60 + end.minute))
    return replace(act, timing=first_after(start, timing, turn, hours=24) or act.timing)


def _daily(timing: Timing) -> Timing:
    return replace(timing, repeats=True) if timing.day is None and not timing.date else timing


def for_a_while(slots: Slots, turn: Turn) -> Result:
    """ "Just for ten minutes", said of what has just been turned on."""
    change = turn.topic.change
    timing = slots.typed["timing"]
    if not (turn.topic.moved and timing.only("length", "until") and change == Change(on=True)):
        return None
    result = schedule([Act(timing, (Command(change, (Target(ids=turn.topic.devices),)),))], turn)
    return replace(result, needs_context=True) if isinstance(result, Understood) else result


def _shared(acts: list[Act]) -> list[Act] | None:
    """Give each clause its timing, or None if it is in doubt which clauses a time is for."""
    acts = [from_to(act) for act in acts]
    timed = [act for act in acts if starting(act.timing)]
    repeating = next((act.timing for act in timed if act.timing.repeats), None)
    shared: list[Act] = []
    for index, act in enumerate(acts):
        earlier = [other for other in acts[:index] if other in timed]
        timing = act.timing
        if act in timed and repeating and timing.only("at", "part", "length"):
            timing = replace(timing, repeats=True, days=repeating.days)
        elif act in timed and not earlier and is_earlier_in_the_day(timing, timed[-1].timing):
            timing = on_the_day_of(timed[-1].timing, timing)
        elif act in timed and earlier and timing.delay:
            return None  # from now, or from the clause before?
        elif timed and act not in timed and not (act.apart and not earlier):
            following = acts[index + 1 :]
            if earlier and not (earlier[-1].leads or all(map(is_vague, act.commands))):
                return None
            # In "turn it on, and off in a minute", the first is for now.
            undone = any(is_vague(c) for other in following for c in other.commands)
            if earlier or not undone:
                timing = replace(timing, **starting((earlier or timed)[-1].timing))
        shared.append(replace(act, timing=timing))
    return shared


def schedule(acts: Sequence[Act], turn: Turn, condition: Said = _ALWAYS, clear: int = 0) -> Result:
    if clear < len(acts):

        def go(timing: Timing, _: Turn) -> Result:
            act = replace(acts[clear], timing=timing)
            return schedule([*acts[:clear], act, *acts[clear + 1 :]], turn, condition, clear + 1)

        act = acts[clear]
        earlier = next((one for one in acts[:clear][::-1] if starting(one.timing)), Act())
        if earlier.commands and is_about_the_same(act, earlier):
            # An "off" always follows its "on". In "off at 11 and on at 7pm", the "on" comes first.
            hours = 12 if any(command.change.on for command in act.commands) else 24
            if timing := first_after(earlier.timing, act.timing, turn, hours=hours):
                return go(timing, turn)
        return when_clear(on_the_day_of(earlier.timing, act.timing), turn, go)

    def plan(steps: list[list[Step]], turn: Turn) -> Result:
        together: dict[Timing, list[Step]] = {}
        for act, more in zip(acts, steps, strict=True):
            together.setdefault(act.timing, []).extend(more)
        plans = [_plan_if(condition, timing, each, turn) for timing, each in together.items()]
        whole = [plan for plan in plans if plan and plan.calls]
        if len(whole) < len(plans):
            return next(plan for plan in plans if not (plan and plan.calls))
        return replace(whole[-1], calls=[call for plan in whole for call in plan.calls])

    return settle(acts, turn, plan, lambda act: bool(starting(act.timing)))


def _plan_if(condition: Said, timing: Timing, steps: list[Step], turn: Turn) -> Understood | None:
    """A condition that the hub cannot check is left to whoever hears the reminder."""
    if not condition.words:
        return _plan(timing, steps, turn)
    it = Topic(tuple(step["device"] for step in _sets(steps)))
    read = replace(turn, topic=it).read(condition.text)
    if read and read.step and starting(timing):
        plan = _plan(timing, steps, turn, as_rule=True)
        only_if = {"only_if": read.step["if"]}
        calls = [ToolCall(c.name, c.arguments | only_if) for c in plan.calls] if plan else []
        return plan and replace(plan, calls=calls)
    if not all("message" in step for step in steps):
        return None
    whole = [step | {"message": f"{step['message']} {condition.text}"} for step in steps]
    if not (plan := _plan(timing, whole, turn)) or not plan.calls:
        return plan
    note = f"I cannot check “{condition.text}”, so I will remind you either way."
    return replace(plan, say=f"{plan.say} {note}".strip())


def _plan(
    timing: Timing, steps: list[Step], turn: Turn, *, as_rule: bool = False
) -> Understood | None:
    if timing == NO_TIMING:
        calls = [ToolCall("device_set", {"device": s["device"], **s["set"]}) for s in _sets(steps)]
        return Understood(calls) if len(calls) == len(steps) else None
    prompts = any(step.keys() & {"prompt", "channel", "to", "urgency"} for step in steps)
    if timing.at and (timing.repeats or timing.at.sun or (timing.until and timing.until.sun)):
        return _as_rule(timing, timing.at, steps, turn)
    if (start := start_of(timing, turn)) is None:
        return Understood(say="That time has gone by, so I changed nothing.")
    if prompts or as_rule:
        return None if timing.length or timing.until else _once(start, steps, turn)
    length = _length(timing, turn)
    calls = [ToolCall("timer_set", start | step) for step in steps if "message" in step]
    if length is None or (calls and (length or not start)):
        return None
    if any(step.keys() & {"toggle", "adjust"} for step in steps):
        return None
    if actions := _sets(_without_scenes(steps, turn)):
        lasting = {"for_seconds": length} if length else {}
        calls.append(ToolCall("timer_set", {**start, **lasting, "actions": actions}))
    return Understood(calls, topic=Topic(about="timer"))


def _once(start: dict[str, Any], steps: list[Step], turn: Turn) -> Understood:
    """Only a rule can say a request again, or check a condition."""
    clock = turn.sdk.clock
    if start.get("seconds", 0) > MAX_SECONDS:
        return Understood(say="That is more than a year away, so I changed nothing.")
    if "at" in start:
        then = datetime.fromisoformat(start["at"]).replace(tzinfo=clock.zone)
    else:
        step = 60 if start["seconds"] >= 600 else 1
        then = clock.local(round((clock.time() + max(start["seconds"], 2)) / step) * step)
    days = {"date": str(then.date())} if then.date() > clock.local().date() else {}
    rule = {"when": {"at": f"{then:%H:%M:%S}"} | days, "then": steps, "once": True}
    return Understood([ToolCall("rule_save", rule)], topic=Topic(about="rule"))


def _length(timing: Timing, turn: Turn) -> float | None:
    if (until := timing.until) is None:
        return timing.length
    clock = turn.sdk.clock
    start = timing.next_moment(timing.at, clock.local()) if timing.at else clock.local()
    if until.sun or timing.length or not start or not (end := NO_TIMING.next_moment(until, start)):
        return None

    def first_after(moment: datetime, after: float) -> float:
        both = moments_on(clock, moment.date(), moment.time())
        return next((one for one in both if one > after), both[0])

    starts = first_after(start, clock.time()) if timing.at else clock.time()
    return round(first_after(end, starts) - starts)


def _sets(steps: list[Step]) -> list[Step]:
    return [step for step in steps if "set" in step]


def _without_scenes(steps: list[Step], turn: Turn) -> list[Step]:
    scenes = turn.sdk.services.find(SCENES)
    plain: list[Step] = []
    for step in steps:
        scene = scenes.named(step["scene"]) if scenes and "scene" in step else None
        plain += [{"device": c.device, "set": c.set} for c in scene.commands] if scene else [step]
    return plain


def _as_rule(timing: Timing, at: Time, steps: list[Step], turn: Turn) -> Understood | None:
    if not turn.sdk.services.find(RULES):
        return Understood(say="Sorry, that needs the rules plugin, which is not running.")
    far = (timing.date and not timing.cycle) or timing.skip > 1 or (timing.day or 0) > 6
    if far or (timing.day and timing.repeats) or not (at.sure or at.sun):
        return None
    if timing.day:
        # A rule knows weekdays only, and a later day of this week is the first of its name.
        timing = replace(timing, days=(DAYS[(turn.sdk.clock.local().weekday() + timing.day) % 7],))
    once = {} if timing.repeats else {"once": True}
    until, length, when = timing.until, timing.length, at_trigger(timing, at)
    if (until or length) and len(_sets(steps)) < len(steps):
        return None
    if until and (until.sun or at.sun):
        if length or not until.sure or (until.sun and until.minutes):
            return None
        when["until"] = str(until)
    elif until:
        length = (until.minutes - at.minutes) % (1440 if until.sure else 720) * 60
        if not length or timing.length:
            return None
    then = [step | {"for_seconds": length} for step in steps] if length else steps
    save = ToolCall("rule_save", {"when": when, "then": then} | once)
    bare = once and timing.only("at")
    return Understood([save], _ONCE if bare else "", topic=Topic(about="rule"))
