"""Timers, alarms, reminders, and delayed or temporary actions."""
