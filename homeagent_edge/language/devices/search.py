"""The devices that the words in a search box describe."""

from ..names import Names
from ..phrases import Phrases
from .resolve import fitting
from .targets import is_target, parse_targets


def described(phrases: Phrases, names: Names) -> set[str]:
    """Their ids. A verb or a question around the description is passed over."""
    if not all(phrase.roles for phrase in phrases):
        return set()
    nouns = [phrase for phrase in phrases if is_target(phrase)]
    targets = parse_targets(phrases) or parse_targets(nouns) or ()
    return {
        device.id
        for target in targets
        if target.says_what or target.places
        for device in fitting(target, names, lambda _device: True)
    }
