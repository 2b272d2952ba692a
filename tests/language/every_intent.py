"""For each intent that stores or moves, sentences that make it do so. They are model-labelled.

They come from its templates, its sample and the corpus, so a new intent needs nothing here unless
it acts only on something that `furnish` does not store.
"""

import inspect
import random
import tomllib
from collections import defaultdict
from pathlib import Path

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.language import registry
from homeagent_edge.language.slots import SLOT_TYPES
from homeagent_edge.language.templates import Choice, Slot, Template

EACH = 2
TRIES = 150
STORED = [
    *("set a pasta timer for 20 minutes", "wake me at 7am every day", "save this as movie night"),
    *("remind me to call the vet at 6pm", "add milk and eggs to the shopping list", "I'm home"),
    *("tick off eggs", "remember the spare key is in the pot", "create a guest mode"),
    *("when the front door opens turn on the heater", "when I say bedtime, turn off the TV"),
    "make a counter called coffees",
]
MODES = [
    {"name": "House Mode", "kind": "choice", "options": ["Day", "Night", "Late"]},
    {"name": "Comfort Temperature", "kind": "number", "minimum": 15, "maximum": 25},
]
BEFORE = [(), (), (), ("dim the desk lamp",), ("add tea to the shopping list",), ("list my rules",)]
FILLERS = [
    *("the desk lamp", "the kettle", "the curtains", "the back door", "the lights", "the office"),
    *("lights", "hall", "off the lights", "too dark in here", "red", "off", "milk", "tea", "night"),
    *("the shopping list", "the pasta timer", "my alarm", "movie night", "guest mode", "coffees"),
    *("house mode", "comfort temperature", "the spare key", "the front door rule", "Lodger", "20"),
    *("turn on the kettle", "bedtime", "I"),
]
TYPED = {
    "number": ["20"],
    "duration": ["5 minutes"],
    "time": ["8am"],
    "timing": ["at 8am", "for 5 minutes"],
    "area": ["the office"],
}


async def furnish(talk):
    for mode in MODES:
        await talk.hub.api("POST", "/modes", mode)
    await talk.hub.api("POST", "/people", {"name": "Lodger"})
    for sentence in STORED:
        await talk.chat(sentence)
    talk.reset(on=True)


def changes(talk, result):
    """The calls of a plan that store or move something."""
    tools = talk.hub.sdk.services.get(AGENT).tools()
    harmless = {tool.name for _, tool in tools if tool.read_only}
    return [call for call in getattr(result, "calls", ()) if call.name not in harmless]


async def acting_sentences(talk, monkeypatch):
    """By intent: conversations whose last turn it acts on. An intent may be left with none."""
    acted, handle = set(), registry._handle

    def noting(reading, turn):
        def note(outcome):
            if changes(talk, outcome):
                acted.add((turn.text, reading.name))
            return outcome

        async def later(outcome):
            return note(await outcome)

        outcome = handle(reading, turn)
        return later(outcome) if inspect.isawaitable(outcome) else note(outcome)

    monkeypatch.setattr(registry, "_handle", noting)
    found, pick = defaultdict(list), random.Random(3).choice

    async def attempt(*turns):
        acted.clear()
        if changes(talk, await talk.read(*turns)):
            for name in (name for text, name in acted if text == turns[-1]):
                found[name] += [turns] * (len(found[name]) < EACH and turns not in found[name])

    intents = [
        (name, intent, skill)
        for skill in talk.registry.skills
        for name, intent in skill.grammar.intents.items()
        if intent.stakes != "answers"
    ]
    for _, intent, _ in intents:
        await attempt(intent.sample)
    for file in sorted((Path(__file__).parent / "corpus").glob("*.toml")):
        for group in tomllib.loads(file.read_text()).values():
            for text in (text for text in group if text != "given" and group[text]):
                await attempt(*text.split("|"))
    for name, intent, skill in intents:
        classes, types = skill.grammar.classes, {**SLOT_TYPES, **skill._types}
        templates = [Template(text, classes, types) for text in intent.sentences]
        for tried in range(TRIES if templates else 0):
            if len(found[name]) < (EACH if tried < 5 else 1):
                await attempt(*pick(BEFORE), _said(pick(templates).parts, pick))
    return {name: found[name] for name, _, _ in intents}


def _said(parts, pick):
    words = []
    for part in parts:
        if isinstance(part, str):
            words.append(part)
        elif isinstance(part, Choice):
            words.append(_said(pick(part.options), pick))
        elif isinstance(part, Slot):
            words.append(pick(TYPED.get(part.type, FILLERS)))
        else:
            words += pick([run for runs in part.choices.values() for run, _ in runs])
    return " ".join(filter(None, words))
