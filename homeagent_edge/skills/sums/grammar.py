"""The words for sums and conversions."""

from pathlib import Path

from homeagent_edge.language.grammar import Grammar

EN = Grammar.of(Path(__file__).parent)
