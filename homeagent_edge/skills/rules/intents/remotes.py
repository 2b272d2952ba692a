"""A remote in one rule: a trigger for each gesture, and a branch for each trigger."""

from typing import Any

from homeagent_edge.language.asking import call
from homeagent_edge.language.devices.presses import Press, is_remote, trigger_for
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.joins.actions import Step, parse_acts, settle
from homeagent_edge.language.said import written
from homeagent_edge.language.turn import Result, Turn
from homeagent_edge.sdk import Device

_USUAL = (
    (Press("", "on"), "turn on {}"),
    (Press("", "off"), "turn off {}"),
    (Press("", "up"), "make {} 10% brighter"),
    (Press("", "down"), "make {} 10% dimmer"),
    (Press("turn", "right"), "make {} 10% brighter"),
    (Press("turn", "left"), "make {} 10% dimmer"),
)


def as_one(rules: list[dict[str, Any]]) -> dict[str, Any] | None:
    """If each is for another gesture of one remote."""
    when = [rule["when"] for rule in rules]
    plain = all("press" in r["when"] and r.keys() <= {"when", "then", "only_if"} for r in rules)
    if not plain or len({one["device"] for one in when}) > 1:
        return None
    # Beside a double press, a plain one is a single one.
    when = [one | {"press": "single"} if one["press"] == "any" else one for one in when]
    if any(when.count(one) > 1 for one in when):
        return None
    then = [
        {"if": [{"trigger": number}, *rule.get("only_if", ())], "then": rule["then"]}
        for number, rule in enumerate(rules, 1)
    ]
    return {"when": when[0], "or_when": when[1:], "then": then}


def remote_control(slots: Slots, turn: Turn) -> Result:
    """As in "let the hall dimmer control the hall light"."""
    remote = turn.names.only_named(slots["remote"].words)
    if not remote or not is_remote(remote):
        return None
    jobs = _jobs(remote)
    acts = [parse_acts(written(job.format(slots["what"].text)), turn) or [] for _, job in jobs]
    if not all(len(one) == 1 and one[0].commands and not one[0].timing.given for one in acts):
        return None

    def save(steps: list[list[Step]], _: Turn) -> Result:
        each = zip(jobs, steps, strict=True)
        rules = [{"when": when, "then": then} for (when, _job), then in each if then]
        rule = as_one(rules) if len(rules) > 1 else next(iter(rules), None)
        return call("rule_save", rule, "rule") if rule else None

    return settle([one[0] for one in acts], turn, save, by_hand=True)


def _jobs(remote: Device) -> list[tuple[Step, str]]:
    """What each gesture that the remote has would be expected to do."""
    sent = {(one.gesture, one.button) for one in remote.gestures}
    jobs: list[tuple[Step, str]] = []
    for press, job in _USUAL:
        when = trigger_for(press, remote) or {}
        if (press.how or "press", when.get("button")) in sent and all(when != t for t, _ in jobs):
            jobs.append((when, job))
    if [job for _, job in jobs[:2]] == [job for _, job in _USUAL[:2]]:
        return jobs
    main = jobs.pop(0)[0] if jobs and jobs[0][1] == _USUAL[0][1] else None
    return [(main or trigger_for(Press("single"), remote) or {}, "toggle {}"), *jobs]
