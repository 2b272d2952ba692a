"""For each intent that stores or moves, sentences that make it do so. They are model-labelled.

They come from its sample and its templates. Only an intent that has neither, as with the
household's own names, needs a line here, in `UNWORDED`.
"""

import random

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.language.slots import SLOT_TYPES
from homeagent_edge.language.templates import Choice, Slot, Template
from homeagent_edge.language.turn import Understood

TRIES = 60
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
UNWORDED = {
    "bedtime": ["phrase"],
    "movie night": ["scene", "scene_beyond"],
    "Lodger is home": ["known_people"],
    "turn on guest mode": ["named_mode"],
    "turn on the kettle at 8pm": ["scheduled"],
    "between us, remember the gift is in the loft": ["memory_other_words"],
}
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


async def changes(talk, *turns):
    """The calls that store or move something, at once or after a "yes"."""
    result = await talk.read(*turns)
    if isinstance(result, Understood) and result.topic.awaits and not result.calls:
        result = await talk.read(*turns, "yes")
    tools = talk.hub.sdk.services.get(AGENT).tools()
    harmless = {tool.name for _, tool in tools if tool.read_only}
    return [call for call in getattr(result, "calls", ()) if call.name not in harmless]


async def acting_sentences(talk):
    """Conversations whose last turn acts, each with its intent; and those of intents with none.

    "Stop" is of the second sort while no timer rings.
    """
    found, idle = [], []
    for skill in talk.registry.skills:
        classes, types = skill.grammar.classes, {**SLOT_TYPES, **skill._types}
        for name, intent in skill.grammar.intents.items():
            if intent.stakes == "answers":
                continue
            pick = random.Random(name).choice  # so that one intent's edits leave the others be
            templates = [Template(text, classes, types) for text in intent.sentences]
            worded = [template for template in templates if template.needs] or templates
            tries = [(intent.sample,)] * bool(intent.sample and "{" not in intent.sample)
            for _ in range(TRIES if worded else 0):
                tries.append((*pick(BEFORE), _said(pick(worded).parts, pick)))
            for turns in dict.fromkeys(tries):
                if await changes(talk, *turns):
                    found.append((name, turns))
                    break
            else:
                idle += [(name, turns) for turns in tries[:1]]
                assert tries or any(name in names for names in UNWORDED.values()), name
    for said in UNWORDED:
        assert await changes(talk, said), said
    return found + [("no words of its own", (said,)) for said in UNWORDED], idle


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
