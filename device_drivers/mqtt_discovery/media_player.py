"""Media players, in the form of the mqtt_media_player integration. Discovery has none itself."""

from collections.abc import Callable

import msgspec

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value
from homeagent_edge.sdk.entities import percent

from .entity import MAX_TEXT, Entity, Publication, amount, to_percent, words
from .options import Options

_PLAYING: dict[str, Value] = {"playing": True, "buffering": True}
_PLAYING |= dict.fromkeys(("paused", "stopped", "idle", "standby", "on", "off"), False)


def media_player(entity: Entity, options: Options) -> None:
    writers: dict[str, Callable[[Value], Publication]] = {}

    def listen(word: str, read: Callable[[str], State]) -> bool:
        return entity.listen(options, f"state_{word}_topic", (f"state_{word}_template",), read)

    def add(name: str, word: str, payload: Callable[[Value], object]) -> bool:
        if send := entity.sender(options, f"command_{word}_topic", f"command_{word}_template"):
            writers[name] = lambda value: send(payload(value))
        return bool(send)

    def key(word: str) -> Publication | None:
        send = entity.sender(options, f"command_{word}_topic", f"command_{word}_template")
        return send(options.text(f"command_{word}_payload", word.capitalize())) if send else None

    add("volume", "volume", lambda share: round(amount(share) / 100, 2))
    add("muted", "mute", lambda muted: "mute" if muted else "unmute")
    add("play", "playmedia", _media)
    play, pause, onward, back = map(key, ("play", "pause", "next", "previous"))
    if play and pause and play != pause:  # with one message for both, "pause" could start it
        writers["playing"] = lambda playing: play if playing else pause
    if onward:
        writers["next"] = lambda _: onward
    if back:
        writers["previous"] = lambda _: back
    playing = listen("state", lambda text: words("playing", _PLAYING)(text.lower()))
    muted = listen("mute", lambda text: words("muted", {"mute": True, "unmute": False})(text))
    volume = listen("volume", lambda text: {"volume": to_percent(text, 0, 1)})
    title = listen("title", lambda text: {"title": text[:MAX_TEXT]})
    offered = (
        Property("playing", "boolean", "playing" in writers, playing),
        Property("muted", "boolean", "muted" in writers, muted),
        percent("volume", settable="volume" in writers, reported=volume),
        Property("next", "boolean", "next" in writers, False),
        Property("previous", "boolean", "previous" in writers, False),
        Property("title", "text", False, title),
        Property("play", "text", "play" in writers, False),
    )
    entity.kind = Kind.MEDIA_PLAYER
    entity.properties = [item for item in offered if item.settable or item.reported]
    if not entity.properties:
        raise InvalidError("it is not in the form of mqtt_media_player, such as state_state_topic")
    entity.write = lambda changes: [send(changes[n]) for n, send in writers.items() if n in changes]


def _media(address: Value) -> str:
    return msgspec.json.encode({"media_type": "music", "media_id": address}).decode()
