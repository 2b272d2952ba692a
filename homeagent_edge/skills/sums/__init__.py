"""Arithmetic, unit conversions, coins and dice."""
