"""Media players and vacuums."""

from collections.abc import Iterable

from homeagent_edge.sdk import InvalidError, Kind, Property, State, Value
from homeagent_edge.sdk.entities import percent

from .domain import Call, Domain, amount, choice, flag, momentary, power, setters
from .states import EntityState


class MediaPlayer(Domain):
    """What one can do often depends on what it is playing, so its readings are always listed."""

    kind = Kind.MEDIA_PLAYER
    PAUSES, VOLUME, MUTES, PREVIOUS, NEXT, POWER = 1, 4, 8, 16, 32, 128 | 256
    PLAYS_MEDIA, SOURCES, STOPS, PLAYS, SEARCHES = 512, 2048, 4096, 16384, 4194304

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        yield flag("on", state.has(self.POWER))
        yield flag("playing", state.has(self.PLAYS | self.PAUSES | self.STOPS))
        yield flag("muted", state.has(self.MUTES))
        yield percent("volume", settable=state.has(self.VOLUME), reported=True, steps=50)
        yield Property("title", "text")
        yield momentary("next") if state.has(self.NEXT) else None
        yield momentary("previous") if state.has(self.PREVIOUS) else None
        if state.has(self.PLAYS_MEDIA | self.SOURCES):
            yield Property("play", "text", settable=True, reported=False)
        if state.has(self.SOURCES):
            yield choice("source", state.texts("source_list"))

    def read(self, state: EntityState) -> State:
        known, level = state.known, state.number("volume_level")
        found: dict[str, Value] = {
            "on": known and known not in ("off", "standby"),
            "playing": known and known in ("playing", "buffering"),
            "title": state.text("media_title") or None,
            "source": state.text("source") or None,
        }
        if known != "off":  # which tells neither, but keeps both
            found["muted"] = state.flag("is_volume_muted")
            found["volume"] = None if level is None else round(min(max(level, 0), 1) * 100)
        return found

    def write(self, state: EntityState, changes: State) -> list[Call]:
        calls = setters(
            changes, muted=("volume_mute", "is_volume_muted"), source=("select_source", "source")
        )
        if "volume" in changes:  # before it starts to play
            calls.append(("volume_set", {"volume_level": amount(changes["volume"]) / 100}))
        if "play" in changes:
            calls.append(self._play(state, str(changes["play"])))
        elif changes.get("playing"):
            calls.append(("media_play", {}))
        if changes.get("playing") is False and state.value in ("playing", "buffering"):
            calls.append(("media_pause" if state.has(self.PAUSES) else "media_stop", {}))
        calls += [(f"media_{way}_track", {}) for way in ("next", "previous") if way in changes]
        return power(changes) + calls if changes.get("on") else calls + power(changes)

    def _play(self, state: EntityState, wanted: str) -> Call:
        """An address, one of its sources or favourites, or else a name for it to look up."""
        for source in state.texts("source_list"):
            if source.casefold() == wanted.casefold():
                return "select_source", {"source": source}
        if "://" not in wanted and state.has(self.SEARCHES):
            return SEARCH, {"search_query": wanted}
        if not state.has(self.PLAYS_MEDIA):
            raise InvalidError(f"it has no source called {wanted[:100]}")
        return "play_media", {"media_content_id": wanted, "media_content_type": "music"}


SEARCH = "search_media"
"""The driver plays the first thing that this service finds."""


class Vacuum(Domain):
    kind = Kind.VACUUM
    FAN_SPEED = 32
    COMMANDS = (
        ("cleaning", "start", 8192),
        ("paused", "pause", 4),
        ("returning", "return_to_base", 16),
        ("docked", "return_to_base", 16),
        ("idle", "stop", 8),
    )
    ACTIVITIES = tuple(command[0] for command in COMMANDS)

    def properties(self, state: EntityState, degrees: str) -> Iterable[Property | None]:
        obeys = any(state.has(feature) for *_, feature in self.COMMANDS)
        yield Property("activity", "choice", obeys, choices=self.ACTIVITIES)
        yield flag("problem", False)
        yield (
            Property("battery", "number", unit="%") if "battery_level" in state.attributes else None
        )
        if state.has(self.FAN_SPEED):
            yield choice("fan_speed", state.texts("fan_speed_list"))

    def read(self, state: EntityState) -> State:
        return {
            "activity": state.value if state.value in self.ACTIVITIES else None,
            "problem": state.known and state.known == "error",
            "battery": state.number("battery_level"),
            "fan_speed": state.text("fan_speed") or None,
        }

    def write(self, state: EntityState, changes: State) -> list[Call]:
        calls = setters(changes, fan_speed=("set_fan_speed", "fan_speed"))
        for activity, service, feature in self.COMMANDS:
            if changes.get("activity") == activity:
                if not state.has(feature):
                    raise InvalidError(f"it has no command to {service.replace('_', ' ')}")
                calls.append((service, {}))
        return calls

    def failure(self, state: EntityState) -> str:
        return "it reports an error" if state.value == "error" else ""
