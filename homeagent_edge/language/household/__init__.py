"""Sentences about more than the devices as they are now: time, rules, lists and memory."""
