"""Fetches model files."""
