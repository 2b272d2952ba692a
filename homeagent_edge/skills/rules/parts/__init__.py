"""The types of trigger, condition and action."""
