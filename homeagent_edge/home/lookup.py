"""Finds devices by name, and picks the few that a model's prompt should list."""

import json
import math
from collections import defaultdict
from functools import cache, lru_cache

from homeagent_edge.contracts.models import estimate_tokens
from homeagent_edge.sdk import HOUSEHOLD, Actor, Device, InvalidError, Kind, NotFoundError, Value
from homeagent_edge.text.names import fold
from homeagent_edge.text.words import listed

from .registry import Registry

BRIEFING_TOKENS = 350
_SHOWN_VALUES = 8


def _words(text: str) -> set[str]:
    words = set()
    for word in fold(text).split():
        words.add(word.removesuffix("s"))
        if word >= "\u2e80":  # scripts without spaces match by pairs of characters
            words.update(word[start : start + 2] for start in range(len(word) - 1))
    return words


def _shown(value: Value) -> str:
    return "unknown" if value is None else json.dumps(value, ensure_ascii=False)[:40]


class Lookup:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        # Each index is made when it is first needed after a change.
        self._by_name = lru_cache(1)(lambda _revision: _index_names(registry))
        self._by_word = lru_cache(1)(lambda _revision: _index_words(registry))

    def find(self, name: str, area: str | None = None, viewer: Actor = HOUSEHOLD) -> Device:
        if (record := self._registry.records.get(name)) and self._registry.shows(name, viewer):
            return record.device
        found = self._named(name)
        if not found:  # models copy a name and its aliases as one
            parts = [self._named(part) for part in name.split(",")[:10]]
            found = [device for device in parts[0] if all(device in part for part in parts)]
        found = [device for device in found if self._registry.shows(device.id, viewer)]
        if all(device.kind == Kind.PERSON for device in found):
            # The hub's own entry for a person follows any other with that name.
            found = [device for device in found if device.can_set("home")] or found
        if len(found) > 1:
            found = [device for device in found if area and device.area == area] or found
        if len(found) == 1:
            return found[0]
        if found:
            choices = [f"{d.name} ({d.area or 'no room'}, id {d.id})" for d in found]
            raise InvalidError(f"{name} could mean {listed(choices, 'or')}")
        near = [device.name for device in self.matching(name, viewer)[:3]]
        hint = f"; the nearest names are {listed(near)}" if near else ""
        raise NotFoundError(f"there is no device called {name[:100]}{hint}")

    def mentions(self, text: str) -> bool:
        padded = f" {fold(text)} "
        return any(f" {name} " in padded for name in self._by_name(self._registry.revision))

    def matching(self, text: str, viewer: Actor, area: str | None = None) -> list[Device]:
        """Best first. Rare words count for more, and being in the speaker's room for a little."""
        records, by_word = self._registry.records, self._by_word(self._registry.revision)
        scores: defaultdict[str, float] = defaultdict(float)
        for word in sorted(_words(text) & by_word.keys()):
            for device in by_word[word]:
                scores[device] += math.log(1 + len(records) / len(by_word[word]))
        for device, record in records.items():
            if area and record.device.area == area:
                scores[device] += 0.5
        ranked = sorted(scores, key=lambda d: -scores[d])
        return [records[one].device for one in ranked if self._registry.shows(one, viewer)]

    def briefing(self, text: str, area: str | None, viewer: Actor) -> str:
        ranked = {device.id: device for device in self.matching(text, viewer, area)}
        ranked |= {device.id: device for device in self._registry.seen_by(viewer)}
        return self.listing(list(ranked.values()), "use device_find for them")

    def listing(self, devices: list[Device], advice: str) -> str:
        """As many as fit the budget, saying so if some do not."""
        lines: list[str] = []
        left = BRIEFING_TOKENS
        for device in devices:
            line = self._line(device)
            if (left := left - estimate_tokens(line)) < 0 and lines:
                lines.append(f"{len(devices) - len(lines)} more devices are not shown; {advice}.")
                break
            lines.append(line)
        return "\n".join(lines) or "No devices."

    def _line(self, device: Device) -> str:
        traits = [device.device_class or device.kind, device.area or "no room"]
        if len(self._named(device.name)) > 1:
            traits.append(f"id {device.id}")
        traits += [f"also {_shown(alias)}" for alias in device.aliases[:3]]
        traits += ["guarded"] * device.guarded + ["essential"] * device.essential
        readings = [
            f"{item.name}={_shown(device.state.get(item.name))}"
            for item in device.properties.values()
            if item.reported and (not item.setting or item.name == "battery")
        ]
        state = " ".join(readings[:_SHOWN_VALUES]) if device.available else "unavailable"
        return f"{json.dumps(device.name, ensure_ascii=False)} ({', '.join(traits)}) {state}"

    def _named(self, name: str) -> list[Device]:
        wanted, by_name = fold(name), self._by_name(self._registry.revision)
        ids = by_name.get(wanted) or by_name.get(wanted.removeprefix("the "), [])
        return [self._registry.records[device].device for device in ids]


def _index_names(registry: Registry) -> dict[str, list[str]]:
    by_name: dict[str, list[str]] = {}
    fold_room = cache(fold)
    for device in registry.devices():
        names = {fold(name) for name in (device.name, *device.aliases)}
        if device.area:
            names |= {f"{fold_room(device.area)} {name}" for name in names}
        for name in names:
            by_name.setdefault(name, []).append(device.id)
    return by_name


def _index_words(registry: Registry) -> dict[str, list[str]]:
    @cache
    def of_room(name: str | None) -> set[str]:
        area = registry.area(name) if name else None
        return _words(" ".join((area.name, area.floor or "", *area.aliases))) if area else set()

    @cache
    def of_model(kind: str, *traits: str) -> set[str]:
        return _words(" ".join((kind, *registry.kinds.get(kind).nouns, *traits)))

    by_word: dict[str, list[str]] = {}
    for device in registry.devices():
        readings = [item.name for item in device.properties.values() if not item.setting]
        words = _words(" ".join((device.name, *device.aliases))) | of_room(device.area)
        for word in (words | of_model(device.kind, device.device_class, *readings)) - {"on", "the"}:
            by_word.setdefault(word, []).append(device.id)
    return by_word
