"""Sentences, and the replies of a model."""

import json
import re
import tomllib

from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.sdk import HOUSEHOLD, MAX_MESSAGE_CHARS, Origin
from tests.agent.models.asking import Asker, add, answered
from tests.fuzz.dice import NUMERALS, constants, encoded, names
from tests.fuzz.rig import Target
from tests.language.test_corpus import FILES
from tests.support.homes import SMALL_HOME
from tests.support.model_server import (
    ModelServer,
    Raw,
    _anthropic_events,
    _openai_events,
    call,
    chunk,
    refusal,
    thinking,
)

NUMBER = re.compile(r"\d+|\b(?:one|two|three|five|ten|twenty|half|an?)\b")
SPELT = ["zero", "minus five", "a million", "nine hundred ninety nine thousand", "half a", "0.0001"]


class Sentences(Target):
    """Those of the other tests, spliced, stretched and given awkward numbers."""

    quick, round = 120, 1500

    async def start(self):
        texts = constants("tests/language/test_*.py", "tests/memory/test_sentences.py")
        groups = (group for file in FILES for group in tomllib.loads(file.read_text()).values())
        texts += [text for group in groups for text in group]
        self.sentences = [part for text in texts for part in text.split("|") if " " in part]
        self.numbered = [text for text in self.sentences if NUMBER.search(text)]
        self.dice.words = sorted({word for text in self.sentences for word in text.split()})
        hub = await self.start_hub(demo=True)
        self.language = hub.sdk.services.get(LANGUAGE)
        spoken = self.dice.choice(("en",) * 6 + ("de", "fr", "zh-CN"))
        await hub.api("PUT", "/settings", {"key": "plugin.language.language", "value": spoken})
        await hub.chat("is the hall light on")

    def make(self):
        dice, roll = self.dice, self.dice.random()
        words, other = (dice.choice(self.sentences).split() for _ in range(2))
        at = dice.randint(0, len(words))
        if roll < 0.3:
            text = dice.choice(self.numbered)
            found = dice.choice(list(NUMBER.finditer(text)))
            number = dice.choice((*NUMERALS, *SPELT, "9" * dice.randint(2, 25)))
            return text[: found.start()] + number + text[found.end() :]
        if roll < 0.5:
            words[at:] = other[dice.randint(0, len(other)) :]
        elif roll < 0.6:
            words += [dice.choice(("and", "then", ",", "but", "if", "when", "except")), *other]
        elif roll < 0.67:
            run = [*words[at : at + dice.randint(1, 3)], dice.choice(("", "", "and", ","))]
            words[at:at] = run * dice.choice((3, 8, 20, 60, 7000 // (len(" ".join(run)) + 1)))
        elif roll < 0.75:
            return dice.pumped(" ".join(words), dice.choice((100, 300, 1000, MAX_MESSAGE_CHARS)))
        elif roll < 0.9:
            return dice.edit(" ".join(words))
        return " ".join(words)

    async def feed(self, given):
        if self.dice.chance(0.7) and given.strip() and len(given) <= MAX_MESSAGE_CHARS:
            origin = Origin(HOUSEHOLD, "test", area="Kitchen")
            return isinstance(await self.language.understand(given, origin), Plan)
        body = {"message": given, "conversation": "fuzz", "area": "Living Room"}
        status, reply = await self.hurried(self.hub.request("POST", "/chat", body))
        assert status != 500, reply
        return status == 200

    async def check(self):
        self.hub.clock.advance(90_000)
        await self.hub.restart()
        for path in ("/rules", "/timers", "/lists", "/scenes", "/memory/graph"):
            await self.hub.api("GET", path)
        origin = Origin(HOUSEHOLD, "test")
        plan = await self.hub.sdk.services.get(LANGUAGE).understand("turn on the tv", origin)
        assert [made.name for made in plan.calls] == ["device_set"]


TEXTS = [
    "It is <think>so</think> on.",
    '<tool_call>{"name": "switch", "arguments": {"name": "a"}}</tool_call>',
    '```json\n{"name": "time", "parameters": {}}\n```',
]
OTHER_SERVERS = [
    {"error": {"message": "too long", "code": 400, "type": "overloaded_error"}},
    {"choices": [{"delta": {"content": [{"type": "text", "text": "a"}], "refusal": "no"}}]},
    {"choices": [{"delta": {"tool_calls": [{"function": {"name": "time", "arguments": {}}}]}}]},
    {"choices": [{"message": {"content": "Hello."}, "finish_reason": "length"}], "usage": {}},
    {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}},
    {"type": "message", "content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn"},
    {"usage": {"prompt_tokens": 5, "prompt_tokens_details": {"cached_tokens": 2}}},
]
WAITS = ["0", "Wed, 21 Oct 2015 07:28:00 GMT", "Fri, 31 Dec 9999 23:59:59 -2359"]


class ModelStreams(Target):
    """Both wire formats, from a server on loopback."""

    quick = 40

    async def start(self):
        self.dice.words = names("homeagent_edge/agent/models/*_reply.py")
        self.server = await self.stack.enter_async_context(ModelServer())
        self.ask = Asker(await self.start_hub())
        await self.hub.api("PUT", "/settings", {"key": "plugin.models.daily_tokens", "value": 0})

    def make(self):
        dice = self.dice
        api = dice.choice(("openai", "anthropic"))
        if dice.chance(0.08):
            wait = re.sub(r"[^ -~]", "", dice.edit(dice.choice(WAITS)))[:999]
            return api, (dice.choice((400, 401, 404, 429, 500, 529)), dice.value(), wait)
        steps = [*TEXTS, dice.edit(dice.choice(TEXTS)), thinking("Hm."), call("time")]
        steps += [call("switch", name=dice.value())]
        made = _openai_events if api == "openai" else _anthropic_events
        parts = [step[:200] if isinstance(step, str) else step for step in dice.sample(steps, 2)]
        events = list(made(parts, iter(range(9))))[:200]
        for _ in range(dice.randint(0, 2)):
            at = dice.choice((0, -2, dice.randrange(len(events)), dice.randrange(len(events))))
            events[at] = dice.vary(dice.choice(OTHER_SERVERS) if dice.chance(0.2) else events[at])
        if dice.chance(0.1):
            events.insert(dice.randrange(len(events)), dice.choice(events))
        data = b"".join(b"data: %b\n\n" % encoded(event) for event in events)
        if dice.chance(0.1):
            data = dice.payload(dice.choice(OTHER_SERVERS))
        return api, dice.cut(dice.damage(data) if dice.chance(0.1) else data)

    async def feed(self, given):
        api, answer = given
        self.hub.clock.advance(4000)  # past any rest that the last answer earned the source
        await add(self.hub, self.server, api=api)
        if isinstance(answer, tuple):
            self.server.script(refusal(*answer[:2], {"Retry-After": answer[2]}))
        else:
            self.server.script(Raw(*answer))
        reply = await self.hurried(self.ask())
        await self.hurried(self.ask(*answered(reply)))
        json.loads(self.server.bodies.pop())
        await self.hub.api("GET", "/models/usage")

    async def check(self):
        await self.hub.restart()
        await add(self.hub, self.server, api="openai")
        assert (await self.hub.chat("tell me a story about a fox"))["response"] == "OK."


SAID = [
    "Sure, I have turned on the kitchen light. It is now on! Done.",
    "Okay. <think>Is it open?</think> The spare key is in the [shed](a), **not** here.\n- one",
    'I would call device_set {"name": "device_set", "arguments": {"on": true}}',
]
ASKED = ["tell me a story", "is it cosy in the kitchen?", "make the kitchen light feel like autumn"]


class ModelLoops(Target):
    """Whole turns with a model that repeats itself until it is cut off."""

    quick, round = 4, 40

    async def start(self):
        self.server = await self.stack.enter_async_context(ModelServer())
        await self.start_hub(devices=SMALL_HOME, env=self.server.env)
        await self.hub.api("PUT", "/settings", {"key": "plugin.models.daily_tokens", "value": 0})

    def make(self):
        size = self.dice.choice((3000, 20_000, 250_000))
        return self.dice.choice(ASKED), self.dice.pumped(self.dice.choice(SAID), size)

    async def feed(self, given):
        asked, text = given
        step = len(text) // 200
        deltas = [chunk(content=text[at : at + step]) for at in range(0, len(text), step)]
        self.server.script(Raw(*deltas, chunk("length"), "[DONE]"))
        await self.hub.chat(asked)

    async def check(self):
        await self.hub.chat("remember that the spare key is in the shed")
        await self.hub.chat("forget the spare key")
        assert (await self.hub.chat("tell me a story about a fox"))["response"] == "OK."
