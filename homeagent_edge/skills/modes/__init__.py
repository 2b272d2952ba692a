"""Modes and stored values: flags, choices, numbers and counters, each an ordinary device."""
