"""What a speech recogniser should expect: this home's names, and the registry's words."""

from collections.abc import Mapping
from itertools import islice, product

from homeagent_edge.contracts.language import Expected

from . import numbers, templates
from .added import Matcher
from .names import Names
from .registry import Registry
from .templates import Choice, Slot
from .words import split

MAX_PAIRS = 3000
"""Of one added intent."""
_DECISIVE_ROLES = {"verb", "effect", "question", "asks", "and", "every", "look"}
_SLIGHT_ROLES = {"article", "of"}
_AROUND_A_NAME = ("the {} on", "on {} off", "off {} to")


def expected(names: Names, registry: Registry) -> Expected:
    named = [" ".join(words) for words in (*names.named, *names.places)]
    named += [f"{area.name} {noun}" for area in names.areas for noun in ("light", "lights")]
    vocabulary = names.vocabulary
    roles = {words[0]: roles for words, roles in vocabulary.phrases.items() if len(words) == 1}
    values = [one for added in registry.added for some in _listed(added).values() for one in some]
    barriers = {word for word, one in roles.items() if one.keys() & {"barrier", "except"}}
    decisive = {word for word, one in roles.items() if one.keys() & _DECISIVE_ROLES}
    decisive |= {*names.words, *numbers.WORDS, *(w for value in values for w in split(value))}
    decisive -= {word for word, one in roles.items() if one.keys() & _SLIGHT_ROLES}
    return Expected(
        frozenset({*vocabulary.words, *vocabulary.contractions, *registry.words, *decisive}),
        frozenset(decisive | barriers),
        frozenset(barriers),
        (
            *(frame.format(name) for name in named for frame in _AROUND_A_NAME),
            *(sample.text for sample in registry.samples),
            *values,
            *(pair for added in registry.added for pair in _pairs(added)),
        ),
        tuple(dict.fromkeys(values)),
    )


def _listed(matcher: Matcher) -> dict[str, list[str]]:
    slots = matcher.intent.definition.slots
    return {name: [*map(str, one)] for name, one in slots.items() if not isinstance(one, str)}


def _pairs(matcher: Matcher) -> dict[str, None]:
    pairs: dict[str, None] = {}
    for template in matcher.templates:
        _follow(template.parts, set(), _listed(matcher), pairs)
    return pairs


def _follow(
    parts: templates.Sequence,
    before: set[str],
    listed: Mapping[str, list[str]],
    pairs: dict[str, None],
) -> set[str]:
    """Note in `pairs` which words may follow each other. Returns those that `parts` may end in."""
    for part in parts:
        if isinstance(part, Choice):
            before = set().union(*(_follow(one, before, listed, pairs) for one in part.options))
            continue
        said = listed.get(part.name, []) if isinstance(part, Slot) else [str(part)]
        runs = [words for one in said if (words := one.split())]
        joined = map(" ".join, product(sorted(before) or [""], sorted({run[0] for run in runs})))
        pairs |= dict.fromkeys(islice(joined, max(MAX_PAIRS - len(pairs), 0)))
        before = {run[-1] for run in runs}
    return before
