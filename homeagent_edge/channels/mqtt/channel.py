"""Sentences on `homeagent/input/CHANNEL`, replies on `homeagent/reply/CHANNEL`.

A payload may hold a PIN, so it is never logged or repeated in an error.
"""

from typing import Any

import msgspec
from msgspec import Struct

from homeagent_edge.sdk import (
    HOUSEHOLD,
    BusyError,
    HubError,
    InputChannel,
    InvalidError,
    Message,
    Mqtt,
    MqttMessage,
    Origin,
    Reply,
    Sdk,
    TimedOutError,
    TooLargeError,
    UnavailableError,
    parse_json,
    parse_text,
)

from .leader_election import LeaderElection

INPUT = "homeagent/input/"
REPLY = "homeagent/reply/"
MAX_INPUT_BYTES = 64 * 1024
MAX_CHANNEL_CHARS = 100
MAX_ID_CHARS = 200
MAX_WAITING = 64
MAX_REMEMBERED_IDS = 256
MAX_START_SECONDS = 10

CallerId = str | int | float | None


class _Envelope(Struct):
    id: CallerId = None


class _Input(Struct):
    text: str
    area: str | None = None
    conversation: str | None = None


class Channel:
    def __init__(self, sdk: Sdk, mqtt: Mqtt, election: LeaderElection) -> None:
        self._sdk, self._mqtt, self._election = sdk, mqtt, election
        self._waiting = 0
        self._ids: dict[str, CallerId] = {}
        sdk.channels.add_input(InputChannel("mqtt", self._follow_up))
        sdk.own(mqtt.subscribe(f"{INPUT}#", self._on_input))

    def _on_input(self, message: MqttMessage) -> None:
        place = message.topic[len(INPUT) :]
        if not (place and self._election.answers):
            return
        if message.retained and not message.late:
            self._sdk.log.warning("ignored a retained message on %r", message.topic[:200])
            return
        caller_id = None
        try:
            text = _text(message.payload)
            caller_id = _caller_id(text)
            sentence = _sentence(text, place)
            if message.late:
                raise TimedOutError("the message was held up on its way, so nothing was done")
            if self._waiting >= MAX_WAITING:
                raise BusyError(f"{MAX_WAITING} messages are waiting already: try again shortly")
        except HubError as error:
            self._reply(place, {"error": str(error)}, caller_id)
            return
        self._waiting += 1
        self._sdk.spawn(self._answer(sentence, place, caller_id))

    async def _answer(self, sentence: Message, place: str, caller_id: CallerId) -> None:
        try:
            await self._wait_for_start()
            reply = await self._sdk.input.ask(sentence)
        except HubError as error:
            self._reply(place, {"error": str(error)}, caller_id)
            return
        finally:
            self._waiting -= 1
        if caller_id is not None:
            self._ids[reply.turn] = caller_id
            if len(self._ids) > MAX_REMEMBERED_IDS:
                del self._ids[next(iter(self._ids))]
        self._reply(place, msgspec.to_builtins(reply), caller_id)

    async def _wait_for_start(self) -> None:
        """Or "all lights" would miss those of a driver that has yet to start."""
        if self._sdk.ready:
            return
        try:
            async with self._sdk.clock.timeout(MAX_START_SECONDS):
                await self._sdk.until_ready()
        except TimeoutError:
            raise UnavailableError("the hub is still starting, so nothing was done") from None

    async def _follow_up(self, reply: Reply, origin: Origin) -> None:
        if place := origin.channel.partition("/")[2]:
            self._reply(place, msgspec.to_builtins(reply), self._ids.get(reply.turn))

    def _reply(self, place: str, body: dict[str, Any], caller_id: CallerId) -> None:
        if caller_id is not None:
            body["id"] = caller_id
        try:
            self._mqtt.publish(REPLY + place, msgspec.json.encode(body))
        except HubError as error:
            self._sdk.log.info("could not reply on %r: %s", REPLY + place[:100], error)


def _text(payload: bytes) -> str:
    if len(payload) > MAX_INPUT_BYTES:
        raise TooLargeError(f"the message is larger than {MAX_INPUT_BYTES // 1024} KiB")
    return parse_text(payload, "the message").strip()


def _is_structured(text: str) -> bool:
    """Anything else is a sentence, even if it would pass for JSON, as a PIN does."""
    return text.startswith("{") or (text.startswith("[") and text.endswith("]"))


def _caller_id(text: str) -> CallerId:
    if not _is_structured(text):
        return None
    caller_id = parse_json(text, _Envelope, "the message").id
    if isinstance(caller_id, str) and len(caller_id) > MAX_ID_CHARS:
        raise InvalidError(f"the id is longer than {MAX_ID_CHARS} characters")
    return caller_id


def _sentence(text: str, place: str) -> Message:
    if len(place) > MAX_CHANNEL_CHARS:
        raise InvalidError(f"the channel's name is longer than {MAX_CHANNEL_CHARS} characters")
    given = parse_json(text, _Input, "the message") if _is_structured(text) else _Input(text)
    if not given.text.strip():
        raise InvalidError("the message is empty")
    return Message(
        given.text, f"mqtt/{place}", HOUSEHOLD, given.conversation or "default", given.area or place
    )
