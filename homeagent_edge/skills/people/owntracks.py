"""Reads OwnTracks' messages. Only whether the phone is in the region "Home" is taken from them."""

from msgspec import Struct, field

from homeagent_edge.sdk import InvalidError, parse_json

REGION = "home"
MAX_MESSAGE_BYTES = 64 * 1024
MAX_INACCURACY_METRES = 200
LATE_SECONDS = 600
"""A phone that was offline sends what it has queued. What is older sets off no rule."""


class _Message(Struct):
    type: str = field(name="_type")
    tst: float = 0
    created_at: float = 0
    acc: float = 0
    event: str = ""
    desc: str | None = None
    inregions: list[str] | None = None


class Sighting(Struct, frozen=True):
    home: bool
    time: float
    names_home: bool
    """Otherwise "away" may only mean that the phone has no such region."""


def read(payload: bytes) -> Sighting | None:
    if len(payload) > MAX_MESSAGE_BYTES:
        raise InvalidError(f"an OwnTracks message may be at most {MAX_MESSAGE_BYTES} bytes")
    if not payload.strip():
        return None
    message = parse_json(payload, _Message, "the OwnTracks message")
    time = message.created_at or message.tst
    if message.type == "encrypted":
        raise InvalidError("its messages are encrypted: clear the encryption key in OwnTracks")
    if message.type == "location":
        home = any(map(_is_home, message.inregions or ()))
        sighting = Sighting(home, time, home)
    elif message.type == "transition" and _is_home(message.desc or "") and message.event:
        sighting = Sighting(message.event != "leave", time, True)
    else:
        return None
    return sighting if sighting.home or message.acc <= MAX_INACCURACY_METRES else None


def _is_home(region: str) -> bool:
    return region.strip().casefold() == REGION
