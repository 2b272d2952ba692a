"""Keeps the hub in order: backups, updates, diagnosis, downloads and installing plugins."""
