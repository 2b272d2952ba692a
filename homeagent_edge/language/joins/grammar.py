"""The words that join requests."""

from pathlib import Path

from ..grammar import Grammar

EN = Grammar.of(Path(__file__).parent)
