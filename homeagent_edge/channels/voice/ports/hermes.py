"""The Hermes protocol, as Rhasspy 2.5 and ESP32 satellites speak it."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import (
    MAX_MESSAGE_CHARS,
    HubError,
    MqttMessage,
    TooLargeError,
    new_id,
    parse_json,
)

from .. import speech_text
from ..site import Shared, Site
from ..wav import Converter, Sound, parse_wav
from .port import Ending, Port, VoiceSession

TEXT_ONLY = "text"
"""The conversation of turns that came as text, which are answered with text."""
MAX_MESSAGE = 64 * 1024
MAX_FRAME = 2 * 1024 * 1024
FASTEST_PLAYBACK = 22050
SILENT_GRACE_SECONDS, REPORTED_GRACE_SECONDS = 0.3, 5
MAX_TEXT_TURNS = 64
DUPLICATE_SECONDS = 3
_HEARD_BACK = ("/detected", "/textCaptured", "/stopListening", "/say")


class _Init(Struct):
    type: str = "action"
    text: str | None = None


class _Body(Struct, rename="camel"):
    site_id: str | None = None
    session_id: str | None = None
    id: str | int | None = None
    text: str | None = None
    init: _Init | None = None
    custom_data: Any = None


class SiteFinder(Protocol):
    def find(self, name: str) -> Site | None: ...

    def in_session(self, session: str | None) -> Site | None: ...

    def text_only(self, name: str) -> bool: ...

    def on_mqtt(self, name: str) -> Site: ...


class Hermes:
    def __init__(self, shared: Shared, sites: SiteFinder) -> None:
        self.shared, self._sdk, self._sites = shared, shared.sdk, sites
        self._echoes: deque[tuple[str, bytes]] = deque(maxlen=256)
        self._text_turns = 0
        self._complained = ""

    @property
    def connected(self) -> bool:
        mqtt = self._sdk.services.find(MQTT)
        return bool(mqtt and mqtt.connected)

    def send(self, topic: str, body: dict[str, Any] | bytes) -> None:
        """With no broker there is nobody to tell, and the session's own time limits end it."""
        topic = f"hermes/{topic}"
        if not isinstance(body, bytes):
            body = msgspec.json.encode(body)
        with suppress(HubError):
            self._sdk.mqtt.publish(topic, body)
            if topic.endswith(_HEARD_BACK):
                self._echoes.append((topic, body))

    def receive(self, message: MqttMessage) -> None:
        try:
            self._dispatch(message.topic.split("/")[1:], message)
        except HubError as error:
            if self._complained != str(error):  # a stream repeats its fault many times a second
                self._complained = str(error)
                self._sdk.log.warning("ignored a message on %r: %s", message.topic[:120], error)

    def missed(self, message: MqttMessage) -> None:
        """With a frame left out, a sentence could mean something else."""
        site = message.topic.endswith("Frame") and self._sites.find(message.topic.split("/")[2])
        if site and site.state == "listening":
            site.abort()

    def _dispatch(self, path: list[str], message: MqttMessage) -> None:
        payload = message.payload
        if path[-1] in ("audioFrame", "audioSessionFrame"):
            return self._frame(path[1], payload, in_session=path[-1] != "audioFrame")
        if (message.topic, payload) in self._echoes:
            return self._echoes.remove((message.topic, payload))
        if len(payload) > MAX_MESSAGE:
            raise TooLargeError(f"it is larger than {MAX_MESSAGE // 1024} KiB")
        body = parse_json(payload or b"{}", _Body, "the message")
        name = path[1] if path[0] == "audioServer" else body.site_id or "default"
        if path[-1] == "textCaptured":
            return self._captured(self._sites.on_mqtt(name), body)
        if path[-1] in ("detected", "startSession"):
            return self._start(self._sites.on_mqtt(name), body, woke=path[-1] == "detected")
        site = self._sites.in_session(body.session_id) or self._sites.find(name)
        if site and isinstance(site.port, HermesPort):
            self._steer(path[-1], site, site.port, body)
        return None

    def _frame(self, name: str, wav: bytes, *, in_session: bool) -> None:
        if len(wav) > MAX_FRAME:
            raise TooLargeError("an audio frame may be at most 2 MiB")
        sound = parse_wav(wav)
        site = self._sites.on_mqtt(name)
        if not self._sites.text_only(name) and isinstance(port := site.port, HermesPort):
            now = self._sdk.clock.monotonic()
            port.has_audio = True
            port.streamed_at = port.streamed_at if in_session else now
            if not in_session or now - port.streamed_at > 1:  # else it is the same audio twice
                site.hear(sound)

    def _start(self, site: Site, body: _Body, *, woke: bool) -> None:
        if self._sites.text_only(site.name):
            return
        init = body.init or _Init()
        if listen := init.type != "notification":
            self.shared.engines.check_hearing()
        data = body.custom_data if isinstance(body.custom_data, str) else None
        site.request(VoiceSession(init.text or "", listen, contested=woke, custom_data=data))

    def _steer(self, verb: str, site: Site, port: "HermesPort", body: _Body) -> None:
        ours = site.session is not None and body.session_id == site.session.id
        if verb == "playFinished":
            port.finished(body.id)
        elif verb == "stopListening" and (ours or not body.session_id):
            site.finish_listening()
        elif verb in ("endSession", "continueSession") and ours:
            site.abort()
            if body.text:
                site.request(VoiceSession(body.text, listen=verb == "continueSession"))
        elif (
            verb == "say" and body.text and port.has_audio and not self._sites.text_only(site.name)
        ):
            site.request(VoiceSession(body.text, asked_as=str(body.id or new_id())))

    def _captured(self, site: Site, body: _Body) -> None:
        """Another recogniser has heard a sentence: it gets the answer as text."""
        text = speech_text.what_was_said(
            (body.text or "")[: MAX_MESSAGE_CHARS + 1], self.shared.engines.wake_name
        )
        when, ours = site.last_heard
        recent = self._sdk.clock.monotonic() - when < DUPLICATE_SECONDS
        if not text or (recent and site.session and speech_text.likeness(ours, text) > 0.6):
            return
        if self._text_turns >= MAX_TEXT_TURNS:
            raise TooLargeError(f"{MAX_TEXT_TURNS} sentences are waiting already")
        if site.state == "listening":
            site.abort()
        self._text_turns += 1
        self._sdk.spawn(self._answer_text(site, text, body.session_id))

    async def _answer_text(self, site: Site, text: str, session: str | None) -> None:
        dialogue = self.shared.dialogue
        try:
            answer = await dialogue.answer(await dialogue.understand(site.message(text, TEXT_ONLY)))
        finally:
            self._text_turns -= 1
        self.say(site.name, answer.text, session)

    def say(self, site: str, text: str, session: str | None = None) -> None:
        if plain := " ".join(self.shared.engines.sentences(text)):
            body = {"text": plain, "siteId": site, "id": new_id(), "sessionId": session}
            self.send("tts/say", body)


