"""Handlers for the routes under `/api/v1/voice`."""

import asyncio
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.mqtt import MQTT
from homeagent_edge.sdk import (
    InvalidError,
    Message,
    NotFoundError,
    Request,
    Response,
    TooLargeError,
)

from .audio_buffer import KEPT, AudioBuffer, Reader
from .dialogue import Answer
from .messages import Transcript
from .readings import Guide
from .site_settings import Text
from .sites import Sites
from .transcription import Transcriber
from .wav import SECOND, Converter, Sound, parse_wav

_NOTHING = "I did not hear anything."


class _Speaker(Struct):
    area: Text | None = None
    conversation: Text = "default"


class _Speech(Struct):
    text: Annotated[str, Meta(max_length=1000)]


class _Prompt(Struct):
    prompt: Annotated[str, Meta(max_length=500)] = ""


class _Change(Struct, forbid_unknown_fields=True):
    area: str | UnsetType | None = UNSET
    role: Literal["full", "text"] | UnsetType = UNSET
    listen_topic: Text | UnsetType = UNSET
    listen_payload: Text | UnsetType = UNSET


def _audio_buffer(wav: bytes) -> AudioBuffer:
    sound, audio_buffer = parse_wav(wav), AudioBuffer()
    if sound.seconds > KEPT / SECOND:
        raise TooLargeError(f"a recording may be at most {KEPT // SECOND} seconds long")
    converter, step = Converter(), sound.format.rate // 4 * sound.format.frame
    for at in range(0, len(sound.data), step):  # in slices, which keeps the hub small
        audio_buffer.write(converter.convert(Sound(sound.data[at : at + step], sound.format)))
    return audio_buffer


async def status(sites: Sites, request: Request) -> object:
    """The state of the speech engines."""
    engines = sites.shared.engines
    found, mqtt = engines.status(), sites.shared.sdk.services.find(MQTT)
    return {
        "can_hear": found["vad"].ready and found["stt"].ready,
        "can_speak": found["tts"].ready,
        "mqtt": bool(mqtt and mqtt.connected),
        "wake_word": engines.wake_name,
        "engines": found,
    }


async def prepare(sites: Sites, request: Request) -> object:
    """Start the speech engines ahead of use."""
    sites.shared.engines.check_hearing()
    sites.shared.engines.warm_up()
    return Response.json({}, 202)


async def _hear(sites: Sites, wav: bytes, guide: Guide) -> Transcript | None:
    shared = sites.shared
    audio_buffer = await asyncio.to_thread(_audio_buffer, wav)
    shared.engines.check_hearing()
    audio = Reader(audio_buffer, 0, shared.sdk.clock)
    audio.finish(audio_buffer.end)
    return await Transcriber(shared.engines, audio, guide).recording()


async def transcribe(sites: Sites, request: Request) -> object:
    """The words in a recording, with nothing done about them."""
    guide = Guide(sites.shared.sdk, Message("", request.channel, request.actor))
    heard = await _hear(sites, request.body, guide)
    return {"heard": heard.text if heard else ""}


async def turn(sites: Sites, request: Request) -> object:
    """Say something, sent as a WAV body."""
    shared, who = sites.shared, request.options(_Speaker)
    heard, answer = "", Answer(_NOTHING)
    message = Message("", request.channel, request.actor, who.conversation, who.area)
    if transcript := await _hear(sites, request.body, Guide(shared.sdk, message)):
        message = msgspec.structs.replace(message, text=transcript.text)
        understood = await shared.dialogue.understand(message, transcript)
        heard, answer = understood.heard, await shared.dialogue.answer(understood)
    unasked: dict[str, object] = {
        "conversation": who.conversation,
        "turn": None,
        "route": "none",
        "actions": [],
    }
    return (msgspec.to_builtins(answer.reply) or unasked) | {
        "heard": heard,
        "response": answer.text,
        "speech": shared.engines.sentences(answer.text),
        "asks": answer.asks,
    }


async def speak(sites: Sites, request: Request) -> object:
    """Text as a WAV file."""
    engines = sites.shared.engines
    if not (pieces := engines.sentences(request.json(_Speech).text)):
        raise InvalidError("there is nothing to say in that text")
    sounds = [await engines.synthesise(piece) for piece in pieces]
    if len({sound.format for sound in sounds}) > 1:  # one engine gave way to another
        sounds = [Sound(Converter().convert(sound)) for sound in sounds]
    whole = Sound(b"".join(sound.data for sound in sounds), sounds[0].format)
    return Response(whole.wav(), content_type="audio/wav", headers={"Cache-Control": "no-store"})


async def list_sites(sites: Sites, request: Request) -> object:
    """The sites. A site is one microphone and speaker."""
    return {"sites": [sites.info(name) for name in sites.names()]}


async def change_site(sites: Sites, request: Request) -> object:
    """Set a site's room or address."""
    name, given = request.params["id"], msgspec.to_builtins(request.json(_Change))
    if wanted := given.get("area"):
        if not (area := sites.shared.sdk.services.get(HOME).area(wanted)):
            raise NotFoundError(f"there is no room called {wanted[:100]}")
        given["area"] = area.name
    await sites.choose(name, msgspec.structs.replace(sites.choices.get(name), **given))
    return sites.info(name)


async def forget_site(sites: Sites, request: Request) -> object:
    """Forget a site."""
    info = sites.info(request.params["id"])
    await sites.choose(info.id, None)
    return info


async def listen(sites: Sites, request: Request) -> object:
    """Start listening at a site."""
    name = sites.listen(request.params["id"], request.json(_Prompt).prompt)
    return Response.json(sites.info(name), 202)


async def say(sites: Sites, request: Request) -> object:
    """Speak at a site."""
    info = sites.info(request.params["id"])
    sites.say(info.id, request.json(_Speech).text)
    return Response.json(info, 202)
