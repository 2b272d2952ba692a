"""What runs in worker processes. The hub itself imports none of this."""
