"""Saved states of several devices."""
