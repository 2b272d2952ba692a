"""A Wyoming satellite. The hub calls it, and keeps calling for as long as it is listed."""

import asyncio

from msgspec import Struct

from homeagent_edge.sdk import HubError, Sdk, TimedOutError, UnavailableError
from homeagent_edge.sdk.wyoming import Event

from ..settings import Address
from ..site import Site
from ..tasks import race
from ..wav import Sound
from ..wyoming import Connection, connect, sound_of
from .port import Ending, Port, VoiceSession

PING_SECONDS, PONG_SECONDS = 2, 5
RETRY_SECONDS = 3
SILENT_GRACE_SECONDS, REPORTED_GRACE_SECONDS = 0.5, 5


class _Pipeline(Struct):
    start_stage: str = "wake"
    end_stage: str = "tts"


class _About(Struct):
    area: str | None = None


class _Info(Struct):
    satellite: _About | None = None


class Satellite(Port):
    kind = "wyoming"

    def __init__(self, sdk: Sdk, address: Address) -> None:
        self._sdk, self._address = sdk, address
        self._link: Connection | None = None
        self._alive, self._played = asyncio.Event(), asyncio.Event()
        self._has_speaker, self._reports = True, False
        self.connected = self.can_listen = False

    async def run(self, site: Site) -> None:
        notice = f"site:{site.name}"
        try:
            while True:
                try:
                    async with connect(self._address, "satellite") as link:
                        self._link = link
                        link.post("describe")
                        link.post("run-satellite")
                        await race(self._serve(link, site), self._ping(link))
                except HubError as error:
                    site.problem = str(error)
                    self._sdk.status.warn(notice, str(error))
                self._link, self.connected, self.can_listen = None, False, False
                site.abort()
                await self._sdk.clock.sleep(RETRY_SECONDS)
        finally:
            self._sdk.status.clear(notice)

    async def _ping(self, link: Connection) -> None:
        """After a power cut, its old socket looks alive for ever."""
        while True:
            self._alive.clear()
            link.post("ping")
            try:
                async with self._sdk.clock.timeout(PONG_SECONDS):
                    await self._alive.wait()
            except TimeoutError:
                raise TimedOutError(f"{link.what} has stopped answering") from None
            await self._sdk.clock.sleep(PING_SECONDS)

    async def _serve(self, link: Connection, site: Site) -> None:
        while True:
            event = await link.receive()
            self._alive.set()
            if not self.connected:
                self.connected, site.problem = True, None
                self._sdk.status.clear(f"site:{site.name}", f"{link.what} is back")
            self._handle(event, site)
            await link.flush()

    def _handle(self, event: Event, site: Site) -> None:
        match event.kind:
            case "audio-chunk":
                site.hear(sound_of(event))
            case "audio-stop":
                site.finish_listening()
            case "ping":
                self._post("pong", text=event.data.get("text"))
            case "played":
                self._reports = True
                self._played.set()
            case "info":
                self.area = (event.read(_Info).satellite or _About()).area
            case "run-pipeline":
                pipeline = event.read(_Pipeline)
                self._has_speaker = pipeline.end_stage == "tts"
                # Only one that streams all the time can be asked to listen.
                site.hears_wake_word = pipeline.start_stage == "wake"
                self.can_listen = site.hears_wake_word and bool(event.data.get("restart_on_end"))
                if pipeline.start_stage == "asr":
                    site.request(VoiceSession(listen=True, contested=True))

    def _post(self, kind: str, **data: object) -> None:
        if self._link:
            self._link.post(kind, b"", **data)

    def began(self, session: VoiceSession) -> None:
        if session.wake_word:
            self._post("detection", name=session.wake_word)

    def listening(self) -> None:
        self._post("transcribe")

    def heard(self, text: str, confidence: float, seconds: float) -> None:
        self._post("voice-stopped")
        self._post(
            "transcript", text=text
        )  # even a blank one, which sends it back to its wake word

    def passed_over(self) -> None:
        self._post("error", text="Another site answers", code="duplicate_wake_up_detected")

    async def play(self, text: str, sound: Sound | None) -> bool:
        if not (link := self._link):
            raise UnavailableError(f"the satellite at {self._address} is not connected")
        if text:
            self._post("synthesize", text=text)
        if not (sound and self._has_speaker):
            return True
        self._played.clear()
        await link.send_sound(sound)
        grace = REPORTED_GRACE_SECONDS if self._reports else SILENT_GRACE_SECONDS
        try:
            async with self._sdk.clock.timeout(sound.seconds + grace):
                return await self._played.wait()
        except TimeoutError:
            return False

    def ended(self, ending: Ending) -> None:
        if self.can_listen:
            self._post("detect")
