"""Passes a transcript to the agent, and decides what to say back."""

import re

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.alerts import ALERTS
from homeagent_edge.contracts.timers import TIMERS
from homeagent_edge.sdk import HOUSEHOLD, HubError, Message, Origin, Reply, Sdk
from homeagent_edge.text.words import sentence

from . import speech_text, spoken_pin
from .arbitration import Arbiter
from .messages import Transcript
from .phrases import says
from .readings import Guide, origin_of

PIN_SECONDS = 600
OFFER_SECONDS = 30
MAX_REMEMBERED = 256
_UNLOCKS = re.compile(r"\b(?:unlock|disarm)|\bopen\b.*\b(?:door|gate|garage)\b", re.I)
_ASKS_FOR_PIN = re.compile(r"give me the PIN|PIN is wrong")
SORRY = "Sorry?"
_AGAIN = "I did not catch the PIN. What are its digits?"
_FROM_THE_START = "That may have held the PIN, so I dropped it. What shall I do, without the PIN?"

_SOMEONE = Origin(HOUSEHOLD, "voice", "local")

Thread = tuple[str, str, str]


class Understood(Struct, frozen=True):
    heard: str
    """Fit to show: it holds no PIN."""
    message: Message | None = None
    """What to ask the agent, if anything."""
    say: str = ""
    stop: bool = False


class Answer(Struct, frozen=True):
    text: str
    reply: Reply | None = None

    @property
    def asks(self) -> bool:
        """Whether it waits for the person to say something."""
        ends_in_question = any(
            piece.endswith("?") for piece in speech_text.sentences(self.text)[-2:]
        )
        return ends_in_question or bool(_ASKS_FOR_PIN.search(self.text))


class Dialogue:
    def __init__(self, sdk: Sdk, arbiter: Arbiter) -> None:
        self._sdk, self._arbiter = sdk, arbiter
        self._pin_until: dict[Thread, float] = {}
        self._offers: dict[Thread, tuple[float, list[str]]] = {}

    async def understand(self, message: Message, heard: Transcript | None = None) -> Understood:
        """`heard` has the other readings of the message's text. Changes no device."""
        text, thread, now = message.text, origin_of(message).thread, self._sdk.clock.monotonic()
        if not text:
            return Understood("", say=SORRY)
        until, offers = self._offers.pop(thread, (0, []))
        if now < until and says("yes", text):
            return Understood(text, replace(message, text=offers[0]))
        if now < until and says("no", text):
            return Understood(text, say=self._offer(thread, offers[1:]))
        alerts = self._sdk.services.find(ALERTS)
        if alerts and alerts.in_emergency() and says("stop_alarm", text):
            return Understood(text, stop=True)
        guide = Guide(self._sdk, message)
        placed = await guide.plan(text) is not None
        if says("stop", text):  # it may also be meant for a blind that is moving
            return Understood(text, message if placed else None, stop=True)
        pin_asked = now < self._pin_until.get(thread, 0)
        if with_pin := self._with_pin(message, pin_asked, placed):
            return with_pin
        heard = heard or Transcript(text)
        others = tuple(one for one in heard.others if not spoken_pin.may_hold_pin(one.text))
        choice = await guide.choose(replace(heard, others=others))
        if choice.sure:
            return Understood(choice.texts[0], replace(message, text=choice.texts[0]))
        return Understood(text, say=self._offer(thread, choice.texts) if choice.texts else SORRY)

    def _offer(self, thread: Thread, texts: list[str]) -> str:
        """One at a time, since "on or off?" would be answered with the very word in doubt."""
        if not texts:
            return "OK, I changed nothing."
        self._offers[thread] = self._sdk.clock.monotonic() + OFFER_SECONDS, texts
        self._forget_oldest()
        return f"Did you mean: {texts[0][0].lower()}{texts[0][1:].rstrip('.!?')}?"

    def silence(self) -> None:
        """Someone said "stop", which answers whatever rings, on pages and phones too."""
        self._arbiter.ringing.clear()
        if timers := self._sdk.services.find(TIMERS):
            timers.silence(_SOMEONE)
        if alerts := self._sdk.services.find(ALERTS):
            alerts.answer_emergencies(_SOMEONE)

    def silence_timers(self, site: str) -> None:
        """Someone has quieted that site, so its timers stop on pages and phones too."""
        if timers := self._sdk.services.find(TIMERS):
            timers.silence(_SOMEONE, f"voice/{site}")

    async def answer(self, understood: Understood) -> Answer:
        if understood.stop:  # from any room, or a phone
            self.silence()
        if not (message := understood.message):
            return Answer(understood.say)
        try:
            reply = await self._sdk.input.ask(message)
        except HubError as error:
            return Answer(sentence(str(error)))
        if any(action.status == "awaiting_approval" for action in reply.actions):
            self._pin_until[origin_of(message).thread] = self._sdk.clock.monotonic() + PIN_SECONDS
            self._forget_oldest()
        return Answer("" if understood.stop and not reply.actions else reply.response, reply)

    def _with_pin(self, message: Message, asked: bool, placed: bool) -> Understood | None:
        """What may hold a PIN goes on only in a form that the agent is sure to take it out of."""
        text = spoken_pin.spaced(message.text)
        unlocks, alone = bool(_UNLOCKS.search(text)), spoken_pin.is_only_digits(text)
        suspect, named = spoken_pin.may_hold_pin(text), spoken_pin.mentions_pin(text)
        expected = unlocks or (asked and alone) or (suspect and named)
        if found := spoken_pin.split_pin(text, expected=expected and not placed):
            request, pin = found
            if spoken_pin.count_digits(request) < 3:
                plain = f"{request}, pin {pin}" if request else pin
                shown = f"{request} {spoken_pin.MASK}".strip()
                return Understood(shown, replace(message, text=plain))
        count = spoken_pin.count_digits(text)
        garbled = (asked or unlocks) and count >= (1 if alone else 3)
        if not placed and (garbled or suspect):
            return Understood(spoken_pin.masked(text), say=_AGAIN if asked else _FROM_THE_START)
        if named and count >= 4:
            return Understood(
                spoken_pin.masked(text), replace(message, text=spoken_pin.written(text))
            )
        return None

    def _forget_oldest(self) -> None:
        for threads in (self._pin_until, self._offers):
            if len(threads) > MAX_REMEMBERED:
                del threads[next(iter(threads))]
