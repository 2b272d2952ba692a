"""The words of events, and the turns of phrase that the device grammar does not read itself."""

from pathlib import Path

from ..grammar import Grammar

EN = Grammar.of(Path(__file__).parent)
