"""Devices reached through Home Assistant, and the hub as its conversation agent."""
