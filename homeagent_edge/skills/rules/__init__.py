"""Rules: when this happens, do that."""
