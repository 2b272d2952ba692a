"""Sentences to suggest: the intents' samples that work in this home."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from homeagent_edge.sdk import Kind

from ..request import request
from ..said import Said, written
from ..spelling import is_english
from ..turn import Sample, Topic, Turn
from ..word_classes import SHARED
from ..words import stem

_SMALL_CLASSES = ("filler", "edge", "strict", "the")
_ASKING = {"what", "when", "which", "where", "who", "how", "many", "much", "there", "have", "are"}
_MAX_TRIED = 3
_MAX_FOR_DEVICES = 5
_OVERVIEW = ("timers", "lists", "rules", "memory")
_FOR_DEVICES = (
    (Kind.LIGHT, "on", "turn on the {}"),
    (Kind.LIGHT, "brightness", "set the {} to 30%"),
    (Kind.SWITCH, "on", "turn off the {}"),
    (Kind.COVER, "open", "close the {}"),
    (Kind.LOCK, "locked", "is the {} locked?"),
    (Kind.SENSOR, "open", "is the {} open?"),
    (Kind.SENSOR, "temperature", "what is the temperature of the {}?"),
    (Kind.LIGHT, "on", "which lights are on?"),
)


def _key_words(words: Iterable[str]) -> set[str]:
    plain = (w for w in words if not any(w in SHARED[name] for name in _SMALL_CLASSES))
    return {stem(word) for word in plain if len(word) > 2 and word.isalpha()} - _ASKING


def _for_devices(turn: Turn) -> list[Sample]:
    samples, fresh = [], replace(turn, topic=Topic())
    for kind, needed, template in _FOR_DEVICES:
        fit = (d for d in turn.names.devices.values() if d.kind == kind and needed in d.properties)
        if device := next((d for d in fit if not d.essential), None):
            plan = fresh.read(text := template.format(device.name))
            if plan and (plan.topic.change or plan.topic.question):
                samples.append(Sample(text, "devices", sure=True))
    return samples[:_MAX_FOR_DEVICES]


def _working(samples: Iterable[Sample], turn: Turn) -> Iterator[str]:
    """A sample may name a device that this home lacks, so it is read before it is suggested."""
    fresh = replace(turn, topic=Topic())
    for sample in samples:
        plan = None if sample.sure else fresh.read(sample.text, joins=True)
        if sample.sure or (plan and (plan.comes_to_something or plan.stakes == "answers")):
            yield sample.text


def overview(turn: Turn) -> list[str]:
    """Two for devices, and one each for the main skills and for the plugins."""
    samples, found = turn.reader.registry.samples, [one.text for one in _for_devices(turn)[:2]]
    plugins = list(dict.fromkeys(one.subject for one in samples if one.added))
    for subject in (*_OVERVIEW, *plugins[:6]):
        own = [one for one in samples if one.subject == subject]
        own.sort(key=lambda one: (one.text.endswith("?"), stem(subject) not in one.text))
        found += islice(_working(own, turn), 1)
    return found


def about(said: Said, turn: Turn, most: int) -> list[str]:
    """Those that share the most words with `said`. A skill's or an intent's name counts less."""
    wanted = _key_words(said.words)

    def shared(sample: Sample) -> int:
        named = _key_words(written(f"{sample.subject} {sample.intent}".replace("_", " ")).words)
        return 2 * len(wanted & _key_words(written(sample.text).words)) + len(wanted & named)

    near = filter(shared, [*_for_devices(turn), *turn.reader.registry.samples])
    return list(islice(_working(sorted(near, key=shared, reverse=True), turn), most))


def nearest(turn: Turn) -> str:
    """One that has most of what was said. "What time is my flight?" is near to nothing."""
    said = request(turn)
    wanted = _key_words(w for w in said.words if is_english(w) or w in turn.reader.registry.words)
    for text in about(said, turn, _MAX_TRIED):
        shared = len(wanted & _key_words(written(text).words))
        if 2 * shared + (shared > 1) > len(wanted):
            return text
    return ""
