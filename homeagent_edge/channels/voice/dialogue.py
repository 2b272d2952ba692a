"""Passes a transcript to the agent, and decides what to say back."""

import re

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.alerts import ALERTS
from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.contracts.timers import TIMERS
from homeagent_edge.sdk import HOUSEHOLD, HubError, Message, Origin, Reply, Sdk
from homeagent_edge.text.words import sentence

from . import name_correction, speech_text, spoken_pin
from .arbitration import Arbiter

PIN_SECONDS = 600
OFFER_SECONDS = 30
MAX_REMEMBERED = 256
_YES = re.compile(r"(?:(?:yes|yeah|yep|sure|correct|right|i did|i do|do it|please) ?)+")
_NO = re.compile(r"(?:no|nope)(?: thanks| thank you)?")
_UNLOCKS = re.compile(r"\b(?:unlock|disarm)|\bopen\b.*\b(?:door|gate|garage)\b", re.I)
_SILENCES = re.compile(
    r"(?:please )?(?:stop|silence|dismiss|cancel|turn off) (?:the |that |my )?(?:timer|alarm)"
    r"(?: please)?"
)
_ASKS_FOR_PIN = re.compile(r"give me the PIN|PIN is wrong")
_AGAIN = "I did not catch the PIN. What are its digits?"
_FROM_THE_START = "That may have held the PIN, so I dropped it. What shall I do, without the PIN?"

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


def _origin(message: Message) -> Origin:
    who, where = message.actor or HOUSEHOLD, message.channel
    return Origin(who, where, "local", conversation=message.conversation, area=message.area)


class Dialogue:
    def __init__(self, sdk: Sdk, arbiter: Arbiter) -> None:
        self._sdk, self._arbiter = sdk, arbiter
        self._pin_until: dict[Thread, float] = {}
        self._offers: dict[Thread, tuple[float, str]] = {}

    def hint(self, area: str | None) -> str:
        return name_correction.hint(self._sdk.devices.all(), self._sdk.devices.areas(), area)

    async def understand(self, message: Message) -> Understood:
        """Changes no device."""
        devices = self._sdk.devices
        message = replace(message, text=name_correction.in_for_and(message.text, devices.areas()))
        text, thread, now = message.text, _origin(message).thread, self._sdk.clock.monotonic()
        until, offer = self._offers.pop(thread, (0, ""))
        if now < until and _YES.fullmatch(" ".join(speech_text.words(text))):
            return Understood(text, replace(message, text=offer))
        if now < until and _NO.fullmatch(" ".join(speech_text.words(text))):
            return Understood(text, say="OK, I changed nothing.")
        alerts = self._sdk.services.find(ALERTS)
        rings = self._arbiter.ringing or (alerts and alerts.in_emergency())
        if rings and _SILENCES.fullmatch(" ".join(speech_text.words(text))):
            return Understood(text, stop=True)
        placed = await self._is_placed(message)
        if speech_text.is_stop(text):  # it may also be meant for a blind that is moving
            return Understood(text, message if placed else None, stop=True)
        if with_pin := self._with_pin(message, now < self._pin_until.get(thread, 0), placed):
            return with_pin
        fix = None if placed else name_correction.correct(text, devices.all(), devices.areas())
        if not (fix and await self._is_placed(fixed := replace(message, text=fix.text), acts=True)):
            return Understood(text, message)
        if fix.sure:
            return Understood(fix.text, fixed)
        self._offers[thread] = now + OFFER_SECONDS, fix.text
        self._forget_oldest()
        return Understood(text, say=f"Did you mean: {fix.text[0].lower()}{fix.text[1:]}?")

    def silence(self) -> None:
        """Someone said "stop", which answers whatever rings, on pages and phones too."""
        self._arbiter.ringing.clear()
        heard = Origin(HOUSEHOLD, "voice", "local")
        if timers := self._sdk.services.find(TIMERS):
            timers.silence(heard)
        if alerts := self._sdk.services.find(ALERTS):
            alerts.answer_emergencies(heard)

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
            self._pin_until[_origin(message).thread] = self._sdk.clock.monotonic() + PIN_SECONDS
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

    async def _is_placed(self, message: Message, *, acts: bool = False) -> bool:
        language = self._sdk.services.find(LANGUAGE)
        plan = await language.understand(message.text, _origin(message)) if language else None
        return isinstance(plan, Plan) and bool(plan.calls or not acts)

    def _forget_oldest(self) -> None:
        for threads in (self._pin_until, self._offers):
            if len(threads) > MAX_REMEMBERED:
                del threads[next(iter(threads))]
