"""Signed updates of the hub itself."""
