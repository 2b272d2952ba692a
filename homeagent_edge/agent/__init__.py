"""Turns a sentence into a reply: queueing, stage hooks, tools, channels and the model loop."""
