"""Finds, installs, starts and stops plugins."""
