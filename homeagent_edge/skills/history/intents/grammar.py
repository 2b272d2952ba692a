"""The words for the past and electricity, and the period that a question names."""

from pathlib import Path

from homeagent_edge.language.grammar import Grammar
from homeagent_edge.language.said import Said
from homeagent_edge.language.times.timing import NO_TIMING, Timing, take_timing

EN = Grammar.of(Path(__file__).parents[1])


def take_when(said: Said) -> tuple[Timing, str, Said]:
    """A timing, that in the speaker's words, and the other words: none, if the times clash."""
    timing, rest = take_timing(said) or (NO_TIMING, Said())
    label = said.pick(i for i, source in enumerate(said.sources) if source not in rest.sources)
    return timing, label.text.lower().removesuffix("'s"), rest
