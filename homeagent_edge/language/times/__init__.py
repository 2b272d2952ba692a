"""Lengths of time, times of day, days and dates."""
