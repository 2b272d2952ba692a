"""Account for every word, or do not act. The sentences are model-labelled."""

import random

import pytest

from homeagent_edge.contracts.language import Plan, Unplaced
from homeagent_edge.language.vocabulary import vocabulary
from homeagent_edge.sdk.testing import fake_device
from tests.language.every_intent import acting_sentences, changes, furnish
from tests.language.homes import FLOORS, LIGHTS, MORNING, PLUGS, family_home, kinds_home
from tests.language.talk import Talk
from tests.support.clock import SlowClock

NEGATED = [
    *("don't {}", "do not {}", "please don't {}", "never {}", "could you not {}", "dont {}"),
    *("I don't want you to {}", "no need to {}", "{}, no wait", "{} - not", "you mustn't {}"),
]
POSTPONED = [
    *("{} tomorrow", "{} at 7", "{} at 7pm", "{} at 19:30", "{} at half seven", "{} at ten to six"),
    *("{} in 5", "{} in ten minutes", "{} in a bit", "{} later", "{} in an hour", "{} by nine"),
    *("{} on Friday", "{} every morning", "at sunset, {}", "{} when I leave", "if it rains {}"),
    *("when the front door opens, {}", "{} unless the TV is on", "{} once it's dark", "{} at one"),
    *("{} after six", "{} after dinner", "in 5, {}", "at 7 {}", "remind me to {}", "{} at 7.30"),
    *(
        "{} at a quarter to 8",
        "{} in a sec",
        "{} on the 3rd",
        "{} and then wait",
        "{} at 20 degrees",
    ),
]
ASKED = [
    *("did you {}", "should I {}", "why did you {}", "how do I {}", "can I {}", "{}?", "do I {}"),
    *("what happens if I {}", "is it ok to {}", "who said {}", 'she said "{}"', "I always {}"),
    *("they {}", "I {}", "I forgot to {}", "when do you {}", "would it help to {}", "we {}"),
]


def command(pick):
    light, plug = pick(LIGHTS), pick(list(PLUGS))
    lights = pick([f"the {light}", "the lights", "all the lights", "the lights in the office"])
    anything = pick([lights, f"the {plug}", "everything", f"the {plug} and the {light}"])
    power, cover = pick(["on", "off"]), pick(["the curtains", "the garage door"])
    return pick(
        [
            f"{pick(['turn', 'switch', 'put'])} {power} {anything}",
            f"{pick(['turn', 'switch'])} {anything} {power}",
            f"set {lights} to {pick(['30%', 'sixty percent', 'red', 'half', '40'])}",
            f"{pick(['dim', 'brighten'])} {lights}{pick(['', ' a bit'])}",
            f"{pick(['open', 'close'])} {cover}",
            f"{pick(['lock', 'unlock'])} the {pick(['front', 'back'])} door",
            f"set the thermostat to {pick(['18', 'twenty two degrees'])}",
            f"turn {power} all the lights except the {light}",
            f"turn off the {plug} and lock the back door",
        ]
    )


@pytest.mark.parametrize("frames", [NEGATED, POSTPONED, ASKED], ids=["not", "later", "asked"])
async def test_no_generated_command_acts_once_it_is_framed(talk, frames):
    pick = random.Random(4).choice
    acted = []
    for _ in range(50):
        order = command(pick)
        talk.reset(on=True)
        assert await talk.acts(order), order
        for frame in frames:
            if await talk.acts("turn on the desk lamp", frame.format(order)):
                acted.append(frame.format(order))
    assert not acted


REFUSED = [
    *("don't {}", "please do not {}", "never {}", "could you not {}", "I don't want you to {}"),
    *("no need to {}", "{}, no wait", "{}, never mind", "you mustn't {}"),
]
WONDERED = [
    *("did you {}", "should I {}", "why did you {}", "how do I {}", "what happens if I {}"),
    *("who said {}", 'she said "{}"', "I forgot to {}", "would it help to {}"),
]
PUT_OFF = [
    *("{} in ten minutes", "{} on Friday", "{} later", "{} after dinner", "{} when I leave"),
    *("{} if it rains", "{} unless the TV is on", "in an hour, {}", "if it rains, {}"),
]
KEEPS_A_TIME = ("timer_", "rule_", "memory_", "output_send")


async def test_no_intent_that_stores_or_moves_acts_once_it_is_framed(start_hub):
    clock = SlowClock(MORNING.timestamp())
    rows = [*family_home(), kinds_home()[0], (fake_device("Sprinkler", "switch"), {"on": False})]
    talk = await Talk.start(start_hub, rows, FLOORS, clock=clock)
    await furnish(talk)
    found, idle = await acting_sentences(talk)
    wrong = []
    for name, (*before, said) in found + idle:
        plain = await changes(talk, *before, said)
        for frame in (*REFUSED, *WONDERED, *PUT_OFF):
            calls = await changes(talk, *before, frame.format(said))
            calls = [call for call in calls if not is_fair(call, frame, said, plain)]
            wrong += [f"{name}: {frame.format(said)}: {c.name} {c.arguments}" for c in calls[:1]]
    assert not wrong, "\n".join(wrong)
    assert len(idle) < len(found) / 4, "too many act on nothing that `furnish` stores"


def is_fair(call, frame, said, plain):
    """Whether a call takes the words of the frame into account."""
    words = frame.replace("{}", "").strip(' ,"')
    if not call.name.startswith(KEEPS_A_TIME):  # a reminder for no clock time is a to-do
        return frame in PUT_OFF and said.startswith("remind") and words in str(call.arguments)
    if frame in PUT_OFF:  # it may be stored for then, but the time must not be dropped
        return call not in plain or words in said or (words, call.name) == ("later", "timer_set")
    # "Don't forget ..." is a note, and "don't wake me" skips an alarm.
    opposite = call.name in ("memory_remember", "rule_change") and frame in REFUSED[:6]
    return (opposite and call not in plain) or words in call.arguments.get("message", "")


