"""Alerts: messages that reach people on their phones, at speakers and on the page."""
