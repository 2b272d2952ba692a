"""The plugin's settings."""

import os
import re
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from msgspec import Struct

from homeagent_edge.sdk import InvalidError, Sdk, Setting

MAX_SITES = 32
HUB_SITE = "hub"
_SITE = re.compile(r"[^/+#\x00-\x1f\x7f-\x9f]{1,64}")


def check_site(site: str) -> str:
    if not _SITE.fullmatch(site):
        raise InvalidError("a site's id is 1 to 64 characters, and holds none of / + #")
    return site


class Address(Struct, frozen=True):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def parse_address(url: str) -> Address:
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"tcp://{url}")
        if parts.scheme == "tcp" and parts.hostname and parts.port:
            return Address(parts.hostname.encode("idna").decode(), parts.port)
    except ValueError:
        pass
    raise InvalidError(f"{url[:80]!r} is no Wyoming address: write it as tcp://host:port")


def parse_satellites(entries: tuple[str, ...]) -> dict[str, Address]:
    found: dict[str, Address] = {}
    for entry in entries:
        name, _, url = entry.rpartition("=")
        address = parse_address(url)
        site = check_site(name.strip() or str(address))
        if site in found or site == HUB_SITE or address in found.values():
            raise InvalidError(f"the satellite {site} needs a name and an address of its own")
        found[site] = address
    if len(found) >= MAX_SITES:
        raise InvalidError(f"there can be at most {MAX_SITES - 1} satellites")
    return found


def _check_language(code: str) -> None:
    if not re.fullmatch("[a-z]{2,3}", code):
        raise InvalidError("a language is a code such as en or de")


def _server(key: str, job: str) -> Setting[str]:
    about = "tcp://host:port of a Wyoming server. If blank, the hub does it itself"
    return Setting(
        key, "", f"Server for {job}", description=about, check=lambda u: u and parse_address(u)
    )


def define(sdk: Sdk) -> None:
    sdk.settings.define(replace(WAKE_WORD, check_new=partial(_check_wake_word, sdk)), *_OTHERS)


def _check_wake_word(sdk: Sdk, word: str) -> None:
    """A server has wake words of its own."""
    if word.endswith(".tflite"):
        if not os.access(sdk.launch.data_dir / word, os.R_OK):
            raise InvalidError("the hub cannot read that wake word file: check its path")
    elif word not in _WAKE_WORDS and not (word.strip() and sdk.settings.get(WAKE_SERVER)):
        raise InvalidError(
            f"the hub's own wake words are {', '.join(_WAKE_WORDS)}. For another, give the path of"
            " its model, or first set a server for the wake word"
        )


_WAKE_WORDS = ("hey_jarvis", "okay_nabu", "hey_mycroft", "alexa")
WAKE_WORD = Setting(
    "wake_word",
    "hey_jarvis",
    "Wake word",
    description=f"{', '.join(_WAKE_WORDS)}, or the path of a microWakeWord .tflite",
)
"""A file's `.json` goes beside it, if it has one."""
WAKE_THRESHOLD = Setting(
    "wake_threshold",
    0.0,
    "Wake word threshold",
    description="Lower wakes more easily. 0 takes the model's own value",
    minimum=0,
    maximum=1,
)
PAUSE = Setting("pause", 0.7, "Seconds of silence that end a sentence", minimum=0.3, maximum=2.5)
"""Half of it ends a plain order to switch or dim one device."""
STT_MODEL = Setting(
    "stt_model",
    "auto",
    "Whisper model",
    description="auto takes base from 2 GB of memory, tiny from 1 GB, and none below that",
    options=("auto", "tiny", "base"),
)
LANGUAGE = Setting("language", "en", "Spoken language", check=_check_language)
"""A code, such as `de`."""
TTS_PROGRAM = Setting(
    "tts_program",
    "auto",
    "Speech program",
    description="auto takes a Piper voice where there is one, and else espeak-ng",
    options=("auto", "espeak-ng"),
)
"""With under 2 GB of memory, auto takes Piper only if `tts_voice` names a voice."""
TTS_VOICE = Setting(
    "tts_voice", "", "Voice", description="The path of a Piper voice, or a server's name for one"
)
WAKE_SERVER = _server("wake_server", "the wake word")
VAD_SERVER = _server("vad_server", "voice activity")
STT_SERVER = _server("stt_server", "speech to text")
TTS_SERVER = _server("tts_server", "speech")
IDLE_SECONDS = Setting(
    "idle_seconds",
    300,
    "Seconds before an unused engine leaves memory",
    description="Engines stay loaded while a microphone is connected",
    minimum=5,
    maximum=604_800,
)
SATELLITES = Setting[tuple[str, ...]](
    "satellites",
    (),
    "Wyoming satellites",
    description="Each as name=tcp://host:10700",
    check=parse_satellites,
)
MICROPHONE = Setting(
    "microphone", "", "The hub's microphone", description="An ALSA name, as `arecord -L` lists them"
)
"""Its site is called `hub`."""
SPEAKER = Setting("speaker", "default", "The hub's speaker", description="As `aplay -L` lists them")

_OTHERS = (
    *(WAKE_THRESHOLD, PAUSE, STT_MODEL, LANGUAGE, TTS_PROGRAM, TTS_VOICE),
    *(WAKE_SERVER, VAD_SERVER, STT_SERVER, TTS_SERVER, IDLE_SECONDS),
    *(SATELLITES, MICROPHONE, SPEAKER),
)