LATER = [
    *("{} in 5 minutes", "{} at 7pm", "every day at 7pm {}", "when the front door opens, {}"),
    *("{} if the office drops below 16 degrees", "when I say abracadabra, {}"),
]


async def test_a_timer_or_a_rule_is_not_made_from_a_refusal_a_question_or_a_stray_word(talk):
    async def stored():
        stores = ("timers", "rules")
        return [f"/{s}/{x['id']}" for s in stores for x in (await talk.hub.api("GET", f"/{s}"))[s]]

    chance = random.Random(7)
    for _ in range(12):
        order = command(chance.choice)
        for later in LATER:
            whole = later.format(order)
            words = order.split()
            words.insert(chance.randint(1, len(words)), "xqzv")
            spoiled = [frame.format(whole) for frame in NEGATED + ASKED]
            spoiled += [later.format(f"{no} {order}") for no in ("don't", "do not", "never", "not")]
            for sentence in [*spoiled, later.format(" ".join(words))]:
                assert not await talk.acts(sentence), sentence
            assert (await stored(), talk.hub.driver.sent) == ([], []), whole
            assert not (await talk.hub.api("GET", "/approvals"))["approvals"], whole
            await talk.acts(whole)
            approvals = (await talk.hub.api("GET", "/approvals"))["approvals"]
            for approval in approvals:
                await talk.hub.api("POST", f"/approvals/{approval['id']}", {"approve": True})
            made = await stored()
            assert made and not talk.hub.driver.sent, whole
            for path in made:
                await talk.hub.api("DELETE", path)


async def test_any_jumble_of_the_grammars_words_gets_a_result(talk):
    chance = random.Random(8)
    parts = [
        *("when", "if", "unless", "and", "or", ",", "then", "it", "the front door", "opens", "is"),
        *("turn on the kettle", "off", "for 5 minutes", "at 7", "at sunset", "every day", "rule"),
        *("timer", "remind me", "to", "tomorrow", "last night", "was", "how long", "why", "list"),
        *("the office", "below 17", "until 9pm", "tell me", "change", "the temperature", "motion"),
        *("in 999999999 weeks", "999999999 days ago", "on February 31st", "press", "not", "I say"),
    ]
    words = sorted(talk.registry.words)
    await talk.chat("if the office drops below 17 degrees turn on the heater", "5 minute timer")
    for _ in range(2000):
        said = [
            chance.choice(chance.choice([parts] * 4 + [words])) for _ in range(chance.randint(1, 6))
        ]
        assert isinstance(await talk.read(" ".join(said)), Plan | Unplaced)


async def test_an_unknown_word_anywhere_stops_a_command(talk):
    talk.reset(on=True)
    chance = random.Random(5)
    for _ in range(500):
        words = command(chance.choice).split()
        words.insert(chance.randint(0, len(words)), chance.choice(["attic", "xqzv", "❌", "不"]))
        assert not await talk.acts(" ".join(words)), words


async def test_any_jumble_of_known_words_gets_a_result_and_valid_commands(talk):
    chance = random.Random(6)
    phrases = [" ".join(words) for words in vocabulary().phrases]
    common = [
        *talk.keys,
        "the",
        "on",
        "off",
        "turn",
        "and",
        ",",
        "it",
        "to",
        "50",
        "is",
        "?",
        "but",
    ]
    properties = {
        info.name: {p.name for p in info.properties if p.settable} for info, _ in talk.rows
    }
    for _ in range(2000):
        words = [
            chance.choice(chance.choice([phrases, common, common[-12:]]))
            for _ in range(chance.randint(0, 6))
        ]
        earlier = chance.choice(["dim the lamp", "turn on the office lamp", "is the TV on", ""])
        for name, values in (await talk.does(earlier, " ".join(words))).items():
            assert values.keys() - {"transition"} <= properties.get(name, set()), words


async def test_the_model_is_told_what_kind_of_sentence_it_gets(talk):
    kinds = {
        "why is the hall light so yellow": "question",
        "should I turn on the heater": "question",
        "did you mean to unlock the back door?": "question",
        "is it too dark in here": "question",
        "turn on the heater after dinner": "command",
        "turn on the disco ball": "command",
        "when the cat sneezes turn on the hall light": "command",
        "is the garage door open? if so, close it": "command",
        "could you make the lamp look like a sunset?": "command",
        "what is the capital of Peru": "",
        "write a poem about light": "",
        "I turned on the kettle yesterday": "",
    }
    for sentence, kind in kinds.items():
        result = await talk.read(sentence)
        assert isinstance(result, Unplaced), sentence
        assert (result.state_question, result.command) == (kind == "question", kind == "command"), (
            sentence
        )


async def test_a_long_message_is_not_acted_on_in_part(talk):
    for padding in ("please " * 1100, " " * 7000 + "tomorrow", "é" * 7900):
        assert not await talk.acts(f"turn on the kettle {padding}")
    assert not await talk.does("")


async def test_the_present_is_not_given_for_another_time_or_place(talk):
    for sentence in (
        "was the front door open at dinner",
        "how warm is the bedroom tomorrow",
        "what is the lowest temperature tomorrow",
        "what will the temperature be",
        "what is the temperature in Paris",
    ):
        result = await talk.read(sentence)
        assert isinstance(result, Unplaced), sentence
        assert result.state_question, sentence
