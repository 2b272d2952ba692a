"""Says the sentences in corpus/*.toml to a running hub, and grades what comes of them.

A table is a group of cases. A key is one conversation, with `|` between its turns, and its value
is the outcome of the last turn. Whatever the value does not name must not change, so `{}` means
that nothing happened.

    "kettle on|and the TV" = { TV = "on" }       told exactly this: "on", "off" or values
    "hall off" = { "HALL, TV except Night Light" = "off" }       capitals: `SETS` in homes.py
    held = { "Back Door" = { locked = false } }  waits for a person's approval
    timers, rules, lists, scenes, facts          all that is stored afterwards (see outcomes.py)
    reply = "It is ..."                          the whole reply; `...` stands for any text
    reply_lacks = "milk"
    model = true                                 left to the model, of which there is none

Each case starts at ten on Wednesday 10 March 2027, in the family home's living room, with nothing
stored. A group's `given` changes that:

    home = "kinds"                               from `HOMES` in homes.py
    room = "Office"                              "" for none
    all = { on = true }                          on every device that has the property
    state = { TV = { on = true } }               "unknown" for a value that was never reported
    offline = ["TV"]
    said = ["add tea to the shopping list"]      beforehand, in another conversation
    edit = { TV = { name = "Telly" } }           these four get the group a hub of its own
    requests = [["PUT", "/settings", { key = "core.units", value = "us" }]]
    history = [{ wait = 60, TV = { on = true } }]        seconds pass, then devices report
    in_order = true                              each case goes on from the one before
"""

import asyncio
import re
import tomllib
from pathlib import Path

import aiohttp
import pytest
from msgspec import Struct, convert

from tests.language.homes import FLOORS, HOMES, MORNING, SETS
from tests.language.outcomes import STORES, Observer
from tests.language.talk import Talk
from tests.support.clock import SlowClock

FILES = sorted((Path(__file__).parent / "corpus").glob("*.toml"))
POWER = {"on": {"on": True}, "off": {"on": False}}


class Given(Struct, forbid_unknown_fields=True):
    home: str = "family"
    room: str = "Living Room"
    all: dict = {}
    state: dict[str, dict] = {}
    offline: list[str] = []
    said: list[str] = []
    edit: dict[str, dict] = {}
    requests: list[list] = []
    history: list[dict] = []
    in_order: bool = False


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
async def test_corpus(file, start_hub, tmp_path, caplog):
    groups, observers, wrong = tomllib.loads(file.read_text()), {}, []
    assert groups
    async with aiohttp.ClientSession() as session:
        for name, cases in groups.items():
            given = convert(cases.pop("given", {}), Given)
            assert cases, name
            alone = given.edit or given.requests or given.history or given.in_order
            key = f"group-{name}" if alone else given.home
            if key not in observers:
                observers[key] = Observer(await start(start_hub, tmp_path / key, given), session)
            observer = observers[key]
            for number, (text, expected) in enumerate(cases.items()):
                if not (given.in_order and number):
                    await reset(observer, given)
                outcome, changed = await observer.say(*text.split("|"), room=given.room or None)
                if found := faults(expected, outcome, changed):
                    wrong.append("\n    ".join([f"[{name}] {text}", *found, outcome["reply"]]))
    # A parser that fails changes nothing, which is all that many cases ask.
    assert "the parser failed" not in caplog.text
    if wrong:
        pytest.fail("\n".join([f"{len(wrong)} wrong in {file.name}", *wrong]), pytrace=False)


async def start(start_hub, folder, given):
    clock, family = SlowClock(MORNING.timestamp() - 60), given.home == "family"
    rows, floors = HOMES[given.home](), FLOORS if family else None
    talk = await Talk.start(start_hub, rows, floors, data_dir=folder, clock=clock)
    clock.zone = MORNING.tzinfo
    if family:
        await talk.edit("Freezer", essential=True)
    for name, fields in given.edit.items():
        await talk.edit(name, **fields)
    for request in given.requests:
        await talk.hub.api(*request)
    return talk


async def reset(observer, given):
    talk, clock = observer.talk, observer.hub.clock
    await observer.clear()
    clock.jump(MORNING.timestamp() - clock.time())
    for info, usual in talk.rows:
        state = {key: given.all.get(key, value) for key, value in usual.items()}
        state |= given.state.get(info.name, {})
        known = {key: value for key, value in state.items() if value != "unknown"}
        if (now := talk.state(info.name)) != known:
            talk.report(info.name, **dict.fromkeys(now) | known)
        talk.link.set_available(info.key, info.name not in given.offline)
    assert {*given.state, *given.offline} <= talk.keys.keys()
    for step in given.history:
        await asyncio.sleep(0)  # so that what was reported is recorded before time passes
        clock.advance(step["wait"])
        for name in step.keys() - {"wait"}:
            talk.report(name, **step[name])
    if given.said:
        await observer.say(*given.said)


def faults(expected, outcome, changed):
    wanted, found = {"told": {}, "held": {}}, []
    for key, value in expected.items():
        if key == "reply":
            pattern = ".*".join(map(re.escape, value.split("...")))
            if not re.fullmatch(pattern, outcome["reply"], re.DOTALL):
                found.append(f"reply: wanted {value!r}")
        elif key == "reply_lacks":
            if value in outcome["reply"]:
                found.append(f"reply: did not want {value!r}")
        elif key in ("held", "model", *STORES):
            wanted[key] = value
        else:
            values = POWER[value] if isinstance(value, str) else value
            chosen, _, spared = key.partition(" except ")
            wanted["told"] |= dict.fromkeys(devices(chosen) - devices(spared), values)
    found += [f"{k}: wanted {v}, got {outcome[k]}" for k, v in wanted.items() if outcome[k] != v]
    return found + [f"{k}: changed to {outcome[k]}" for k in changed if k not in wanted]


def devices(names):
    return {device for name in names.split(", ") for device in SETS.get(name, [name])}
