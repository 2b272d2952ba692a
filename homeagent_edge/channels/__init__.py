"""The ways in which people and programs reach the hub. Each is a built-in plugin."""