class HermesPort(Port):
    kind = "hermes"

    def __init__(self, hermes: Hermes, site: str) -> None:
        self.has_audio = False
        self.streamed_at = float("-inf")
        self._hermes, self._site, self._session = hermes, site, VoiceSession()
        self._playing: tuple[str, asyncio.Event] | None = None
        self._reports = False

    def _send(self, topic: str, **fields: Any) -> None:
        self._hermes.send(topic, {"siteId": self._site, "sessionId": self._session.id, **fields})

    def _toggle(self, part: str, on: bool, reason: str) -> None:
        body = {"siteId": self._site, "reason": reason}
        self._hermes.send(f"{part}/toggle{'On' if on else 'Off'}", body)

    def began(self, session: VoiceSession) -> None:
        self._session = session
        if word := session.wake_word:
            topic = f"hotword/{'_'.join(speech_text.words(word))}/detected"
            self._send(topic, modelId=word, modelType="universal", currentSensitivity=1.0)
        if not session.asked_as:
            self._send("dialogueManager/sessionStarted", customData=session.custom_data)

    def listening(self) -> None:
        self._toggle("hotword", False, "dialogueSession")
        self._send("asr/startListening", stopOnSilence=True, sendAudioCaptured=False)

    def heard(self, text: str, confidence: float, seconds: float) -> None:
        if text:
            self._send("asr/textCaptured", text=text, likelihood=confidence, seconds=seconds)
        self._send("asr/stopListening")
        self._toggle("hotword", True, "dialogueSession")

    def speaking(self, active: bool) -> None:
        for part in ("hotword", "asr"):
            self._toggle(part, not active, "ttsSay")
        if not active and self._session.asked_as:
            self._send("tts/sayFinished", id=self._session.asked_as, sessionId=None)

    async def play(self, text: str, sound: Sound | None) -> bool:
        request, own = new_id(), text and not self._session.asked_as
        if own:
            self._send("tts/say", text=text, id=request)
        if sound is None:  # the satellite may have a synthesiser of its own
            await self._hermes.shared.sdk.clock.sleep(len(text) / 14)
            return False
        self._playing = request, (done := asyncio.Event())
        self._hermes.send(f"audioServer/{self._site}/playBytes/{request}", _playable(sound).wav())
        grace = REPORTED_GRACE_SECONDS if self._reports else SILENT_GRACE_SECONDS
        try:
            async with self._hermes.shared.sdk.clock.timeout(sound.seconds + grace):
                await done.wait()
        except TimeoutError:
            self._reports = False
        if own:
            self._send("tts/sayFinished", id=request)
        return done.is_set()

    def finished(self, request: object) -> None:
        self._reports = True  # even if late: from now on it is worth the wait
        if self._playing and request == self._playing[0]:
            self._playing[1].set()

    def failed(self, problem: str) -> None:
        self._send("error/dialogueManager", error=problem)

    def ended(self, ending: Ending) -> None:
        if not self._session.asked_as:
            data, why = self._session.custom_data, {"reason": ending}
            self._send("dialogueManager/sessionEnded", customData=data, termination=why)
            self._toggle("hotword", True, "dialogueSession")


def _playable(sound: Sound) -> Sound:
    """ESP32 satellites cannot keep up with more."""
    fits = sound.format.rate <= FASTEST_PLAYBACK and sound.format.frame == 2
    return sound if fits else Sound(Converter().convert(sound))
