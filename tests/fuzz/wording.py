"""The sentence templates that plugins add, and sums."""

import operator
import re
import tomllib
from fractions import Fraction

from homeagent_edge.contracts.language import LANGUAGE
from homeagent_edge.sdk import HOUSEHOLD, Message, Origin, parse_json
from tests.fuzz.dice import NUMERALS, encoded
from tests.fuzz.rig import Target
from tests.language.test_corpus import FILES
from tests.support.homes import SMALL_HOME

SLOTS = {
    "n": ("number", "twelve"),
    "long": ("duration", "ten minutes"),
    "when": ("time", "7 pm"),
    "day": ("date", "next friday"),
    "thing": ("device", "the hall light"),
    "room": ("area", "kitchen"),
    "what": ("text", "dry biscuits"),
    "size": (["small", "12 oz", 3], "twelve ounces"),
}
WORDS = "feed brew walk the a cat tea for please café don't 3".split()
SYNTAX = [*"()[]|;<>{}", "{n}", "{n:n}", "{text:what}", "<on>", "cat[s]", "(|)", "[]", "()"]


class Templates(Target):
    """Each is added, and is then told a sentence that was made along with it."""

    quick, round = 60, 2000

    async def start(self):
        self.dice.words = [*WORDS, *SYNTAX]
        await self.start_hub(devices=SMALL_HOME)

    def _parts(self, depth=3):
        """A template, and one way to say it."""
        dice, pairs = self.dice, []
        for roll in [dice.random() for _ in range(dice.randint(1, 4))]:
            if roll < 0.55 or not depth:
                pairs.append((word := dice.choice(WORDS), word))
            elif roll < 0.75:
                name = dice.choice(list(SLOTS))
                pairs.append((f"{{{name}}}", SLOTS[name][1]))
            else:
                options = [self._parts(depth - 1) for _ in range(dice.randint(1, 3))]
                inner = "|".join(text for text, _ in options)
                pairs.append((dice.choice(("({})", "[{}]")).format(inner), options[0][1]))
        return tuple(" ".join(column) for column in zip(*pairs, strict=True))

    def make(self):
        dice, (text, said) = self.dice, self._parts()
        if dice.chance(0.3):
            text = dice.edit(text) if dice.chance(0.7) else dice.pumped(text, 200)
        if dice.chance(0.3):
            said = dice.edit(said) if dice.chance(0.7) else dice.pumped(said, 2000)
        slots = {name: kind for name, (kind, _) in SLOTS.items()}
        definition = {"sentences": [text], "slots": slots, "examples": [said] * dice.chance(0.3)}
        if dice.chance(0.1):
            slots["size"] = [dice.like(value) for value in slots["size"]]
        return dice.vary(definition) if dice.chance(0.2) else definition, said

    async def feed(self, given):
        async def answer(slots, origin):
            return "Taken."

        (definition, said), sdk = given, self.hub.sdk
        remove = sdk.intents.add("fuzzed", parse_json(encoded(definition), object), answer)
        try:
            if self.dice.chance(0.05):
                await sdk.input.ask(Message("what can I say?", "test", HOUSEHOLD))
            origin = Origin(HOUSEHOLD, "test", area="Kitchen")
            plan = await sdk.services.get(LANGUAGE).understand(said[:8000] or "a", origin)
            return "fuzzed" in repr(plan)
        finally:
            remove()

    async def check(self):
        definition = {"sentences": ["feed [the] cat {n} fish"], "slots": {"n": "number"}}
        assert await self.feed((definition, "feed the cat two fish"))


OPERATORS = {
    operator.add: ("+", "plus"),
    operator.sub: ("-", "minus"),
    operator.mul: ("*", "x", "times", "multiplied by"),
    operator.truediv: ("/", "divided by"),
}


class Sums(Target):
    """Sums whose answer is known, and the tests' sums with awkward numbers and words in them."""

    quick, round = 120, 3000

    async def start(self):
        [file] = [file for file in FILES if file.stem == "sums"]
        self.talks = [text for group in tomllib.loads(file.read_text()).values() for text in group]
        self.dice.words = sorted({word for text in self.talks for word in re.split("[ |]", text)})
        await self.start_hub()

    def _sum(self, depth):
        dice = self.dice
        if not depth:
            text = dice.choice((str(dice.randint(1, 999)), f"{dice.randint(1, 9999) / 100}"))
            return text, Fraction(text)
        (left, a), (right, b) = (self._sum(dice.randrange(depth)) for _ in range(2))
        work = dice.choice([one for one in OPERATORS if b or one is not operator.truediv])
        return f"({left} {dice.choice(OPERATORS[work])} {right})", work(a, b)

    def make(self):
        dice, roll = self.dice, self.dice.random()
        if roll < 0.25:
            text, value = self._sum(3)
            return f"what is {text[1:-1]}", value
        text = dice.choice(self.talks)
        if roll < 0.55:
            numbers = (*NUMERALS, "0", "-0", "0.5", "999999999999999", "0.000000000000001", "170")
            return re.sub(
                r"[\d.]+", lambda n: dice.choice((n[0], dice.choice(numbers))), text
            ), None
        if roll < 0.7:
            other = dice.choice(self.talks).split()
            return f"{text}{dice.choice(' |')}{' '.join(other[dice.randrange(len(other)) :])}", None
        return (dice.edit(text) if roll < 0.9 else dice.pumped(text, dice.choice((99, 7000)))), None

    async def feed(self, given):
        talk, value = given
        for text in talk.split("|")[:4]:
            reply = await self.hub.sdk.input.ask(Message(text, "test", HOUSEHOLD))
        if not re.search(r"nan|inf", talk):
            assert not re.search(r"\b(nan|inf)\b", reply.response), reply.response
        if value is not None:
            told = re.fullmatch(r"That is (?:about )?(-?[\d,.]+)\.", reply.response)
            assert told or "power of" in reply.response, reply.response
            found = Fraction(told[1].replace(",", "")) if told else value
            assert abs(found - value) <= abs(value) / 10_000 + Fraction(1, 10**9), reply.response
        return reply.route == "local"

    async def check(self):
        assert await self.feed(("what is 6 times 7", 42))
