"""A microphone and a speaker on the hub itself, through arecord and aplay."""

import asyncio

from homeagent_edge.sdk import Sdk, UnavailableError

from ..site import Site
from ..tasks import alongside, running
from ..wav import RATE, Sound
from .port import Port

RETRY_SECONDS = 3
STALL_SECONDS = 5


def _problem(error: OSError, program: str) -> str:
    if isinstance(error, FileNotFoundError):
        return f"{program} is missing: install alsa-utils"
    return f"{program} failed: {str(error) or 'it has stalled'}"


async def _last_line(stream: asyncio.StreamReader) -> str:
    tail = b""
    while more := await stream.read(4096):
        tail = (tail + more)[-400:]
    return tail.decode(errors="replace").strip().rpartition("\n")[2]


class SoundCard(Port):
    kind = "alsa"
    can_cut_short = True

    def __init__(self, sdk: Sdk, microphone: str, speaker: str) -> None:
        self._sdk, self._microphone, self._speaker = sdk, microphone, speaker
        self.connected = False

    async def run(self, site: Site) -> None:
        """A USB microphone may be pulled out and plugged in at any time."""
        try:
            while True:
                try:
                    site.problem = f"the microphone is not working: {await self._record(site)}"
                except OSError as error:
                    site.problem = _problem(error, "arecord")
                self.connected = False
                self._sdk.status.warn("microphone", site.problem)
                await self._sdk.clock.sleep(RETRY_SECONDS)
        finally:
            self._sdk.status.clear("microphone")

    async def _record(self, site: Site) -> str:
        form = "-traw", "-fS16_LE", "-c1", f"-r{RATE}", "--period-time=64000"
        async with running("arecord", "-q", f"--device={self._microphone}", *form) as process:
            assert process.stdout and process.stderr
            async with alongside(_last_line(process.stderr)) as complaint:
                while True:
                    async with asyncio.timeout(STALL_SECONDS):
                        if not (pcm := await process.stdout.read(8192)):
                            return await complaint or "arecord exited"
                    if not self.connected:
                        self.connected, site.problem = True, None
                        self._sdk.status.clear("microphone", "the microphone is back")
                    site.hear(Sound(pcm))

    async def play(self, text: str, sound: Sound | None) -> bool:
        if sound is None:
            return True
        try:
            async with (
                asyncio.timeout(sound.seconds + STALL_SECONDS),
                running("aplay", "-q", f"--device={self._speaker}") as process,
            ):
                complaint = (await process.communicate(sound.wav()))[1].decode(errors="replace")
        except OSError as error:
            raise UnavailableError(_problem(error, "aplay")) from None
        if process.returncode:
            raise UnavailableError(f"the speaker is not working: {complaint.strip()[-200:]}")
        return True
