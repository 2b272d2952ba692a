"""Finds the verbs that kinds declare, such as "send the vacuum home", in a sentence."""

from ..names import Names
from ..phrases import Phrase, Phrases, at
from ..vocabulary import STANDARD, Template, Words
from .resolve import fitting
from .targets import parse_targets

_BETWEEN_CLAUSES = ("and", "break", "filler")
_BEFORE_A_VERB = (*_BETWEEN_CLAUSES, "ask", "wake", "dont", "also", "opener")


def with_verbs(phrases: list[Phrase], names: Names) -> list[Phrase]:
    """A verb becomes one phrase with the role `said`, but only where its kind is meant."""
    templates, index = names.vocabulary.templates, 0
    while templates and index < len(phrases):
        if not index or phrases[index - 1].has(*_BEFORE_A_VERB):
            for template in templates.get(phrases[index].words[0], ()):
                marked = _marked(template, phrases[index:], names)
                if marked and not _is_the_hubs(template, phrases[index:], names):
                    phrases = phrases[:index] + marked
                    break
        index += 1
    return phrases


def _is_the_hubs(template: Template, phrases: Phrases, names: Names) -> bool:
    if STANDARD.issuperset(template.kinds):
        return False
    end = _clause_end(phrases, _end_of(template.before, phrases, 0) or 0)
    clause = " ".join(phrase.text for phrase in phrases[:end])
    return names.hub_reads(clause) or (template.alone and names.hub_reads(template.text))


def _marked(template: Template, phrases: Phrases, names: Names) -> list[Phrase] | None:
    if (start := _end_of(template.before, phrases, 0)) is None:
        return None
    verb = Phrase(template.before, {"verb": "plain", "said": template.text})
    if template.alone:
        rest = list(phrases[start:])
        if at(rest, 0).text == "on":
            rest[0] = Phrase(("on",), {"preposition": ""})
        where = rest[: _clause_end(rest, 0)]
        placed = at(where, 0).has("preposition", "here", "adverb") and parse_targets(where)
        return [verb, *rest] if placed or not where else None
    if not template.after:
        end = _clause_end(phrases, start)
        if start == 1 and phrases[0].has("verb"):  # it keeps its meaning for other devices
            verb = Phrase(verb.words, {**phrases[0].roles, "said": template.text})
        meant = _is_meant(template, phrases[start:end], names, plain=verb.roles["verb"] == "plain")
        return [verb, *phrases[start:]] if meant else None
    for end in range(start + 1, len(phrases)):
        after = _end_of(template.after, phrases, end)
        if after and after == _clause_end(phrases, after):
            if not _is_meant(template, phrases[start:end], names, plain=False):
                return None
            ending = Phrase(template.after, {"filler": ""})
            return [verb, *phrases[start:end], ending, *phrases[after:]]
    return None


def _end_of(words: Words, phrases: Phrases, start: int) -> int | None:
    """The index after the phrases that hold just these words."""
    held: Words = ()
    for index in range(start, min(start + len(words), len(phrases))):
        if (held := held + phrases[index].words) == words:
            return index + 1
    return None


def _clause_end(phrases: Phrases, start: int) -> int:
    ends = (i for i in range(start, len(phrases)) if phrases[i].has(*_BETWEEN_CLAUSES, "except"))
    return next(ends, len(phrases))


def _is_meant(template: Template, phrases: Phrases, names: Names, *, plain: bool) -> bool:
    """A room alone will do for a `plain` verb, which has no other meaning: "mute the kitchen"."""
    if not phrases or not (targets := parse_targets(phrases)):
        return False
    target = targets[0]
    if target.has("pronoun", "everything"):
        return True
    found = fitting(target, names, lambda device: device.kind in template.kinds)
    return bool(found) if target.says_what else plain and target.says_where
